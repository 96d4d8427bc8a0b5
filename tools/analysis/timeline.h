/* The steps of several threads in order of time. */
#ifndef ANALYSIS_TIMELINE_H
#define ANALYSIS_TIMELINE_H

#include "tools/analysis/pairing.h"

struct timeline;

/* A thread takes memory only between its first step and its last. */
struct timeline *timeline_new(struct trace *trace, const GPtrArray *threads);

/* The step is valid until the next call. NULL at the end. */
const struct step *timeline_next(struct timeline *timeline);
void timeline_free(struct timeline *timeline);

#endif
