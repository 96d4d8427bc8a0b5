/*
 * A trace's file.
 *
 * Programs close and reuse descriptors, so none is kept: the file is opened by its path whenever it
 * must grow, and recognised by its inode. Only a program that is about to lose that path, by
 * changing its user or its root, gets a descriptor with a high number. So does one that a command
 * has attached to, and has handed the file.
 *
 * Space is reserved before it is mapped, or a full disk would be a fault. Several threads may
 * reserve at once while others write, so no step here may overwrite or shorten anything.
 */
#include "tracers/recorder/file.h"

#include "tracers/recorder/system.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    ZEROS_SIZE = 65536,
    OVERSHOOT = 64 * ZEROS_SIZE, /* by threads that append at once */
};

/* Negative unless @fd is the file. */
static int64_t size_through(const struct ct_file *file, int fd)
{
    struct stat found;

    if (fd < 0 || syscall(SYS_fstat, fd, &found) != 0 || found.st_dev != file->device ||
        found.st_ino != file->inode)
        return -1;
    return found.st_size;
}

struct access {
    int fd; /* or a negative errno */
    bool is_held;
};

static struct access acquire(struct ct_file *file)
{
    int fd = ct_descriptor_get(&file->held);

    if (fd >= 0)
        return (struct access){fd, true};
    fd = ct_open_unseen(file->path, O_RDWR | O_APPEND | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return (struct access){-errno, false};
    if (size_through(file, fd) >= 0)
        return (struct access){fd, false};
    ct_close_unseen(fd);
    return (struct access){-ESTALE, false};
}

static void release(struct ct_file *file, struct access access)
{
    if (access.is_held)
        ct_descriptor_put(&file->held);
    else if (access.fd >= 0)
        ct_close_unseen(access.fd);
}

/* posix_fallocate() would read and rewrite bytes that another thread may be changing. */
static int append_zeros(const struct ct_file *file, int fd, uint64_t end)
{
    static char zeros[ZEROS_SIZE];

    if (end > ZEROS_SIZE && end + OVERSHOOT > ct_file_size_limit())
        return -EFBIG;
    for (int64_t size; (size = size_through(file, fd)) >= 0 && (uint64_t)size < end;) {
        size_t count = end - size < ZEROS_SIZE ? end - size : ZEROS_SIZE;

        if (syscall(SYS_write, fd, zeros, count) < 0 && errno != EINTR)
            return -errno;
    }
    return 0;
}

static int reserve(struct ct_file *file, int fd, uint64_t offset, size_t size)
{
    uint64_t reserved = atomic_load(&file->reserved);
    int status;

    if (size_through(file, fd) < (int64_t)reserved)
        return -CT_CAUSE_TRUNCATED;
    if (offset + size > ct_file_size_limit())
        return -EFBIG;
    do
        status = syscall(SYS_fallocate, fd, 0, offset, size) == 0 ? 0 : -errno;
    while (status == -EINTR);
    if (status == -EOPNOTSUPP || status == -ENOSYS)
        status = append_zeros(file, fd, offset + size);
    while (status == 0 && reserved < offset + size &&
           !atomic_compare_exchange_weak(&file->reserved, &reserved, offset + size))
        ;
    return status;
}

static int map(struct ct_file *file, int fd, uint64_t offset, size_t size, char **pages)
{
    int status = reserve(file, fd, offset, size);

    if (status < 0)
        return status;
    *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)offset);
    return *pages == MAP_FAILED ? -errno : 0;
}

/* The mapping keeps the lock after close(), which tells readers that the process lives. */
static bool lock(int fd)
{
    struct statfs system;

    /* There a mapping holds the file underneath, and not the one that has the lock. */
    if (fstatfs(fd, &system) == 0 && system.f_type == OVERLAYFS_SUPER_MAGIC)
        return false;
    return flock(fd, LOCK_EX | LOCK_NB) == 0;
}

int ct_file_create(struct ct_file *file, const char *stem, size_t size, char **pages)
{
    int fd = ct_create_trace(file->session, stem, O_RDWR | O_APPEND, file->path);
    struct stat made = {0};

    if (fd < 0)
        return fd;
    fstat(fd, &made);
    file->device = made.st_dev;
    file->inode = made.st_ino;
    file->keeps_lock = lock(fd);

    bool can_grow = file->session == 0 || ct_descriptor_keep(&file->held, fd);
    int status = can_grow ? map(file, fd, 0, size, pages) : -EMFILE;

    ct_close_unseen(fd);
    if (status < 0)
        ct_file_remove(file);
    return status;
}

void ct_file_remove(const struct ct_file *file)
{
    ct_remove_trace(file->session, file->path);
}

int ct_file_map(struct ct_file *file, uint64_t offset, size_t size, char **pages)
{
    struct access access = acquire(file);
    int status = access.fd < 0 ? access.fd : map(file, access.fd, offset, size, pages);

    release(file, access);
    return status;
}

int64_t ct_file_truncated_size(struct ct_file *file)
{
    int64_t reserved = (int64_t)atomic_load(&file->reserved);
    struct access access = acquire(file);
    int64_t size = size_through(file, access.fd);

    release(file, access);
    return size < reserved ? size : -1;
}

void ct_file_hold(struct ct_file *file)
{
    struct access access = acquire(file);

    if (access.fd >= 0 && !access.is_held)
        ct_descriptor_keep(&file->held, access.fd);
    release(file, access);
}

void ct_file_trim(struct ct_file *file, uint64_t size)
{
    struct access access = acquire(file);

    if (size_through(file, access.fd) > (int64_t)size &&
        syscall(SYS_ftruncate, access.fd, size) == 0)
        atomic_store(&file->reserved, size);
    release(file, access);
}

void ct_file_let_go(struct ct_file *file)
{
    ct_descriptor_drop(&file->held);
}

void ct_file_close(struct ct_file *file)
{
    ct_descriptor_close(&file->held);
}
