/*
 * Loading a library that a command has handed over.
 *
 * The loader takes two files for one if they were opened by the same name, and descriptors' numbers
 * are reused. So the command spells /proc/self/fd differently each time. That name is of no use to
 * a debugger or to a trace, which get the path that the command knows the file by.
 */
#include "core/control/library.h"

#include <calltap/base.h>

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

/* The old name is not freed, since a sampler may be reading it. */
static void rename_library(void *library, const char *path)
{
    struct link_map *map;
    char *name = dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 ? strdup(path) : NULL;

    if (name != NULL)
        __atomic_store_n(&map->l_name, name, __ATOMIC_RELEASE);
}

void *ct_library_open(const char *first_try, const char *path, const char *fd_folder, int fd)
{
    void *library = *first_try != '\0' ? dlopen(first_try, RTLD_NOW | RTLD_LOCAL) : NULL;
    char name[PATH_MAX] = "";

    if (library == NULL && fd >= 0) {
        snprintf(name, sizeof name, "%s%d", fd_folder, fd);
        library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
        if (library != NULL)
            rename_library(library, path);
    }
    if (library != NULL)
        return library;

    const char *cause = dlerror() ?: "it did not arrive; the process may be out of descriptors";

    if (fd >= 0 && strncmp(cause, name, strlen(name)) == 0)
        cause += strlen(name) + strlen(": ");
    calltap_fail(0, "cannot load %s: %s", path, cause);
    return NULL;
}
