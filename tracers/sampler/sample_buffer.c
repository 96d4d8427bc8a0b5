/*
 * One thread's samples in the trace: a tree with their sums, and a list with their times.
 *
 * The tree is always whole. The times are records of growing size that are filled in place. In the
 * mode log they stop growing at the ring's size, and the oldest are overwritten; a stream that
 * finds the trace full does the same. A place is marked as free while it changes, so a kill leaves
 * no half of a sample.
 */
#include "tracers/sampler/sample_buffer.h"

#include "tracers/recorder/clock.h"

enum {
    FEWEST_TIMES = 8, /* in a record; few, since many threads have few samples */
    MOST_TIMES = 500,
};

/* Once the trace is half full, a thread goes on in the tree of one that has ended. */
bool ct_sample_buffer_open(struct ct_sample_buffer *buffer, struct ct_store *store, pid_t tid,
                           struct ct_path *path)
{
    if (buffer->thread == NULL || buffer->records.store != store ||
        ct_store_is_within(store, CT_SHARE_NEW_BUFFERS)) {
        ct_tree_forget(&buffer->tree);
        path->placed = 0;
        buffer->times = (struct ct_sample_times){0};
        buffer->records = (struct ct_records){store, ct_store_new_buffer(store), NULL};
        buffer->thread = ct_records_reserve(&buffer->records, CT_RECORD_SAMPLED_THREAD, 0,
                                            sizeof *buffer->thread);
        if (buffer->thread == NULL)
            return false;
        buffer->thread->start_ticks = buffer->thread->last_ticks = ct_clock_ticks();
        ct_records_commit(&buffer->records, &buffer->thread->header);
    }
    buffer->thread->tid = tid;
    buffer->thread->thread_count++;
    return true;
}

static struct ct_sample_times_record *add_record(struct ct_sample_buffer *buffer, uint64_t limit)
{
    struct ct_sample_times *times = &buffer->times;
    unsigned count = times->capacity < FEWEST_TIMES ? FEWEST_TIMES : 2 * times->capacity;
    size_t size = sizeof *times->first +
                  (count < MOST_TIMES ? count : MOST_TIMES) * sizeof *times->first->samples;

    if (times->size + size > limit ||
        !ct_store_is_within(buffer->records.store, CT_SHARE_LONGER_RINGS))
        return NULL;

    struct ct_sample_times_record *record =
        ct_records_reserve(&buffer->records, CT_RECORD_SAMPLE_TIMES, 0, size);

    if (record == NULL)
        return NULL;
    ct_records_commit(&buffer->records, &record->header);
    times->size += size;
    if (times->current != NULL)
        times->current->next = (uintptr_t)record;
    times->first = times->first ?: record;
    return record;
}

/* A record has only zeros once the trace has been given up. */
static bool make_room(struct ct_sample_buffer *buffer, uint64_t limit)
{
    struct ct_sample_times *times = &buffer->times;
    struct ct_sample_times_record *next =
        times->current != NULL ? (void *)times->current->next : NULL;

    next = next ?: add_record(buffer, limit) ?: times->first;

    size_t size = next != NULL ? next->header.size : 0;

    if (size <= sizeof *next)
        return false;
    times->current = next;
    times->capacity = (size - sizeof *next) / sizeof *next->samples;
    times->used = 0;
    return true;
}

static void keep(struct ct_sample_buffer *buffer, uint64_t limit, struct ct_timed_sample sample)
{
    struct ct_sample_times *times = &buffer->times;

    buffer->thread->timed_samples++;
    if (times->used == times->capacity && !make_room(buffer, limit))
        return;

    struct ct_timed_sample *place = &times->current->samples[times->used++];

    __atomic_store_n(&place->ticks, 0, __ATOMIC_RELAXED);
    __atomic_store_n(&place->word, sample.word, __ATOMIC_RELEASE);
    __atomic_store_n(&place->ticks, sample.ticks, __ATOMIC_RELEASE);
}

/* A wait of more than 18 minutes takes several places. */
void ct_sample_buffer_keep_time(struct ct_sample_buffer *buffer, const struct ct_recorder *recorder,
                                const struct ct_node_record *node, enum ct_sample_source source,
                                uint64_t amount, uint64_t ticks)
{
    while (amount > 0 && recorder->modes & (CT_MODE_LOG | CT_MODE_STREAM)) {
        uint64_t part = amount < CT_MAX_SAMPLE_AMOUNT ? amount : CT_MAX_SAMPLE_AMOUNT;
        uint64_t later_ticks =
            source < CT_SOURCE_EVENT ? (double)(amount - part) / recorder->ns_per_tick : 0;

        keep(buffer, recorder->limits.size,
             (struct ct_timed_sample){ticks - later_ticks, part << CT_SAMPLE_AMOUNT_SHIFT |
                                                               source << CT_SAMPLE_NODE_BITS |
                                                               node->id});
        amount -= part;
    }
}
