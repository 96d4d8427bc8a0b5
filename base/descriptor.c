/*
 * Descriptors of calltap's in the program's table.
 *
 * The program may close one and reuse its number, so each use first checks the inode. We must not
 * do the same to the program: a descriptor is counted while a thread uses it, and closed by the
 * last. A count that has reached zero never rises again for the same number.
 */
#include "base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    USUAL_FD_LIMIT = 1024,
    HIGH_FDS = 16,
};

int ct_open_unseen(const char *path, int flags)
{
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC);
}

void ct_close_unseen(int fd)
{
    syscall(SYS_close, fd);
}

/* Out of the way of the lowest free number, which is the one that the program gets next. */
static int copy_high(int fd)
{
    struct rlimit limit = {.rlim_cur = USUAL_FD_LIMIT};

    getrlimit(RLIMIT_NOFILE, &limit);

    long top = limit.rlim_cur < USUAL_FD_LIMIT ? (long)limit.rlim_cur : USUAL_FD_LIMIT;
    long copy = syscall(SYS_fcntl, fd, F_DUPFD_CLOEXEC, top - HIGH_FDS);

    return (int)(copy >= 0 ? copy : syscall(SYS_fcntl, fd, F_DUPFD_CLOEXEC, top / 2));
}

bool ct_descriptor_keep(struct ct_descriptor *descriptor, int fd)
{
    struct stat file;

    if (atomic_load(&descriptor->users) != 0 || atomic_exchange(&descriptor->is_kept, true))
        return false;

    int copy = syscall(SYS_fstat, fd, &file) == 0 ? copy_high(fd) : -1;

    if (copy < 0) {
        atomic_store(&descriptor->is_kept, false);
        return false;
    }
    descriptor->device = file.st_dev;
    descriptor->inode = file.st_ino;
    atomic_store(&descriptor->number, copy);
    atomic_store(&descriptor->users, 1);
    return true;
}

static bool is_still_at(const struct ct_descriptor *descriptor, int number)
{
    struct stat file;

    return syscall(SYS_fstat, number, &file) == 0 && file.st_dev == descriptor->device &&
           file.st_ino == descriptor->inode;
}

int ct_descriptor_get(struct ct_descriptor *descriptor)
{
    unsigned users = atomic_load(&descriptor->users);

    while (users > 0 && !atomic_compare_exchange_weak(&descriptor->users, &users, users + 1))
        ;
    if (users == 0)
        return -1;

    int number = atomic_load(&descriptor->number);

    if (atomic_load(&descriptor->is_kept) && is_still_at(descriptor, number))
        return number;
    ct_descriptor_drop(descriptor);
    ct_descriptor_put(descriptor);
    return -1;
}

void ct_descriptor_put(struct ct_descriptor *descriptor)
{
    int number = atomic_load(&descriptor->number);

    if (atomic_fetch_sub(&descriptor->users, 1) == 1 && is_still_at(descriptor, number))
        ct_close_unseen(number);
}

void ct_descriptor_drop(struct ct_descriptor *descriptor)
{
    if (atomic_load(&descriptor->users) > 0 && atomic_exchange(&descriptor->is_kept, false))
        ct_descriptor_put(descriptor);
}

void ct_descriptor_close(struct ct_descriptor *descriptor)
{
    atomic_store(&descriptor->is_kept, false);
    if (atomic_exchange(&descriptor->users, 0) > 0 && is_still_at(descriptor, descriptor->number))
        ct_close_unseen(descriptor->number);
}

union one_descriptor {
    struct cmsghdr header;
    char bytes[CMSG_LEN(sizeof(int))];
};

ssize_t ct_send_with(int socket, const struct iovec *parts, size_t count, int fd)
{
    union one_descriptor control = {.header = {.cmsg_len = sizeof control.bytes,
                                               .cmsg_level = SOL_SOCKET,
                                               .cmsg_type = SCM_RIGHTS}};
    const struct msghdr message = {
        .msg_iov = (struct iovec *)parts,
        .msg_iovlen = count,
        .msg_control = fd >= 0 ? &control : NULL,
        .msg_controllen = fd >= 0 ? sizeof control.bytes : 0,
    };

    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);

    long size = syscall(SYS_sendmsg, socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT);

    return size < 0 ? -errno : size;
}

ssize_t ct_receive_with(int socket, const struct iovec *parts, size_t count, int *fd)
{
    union one_descriptor control = {.bytes = ""};
    struct msghdr message = {
        .msg_iov = (struct iovec *)parts,
        .msg_iovlen = count,
        .msg_control = &control,
        .msg_controllen = sizeof control.bytes,
    };
    long size = syscall(SYS_recvmsg, socket, &message, MSG_CMSG_CLOEXEC | MSG_DONTWAIT | MSG_TRUNC);

    *fd = -1;
    if (size >= 0 && control.header.cmsg_type == SCM_RIGHTS)
        memcpy(fd, CMSG_DATA(&control.header), sizeof *fd);
    return size < 0 ? -errno : size;
}
