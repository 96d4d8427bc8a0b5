/* A lane: all that one thread records into a trace. It is the profiler's thread state. */
#ifndef CT_LANE_H
#define CT_LANE_H

#include "tracers/profiler/profiler.h"
#include "tracers/tracefile/records.h"

#define CT_RARE __attribute__((cold, noinline))

/* Where one site's records are. */
struct ct_tally {
    _Alignas(512) struct ct_totals_record *totals;
    uint64_t *rows[CT_BUCKET_ROWS];
};

struct ct_lane {
    struct ct_tally *tallies; /* by site id */
    size_t tally_count;

    /*
     * The self time of all calls that ended here, so its growth during a call is that call's time
     * in others. Each lane starts it far from the rest, which gives away a call that began
     * elsewhere.
     */
    uint64_t self_sum;

    struct ct_records records;
    struct ct_thread_record *thread; /* NULL until the lane is open */
    uint64_t next_anchor_ticks;
};

/* Open @lane, which may be NULL, if need be, and ready it for @site. NULL counts a lost event. */
CT_RARE struct ct_tally *ct_lane_prepare(struct ct_profiler *profiler, struct ct_lane *lane,
                                         const calltap_site *site);

/* The counts of a histogram row that @tally does not have yet, or NULL. */
CT_RARE uint64_t *ct_lane_add_row(struct ct_profiler *profiler, struct ct_lane *lane,
                                  struct ct_tally *tally, unsigned row);

/* The thread state's release hook. */
void ct_lane_close(void *state, void *profiler);

/* Let go of the parent's trace, in the child of fork(). */
void ct_lane_forget(struct ct_lane *lane);

#endif
