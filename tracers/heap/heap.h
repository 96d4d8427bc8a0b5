/* The tracer "heap", which records who allocates and who holds memory into a recorder's trace. */
#ifndef CT_HEAP_H
#define CT_HEAP_H

#include "tracers/recorder/stack_tracer.h"

/*
 * @sample_bytes is 0 to follow every block. @allocators is the list of the user's own or NULL, and
 * must last while the tracer is enabled. Return 0, or an error with a message; *@out may be set
 * either way.
 */
int ct_heap_create(struct ct_recorder *recorder, uint64_t sample_bytes, const char *allocators,
                   struct ct_stack_tracer **out);

#endif
