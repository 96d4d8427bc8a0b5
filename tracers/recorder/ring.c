/*
 * A buffer's segments: growing, reusing the oldest, and copying them while they are written.
 *
 * Events go into chunks called segments, which double in size. They form a circle by their offsets.
 * A stream only ever adds segments. A ring that has reached its size reuses its oldest, so each
 * segment starts with all that a reader needs to begin there: a base time, the count of events
 * before it, and the calls that were open.
 *
 * One thread writes. It stores a segment's used size after the event, so a reader, or a kill, never
 * finds half of one. The sequence number is a sequence lock: it is 0 while the segment is reused,
 * and a reader who finds it unchanged after copying has a true copy.
 */
#include "tracers/recorder/ring.h"

#include "format/checksum.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* TSan does not model the fences of the sequence lock below, and gcc warns of that. */
#ifdef __SANITIZE_THREAD__
#pragma GCC diagnostic ignored "-Wtsan"
#endif

enum {
    FIRST_SEGMENT_SIZE = 1024, /* small, since many threads record little */
    META_WORDS = 2,
    OPEN_CALLS_SHARE = 8, /* they take at most this part of a segment */
    LARGE_SEGMENT = 32768,
};

static struct ct_segment *segment_at(const struct ct_store *store, uint64_t offset)
{
    return (struct ct_segment *)ct_store_chunk_at(store, offset);
}

void ct_ring_put_meta(struct ct_ring *ring, enum ct_meta kind, const void *data, size_t words)
{
    uint64_t *word = ct_ring_next_word(ring);
    uint32_t *end = (uint32_t *)(word + 1 + words);

    *word = (uint64_t)words << CT_TIME_SHIFT | kind << CT_TYPE_BITS | CT_EVENT_META;
    memcpy(word + 1, data, words * sizeof *word);
    ring->extra_halves += end - ring->cursor;
    ct_ring_commit(ring, end);
}

static bool would_fit(uint32_t segment_size, size_t words)
{
    return sizeof(struct ct_segment) + segment_size / OPEN_CALLS_SHARE + words * sizeof(uint64_t) <=
           segment_size;
}

static void advise(struct ct_segment *segment, int advice)
{
    uintptr_t page = (uintptr_t)getpagesize();
    uintptr_t start = ct_round_up((uintptr_t)segment, page);
    uintptr_t end = ((uintptr_t)segment + segment->chunk.size) / page * page;

    if (segment->chunk.size >= LARGE_SEGMENT && start < end)
        madvise((void *)start, end - start, advice);
}

static struct ct_segment *grow(struct ct_ring *ring, const struct ct_ring_context *context)
{
    const struct ct_ring_limits *limits = context->limits;
    struct ct_segment *current = ring->segment;
    uint32_t size = current == NULL ? FIRST_SEGMENT_SIZE : 2 * current->chunk.size;
    bool is_essential = limits->size == UINT64_MAX || ring->size <= FIRST_SEGMENT_SIZE;

    if (size > limits->segment_size)
        size = limits->segment_size;
    if (size > limits->size - ring->size)
        size = (limits->size - ring->size) / FIRST_SEGMENT_SIZE * FIRST_SEGMENT_SIZE;
    if (size == 0) {
        errno = CT_CAUSE_LOG_SIZE;
        return NULL;
    }

    struct ct_segment *segment = (struct ct_segment *)ct_store_take_chunk(
        context->store, CT_CHUNK_EVENTS, context->buffer_id, size,
        is_essential ? CT_SHARE_EVENTS : CT_SHARE_LONGER_RINGS);

    if (segment == NULL)
        return NULL;

    /* One system call in place of a fault for each page. */
    advise(segment, MADV_POPULATE_WRITE);
    segment->newer = current == NULL ? segment->chunk.offset : current->newer;
    if (current != NULL)
        current->newer = segment->chunk.offset;
    ring->size += size;
    return segment;
}

/* So that a reader who starts here, because the ring has wrapped, knows what it is inside of. */
static uint32_t list_open_calls(const struct ct_ring *ring, const struct ct_ring_context *context,
                                struct ct_segment *segment)
{
    uint32_t *ids = (uint32_t *)(segment + 1);
    int room = (int)(segment->chunk.size / OPEN_CALLS_SHARE / sizeof *ids);
    int count = 0;

    for (const calltap_call *call = context->innermost_open;
         call != NULL && count < ring->open_calls && count < room;
         call = calltap_call_outer(call)) {
        uint32_t id = calltap_site_id(calltap_call_site(call));

        if (!calltap_call_seems_left(call) && ct_store_described(context->store)->sites[id])
            ids[count++] = id;
    }
    return count;
}

static uint64_t events_so_far(const struct ct_ring *ring)
{
    const struct ct_segment *segment = ring->segment;

    if (segment == NULL)
        return 0;
    return segment->events_before + (ring->cursor - (const uint32_t *)segment) - ring->extra_halves;
}

static void begin_segment(struct ct_ring *ring, const struct ct_ring_context *context,
                          struct ct_segment *segment, uint64_t ticks)
{
    uint64_t sequence = ring->segment == NULL ? 1 : ring->segment->sequence + 1;
    uint64_t events_before = events_so_far(ring);

    /* (N) pairs with (O): whoever copies what follows sees the sequence change. */
    __atomic_store_n(&segment->sequence, 0, __ATOMIC_RELAXED);
    __atomic_thread_fence(__ATOMIC_RELEASE);
    segment->older = ring->segment == NULL ? 0 : ring->segment->chunk.offset;
    segment->events_before = events_before;
    segment->base_ticks = ticks;
    segment->writer = ring->writer;
    segment->open_calls = list_open_calls(ring, context, segment);
    segment->closed_calls = 0;
    segment->flags = CT_SEGMENT_HAS_SHORT_EVENTS;
    if ((int)segment->open_calls == ring->open_calls && ticks >= ring->last_ticks &&
        !ring->is_disordered)
        segment->flags |= CT_SEGMENT_IS_REGULAR;

    uint32_t *halves = (uint32_t *)segment;

    ring->segment = segment;
    ring->base_ticks = ring->last_ticks = ticks;
    ring->segment_ticks = ticks > context->start_ticks ? ticks : context->start_ticks;
    ring->end = halves + segment->chunk.size / sizeof *halves;
    ring->extra_halves = sizeof *segment / sizeof *halves + ct_round_up(segment->open_calls, 2);
    ct_ring_commit(ring, halves + ring->extra_halves);
    __atomic_store_n(&segment->sequence, sequence, __ATOMIC_RELEASE);
    __atomic_store_n(&context->thread->newest_segment, segment->chunk.offset, __ATOMIC_RELEASE);
}

/* Only when some segment of the ring can take the event, so that nothing is overwritten in vain. */
static struct ct_segment *reuse(const struct ct_ring *ring, const struct ct_ring_context *context,
                                size_t words)
{
    if (context->limits->size == UINT64_MAX || ring->segment == NULL)
        return NULL;

    uint64_t oldest = ring->segment->newer;

    /* The offsets are 0 in a detached store. */
    for (uint64_t offset = oldest; offset != 0;) {
        const struct ct_segment *segment = segment_at(context->store, offset);

        if (would_fit(segment->chunk.size, words))
            return segment_at(context->store, oldest);
        offset = segment == ring->segment ? 0 : segment->newer;
    }
    return NULL;
}

/* While it is still in the cache. Then the file has it, and the program's resident size should not.
 */
static void finish_for_good(struct ct_segment *segment)
{
    struct ct_chunk *chunk = &segment->chunk;

    __atomic_store_n(&chunk->checksum, ct_chunk_checksum(chunk), __ATOMIC_RELEASE);
    advise(segment, MADV_DONTNEED);
}

bool ct_ring_make_room(struct ct_ring *ring, const struct ct_ring_context *context, size_t words,
                       uint64_t ticks)
{
    if (ct_ring_has_room(ring, words, ticks))
        return true;
    if (ct_ring_has_room(ring, META_WORDS + words, ring->base_ticks)) {
        ct_ring_put_meta(ring, CT_META_BASE, &ticks, 1);
        ring->base_ticks = ticks;
        return true;
    }
    do {
        struct ct_segment *finished = ring->segment;
        struct ct_segment *next = grow(ring, context) ?: reuse(ring, context, words);

        if (next == NULL)
            return false;
        begin_segment(ring, context, next, ticks);
        if (finished != NULL && context->limits->size == UINT64_MAX)
            finish_for_good(finished);
    } while (!ct_ring_has_room(ring, words, ticks));
    return true;
}

int ct_ring_copy(const struct ct_store *store, const struct ct_thread_record *thread, uint64_t size,
                 const struct ct_ring_copier *copier)
{
    uint64_t offset = __atomic_load_n(&thread->newest_segment, __ATOMIC_ACQUIRE);

    for (uint64_t copied = 0, expected = 0; offset != 0 && copied < size;) {
        const struct ct_segment *segment = segment_at(store, offset);
        uint64_t sequence = __atomic_load_n(&segment->sequence, __ATOMIC_ACQUIRE);
        uint64_t used = __atomic_load_n(&segment->chunk.used, __ATOMIC_ACQUIRE);
        struct ct_segment header = *segment;

        if (sequence == 0 || used < sizeof header || (expected != 0 && sequence != expected))
            break;
        header.chunk.used = used;

        int status = copier->copy(copier->context, &header, segment + 1, used - sizeof header);

        if (status < 0)
            return status;

        /* (O) pairs with (N). */
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        if (__atomic_load_n(&segment->sequence, __ATOMIC_RELAXED) != sequence) {
            copier->undo(copier->context);
            break;
        }
        copied += header.chunk.size;
        expected = sequence - 1;
        offset = header.older;
    }
    return 0;
}
