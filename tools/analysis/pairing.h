/* One thread's events, with each end matched to its begin. */
#ifndef ANALYSIS_PAIRING_H
#define ANALYSIS_PAIRING_H

#include "tools/read/model.h"

#define NO_INDEX UINT64_MAX

struct step {
    struct event event;
    const struct thread *thread;
    uint64_t
        index; /* among the thread's events; below its event_bound, or NO_INDEX if unfinished */
    metric_values *metrics; /* of a point, or of a whole call where that ends */

    /* For an end, and for a call that is left or unfinished. */
    uint64_t begin_index; /* or NO_INDEX */
    double begin_ns;      /* this and the next two may be unknown */
    double duration_ns;
    double self_ns;
    struct callees callees;
    int error_at_begin;
    bool seemed_left; /* an earlier step has said so */
    bool is_nested;   /* it stayed in stack order, so its begin and end enclose its inner calls */
};

struct pairing;

struct pairing *pairing_new(struct trace *trace, const struct thread *thread);

/* The step is valid until the next call. NULL at the end. */
const struct step *pairing_next(struct pairing *pairing);

/* After the last step: the site of the call that is @depth calls outside the innermost, or NULL. */
const struct site *pairing_open_site(const struct pairing *pairing, unsigned depth);
void pairing_free(struct pairing *pairing);

#endif
