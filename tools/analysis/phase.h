/* Narrowing a trace to one phase of its time. */
#ifndef ANALYSIS_PHASE_H
#define ANALYSIS_PHASE_H

#include "tools/read/model.h"

/*
 * From now on, its totals and contexts have only the calls that end between the two times, and the
 * samples there. It needs events. What has no time, as the heap and groups, is left out.
 */
void trace_narrow(struct trace *trace, double from_ns, double to_ns);

/* The contexts of a narrowed trace's samples. */
GArray *phase_samples(struct trace *trace, const struct thread *thread);

#endif
