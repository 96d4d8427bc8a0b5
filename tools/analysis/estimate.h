/* How much a figure differs between two sets of runs, and how sure that is. */
#ifndef ANALYSIS_ESTIMATE_H
#define ANALYSIS_ESTIMATE_H

#include <glib.h>
#include <stdbool.h>

enum side {
    BEFORE,
    AFTER,
    SIDES,
};

struct estimate {
    double values[SIDES]; /* of a typical run */
    double margin;        /* around their difference; NaN with one run a side */
};

/* From the figure of each run, in order of time. Runs that @took_turns are as many on each side. */
struct estimate estimate_of(double *const runs[SIDES], const unsigned counts[SIDES],
                            bool took_turns);

double estimate_change(const struct estimate *estimate);

/* A change, in percent of the value before. Infinite for what is new. */
double estimate_percent(const struct estimate *estimate, double change);

/* Whether the runs of one side differ so much that the change may be chance. */
bool estimate_is_noise(const struct estimate *estimate);

#endif
