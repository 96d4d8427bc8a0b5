/*
 * A mapped trace file that hands out chunks. It takes no lock and no memory from malloc().
 */
#ifndef CT_STORE_H
#define CT_STORE_H

#include "format/layout.h"
#include "tracers/recorder/described.h"

#include <stdbool.h>
#include <stddef.h>

struct ct_store;

struct ct_store_owner {
    void (*on_given_up)(void *context); /* once, and perhaps in a signal handler */
    void *context;
    uint64_t session; /* see struct ct_file */
};

/*
 * Create @stem.calltap, or for a NULL @stem a store in memory alone. Its header is still zero.
 * Return: 0, or a negative errno with a message.
 */
int ct_store_create(const char *stem, uint64_t max_size, struct ct_store_owner owner,
                    struct ct_store **out);

/* NULL for a store in memory. */
struct ct_file *ct_store_file(struct ct_store *store);

struct ct_trace_header *ct_store_header(const struct ct_store *store);

const char *ct_store_path(const struct ct_store *store);

/* Not 0, and another for each store, also one that comes to lie where an earlier one did. */
uint64_t ct_store_serial(const struct ct_store *store);

uint64_t ct_store_size(const struct ct_store *store);

/* A count of those who use it, which tells when a piece may be closed. A release takes NULL too. */
void ct_store_hold(struct ct_store *store);
void ct_store_release(struct ct_store *store);
bool ct_store_is_held(const struct ct_store *store);

/* When the next piece began. The header has that too, but it may be gone. */
struct ct_anchor *ct_store_cut(struct ct_store *store);

/* How many eighths of the size limit a kind of chunk may fill, so that totals are the last to go.
 */
enum ct_share {
    CT_SHARE_NEW_BUFFERS = 4,
    CT_SHARE_LONGER_RINGS = 6,
    CT_SHARE_EVENTS = 7,
    CT_SHARE_ALL = 8,
};

/* Whether it is below that share of its limit, and can grow. */
bool ct_store_is_within(const struct ct_store *store, enum ct_share share);

/* Whether it is below that share; if not, it notes the refusal. */
bool ct_store_admits(struct ct_store *store, enum ct_share share);

/* A zeroed chunk of @size bytes with its header filled in, or NULL with the cause in errno. */
struct ct_chunk *ct_store_take_chunk(struct ct_store *store, enum ct_chunk_kind kind,
                                     uint32_t buffer_id, uint32_t size, enum ct_share share);

/* Note that @events were lost for @cause, an errno. The first time for a cause, it warns. */
void ct_store_count_refused(struct ct_store *store, int cause, uint64_t events);

struct ct_chunk *ct_store_chunk_at(const struct ct_store *store, uint64_t offset);

/* The next chunk from *@offset on, which starts as 0, or NULL. Other threads may be recording. */
struct ct_chunk *ct_store_next_chunk(const struct ct_store *store, uint64_t *offset);

struct ct_described *ct_store_described(struct ct_store *store);

static inline bool ct_store_has_native_frames(const struct ct_store *store)
{
    return ct_store_header(store)->flags & CT_TRACE_NATIVE_FRAMES;
}

uint32_t ct_store_new_buffer(struct ct_store *store);

bool ct_store_has_address(const struct ct_store *store, const void *address);

bool ct_store_is_detached(const struct ct_store *store);

/* Give up if the file is truncated. For code that runs where a fault would be unsafe. */
void ct_store_probe(struct ct_store *store);

/* The file is no longer safe to touch: detach the store from it, and tell the owner. */
void ct_store_give_up(struct ct_store *store);

/*
 * Add the checksums, and give back the disk space past the last chunk. If threads may still write,
 * they are detached from the file first.
 */
void ct_store_seal(struct ct_store *store, bool has_writers);

/* The same, unless its file was truncated. @store may be NULL. */
void ct_store_seal_if_whole(struct ct_store *store, bool has_writers);

/* Keep neither a mapping nor a descriptor of the file, though threads may still write. */
void ct_store_leave_file(struct ct_store *store);

/* Unmap everything, and leave the file as it is. */
void ct_store_close(struct ct_store *store);

/* For a number in a header that threads may store at once; the largest is the latest. */
static inline void ct_raise_to(uint64_t *field, uint64_t value)
{
    uint64_t old = __atomic_load_n(field, __ATOMIC_RELAXED);

    while (old < value && !__atomic_compare_exchange_n(field, &old, value, true, __ATOMIC_RELEASE,
                                                       __ATOMIC_RELAXED))
        ;
}

#endif
