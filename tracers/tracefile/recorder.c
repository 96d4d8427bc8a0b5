/* A recorder from start to end, and across fork(). */
#include "tracers/tracefile/recorder.h"

#include "tracers/tracefile/clock.h"
#include "tracers/tracefile/lane.h"
#include "tracers/tracefile/process.h"

#include <errno.h>

enum {
    /* Innermost, so that the time of other tracers is not in the durations. */
    PRIORITY = -1000000,

    /* Reusing a segment then forgets only a small part of a ring. */
    SEGMENTS_PER_RING = 16,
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

int ct_recorder_init(struct ct_recorder *recorder, const char *name, unsigned modes,
                     uint64_t log_size, uint64_t max_size, calltap_selector *selector,
                     void (*in_child)(void *lane, void *recorder))
{
    const struct calltap_hooks hooks = {.size = sizeof hooks, .fork_child = in_child};

    recorder->modes = modes;
    recorder->max_size = max_size;
    recorder->slow_ticks = INT64_MAX;
    recorder->serial = new_serial();
    recorder->limits.size = modes & CT_MODE_STREAM ? UINT64_MAX : log_size;
    recorder->limits.segment_size =
        segment_size_for(recorder->limits.size < max_size ? recorder->limits.size : max_size);

    int status = calltap_tracer_create(name, recorder, &recorder->tracer);

    if (status == 0)
        status = calltap_tracer_set_priority(recorder->tracer, PRIORITY);
    if (status == 0)
        status = calltap_tracer_set_thread_state(recorder->tracer, sizeof(struct ct_lane),
                                                 ct_lane_close);
    if (status == 0)
        status = calltap_tracer_set_hooks(recorder->tracer, &hooks);
    return status < 0 ? status : calltap_tracer_select(recorder->tracer, selector);
}

int ct_recorder_open(struct ct_recorder *recorder, const char *stem)
{
    struct ct_anchor start = ct_clock_anchor();

    recorder->pool = ct_lane_pool_create();
    if (recorder->pool == NULL)
        return calltap_fail(-ENOMEM, "out of memory for a trace");

    int status = ct_store_create(stem, recorder->max_size, &recorder->store);

    if (status < 0)
        return status;

    struct ct_trace_header *header = ct_store_header(recorder->store);

    header->modes = recorder->modes;
    header->selected_sites = recorder->selected_sites;
    ct_process_describe(header, &start);
    recorder->baseline.size = sizeof recorder->baseline;
    return calltap_get_stats(&recorder->baseline);
}

void ct_recorder_close(struct ct_recorder *recorder)
{
    ct_lane_pool_destroy(recorder->pool);
    ct_store_close(recorder->store);
    recorder->pool = NULL;
    recorder->store = NULL;
}

void ct_recorder_forget(struct ct_recorder *recorder, void *lane)
{
    if (lane != NULL)
        ct_lane_forget(lane);
    ct_recorder_close(recorder);
    recorder->fork_ticks = ct_clock_ticks();
    recorder->serial = new_serial();
}

void ct_recorder_stamp(const struct ct_recorder *recorder, struct ct_trace_header *header)
{
    ct_process_store_counts(header, &recorder->baseline);
    header->end = ct_clock_anchor();
}

void ct_recorder_retire(struct ct_recorder *recorder, void (*release)(void *recorder))
{
    if (recorder->tracer == NULL)
        release(recorder);
    else
        calltap_tracer_destroy_later(recorder->tracer, release);
}

const struct ct_thread_record *ct_recorder_next_lane(const struct ct_recorder *recorder,
                                                     uint64_t *offset, uint32_t *lane)
{
    for (struct ct_chunk *chunk; (chunk = ct_store_next_chunk(recorder->store, offset)) != NULL;) {
        const struct ct_thread_record *thread = (const struct ct_thread_record *)(chunk + 1);

        if (chunk->kind == CT_CHUNK_RECORDS &&
            __atomic_load_n(&chunk->used, __ATOMIC_ACQUIRE) > sizeof *chunk &&
            thread->header.kind == CT_RECORD_THREAD) {
            *lane = chunk->lane;
            return thread;
        }
    }
    return NULL;
}
