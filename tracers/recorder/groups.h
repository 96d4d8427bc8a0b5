/* One buffer's groups and sums in the trace, and the private table that finds their records. */
#ifndef CT_GROUPS_H
#define CT_GROUPS_H

#include "base/compiler.h"
#include "base/expression.h"
#include "base/hash.h"
#include "format/events.h"
#include "tracers/recorder/records.h"

/* A call's key, and the value that it adds. */
struct ct_key {
    const calltap_call *call;          /* for which it waits; or NULL */
    uint64_t values[CT_MAX_KEY_PARTS]; /* of a text, its hash */
    uint64_t summand;
    unsigned unknown;      /* a bit for each part, and then one for the summand */
    unsigned last_waiting; /* in the first of a thread's: no later one is in use */
    bool lacks_texts;
    char texts[CT_MAX_KEY_PARTS][CT_MAX_EXPRESSION_TEXT + 1];
};

enum {
    CT_NEAR_ROWS = 4,
    CT_SUMMAND_BIT = 1 << CT_MAX_KEY_PARTS,
    CT_OTHERS = 1 << CT_SITE_BITS, /* with a site's id, finds its group of all other keys */
};

/* The text of @part has been written. */
static inline void ct_key_hash_text(struct ct_key *key, unsigned part, size_t length)
{
    key->values[part] = ct_hash(CT_HASH_START, key->texts[part], length) | 1;
}

struct ct_group_place {
    _Alignas(64) uint64_t hash;
    uint32_t site_id;
    struct ct_group_record *record; /* NULL in a free place */
    struct ct_group_buckets_record
        *rows[CT_NEAR_ROWS]; /* the latest, by the low bits of their numbers */
};

struct ct_groups {
    struct ct_group_place *places;
    uint32_t size; /* a power of two, or 0 */
    uint32_t count;
};

/* The place of the group, or the free one where it belongs. The table is not empty. */
CT_ALWAYS_INLINE struct ct_group_place *ct_groups_place(const struct ct_groups *groups,
                                                        uint32_t site_id, uint64_t hash)
{
    for (uint64_t index = ct_hash_word(hash + ((uint64_t)site_id << 40)) >> 32;; index++) {
        struct ct_group_place *place = &groups->places[index & (groups->size - 1)];

        if (ct_likely(place->hash == hash && place->site_id == site_id) || place->record == NULL)
            return place;
    }
}

/* Make the group whose key is these @texts; without any, that of all other keys. NULL for lack of
 * room. */
struct ct_group_place *ct_groups_add(struct ct_groups *groups, struct ct_records *records,
                                     uint32_t site_id, uint64_t hash, const char *const *texts,
                                     unsigned count);

/* Find or make a row of the group's histogram, and keep it near. NULL for lack of room. */
struct ct_group_buckets_record *ct_group_find_row(struct ct_records *records,
                                                  struct ct_group_place *place, uint64_t row);

/* Add @summand, which is of @class, to the site's record and to @group, which may be NULL. */
void ct_sum_add(struct ct_sum_record *record, struct ct_group_record *group, enum ct_class class,
                uint64_t summand, uint64_t ticks);

void ct_groups_forget(struct ct_groups *groups);

#endif
