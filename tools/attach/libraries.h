/* The libraries that a process is to load, with those that they need. */
#ifndef ATTACH_LIBRARIES_H
#define ATTACH_LIBRARIES_H

#include "tools/attach/image.h"

struct library {
    const char *role; /* as in the request "library" */
    char *first_try;  /* a name by which the process may find it, or "" */
    char *path;       /* as this command knows it */
    char *fd_folder;  /* how the process is to name the descriptor */
    int fd;           /* of a copy, or -1 */
};

/* It holds struct library *. */
GPtrArray *libraries_new(void);

/* Append the one at @path, after those that it needs and the process lacks. */
bool libraries_add(GPtrArray *libraries, const struct image *image, const char *path,
                   const char *role, GError **error);

/* The newest version of the C library that the one at @path needs, such as "GLIBC_2.35"; or NULL.
 */
char *library_needed_libc(const char *path);

#endif
