/* A profile by function: flat, from the top down, and from the bottom up. */
#ifndef ANALYSIS_VIEWS_H
#define ANALYSIS_VIEWS_H

#include "tools/analysis/profile.h"

enum view {
    VIEW_FLAT,
    VIEW_TREE,
    VIEW_CALLERS,
};

struct view_row {
    const struct place *place; /* of its function's places, the one that took the most time */
    unsigned depth;            /* 0 at the top */
    unsigned sibling_count;    /* with itself, of the rows that are shown */
    bool is_last_sibling;
    struct cost own;
    struct cost
        total; /* from the bottom up, the part of the top row's own cost that came this way */
};

struct view_rows {
    GArray *rows;      /* each before the rows below it; the costliest first */
    unsigned left_out; /* for being under the threshold, not counting the rows below those */
};

/* Whether @cost has @least_ns, or the same share of any event. */
bool view_shows(const struct profile *profile, const struct cost *cost, double least_ns);

/* Rows that do not are left out. Free the rows with g_array_unref(). */
struct view_rows view_of(const struct profile *profile, enum view view, double least_ns);

#endif
