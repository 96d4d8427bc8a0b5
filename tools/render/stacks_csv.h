/* The rows and the last columns that a report in CSV has for the heap and for locks. */
#ifndef RENDER_STACKS_CSV_H
#define RENDER_STACKS_CSV_H

#include "tools/analysis/summary.h"

#include <stdio.h>

/* A stack of the heap, a lock, or a stack that waited for it or is blamed; or a row of a tree. */
struct stack_entry {
    const char *kind;
    char *name; /* of the innermost function, or of the lock */
    double count;
    const struct place *place;     /* or NULL */
    const struct process *process; /* or NULL */
    const struct stack *stack;     /* or NULL */
    const struct lock *lock;       /* or NULL */
    struct stack_values values;    /* NaN where it has none */
    const struct metric *metric;   /* of a tree */
    bool is_estimate;
};

/* Whether a tree has those of the heap or of locks. They cannot share columns with times. */
bool stacks_csv_has_paths(const struct summary *summary);

GArray *stacks_csv_entries(const struct summary *summary, const struct section *section);

/* Each title or cell has a comma before it. The cells are empty if @entry is NULL. */
void stacks_csv_print_titles(FILE *stream, const struct summary *summary);
void stacks_csv_print_cells(FILE *stream, const struct summary *summary,
                            const struct stack_entry *entry);

#endif
