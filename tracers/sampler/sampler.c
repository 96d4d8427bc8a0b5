/* The sampler as a tracer: what its enable, its disable, a fork and a new thread do. */
#include "tracers/sampler/state.h"

#include "base/tasks.h"
#include "tracers/recorder/clock.h"
#include "tracers/recorder/system.h"
#include "tracers/unwind/valgrind.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

/* A little off the round figure, so that samples do not keep step with the tick or the program. */
#define NEARLY_A_SECOND_NS 991000000

/* With those inside system calls, and calltap's own. */
static uint64_t count_page_faults(const struct ct_sampler *sampler)
{
    struct rusage usage = {0};

    if (sampler->event_periods[CT_EVENT_PAGE_FAULTS] != 0)
        getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

static void begin(struct ct_sampler *sampler)
{
    ct_sampler_publish(sampler);
    sampler->enabled_cpu_ns = ct_clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
    sampler->enabled_page_faults = count_page_faults(sampler);
}

static int enable(void *user)
{
    struct ct_sampler *sampler = user;

    if (sampler->recorder->store == NULL)
        return calltap_fail(-ENOENT, "this process has no trace for samples");
    if (ct_is_under_valgrind()) {
        calltap_notice("nothing is sampled under valgrind: the times would be its emulator's, and "
                       "the signals could change what it reports");
        return 0;
    }
    if (ct_sampler_lock() != NULL) {
        ct_sampler_unlock();
        return calltap_fail(-EBUSY, "another sampler is enabled; a process can have one at a time");
    }
    if (!ct_handler_install()) {
        ct_sampler_unlock();

        /* A library's constructor has taken both, which is no reason to keep the program from
         * running. */
        if (&calltap_private_preloaded != NULL) {
            calltap_notice("nothing is sampled: " CT_NO_SIGNAL_LEFT);
            return 0;
        }
        return calltap_fail(-EBUSY, CT_NO_SIGNAL_LEFT);
    }
    begin(sampler);

    struct ct_target *self = ct_task_is_own(gettid()) ? NULL : ct_target_add_self(sampler, false);

    /* A machine's first event waits some milliseconds for the kernel: better here than later. */
    if (self != NULL)
        ct_event_start(sampler, self);
    ct_targets_update(sampler);
    ct_sampler_unlock();
    return 0;
}

static void disable(void *user)
{
    struct ct_sampler *sampler = user;
    struct ct_sampler *enabled = ct_sampler_lock();

    if (enabled == sampler) {
        ct_sampler_publish(NULL);
        ct_targets_stop(sampler);
        ct_handler_remove();
    }
    if (sampler->recorder->store != NULL && sampler->enabled_cpu_ns != 0) {
        ct_sampling_of(sampler)->cpu_ns +=
            ct_clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - sampler->enabled_cpu_ns;
        ct_store_header(sampler->recorder->store)->page_faults +=
            count_page_faults(sampler) - sampler->enabled_page_faults;
    }
    sampler->enabled_cpu_ns = 0;
    ct_sampler_unlock();
}

/* The child has neither the timers nor the events. */
static void continue_in_child(void *thread_state, void *user)
{
    struct ct_sampler *sampler = user;
    bool was_enabled = ct_sampler_after_fork() == sampler;

    (void)thread_state;
    ct_sampler_lock();
    ct_targets_forget(sampler);
    ct_mask_after_fork();
    ct_pending_after_fork();
    sampler->enabled_cpu_ns = 0;
    if (was_enabled && (sampler->recorder->store == NULL || !ct_handler_install())) {
        ct_sampler_publish(NULL);
        ct_handler_remove();
    } else if (was_enabled) {
        begin(sampler);
        ct_target_add_self(sampler, true);
    }
    ct_sampler_unlock();
}

int ct_sampler_create(struct ct_recorder *recorder, struct ct_sampler **out)
{
    const struct calltap_hooks hooks = {sizeof hooks, enable, disable, continue_in_child};
    struct ct_sampler *sampler = *out = ct_pages_map(sizeof *sampler);

    if (sampler == NULL)
        return calltap_fail(-ENOMEM, "out of memory for a sampler");
    sampler->recorder = recorder;
    sampler->rate = recorder->recording.sampling.rate;
    sampler->clock =
        recorder->recording.sampling.clock == CT_SAMPLE_WALL ? CT_SAMPLE_WALL : CT_SAMPLE_CPU;
    sampler->period_ns = sampler->rate != 0 ? NEARLY_A_SECOND_NS / sampler->rate : 0;
    sampler->event_periods = recorder->recording.event_periods;
    for (int event = 0; event < CT_SAMPLE_EVENTS; event++)
        sampler->has_events |= sampler->event_periods[event] != 0;
    sampler->tick_ns = ct_kernel_tick_ns();
    return ct_watcher_acquire()
               ?: calltap_tracer_create("sampler", sampler, &sampler->tracer)
               ?: calltap_tracer_set_hooks(sampler->tracer, &hooks);
}

int ct_sampler_enable(struct ct_sampler *sampler)
{
    return sampler == NULL ? 0 : calltap_tracer_enable(sampler->tracer);
}

int ct_sampler_disable(struct ct_sampler *sampler)
{
    return sampler == NULL ? 0 : calltap_tracer_disable(sampler->tracer);
}

static void free_sampler(void *sampler)
{
    ct_targets_forget(sampler);
    ct_pages_unmap(sampler, sizeof(struct ct_sampler));
}

void ct_sampler_leave(struct ct_sampler *sampler)
{
    if (sampler == NULL || sampler->has_left)
        return;
    sampler->has_left = true;
    ct_watcher_release();
    if (sampler->recorder->session != 0)
        ct_watcher_await_end();
}

void ct_sampler_retire(struct ct_sampler *sampler)
{
    if (sampler == NULL)
        return;
    ct_sampler_leave(sampler);
    if (sampler->tracer == NULL)
        free_sampler(sampler);
    else
        calltap_tracer_destroy_later(sampler->tracer, free_sampler);
}

static bool is_own_code(void *address)
{
    struct dl_find_object own;

    return _dl_find_object(is_own_code, &own) == 0 && address >= own.dlfo_map_start &&
           address < own.dlfo_map_end;
}

bool calltap_private_thread_creating(void *routine, struct ct_origin *origin)
{
    if (is_own_code(routine))
        return false;

    struct ct_sampler *sampler = ct_sampler_lock();
    struct ct_target *creator = sampler == NULL ? NULL : ct_target_find(sampler, gettid());

    *origin = creator == NULL ? (struct ct_origin){0} : ct_sample_origin(sampler, creator);
    ct_sampler_unlock();
    return true;
}

void calltap_private_thread_started(struct ct_origin origin)
{
    ct_mask_follow();

    struct ct_sampler *sampler = ct_sampler_lock();
    struct ct_target *target = sampler == NULL ? NULL : ct_target_add_self(sampler, true);

    if (target != NULL)
        target->origin = origin;
    ct_sampler_unlock();
}

void ct_sampler_rejoin(void)
{
    int saved_errno = errno;
    struct ct_sampler *sampler = ct_sampler_lock();
    struct ct_target *target = sampler == NULL ? NULL : ct_target_find(sampler, gettid());

    if (target != NULL && target->may_rejoin && !target->has_timer)
        ct_timer_start(sampler, target, gettid());
    ct_sampler_unlock();
    errno = saved_errno;
}
