/*
 * The peak of the heap, by credits.
 *
 * The distance between the heap's size and its peak is shared out among the threads. A free adds to
 * its thread's credit and an allocation takes from it, on a cache line of the thread's own. Only a
 * thread that has too little takes the lock, and collects from the others. If they all have too
 * little together, the heap is larger than ever.
 *
 * A credit that has been emptied is taken off the list, and its thread needs the lock to get back
 * on. So a free that a collection has missed does not return before that collection is over, and
 * counts as coming after it. Each peak is therefore a size that the heap has really had.
 */
#include "tracers/heap/peak.h"

#include <stddef.h>

static void list(struct ct_peak *peak, struct ct_credit *own)
{
    if (ct_load_relaxed(own->is_listed))
        return;
    own->next = peak->listed;
    peak->listed = own;
    ct_store_relaxed(own->is_listed, true);
}

void ct_peak_list(struct ct_peak *peak, struct ct_credit *own)
{
    if (!ct_short_lock(&peak->lock))
        return;
    list(peak, own);
    ct_short_unlock(&peak->lock);
}

/* From the first listed credit. At least half of it, so that the next collection is far off. */
static uint64_t collect(struct ct_peak *peak, uint64_t wanted)
{
    struct ct_credit *credit = peak->listed;
    uint64_t half = ct_load_relaxed(credit->bytes) / 2;

    wanted = wanted > half ? wanted : half;
    if (ct_credit_take(credit, wanted))
        return wanted;
    peak->listed = credit->next;

    /* (B) pairs with (A) in ct_credit_give(). */
    atomic_store(&credit->is_listed, false);
    return atomic_exchange(&credit->bytes, 0);
}

bool ct_peak_take(struct ct_peak *peak, struct ct_credit *own, uint64_t bytes)
{
    uint64_t found = 0;

    while (found < bytes && peak->listed != NULL)
        found += collect(peak, bytes - found);
    if (found < bytes) {
        peak->bytes += bytes - found;
        return true;
    }
    atomic_fetch_add(&own->bytes, found - bytes);
    list(peak, own);
    return false;
}

uint64_t ct_peak_heap_size(const struct ct_peak *peak)
{
    uint64_t credits = 0;

    for (struct ct_credit *credit = peak->listed; credit != NULL; credit = credit->next)
        credits += ct_load_relaxed(credit->bytes);
    return credits < peak->bytes ? peak->bytes - credits : 0;
}
