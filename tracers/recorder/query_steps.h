/* The parts of counting a call's errors, bytes and group, which are inlined into the callbacks. */
#ifndef CT_QUERY_STEPS_H
#define CT_QUERY_STEPS_H

#include "tracers/recorder/io.h"
#include "tracers/recorder/steps.h"

/* A call that has been recorded. */
struct outcome {
    struct ct_thread_buffer *buffer;
    struct ct_site_counts *counts;
    uint64_t duration; /* in ticks */
    uint64_t bytes;
    bool has_failed;
};

CT_ALWAYS_INLINE const struct ct_site_query *query_of(const struct ct_recorder *recorder,
                                                      const calltap_call *call)
{
    return recorder->queries[site_id_of(call)];
}

/* NULL if there is none yet. */
CT_ALWAYS_INLINE struct ct_group_place *find_group(const struct ct_groups *groups, uint32_t site_id,
                                                   uint64_t hash)
{
    struct ct_group_place *place =
        ct_likely(groups->size > 0) ? ct_groups_place(groups, site_id, hash) : NULL;

    return ct_likely(place != NULL && place->record != NULL) ? place : NULL;
}

CT_ALWAYS_INLINE void add_to_row(struct ct_records *records, struct ct_group_place *place,
                                 uint64_t duration)
{
    struct ct_group_buckets_record *row = place->rows[row_of(duration) % CT_NEAR_ROWS];

    if (ct_unlikely(row == NULL || row->row != row_of(duration)))
        row = ct_group_find_row(records, place, row_of(duration));
    if (ct_likely(row != NULL))
        row->counts[column_of(duration)]++;
}

/* Many groups have one call, whose duration needs no histogram. */
CT_ALWAYS_INLINE void add_to_group(struct ct_group_place *place, const struct outcome *outcome,
                                   bool is_timed)
{
    struct ct_group_record *group = place->record;

    if (is_timed && ct_unlikely(group->count == 1))
        add_to_row(&outcome->buffer->records, place, group->min);
    if (is_timed && ct_likely(group->count > 0))
        add_to_row(&outcome->buffer->records, place, outcome->duration);
    group->total += outcome->duration;
    group->self += is_timed ? outcome->buffer->last_self : 0;
    if (ct_unlikely(outcome->duration < group->min))
        group->min = outcome->duration;
    if (ct_unlikely(outcome->duration > group->max))
        group->max = outcome->duration;
    if (ct_unlikely(outcome->has_failed))
        group->errors++;
    if (outcome->bytes > 0)
        group->bytes += outcome->bytes;
    group->count++;
}

CT_ALWAYS_INLINE uint64_t bytes_of(const struct ct_site_query *query, calltap_call *call)
{
    const calltap_site *site = calltap_call_site(call);
    uint64_t bytes = 1;

    if (query->io != NULL)
        return ct_files_bytes(query->io, call);
    for (unsigned i = 0; i < query->factor_count; i++) {
        bool is_result = query->factors[i] == CALLTAP_RESULT;
        const struct calltap_arg *arg =
            is_result ? calltap_site_result(site) : calltap_site_arg(site, query->factors[i]);
        const void *value =
            is_result ? calltap_call_result(call) : calltap_call_arg(call, query->factors[i]);
        int64_t factor = (int64_t)(arg->size == sizeof bytes
                                       ? *(const uint64_t *)value
                                       : ct_integer_at(value, arg->size,
                                                       arg->type == CALLTAP_TYPE_SIGNED, 0, 0));

        bytes *= factor > 0 ? factor : 0;
    }
    return bytes;
}

CT_ALWAYS_INLINE bool has_failed(const struct ct_site_query *query, calltap_call *call)
{
    const void *result = calltap_call_result(call);

    if (ct_likely(query->failure.exists && result != NULL))
        return ct_shortcut_holds(&query->failure, result);
    return ct_call_has_failed(call);
}

CT_ALWAYS_INLINE void count_outcome(const struct ct_site_query *query, calltap_call *call,
                                    struct outcome *outcome)
{
    struct ct_totals_record *totals = outcome->counts->totals;

    if (query->counted == 0)
        return;
    outcome->has_failed = query->counted & CT_COUNTED_ERRORS && has_failed(query, call);
    if (query->counted & CT_COUNTED_BYTES && !outcome->has_failed &&
        calltap_call_outcome(call) != CALLTAP_OUTCOME_UNWOUND)
        outcome->bytes = bytes_of(query, call);
    totals->counted = query->counted;
    totals->errors += outcome->has_failed;
    totals->bytes += outcome->bytes;
}

/* query.c: all that follows the recording of an end; and the last part of that, for its group. */
void ct_query_count(calltap_call *call, struct ct_recorder *recorder);
void ct_query_answer(calltap_call *call, struct ct_recorder *recorder,
                     const struct outcome *outcome);

#endif
