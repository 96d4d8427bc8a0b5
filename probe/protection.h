/* Letting the read-only parts of a loaded module be written for a moment. */
#ifndef CT_PROBE_PROTECTION_H
#define CT_PROBE_PROTECTION_H

#include "probe/module.h"

enum ct_module_part {
    CT_PART_CODE = 1,
    CT_PART_CONSTANTS = 2,
    CT_PART_RELRO = 4,
};

enum {
    CT_MAX_OPENED_RANGES = 48,
};

/* The pages that were opened, with the protection that they had. All zeros is none. */
struct ct_opened {
    unsigned count;
    struct ct_opened_range {
        uintptr_t start;
        uintptr_t end;
        int protection;
    } ranges[CT_MAX_OPENED_RANGES];
};

/* Let @parts be written. On failure nothing is changed. */
bool ct_module_unprotect(const struct ct_module *module, unsigned parts, struct ct_opened *opened);

void ct_module_protect(const struct ct_opened *opened);

#endif
