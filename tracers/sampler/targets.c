/* The set of sampled threads. */
#include "tracers/sampler/state.h"

#include "base/tasks.h"
#include "tracers/recorder/system.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    SPARE_TARGETS = 8,
    ROUNDS_OF_GRACE = 4,
    LONGEST_RETRY = 128, /* rounds of the watcher between looks at a thread that refuses */
};

struct ct_target *ct_target_find(struct ct_sampler *sampler, pid_t tid)
{
    unsigned count = atomic_load(&sampler->place_count);

    for (unsigned place = 0; place < count; place++) {
        if (atomic_load_explicit(&sampler->tids[place], memory_order_acquire) == tid)
            return &sampler->targets[place];
    }
    return NULL;
}

static void drop(struct ct_sampler *sampler, struct ct_target *target)
{
    ct_clocks_stop(target);
    target->has_buffer = false;
    target->may_rejoin = false;
    target->refusals = 0;
    target->origin = (struct ct_origin){0};
    atomic_store(&sampler->tids[target - sampler->targets], 0);
    sampler->target_count--;
}

static void reap(struct ct_sampler *sampler)
{
    pid_t pid = getpid();

    for (unsigned place = 0; place < sampler->place_count; place++) {
        pid_t tid = sampler->tids[place];

        if (tid != 0 && tgkill(pid, tid, 0) != 0 && errno == ESRCH)
            drop(sampler, &sampler->targets[place]);
    }
    sampler->reap_at = 2 * sampler->target_count + SPARE_TARGETS;
}

static void count_missed(struct ct_sampler *sampler)
{
    __atomic_fetch_add(&ct_sampling_of(sampler)->missed_threads, 1, __ATOMIC_RELAXED);
}

static struct ct_target *add(struct ct_sampler *sampler, pid_t tid)
{
    if (sampler->target_count >= sampler->reap_at || sampler->target_count == CT_MAX_TARGETS)
        reap(sampler);

    unsigned place = 0;

    while (place < sampler->place_count && sampler->tids[place] != 0)
        place++;
    if (place == CT_MAX_TARGETS)
        return NULL;
    if (place == sampler->place_count)
        sampler->place_count++;
    atomic_store(&sampler->tids[place], tid);
    sampler->target_count++;
    return &sampler->targets[place];
}

struct ct_target *ct_target_add_self(struct ct_sampler *sampler, bool is_new)
{
    struct ct_target *target = ct_target_find(sampler, gettid());

    if (target != NULL && is_new)
        drop(sampler, target);
    if (target == NULL || is_new)
        target = add(sampler, gettid());
    if (target == NULL || (!target->has_timer && !ct_timer_start(sampler, target, gettid())))
        count_missed(sampler);
    return target;
}

static __attribute__((nonnull)) void add_if_unknown(pid_t tid, void *sampler)
{
    if (ct_target_find(sampler, tid) == NULL)
        add(sampler, tid);
}

/* Every thread blocks all signals while it starts, so one that does is looked at again. */
static void try_to_start(struct ct_sampler *sampler, struct ct_target *target, pid_t tid)
{
    unsigned round = target->refusals++;
    bool is_due = round < LONGEST_RETRY ? (round & (round - 1)) == 0 : round % LONGEST_RETRY == 0;

    if (!is_due || ct_task_is_own(tid))
        return;

    /* The preloaded part keeps only the first signal unblocked on every thread. */
    bool is_watched = &calltap_private_preloaded == NULL;
    bool may_refuse = is_watched || ct_handler_has_moved();

    target->may_rejoin = !is_watched;
    if ((!may_refuse || !ct_task_refuses(tid, ct_handler_signal())) &&
        ct_timer_start(sampler, target, tid))
        target->refusals = 0;
    else if (round == (is_watched ? ROUNDS_OF_GRACE : 0))
        count_missed(sampler);
}

void ct_targets_update(struct ct_sampler *sampler)
{
    reap(sampler);
    if (ct_task_count() != sampler->target_count)
        ct_tasks_visit(add_if_unknown, sampler);
    for (unsigned place = 0; place < sampler->place_count; place++) {
        if (sampler->tids[place] != 0 && !sampler->targets[place].has_timer)
            try_to_start(sampler, &sampler->targets[place], sampler->tids[place]);
    }
}

/* The trees stay, so that a later enable adds to them. */
void ct_targets_stop(struct ct_sampler *sampler)
{
    for (unsigned place = 0; place < sampler->place_count; place++) {
        if (sampler->targets[place].has_timer)
            ct_clocks_were_held_off(sampler, &sampler->targets[place], sampler->tids[place]);
        ct_clocks_stop(&sampler->targets[place]);
        sampler->targets[place].refusals = 0;
    }
}

void ct_targets_forget(struct ct_sampler *sampler)
{
    for (unsigned place = 0; place < sampler->place_count; place++) {
        struct ct_target *target = &sampler->targets[place];

        ct_tree_forget(&target->buffer.tree);
        ct_pages_unmap(target->workspace, sizeof *target->workspace);
        memset(target, 0, sizeof *target);
        sampler->tids[place] = 0;
    }
    sampler->place_count = 0;
    sampler->target_count = 0;
}
