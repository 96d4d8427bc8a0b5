/* The names of logical frames, in the trace and in one thread's cache. Safe in a signal handler. */
#ifndef CT_NAMES_H
#define CT_NAMES_H

#include "base/hash.h"
#include "tracers/recorder/records.h"

enum {
    CT_NAME_CACHE_BITS = 11,
};

/* What a node needs. */
struct ct_named_place {
    uint64_t name; /* a hash of the texts; 0 if the trace has no room for more names */
    uint32_t line;
};

/* It starts as zeros. Only the pages that are used take memory. */
struct ct_name_cache {
    struct ct_cached_name {
        uint64_t key; /* mixed with the serial of the store that has the name */
        struct ct_named_place place;
    } entries[1 << CT_NAME_CACHE_BITS];
};

/* For the keys of one @owner, which are never 0. */
static inline uint64_t ct_name_key(const struct ct_records *records, uint64_t owner, uint64_t key)
{
    return ct_hash_thoroughly(key + ct_hash_word(ct_store_serial(records->store) << 32 ^ owner));
}

static inline struct ct_cached_name *ct_name_entry(struct ct_name_cache *cache, uint64_t key)
{
    return &cache->entries[key >> (64 - CT_NAME_CACHE_BITS)];
}

/* Make sure that the trace has the name. Return its hash, or 0. */
uint64_t ct_name_put(struct ct_records *records, const char *language, const char *function,
                     const char *file);

#endif
