/*
 * A mapped trace file that hands out chunks. It takes no lock and no memory from malloc(), and
 * keeps no descriptor open.
 */
#ifndef CT_STORE_H
#define CT_STORE_H

#include "tracers/tracefile/layout.h"

#include <stdbool.h>
#include <stddef.h>

#define CT_MAX_TRACE_SIZE (UINT64_C(1) << 40)

struct ct_store;

/*
 * Create @stem.calltap, or @stem-2.calltap and so on if that exists.
 * Return: 0, or a negative errno with a sentence.
 */
int ct_store_create(const char *stem, uint64_t max_size, struct ct_store **out);

struct ct_trace_header *ct_store_header(const struct ct_store *store);

/* A zeroed chunk of @size bytes with its header filled in, or NULL. Only the first fault warns. */
struct ct_chunk *ct_store_take_chunk(struct ct_store *store, enum ct_chunk_kind kind, uint32_t lane,
                                     uint32_t size);

/* Whether the site has no record yet. Two threads may both write one, which does no harm. */
bool ct_store_lacks_site(const struct ct_store *store, uint32_t site_id);
void ct_store_mark_site(struct ct_store *store, uint32_t site_id);

uint32_t ct_store_new_lane(struct ct_store *store);

/* Give the disk space past the last chunk back. Nobody may take a chunk afterwards. */
void ct_store_trim(struct ct_store *store);

/* Unmap everything, and leave the file as it is. */
void ct_store_close(struct ct_store *store);

#endif
