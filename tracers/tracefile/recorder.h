/* A tracer that records into a store. The profiler and the time trace are each built on one. */
#ifndef CT_RECORDER_H
#define CT_RECORDER_H

#include "tracers/tracefile/ring.h"

#include <calltap/tracer.h>

struct ct_lane_pool;

struct ct_recorder {
    struct ct_store *store; /* NULL in a forked child that could not create its trace */
    uint64_t serial;        /* not 0, and new for each recorder and after each fork */
    uint64_t fork_ticks;    /* when this process was forked, or 0 */
    uint64_t slow_ticks;    /* a call that takes longer goes to on_slow_call */
    void (*on_slow_call)(struct ct_recorder *recorder);

    unsigned modes;
    const char *stacks; /* in the mode tree: a filter, or "" */
    struct ct_ring_limits limits;
    uint64_t max_size;

    calltap_tracer *tracer;
    struct ct_lane_pool *pool;
    struct calltap_stats baseline;
    uint32_t selected_sites;
};

/*
 * Make the recorder's tracer, which is still disabled and has no store. Its user data is
 * @recorder. @selector must call ct_recorder_select(), and @in_child ct_recorder_forget().
 */
int ct_recorder_init(struct ct_recorder *recorder, const char *name, unsigned modes,
                     uint64_t log_size, uint64_t max_size, calltap_selector *selector,
                     void (*in_child)(void *lane, void *recorder));

/* Give it a store: see ct_store_create(). */
int ct_recorder_open(struct ct_recorder *recorder, const char *stem);

calltap_selector ct_recorder_select;

/* The calling thread's lanes may be about to close. */
void ct_recorder_forget_recent(void);

/* In the child of fork(): let go of the parent's store. */
void ct_recorder_forget(struct ct_recorder *recorder, void *lane);

/* Bring @header, the recorder's or a copy, up to now. */
void ct_recorder_stamp(const struct ct_recorder *recorder, struct ct_trace_header *header);

/* Once the tracer has drained, run @release, which must call ct_recorder_close(). */
void ct_recorder_retire(struct ct_recorder *recorder, void (*release)(void *recorder));
void ct_recorder_close(struct ct_recorder *recorder);

/* The next lane's thread record from *@offset on, which starts as 0, or NULL. */
const struct ct_thread_record *ct_recorder_next_lane(const struct ct_recorder *recorder,
                                                     uint64_t *offset, uint32_t *lane);

#endif
