/*
 * A lock for a few instructions' work inside a traced call, where no function of the C library's
 * threads may be called. It starts as zero.
 *
 * Releasing is a plain store that wakes nobody, so a waiter spins and then naps. The holder may
 * never come back, as when a signal handler jumps out of it. So a waiter gives up after many naps,
 * and marks the lock so that later ones give up at once, until it is released after all.
 */
#ifndef CT_SHORT_LOCK_H
#define CT_SHORT_LOCK_H

#include "base/compiler.h"

#include <stdbool.h>

enum ct_short_lock_state {
    CT_SHORT_LOCK_FREE,
    CT_SHORT_LOCK_HELD,
    CT_SHORT_LOCK_STUCK,
};

struct ct_short_lock {
    atomic_uint state;
};

bool ct_short_lock_wait(struct ct_short_lock *lock);

static inline bool ct_short_lock_try(struct ct_short_lock *lock)
{
    unsigned expected = CT_SHORT_LOCK_FREE;

    return atomic_compare_exchange_strong_explicit(&lock->state, &expected, CT_SHORT_LOCK_HELD,
                                                   memory_order_acquire, memory_order_relaxed);
}

/* False if it is stuck. It may change errno. */
static inline bool ct_short_lock(struct ct_short_lock *lock)
{
    return ct_likely(ct_short_lock_try(lock)) || ct_short_lock_wait(lock);
}

static inline void ct_short_unlock(struct ct_short_lock *lock)
{
    atomic_store_explicit(&lock->state, CT_SHORT_LOCK_FREE, memory_order_release);
}

#endif
