/*
 * The functions that --heap follows. The command asks for a wrapper and for probes, and the tracer
 * knows the sites again by their names.
 */
#ifndef CT_ALLOCATORS_H
#define CT_ALLOCATORS_H

#include "base/text.h"

#include <stdint.h>

#define CT_ALLOCATOR_WRAPPER "malloc"
#define CT_ALLOCATOR_LIBC "libc"
#define CT_ALLOCATOR_LIBRARIES "lib*malloc*" /* the domains of jemalloc, tcmalloc and mimalloc */

enum ct_allocator_form {
    CT_ALLOCATES = 1,
    CT_ALLOCATES_INTO, /* it stores the block where that argument points, and returns 0 */
    CT_REALLOCATES,
    CT_FREES,
};

enum ct_allocator_operand {
    CT_OPERAND_BLOCK,
    CT_OPERAND_COUNT, /* which multiplies the size */
    CT_OPERAND_SIZE,
    CT_OPERANDS,
};

struct ct_allocator_function {
    const char *name;
    uint8_t form;
    uint8_t arguments[CT_OPERANDS]; /* counted from 1; 0 for none */
    bool is_wrapped;                /* or else an allocator's own, and probed there */
};

/* Ended by one with no name. */
extern const struct ct_allocator_function ct_allocator_functions[];

/* One of the user's own, as in "pool_get=malloc(arg2)". */
struct ct_named_allocator {
    struct ct_span name; /* a term of a filter */
    const struct ct_allocator_function *like;
    struct ct_span arguments[CT_OPERANDS]; /* empty for one that is where that function has it */
};

/* Take the next off @list, which has semicolons. Return 1, 0 at its end, or -EINVAL with a message.
 */
int ct_named_allocator_next(struct ct_span *list, struct ct_named_allocator *allocator);

#endif
