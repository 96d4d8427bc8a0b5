/* What the command shares with the boot code, which it writes into a process. */
#ifndef ATTACH_BOOT_H
#define ATTACH_BOOT_H

#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/uio.h>
#include <sys/un.h>

enum {
    BOOT_PAGE = 4096, /* of code, and another of data: see boot.ld */
    BOOT_PATIENCE_MS = 5000,
};

/* The code starts with boot_enter(). */
enum boot_job {
    BOOT_START_THREAD,
    BOOT_FINISH_TRANSFER,
};

/* The C library's, in the order of BOOT_FUNCTION_NAMES. */
struct boot_functions {
    int *(*errno_location)(void);
    int (*pthread_create)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
    int (*pthread_detach)(pthread_t);
    int (*register_atfork)(void (*)(void), void (*)(void), void (*)(void), void *);
    void *(*dlopen)(const char *, int);
    void *(*dlsym)(void *, const char *);
    char *(*dlerror)(void);
    char *(*strdup)(const char *);
};

#define BOOT_FUNCTION_NAMES                                                                    \
    {                                                                                          \
        "__errno_location", "pthread_create", "pthread_detach", "__register_atfork", "dlopen", \
            "dlsym", "dlerror", "strdup"                                                       \
    }

/* The new thread gets a copy, where the command watches for its answers. */
struct boot_start {
    struct boot_functions libc;
    uint64_t token;
    struct sockaddr_un address; /* of the command */
    uint32_t address_size;      /* 0 if the process cannot reach it */
    bool is_new;                /* it has no libcalltap yet */

    struct boot_start *copy;
    int32_t error;
    int32_t commands_end; /* of a pair of sockets, for the command to take; else -1 */

    struct boot_start *next;
    int32_t own_end;
    uint64_t own_inode;
    uint64_t commands_inode;
};

/* Each message of the command's, with perhaps a descriptor. See struct library. */
struct boot_library {
    uint64_t token;
    bool is_last;
    char first_try[PATH_MAX];
    char path[PATH_MAX];
    char fd_folder[NAME_MAX];
};

/* A blocking call that has moved only a part of its bytes, because its thread was stopped. */
struct boot_transfer {
    long number;         /* of a system call that moves one piece */
    long arguments[4];   /* with the whole's address and size, unless there are pieces */
    unsigned address_at; /* among those, or their count for none */
    unsigned size_at;
    short awaits;               /* POLLIN or POLLOUT, on the first argument; or 0 */
    const struct iovec *pieces; /* or NULL */
    size_t piece_count;
    size_t *result; /* in the signal frame */
};

void boot_enter(enum boot_job job, void *data);

#endif
