/* Telling the repeated runs of a job apart, among the traces of one folder. */
#ifndef ANALYSIS_RUNS_H
#define ANALYSIS_RUNS_H

#include "tools/read/model.h"

struct runs {
    unsigned count;
    GHashTable *numbers; /* from 1, by the path of a trace */
    unsigned commands;   /* that one run consists of, one after the other */
};

struct runs runs_of(const GPtrArray *processes);
void runs_clear(struct runs *runs);

#endif
