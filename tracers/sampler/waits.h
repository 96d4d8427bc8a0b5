/* The tracer "waits", which adds to the samples where each thread has waited, and sends no signal.
 */
#ifndef CT_WAITS_H
#define CT_WAITS_H

#include "tracers/recorder/stack_tracer.h"

/* Return 0, or an error with a message; *@out may be set either way. */
int ct_waits_create(struct ct_recorder *recorder, struct ct_stack_tracer **out);

#endif
