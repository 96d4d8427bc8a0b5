/* Two sets of runs side by side. Sites are matched by name, since lines move between builds. */
#ifndef ANALYSIS_COMPARISON_H
#define ANALYSIS_COMPARISON_H

#include "tools/analysis/estimate.h"
#include "tools/analysis/summary.h"

enum quantity {
    QUANTITY_TIME,
    QUANTITY_CALLS,
    QUANTITY_ERRORS,
    QUANTITY_BYTES,
    QUANTITIES,
};

/* Ended by NULL. */
extern const char *const quantity_names[];

/* A site with its total time, or a sampled function with its own. Texts are the summaries'. */
struct change {
    const char *domain; /* or module */
    const char *name;
    const char *kind;
    const struct group *group;   /* that gives it its key, or NULL */
    struct totals totals[SIDES]; /* of a typical run, with the percentiles of all */
    struct estimate estimates[QUANTITIES];
    unsigned over; /* a bit for each quantity that grew by more than is allowed */
    double *runs;  /* while they are being added */
};

struct comparison {
    const struct summary *summaries[SIDES]; /* with a section for each run */
    GPtrArray *changes[THREAD_MEASURES];    /* the largest first */
    GPtrArray *group_changes;               /* likewise; they are held to no limit */
    struct stack_comparison *heap;          /* or NULL */
    struct stack_comparison *locks;         /* or NULL */
    bool took_turns;
    unsigned over_count;
    unsigned excused_count; /* grew as much, but are small */
    unsigned noisy_count;   /* grew as much, but within their intervals */
};

struct comparison_limits {
    double growth;       /* in percent; infinite for none */
    double share;        /* in percent of all the time: the time of what takes less is never over */
    unsigned quantities; /* a bit for each that is held to that */
    unsigned stack_metrics; /* likewise */
    bool is_default;        /* so the metrics that rank the heap and the locks are held to it */
};

void comparison_init(struct comparison *comparison, const struct summary *before,
                     const struct summary *after, const struct comparison_limits *limits);
void comparison_clear(struct comparison *comparison);

unsigned comparison_runs(const struct comparison *comparison, enum side side);

/* Whether there is more than one run a side. */
bool comparison_knows_noise(const struct comparison *comparison);

/* Whether both sides have it. */
bool change_has(const struct change *change, enum quantity quantity);

/* For the parts of a comparison: room for each run's value of @count quantities, to be freed. */
double *comparison_new_runs(const struct comparison *comparison, unsigned count);
double *comparison_runs_of(const struct comparison *comparison, double *runs, unsigned quantity,
                           enum side side);
struct estimate comparison_estimate(const struct comparison *comparison, double *runs,
                                    unsigned quantity);

/* How long the processes of one run lived. */
double comparison_elapsed_ns(const struct comparison *comparison, enum side side);

/*
 * Whether @estimate is over the limit. If it is only let off for its small @share of the whole,
 * which may be NaN, or for being noise, that is counted.
 */
bool comparison_judge(struct comparison *comparison, const struct estimate *estimate,
                      const struct comparison_limits *limits, double share, bool is_noise);

#endif
