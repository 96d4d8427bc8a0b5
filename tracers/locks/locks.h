/* The tracer "locks", which records who waits, and for whom, into a recorder's trace. */
#ifndef CT_LOCKS_H
#define CT_LOCKS_H

#include "tracers/recorder/stack_tracer.h"

/* Return 0, or an error with a message; *@out may be set either way. */
int ct_locks_create(struct ct_recorder *recorder, struct ct_stack_tracer **out);

#endif
