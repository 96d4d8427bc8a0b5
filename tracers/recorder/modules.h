/* The load map: telling which module an address is in at this moment. Safe in a signal handler. */
#ifndef CT_MODULES_H
#define CT_MODULES_H

#include "tracers/recorder/records.h"

#include <elf.h>

enum ct_module_role {
    CT_MODULE_PROGRAM,
    CT_MODULE_LAYER, /* a wrapper or the sampler's preloaded part, whose frames are hidden */
    CT_MODULE_CALLTAP,
};

struct ct_module {
    uintptr_t start;
    uintptr_t end;
    uintptr_t bias;    /* what the loader added to the addresses in its file */
    uint64_t identity; /* a hash of its name and build id; 0 unless it is the program's */
    uint32_t id;       /* or CT_NO_MODULE */
    enum ct_module_role role;
};

/* Find the module of @pc, which this thread is running, and make sure that the trace has it. */
void ct_module_at(struct ct_records *records, uintptr_t pc, struct ct_module *module);

/* The same without a trace, and so without an id. */
void ct_module_find(uintptr_t pc, struct ct_module *module);

#endif
