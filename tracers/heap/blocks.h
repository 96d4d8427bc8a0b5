/* The blocks that are live, by address. Any thread may use it. It starts as zeros. */
#ifndef CT_BLOCKS_H
#define CT_BLOCKS_H

#include "base/hash.h"
#include "base/short_lock.h"

enum {
    CT_SHARD_BITS = 8,
    CT_REGION_BITS = 16, /* so many bytes in a row belong to one shard */
    CT_HINT_BITS = 8,
    CT_BLOCK_SIZE_BITS = 43,
    CT_BLOCK_NODE_BITS = 21,
};

/* What a block adds to its stack's figures. A sampled one stands for others too. */
struct ct_block_share {
    uint64_t bytes : CT_BLOCK_SIZE_BITS;
    uint64_t node : CT_BLOCK_NODE_BITS;
    uint32_t buffer_id;
    uint32_t count;
};

struct ct_blocks {
    struct ct_shard {
        _Alignas(64) struct ct_short_lock lock;
        size_t count;
        struct ct_block_table *table;
    } shards[1 << CT_SHARD_BITS];
    bool keeps_hints;
    _Atomic uint8_t hints[1 << (CT_SHARD_BITS + CT_HINT_BITS)]; /* counts of blocks, by hash */
};

enum ct_insertion {
    CT_INSERTED,
    CT_REPLACED, /* *@share is now that of the block which had this address */
    CT_NOT_INSERTED,
};

enum ct_insertion ct_blocks_insert(struct ct_blocks *blocks, uintptr_t address,
                                   struct ct_block_share *share);

/* False if it is not there. */
bool ct_blocks_remove(struct ct_blocks *blocks, uintptr_t address, struct ct_block_share *share);

/* Make it empty. Other threads may have been using it when this process was forked. */
void ct_blocks_forget(struct ct_blocks *blocks);

/* The highest bit does not count, so that it can mark a second kind of block. */
static inline unsigned ct_shard_of(uintptr_t address)
{
    return ct_hash_word(address << 1 >> (CT_REGION_BITS + 1)) >> (64 - CT_SHARD_BITS);
}

static inline unsigned ct_hint_of(uintptr_t address)
{
    return ct_shard_of(address) << CT_HINT_BITS | ct_hash_word(address << 1) >> (64 - CT_HINT_BITS);
}

/* With hints: false if it is surely not there, found out with no lock. */
static inline bool ct_blocks_may_have(struct ct_blocks *blocks, uintptr_t address)
{
    return ct_load_relaxed(blocks->hints[ct_hint_of(address)]) != 0;
}

#endif
