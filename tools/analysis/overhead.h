/* What tracing has added to the times of calls, and taking that out. */
#ifndef ANALYSIS_OVERHEAD_H
#define ANALYSIS_OVERHEAD_H

#include "tools/read/model.h"

/* All that the selected calls cost their threads. */
struct overhead {
    double ns;
    uint64_t calls;
    uint64_t untimed_calls; /* among those */
    uint64_t slow_events;   /* that the recorder's fast path could not take */
    bool is_partial;        /* some trace knows only the cost of its clock */
    bool is_missing;        /* or none at all */
};

void overhead_add(struct overhead *sum, const struct trace *trace, const struct totals *totals);

/* Whether its own tracing is so much of a call's time that this says little, corrected or not. */
bool totals_are_too_short(const struct totals *totals);

void totals_correct(struct totals *totals);

/* For those of a tree of calls. */
void contexts_correct(GArray *contexts);

#endif
