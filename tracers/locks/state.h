/* What the parts of the tracer "locks" share. */
#ifndef CT_LOCKS_STATE_H
#define CT_LOCKS_STATE_H

#include "tracers/locks/locks.h"
#include "tracers/recorder/directory.h"

enum {
    /* A release takes its stack only if it may be blamed: so many times after each sign of that. */
    CT_STACKS_OWED = 64,
};

struct ct_locks {
    struct ct_stack_tracer tracer;
    struct ct_locks_record *record;
    uint64_t start_ticks; /* a call that began before this is the parent's */
    unsigned time_shift;  /* from ticks to the units of waiters.h */
    uint32_t lock_count;  /* under the directory's lock */
    struct ct_directory directory;
};

/* What a thread says of the lock that it is taking. */
struct ct_open_wait {
    uint64_t lock;
    uint64_t since;
    uint32_t flags;
    struct ct_origin stack;
    struct ct_lock_record *joined;
};

struct ct_locks_buffer {
    struct ct_stack_buffer stacks;
    struct ct_locker_record *locker;
    uint32_t tid;
    unsigned read_hold_count;        /* the places from here on are free */
    struct ct_lock_record *joined;   /* whose waiters it has joined last */
    struct ct_open_wait interrupted; /* by a signal handler that takes a lock too */
};

/* One call's view of one lock. */
struct ct_lock_use {
    struct ct_locks *locks;
    struct ct_locks_buffer *buffer;
    struct ct_lock_record *lock;
    const void *address;
    enum ct_lock_kind kind;
};

/* callbacks.c */
calltap_selector ct_locks_select;
calltap_callback ct_locks_note_left;
bool ct_locks_follows(const struct ct_stack_tracer *tracer, const calltap_site *site);

/* locks.c: a buffer for thread @tid, or NULL. */
struct ct_locks_buffer *ct_locks_take_buffer(struct ct_locks *locks, uint32_t tid);

/*
 * making.c: the record of a lock that the directory lacks, or has as destroyed; or with
 * CT_LOCK_INITIALISED of a new one in any case. NULL for lack of room.
 */
struct ct_lock_record *ct_lock_make(const struct ct_lock_use *use, struct ct_origin stack,
                                    enum ct_lock_flag flags);

/* What tells the module at @address from others that were there before; 0 if it needs none. */
uint32_t ct_lock_module_stamp(uintptr_t address);

/* blame.c. Times are in ticks. */
void ct_blame_begin_wait(const struct ct_lock_use *use, uint64_t start);

/* With @has_joined, ct_blame_begin_wait() has been called. @error is 0 if it has the lock. */
void ct_blame_end_wait(const struct ct_lock_use *use, uint64_t start, uint64_t now, bool has_joined,
                       int error);
void ct_blame_release(const struct ct_lock_use *use, uint64_t now);
void ct_blame_hand_over(const struct ct_lock_use *use, uint64_t now);

/* blocked.c: add the threads that have been waiting for a lock since before the recording. */
void ct_locks_find_blocked(struct ct_locks *locks);

/* Whether @lock, which may be NULL, is still the one at its address. */
CT_ALWAYS_INLINE bool ct_lock_is_current(const struct ct_lock_record *lock, enum ct_lock_kind kind)
{
    return lock != NULL && lock->kind == kind && !(lock->flags & CT_LOCK_DESTROYED) &&
           (lock->module_stamp == 0 || lock->module_stamp == ct_lock_module_stamp(lock->address));
}

static inline void ct_locks_count(uint64_t *count, uint64_t amount)
{
    __atomic_fetch_add(count, amount, __ATOMIC_RELAXED);
}

#endif
