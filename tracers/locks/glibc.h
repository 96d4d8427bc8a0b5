/*
 * What the words of the C library's locks say. The tracer only looks at them: trying a lock first
 * would change who gets it, and the errors of recursive, robust and error-checking locks.
 */
#ifndef CT_LOCKS_GLIBC_H
#define CT_LOCKS_GLIBC_H

#include "format/stacks.h"

#include <pthread.h>
#include <stdbool.h>

enum {
    CT_MUTEX_TYPE = 3,        /* the bits of __kind that are PTHREAD_MUTEX_RECURSIVE and the like */
    CT_MUTEX_PROTOCOL = 0x70, /* robust, or about priorities: these check who unlocks */
    CT_MUTEX_PROTECTS = 0x40, /* its lock word also has the priority ceiling */
    CT_MUTEX_SHARED = 0x80,   /* with other processes */
    CT_MUTEX_KIND = 0x3ff,
    CT_MUTEX_BELOW_CEILING = 0x7ffff,
    CT_MUTEX_HAS_SLEEPERS = 2, /* its lock word; one that has the holder uses the highest bit */

    CT_RWLOCK_WRITE_PHASE = 1, /* of __readers */
    CT_RWLOCK_WRITE_LOCKED = 2,
    CT_RWLOCK_READER_SHIFT = 3,

#if defined(__x86_64__)
    CT_SPIN_FREE = 1,
#else
    CT_SPIN_FREE = 0,
#endif
};

#define CT_PEEK(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)

static inline bool ct_mutex_looks_held(const pthread_mutex_t *mutex)
{
    int word = CT_PEEK(mutex->__data.__lock);

    return (CT_PEEK(mutex->__data.__kind) & CT_MUTEX_PROTECTS ? word & CT_MUTEX_BELOW_CEILING
                                                              : word) != 0;
}

static inline bool ct_mutex_has_sleepers(const pthread_mutex_t *mutex)
{
    int word = CT_PEEK(mutex->__data.__lock);

    return word == CT_MUTEX_HAS_SLEEPERS || word < 0;
}

static inline int ct_mutex_type(const pthread_mutex_t *mutex)
{
    return CT_PEEK(mutex->__data.__kind) & CT_MUTEX_TYPE;
}

static inline bool ct_mutex_is_held_by(const pthread_mutex_t *mutex, uint32_t tid)
{
    return (uint32_t)CT_PEEK(mutex->__data.__owner) == tid;
}

/* For its holder. */
static inline bool ct_mutex_is_held_twice(const pthread_mutex_t *mutex)
{
    return ct_mutex_type(mutex) == PTHREAD_MUTEX_RECURSIVE && mutex->__data.__count > 1;
}

/* Whether it remembers its holder, so that this one never waits and no other can unlock it. */
static inline bool ct_mutex_checks_holder(const pthread_mutex_t *mutex)
{
    return ct_mutex_type(mutex) == PTHREAD_MUTEX_RECURSIVE ||
           ct_mutex_type(mutex) == PTHREAD_MUTEX_ERRORCHECK;
}

static inline bool ct_mutex_may_be_unlocked_by(const pthread_mutex_t *mutex, uint32_t tid)
{
    return ct_mutex_is_held_by(mutex, tid) ||
           (!ct_mutex_checks_holder(mutex) &&
            !(CT_PEEK(mutex->__data.__kind) & CT_MUTEX_PROTOCOL) && ct_mutex_looks_held(mutex));
}

static inline uint32_t ct_rwlock_writer(const pthread_rwlock_t *rwlock)
{
    return CT_PEEK(rwlock->__data.__cur_writer);
}

static inline bool ct_rwlock_stops_writer(const pthread_rwlock_t *rwlock)
{
    unsigned word = CT_PEEK(rwlock->__data.__readers);

    return word & CT_RWLOCK_WRITE_LOCKED || word >> CT_RWLOCK_READER_SHIFT != 0;
}

/* In a write phase, those that are counted only wait. */
static inline bool ct_rwlock_has_several_readers(const pthread_rwlock_t *rwlock)
{
    unsigned word = CT_PEEK(rwlock->__data.__readers);

    return !(word & CT_RWLOCK_WRITE_PHASE) && word >> CT_RWLOCK_READER_SHIFT > 1;
}

/* Most kinds let a reader pass a writer that only waits. */
static inline bool ct_rwlock_stops_reader(const pthread_rwlock_t *rwlock)
{
    unsigned word = CT_PEEK(rwlock->__data.__readers);

    return word & CT_RWLOCK_WRITE_LOCKED &&
           (word & CT_RWLOCK_WRITE_PHASE ||
            rwlock->__data.__flags == PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
}

/* Whether a thread that wants it alone would have to wait now. */
static inline bool ct_lock_looks_held(enum ct_lock_kind kind, const void *address)
{
    if (kind == CT_LOCK_MUTEX)
        return ct_mutex_looks_held(address);
    if (kind == CT_LOCK_READ_WRITE)
        return ct_rwlock_stops_writer(address);
    return CT_PEEK(*(const pthread_spinlock_t *)address) != CT_SPIN_FREE;
}

static inline bool ct_lock_is_process_shared(enum ct_lock_kind kind, const void *address)
{
    if (kind == CT_LOCK_MUTEX)
        return CT_PEEK(((const pthread_mutex_t *)address)->__data.__kind) & CT_MUTEX_SHARED;
    return kind == CT_LOCK_READ_WRITE && ((const pthread_rwlock_t *)address)->__data.__shared != 0;
}

#endif
