/*
 * Who holds a lock, and for how long. The lock itself protects these fields of its record: they
 * change after an acquisition and before a release. Readers share it, and so add atomically.
 */
#ifndef CT_HOLDING_H
#define CT_HOLDING_H

#include "tracers/locks/glibc.h"
#include "tracers/locks/state.h"
#include "tracers/locks/waiters.h"

#define CT_POKE(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELAXED)

CT_ALWAYS_INLINE void ct_hold_begin(const struct ct_lock_use *use, uint64_t now)
{
    struct ct_lock_record *lock = use->lock;

    CT_POKE(lock->acquisitions, lock->acquisitions + 1);
    if (use->kind == CT_LOCK_MUTEX && ct_mutex_is_held_twice(use->address))
        return;
    if (ct_unlikely(ct_waiters_exist(lock)))
        ct_blame_hand_over(use, now);
    CT_POKE(lock->last_release, 0);
    lock->held_since = now;
    lock->holder = use->buffer->tid;
}

CT_ALWAYS_INLINE void ct_hold_blame_if_due(const struct ct_lock_use *use, uint64_t now)
{
    if (ct_unlikely(ct_waiters_exist(use->lock) || CT_PEEK(use->lock->stacks_owed) > 0 ||
                    (use->kind == CT_LOCK_MUTEX && ct_mutex_has_sleepers(use->address))))
        ct_blame_release(use, now);
}

CT_ALWAYS_INLINE void ct_hold_end(const struct ct_lock_use *use, uint64_t now)
{
    struct ct_lock_record *lock = use->lock;

    if (lock->held_since != 0 && now > lock->held_since)
        lock->hold_ticks += now - lock->held_since;
    lock->holder = 0;
    lock->held_since = 0;
    ct_hold_blame_if_due(use, now);
}

static inline void ct_read_hold_begin(const struct ct_lock_use *use, uint64_t now)
{
    struct ct_locks_buffer *buffer = use->buffer;

    ct_locks_count(&use->lock->read_acquisitions, 1);
    if (buffer->read_hold_count < CT_MAX_READ_HOLDS)
        buffer->locker->read_holds[buffer->read_hold_count++] =
            (struct ct_read_hold){use->lock->id, now};
    else
        ct_locks_count(&use->locks->record->untimed_holds, 1);
}

static inline void ct_read_hold_end(const struct ct_lock_use *use, uint64_t now)
{
    struct ct_read_hold *holds = use->buffer->locker->read_holds;

    for (unsigned i = use->buffer->read_hold_count; i-- > 0;) {
        if (holds[i].lock != use->lock->id)
            continue;
        if (now > holds[i].since)
            ct_locks_count(&use->lock->read_hold_ticks, now - holds[i].since);
        holds[i] = holds[--use->buffer->read_hold_count];
        holds[use->buffer->read_hold_count].lock = 0;
        break;
    }
    ct_hold_blame_if_due(use, now);
}

#endif
