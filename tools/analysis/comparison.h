/* Two summaries side by side. Sites are matched by name, since lines move between builds. */
#ifndef ANALYSIS_COMPARISON_H
#define ANALYSIS_COMPARISON_H

#include "tools/analysis/summary.h"

enum side {
    BEFORE,
    AFTER,
    SIDES,
};

/* A site with its total time, or a sampled function with its own. Texts are the summaries'. */
struct change {
    const char *domain; /* or module */
    const char *name;
    const char *kind;
    struct totals totals[SIDES];
    bool is_over; /* it grew by more than is allowed */
};

struct comparison {
    const struct summary *summaries[SIDES];
    GPtrArray *changes[MEASURE_COUNT]; /* the largest first */
    unsigned over_count;
    unsigned excused_count; /* grew as much, but are small */
};

struct comparison_limits {
    double growth; /* in percent; infinite for none */
    double share;  /* in percent of all the time: what takes less is never over */
};

void comparison_init(struct comparison *comparison, const struct summary *before,
                     const struct summary *after, const struct comparison_limits *limits);
void comparison_clear(struct comparison *comparison);

double change_ns(const struct change *change);

/* Infinite for what is new. */
double change_percent(const struct change *change);

#endif
