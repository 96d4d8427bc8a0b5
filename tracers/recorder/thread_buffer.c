/* The rare events of a buffer: its opening and closing, a site's first call, a full segment. */
#include "tracers/recorder/thread_buffer.h"

#include "base/kind.h"
#include "tracers/recorder/clock.h"
#include "tracers/recorder/payload.h"
#include "tracers/recorder/process.h"
#include "tracers/recorder/system.h"

#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    META_WORDS = 2,
    FIRST_SITES = 8,
    SELF_SUM_SPACING_BITS = 40,
};

static void start_thread(struct ct_thread_buffer *buffer, struct ct_thread_record *thread)
{
    struct ct_writer *writer = &buffer->ring.writer;

    *writer = (struct ct_writer){ct_clock_ticks(), gettid(), writer->number + 1, ""};
    prctl(PR_GET_NAME, writer->name);
    if (thread->end_ticks > thread->start_ticks)
        thread->earlier_ticks += thread->end_ticks - thread->start_ticks;
    thread->end_ticks = 0;
    thread->start_ticks = writer->start_ticks;
    thread->tid = writer->tid;
    thread->thread_count = writer->number;
    memcpy(thread->name, writer->name, sizeof thread->name);
    buffer->thread = thread;
}

static void take_over(struct ct_thread_buffer *buffer)
{
    struct ct_ring *ring = &buffer->ring;
    size_t words = sizeof ring->writer / sizeof(uint64_t);

    start_thread(buffer, buffer->thread);
    ring->open_calls = 0;
    ring->is_disordered = false;
    buffer->thinning.depth = 0;

    /* Or else the header of the next segment names the thread. */
    if (ct_ring_has_room(ring, 1 + words, ring->base_ticks))
        ct_ring_put_meta(ring, CT_META_WRITER, &ring->writer, words);
    else
        ring->end = ring->cursor;
}

static bool open_buffer(struct ct_recorder *recorder, struct ct_store *store,
                        struct ct_thread_buffer *buffer)
{
    struct ct_key *keys = buffer->keys;

    while (!ct_store_is_within(store, CT_SHARE_NEW_BUFFERS) &&
           ct_buffer_pool_take(recorder->pool, buffer)) {
        if (buffer->records.store == store) {
            buffer->keys = keys;
            buffer->first_self_sum = buffer->self_sum;
            take_over(buffer);
            return true;
        }
        ct_buffer_forget(buffer);
    }
    buffer->keys = keys;
    if (buffer->records.store == NULL) {
        ct_store_hold(store);
        buffer->records = (struct ct_records){store, ct_store_new_buffer(store), NULL};
    }

    struct ct_thread_record *thread =
        ct_records_reserve(&buffer->records, CT_RECORD_THREAD, 0, sizeof *thread);

    if (thread == NULL)
        return false;
    start_thread(buffer, thread);
    ct_records_commit(&buffer->records, &thread->header);
    buffer->self_sum = (uint64_t)buffer->records.buffer_id << SELF_SUM_SPACING_BITS;
    buffer->first_self_sum = buffer->self_sum;
    if (recorder->modes & CT_MODE_TREE)
        buffer->calls = ct_call_tree_create();
    return true;
}

/* A killed process leaves no end anchor. Each of these doubles the span that times the clock. */
static void checkpoint(struct ct_recorder *recorder, struct ct_thread_buffer *buffer)
{
    struct ct_trace_header *header = ct_store_header(buffer->records.store);

    if (ct_clock_ticks() < buffer->next_anchor_ticks)
        return;

    struct ct_anchor_record *record =
        ct_records_reserve(&buffer->records, CT_RECORD_ANCHOR, 0, sizeof *record);

    if (record == NULL)
        return;
    record->anchor = ct_clock_anchor();
    ct_records_commit(&buffer->records, &record->header);
    buffer->next_anchor_ticks = 2 * record->anchor.ticks - header->start.ticks;
    ct_process_store_counts(header, &recorder->baseline);
}

void ct_buffer_note_pace(const struct ct_recorder *recorder, struct ct_thread_buffer *buffer)
{
    if (recorder->recording.pace == 0 || !ct_clock_is_counter)
        return;
    buffer->pace = ct_cost_time_pace();
    buffer->thread->pace_sum += buffer->pace;
    buffer->thread->pace_count++;
}

static struct ct_site_counts *find_counts(struct ct_thread_buffer *buffer, uint32_t site_id)
{
    if (site_id >= buffer->site_capacity) {
        size_t count = site_id < FIRST_SITES ? FIRST_SITES : 2 * (size_t)site_id;
        struct ct_site_counts *grown = ct_pages_grow(
            buffer->sites, buffer->site_capacity * sizeof *grown, count * sizeof *grown);

        if (grown == NULL)
            return NULL;
        buffer->sites = grown;
        buffer->site_capacity = count;
    }
    return &buffer->sites[site_id];
}

static bool add_totals(struct ct_thread_buffer *buffer, struct ct_site_counts *counts,
                       uint32_t site_id)
{
    counts->totals =
        ct_records_reserve(&buffer->records, CT_RECORD_TOTALS, site_id, sizeof *counts->totals);
    if (counts->totals == NULL)
        return false;
    counts->totals->min = UINT64_MAX;
    ct_records_commit(&buffer->records, &counts->totals->header);
    return true;
}

static struct ct_site_counts *ready_counts(struct ct_recorder *recorder,
                                           struct ct_thread_buffer *buffer,
                                           const calltap_site *site)
{
    struct ct_site_counts *counts = find_counts(buffer, calltap_site_id(site));

    if (counts == NULL || counts->is_ready)
        return counts;
    counts->cost = ct_cost_sums_of(recorder->recording.costs[ct_cost_class_of(site)]);
    counts->has_plain_values = ct_payload_is_plain(site);
    counts->is_ready =
        ct_records_describe_site(&buffer->records, site) &&
        (!(recorder->modes & CT_MODE_ACCUM) || add_totals(buffer, counts, calltap_site_id(site)));
    return counts->is_ready ? counts : NULL;
}

static bool is_beginning(const calltap_call *call)
{
    return calltap_call_outcome(call) == CALLTAP_OUTCOME_PENDING && !calltap_call_seems_left(call);
}

static void carry_call(struct ct_recorder *recorder, struct ct_thread_buffer *buffer,
                       const struct ct_site_counts *before, const calltap_site *site)
{
    struct ct_site_counts *counts = ready_counts(recorder, buffer, site);

    if (counts == NULL)
        return;
    counts->totals->begun++;
    counts->totals->open_since = before->totals->open_since;
}

/* The calls that are open at @call's event go on in @piece, and are counted where they end. */
static void move_to_piece(struct ct_recorder *recorder, struct ct_store *piece,
                          struct ct_thread_buffer *buffer, const calltap_call *call)
{
    struct ct_thread_buffer old = *buffer;

    *buffer = (struct ct_thread_buffer){.keys = old.keys};
    old.keys = NULL;
    ct_raise_to(&recorder->start_ticks, ct_clock_ticks());
    if (open_buffer(recorder, piece, buffer)) {
        buffer->thread->earlier_ticks =
            buffer->thread->start_ticks - ct_store_cut(old.records.store)->ticks;
        buffer->self_sum = old.self_sum;
        buffer->first_self_sum = old.first_self_sum;
        buffer->ring.open_calls = old.ring.open_calls;
        buffer->ring.is_disordered = old.ring.is_disordered;
    }
    for (const calltap_call *open = calltap_call_outer(NULL);
         open != NULL && buffer->thread != NULL && old.ring.open_calls > 0;
         open = calltap_call_outer(open)) {
        uint32_t id = calltap_site_id(calltap_call_site(open));

        if (id < old.site_capacity && old.sites[id].is_ready && !calltap_call_seems_left(open) &&
            (open != call || !is_beginning(call))) {
            carry_call(recorder, buffer, &old.sites[id], calltap_call_site(open));
            old.ring.open_calls--;
        }
    }
    ct_buffer_forget(&old);
    ct_rotation_sweep(recorder);
}

static void count_refused(struct ct_store *store, int cause, uint64_t events)
{
    __atomic_fetch_add(&ct_store_header(store)->unrecorded_events, events, __ATOMIC_RELAXED);
    ct_store_count_refused(store, cause, events);
}

void ct_buffer_count_unrecorded(struct ct_store *store, const calltap_call *call, int cause)
{
    enum calltap_kind kind = calltap_site_kind(calltap_call_site(call));
    bool has_end_to_come =
        ct_kind_has_duration(kind) && calltap_call_outcome(call) == CALLTAP_OUTCOME_PENDING;

    count_refused(store, cause, 1 + has_end_to_come);
}

struct ct_site_counts *ct_buffer_prepare(struct ct_recorder *recorder,
                                         struct ct_thread_buffer *buffer, const calltap_call *call)
{
    struct ct_store *store = ct_recorder_hold_store(recorder);

    if (store == NULL)
        return NULL;
    if (buffer != NULL && buffer->records.store != NULL && buffer->records.store != store) {
        if (recorder->rotation.piece_size > 0)
            move_to_piece(recorder, store, buffer, call);
        else
            ct_buffer_forget(buffer);
    }

    bool is_open =
        buffer != NULL && (buffer->thread != NULL || open_buffer(recorder, store, buffer));
    struct ct_site_counts *counts =
        is_open ? ready_counts(recorder, buffer, calltap_call_site(call)) : NULL;

    if (counts == NULL)
        ct_buffer_count_unrecorded(store, call, buffer == NULL ? ENOMEM : errno);
    else
        checkpoint(recorder, buffer);
    ct_rotation_check(recorder, store);
    ct_store_release(store);
    return counts;
}

uint64_t *ct_buffer_add_row(struct ct_recorder *recorder, struct ct_thread_buffer *buffer,
                            struct ct_site_counts *counts, unsigned row)
{
    struct ct_buckets_record *record = ct_records_reserve(
        &buffer->records, CT_RECORD_BUCKETS, counts->totals->header.site, sizeof *record);

    if (record == NULL) {
        __atomic_fetch_add(&ct_store_header(buffer->records.store)->unbinned_calls, 1,
                           __ATOMIC_RELAXED);
        return NULL;
    }
    record->row = row;
    ct_records_commit(&buffer->records, &record->header);
    counts->rows[row] = record->counts;
    checkpoint(recorder, buffer);
    return record->counts;
}

/* The next event that finds room starts a segment, which says how many were lost before it. */
static void lose_event(struct ct_thread_buffer *buffer, int cause)
{
    buffer->thread->unrecorded_events++;
    buffer->thread->trailing_events++;
    ct_store_count_refused(buffer->records.store, cause, 1);
    buffer->ring.end = buffer->ring.cursor;
    buffer->ring.is_disordered = true;
}

static bool make_room(struct ct_recorder *recorder, struct ct_thread_buffer *buffer,
                      bool is_innermost_open, size_t words, uint64_t ticks)
{
    const calltap_call *innermost = calltap_call_outer(NULL);
    uint64_t lost = buffer->thread->trailing_events;
    const struct ct_ring_context context = {
        .store = buffer->records.store,
        .limits = &recorder->limits,
        .thread = buffer->thread,
        .buffer_id = buffer->records.buffer_id,
        .innermost_open = is_innermost_open ? innermost : calltap_call_outer(innermost),
        .start_ticks = recorder->start_ticks,
    };

    if (!ct_ring_make_room(&buffer->ring, &context, words + (lost > 0 ? META_WORDS : 0), ticks)) {
        lose_event(buffer, errno);
        ct_rotation_check(recorder, context.store);
        return false;
    }
    if (lost > 0)
        ct_ring_put_meta(&buffer->ring, CT_META_LOST, &lost, 1);
    if (buffer->ring.segment->sequence > 1)
        ct_buffer_note_pace(recorder, buffer);
    buffer->thread->trailing_events = 0;
    checkpoint(recorder, buffer);
    ct_rotation_check(recorder, context.store);
    return true;
}

bool ct_buffer_make_room(struct ct_recorder *recorder, struct ct_thread_buffer *buffer,
                         const calltap_call *call, size_t words, uint64_t ticks)
{
    return make_room(recorder, buffer, !is_beginning(call), words, ticks);
}

/* Strings are shorter where they would otherwise not fit into a segment. */
static size_t string_limit_for(const struct ct_recorder *recorder, const calltap_site *site)
{
    size_t share = recorder->limits.segment_size / 2 / (calltap_site_arg_count(site) + 1);

    return share < CT_MAX_STRING ? share : CT_MAX_STRING;
}

__attribute__((noinline)) void ct_buffer_put_any(struct ct_recorder *recorder,
                                                 struct ct_thread_buffer *buffer,
                                                 calltap_call *call, unsigned type, uint64_t ticks,
                                                 uint64_t began_at)
{
    const calltap_site *site = calltap_call_site(call);
    bool has_payload = type & CT_EVENT_HAS_PAYLOAD;
    bool is_result = type == (CT_EVENT_END | CT_EVENT_HAS_PAYLOAD);
    size_t string_limit = string_limit_for(recorder, site);
    size_t words = has_payload ? ct_payload_bound(site, is_result, string_limit) : 0;
    size_t most_words = 1 + words + (began_at != 0 ? META_WORDS : 0);

    if (!ct_ring_has_room(&buffer->ring, most_words, ticks) &&
        !ct_buffer_make_room(recorder, buffer, call, most_words, ticks))
        return;
    if (began_at != 0) {
        ct_ring_mark_irregular(&buffer->ring);
        ct_ring_put_meta(&buffer->ring, CT_META_BEGAN_AT, &began_at, 1);
    }
    if (has_payload)
        words =
            ct_payload_encode(call, is_result, string_limit, ct_ring_next_word(&buffer->ring) + 1);
    ct_ring_put(&buffer->ring, type, calltap_site_id(site), ticks, words);
}

void ct_buffer_put_left(struct ct_recorder *recorder, struct ct_thread_buffer *buffer,
                        calltap_call *call, uint64_t began_at)
{
    const struct ct_payload payload = {.flags = CT_PAYLOAD_LEFT};
    uint64_t ticks = ct_clock_ticks();
    size_t words = META_WORDS + 2;

    if (!ct_ring_has_room(&buffer->ring, words, ticks) &&
        !ct_buffer_make_room(recorder, buffer, call, words, ticks))
        return;
    ct_ring_mark_irregular(&buffer->ring);
    ct_ring_put_meta(&buffer->ring, CT_META_BEGAN_AT, &began_at, 1);
    memcpy(ct_ring_next_word(&buffer->ring) + 1, &payload, sizeof payload);
    ct_ring_put(&buffer->ring, CT_EVENT_END | CT_EVENT_HAS_PAYLOAD,
                calltap_site_id(calltap_call_site(call)), ticks, 1);
}

static void put_value_event(struct ct_recorder *recorder, struct ct_thread_buffer *buffer,
                            const calltap_call *call, const struct ct_event_value *value)
{
    const size_t words = sizeof *value / sizeof(uint64_t);
    bool is_open =
        is_beginning(call) && ct_kind_has_duration(calltap_site_kind(calltap_call_site(call)));

    if (ct_ring_has_room(&buffer->ring, 1 + words, buffer->ring.base_ticks) ||
        make_room(recorder, buffer, is_open, 1 + words, ct_clock_ticks()))
        ct_ring_put_meta(&buffer->ring, CT_META_VALUE, value, words);
}

void ct_buffer_put_value(struct ct_recorder *recorder, struct ct_thread_buffer *buffer,
                         const calltap_call *call, const struct calltap_metric *metric,
                         int64_t value)
{
    struct ct_values *values = &buffer->values;
    struct ct_records *records = &buffer->records;
    uint32_t site_id = calltap_site_id(calltap_call_site(call));
    uint32_t node = ct_call_tree_last_node(buffer->calls, call);

    if (!ct_values_declare(values, records, metric) ||
        (recorder->modes & CT_MODE_ACCUM &&
         !ct_values_add(values, records, site_id, 0, metric, value)) ||
        (node != 0 && !ct_values_add(values, records, site_id, node, metric, value)))
        count_refused(records->store, errno, 1);
    else if (recorder->modes & (CT_MODE_LOG | CT_MODE_STREAM))
        put_value_event(recorder, buffer, call,
                        &(struct ct_event_value){site_id, metric->id, value});
}

static void drop_keys(struct ct_thread_buffer *buffer)
{
    ct_pages_unmap(buffer->keys, CT_WAITING_KEYS * sizeof *buffer->keys);
    buffer->keys = NULL;
}

void ct_buffer_forget(struct ct_thread_buffer *buffer)
{
    drop_keys(buffer);
    ct_groups_forget(&buffer->groups);
    ct_thinning_forget(&buffer->thinning);
    ct_pages_unmap(buffer->sites, buffer->site_capacity * sizeof *buffer->sites);
    ct_call_tree_destroy(buffer->calls);
    ct_values_forget(&buffer->values);
    ct_store_release(buffer->records.store);
    memset(buffer, 0, sizeof *buffer);
}

void ct_buffer_close(void *state, void *user)
{
    struct ct_recorder *recorder = user;
    struct ct_thread_buffer *buffer = state;

    ct_recorder_forget_recent();
    drop_keys(buffer);
    if (buffer->thread != NULL && buffer->thread->tid == (uint32_t)gettid())
        prctl(PR_GET_NAME, buffer->thread->name);
    if (buffer->thread != NULL)
        buffer->thread->end_ticks = ct_clock_ticks();
    if (buffer->thread == NULL || recorder->rotation.piece_size > 0 ||
        !ct_buffer_pool_put(recorder->pool, buffer,
                            !ct_store_is_within(recorder->store, CT_SHARE_NEW_BUFFERS)))
        ct_buffer_forget(buffer);
}
