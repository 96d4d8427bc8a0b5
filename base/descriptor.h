/* Descriptors of calltap's in the program's table. Safe in a signal handler, and never wrapped. */
#ifndef CT_DESCRIPTOR_H
#define CT_DESCRIPTOR_H

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/types.h>
#include <sys/uio.h>

/* As open() with O_CLOEXEC and close(), but no wrapper sees them and they do not cancel. */
int ct_open_unseen(const char *path, int flags);
void ct_close_unseen(int fd);

/* One that stays open for a while, and that any thread may use. All zeros is none. */
struct ct_descriptor {
    atomic_bool is_kept;
    atomic_uint users; /* the keeper is one */
    atomic_int number;
    dev_t device;
    ino_t inode;
};

/* Keep a copy of @fd under a high number. False if one is kept already, or no number is free. */
bool ct_descriptor_keep(struct ct_descriptor *descriptor, int fd);

/* Its number, until ct_descriptor_put(); or -1 if none is kept, or the program has closed it. */
int ct_descriptor_get(struct ct_descriptor *descriptor);
void ct_descriptor_put(struct ct_descriptor *descriptor);

/* Keep it no longer. Its last user closes it. */
void ct_descriptor_drop(struct ct_descriptor *descriptor);

/* Close it now, when no other thread can be using it, as in a child of fork(). */
void ct_descriptor_close(struct ct_descriptor *descriptor);

/* One message on a Unix socket, with @fd unless that is -1. These return a size or a negative
 * errno. */
ssize_t ct_send_with(int socket, const struct iovec *parts, size_t count, int fd);

/* *@fd is -1 if none came. The size is the message's, even if @parts took less. */
ssize_t ct_receive_with(int socket, const struct iovec *parts, size_t count, int *fd);

#endif
