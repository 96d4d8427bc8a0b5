/* Taking one sample. This runs in the signal handler: no lock and no malloc(). */
#include "tracers/sampler/state.h"

#include "tracers/recorder/clock.h"
#include "tracers/recorder/system.h"
#include "tracers/unwind/registers.h"

#include <sys/prctl.h>
#include <unistd.h>

enum {
    SAMPLES_BETWEEN_NAMES = 32,
    REST_PER_WORK = 10, /* so that deep stacks at a high rate cannot stall a thread */
    FIRST_WORK_TICKS = 4096,
};

struct interruption {
    struct ct_sampler *sampler;
    struct ct_target *target;
    const siginfo_t *signal;
    const ucontext_t *context;
};

/* What one sample stands for. */
struct weight {
    uint64_t ns;
    uint64_t events[CT_SAMPLE_EVENTS];
};

static bool open_buffer(struct ct_sampler *sampler, struct ct_target *target)
{
    struct ct_sample_buffer *buffer = &target->buffer;

    if (!ct_sample_buffer_open(buffer, sampler->recorder->store, gettid(),
                               &target->workspace->path))
        return false;
    if (buffer->thread->thread_count == 1)
        buffer->thread->origin = target->origin;
    buffer->tree.has_events = sampler->has_events;
    target->samples = 0;
    target->has_buffer = true;
    return true;
}

static bool show_life(struct ct_sampler *sampler, struct ct_target *target)
{
    ct_store_probe(sampler->recorder->store);
    if ((!target->has_buffer || target->buffer.records.store != sampler->recorder->store) &&
        !open_buffer(sampler, target))
        return false;
    if (target->samples < SAMPLES_BETWEEN_NAMES || target->samples % SAMPLES_BETWEEN_NAMES == 0)
        prctl(PR_GET_NAME, target->buffer.thread->name);
    target->samples++;
    target->buffer.thread->last_ticks = ct_clock_ticks();
    return true;
}

/* A thread that is in no system call may still have waited: for a core, or for the disk. */
static uint64_t waiting_part(const struct ct_sampler *sampler, struct ct_target *target,
                             const ucontext_t *context, uint64_t ns)
{
    uint64_t earlier_cpu_ns = target->cpu_ns;

    if (sampler->clock != CT_SAMPLE_WALL || ns == 0)
        return 0;
    target->cpu_ns = ct_clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    if (ct_was_in_blocking_call(context))
        return ns;

    uint64_t running_ns = target->cpu_ns - earlier_cpu_ns;

    return ns > sampler->period_ns && ns > running_ns ? ns - running_ns : 0;
}

static void count_apart(uint64_t *samples, uint64_t *total_ns, uint64_t ns)
{
    __atomic_fetch_add(samples, ns > 0, __ATOMIC_RELAXED);
    __atomic_fetch_add(total_ns, ns, __ATOMIC_RELAXED);
}

static void charge(const struct ct_sampler *sampler, struct ct_sample_buffer *buffer,
                   struct ct_node_record *node, const struct weight *weight, uint64_t waiting_ns)
{
    const struct ct_recorder *recorder = sampler->recorder;
    uint64_t now = buffer->thread->last_ticks;
    uint64_t running_ns = weight->ns - waiting_ns;

    node->time += weight->ns;
    node->waiting_ns += waiting_ns;
    node->count += weight->ns > 0;
    ct_sample_buffer_keep_time(buffer, recorder, node, CT_SOURCE_WAITING, waiting_ns,
                               now - (uint64_t)((double)running_ns / recorder->ns_per_tick));
    ct_sample_buffer_keep_time(buffer, recorder, node, CT_SOURCE_RUNNING, running_ns, now);
    for (int event = 0; sampler->has_events && event < CT_SAMPLE_EVENTS; event++) {
        ((struct ct_event_node_record *)node)->events[event] += weight->events[event];
        ct_sample_buffer_keep_time(buffer, recorder, node, CT_SOURCE_EVENT + event,
                                   weight->events[event], now);
    }
}

static void record(struct ct_sampler *sampler, struct ct_target *target, const ucontext_t *context,
                   const struct weight *weight)
{
    struct ct_sampling *sampling = ct_sampling_of(sampler);
    struct ct_sample_buffer *buffer = &target->buffer;
    struct ct_path *path = &target->workspace->path;
    uint64_t waiting_ns = waiting_part(sampler, target, context, weight->ns);
    struct ct_node_record *node = NULL;

    if (!show_life(sampler, target)) {
        count_apart(&sampling->lost_samples, &sampling->lost_ns, weight->ns);
        return;
    }
    ct_unwind_context(context, &path->stack);
    if (ct_path_locate(path, &buffer->records))
        count_apart(&sampling->overhead_samples, &sampling->overhead_ns, weight->ns);
    else if (ct_path_add(path, &buffer->tree, &buffer->records, &node) && node != NULL)
        charge(sampler, buffer, node, weight, waiting_ns);
    else
        count_apart(&sampling->lost_samples, &sampling->lost_ns, weight->ns);
    for (int event = 0; node == NULL && event < CT_SAMPLE_EVENTS; event++)
        buffer->thread->apart_events[event] += weight->events[event];
}

static void sample_time(struct ct_sampler *sampler, struct ct_target *target,
                        const ucontext_t *context)
{
    uint64_t start = ct_clock_ticks();

    if (target->owed_ns <= 0 || start < target->rest_until)
        return;
    record(sampler, target, context, &(struct weight){.ns = target->owed_ns});

    /* The rest grows by steps, since a few samples are slow for page faults or being descheduled.
     */
    uint64_t work = ct_clock_ticks() - start;
    uint64_t believed = 2 * target->last_work + FIRST_WORK_TICKS;

    target->last_work = work < believed ? work : believed;
    target->rest_until = start + target->last_work * REST_PER_WORK;

    /* A first tick is also weighed for the time after the last, which an event would see again. */
    target->owed_ns = ct_event_start(sampler, target) ? -(int64_t)sampler->tick_ns / 2 : 0;
}

/* Return whether there were any. */
static bool take_events(const struct ct_sampler *sampler, struct ct_target *target,
                        struct weight *weight)
{
    bool has_any = false;

    for (int event = 0; sampler->has_events && event < CT_SAMPLE_EVENTS; event++) {
        weight->events[event] = ct_clocks_take_events(sampler, target, event);
        has_any |= weight->events[event] > 0;
    }
    return has_any;
}

static bool has_workspace(struct ct_target *target)
{
    if (target->workspace == NULL)
        target->workspace = ct_pages_map(sizeof *target->workspace);
    return target->workspace != NULL;
}

/* The events that the handler itself causes are dropped, so even a period of 1 makes progress. */
static void weigh_and_sample(void *data)
{
    const struct interruption *interruption = data;
    struct ct_sampler *sampler = interruption->sampler;
    struct ct_target *target = interruption->target;
    struct weight events = {0};

    ct_mask_enter_own_section();
    if (take_events(sampler, target, &events))
        record(sampler, target, interruption->context, &events);

    uint64_t ns = ct_clocks_weigh(sampler, target, interruption->signal);

    if (ns > 0) {
        target->owed_ns += (int64_t)ns;
        sample_time(sampler, target, interruption->context);
    }
    for (int event = 0; sampler->has_events && event < CT_SAMPLE_EVENTS; event++)
        ct_counter_take(&target->counters[event]);
    ct_mask_leave_own_section();
}

void ct_sample_take(const siginfo_t *signal, const ucontext_t *context)
{
    struct ct_sampler *sampler __attribute__((cleanup(ct_sampler_release))) = ct_sampler_hold();
    struct ct_target *target = sampler == NULL ? NULL : ct_target_find(sampler, gettid());

    if (target == NULL)
        return;
    if (has_workspace(target))
        ct_call_on_stack(&(struct interruption){sampler, target, signal, context}, weigh_and_sample,
                         target->workspace->stack + sizeof target->workspace->stack);
    else
        count_apart(&ct_sampling_of(sampler)->lost_samples, &ct_sampling_of(sampler)->lost_ns,
                    sampler->period_ns);
}

struct ct_origin ct_sample_origin(struct ct_sampler *sampler, struct ct_target *target)
{
    if (!has_workspace(target) || !show_life(sampler, target))
        return (struct ct_origin){0};

    struct ct_sample_buffer *buffer = &target->buffer;
    struct ct_node_record *node = NULL;

    ct_unwind_here(&target->workspace->path.stack);
    ct_path_locate(&target->workspace->path, &buffer->records);
    ct_path_add(&target->workspace->path, &buffer->tree, &buffer->records, &node);
    return (struct ct_origin){buffer->records.buffer_id, node == NULL ? 0 : node->id};
}
