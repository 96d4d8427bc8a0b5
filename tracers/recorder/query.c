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
#include "tracers/recorder/steps.h"
#include "tracers/recorder/system.h"

#include <string.h>

enum {
    ALL_PARTS = 2 * CT_SUMMAND_BIT - 1,
    SHOWN_NUMBER = 256,
};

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

static struct ct_key *find_waiting(struct ct_key *keys, const calltap_call *call)
{
    for (unsigned i = 1; i < CT_WAITING_KEYS; i++) {
        if (keys[i].call == call)
            return &keys[i];
    }
    return NULL;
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
    struct ct_key *keys = buffer != NULL ? keys_of(buffer) : NULL;
    struct ct_key *key = keys != NULL ? find_waiting(keys, call) ?: find_waiting(keys, NULL) : NULL;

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

    if (query->where != NULL && !query->is_late && !ct_holds(query->where, call, 0))
        return;
    if (ct_unlikely(query->early != 0))
        read_early(recorder, query, call);
    if (!query->is_late) {
        query->begin(call, recorder);
        return;
    }

    const struct ct_thread_buffer *buffer = buffer_of(recorder, call);

    calltap_call_slot(call)->words[CONTEXT] = buffer != NULL ? buffer->self_sum << DEPTH_BITS : 0;
    calltap_call_slot(call)->words[START_TICKS] = ct_clock_ticks();
}

CT_ALWAYS_INLINE uint64_t hash_of(const struct ct_site_query *query, const struct ct_key *key)
{
    unsigned unknown = key->unknown & ~CT_SUMMAND_BIT;
    uint64_t hash = ct_unlikely(unknown != 0) ? ct_hash_word(unknown) : 0;

    for (unsigned i = 0; i < query->part_count; i++)
        hash = (i == 0 ? hash : ct_hash_word(hash ^ hash >> 32) + i) ^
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

static CT_COLD struct ct_group_record *add_group(const struct ct_recorder *recorder,
                                                 const struct ct_site_query *query,
                                                 calltap_call *call, struct ct_key *key,
                                                 const struct outcome *outcome)
{
    struct ct_groups *groups = &outcome->buffer->groups;
    struct ct_records *records = &outcome->buffer->records;
    struct ct_group_record *group = NULL;
    const char *texts[CT_MAX_KEY_PARTS];

    if (groups->count < recorder->recording.query.max_groups) {
        /* A file may have been renamed since its hash was kept. */
        if (key->lacks_texts)
            ct_files_name(recorder->files, query->io, call, true, key);
        for (unsigned i = 0; i < query->part_count; i++)
            texts[i] = text_of(query, key, i);
        if (groups->size > 0)
            group = ct_groups_place(groups, site_id_of(call), hash_of(query, key))->record;
        group = group
                    ?: ct_groups_add(groups, records, site_id_of(call), hash_of(query, key), texts,
                                     query->part_count);
    }
    if (group == NULL && groups->size > 0)
        group = ct_groups_place(groups, site_id_of(call) | CT_OTHERS, 0)->record;
    group = group ?: ct_groups_add(groups, records, site_id_of(call), 0, NULL, 0);
    if (group != NULL) {
        group->counted = query->counted |
                         (query->io != NULL
                              ? (query->io->flags & (CT_IO_READS | CT_IO_WRITES)) * CT_COUNTED_READS
                              : 0);
        group->file_count = query->first_key;
    }
    return group;
}

CT_ALWAYS_INLINE void add_to_row(struct ct_records *records, struct ct_group_record *group,
                                 uint64_t duration)
{
    struct ct_group_buckets_record *first = (void *)(uintptr_t)group->first_row;
    uint64_t *counts = ct_likely(first != NULL && first->row == row_of(duration))
                           ? first->counts
                           : ct_group_find_row(records, group, row_of(duration));

    if (counts != NULL)
        counts[column_of(duration)]++;
}

/* Many groups have one call, whose duration needs no histogram. */
CT_ALWAYS_INLINE void add_to_group(struct ct_group_record *group, const struct outcome *outcome,
                                   bool is_timed)
{
    if (is_timed && ct_unlikely(group->count == 1))
        add_to_row(&outcome->buffer->records, group, group->min);
    if (is_timed && ct_likely(group->count > 0))
        add_to_row(&outcome->buffer->records, group, outcome->duration);
    group->total += outcome->duration;
    group->self += is_timed ? outcome->buffer->last_self : 0;
    group->min = outcome->duration < group->min ? outcome->duration : group->min;
    group->max = outcome->duration > group->max ? outcome->duration : group->max;
    group->errors += outcome->has_failed;
    group->bytes += outcome->bytes;
    group->count++;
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

CT_ALWAYS_INLINE void answer(const struct ct_recorder *recorder, const struct ct_site_query *query,
                             calltap_call *call, const struct outcome *outcome, bool is_timed)
{
    const struct ct_groups *groups = &outcome->buffer->groups;
    struct ct_key *keys = keys_of(outcome->buffer);
    struct ct_group_record *group = NULL;

    if (ct_unlikely(keys == NULL))
        return;

    struct ct_key *key = ct_unlikely(query->early != 0) ? find_waiting(keys, call) ?: keys : keys;

    if (key == keys) {
        key->unknown = 0;
        key->lacks_texts = false;
    }
    read_parts(recorder, query,
               &(struct ct_evaluation){call, ns_of(recorder, outcome->duration), false},
               key == keys ? ALL_PARTS : ALL_PARTS & ~query->early, key);
    if (query->part_count > 0) {
        group = ct_likely(groups->size > 0)
                    ? ct_groups_place(groups, site_id_of(call), hash_of(query, key))->record
                    : NULL;
        group = group ?: add_group(recorder, query, call, key, outcome);
    }
    if (group != NULL)
        add_to_group(group, outcome, is_timed);
    if (query->sum != NULL && !(key->unknown & CT_SUMMAND_BIT))
        add_summand(query, site_id_of(call), outcome, group, key->summand);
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

CT_ALWAYS_INLINE bool end_and_count(struct ct_recorder *recorder, const struct ct_site_query *query,
                                    calltap_call *call, struct outcome *outcome)
{
    query->end(call, recorder);

    uint64_t start = calltap_call_slot(call)->words[START_TICKS] & ~LEFT_FLAG;

    if (ct_unlikely(start <= recorder->first_ticks) || !find_counts(recorder, call, outcome))
        return false;

    struct ct_totals_record *totals = outcome->counts->totals;

    outcome->duration = totals->last_end > start ? totals->last_end - start : 0;
    if (query->counted == 0)
        return true;
    outcome->has_failed = query->counted & CT_COUNTED_ERRORS && ct_call_has_failed(call);
    if (query->counted & CT_COUNTED_BYTES && !outcome->has_failed &&
        calltap_call_outcome(call) != CALLTAP_OUTCOME_UNWOUND)
        outcome->bytes = bytes_of(query, call);
    totals->counted = query->counted;
    totals->errors += outcome->has_failed;
    totals->bytes += outcome->bytes;
    return true;
}

__attribute__((nonnull)) void ct_query_end_plain(calltap_call *call, void *recorder)
{
    end_and_count(recorder, query_of(recorder, call), call, &(struct outcome){0});
}

static void stop_waiting(const struct ct_recorder *recorder, calltap_call *call)
{
    struct ct_thread_buffer *buffer = buffer_of(recorder, call);
    struct ct_key *key =
        buffer != NULL && buffer->keys != NULL ? find_waiting(buffer->keys, call) : NULL;

    if (key != NULL)
        key->call = NULL;
}

/* Return whether the call is taken after all. */
static __attribute__((noinline)) bool
begin_late(struct ct_recorder *recorder, const struct ct_site_query *query, calltap_call *call)
{
    uint64_t *start = &calltap_call_slot(call)->words[START_TICKS];
    uint64_t now = query->where->traits & CT_TRAIT_TIMED ? ct_clock_ticks() : 0;

    if (ct_holds(query->where, call, now > *start ? ns_of(recorder, now - *start) : 0) &&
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
    struct outcome outcome = {0};

    /* A name that is looked up now must not come from before the call. */
    if (query->io != NULL)
        ct_files_follow(recorder->files, query->io, call);
    if ((!query->is_late || begin_late(recorder, query, call)) &&
        end_and_count(recorder, query, call, &outcome) &&
        (query->part_count > 0 || query->sum != NULL))
        answer(recorder, query, call, &outcome, true);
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

    if (query->where != NULL && !ct_holds(query->where, call, 0))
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
