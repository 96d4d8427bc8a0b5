/* The records of the heap and of locks. docs/trace-format.md describes them. */
#ifndef CT_STACKS_H
#define CT_STACKS_H

#include "format/layout.h"

/*
 * It starts a buffer whose nodes only spell out stacks, and have no values. Other records name a
 * stack by a struct ct_origin, with node 0 for one that is unknown. The buffer is no thread of the
 * trace: one thread writes it at a time, and another takes it over when that one has ended.
 */
struct ct_stacks_record {
    struct ct_record header;
};

enum ct_heap_flag {
    CT_HEAP_BEGAN_LATE = 1, /* in a process that had blocks already: attached, or forked */
};

/* One for each trace that follows the heap. */
struct ct_heap_record {
    struct ct_record header;
    uint64_t sample_bytes; /* the mean distance between samples, or 0 if every block counts */
    uint64_t flags;
    uint64_t peak_number; /* counts the times that the heap has been larger than ever */
    uint64_t peak_ticks;  /* the last of those */
};

/* What one buffer's threads could not put down to a stack. */
struct ct_heap_counts_record {
    struct ct_record header;
    uint64_t failed_allocations;
    uint64_t lost_allocations; /* for lack of room */
    uint64_t unknown_frees;    /* of blocks whose allocation was not seen; 0 when sampling */
    uint64_t missed_frees;     /* of blocks whose address was given out again */
};

/*
 * What one buffer's threads have done with the blocks of one stack. A stack's figures are the sums
 * over all buffers, since one that only frees another's blocks has negative live figures.
 */
struct ct_heap_stack_record {
    struct ct_record header;
    struct ct_origin stack;
    uint64_t allocations;
    uint64_t allocated_bytes;
    uint64_t samples; /* the allocations that were really seen */
    int64_t live_blocks;
    int64_t live_bytes;
    int64_t peak_bytes; /* live at the peak of this number; at any later one, live_bytes were */
    uint64_t peak_number;
};

/* The heap had this size at the second time, and nearly so since the first. Between two of these it
 * is unknown. */
struct ct_heap_size_record {
    struct ct_record header;
    uint64_t from_ticks;
    uint64_t until_ticks;
    uint64_t bytes;
};

#define CT_LOCK_WRAPPER "pthread"

enum {
    CT_MAX_LOCKS = 1 << 20,
    CT_SEPARATE_LOCKS =
        1 << 16,            /* from here on, an uncontended lock that is made again is merged */
    CT_MAX_READ_HOLDS = 32, /* of one thread at a time */
};

/* One for each trace that follows locks. */
struct ct_locks_record {
    struct ct_record header;
    uint64_t merged_locks;
    uint64_t merged_acquisitions;
    uint64_t merged_hold_ticks;
    uint64_t lost_acquisitions; /* of locks for which there was no room */
    uint64_t lost_waits;        /* likewise */
    uint64_t untimed_holds;     /* read holds past a thread's limit */
};

enum ct_lock_kind {
    CT_LOCK_MUTEX = 1,
    CT_LOCK_READ_WRITE,
    CT_LOCK_SPIN,
};

enum ct_lock_flag {
    CT_LOCK_INITIALISED = 1, /* its stack is where that happened, and not where it was first used */
    CT_LOCK_DESTROYED = 2,
};

/* One lock. The record's site is the module that it lies in, or CT_NO_MODULE. */
struct ct_lock_record {
    struct ct_record header;
    uint32_t id; /* counts the trace's locks from 1 */
    uint16_t kind;
    uint16_t flags;
    uint64_t address;
    uint64_t module_address; /* as in the module's file */
    struct ct_origin stack;
    uint64_t acquisitions; /* these two without those for reading */
    uint64_t hold_ticks;   /* of the holds that have ended */
    uint64_t read_acquisitions;
    uint64_t read_hold_ticks;
    uint64_t failed_tries;
    uint64_t held_since;    /* 0 if the holder's acquisition was not seen */
    uint32_t holder;        /* a thread id, or 0 */
    uint32_t was_contended; /* from here on for the writing process alone */
    uint64_t waiters;
    uint64_t last_release;
    uint64_t stacks_owed;
    uint64_t module_stamp; /* of a module that may be unloaded, or 0 */
    uint64_t spacing[4];   /* keeps the fields that change off the next lock's cache lines */
};

enum ct_wait_role {
    CT_WAIT_WAITER = 1, /* the stack has waited */
    CT_WAIT_HOLDER,     /* the stack has released the lock, and is blamed for others' waiting */
};

/*
 * The waiting for one lock, which is the record's site, that one buffer puts down to one stack. A
 * lock's waiters add up to its waiting; its holders to the same, less what has no known holder.
 */
struct ct_wait_record {
    struct ct_record header;
    struct ct_origin stack;
    uint64_t role;
    uint64_t ticks;
    uint64_t count;     /* of a waiter: the waits that have ended, with or without the lock */
    uint64_t timeouts;  /* of those */
    uint64_t max_ticks; /* and the longest */
};

enum ct_locker_flag {
    CT_LOCKER_READS = 1,         /* it waits to read */
    CT_LOCKER_HAS_TIMEOUT = 2,   /* so its wait will end */
    CT_LOCKER_FOUND_WAITING = 4, /* the wait began before the recording, and before waiting_since */
    CT_LOCKER_UNSEEN = 8,        /* it has made no call, and may be in a wait that is not known */
};

struct ct_read_hold {
    uint64_t lock; /* or 0 in a free place */
    uint64_t since;
};

/* What the buffer's present thread is doing with locks. */
struct ct_locker_record {
    struct ct_record header;
    uint32_t tid; /* 0 once it has ended */
    uint32_t flags;
    char name[CT_THREAD_NAME_SIZE];
    uint64_t waiting_for; /* a lock, or 0 */
    uint64_t waiting_since;
    struct ct_origin waiting_stack;
    uint64_t idle_since; /* while it waits on a condition or a barrier; else 0 */
    uint64_t idle_lock;  /* the mutex that it must then take again, or 0; with waiting_stack */
    uint64_t idle_ticks; /* of such waits that have ended, on all the buffer's threads */
    uint64_t idle_count;
    struct ct_read_hold read_holds[CT_MAX_READ_HOLDS];
};

#endif
