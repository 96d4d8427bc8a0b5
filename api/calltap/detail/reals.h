/* How a wrapper that was not preloaded is told where the real functions are. Wrappers are built
 * against this, so it never changes. */
#ifndef CALLTAP_DETAIL_REALS_H
#define CALLTAP_DETAIL_REALS_H

#include <calltap/base.h>

/* The thread that loads it then. */
#define CALLTAP_ATTACH_THREAD_ "calltap-attach"

/* One exported symbol of the library. */
struct calltap_real_ {
    const char *name;
    const char *version; /* NULL for the default */
    void *address;
};

/* A wrapper exports this as calltap_wrapper_entry. */
struct calltap_wrapper_entry_ {
    struct calltap_real_ *reals;
    size_t real_count;
    bool traces_nested;
};

#endif
