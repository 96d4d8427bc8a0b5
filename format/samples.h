/* The records of samples and of logical frames. docs/trace-format.md describes them. */
#ifndef CT_SAMPLES_H
#define CT_SAMPLES_H

#include "format/layout.h"

/* As perf calls them, by enum ct_sample_event. */
#define CT_FOR_EACH_SAMPLE_EVENT(DO) \
    DO("page-faults") DO("cycles") DO("instructions") DO("cache-misses") DO("branch-misses")
#define CT_AS_ITEM(name) name,
#define CT_SAMPLE_EVENT_NAMES CT_FOR_EACH_SAMPLE_EVENT(CT_AS_ITEM)

#define CT_JIT_LANGUAGE "jit"

/* It starts a buffer of samples, in place of a thread record. */
struct ct_sampled_thread_record {
    struct ct_record header;
    uint32_t tid;
    uint32_t thread_count;
    uint64_t start_ticks;
    uint64_t last_ticks;
    char name[CT_THREAD_NAME_SIZE];
    struct ct_origin origin; /* where it was created */

    /* From version 2 on. */
    uint32_t has_waits;     /* and no samples, which are in another buffer of the same thread */
    uint32_t waiting_node;  /* of the wait that has not ended */
    uint64_t waiting_since; /* or 0 */
    uint64_t timed_samples; /* that were to keep their time, be it still there or not */
    uint64_t apart_events[CT_SAMPLE_EVENTS]; /* that fell inside calltap, or found no room */
};

/* A node of a trace that has events. */
struct ct_event_node_record {
    struct ct_node_record node;
    uint64_t events[CT_SAMPLE_EVENTS];
};

enum ct_sample_source {
    CT_SOURCE_RUNNING, /* these two are amounts of nanoseconds */
    CT_SOURCE_WAITING,
    CT_SOURCE_EVENT, /* and on, by enum ct_sample_event */
};

enum {
    CT_SAMPLE_NODE_BITS = 21,
    CT_SAMPLE_SOURCE_BITS = 3,
    CT_SAMPLE_AMOUNT_SHIFT = CT_SAMPLE_NODE_BITS + CT_SAMPLE_SOURCE_BITS,
};

#define CT_MAX_SAMPLE_AMOUNT (UINT64_MAX >> CT_SAMPLE_AMOUNT_SHIFT)

/* It stands for the time or the events that end at its ticks. */
struct ct_timed_sample {
    uint64_t ticks; /* 0 in a free place */
    uint64_t word;  /* the amount, then the source, then in the lowest bits the node */
};

/* In the mode log a buffer's records of this kind are a ring, so their samples are in no order. */
struct ct_sample_times_record {
    struct ct_record header;
    uint64_t next; /* for the writing process alone */
    struct ct_timed_sample samples[];
};

/* What the nodes of the kind CT_NODE_LOGICAL with this address stand for. */
struct ct_name_record {
    struct ct_record header;
    uint64_t address;
    char texts[]; /* the language, the function and the file, each with a zero */
};

#endif
