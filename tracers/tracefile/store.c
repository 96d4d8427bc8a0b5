/*
 * A mapped trace file that hands out chunks.
 *
 * The file is mapped in extents whose places follow from their numbers, so any thread can map the
 * next one without a lock. Disk space is reserved first: a full disk must not become SIGBUS.
 */
#include "tracers/tracefile/store.h"

#include "tracers/tracefile/system.h"

#include <calltap/base.h>

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    FIRST_EXTENT_BITS = 16,   /* 64 KiB, the largest page size */
    LARGEST_EXTENT_BITS = 26, /* each doubles the file until they are 64 MiB */
    DOUBLING_EXTENTS = LARGEST_EXTENT_BITS - FIRST_EXTENT_BITS + 1,
    EXTENTS = DOUBLING_EXTENTS + (CT_MAX_TRACE_SIZE >> LARGEST_EXTENT_BITS),
    SITE_IDS = 1 << CT_SITE_BITS,
};

struct ct_store {
    struct ct_trace_header *header;
    uint64_t max_size;
    dev_t device;
    ino_t inode;
    bool is_file;
    atomic_bool has_failed;
    atomic_uint lane_count;
    char path[PATH_MAX];
    _Atomic(char *) extents[EXTENTS];
    atomic_bool has_site[SITE_IDS];
    _Atomic uint64_t modules[CT_MAX_MODULES]; /* their identities, by id */
};

static uint64_t extent_start(unsigned extent)
{
    if (extent >= DOUBLING_EXTENTS)
        return (uint64_t)(extent - DOUBLING_EXTENTS + 1) << LARGEST_EXTENT_BITS;
    return extent == 0 ? 0 : UINT64_C(1) << (FIRST_EXTENT_BITS + extent - 1);
}

static unsigned extent_at(uint64_t offset)
{
    if (offset >> LARGEST_EXTENT_BITS != 0)
        return DOUBLING_EXTENTS - 1 + (offset >> LARGEST_EXTENT_BITS);
    return offset >> FIRST_EXTENT_BITS == 0 ? 0 : 64 - __builtin_clzll(offset) - FIRST_EXTENT_BITS;
}

static uint64_t extent_size(const struct ct_store *store, unsigned extent)
{
    uint64_t end = extent_start(extent + 1);

    return (end < store->max_size ? end : store->max_size) - extent_start(extent);
}

static int keep_extent(struct ct_store *store, unsigned extent, char *pages)
{
    char *none = NULL;

    if (!atomic_compare_exchange_strong(&store->extents[extent], &none, pages))
        munmap(pages, extent_size(store, extent));
    return 0;
}

static int map_in_memory(struct ct_store *store, unsigned extent)
{
    char *pages = ct_pages_map(extent_size(store, extent));

    return pages == NULL ? -ENOMEM : keep_extent(store, extent, pages);
}

static int map_extent(struct ct_store *store, int fd, unsigned extent)
{
    off_t start = (off_t)extent_start(extent);
    size_t size = extent_size(store, extent);
    int error;

    if (start + size > ct_file_size_limit())
        return -EFBIG;
    do
        error = posix_fallocate(fd, start, (off_t)size);
    while (error == EINTR);
    if (error != 0)
        return -error;

    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, start);

    return pages == MAP_FAILED ? -errno : keep_extent(store, extent, pages);
}

static bool is_own_file(const struct ct_store *store, const struct stat *file)
{
    return file->st_dev == store->device && file->st_ino == store->inode;
}

static int reopen_and_map(struct ct_store *store, unsigned extent)
{
    int fd = ct_open_unseen(store->path, O_RDWR | O_NOFOLLOW | O_NONBLOCK);
    struct stat file;

    if (fd < 0)
        return -errno;

    int status = syscall(SYS_fstat, fd, &file) == 0 && is_own_file(store, &file)
                     ? map_extent(store, fd, extent)
                     : -ESTALE;

    ct_close_unseen(fd);
    return status;
}

static bool ensure_extent(struct ct_store *store, unsigned extent)
{
    int cancel_state;

    if (atomic_load(&store->extents[extent]) != NULL)
        return true;
    if (atomic_load(&store->has_failed))
        return false;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);

    int status = store->is_file ? reopen_and_map(store, extent) : map_in_memory(store, extent);

    if (status < 0 && !atomic_exchange(&store->has_failed, true))
        calltap_warn("cannot grow %s: %s; events that do not fit are counted as lost", store->path,
                     ct_error_text(-status));
    pthread_setcancelstate(cancel_state, NULL);
    return status == 0;
}

/* A chunk lies within one extent. Readers step over the zeros that this may leave before it. */
static uint64_t place_chunk(uint64_t offset, uint32_t size)
{
    while (extent_at(offset) != extent_at(offset + size - 1))
        offset = extent_start(extent_at(offset) + 1);
    return offset;
}

static uint64_t limit_of(const struct ct_store *store, enum ct_share share)
{
    return store->max_size / CT_SHARE_ALL * share;
}

bool ct_store_is_within(const struct ct_store *store, enum ct_share share)
{
    return !atomic_load(&store->has_failed) &&
           __atomic_load_n(&store->header->size, __ATOMIC_RELAXED) < limit_of(store, share);
}

struct ct_chunk *ct_store_chunk_at(const struct ct_store *store, uint64_t offset)
{
    unsigned extent = extent_at(offset);
    char *pages = atomic_load(&store->extents[extent]);

    return pages == NULL ? NULL : (struct ct_chunk *)(pages + (offset - extent_start(extent)));
}

struct ct_chunk *ct_store_next_chunk(const struct ct_store *store, uint64_t *offset)
{
    if (*offset == 0)
        *offset = sizeof *store->header;
    while (*offset < __atomic_load_n(&store->header->size, __ATOMIC_ACQUIRE)) {
        struct ct_chunk *chunk = ct_store_chunk_at(store, *offset);

        if (chunk != NULL && __atomic_load_n(&chunk->magic, __ATOMIC_ACQUIRE) == CT_CHUNK_MAGIC &&
            chunk->offset == *offset) {
            *offset += chunk->size;
            return chunk;
        }
        *offset += CT_CHUNK_ALIGNMENT;
    }
    return NULL;
}

struct ct_chunk *ct_store_take_chunk(struct ct_store *store, enum ct_chunk_kind kind, uint32_t lane,
                                     uint32_t size, enum ct_share share)
{
    uint64_t end = __atomic_load_n(&store->header->size, __ATOMIC_RELAXED);
    uint64_t offset;

    do {
        offset = place_chunk(end, size);
        if (offset + size > limit_of(store, share) || !ensure_extent(store, extent_at(offset)))
            return NULL;
    } while (!__atomic_compare_exchange_n(&store->header->size, &end, offset + size, false,
                                          __ATOMIC_RELEASE, __ATOMIC_RELAXED));

    struct ct_chunk *chunk = ct_store_chunk_at(store, offset);

    chunk->kind = kind;
    chunk->size = size;
    chunk->lane = lane;
    chunk->offset = offset;
    chunk->used = sizeof *chunk;
    __atomic_store_n(&chunk->magic, CT_CHUNK_MAGIC, __ATOMIC_RELEASE);
    return chunk;
}

static int map_new_file(struct ct_store *store, int fd)
{
    struct stat file;

    if (fstat(fd, &file) != 0)
        return -errno;
    store->device = file.st_dev;
    store->inode = file.st_ino;

    /* The mapping keeps this lock after close(), which tells readers that the process lives. */
    flock(fd, LOCK_EX | LOCK_NB);
    return map_extent(store, fd, 0);
}

static int open_store(struct ct_store *store, const char *stem)
{
    int fd = ct_create_numbered(stem, store->path);

    if (fd < 0)
        return fd;

    int status = map_new_file(store, fd);

    close(fd);
    if (status < 0)
        unlink(store->path);
    return status;
}

int ct_store_create(const char *stem, uint64_t max_size, struct ct_store **out)
{
    struct ct_store *store = ct_pages_map(sizeof *store);

    if (store == NULL)
        return calltap_fail(-ENOMEM, "out of memory for a trace");
    store->max_size = max_size;

    store->is_file = stem != NULL;
    snprintf(store->path, sizeof store->path, "a trace in memory");

    int status = store->is_file ? open_store(store, stem) : map_in_memory(store, 0);

    if (status < 0) {
        calltap_fail(status, "cannot create %s: %s", store->path, ct_error_text(-status));
        ct_store_close(store);
        return status;
    }
    store->header = (struct ct_trace_header *)store->extents[0];
    store->header->version = CT_TRACE_VERSION;
    store->header->header_size = sizeof *store->header;
    store->header->size = sizeof *store->header;
    *out = store;
    return 0;
}

struct ct_trace_header *ct_store_header(const struct ct_store *store)
{
    return store->header;
}

const char *ct_store_path(const struct ct_store *store)
{
    return store->path;
}

bool ct_store_lacks_site(const struct ct_store *store, uint32_t site_id)
{
    return !atomic_load(&store->has_site[site_id]);
}

void ct_store_mark_site(struct ct_store *store, uint32_t site_id)
{
    atomic_store(&store->has_site[site_id], true);
}

uint32_t ct_store_module_id(struct ct_store *store, uint64_t identity, bool *is_new)
{
    identity |= UINT64_C(1) << 63;
    for (uint32_t tries = 0; tries < CT_MAX_MODULES; tries++) {
        uint32_t id = (identity + tries) % CT_MAX_MODULES;
        uint64_t found = atomic_load(&store->modules[id]);

        *is_new =
            found == 0 && atomic_compare_exchange_strong(&store->modules[id], &found, identity);
        if (*is_new || found == identity)
            return id;
    }
    return CT_NO_MODULE;
}

uint32_t ct_store_new_lane(struct ct_store *store)
{
    return atomic_fetch_add(&store->lane_count, 1);
}

void ct_store_trim(struct ct_store *store)
{
    struct stat file;

    if (lstat(store->path, &file) == 0 && is_own_file(store, &file))
        (void)!truncate(store->path, (off_t)store->header->size);
}

void ct_store_close(struct ct_store *store)
{
    if (store == NULL)
        return;
    for (unsigned extent = 0; extent_start(extent) < store->max_size; extent++)
        ct_pages_unmap(atomic_load(&store->extents[extent]), extent_size(store, extent));
    ct_pages_unmap(store, sizeof *store);
}
