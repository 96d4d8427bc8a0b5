/*
 * A mapped trace file that hands out chunks. It takes no lock and no memory from malloc(), and
 * keeps no descriptor open.
 */
#ifndef CT_STORE_H
#define CT_STORE_H

#include "tracers/layout/layout.h"

#include <stdbool.h>
#include <stddef.h>

struct ct_store;

/*
 * Create @stem.calltap, or for a NULL @stem a store in memory alone.
 * Return: 0, or a negative errno with a sentence.
 */
int ct_store_create(const char *stem, uint64_t max_size, struct ct_store **out);

struct ct_trace_header *ct_store_header(const struct ct_store *store);

const char *ct_store_path(const struct ct_store *store);

/* How many eighths of the size limit a kind of chunk may fill, so that totals are the last to go.
 */
enum ct_share {
    CT_SHARE_NEW_LANES = 4,
    CT_SHARE_LONGER_RINGS = 6,
    CT_SHARE_EVENTS = 7,
    CT_SHARE_ALL = 8,
};

bool ct_store_is_within(const struct ct_store *store, enum ct_share share);

/* A zeroed chunk of @size bytes with its header filled in, or NULL. Only the first fault warns. */
struct ct_chunk *ct_store_take_chunk(struct ct_store *store, enum ct_chunk_kind kind, uint32_t lane,
                                     uint32_t size, enum ct_share share);

struct ct_chunk *ct_store_chunk_at(const struct ct_store *store, uint64_t offset);

/* The next chunk from *@offset on, which starts as 0, or NULL. Other threads may be recording. */
struct ct_chunk *ct_store_next_chunk(const struct ct_store *store, uint64_t *offset);

/* Whether the site has no record yet. Two threads may both write one, which does no harm. */
bool ct_store_lacks_site(const struct ct_store *store, uint32_t site_id);
void ct_store_mark_site(struct ct_store *store, uint32_t site_id);

/* The id of the module with this hash, or CT_NO_MODULE. One caller is told to write its record. */
uint32_t ct_store_module_id(struct ct_store *store, uint64_t identity, bool *is_new);

uint32_t ct_store_new_lane(struct ct_store *store);

/* Give the disk space past the last chunk back. Nobody may take a chunk afterwards. */
void ct_store_trim(struct ct_store *store);

/* Unmap everything, and leave the file as it is. */
void ct_store_close(struct ct_store *store);

#endif
