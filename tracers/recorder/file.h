/* A trace's file: creating it, reserving space in it, and finding it again. Safe in a handler. */
#ifndef CT_FILE_H
#define CT_FILE_H

#include "base/descriptor.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* The cause when the file is shorter than what was reserved. */
#define CT_CAUSE_TRUNCATED ERANGE

struct ct_file {
    dev_t device;
    ino_t inode;
    bool keeps_lock;
    uint64_t session; /* of the command that makes and removes it, or 0 */
    struct ct_descriptor held;
    _Atomic uint64_t reserved;
    char path[PATH_MAX];
};

/* These return 0 or a negative errno. */

/* Create @stem.calltap or a numbered twin, and map its first @size bytes. */
int ct_file_create(struct ct_file *file, const char *stem, size_t size, char **pages);

void ct_file_remove(const struct ct_file *file);

/* Reserve disk space for a further part, and map it. */
int ct_file_map(struct ct_file *file, uint64_t offset, size_t size, char **pages);

/* How long someone has cut the file to be, or -1 if nobody is known to have. */
int64_t ct_file_truncated_size(struct ct_file *file);

/* Keep a descriptor from now on, since the path is about to go out of reach. */
void ct_file_hold(struct ct_file *file);

void ct_file_trim(struct ct_file *file, uint64_t size);

/* Give up its descriptor: while other threads may use it, and when none can. */
void ct_file_let_go(struct ct_file *file);
void ct_file_close(struct ct_file *file);

#endif
