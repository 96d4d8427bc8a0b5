/*
 * Keeping the figures of each stack, and the heap's size over time.
 *
 * A thread writes only its own buffer. For a block of another thread's it keeps a record of its own
 * under that stack, which goes negative, and a reader adds them up. The thread that meets a
 * stack first names it for all, or there would be a record for each pair of threads.
 *
 * Copying every stack's live bytes at each new peak would cost too much. So peaks are numbered, and
 * a record that is about to change first saves its live bytes if there has been a peak since it
 * last did. An allocation changes its record before it looks for a peak, and a free gives its
 * credit before it changes the record; so the figures at a peak have every block that made it.
 *
 * The size is noted at intervals, by the first call after each. Reading the clock would be a fifth
 * of a call's cost, so a thread does that only now and then, or when it has changed the size by
 * more than a chart could show.
 */
#include "tracers/heap/state.h"

#include "tracers/recorder/clock.h"

#include <stdlib.h>

enum {
    SHORTEST_INTERVAL_NS = 50000,
    SLIGHT_BYTES = 256, /* and a part of the peak */
    SLIGHT_PARTS = 1024,
    CHANGES_BETWEEN_LOOKS = 256,
    INTERVALS = 256, /* in the time so far, so that a day takes only some thousand sizes */
};

static CT_COLD struct ct_heap_buffer *take_buffer(struct ct_heap *heap,
                                                  struct ct_heap_thread *thread)
{
    const struct ct_heap_counts_record counts = {
        .header = {CT_RECORD_HEAP_COUNTS, .size = sizeof counts}};
    struct ct_heap_buffer *buffer =
        (struct ct_heap_buffer *)ct_stack_buffer_take(&heap->tracer.buffers);

    if (buffer != NULL && buffer->counts == NULL)
        buffer->counts = ct_stack_buffer_append(&buffer->stacks, &counts.header);
    if (buffer != NULL && buffer->counts != NULL) {
        thread->buffer = &buffer->stacks;
        return buffer;
    }
    if (buffer != NULL)
        ct_stack_buffer_give_back(&buffer->stacks);
    if (heap->tracer.buffers.store != NULL)
        calltap_notice("the heap lacks the calls of some threads, for which there was no room");
    return NULL;
}

struct ct_heap_buffer *ct_heap_buffer_of(struct ct_heap *heap, struct ct_heap_thread *thread)
{
    if (ct_unlikely(thread == NULL))
        return NULL;
    return (struct ct_heap_buffer *)thread->buffer ?: take_buffer(heap, thread);
}

/* The size has hardly changed since this was due, or an earlier call would have noted it. */
CT_COLD void ct_heap_note_size(struct ct_heap *heap, struct ct_stack_buffer *buffer, bool is_last)
{
    if (!ct_short_lock(&heap->peak.lock))
        return;

    const struct ct_recorder *recorder = heap->tracer.recorder;
    uint64_t now = ct_clock_ticks();
    uint64_t due = ct_load_relaxed(heap->next_size_ticks);
    uint64_t shortest = (uint64_t)(SHORTEST_INTERVAL_NS / recorder->ns_per_tick);
    uint64_t interval = (now - ct_store_header(buffer->records.store)->start.ticks) / INTERVALS;
    const struct ct_heap_size_record size = {{CT_RECORD_HEAP_SIZE, .size = sizeof size},
                                             due < now ? due : now,
                                             now,
                                             ct_peak_heap_size(&heap->peak)};

    if (now >= due)
        ct_store_relaxed(heap->next_size_ticks, now + (interval > shortest ? interval : shortest));
    ct_short_unlock(&heap->peak.lock);
    if (now >= due || is_last)
        ct_stack_buffer_append(buffer, &size.header);
}

/* Before each change. */
CT_ALWAYS_INLINE void note_size_if_due(struct ct_heap *heap, struct ct_heap_buffer *buffer,
                                       int64_t change)
{
    buffer->drift += change;
    if (ct_likely((uint64_t)labs(buffer->drift) <=
                      SLIGHT_BYTES + ct_load_relaxed(heap->slight_drift) &&
                  ++buffer->changes % CHANGES_BETWEEN_LOOKS != 0))
        return;
    buffer->drift = 0;
    if (ct_clock_ticks() >= ct_load_relaxed(heap->next_size_ticks))
        ct_heap_note_size(heap, &buffer->stacks, false);
}

static struct ct_record_key key_of(struct ct_origin stack)
{
    return (struct ct_record_key){{ct_origin_word(stack), 0}};
}

static CT_COLD struct ct_heap_stack_record *add_record(struct ct_heap_buffer *buffer,
                                                       struct ct_origin stack)
{
    const struct ct_heap_stack_record record = {{CT_RECORD_HEAP_STACK, .size = sizeof record},
                                                .stack = stack};

    return buffer->recent = ct_stack_buffer_add(&buffer->stacks, key_of(stack), &record.header);
}

CT_ALWAYS_INLINE struct ct_heap_stack_record *find_record(struct ct_heap_buffer *buffer,
                                                          struct ct_origin stack)
{
    if (buffer->recent == NULL ||
        (buffer->recent_stack != ct_origin_word(stack) &&
         ct_origin_word(buffer->recent->stack) != ct_origin_word(stack))) {
        buffer->recent_stack = ct_origin_word(stack);
        buffer->recent = ct_stack_buffer_find(&buffer->stacks, key_of(stack));
    }
    return buffer->recent;
}

/* NULL for lack of room. */
CT_ALWAYS_INLINE struct ct_heap_stack_record *record_of(struct ct_heap_buffer *buffer,
                                                        struct ct_origin stack)
{
    return find_record(buffer, stack) ?: add_record(buffer, stack);
}

/* The name that all threads have for the stack that this one has just walked, and knows as @own. */
static struct ct_origin shared_name(struct ct_heap *heap, struct ct_heap_buffer *buffer,
                                    struct ct_origin own)
{
    uint64_t hash = ct_path_hash(&buffer->stacks.path) ?: 1;

    if (own.node == 0 || !ct_short_lock(&heap->stacks.lock))
        return own;

    uintptr_t first = (uintptr_t)ct_directory_find(&heap->stacks, hash);

    if (first == 0 && ct_directory_make_room(&heap->stacks))
        ct_directory_put(&heap->stacks, hash, (void *)ct_origin_word(own));
    ct_short_unlock(&heap->stacks.lock);
    return first != 0 ? ct_origin_of_word(first) : own;
}

static CT_COLD void meet_stack(struct ct_heap *heap, struct ct_heap_buffer *buffer,
                               struct ct_origin own)
{
    struct ct_origin shared = shared_name(heap, buffer, own);
    struct ct_heap_stack_record *record = record_of(buffer, shared);

    if (ct_origin_word(shared) != ct_origin_word(own))
        ct_stack_buffer_keep(&buffer->stacks, key_of(own), record);
}

/* That of the calling thread's stack, or NULL for lack of room. */
CT_ALWAYS_INLINE struct ct_heap_stack_record *walk_to_record(struct ct_heap *heap,
                                                             struct ct_heap_buffer *buffer)
{
    struct ct_origin own = ct_stack_buffer_walk(&buffer->stacks);

    if (ct_unlikely(find_record(buffer, own) == NULL))
        meet_stack(heap, buffer, own);
    return buffer->recent;
}

CT_ALWAYS_INLINE void change_live(struct ct_heap *heap, struct ct_heap_stack_record *record,
                                  int64_t bytes, int64_t count)
{
    uint64_t peak_number = ct_load_relaxed(heap->peak_number);

    if (record->peak_number != peak_number) {
        record->peak_bytes = record->live_bytes;
        ct_signal_fence();
        record->peak_number = peak_number;
        ct_signal_fence();
    }
    record->live_bytes += bytes;
    record->live_blocks += count;
}

static __attribute__((noinline)) void look_for_peak(struct ct_heap *heap, struct ct_credit *credit,
                                                    uint64_t bytes)
{
    if (!ct_short_lock(&heap->peak.lock))
        return;
    if (ct_peak_take(&heap->peak, credit, bytes)) {
        heap->record->peak_number = ct_load_relaxed(heap->peak_number) + 1;
        heap->record->peak_ticks = ct_clock_ticks();
        ct_store_relaxed(heap->slight_drift, heap->peak.bytes / SLIGHT_PARTS);
        ct_store_relaxed(heap->peak_number, ct_load_relaxed(heap->peak_number) + 1);
    }
    ct_short_unlock(&heap->peak.lock);
}

void ct_heap_subtract(struct ct_heap *heap, struct ct_heap_buffer *buffer,
                      struct ct_block_share share)
{
    struct ct_heap_stack_record *record =
        record_of(buffer, (struct ct_origin){share.buffer_id, share.node});

    if (ct_unlikely(record == NULL)) {
        calltap_notice("the trace was full, so some blocks that were freed still count as live");
        return;
    }
    note_size_if_due(heap, buffer, -(int64_t)share.bytes);
    ct_credit_give(&heap->peak, &buffer->credit, share.bytes);
    change_live(heap, record, -(int64_t)share.bytes, -(int64_t)share.count);
}

/* A block that had this address has been freed unseen. */
CT_ALWAYS_INLINE bool insert(struct ct_heap *heap, struct ct_heap_buffer *buffer, uintptr_t address,
                             struct ct_block_share share)
{
    enum ct_insertion outcome = ct_blocks_insert(&heap->blocks, address, &share);

    if (ct_unlikely(outcome == CT_REPLACED)) {
        buffer->counts->missed_frees++;
        ct_heap_subtract(heap, buffer, share);
    }
    return outcome != CT_NOT_INSERTED;
}

void ct_heap_put_back(struct ct_heap *heap, struct ct_heap_buffer *buffer, uintptr_t address,
                      struct ct_block_share share)
{
    if (insert(heap, buffer, address, share))
        return;
    buffer->counts->lost_allocations++;
    ct_heap_subtract(heap, buffer, share);
}

void ct_heap_add(struct ct_heap *heap, struct ct_heap_buffer *buffer, uintptr_t address,
                 struct ct_weight weight)
{
    struct ct_heap_stack_record *record = walk_to_record(heap, buffer);
    struct ct_origin stack = record != NULL ? record->stack : (struct ct_origin){0};
    struct ct_block_share share = {weight.bytes, stack.node, stack.buffer_id, weight.count};

    if (ct_unlikely(record == NULL || share.bytes != weight.bytes ||
                    !insert(heap, buffer, address, share))) {
        buffer->counts->lost_allocations++;
        return;
    }
    note_size_if_due(heap, buffer, (int64_t)weight.bytes);
    record->allocations += weight.count;
    record->allocated_bytes += weight.bytes;
    record->samples++;
    change_live(heap, record, (int64_t)weight.bytes, (int64_t)weight.count);
    if (!ct_credit_take(&buffer->credit, weight.bytes))
        look_for_peak(heap, &buffer->credit, weight.bytes);
}
