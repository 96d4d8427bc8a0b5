/* The locks of one or more processes: their names, and who waited for whom. */
#ifndef ANALYSIS_LOCKS_H
#define ANALYSIS_LOCKS_H

#include "tools/analysis/stacks.h"

/* What a lock's name comes from. With none of these, it is its address. */
struct lock_name {
    struct data_symbol symbol;
    const char *module;        /* interned: the file's name that has the symbol, or "" */
    const struct place *place; /* for a lock without a symbol; or NULL */
    bool is_initialised;       /* there, and not only first used */
};

struct lock {
    const struct process *process;
    enum ct_lock_kind kind;
    uint64_t address;
    struct lock_name name;
    struct stack_values values;
    double longest_wait_ns;
    double unblamed_ns; /* the waiting that has no known holder */
    uint64_t failed_tries;
    uint64_t timeouts;
    GArray *rows; /* of its waiters and of its blamed holders, or NULL */
};

/* The locks that were made at one place, or that lie in one array. */
struct lock_group {
    const struct lock *worst;
    unsigned count;
    bool has_many_offsets; /* in its variable */
    struct stack_values values;
    double longest_wait_ns;
    GArray *rows; /* of all, with one for the waiting that has no known holder; or NULL */
};

enum lock_order {
    LOCKS_BY_WAIT,
    LOCKS_BY_ACQUISITIONS,
    LOCKS_BY_LONGEST_WAIT,
    LOCKS_BY_NAME,
};

struct locks {
    GPtrArray *all;             /* which owns them */
    GPtrArray *selected;        /* in order, once they are finished */
    GPtrArray *groups;          /* of those, likewise */
    GArray *rows;               /* of all groups, likewise */
    struct stack_values totals; /* of the selected ones */
    struct lock_counts counts;
    GPtrArray *hangs; /* of the processes in which threads were waiting at the end */
};

struct locks *locks_new(void);
void locks_free(struct locks *locks);

/* @table uses the contexts of @recorded. */
void locks_add(struct locks *locks, const struct process *process,
               const struct recorded_locks *recorded, struct stack_table *table,
               struct naming *naming);

void locks_finish(struct locks *locks, enum lock_order order, struct stack_table *table);

void lock_counts_add(struct lock_counts *sum, const struct lock_counts *part);

/* The stack of @context, without the inner frames of the C library and of C++'s lock classes. */
const struct stack *lock_stack_find(struct stack_table *table, unsigned context);

/* These are for the caller to free, and not yet printable. The last has no line, which may move. */
char *lock_name(const struct lock *lock);
char *lock_group_name(const struct lock_group *group);
char *lock_group_key(const struct lock_group *group);

const char *lock_kind_name(enum ct_lock_kind kind);

#endif
