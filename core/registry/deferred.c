/*
 * What callbacks leave for the time after them: the values of metrics, and hits of sites.
 *
 * A callback runs in the middle of a dispatch, and may itself be interrupted by a signal handler.
 * To dispatch again from there would find the chain, or a tracer's buffer, half changed. So both
 * kinds wait in queues of the thread's own, and dispatch tests one flag when its callbacks are
 * done. That also gives listeners a fixed order: first the call's own event, then its values, then
 * hits.
 *
 * Only the thread itself touches its queues. A handler can add a hit at any time, so places are
 * taken atomically. It always finishes that before the code which it interrupted goes on.
 */
#include "core/registry/deferred.h"

#include "base/metric.h"
#include "base/pages.h"
#include "core/registry/condition.h"
#include "core/registry/error.h"
#include "core/registry/thread.h"
#include "core/registry/tracer.h"

#include <errno.h>
#include <pthread.h>

enum {
    MAX_VALUES = 2 * CT_MAX_METRICS,
};

struct value {
    const calltap_call *call;
    const struct calltap_metric *metric;
    int64_t amount;
};

struct hit {
    calltap_abi_gate *gate;
    union calltap_abi_value values[2];
};

struct ct_deferred_queues {
    struct value values[MAX_VALUES];
    struct hit hits[CT_MAX_WAITING_HITS];
};

void ct_deferred_reset(struct ct_deferred *deferred)
{
    *deferred = (struct ct_deferred){.queues = deferred->queues};
}

static bool has_queues(struct ct_thread *thread)
{
    if (thread == NULL || thread == &ct_placeholder_thread)
        return false;
    if (thread->deferred.queues != NULL)
        return true;

    int saved_errno = errno;
    struct ct_deferred_queues *queues = ct_pages_map(sizeof *queues);
    struct ct_deferred_queues *none = NULL;

    if (!__atomic_compare_exchange_n(&thread->deferred.queues, &none, queues, false,
                                     __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        ct_pages_unmap(queues, sizeof *queues);
    errno = saved_errno;
    return thread->deferred.queues != NULL;
}

int calltap_call_add_metric(calltap_call *call, const struct calltap_metric *metric, int64_t value)
{
    if (call == NULL || metric == NULL)
        return ct_fail_unformatted(-EINVAL, "a value needs a call and a metric");
    if (!has_queues(ct_self))
        return ct_fail_unformatted(-ENOMEM, "out of memory for the value of a metric");

    struct ct_deferred *deferred = &ct_self->deferred;
    struct value *values = deferred->queues->values;

    if (deferred->is_passing_values)
        return ct_fail_unformatted(-EINVAL, "a metric hook cannot add a value");
    deferred->is_due = true;
    for (unsigned i = 0; i < deferred->value_count; i++) {
        if (values[i].call == call && values[i].metric == metric) {
            values[i].amount = ct_combine(metric->combine, values[i].amount, value);
            return 0;
        }
    }
    if (deferred->value_count == MAX_VALUES)
        return ct_fail_unformatted(-ENOBUFS, "too many values of metrics are waiting");

    unsigned place = deferred->value_count++;

    ct_signal_fence();
    values[place] = (struct value){call, metric, value};
    return 0;
}

static void pass_value(calltap_call *call, const struct value *value)
{
    const struct ct_array *array = ct_load_relaxed(call->pin);

    for (unsigned i = 0; i < array->count; i++) {
        call->entry = &array->entries[i];
        if (call->entry->tracer->metric_hook != NULL && !ct_condition_hides(call))
            call->entry->tracer->metric_hook(call, value->metric, value->amount, call->entry->user);
    }
}

/* Those of other calls stay: this one may be ending inside their callbacks. */
void ct_deferred_pass_values(struct ct_thread *thread, calltap_call *call)
{
    struct ct_deferred *deferred = &thread->deferred;
    const struct ct_entry *last = call->entry;
    int saved_errno = errno;
    unsigned kept = 0;

    if (deferred->is_passing_values)
        return;
    deferred->is_passing_values = true;
    for (unsigned i = 0; i < deferred->value_count; i++) {
        const struct value *value = &deferred->queues->values[i];

        if (value->call == call)
            pass_value(call, value);
        else
            deferred->queues->values[kept++] = *value;
    }
    deferred->value_count = kept;
    deferred->is_passing_values = false;
    call->entry = last;
    errno = saved_errno;
}

int ct_deferred_add_hit(struct ct_thread *thread, calltap_abi_gate *gate,
                        const union calltap_abi_value values[2])
{
    struct ct_deferred *deferred = &thread->deferred;

    if (!deferred->is_passing_hits && has_queues(thread)) {
        unsigned place = __atomic_fetch_add(&deferred->hit_count, 1, __ATOMIC_RELAXED);

        if (place < CT_MAX_WAITING_HITS) {
            deferred->queues->hits[place] = (struct hit){gate, {values[0], values[1]}};
            deferred->is_due = true;
            return 0;
        }
        __atomic_fetch_sub(&deferred->hit_count, 1, __ATOMIC_RELAXED);
    }
    ct_count(thread->suppressed_calls);
    return ct_fail_unformatted(-ENOBUFS,
                               "the hit comes from a callback of another such hit, or too "
                               "many are waiting");
}

void ct_deferred_pass_hits(struct ct_thread *thread)
{
    struct ct_deferred *deferred = &thread->deferred;
    unsigned was_busy = thread->busy;
    int cancel_state;

    if (was_busy & CT_BUSY_CALLBACK || thread->holds_lock)
        return;
    deferred->is_due = deferred->value_count > 0;
    if (deferred->hit_count == 0 ||
        __atomic_exchange_n(&deferred->is_passing_hits, true, __ATOMIC_RELAXED))
        return;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    ct_thread_restore_busy(thread, 0);
    for (unsigned i = 0; i < deferred->hit_count; i++)
        calltap_abi_emit(deferred->queues->hits[i].gate, deferred->queues->hits[i].values);
    deferred->hit_count = 0;
    ct_thread_restore_busy(thread, was_busy);
    deferred->is_passing_hits = false;
    pthread_setcancelstate(cancel_state, NULL);
}
