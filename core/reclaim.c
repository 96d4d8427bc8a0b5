/* Publishing tracer arrays, and freeing the retired ones that no pin points at. */
#include "core/reclaim.h"

#include "core/thread.h"

enum {
    BUCKET_BITS = 10,
    BUCKETS = 1 << BUCKET_BITS,
    WORD_BITS = 64,
};

/* By address, so that the scan compares a pin with few arrays and never follows it. */
static struct ct_array *retired[BUCKETS];
static uint64_t used_buckets[BUCKETS / WORD_BITS];
static _Atomic uint64_t retired_count;
static bool needs_barrier; /* an array has been retired since the last one */

static unsigned bucket_of(const struct ct_array *array)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;

    return ((uintptr_t)array * golden_ratio) >> (WORD_BITS - BUCKET_BITS);
}

void ct_reclaim_add_block(struct ct_chain *chain, struct ct_block *block)
{
    block->next = ct_peek(chain->blocks);

    /* (H) pairs with (I) in mark_pinned(), and comes before the block's first (A). */
    atomic_store_explicit(&chain->blocks, block, memory_order_release);
}

void ct_reclaim_publish(calltap_abi_gate *gate, struct ct_array *array)
{
    /* (C) pairs with the reload after (A), and makes the array's contents visible to it. */
    __atomic_store_n(gate, array, __ATOMIC_RELEASE);
}

void ct_reclaim_retire(struct ct_array *array)
{
    if (array == NULL)
        return;

    unsigned bucket = bucket_of(array);

    array->next_retired = retired[bucket];
    retired[bucket] = array;
    needs_barrier = true;
    used_buckets[bucket / WORD_BITS] |= UINT64_C(1) << bucket % WORD_BITS;
    ct_poke(retired_count, ct_peek(retired_count) + 1);
}

static void mark(const struct ct_array *pinned)
{
    struct ct_array *array = retired[bucket_of(pinned)];

    while (array != NULL && array != pinned)
        array = array->next_retired;
    if (array != NULL)
        array->is_pinned = true;
}

static void mark_pinned(struct ct_chain *chain)
{
    /* (I) pairs with (H). */
    struct ct_block *block = atomic_load_explicit(&chain->blocks, memory_order_acquire);

    for (; block != NULL; block = block->next) {
        for (unsigned i = 0; i < block->count; i++) {
            /* (M) pairs with (F) in ct_unpin(). */
            struct ct_array *pin = atomic_load_explicit(&block->calls[i].pin, memory_order_acquire);

            if (pin != NULL)
                mark(pin);
        }
    }
}

static void free_unmarked(unsigned bucket)
{
    for (struct ct_array **place = &retired[bucket]; *place != NULL;) {
        struct ct_array *array = *place;

        if (array->is_pinned) {
            array->is_pinned = false;
            place = &array->next_retired;
        } else {
            *place = array->next_retired;
            ct_array_free(array);
            ct_poke(retired_count, ct_peek(retired_count) - 1);
        }
    }
    if (retired[bucket] == NULL)
        used_buckets[bucket / WORD_BITS] &= ~(UINT64_C(1) << bucket % WORD_BITS);
}

void ct_reclaim(void)
{
    if (ct_peek(retired_count) == 0)
        return;

    /* (B) pairs with (A) in ct_pin(). After it, no call can newly pin an array that is retired. */
    if (needs_barrier)
        ct_barrier_heavy();
    needs_barrier = false;
    for (struct ct_thread *thread = ct_threads(); thread != NULL; thread = thread->next)
        mark_pinned(&thread->chain);
    for (unsigned word = 0; word < BUCKETS / WORD_BITS; word++) {
        for (uint64_t used = used_buckets[word]; used != 0; used &= used - 1)
            free_unmarked(word * WORD_BITS + __builtin_ctzll(used));
    }
}

uint64_t ct_reclaim_retired_count(void)
{
    return ct_peek(retired_count);
}
