/* Who waits for whom at the end of one trace, and the deadlocks among them. */
#ifndef ANALYSIS_HANG_H
#define ANALYSIS_HANG_H

#include "tools/analysis/locks.h"

/* A hold or a wait of one thread. */
struct lock_use {
    const struct lock *lock;
    struct open_use open;
    struct hung_thread *thread;
    const struct stack *stack; /* of a wait */
    const GPtrArray *holders;  /* of a wait: the struct lock_use that hold its lock, or NULL */
};

struct hung_thread {
    uint32_t tid;
    char name[CT_THREAD_NAME_SIZE + 1];
    bool has_ended;
    bool is_unseen; /* so it may be waiting all the same */
    bool is_in_cycle;
    bool is_listed;
    struct lock_use *wait; /* or NULL */
    GPtrArray *holds;      /* of struct lock_use; first those that others wait for */
};

struct hang {
    const struct process *process;

    /* Those in cycles, the holders of what is waited for, and then the others that wait. */
    GPtrArray *threads;

    /* Each is an array of threads. One waits for a lock of the next, and the last for the first. */
    GPtrArray *cycles;

    bool is_endless;    /* it has a cycle, or a holder that has ended */
    bool lacks_holders; /* or what they wait for, so that it may have a cycle all the same */

    GHashTable *threads_by_tid;
    GHashTable *holders_by_lock;
};

/* @locks has the lock for each of those of @recorded. */
struct hang *hang_find(const struct process *process, const struct recorded_locks *recorded,
                       struct lock *const *locks, struct stack_table *table);
void hang_free(void *hang);

#endif
