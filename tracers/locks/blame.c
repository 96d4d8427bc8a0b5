/*
 * Putting waiting down to stacks: once to the waiter's, and once to the holder's.
 *
 * A thread that releases a lock takes all the waiting that has piled up for it (see waiters.h), and
 * puts that down to its own stack. So a waiter that sees five holders come and go blames each for
 * its own time, and a holder with ten waiters is blamed ten times over. Between a release and the
 * next acquisition the waiters go on waiting, for the kernel to wake one. The next holder puts that
 * down to the stack of the last release. If there is none, the blame has no known holder.
 * Of several readers only the last takes any, since the leaving of the others frees nobody.
 */
#include "tracers/locks/state.h"

#include "tracers/locks/glibc.h"
#include "tracers/locks/waiters.h"

#include <errno.h>
#include <sys/prctl.h>

/* By now the thread has probably given itself a name. */
static CT_COLD struct ct_wait_record *add_record(const struct ct_lock_use *use,
                                                 struct ct_record_key key, enum ct_wait_role role)
{
    const struct ct_wait_record record = {{CT_RECORD_WAIT, sizeof record, use->lock->id},
                                          .stack = ct_origin_of_word(key.words[0]),
                                          .role = role};

    prctl(PR_GET_NAME, use->buffer->locker->name);
    return ct_stack_buffer_add(&use->buffer->stacks, key, &record.header);
}

/* NULL for lack of room. */
static struct ct_wait_record *record_of(const struct ct_lock_use *use, enum ct_wait_role role,
                                        struct ct_origin stack)
{
    struct ct_record_key key = {{ct_origin_word(stack), (uint64_t)role << 32 | use->lock->id}};

    use->lock->was_contended = true;
    return ct_stack_buffer_find(&use->buffer->stacks, key) ?: add_record(use, key, role);
}

static void blame(const struct ct_lock_use *use, struct ct_origin stack, uint64_t ticks)
{
    struct ct_wait_record *record =
        ticks > 0 && stack.node != 0 ? record_of(use, CT_WAIT_HOLDER, stack) : NULL;

    if (record != NULL)
        record->ticks += ticks;
}

static uint64_t take_waiting(const struct ct_lock_use *use, uint64_t now)
{
    return ct_waiters_take(use->lock, now >> use->locks->time_shift) << use->locks->time_shift;
}

/* Another process may have held it since. */
static struct ct_origin last_release_of(const struct ct_lock_use *use)
{
    if (ct_lock_is_process_shared(use->kind, use->address))
        return (struct ct_origin){0};
    return ct_origin_of_word(CT_PEEK(use->lock->last_release));
}

void ct_blame_begin_wait(const struct ct_lock_use *use, uint64_t start)
{
    use->buffer->joined = use->lock;
    ct_waiters_join(use->lock, start >> use->locks->time_shift);
}

void ct_blame_end_wait(const struct ct_lock_use *use, uint64_t start, uint64_t now, bool has_joined,
                       int error)
{
    unsigned shift = use->locks->time_shift;
    struct ct_origin stack = use->buffer->locker->waiting_stack;

    now = now > start ? now : start;

    uint64_t ticks = ((now >> shift) - (start >> shift)) << shift;

    if (has_joined)
        ct_waiters_leave(use->lock, now >> shift);
    else if (error == 0)
        blame(use, last_release_of(use), ticks);
    use->lock->stacks_owed = CT_STACKS_OWED;
    if (stack.node == 0)
        stack = ct_stack_buffer_walk(&use->buffer->stacks);

    struct ct_wait_record *record = record_of(use, CT_WAIT_WAITER, stack);

    if (record == NULL) {
        ct_locks_count(&use->locks->record->lost_waits, 1);
        return;
    }
    record->ticks += ticks;
    record->count++;
    record->timeouts += error == ETIMEDOUT;
    record->max_ticks = ticks > record->max_ticks ? ticks : record->max_ticks;
}

__attribute__((noinline)) void ct_blame_release(const struct ct_lock_use *use, uint64_t now)
{
    struct ct_origin stack = ct_stack_buffer_walk(&use->buffer->stacks);
    uint64_t owed = CT_PEEK(use->lock->stacks_owed);

    __atomic_store_n(&use->lock->last_release, ct_origin_word(stack), __ATOMIC_RELAXED);
    __atomic_store_n(&use->lock->stacks_owed, owed - (owed > 0), __ATOMIC_RELAXED);
    if (ct_waiters_exist(use->lock) &&
        !(use->kind == CT_LOCK_READ_WRITE && ct_rwlock_has_several_readers(use->address)))
        blame(use, stack, take_waiting(use, now));
}

__attribute__((noinline)) void ct_blame_hand_over(const struct ct_lock_use *use, uint64_t now)
{
    blame(use, last_release_of(use), take_waiting(use, now));
}
