/* Telling the repeated runs of a job apart, among the traces of one folder. */
#ifndef ANALYSIS_RUNS_H
#define ANALYSIS_RUNS_H

#include "tools/read/model.h"

struct runs {
    unsigned count;
    GHashTable *numbers; /* from 0, by the path of a trace */
    double *starts_ns;   /* of each, on the wall clock */
    unsigned commands;   /* that one run consists of, one after the other */
};

struct runs runs_of(const GPtrArray *processes);
unsigned runs_find(const struct runs *runs, const struct process *process);

/* Whether there are several runs, and each has one of the other side's for its neighbour in time.
 */
bool runs_took_turns(const struct runs *left, const struct runs *right);

void runs_clear(struct runs *runs);

#endif
