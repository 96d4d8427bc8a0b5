/* The GOT entries through which a module calls functions. Under the loader's lock. */
#ifndef CT_LINKS_H
#define CT_LINKS_H

#include "probe/code.h"
#include "probe/module.h"

/* One of them. */
struct ct_reference {
    const Elf64_Sym *symbol;
    const char *name;
    const char *version; /* or NULL */
    uintptr_t bound; /* what the loader has put there, which may still lead to the lazy binder */
};

/* Where its calls go: to the import's stub, from there to the wrapper, and else to what is bound.
 */
struct ct_route {
    struct ct_stub_data *import;
    uintptr_t wrapper;
};

/*
 * Let @choose change the route of each reference of @module, which threads may be using. It gets
 * them in the same order each time. Return NULL, or why no route could be changed.
 */
const char *ct_links_route(const struct ct_module *module,
                           void (*choose)(const struct ct_reference *reference,
                                          struct ct_route *route, void *data),
                           void *data);

/* For a module that is gone. */
void ct_links_forget(const struct ct_module *module);

#endif
