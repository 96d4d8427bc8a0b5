/* One frame of a stack that is being walked, and reading that stack without a fault. */
#ifndef CT_FRAME_H
#define CT_FRAME_H

#include "tracers/unwind/cfi.h"

struct ct_walk {
    struct ct_registers registers;
    uintptr_t readable_start; /* whole pages, which this walk has tested */
    uintptr_t readable_end;
};

bool ct_walk_read(struct ct_walk *walk, uintptr_t address, uintptr_t *word);

/* Evaluate the DWARF expression whose size is at @at, with *@value as the first on its stack. */
bool ct_walk_evaluate(struct ct_walk *walk, ct_cursor at, uintptr_t *value);

#endif
