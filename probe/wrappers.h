/* Wrappers that were not preloaded. Under the loader's lock. */
#ifndef CT_PROBE_WRAPPERS_H
#define CT_PROBE_WRAPPERS_H

#include <calltap/detail/reals.h>

#include <link.h>

struct ct_wrapper {
    struct ct_wrapper *next;
    const struct link_map *map;
    const struct calltap_wrapper_entry_ *entry;
    bool traces_nested;
};

/* For a handle from dlopen(). Return 0, -EALREADY if it was preloaded, or an error with a message.
 */
int ct_wrapper_open(struct ct_wrapper *wrapper, void *library, bool traces_nested);

/*
 * Lead the calls of the loaded modules, or just of the new ones, to @wrappers, and take them away
 * from any other. @wrappers may be NULL. What goes wrong becomes a notice.
 */
void ct_wrappers_route(const struct ct_wrapper *wrappers, bool only_new);

#endif
