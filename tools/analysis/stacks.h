/* The named stacks of the heap and of locks, and lists of them with their values. */
#ifndef ANALYSIS_STACKS_H
#define ANALYSIS_STACKS_H

#include "tools/analysis/profile.h"
#include "tools/read/stacks.h"

struct stack_metric_info {
    struct metric metric;
    const char *key; /* in JSON and CSV */
    enum measure measure;
};

extern const struct stack_metric_info stack_metrics[STACK_METRICS];

/* The one that a user calls @name, in any case; or -1. */
int stack_metric_find(const char *name);

void stack_values_add(struct stack_values *sum, const struct stack_values *part);

/* Below 0 if @left comes first: the one with more of @metric, and then of the others. */
int stack_values_compare(const struct stack_values *left, const struct stack_values *right,
                         enum stack_metric metric);

/* An innermost frame with its callers. Those with the same places are one object. */
struct stack {
    const struct stack *caller; /* NULL for the outermost frame */
    const struct place *place;
    unsigned depth;  /* 1 for the outermost frame */
    unsigned number; /* counts from 0 */
    unsigned names_hash;
    unsigned last_term; /* of the filter that matches a frame, counted from 1; or 0 */
};

/* For hash tables that take stacks with the same function names as one, even of two summaries. */
unsigned stack_hash_names(const void *stack);
gboolean stack_has_same_names(const void *left, const void *right);

struct stack_table;

/* @filter is valid, or NULL. */
struct stack_table *stack_table_new(struct naming *naming, const char *filter);
void stack_table_free(struct stack_table *table);

/* From now on, stack_table_find() is about these. */
void stack_table_use(struct stack_table *table, const GArray *contexts);

/* Never NULL. The stack lasts as long as @table. */
const struct stack *stack_table_find(struct stack_table *table, unsigned context);

/* A stack of one frame that stands for no code. */
const struct stack *stack_table_placeholder(struct stack_table *table, const char *name);

/* As a stack's last_term, for one name in the file called @module. */
unsigned stack_table_match(const struct stack_table *table, const char *module, const char *name);

/* Whether the filter selects something, given the last of its terms that matches any part of it. */
bool stack_table_selects(const struct stack_table *table, unsigned last_term);

struct stack_row {
    const struct stack *stack;
    struct stack_values values;
    uint64_t mixed_lines; /* a bit for each inner frame where merged stacks had different lines */
};

GArray *stack_rows_new(void);

/* A new array with one row for each stack, in no order. */
GArray *stack_rows_sum(const GArray *rows);

/*
 * A new array, with the most of @metric first. Unless it @keeps_lines, stacks with the same
 * function names are one row, which has the lines of the first.
 */
GArray *stack_rows_rank(const GArray *rows, enum stack_metric metric, bool keeps_lines);

/* Keep only those that have some of @metric. */
void stack_rows_drop_zeros(GArray *rows, enum stack_metric metric);

/* Finished. Its counts are those of stacks. */
struct profile *stack_rows_profile(const GArray *parts, enum stack_metric metric);

#endif
