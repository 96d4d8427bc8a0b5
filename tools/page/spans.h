/* Calls or samples in time, thread after thread, in a bounded number of rows. */
#ifndef PAGE_SPANS_H
#define PAGE_SPANS_H

#include "tools/page/tree.h"

/* The scripts have the same. */
enum span_flag {
    SPAN_MERGED = 1,
    SPAN_UNFINISHED = 2,
    SPAN_BEGAN_EARLIER = 4,
    SPAN_LEFT = 8,
    SPAN_POINT = 16,
    SPAN_WAITING = 32,
};

struct span {
    unsigned node;
    unsigned flags;
    double start_ns;
    double end_ns;
    double value; /* its duration, or what a sample stands for */
    uint64_t count;
};

struct spans {
    struct tree *tree;
    struct table *rows;
    double step_ns; /* within which those of one node are merged */
    uint64_t merged;
    uint64_t left_out;

    struct table *threads;
    GHashTable *pending; /* the merged span of each node, in the step below */
    double step;
    unsigned merged_rows;
    double last_end_ns;
};

/* They go under @key of the page's "spans". */
struct spans *spans_new(struct page *page, const char *key);
void spans_free(struct spans *spans);

/* Choose steps as fine as there is room for, if each of @paths has something to merge in each. */
void spans_choose_step(struct spans *spans, double whole_ns, uint64_t paths);

/* These take a thread's spans in the order of their ends. */
void spans_add(struct spans *spans, const struct span *span, const char *text);
void spans_merge(struct spans *spans, const struct span *span);

/* Those since the last call belong to the page's thread @index. Outside the times some are lost. */
void spans_end_thread(struct spans *spans, unsigned index, double known_from_ns,
                      double known_until_ns);

#endif
