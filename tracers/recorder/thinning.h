/* Counting every call, and timing only some: the option time-every. */
#ifndef CT_THINNING_H
#define CT_THINNING_H

#include "tracers/recorder/cost.h"

#include <calltap/detail/profiler.h>
#include <calltap/tracer.h>

struct ct_thinned_site;
struct ct_timed_call;

/* One buffer's. It starts as zeros. */
struct ct_thinning {
    struct calltap_passes_ passes; /* its count is 0 while every call must be timed */
    struct ct_thinned_site *sites;
    size_t site_capacity;
    struct ct_timed_call *calls; /* that are open, the outermost first */
    size_t call_capacity;
    size_t depth;
    struct ct_estimate self_sum; /* of all calls that have ended */
    uint64_t timed_calls;
    uint64_t random;
};

calltap_callback ct_thinning_begin;
calltap_callback ct_thinning_end;
calltap_callback ct_thinning_note_left;

void ct_thinning_forget(struct ct_thinning *thinning);

#endif
