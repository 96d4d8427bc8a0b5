/* The call paths of one measure, for other tools. Groups other than UNDIVIDED are kept apart. */
#ifndef EXPORT_STACKS_H
#define EXPORT_STACKS_H

#include "tools/analysis/summary.h"

#include <stdio.h>

/* A line for each path, as flame graph tools take it, with its own time or value. */
void folded_write(const struct summary *summary, enum measure measure, FILE *stream);

/* Not yet compressed. */
void pprof_write(const struct summary *summary, enum measure measure, FILE *stream);

#endif
