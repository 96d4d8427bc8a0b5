/*
 * The waiting for one lock that nobody has been blamed for yet, in one word and with no lock.
 *
 * With n threads waiting it grows n times as fast as the time, so it is n * now - S for some S. The
 * word has n in its low bits and S in the others. A waiter that comes adds 1 and its time; one that
 * goes takes off 1 and its time, which leaves what it has waited. Whoever takes the blame adds that
 * much to S. Only differences matter, so S may wrap around; times are in coarse units, which lets a
 * lock collect months of waiting between two releases.
 */
#ifndef CT_WAITERS_H
#define CT_WAITERS_H

#include "format/stacks.h"

#include <stdbool.h>

enum {
    CT_WAITER_COUNT_BITS = 16,
};

static inline void ct_waiters_join(struct ct_lock_record *lock, uint64_t time)
{
    __atomic_fetch_add(&lock->waiters, (time << CT_WAITER_COUNT_BITS) + 1, __ATOMIC_SEQ_CST);
}

/* At the time of its joining, for one that has not waited after all. */
static inline void ct_waiters_leave(struct ct_lock_record *lock, uint64_t time)
{
    __atomic_fetch_sub(&lock->waiters, (time << CT_WAITER_COUNT_BITS) + 1, __ATOMIC_SEQ_CST);
}

/* Whether any thread waits, or has waited without blame. */
static inline bool ct_waiters_exist(const struct ct_lock_record *lock)
{
    return __atomic_load_n(&lock->waiters, __ATOMIC_RELAXED) != 0;
}

/* Take all the waiting up to @time. */
static inline uint64_t ct_waiters_take(struct ct_lock_record *lock, uint64_t time)
{
    uint64_t word = __atomic_load_n(&lock->waiters, __ATOMIC_RELAXED);
    int64_t owed;

    do {
        uint64_t count = word % (UINT64_C(1) << CT_WAITER_COUNT_BITS);

        owed = (int64_t)((count * time << CT_WAITER_COUNT_BITS) - (word - count));
        if (owed <= 0 && count > 0)
            return 0;
    } while (!__atomic_compare_exchange_n(&lock->waiters, &word, word + owed, true,
                                          __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));
    return owed > 0 ? (uint64_t)owed >> CT_WAITER_COUNT_BITS : 0;
}

#endif
