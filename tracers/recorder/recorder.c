/*
 * A recorder from start to end, across fork(), and across a truncation of its file.
 *
 * Both of those give it a new store and a new serial. Each thread caches its buffer under the
 * serial, so its next event takes the slow path, finds that the buffer is another store's, and
 * starts afresh. A stream's next piece begins in the same way.
 */
#include "tracers/recorder/recorder.h"

#include "base/filter.h"
#include "tracers/recorder/clock.h"
#include "tracers/recorder/file.h"
#include "tracers/recorder/interpreters.h"
#include "tracers/recorder/io.h"
#include "tracers/recorder/open_traces.h"
#include "tracers/recorder/perf_map.h"
#include "tracers/recorder/process.h"
#include "tracers/recorder/thread_buffer.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    /* Innermost, so that the time of other tracers is not in the durations. */
    PRIORITY = -1000000,

    /* Reusing a segment then forgets only a small part of a ring. */
    SEGMENTS_PER_RING = 16,
    RINGS_PER_PIECE = 8,
    SMALLEST_SEGMENT = 2048,
    LARGEST_SEGMENT = 256 * 1024,
};

static uint64_t new_serial(void)
{
    static uint64_t last;

    return __atomic_add_fetch(&last, 1, __ATOMIC_RELAXED);
}

static uint32_t segment_size_for(uint64_t room)
{
    uint32_t size = SMALLEST_SEGMENT;

    while (size < LARGEST_SEGMENT && 2 * (uint64_t)size * SEGMENTS_PER_RING <= room)
        size *= 2;
    return size;
}

static int forget_files(void *recorder)
{
    ct_files_forget(((struct ct_recorder *)recorder)->files);
    return 0;
}

int ct_recorder_init(struct ct_recorder *recorder, const char *name, unsigned modes,
                     uint64_t log_size, uint64_t max_size, calltap_selector *selector,
                     void (*in_child)(void *buffer, void *recorder))
{
    const struct calltap_hooks hooks = {
        .size = sizeof hooks, .enable = forget_files, .fork_child = in_child};

    recorder->modes = modes;
    recorder->max_size = max_size;
    recorder->slow_ticks = CT_LONGEST_TICKS;
    recorder->serial = new_serial();
    recorder->limits.size = modes & CT_MODE_STREAM ? UINT64_MAX : log_size;

    uint64_t room = recorder->rotation.piece_size / RINGS_PER_PIECE ?: recorder->limits.size;

    recorder->limits.segment_size = segment_size_for(room < max_size ? room : max_size);

    int status = calltap_tracer_create(name, recorder, &recorder->tracer);

    if (status == 0)
        status = calltap_tracer_set_priority(recorder->tracer, PRIORITY);
    if (status == 0)
        status = calltap_tracer_set_thread_state(recorder->tracer, sizeof(struct ct_thread_buffer),
                                                 ct_buffer_close);
    if (status == 0)
        status = calltap_tracer_set_hooks(recorder->tracer, &hooks);
    if (status == 0)
        status = calltap_tracer_set_left_hook(recorder->tracer, ct_recorder_note_left);
    return status < 0 ? status : calltap_tracer_select(recorder->tracer, selector);
}

static void put_text(char *field, size_t size, const char *text)
{
    if (snprintf(field, size, "%s", text ?: "") >= (int)size)
        stpcpy(field + size - sizeof "...", "...");
}

static void describe(const struct ct_recorder *recorder, struct ct_trace_header *header)
{
    const struct ct_recording *recording = &recorder->recording;

    header->modes = recorder->modes;
    header->selected_sites = recorder->selected_sites;
    header->matched_terms = recorder->matched_terms;
    header->sampling = recording->sampling;
    memcpy(header->event_periods, recording->event_periods, sizeof header->event_periods);
    header->flags |= recording->has_native_frames ? CT_TRACE_NATIVE_FRAMES : 0;
    header->pace = recording->pace;
    header->time_every = recording->time_every;
    put_text(header->filter, sizeof header->filter, recording->filter);
    put_text(header->stacks, sizeof header->stacks, recording->stacks);
    put_text(header->wrappers, sizeof header->wrappers, recording->wrappers);
}

static void restart(void *recorder);

int ct_recorder_open_store(struct ct_recorder *recorder, uint32_t flags)
{
    const struct ct_store_owner owner = {restart, recorder, recorder->session};
    struct ct_anchor start = ct_clock_anchor();
    struct ct_store *store;
    bool is_piece = recorder->rotation.piece_size > 0;
    const char *stem = is_piece ? ct_rotation_next_stem(recorder) : recorder->stem;
    int status = ct_store_create(*stem != '\0' ? stem : NULL, recorder->max_size, owner, &store);

    if (status < 0)
        return status;

    struct ct_trace_header *header = ct_store_header(store);
    const struct ct_file *file = ct_store_file(store);

    header->flags = flags | (file != NULL && !file->keeps_lock ? CT_TRACE_UNLOCKED : 0);
    describe(recorder, header);
    if (is_piece)
        ct_rotation_add(recorder, store);
    ct_process_describe(header, &start);
    ct_query_describe(&recorder->recording.query, store);

    /* Creating the trace took long enough to time the clock to a part in a thousand. */
    recorder->ns_per_tick = ct_ns_per_tick(&header->start, &header->end);
    if (recorder->recording.pace == 0 && recorder->recording.costs->outside == 0)
        ct_cost_of_clock(recorder->ns_per_tick, recorder->recording.costs);
    memcpy(header->costs, recorder->recording.costs, sizeof header->costs);
    recorder->baseline.size = sizeof recorder->baseline;
    calltap_get_stats(&recorder->baseline);
    __atomic_store_n(&recorder->store, store, __ATOMIC_SEQ_CST);
    ct_notices_copy(header);
    return 0;
}

void ct_recorder_renew_serial(struct ct_recorder *recorder)
{
    __atomic_store_n(&recorder->start_ticks, ct_clock_ticks(), __ATOMIC_RELAXED);
    __atomic_store_n(&recorder->serial, new_serial(), __ATOMIC_RELEASE);
}

static void leave_calls_behind(struct ct_recorder *recorder)
{
    __atomic_store_n(&recorder->first_ticks, ct_clock_ticks(), __ATOMIC_RELAXED);
    ct_recorder_renew_serial(recorder);
}

struct ct_store *ct_recorder_hold_store(struct ct_recorder *recorder)
{
    atomic_fetch_add(&recorder->finders, 1);

    struct ct_store *store = __atomic_load_n(&recorder->store, __ATOMIC_SEQ_CST);

    if (store != NULL)
        ct_store_hold(store);
    atomic_fetch_sub(&recorder->finders, 1);
    return store;
}

/* An empty file is removed, so that the new trace gets its name and no reader trips over it. */
static void restart(void *context)
{
    struct ct_recorder *recorder = context;

    /* The next event that needs room begins the next piece. */
    if (recorder->rotation.piece_size > 0)
        return;

    struct ct_store *old = recorder->store;
    int64_t size = ct_file_truncated_size(ct_store_file(old));

    if (size < 0 || recorder->earlier_count == CT_MAX_EARLIER_STORES) {
        calltap_warn("%s can no longer be written, for a truncation, a full disk or an I/O error; "
                     "recording has stopped",
                     ct_store_path(old));
        return;
    }
    if (size == 0)
        ct_file_remove(ct_store_file(old));
    recorder->earlier_stores[recorder->earlier_count++] = old;
    if (ct_recorder_open_store(recorder, CT_TRACE_RESTARTED) < 0) {
        recorder->earlier_stores[--recorder->earlier_count] = NULL;
        calltap_warn("%s was truncated, and recording has stopped: %s", ct_store_path(old),
                     calltap_last_error());
        return;
    }
    leave_calls_behind(recorder);
}

int ct_recorder_open(struct ct_recorder *recorder, const char *stem)
{
    if (snprintf(recorder->stem, PATH_MAX, "%s", stem ?: "") >= PATH_MAX)
        return calltap_fail(-ENAMETOOLONG, "the path of the trace is too long");
    recorder->pool = ct_buffer_pool_create();
    if (recorder->pool == NULL)
        return calltap_fail(-ENOMEM, "out of memory for a trace");
    if (stem != NULL && !ct_open_traces_add(recorder))
        return calltap_fail(-ENOSPC, "a process can have at most %d traces", CT_MAX_OPEN_TRACES);
    if (stem != NULL)
        ct_truncation_watch(!recorder->watches_truncation);
    recorder->watches_truncation = stem != NULL;
    return ct_recorder_open_store(recorder, 0);
}

struct ct_store *ct_recorder_store_at(struct ct_recorder *recorder, const void *address)
{
    struct ct_store *store = recorder->store;

    for (unsigned i = recorder->earlier_count;
         store == NULL || !ct_store_has_address(store, address);) {
        if (i == 0)
            return NULL;
        store = recorder->earlier_stores[--i];
    }
    return store;
}

void ct_recorder_note_selected(struct ct_recorder *recorder, const calltap_site *site)
{
    struct ct_span rest = ct_span_of(recorder->recording.filter ?: "");
    struct ct_span term;

    for (unsigned i = 0; i < CT_WATCHED_TERMS && ct_filter_next_term(&rest, &term); i++) {
        if (!(recorder->matched_terms >> i & 1) &&
            ct_term_matches(term, calltap_site_domain(site), calltap_site_name(site)))
            recorder->matched_terms |= UINT64_C(1) << i;
    }
    recorder->selected_sites++;

    struct ct_store *store = ct_recorder_hold_store(recorder);

    if (store != NULL) {
        ct_store_header(store)->selected_sites = recorder->selected_sites;
        ct_store_header(store)->matched_terms = recorder->matched_terms;
    }
    ct_store_release(store);
}

void ct_recorder_close(struct ct_recorder *recorder)
{
    ct_open_traces_remove(recorder);
    ct_buffer_pool_destroy(recorder->pool);
    ct_store_close(recorder->store);
    while (recorder->earlier_count > 0) {
        struct ct_store *earlier = recorder->earlier_stores[--recorder->earlier_count];

        /* A fork may have come while the next was being made. */
        if (earlier != recorder->store)
            ct_store_close(earlier);
    }
    ct_rotation_reset(&recorder->rotation);
    recorder->finders = 0;
    recorder->pool = NULL;
    recorder->store = NULL;
}

void ct_recorder_forget(struct ct_recorder *recorder, void *buffer)
{
    if (buffer != NULL)
        ct_buffer_forget(buffer);
    ct_open_traces_after_fork();
    ct_interpreters_after_fork();
    ct_perf_map_after_fork();
    recorder->is_in_forked_child = true;
    ct_files_forget(recorder->files);
    ct_recorder_close(recorder);
    leave_calls_behind(recorder);
}

void ct_recorder_stamp(const struct ct_recorder *recorder, struct ct_trace_header *header)
{
    ct_process_store_counts(header, &recorder->baseline);
    header->end = ct_clock_anchor();
    header->end_cpu_ns = ct_process_cpu_ns();
}

void ct_recorder_read_title(const struct ct_recorder *recorder, struct ct_trace_header *header)
{
    if (recorder->is_in_forked_child)
        ct_process_read_command(header);
}

/* A truncation that no thread has run into yet. */
static void look_for_truncation(struct ct_recorder *recorder)
{
    if (ct_file_truncated_size(ct_store_file(recorder->store)) >= 0)
        ct_store_give_up(recorder->store);
}

void ct_recorder_complete(struct ct_recorder *recorder)
{
    if (atomic_exchange(&recorder->is_finished, true) || recorder->store == NULL)
        return;
    ct_rotation_end(&recorder->rotation);
    look_for_truncation(recorder);

    struct ct_trace_header *header = ct_store_header(recorder->store);

    ct_recorder_read_title(recorder, header);
    ct_recorder_stamp(recorder, header);
    __atomic_fetch_or(&header->flags, CT_TRACE_COMPLETE, __ATOMIC_RELEASE);
}

void ct_recorder_seal(struct ct_recorder *recorder, bool has_writers)
{
    ct_open_traces_wait();
    ct_store_seal_if_whole(recorder->store, has_writers);
    for (unsigned i = 0; i < recorder->earlier_count; i++)
        ct_store_seal_if_whole(recorder->earlier_stores[i], has_writers);
}

void ct_recorder_leave(struct ct_recorder *recorder)
{
    if (recorder->store != NULL)
        ct_store_leave_file(recorder->store);
    for (unsigned i = 0; i < recorder->earlier_count; i++) {
        if (recorder->earlier_stores[i] != NULL)
            ct_store_leave_file(recorder->earlier_stores[i]);
    }
    ct_open_traces_remove(recorder);
    if (recorder->watches_truncation && ct_truncation_unwatch())
        ct_notices_forget_attached();
    recorder->watches_truncation = false;
}

void ct_recorder_keep(struct ct_recorder *recorder)
{
    recorder->keepers++;
}

/* Its own tracer lets go too, and is not counted. */
void ct_recorder_let_go(void *user)
{
    struct ct_recorder *recorder = user;

    if (recorder->keepers-- == 0)
        recorder->release(recorder);
}

void ct_recorder_retire(struct ct_recorder *recorder, void (*release)(void *recorder))
{
    recorder->release = release;
    if (recorder->tracer == NULL)
        ct_recorder_let_go(recorder);
    else
        calltap_tracer_destroy_later(recorder->tracer, ct_recorder_let_go);
}

const struct ct_thread_record *ct_recorder_next_buffer(const struct ct_recorder *recorder,
                                                       uint64_t *offset, uint32_t *buffer_id)
{
    for (struct ct_chunk *chunk; (chunk = ct_store_next_chunk(recorder->store, offset)) != NULL;) {
        const struct ct_thread_record *thread = (const struct ct_thread_record *)(chunk + 1);

        if (chunk->kind == CT_CHUNK_RECORDS &&
            __atomic_load_n(&chunk->used, __ATOMIC_ACQUIRE) > sizeof *chunk &&
            thread->header.kind == CT_RECORD_THREAD) {
            *buffer_id = chunk->buffer_id;
            return thread;
        }
    }
    return NULL;
}
