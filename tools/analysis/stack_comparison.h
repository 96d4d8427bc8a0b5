/* The heaps, or the locks, of two sets of runs side by side. */
#ifndef ANALYSIS_STACK_COMPARISON_H
#define ANALYSIS_STACK_COMPARISON_H

#include "tools/analysis/comparison.h"

/* A stack of the heap, or a group of locks; or with neither, the total. */
struct stack_change {
    struct stack_row row; /* its stack is the summaries', and has the lines of the side after */
    char *lock_name;
    bool is_present[SIDES];
    struct estimate estimates[STACK_METRICS];
    unsigned over; /* a bit for each metric that grew by more than is allowed */
    double *runs;  /* while they are being added */
};

struct stack_comparison {
    enum measure measure;
    enum stack_metric metric; /* that ranks the changes */
    uint64_t sample_bytes[SIDES];
    struct stack_change total;
    GPtrArray *changes; /* what grew most first, without what is the same on both sides */
};

/* NULL unless both sides have @measure. It adds to the counts of @comparison. */
struct stack_comparison *stack_comparison_new(struct comparison *comparison, enum measure measure,
                                              const struct comparison_limits *limits);
void stack_comparison_free(struct stack_comparison *stacks);

static inline bool stack_comparison_is_estimate(const struct stack_comparison *stacks)
{
    return stacks->sample_bytes[BEFORE] != 0 || stacks->sample_bytes[AFTER] != 0;
}

/* Whether the runs, or the sampling of the heap, differ so much that a change may be chance. */
bool stack_change_is_noise(const struct stack_comparison *stacks, const struct stack_change *change,
                           enum stack_metric metric);

#endif
