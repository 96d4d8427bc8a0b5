/*
 * Sampling a thread's allocations by their bytes, without bias.
 *
 * Think of all the bytes that the thread allocates as one row, cut into stretches of the sampling
 * distance. One byte of each stretch is drawn at random, and an allocation that has such a byte
 * stands for a whole stretch. So every byte has the same chance whatever the program's rhythm, and
 * the total is off by less than one stretch. An allocation that is as long as a stretch is always
 * taken, for just itself, and is no part of the row.
 */
#ifndef CT_HEAP_SAMPLING_H
#define CT_HEAP_SAMPLING_H

#include "base/compiler.h"
#include "base/hash.h"

#include <stdbool.h>

/* It starts as zeros. */
struct ct_byte_sampler {
    uint64_t before_next; /* the bytes before the next drawn one */
    uint64_t after_next;  /* and those after it in its stretch */
    uint64_t random;      /* 0 until the first has been drawn */
};

struct ct_weight {
    uint64_t bytes;
    uint64_t count;
};

/* The usual case. An empty allocation counts as one byte, so that it too has a chance. */
static inline bool ct_sampler_passes(struct ct_byte_sampler *sampler, uint64_t distance,
                                     uint64_t size)
{
    size += size == 0;
    if (size > sampler->before_next || size >= distance)
        return false;
    sampler->before_next -= size;
    return true;
}

static inline uint64_t ct_sampler_random_below(struct ct_byte_sampler *sampler, uint64_t limit)
{
    return ct_hash_thoroughly(sampler->random++) % limit;
}

/* In the next stretch. Return how far it lies after the drawn byte of this one. */
static inline uint64_t ct_sampler_draw(struct ct_byte_sampler *sampler, uint64_t distance)
{
    uint64_t place = ct_sampler_random_below(sampler, distance);
    uint64_t gap = sampler->after_next + place + 1;

    sampler->after_next = distance - 1 - place;
    return gap;
}

/* What an allocation that has not passed stands for. That may be nothing, at a thread's start. */
static inline struct ct_weight ct_sampler_weigh(struct ct_byte_sampler *sampler, uint64_t distance,
                                                uint64_t size, uint64_t seed)
{
    uint64_t length = size + (size == 0);
    uint64_t bytes = 0;

    if (length >= distance)
        return (struct ct_weight){size, 1};
    if (sampler->random == 0) {
        sampler->random = ct_hash_thoroughly(seed) | 1;
        sampler->before_next = ct_sampler_draw(sampler, distance) - 1;
    }
    for (; sampler->before_next < length; bytes += distance)
        sampler->before_next += ct_sampler_draw(sampler, distance);
    sampler->before_next -= length;

    /* The count is rounded up or down at random, or it would lean one way. */
    return (struct ct_weight){size == 0 ? 0 : bytes,
                              (bytes + ct_sampler_random_below(sampler, length)) / length};
}

#endif
