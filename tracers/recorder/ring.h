/* Appending events to the segments of one buffer. Only the buffer's thread may do this. */
#ifndef CT_RING_H
#define CT_RING_H

#include "base/compiler.h"
#include "format/events.h"
#include "tracers/recorder/store.h"

#include <calltap/call.h>

#include <string.h>

struct ct_ring_limits {
    uint64_t size; /* of all segments of a buffer; UINT64_MAX for a stream */
    uint32_t segment_size;
};

struct ct_ring {
    uint32_t *cursor; /* these two are in halves of words */
    uint32_t *end;
    struct ct_segment *segment;
    uint64_t base_ticks;
    uint64_t last_ticks;
    uint64_t segment_ticks; /* a call that began after this did so in this segment */
    uint64_t extra_halves;  /* in this segment, those that start no event */
    int open_calls;
    bool is_disordered; /* a call has ended out of stack order, so ends say when they began */
    uint64_t size;
    struct ct_writer writer;
};

/* What a ring needs when it runs out of room. */
struct ct_ring_context {
    struct ct_store *store;
    const struct ct_ring_limits *limits;
    struct ct_thread_record *thread;
    uint32_t buffer_id;
    const calltap_call *innermost_open;
    uint64_t start_ticks; /* the recorder's */
};

CT_ALWAYS_INLINE bool ct_ring_has_room(const struct ct_ring *ring, size_t words, uint64_t ticks)
{
    return (uintptr_t)ring->cursor + words * sizeof(uint64_t) <= (uintptr_t)ring->end &&
           (ticks - ring->base_ticks) >> CT_TIME_BITS == 0;
}

/* Make ct_ring_has_room() true, or return false with the cause in errno. */
bool ct_ring_make_room(struct ct_ring *ring, const struct ct_ring_context *context, size_t words,
                       uint64_t ticks);

/* The next whole word. The half before it, if that is free, is zero already. */
CT_ALWAYS_INLINE uint64_t *ct_ring_next_word(const struct ct_ring *ring)
{
    return (uint64_t *)(((uintptr_t)ring->cursor + sizeof *ring->cursor) & -sizeof(uint64_t));
}

/* Readers see the words only now, so a kill leaves no half of an event. */
CT_ALWAYS_INLINE void ct_ring_commit(struct ct_ring *ring, void *cursor)
{
    ring->cursor = cursor;
    __atomic_store_n(&ring->segment->chunk.used,
                     (char *)ct_ring_next_word(ring) - (char *)ring->segment, __ATOMIC_RELEASE);
}

/* Commit an event whose other @extra_words are in place after the next word. */
CT_ALWAYS_INLINE void ct_ring_put(struct ct_ring *ring, unsigned type, uint64_t site_id,
                                  uint64_t ticks, size_t extra_words)
{
    uint64_t *word = ct_ring_next_word(ring);
    uint32_t *end = (uint32_t *)(word + 1 + extra_words);

    *word = (ticks - ring->base_ticks) << CT_TIME_SHIFT | site_id << CT_TYPE_BITS | type;
    ring->last_ticks = ticks;
    ring->extra_halves += end - ring->cursor - 1;
    ct_ring_commit(ring, end);
}

/* The same for a begin or an end with nothing else, in half a word if it fits. */
CT_ALWAYS_INLINE void ct_ring_put_bare(struct ct_ring *ring, unsigned type, uint64_t site_id,
                                       uint64_t ticks)
{
    uint64_t passed = ticks - ring->last_ticks;

    if (ct_unlikely(passed >> CT_SHORT_TIME_BITS != 0 || site_id + 1 >= 1 << CT_SHORT_SITE_BITS)) {
        ct_ring_put(ring, type, site_id, ticks, 0);
        return;
    }

    /* With zeros for the next half, where a reused segment has an old event. */
    uint64_t halves = (passed << CT_SHORT_TIME_SHIFT) + ((site_id + 1) << CT_SHORT_SITE_SHIFT) +
                      (type == CT_EVENT_END ? CT_SHORT_IS_END : 0);

    memcpy(ring->cursor, &halves, sizeof halves);
    ring->last_ticks = ticks;
    ct_ring_commit(ring, ring->cursor + 1);
}

/* For readers that seek: something in this segment is out of order. */
static inline void ct_ring_mark_irregular(struct ct_ring *ring)
{
    if (ring->segment != NULL)
        ring->segment->flags &= ~CT_SEGMENT_IS_REGULAR;
}

/* After an end, whose call may have begun in an earlier segment. */
static inline void ct_ring_note_depth(struct ct_ring *ring)
{
    struct ct_segment *segment = ring->segment;

    if (segment != NULL && (int)(segment->open_calls - segment->closed_calls) > ring->open_calls)
        segment->closed_calls = segment->open_calls - ring->open_calls;
    if (ring->open_calls < 0)
        ct_ring_mark_irregular(ring);
}

void ct_ring_put_meta(struct ct_ring *ring, enum ct_meta kind, const void *data, size_t words);

/*
 * From any thread: give @copy a stable header of each segment of @thread, from the newest back for
 * as long as they follow each other, or for @size bytes. @copy returns 0 or an error. If the
 * segment was reused meanwhile, @undo takes that copy back and the walk ends.
 */
struct ct_ring_copier {
    int (*copy)(void *context, const struct ct_segment *header, const void *body, size_t size);
    void (*undo)(void *context);
    void *context;
};

int ct_ring_copy(const struct ct_store *store, const struct ct_thread_record *thread, uint64_t size,
                 const struct ct_ring_copier *copier);

#endif
