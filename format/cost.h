/* What tracing adds to a call, and the estimates for calls that are not timed. */
#ifndef CT_FORMAT_COST_H
#define CT_FORMAT_COST_H

#include "base/kind.h"

#include <stdint.h>

enum ct_cost_class {
    CT_COST_POINT,
    CT_COST_SCOPE,
    CT_COST_FUNCTION, /* of an API or a wrapper */
    CT_COST_PROBE,    /* or of any other provider */
    CT_COST_CLASSES,
};

enum {
    CT_COSTS_PER_NS = 16, /* the unit of every cost */
    CT_MAX_TIME_EVERY = 1000000,
};

#define CT_TIME_EVERY_AUTO UINT32_MAX

struct ct_cost {
    uint16_t inside;  /* between the call's two readings of the clock, and so in its own duration */
    uint16_t outside; /* in its caller's self time */
    uint16_t untimed; /* all of it, for a call that is only counted */
};

static inline enum ct_cost_class ct_cost_class_for(enum calltap_kind kind, bool is_provided)
{
    if (is_provided)
        return CT_COST_PROBE;
    if (!ct_kind_has_duration(kind))
        return CT_COST_POINT;
    return kind == CALLTAP_KIND_FUNCTION ? CT_COST_FUNCTION : CT_COST_SCOPE;
}

static inline uint16_t ct_cost_of_ns(double ns)
{
    double units = ns * CT_COSTS_PER_NS + 0.5;

    return units > UINT16_MAX ? UINT16_MAX : units > 0 ? (uint16_t)units : 0;
}

/* A sum of times, in ticks, that is made from some of its parts. */
struct ct_estimate {
    double ticks;
    double variance; /* from the choice of the parts */
    double doubt;    /* how wrong the costs that were taken out of them may make it */
};

struct ct_weighted_sum {
    uint64_t weight; /* the calls that it stands for */
    struct ct_estimate estimate;
};

#endif
