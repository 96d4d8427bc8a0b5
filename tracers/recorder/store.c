/*
 * A mapped trace file that hands out chunks.
 *
 * The file is mapped in extents whose places follow from their numbers, so any thread can map the
 * next one without a lock; of two that race, one unmaps its own again. A chunk is taken by moving
 * the store's size on with compare-and-swap, and then belongs to one thread.
 *
 * When the file cannot grow, the store refuses chunks for a short while and then tries again. It
 * notes each cause in the header.
 *
 * A store can be detached: its addresses then lead to zeroed private memory, and it gives no more
 * chunks. That is how threads get away from a file that was truncated, and how late writers are
 * kept from one that is being sealed. So a writer must bear finding zeros in its chunks at any
 * time.
 */
#include "tracers/recorder/store.h"

#include "format/checksum.h"
#include "tracers/recorder/clock.h"
#include "tracers/recorder/extents.h"
#include "tracers/recorder/file.h"
#include "tracers/recorder/system.h"

#include <calltap/base.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SHORTEST_PAUSE_NS = 10000000,
    PAUSE_PER_TRY = 100,
};

typedef _Atomic(char *) extent_table[CT_EXTENTS];

struct ct_store {
    struct ct_trace_header *header;
    _Atomic uint64_t size; /* the header's may be gone */
    uint64_t max_size;
    uint64_t serial;
    bool is_file;
    atomic_bool is_detached;
    atomic_int failure; /* of the last try to grow */
    _Atomic uint64_t next_try_ns;
    atomic_uint buffer_count;
    atomic_uint holders;
    struct ct_anchor cut;
    struct ct_store_owner owner;
    struct ct_file file;
    extent_table extents;
    extent_table second_view; /* while it is sealed under running threads */
    struct ct_described described;
};

static uint64_t extent_size(const struct ct_store *store, unsigned extent)
{
    uint64_t end = ct_extent_start(extent + 1);

    return (end < store->max_size ? end : store->max_size) - ct_extent_start(extent);
}

static int map_in_memory(size_t size, char **pages)
{
    *pages = ct_pages_map(size);
    return *pages == NULL ? -ENOMEM : 0;
}

static void unmap_extent(const struct ct_store *store, unsigned extent, char *pages)
{
    if (!store->is_file)
        ct_pages_unmap(pages, extent_size(store, extent));
    else if (pages != NULL)
        munmap(pages, extent_size(store, extent));
}

static bool detach(struct ct_store *store);

static int map_extent(struct ct_store *store, unsigned extent)
{
    size_t size = extent_size(store, extent);
    char *none = NULL;
    char *pages = NULL;
    int status = store->is_file ? ct_file_map(&store->file, ct_extent_start(extent), size, &pages)
                                : map_in_memory(size, &pages);

    if (status == 0 && !atomic_compare_exchange_strong(&store->extents[extent], &none, pages))
        unmap_extent(store, extent, pages);

    /* Either detach() has seen the extent, or this sees that it has run. */
    if (status == 0 && atomic_load(&store->is_detached))
        detach(store);
    return status;
}

/* The header's count for @cause, or NULL if it has too many. Sets *@is_new for the first caller. */
static struct ct_refusal *refusal_of(const struct ct_store *store, uint64_t cause, bool *is_new)
{
    for (unsigned i = 0; i < CT_MAX_REFUSALS; i++) {
        struct ct_refusal *refusal = &store->header->refusals[i];
        uint64_t found = __atomic_load_n(&refusal->cause, __ATOMIC_RELAXED);

        *is_new = found == 0 && __atomic_compare_exchange_n(&refusal->cause, &found, cause, false,
                                                            __ATOMIC_RELAXED, __ATOMIC_RELAXED);
        if (*is_new || found == cause)
            return refusal;
    }
    return NULL;
}

void ct_store_count_refused(struct ct_store *store, int cause, uint64_t events)
{
    bool is_new;
    struct ct_refusal *refusal = refusal_of(store, cause, &is_new);

    if (refusal != NULL)
        __atomic_fetch_add(&refusal->events, events, __ATOMIC_RELAXED);
    if (is_new && cause != CT_CAUSE_MAX_SIZE && cause != CT_CAUSE_LOG_SIZE &&
        !atomic_load(&store->is_detached))
        calltap_warn("cannot grow %s: %s; events are counted as lost until it can",
                     store->file.path, ct_error_text(cause));
}

/* Why there is no point in trying to grow just now, or 0. */
static int standing_failure(const struct ct_store *store)
{
    int failure = atomic_load(&store->failure);

    if (atomic_load(&store->is_detached))
        return CT_CAUSE_TRUNCATED;
    if (failure == 0 || ct_clock_true_ns() >= atomic_load(&store->next_try_ns))
        return 0;
    return failure;
}

/* Return 0 or the cause. Failing can be slow, so it may take only a small part of the time. */
static int ensure_extent(struct ct_store *store, unsigned extent)
{
    if (atomic_load(&store->extents[extent]) != NULL)
        return 0;

    int failure = standing_failure(store);

    if (failure != 0)
        return failure;

    uint64_t start_ns = ct_clock_true_ns();

    failure = -map_extent(store, extent);
    atomic_store(&store->next_try_ns,
                 start_ns + SHORTEST_PAUSE_NS + (ct_clock_true_ns() - start_ns) * PAUSE_PER_TRY);
    atomic_store(&store->failure, failure);
    if (failure == CT_CAUSE_TRUNCATED)
        ct_store_give_up(store);
    return failure;
}

static uint64_t limit_of(const struct ct_store *store, enum ct_share share)
{
    return store->max_size / CT_SHARE_ALL * share;
}

uint64_t ct_store_size(const struct ct_store *store)
{
    return atomic_load_explicit(&store->size, memory_order_acquire);
}

bool ct_store_is_within(const struct ct_store *store, enum ct_share share)
{
    return standing_failure(store) == 0 && ct_store_size(store) < limit_of(store, share);
}

bool ct_store_admits(struct ct_store *store, enum ct_share share)
{
    if (ct_store_size(store) < limit_of(store, share))
        return true;
    ct_store_count_refused(store, CT_CAUSE_MAX_SIZE, 0);
    return false;
}

static struct ct_chunk *chunk_in(const extent_table extents, uint64_t offset)
{
    unsigned extent = ct_extent_at(offset);
    char *pages = atomic_load(&extents[extent]);

    return pages == NULL ? NULL : (struct ct_chunk *)(pages + (offset - ct_extent_start(extent)));
}

struct ct_chunk *ct_store_chunk_at(const struct ct_store *store, uint64_t offset)
{
    return chunk_in(store->extents, offset);
}

static struct ct_chunk *next_chunk_in(const extent_table extents, uint64_t end, uint64_t *offset)
{
    if (*offset == 0)
        *offset = sizeof(struct ct_trace_header);
    while (*offset < end) {
        struct ct_chunk *chunk = chunk_in(extents, *offset);

        if (chunk != NULL && __atomic_load_n(&chunk->magic, __ATOMIC_ACQUIRE) == CT_CHUNK_MAGIC &&
            chunk->offset == *offset && chunk->used >= sizeof *chunk) {
            *offset += chunk->size;
            return chunk;
        }
        *offset += CT_CHUNK_ALIGNMENT;
    }
    return NULL;
}

struct ct_chunk *ct_store_next_chunk(const struct ct_store *store, uint64_t *offset)
{
    return next_chunk_in(store->extents, ct_store_size(store), offset);
}

/* Return 0 with *@offset set, or the cause. */
static int take_room(struct ct_store *store, uint32_t size, enum ct_share share, uint64_t *offset)
{
    uint64_t end = ct_store_size(store);

    if (atomic_load(&store->is_detached))
        return CT_CAUSE_TRUNCATED;
    do {
        *offset = ct_place_chunk(end, size);

        int cause = *offset + size > limit_of(store, share)
                        ? CT_CAUSE_MAX_SIZE
                        : ensure_extent(store, ct_extent_at(*offset));

        if (cause != 0)
            return cause;
    } while (!atomic_compare_exchange_weak(&store->size, &end, *offset + size));
    ct_raise_to(&store->header->size, *offset + size);
    return 0;
}

struct ct_chunk *ct_store_take_chunk(struct ct_store *store, enum ct_chunk_kind kind,
                                     uint32_t buffer_id, uint32_t size, enum ct_share share)
{
    uint64_t offset = 0;
    int cause = take_room(store, size, share, &offset);

    if (cause != 0) {
        ct_store_count_refused(store, cause, 0);
        errno = cause;
        return NULL;
    }

    struct ct_chunk *chunk = ct_store_chunk_at(store, offset);

    chunk->kind = kind;
    chunk->size = size;
    chunk->buffer_id = buffer_id;
    chunk->offset = offset;
    chunk->used = sizeof *chunk;
    __atomic_store_n(&chunk->magic, CT_CHUNK_MAGIC, __ATOMIC_RELEASE);
    return chunk;
}

int ct_store_create(const char *stem, uint64_t max_size, struct ct_store_owner owner,
                    struct ct_store **out)
{
    static _Atomic uint64_t last_serial;
    struct ct_store *store = ct_pages_map(sizeof *store);
    char *pages = NULL;

    if (store == NULL)
        return calltap_fail(-ENOMEM, "out of memory for a trace");
    store->serial = ++last_serial;
    store->max_size = max_size;
    store->owner = owner;
    store->is_file = stem != NULL;
    store->file.session = owner.session;
    stpcpy(store->file.path, "a trace in memory");

    int status = store->is_file ? ct_file_create(&store->file, stem, extent_size(store, 0), &pages)
                                : map_in_memory(extent_size(store, 0), &pages);

    if (status < 0) {
        calltap_fail(status, "cannot create %s: %s", store->file.path, ct_error_text(-status));
        ct_store_close(store);
        return status;
    }
    store->extents[0] = pages;
    store->size = sizeof *store->header;
    store->header = (struct ct_trace_header *)pages;
    *out = store;
    return 0;
}

struct ct_trace_header *ct_store_header(const struct ct_store *store)
{
    return store->header;
}

uint64_t ct_store_serial(const struct ct_store *store)
{
    return store->serial;
}

struct ct_file *ct_store_file(struct ct_store *store)
{
    return store->is_file ? &store->file : NULL;
}

const char *ct_store_path(const struct ct_store *store)
{
    return store->file.path;
}

void ct_store_hold(struct ct_store *store)
{
    atomic_fetch_add(&store->holders, 1);
}

void ct_store_release(struct ct_store *store)
{
    if (store != NULL)
        atomic_fetch_sub(&store->holders, 1);
}

bool ct_store_is_held(const struct ct_store *store)
{
    return atomic_load(&store->holders) > 0;
}

bool ct_store_is_detached(const struct ct_store *store)
{
    return atomic_load(&store->is_detached);
}

struct ct_anchor *ct_store_cut(struct ct_store *store)
{
    return &store->cut;
}

struct ct_described *ct_store_described(struct ct_store *store)
{
    return &store->described;
}

uint32_t ct_store_new_buffer(struct ct_store *store)
{
    return atomic_fetch_add(&store->buffer_count, 1);
}

/* How many extents may be mapped. Growth maps one before it moves the size on. */
static unsigned extent_count(const struct ct_store *store)
{
    unsigned count = ct_extent_at(ct_store_size(store)) + 1;

    while (count < CT_EXTENTS && atomic_load(&store->extents[count]) != NULL)
        count++;
    return count < CT_EXTENTS ? count : CT_EXTENTS;
}

bool ct_store_has_address(const struct ct_store *store, const void *address)
{
    for (unsigned extent = 0, count = extent_count(store); extent < count; extent++) {
        const char *pages = atomic_load(&store->extents[extent]);

        if (pages != NULL && (uintptr_t)address - (uintptr_t)pages < extent_size(store, extent))
            return true;
    }
    return false;
}

/*
 * Past any wrapper, whose own recording could fault again. Return whether this call was the first.
 * The newest extent goes first, so that no writer carries zeros of an old chunk into a new one.
 */
static bool detach(struct ct_store *store)
{
    bool is_first = !atomic_exchange(&store->is_detached, true);

    for (unsigned extent = extent_count(store); extent-- > 0;) {
        char *pages = atomic_load(&store->extents[extent]);

        if (pages != NULL)
            syscall(SYS_mmap, pages, extent_size(store, extent), PROT_READ | PROT_WRITE,
                    MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    }
    return is_first;
}

void ct_store_give_up(struct ct_store *store)
{
    if (detach(store))
        store->owner.on_given_up(store->owner.context);
}

void ct_store_probe(struct ct_store *store)
{
    if (!ct_is_readable(
            (uintptr_t)ct_store_chunk_at(store, ct_store_size(store) - CT_CHUNK_ALIGNMENT)))
        ct_store_give_up(store);
}

static bool map_second_view(struct ct_store *store)
{
    for (unsigned extent = 0, count = extent_count(store); extent < count; extent++) {
        char *pages = atomic_load(&store->extents[extent]);
        char *twin =
            pages == NULL ? NULL : mremap(pages, 0, extent_size(store, extent), MREMAP_MAYMOVE);

        if (twin == MAP_FAILED)
            return false;
        store->second_view[extent] = twin;
    }
    return true;
}

static void add_checksums(const extent_table extents)
{
    struct ct_trace_header *header = (struct ct_trace_header *)extents[0];
    uint64_t offset = 0;
    unsigned last = ct_extent_at(header->size - 1);

    /* A late writer may have begun an extent that a second view lacks. */
    if (extents[last] == NULL)
        header->size = ct_extent_start(last);
    for (struct ct_chunk *chunk; (chunk = next_chunk_in(extents, header->size, &offset)) != NULL;) {
        if (chunk->checksum == 0)
            chunk->checksum = ct_chunk_checksum(chunk);
        header->chunk_count++;
    }
    __atomic_store_n(&header->checksum, ct_header_checksum(header), __ATOMIC_RELEASE);
}

static void unmap_second_view(struct ct_store *store)
{
    for (unsigned extent = 0, count = extent_count(store); extent < count; extent++)
        unmap_extent(store, extent, atomic_exchange(&store->second_view[extent], NULL));
}

void ct_store_seal(struct ct_store *store, bool has_writers)
{
    if (atomic_load(&store->is_detached))
        return;
    if (!has_writers) {
        add_checksums(store->extents);
        ct_file_trim(&store->file, ct_store_size(store));
    } else if (map_second_view(store) && detach(store)) {
        add_checksums(store->second_view);
        ct_file_trim(&store->file, ct_store_size(store));
    }
    unmap_second_view(store);
}

void ct_store_seal_if_whole(struct ct_store *store, bool has_writers)
{
    if (store != NULL && ct_file_truncated_size(&store->file) < 0)
        ct_store_seal(store, has_writers);
}

void ct_store_leave_file(struct ct_store *store)
{
    detach(store);
    ct_file_let_go(&store->file);
}

void ct_store_close(struct ct_store *store)
{
    if (store == NULL)
        return;
    for (unsigned extent = 0, count = extent_count(store); extent < count; extent++)
        unmap_extent(store, extent, store->extents[extent]);
    if (store->is_file)
        ct_file_close(&store->file);
    ct_pages_unmap(store, sizeof *store);
}
