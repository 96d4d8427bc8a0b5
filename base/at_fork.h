/* Fork handlers that stay until the process is gone. */
#ifndef CT_AT_FORK_H
#define CT_AT_FORK_H

#include <stddef.h>

int __register_atfork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void),
                      void *module);

/*
 * exit() removes those of pthread_atfork() with their module's destructors. A thread that is inside
 * fork() by then has run the first handler, and would never run the second. Return 0 or an errno.
 */
static inline int ct_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    return __register_atfork(before, in_parent, in_child, NULL);
}

#endif
