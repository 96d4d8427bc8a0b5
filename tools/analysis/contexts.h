/* A thread's calling contexts, from wherever its trace has them. */
#ifndef ANALYSIS_CONTEXTS_H
#define ANALYSIS_CONTEXTS_H

#include "tools/read/model.h"

/* Whether the trace has samples, or calls in a tree or as events. */
bool trace_has_contexts(const struct trace *trace, enum measure measure);

/* Whether it has calls that are only in its totals. */
bool trace_lacks_some_paths(const struct trace *trace);

/* As read_contexts() of a format. Calls that are only in the totals have a path of one step. */
GArray *contexts_of_thread(struct trace *trace, const struct thread *thread, enum measure measure);

/* Give those of samples their count of @event in place of their time. */
void contexts_weigh_by_event(GArray *contexts, enum ct_sample_event event);

/* Those of calls, with their costs in @metric, which is a sum. */
GArray *contexts_of_metric(struct trace *trace, const struct thread *thread,
                           const struct metric *metric);

#endif
