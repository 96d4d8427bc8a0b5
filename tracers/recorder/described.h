/* The sites, modules and names that have a record in one trace file. It takes no lock. */
#ifndef CT_DESCRIBED_H
#define CT_DESCRIBED_H

#include "format/events.h"
#include "format/layout.h"

#include <stdatomic.h>
#include <stdbool.h>

enum {
    CT_NAME_PLACES = 1 << 18,
    CT_NAME_TRIES = 64,
};

struct ct_described {
    atomic_bool sites[1 << CT_SITE_BITS];     /* two threads may both write one, which is no harm */
    _Atomic uint64_t modules[CT_MAX_MODULES]; /* their identities, by id */
    _Atomic uint64_t names[CT_NAME_PLACES];
};

/* The place of @hash, which is not 0; or @size if none is left within so many @tries. */
static inline uint32_t ct_claim_place(_Atomic uint64_t *table, uint32_t size, uint32_t tries,
                                      uint64_t hash, bool *is_new)
{
    for (uint32_t i = 0; i < tries; i++) {
        uint32_t place = (hash + i) % size;
        uint64_t found = atomic_load(&table[place]);

        *is_new = found == 0 && atomic_compare_exchange_strong(&table[place], &found, hash);
        if (*is_new || found == hash)
            return place;
    }
    return size;
}

/* The id of the module with this hash, or CT_NO_MODULE. One caller is told to write its record. */
static inline uint32_t ct_claim_module(struct ct_described *described, uint64_t identity,
                                       bool *is_new)
{
    return ct_claim_place(described->modules, CT_MAX_MODULES, CT_MAX_MODULES,
                          identity | UINT64_C(1) << 63, is_new);
}

/* The same for the name of a logical frame. False if there are too many. */
static inline bool ct_claim_name(struct ct_described *described, uint64_t name, bool *is_new)
{
    return ct_claim_place(described->names, CT_NAME_PLACES, CT_NAME_TRIES, name, is_new) <
           CT_NAME_PLACES;
}

#endif
