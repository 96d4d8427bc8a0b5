/* What tracing adds to a call, which a recorder sums up so that a reader can take it out again. */
#ifndef CT_COST_H
#define CT_COST_H

#include "format/layout.h"

#include <calltap/site.h>

/*
 * Two sums of costs, which one instruction adds to. The first has all of it. The second has what
 * lies in no self time yet, and a call that ends claims what has been added to that since it began.
 */
typedef uint64_t ct_cost_sums __attribute__((vector_size(2 * sizeof(uint64_t))));

enum {
    CT_ALL_COST,
    CT_UNCLAIMED_COST,
};

enum ct_cost_class ct_cost_class_of(const calltap_site *site);

/* What a call of that cost adds to those sums. */
static inline ct_cost_sums ct_cost_sums_of(struct ct_cost cost)
{
    return (ct_cost_sums){cost.inside + cost.outside, cost.outside};
}

/* The part of them that can be timed without making calls: that of the clock. */
void ct_cost_of_clock(double ns_per_tick, struct ct_cost costs[CT_COST_CLASSES]);

/* The ticks that a fixed piece of work takes now. Only if the clock is the counter. */
uint32_t ct_cost_time_pace(void);

#endif
