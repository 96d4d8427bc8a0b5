/* What a trace says of its process's heap and locks. Times are in nanoseconds. */
#ifndef READ_STACKS_H
#define READ_STACKS_H

#include "format/stacks.h"
#include "tools/read/model.h"

/* What is kept for a stack, a lock or a process. All are sums. */
enum stack_metric {
    METRIC_ALLOCATIONS,
    METRIC_ALLOCATED,
    METRIC_PEAK,
    METRIC_LIVE,
    METRIC_WAIT,
    METRIC_BLAME,
    NAMED_METRICS, /* a user can choose those above */

    METRIC_LIVE_BLOCKS = NAMED_METRICS,
    METRIC_SAMPLES,
    METRIC_CONTENDED,
    METRIC_ACQUISITIONS,
    METRIC_HOLD,
    STACK_METRICS,
};

/* Sums of real traces are exact as doubles, and those of damaged ones cannot overflow. */
struct stack_values {
    double of[STACK_METRICS];
};

/* A part of one stack's values. That of the heap may be negative. */
struct recorded_part {
    unsigned context; /* 0 for an unknown stack */
    unsigned lock;    /* of waiting: its index */
    struct stack_values values;
};

struct heap_size {
    double from_ns;
    double until_ns;
    double bytes;
};

/* What could not be put down to a stack, as in struct ct_heap_counts_record. */
struct heap_counts {
    uint64_t failed_allocations;
    uint64_t lost_allocations;
    uint64_t unknown_frees;
    uint64_t missed_frees;
};

struct recorded_heap {
    uint64_t sample_bytes; /* 0 if every block counts */
    bool began_late;
    double peak_ns;
    struct heap_counts counts;
    GArray *parts;
    GArray *sizes; /* in order of time */
};

struct recorded_lock {
    enum ct_lock_kind kind;
    bool is_initialised; /* in its context, which is otherwise that of its first use */
    unsigned context;
    uint64_t address;
    const struct module *module; /* that it lies in, or NULL */
    uint64_t module_address;
    double acquisitions; /* these two with those for reading */
    double hold_ns;
    double longest_wait_ns;
    uint64_t failed_tries;
    uint64_t timeouts;
};

/* A hold or a wait that had not ended when the trace did. It is part of its lock's figures. */
struct open_use {
    unsigned lock;
    uint32_t tid;
    bool is_reading;
    bool has_timeout;
    bool began_earlier; /* than the recording */
    bool is_idle;       /* it waits on a condition, and needs the lock only to return */
    unsigned context;   /* of a wait */
    double ns;
};

struct recorded_locker {
    uint32_t tid;
    char name[CT_THREAD_NAME_SIZE + 1];
    bool is_unseen; /* so it may be waiting all the same */
};

/* As in struct ct_locks_record, and the waits on conditions and barriers. */
struct lock_counts {
    uint64_t merged_locks;
    uint64_t merged_acquisitions;
    double merged_hold_ns;
    uint64_t lost_acquisitions;
    uint64_t lost_waits;
    uint64_t untimed_holds;
    uint64_t idle_count;
    double idle_ns;
};

struct recorded_locks {
    struct lock_counts counts;
    GArray *locks;
    GArray *parts;
    GArray *lockers; /* the threads that were alive at the end, and had used a lock */
    GArray *open_holds;
    GArray *open_waits;
};

struct recorded_stacks {
    GArray *contexts; /* of all stacks, without costs */
    struct recorded_heap heap;
    struct recorded_locks locks;
};

void recorded_stacks_clear(struct recorded_stacks *stacks);

#endif
