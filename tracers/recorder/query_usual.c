/*
 * Callbacks for the usual queries: a condition or a single key that has a shortcut, or nothing but
 * errors and bytes. The ends have the recorder's fast path inside them, so that the duration and
 * the buffer stay in registers.
 */
#include "tracers/recorder/query_steps.h"

static __attribute__((nonnull, flatten)) void begin_if_it_holds(calltap_call *call, void *recorder)
{
    const struct ct_site_query *query = query_of(recorder, call);
    const struct ct_shortcut *where = &query->where->shortcut;

    if (ct_shortcut_holds(where, calltap_call_arg(call, where->index)))
        query->begin(call, recorder);
}

static __attribute__((noinline)) void end_slowly(calltap_call *call, struct ct_recorder *recorder,
                                                 uint64_t ticks)
{
    ct_recorder_end_slowly(call, recorder, query_of(recorder, call)->work, ticks);
    ct_query_count(call, recorder);
}

/* It takes the outcome in parts, or the callers would keep theirs in memory. */
static __attribute__((noinline)) void add_new_key(calltap_call *call, struct ct_recorder *recorder,
                                                  struct ct_thread_buffer *buffer,
                                                  uint64_t duration, uint64_t bytes,
                                                  bool has_failed)
{
    ct_query_answer(
        call, recorder,
        &(struct outcome){buffer, &buffer->sites[site_id_of(call)], duration, bytes, has_failed});
}

CT_ALWAYS_INLINE void end(calltap_call *call, struct ct_recorder *recorder, unsigned work,
                          bool has_key)
{
    struct step step = {call, recorder, .work = work};
    uint64_t start = calltap_call_slot(call)->words[START_TICKS];

    if (start == 0)
        return;
    if (ct_unlikely(!end_fast_path(&step))) {
        end_slowly(call, recorder, step.ticks);
        return;
    }

    const struct ct_site_query *query = query_of(recorder, call);
    struct outcome outcome = {
        .buffer = step.buffer, .counts = step.counts, .duration = step.ticks - start};

    count_outcome(query, call, &outcome);
    if (!has_key)
        return;

    /* A lone number is its own hash. */
    uint64_t key = ct_shortcut_value(&query->key, calltap_call_arg(call, query->key.index));
    struct ct_group_place *place = find_group(&step.buffer->groups, site_id_of(call), key);

    if (ct_likely(place != NULL))
        add_to_group(place, &outcome, true);
    else
        add_new_key(call, recorder, step.buffer, outcome.duration, outcome.bytes,
                    outcome.has_failed);
}

#define END(name, work, has_key)                                                           \
    static __attribute__((nonnull, flatten)) void name(calltap_call *call, void *recorder) \
    {                                                                                      \
        end(call, recorder, work, has_key);                                                \
    }

END(end_accum, ACCUM, false)
END(end_both, ACCUM | EVENTS, false)
END(end_accum_by_key, ACCUM, true)
END(end_both_by_key, ACCUM | EVENTS, true)

calltap_callback *ct_query_choose_begin(const struct ct_site_query *query)
{
    if (query->begin == NULL || (query->where == NULL && query->early == 0))
        return query->begin;
    return query->early == 0 && query->where->shortcut.exists ? begin_if_it_holds : ct_query_begin;
}

calltap_callback *ct_query_choose_end(const struct ct_site_query *query)
{
    bool is_usual =
        (query->is_plain || query->key.exists) && (query->work | EVENTS) == (ACCUM | EVENTS);

    if (!is_usual)
        return ct_query_end;
    if (query->is_plain)
        return query->work & EVENTS ? end_both : end_accum;
    return query->work & EVENTS ? end_both_by_key : end_accum_by_key;
}
