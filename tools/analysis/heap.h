/* The heaps of one or more processes, by stack. */
#ifndef ANALYSIS_HEAP_H
#define ANALYSIS_HEAP_H

#include "tools/analysis/stacks.h"

/* One trace's whole heap, whatever the filter. */
struct process_heap {
    const struct process *process;
    struct stack_values totals;
    uint64_t sample_bytes; /* 0 if every block counts */
    bool began_late;
    double peak_ns;
    struct heap_counts counts;
    GArray *sizes;
};

struct heap {
    GArray *processes;
    GArray *rows;               /* of the selected stacks, for each process and line */
    struct stack_values totals; /* of those */
    uint64_t sample_bytes;      /* the largest of any process: all is an estimate unless it is 0 */
    unsigned late_count;        /* of the processes that had blocks before they were recorded */
};

struct heap *heap_new(void);
void heap_free(struct heap *heap);

/* @table uses the contexts of @recorded. */
void heap_add(struct heap *heap, const struct process *process,
              const struct recorded_heap *recorded, struct stack_table *table);

static inline const struct process_heap *heap_process(const struct heap *heap, unsigned index)
{
    return &g_array_index(heap->processes, struct process_heap, index);
}

#endif
