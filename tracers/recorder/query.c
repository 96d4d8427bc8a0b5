/*
 * The callbacks of a site for which a recorder has a query. They stand around the usual ones, and
 * do their work outside the time that those measure.
 *
 * A part of a key that reads memory or a descriptor is taken before the call, which may free or
 * close that, and waits for the end in one of a few places of the thread's. Anything else is taken
 * at the end. A condition that needs the end makes the whole recording of the call wait for it.
 */
#include "format/value.h"
#include "tracers/recorder/io.h"
#include "tracers/recorder/query_steps.h"
#include "tracers/recorder/system.h"

#include <string.h>

enum {
    ALL_PARTS = 2 * CT_SUMMAND_BIT - 1,
    SHOWN_NUMBER = 256,
};

CT_ALWAYS_INLINE struct ct_thread_buffer *buffer_of(const struct ct_recorder *recorder,
                                                    calltap_call *call)
{
    return ct_likely(ct_recent.serial == recorder->serial) ? ct_recent.buffer
                                                           : calltap_call_thread_state(call);
}

CT_ALWAYS_INLINE uint64_t ns_of(const struct ct_recorder *recorder, uint64_t ticks)
{
    return (uint64_t)(int64_t)((double)(int64_t)ticks * recorder->ns_per_tick);
}

/* The first is for what does not wait. NULL for lack of memory. */
CT_ALWAYS_INLINE struct ct_key *keys_of(struct ct_thread_buffer *buffer)
{
    if (ct_unlikely(buffer->keys == NULL))
        buffer->keys = ct_pages_map(CT_WAITING_KEYS * sizeof *buffer->keys);
    return buffer->keys;
}

/* The innermost call's is the last that is in use, unless calls were left or end out of order. */
static struct ct_key *find_waiting(const struct ct_thread_buffer *buffer, const calltap_call *call)
{
    for (unsigned i = buffer->keys->last_waiting; i > 0; i--) {
        if (buffer->keys[i].call == call)
            return &buffer->keys[i];
    }
    return NULL;
}

static struct ct_key *start_waiting(struct ct_thread_buffer *buffer, const calltap_call *call)
{
    struct ct_key *keys = keys_of(buffer);

    if (keys == NULL)
        return NULL;
    while (keys->last_waiting > 0 && keys[keys->last_waiting].call == NULL)
        keys->last_waiting--;

    struct ct_key *key = find_waiting(buffer, call) ?: find_waiting(buffer, NULL);

    return key != NULL || keys->last_waiting == CT_WAITING_KEYS - 1 ? key
                                                                    : &keys[++keys->last_waiting];
}

static CT_COLD void count_unknown(struct ct_recorder *recorder)
{
    struct ct_store *store = ct_recorder_hold_store(recorder);

    if (store == NULL)
        return;
    __atomic_fetch_add(&ct_store_header(store)->unevaluated_calls, 1, __ATOMIC_RELAXED);
    ct_store_release(store);
}

static bool meets_condition(struct ct_recorder *recorder, const struct ct_site_query *query,
                            calltap_call *call, uint64_t duration_ns)
{
    struct ct_evaluation evaluation = {.call = call, .duration_ns = duration_ns};
    bool holds = ct_evaluate(query->where, &evaluation) != 0;

    if (evaluation.is_unknown)
        count_unknown(recorder);
    return holds && !evaluation.is_unknown;
}

CT_ALWAYS_INLINE void read_parts(const struct ct_recorder *recorder,
                                 const struct ct_site_query *query,
                                 struct ct_evaluation *evaluation, unsigned parts,
                                 struct ct_key *key)
{
    if (query->io != NULL && parts & 1)
        ct_files_name(recorder->files, query->io, evaluation->call, query->early & 1, key);
    for (unsigned i = query->first_key; i < query->part_count; i++) {
        const struct ct_expression *part = query->keys[i];

        if (!(parts >> i & 1))
            continue;
        evaluation->is_unknown = false;
        if (part == NULL || part->class != CT_CLASS_TEXT)
            key->values[i] = part != NULL ? ct_evaluate(part, evaluation) : 0;
        else
            ct_key_hash_text(key, i, ct_evaluate_text(part, evaluation, key->texts[i]));
        key->unknown |= evaluation->is_unknown << i;
    }
    if (query->sum != NULL && parts & CT_SUMMAND_BIT) {
        evaluation->is_unknown = false;
        key->summand = ct_evaluate(query->sum, evaluation);
        key->unknown |= evaluation->is_unknown ? CT_SUMMAND_BIT : 0;
    }
}

static __attribute__((noinline)) void read_early(const struct ct_recorder *recorder,
                                                 const struct ct_site_query *query,
                                                 calltap_call *call)
{
    struct ct_thread_buffer *buffer = buffer_of(recorder, call);
    struct ct_key *key = buffer != NULL ? start_waiting(buffer, call) : NULL;

    if (key == NULL)
        return;
    key->call = call;
    key->unknown = 0;
    key->lacks_texts = false;
    read_parts(recorder, query, &(struct ct_evaluation){.call = call}, query->early, key);
}

void ct_query_begin(calltap_call *call, void *user)
{
    struct ct_recorder *recorder = user;
    const struct ct_site_query *query = query_of(recorder, call);

    if (query->where != NULL && !query->is_late && !meets_condition(recorder, query, call, 0))
        return;
    if (ct_unlikely(query->early != 0))
        read_early(recorder, query, call);
    if (!query->is_late) {
        query->begin(call, recorder);
        return;
    }

    const struct ct_thread_buffer *buffer = buffer_of(recorder, call);

    calltap_call_slot(call)->words[CONTEXT] = buffer != NULL && buffer->thread != NULL
                                                  ? buffer->self_sum << DEPTH_BITS
                                                  : BEFORE_FIRST_CALL;
    calltap_call_slot(call)->words[START_TICKS] = ct_clock_ticks();
}

CT_ALWAYS_INLINE uint64_t hash_of(const struct ct_site_query *query, const struct ct_key *key)
{
    unsigned unknown = key->unknown & ~CT_SUMMAND_BIT;
    uint64_t hash = ct_unlikely(unknown != 0) ? ct_hash_thoroughly(unknown + CT_HASH_START) : 0;

    for (unsigned i = 0; i < query->part_count; i++)
        hash = (i == 0 ? hash : ct_hash_thoroughly(hash + i)) ^
               (unknown >> i & 1 ? 0 : key->values[i]);
    return hash;
}

static const char *text_of(const struct ct_site_query *query, struct ct_key *key, unsigned index)
{
    const struct ct_expression *part = query->keys[index];
    struct ct_line line = {key->texts[index], SHOWN_NUMBER, 0};

    if (index >= query->first_key && (part == NULL || key->unknown >> index & 1))
        return part == NULL ? "-" : "?";
    if (index >= query->first_key && part->class != CT_CLASS_TEXT) {
        struct ct_detail type = part->type;

        type.size = part->class == CT_CLASS_REAL ? sizeof(double) : type.size;
        ct_line_add_number(&line, &type, key->values[index]);
    }
    return key->texts[index];
}

static CT_COLD struct ct_group_place *add_group(const struct ct_recorder *recorder,
                                                const struct ct_site_query *query,
                                                calltap_call *call, struct ct_key *key,
                                                const struct outcome *outcome)
{
    struct ct_groups *groups = &outcome->buffer->groups;
    struct ct_records *records = &outcome->buffer->records;
    struct ct_group_place *place = NULL;
    const char *texts[CT_MAX_KEY_PARTS];

    if (groups->count < recorder->recording.query.max_groups) {
        /* Another thread may have given the descriptor a new meaning meanwhile. */
        if (key->lacks_texts)
            ct_files_name(recorder->files, query->io, call, true, key);
        for (unsigned i = 0; i < query->part_count; i++)
            texts[i] = text_of(query, key, i);
        place = find_group(groups, site_id_of(call), hash_of(query, key))
                    ?: ct_groups_add(groups, records, site_id_of(call), hash_of(query, key), texts,
                                     query->part_count);
    }
    place = place ?: find_group(groups, site_id_of(call) | CT_OTHERS, 0);
    place = place ?: ct_groups_add(groups, records, site_id_of(call), 0, NULL, 0);
    if (place != NULL) {
        place->record->counted = query->counted | ct_files_directions(query->io);
        place->record->file_count = query->first_key;
    }
    return place;
}

static __attribute__((noinline)) void add_summand(const struct ct_site_query *query,
                                                  uint32_t site_id, const struct outcome *outcome,
                                                  struct ct_group_record *group, uint64_t summand)
{
    struct ct_records *records = &outcome->buffer->records;
    struct ct_site_counts *counts = outcome->counts;

    if (counts->sum == NULL && (counts->sum = ct_records_reserve(records, CT_RECORD_SUM, site_id,
                                                                 sizeof *counts->sum)) != NULL)
        ct_records_commit(records, &counts->sum->header);
    if (counts->sum != NULL)
        ct_sum_add(counts->sum, group, query->sum->class, summand, counts->totals->last_end);
}

CT_ALWAYS_INLINE void answer(struct ct_recorder *recorder, const struct ct_site_query *query,
                             calltap_call *call, const struct outcome *outcome, bool is_timed)
{
    const struct ct_groups *groups = &outcome->buffer->groups;
    struct ct_key *keys = keys_of(outcome->buffer);
    struct ct_group_place *place = NULL;

    if (ct_unlikely(keys == NULL))
        return;

    struct ct_key *key =
        ct_unlikely(query->early != 0) ? find_waiting(outcome->buffer, call) ?: keys : keys;

    /* What found no place to wait in is unknown, since the call may have changed it. */
    unsigned missed = key == keys ? query->early >> query->first_key << query->first_key : 0;

    if (key == keys) {
        key->unknown = missed;
        key->lacks_texts = false;
    }
    read_parts(
        recorder, query,
        &(struct ct_evaluation){.call = call, .duration_ns = ns_of(recorder, outcome->duration)},
        ALL_PARTS & ~(key == keys ? missed : query->early), key);
    if (query->part_count > 0)
        place = find_group(groups, site_id_of(call), hash_of(query, key))
                    ?: add_group(recorder, query, call, key, outcome);
    if (place != NULL)
        add_to_group(place, outcome, is_timed);
    if (query->sum != NULL && !(key->unknown & CT_SUMMAND_BIT))
        add_summand(query, site_id_of(call), outcome, place != NULL ? place->record : NULL,
                    key->summand);
    else if (query->sum != NULL)
        count_unknown(recorder);
    key->call = NULL;
}

/* False if it could not be recorded, or has no totals. */
CT_ALWAYS_INLINE bool find_counts(const struct ct_recorder *recorder, calltap_call *call,
                                  struct outcome *outcome)
{
    outcome->buffer = buffer_of(recorder, call);
    if (ct_unlikely(outcome->buffer == NULL || !is_ready(outcome->buffer, site_id_of(call))))
        return false;
    outcome->counts = &outcome->buffer->sites[site_id_of(call)];
    return outcome->counts->totals != NULL;
}

__attribute__((nonnull)) void ct_query_count(calltap_call *call, struct ct_recorder *recorder)
{
    const struct ct_site_query *query = query_of(recorder, call);
    uint64_t start = calltap_call_slot(call)->words[START_TICKS] & ~LEFT_FLAG;
    struct outcome outcome = {0};

    if (ct_unlikely(start <= recorder->first_ticks) || !find_counts(recorder, call, &outcome))
        return;

    uint64_t end = outcome.counts->totals->last_end;

    outcome.duration = end > start ? end - start : 0;
    count_outcome(query, call, &outcome);
    if (query->part_count > 0 || query->sum != NULL)
        answer(recorder, query, call, &outcome, true);
}

__attribute__((nonnull)) void ct_query_answer(calltap_call *call, struct ct_recorder *recorder,
                                              const struct outcome *outcome)
{
    answer(recorder, query_of(recorder, call), call, outcome, true);
}

static void stop_waiting(const struct ct_recorder *recorder, calltap_call *call)
{
    struct ct_thread_buffer *buffer = buffer_of(recorder, call);
    struct ct_key *key = buffer != NULL && buffer->keys != NULL ? find_waiting(buffer, call) : NULL;

    if (key != NULL)
        key->call = NULL;
}

/* Return whether the call is taken after all. */
static __attribute__((noinline)) bool
begin_late(struct ct_recorder *recorder, const struct ct_site_query *query, calltap_call *call)
{
    uint64_t *start = &calltap_call_slot(call)->words[START_TICKS];
    uint64_t now = query->where->traits & CT_TRAIT_TIMED ? ct_clock_ticks() : 0;

    if (meets_condition(recorder, query, call, now > *start ? ns_of(recorder, now - *start) : 0) &&
        ct_recorder_begin_late(call, recorder, query->work))
        return true;
    *start = 0;
    if (query->early != 0)
        stop_waiting(recorder, call);
    return false;
}

static __attribute__((noinline, nonnull)) void
end_taken(struct ct_recorder *recorder, const struct ct_site_query *query, calltap_call *call)
{
    /* A name that is looked up now must not come from before the call. */
    if (query->io != NULL)
        ct_files_follow(recorder->files, query->io, call);
    if (query->is_late && !begin_late(recorder, query, call))
        return;
    query->end(call, recorder);
    ct_query_count(call, recorder);
}

__attribute__((nonnull)) void ct_query_end(calltap_call *call, void *user)
{
    struct ct_recorder *recorder = user;
    const struct ct_site_query *query = query_of(recorder, call);

    if (calltap_call_slot(call)->words[START_TICKS] != 0)
        end_taken(recorder, query, call);
    else if (query->io != NULL)
        ct_files_follow(recorder->files, query->io, call);
}

__attribute__((nonnull)) void ct_query_hit(calltap_call *call, void *user)
{
    struct ct_recorder *recorder = user;
    const struct ct_site_query *query = query_of(recorder, call);
    struct outcome outcome = {0};

    if (query->where != NULL && !meets_condition(recorder, query, call, 0))
        return;
    calltap_call_slot(call)->words[START_TICKS] = 1;
    query->begin(call, recorder);
    if ((query->part_count > 0 || query->sum != NULL) && find_counts(recorder, call, &outcome))
        answer(recorder, query, call, &outcome, false);
}

bool ct_query_hides(const struct ct_recorder *recorder, calltap_call *call)
{
    const struct ct_site_query *query = recorder->queries != NULL ? query_of(recorder, call) : NULL;

    if (query == NULL || (query->where == NULL && query->begin != NULL))
        return false;
    return calltap_call_slot(call)->words[START_TICKS] == 0 ||
           (query->is_late && calltap_call_outcome(call) == CALLTAP_OUTCOME_PENDING);
}
