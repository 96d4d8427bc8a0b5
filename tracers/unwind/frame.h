/* One frame of a stack that is being walked, and reading that stack without a fault. */
#ifndef CT_FRAME_H
#define CT_FRAME_H

#include "tracers/unwind/cache.h"

enum {
    CT_SMALLEST_PAGE = 4096,
};

struct ct_walk {
    struct ct_registers registers;
    uintptr_t readable_start; /* whole pages, which this walk has tested */
    uintptr_t readable_end;
    uintptr_t own_start; /* of the thread's own stack, as far as earlier walks have tested it */
    uintptr_t own_size;
    struct ct_walked_module module;
    bool is_foreign;
    bool is_after_call; /* the pc is a return address, and not where the thread was interrupted */
};

/* The address whose rules hold. */
static inline uintptr_t ct_walk_pc(const struct ct_walk *walk)
{
    return walk->registers.pc - walk->is_after_call;
}

/* For a walk of the calling thread's stack, before and after. */
void ct_walk_recall_stack(struct ct_walk *walk);
void ct_walk_remember_stack(const struct ct_walk *walk);

bool ct_walk_test_and_read(struct ct_walk *walk, uintptr_t address, uintptr_t *word);

static inline __attribute__((no_sanitize("address", "thread"))) bool
ct_walk_read(struct ct_walk *walk, uintptr_t address, uintptr_t *word)
{
    if (address - walk->own_start >= walk->own_size || address % sizeof *word != 0)
        return ct_walk_test_and_read(walk, address, word);
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): no stack is at 0 */
    *word = *(const uintptr_t *)address;
    return true;
}

/* Evaluate the DWARF expression whose size is at @at, with *@value as the first on its stack. */
bool ct_walk_evaluate(struct ct_walk *walk, ct_cursor at, uintptr_t *value);

#endif
