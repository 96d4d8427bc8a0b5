/* A loaded module, as far as patching it needs. Nothing here calls a function that is wrapped. */
#ifndef CT_PROBE_MODULE_H
#define CT_PROBE_MODULE_H

#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stddef.h>

struct ct_module {
    uintptr_t bias;
    const Elf64_Phdr *segments;
    size_t segment_count;
    const char *name; /* the loader's; "" for the program */
    uintptr_t start;
    uintptr_t end;
};

struct ct_module ct_module_of(const struct dl_phdr_info *info);

/* False if no module has @address. */
bool ct_module_holding(uintptr_t address, struct ct_module *module);

/* The loaded segment with all of @flags that has the @size bytes at @address, or NULL. */
const Elf64_Phdr *ct_module_segment(const struct ct_module *module, uintptr_t address, size_t size,
                                    unsigned flags);

/* Enough of a link map for <calltap/detail/lookup.h>, also before the loader can find the module.
 */
struct link_map ct_module_map(const struct ct_module *module);

/* Whether it is one of calltap's libraries, a wrapper, or the kernel's. */
bool ct_module_is_exempt(const struct ct_module *module);

#endif
