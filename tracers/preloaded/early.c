/*
 * libcalltap-early.so, which lets --heap see what the constructors of libraries allocate.
 *
 * The loader starts preloaded objects last, after all that the program links. But the start-up code
 * of every library calls __gmon_start__(), the hook of gprof, if anybody defines it, and before
 * that library's constructors. The first such call opens the wrapper here. That loads nothing, and
 * only runs its constructors now, with libcalltap's before them.
 *
 * The library that calls counts as started by then, although it is not. So the command preloads
 * this only if there is no plug-in of the user's, which might need that library.
 */
#include "format/allocators.h"

#include <calltap/detail/layer.h>

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

CALLTAP_MARK_LAYER_();

void start_wrapper(void) __asm__("__gmon_start__");

/* A library that does not link the C library may come before it, and so before the environment. */
__attribute__((visibility("default"))) void start_wrapper(void)
{
    static bool has_run;

    if (has_run || environ == NULL)
        return;

    int saved_errno = errno;

    has_run = true;
    for (const struct link_map *map = _r_debug.r_map; map != NULL; map = map->l_next) {
        const char *name = strrchr(map->l_name, '/');

        if (name != NULL && strcmp(name, "/" CT_ALLOCATOR_WRAPPER ".so") == 0)
            dlopen(map->l_name, RTLD_LAZY | RTLD_NOLOAD);
    }
    errno = saved_errno;
}
