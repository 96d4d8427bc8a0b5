/* The sites and threads that the user asks about. */
#ifndef ANALYSIS_SELECTION_H
#define ANALYSIS_SELECTION_H

#include "tools/read/model.h"

struct selection {
    const char *filter; /* valid, or NULL for all */
    GArray *threads;    /* their numbers in rising order, or NULL for all */
    bool has_phase;     /* for a summary: only this time, since the earliest trace began */
    double from_ns;
    double to_ns;
};

/* For the caller to free: whether each site is selected, by its number. */
bool *selection_sites(const struct selection *selection, const struct trace *trace);

GPtrArray *selection_threads(const struct selection *selection, const struct trace *trace);

#endif
