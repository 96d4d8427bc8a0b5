/* A thread's calling contexts, from wherever its trace has them. */
#ifndef ANALYSIS_CONTEXTS_H
#define ANALYSIS_CONTEXTS_H

#include "tools/trace/model.h"

/* Whether the trace has samples, or calls in a tree or as events. */
bool trace_has_contexts(const struct trace *trace, enum measure measure);

/* As read_contexts() of a format. */
GArray *contexts_of_thread(struct trace *trace, const struct thread *thread, enum measure measure);

#endif
