/* Reaching the function that a preloaded part stands in for. */
#ifndef CT_NEXT_H
#define CT_NEXT_H

#include <calltap/detail/lookup.h>

#include <errno.h>

#define CT_DECLARE_NEXT(name) static void *next_##name
#define CT_NEXT(name) ((__typeof__(&name))ct_find_next(&next_##name, #name))

#if defined(__x86_64__)
#define CT_FIRST_VERSION "GLIBC_2.2.5"
#else
#define CT_FIRST_VERSION "GLIBC_2.17"
#endif

/* A wrapper may ask for the next function by version, which would pass over one that has none. */
#define CT_GIVE_VERSION(name, version) __asm__(".symver " #name ", " #name "@@@" version)
#define CT_REPLACE(name, version) \
    CT_DECLARE_NEXT(name);        \
    CT_GIVE_VERSION(name, version)

/*
 * Without the loader, so the first call may come anywhere: before constructors, in a handler, or in
 * a child of clone(). The search ends at the C library, up to which nothing is ever unloaded.
 */
static inline void *ct_find_next(void **known, const char *name)
{
    void *found = __atomic_load_n(known, __ATOMIC_RELAXED);

    if (found != NULL)
        return found;
    for (const struct link_map *map = calltap_map_of_(known)->l_next; map != NULL && found == NULL;
         map = map->l_next) {
        struct calltap_object_ object = calltap_object_of_(map);

        found = calltap_find_function_(&object, name, NULL);
    }
    __atomic_store_n(known, found, __ATOMIC_RELAXED);
    return found;
}

#endif
