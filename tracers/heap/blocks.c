/*
 * The table of live blocks.
 *
 * It has many shards, each with its own lock, and all blocks of one region of memory go to the same
 * shard. Allocators give each thread regions of its own, so threads seldom meet. A shard is a hash
 * table with linear probing. A removal moves the later entries back, so there are no tombstones,
 * and the table shrinks again: its memory follows the blocks that are live.
 *
 * When few blocks are sampled, nearly every free is of one that is not here. The hints count the
 * blocks by a hash, so that a zero answers without the lock. A block's hint is raised before its
 * allocation returns, and so before any thread can free it. A hint that has reached its limit
 * stays.
 */
#include "tracers/heap/blocks.h"

#include "base/pages.h"

enum {
    FIRST_TABLE_BITS = 7, /* fits one page */
};

struct entry {
    uintptr_t address; /* 0 in a free place */
    struct ct_block_share share;
};

/* With its size inside, so that a fork never finds a table and a size that do not match. */
struct ct_block_table {
    unsigned bits;
    struct entry entries[];
};

static size_t bytes_for(unsigned bits)
{
    return sizeof(struct ct_block_table) + (sizeof(struct entry) << bits);
}

static size_t places_in(const struct ct_block_table *table)
{
    return (size_t)1 << table->bits;
}

static size_t home_of(const struct ct_block_table *table, uintptr_t address)
{
    return ct_hash_word(address) >> (64 - table->bits);
}

static size_t place_of(const struct ct_block_table *table, uintptr_t address)
{
    size_t place = home_of(table, address);

    while (table->entries[place].address != 0 && table->entries[place].address != address)
        place = (place + 1) & (places_in(table) - 1);
    return place;
}

static void replace_table(struct ct_shard *shard, struct ct_block_table *table)
{
    struct ct_block_table *old = __atomic_exchange_n(&shard->table, table, __ATOMIC_RELEASE);

    if (old != NULL)
        ct_pages_unmap(old, bytes_for(old->bits));
}

static CT_COLD bool resize(struct ct_shard *shard, unsigned bits)
{
    const struct ct_block_table *old = shard->table;
    struct ct_block_table *table = ct_pages_map(bytes_for(bits));

    if (table == NULL)
        return false;
    table->bits = bits;
    for (size_t i = 0; old != NULL && i < places_in(old); i++) {
        if (old->entries[i].address != 0)
            table->entries[place_of(table, old->entries[i].address)] = old->entries[i];
    }
    replace_table(shard, table);
    return true;
}

static bool make_room(struct ct_shard *shard)
{
    if (ct_unlikely(shard->table == NULL))
        return resize(shard, FIRST_TABLE_BITS);
    return ct_likely(shard->count < places_in(shard->table) / 8 * 5) ||
           resize(shard, shard->table->bits + 1);
}

static void change_hint(struct ct_blocks *blocks, uintptr_t address, int change)
{
    if (!blocks->keeps_hints)
        return;

    _Atomic uint8_t *hint = &blocks->hints[ct_hint_of(address)];

    if (ct_load_relaxed(*hint) < UINT8_MAX)
        ct_store_relaxed(*hint, ct_load_relaxed(*hint) + change);
}

enum ct_insertion ct_blocks_insert(struct ct_blocks *blocks, uintptr_t address,
                                   struct ct_block_share *share)
{
    struct ct_shard *shard = &blocks->shards[ct_shard_of(address)];
    enum ct_insertion outcome = CT_NOT_INSERTED;

    if (!ct_short_lock(&shard->lock))
        return outcome;
    if (make_room(shard)) {
        struct entry *entry = &shard->table->entries[place_of(shard->table, address)];
        struct entry old = *entry;

        *entry = (struct entry){address, *share};
        outcome = old.address == 0 ? CT_INSERTED : CT_REPLACED;
        if (ct_unlikely(outcome == CT_REPLACED)) {
            *share = old.share;
        } else {
            shard->count++;
            change_hint(blocks, address, 1);
        }
    }
    ct_short_unlock(&shard->lock);
    return outcome;
}

/* An entry moves into the gap unless its home lies between the two. */
static void close_gap(struct ct_block_table *table, size_t gap)
{
    size_t mask = places_in(table) - 1;

    for (size_t place = (gap + 1) & mask; table->entries[place].address != 0;
         place = (place + 1) & mask) {
        size_t home = home_of(table, table->entries[place].address);

        if (((place - home) & mask) >= ((place - gap) & mask)) {
            table->entries[gap] = table->entries[place];
            gap = place;
        }
    }
    table->entries[gap].address = 0;
}

bool ct_blocks_remove(struct ct_blocks *blocks, uintptr_t address, struct ct_block_share *share)
{
    struct ct_shard *shard = &blocks->shards[ct_shard_of(address)];

    if (!ct_short_lock(&shard->lock))
        return false;

    struct ct_block_table *table = shard->table;
    size_t place = table != NULL ? place_of(table, address) : 0;
    bool is_there = table != NULL && table->entries[place].address != 0;

    if (is_there) {
        *share = table->entries[place].share;
        close_gap(table, place);
        change_hint(blocks, address, -1);
        if (--shard->count < places_in(table) / 16 && table->bits >= FIRST_TABLE_BITS + 2)
            resize(shard, table->bits - 2);
    }
    ct_short_unlock(&shard->lock);
    return is_there;
}

void ct_blocks_forget(struct ct_blocks *blocks)
{
    for (size_t i = 0; i < 1 << CT_SHARD_BITS; i++) {
        replace_table(&blocks->shards[i], NULL);
        blocks->shards[i].count = 0;
        ct_short_unlock(&blocks->shards[i].lock);
    }
    if (blocks->keeps_hints)
        memset((void *)blocks->hints, 0, sizeof blocks->hints);
}
