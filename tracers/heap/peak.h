/* Telling exactly when the heap is larger than ever, with no counter that all threads write. */
#ifndef CT_PEAK_H
#define CT_PEAK_H

#include "base/short_lock.h"

#include <stdint.h>

/* What one thread may allocate before there can be a new peak. Both structs start as zeros. */
struct ct_credit {
    _Alignas(64) _Atomic uint64_t bytes;
    atomic_bool is_listed;
    struct ct_credit *next;
};

struct ct_peak {
    _Alignas(64) struct ct_short_lock lock;
    struct ct_credit *listed; /* all that are not empty */
    uint64_t bytes;
};

/* With the lock held. The first returns whether that makes a new peak. */
bool ct_peak_take(struct ct_peak *peak, struct ct_credit *own, uint64_t bytes);
uint64_t ct_peak_heap_size(const struct ct_peak *peak);

void ct_peak_list(struct ct_peak *peak, struct ct_credit *own);

/* For an allocation. If this fails, it takes ct_peak_take(). */
static inline bool ct_credit_take(struct ct_credit *own, uint64_t bytes)
{
    uint64_t have = ct_load_relaxed(own->bytes);

    while (have >= bytes) {
        if (atomic_compare_exchange_weak(&own->bytes, &have, have - bytes))
            return true;
    }
    return false;
}

/* For a free. (A) pairs with (B) in collect(): that sees the bytes, or this sees it unlisted. */
static inline void ct_credit_give(struct ct_peak *peak, struct ct_credit *own, uint64_t bytes)
{
    atomic_fetch_add(&own->bytes, bytes);
    if (ct_unlikely(!atomic_load(&own->is_listed)))
        ct_peak_list(peak, own);
}

#endif
