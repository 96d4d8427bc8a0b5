/*
 * Making the record of a lock.
 *
 * A lock that is initialised, or used after it was destroyed or its library replaced, is a new one.
 * A program may make millions of short-lived ones. So once there are many records, one that has
 * never been waited for is added to the trace's totals and used again, and memory follows addresses
 * and contention.
 */
#include "tracers/locks/state.h"

#include "tracers/recorder/modules.h"
#include "tracers/unwind/cache.h"

uint32_t ct_lock_module_stamp(uintptr_t address)
{
    struct ct_walked_module module = {0};

    return ct_walked_module_find(address, &module) && module.stamp != CT_STAMP_LASTING
               ? module.stamp
               : 0;
}

static struct ct_lock_record *reuse(struct ct_locks *locks, struct ct_lock_record *old,
                                    struct ct_lock_record *fresh)
{
    struct ct_locks_record *totals = locks->record;

    totals->merged_locks++;
    totals->merged_acquisitions += old->acquisitions + old->read_acquisitions;
    totals->merged_hold_ticks += old->hold_ticks + old->read_hold_ticks;
    fresh->id = old->id;
    *old = *fresh;
    return old;
}

/* With the directory's lock held. */
static struct ct_lock_record *make(const struct ct_lock_use *use, struct ct_lock_record *fresh)
{
    struct ct_locks *locks = use->locks;
    struct ct_lock_record *old = ct_directory_find(&locks->directory, fresh->address);

    if (ct_lock_is_current(old, use->kind) && !(fresh->flags & CT_LOCK_INITIALISED))
        return old;
    if (old != NULL && locks->lock_count >= CT_SEPARATE_LOCKS && !old->was_contended)
        return reuse(locks, old, fresh);
    if (old != NULL)
        old->flags |= CT_LOCK_DESTROYED;
    if (locks->lock_count == CT_MAX_LOCKS || !ct_directory_make_room(&locks->directory))
        return NULL;
    fresh->id = locks->lock_count + 1;

    struct ct_lock_record *lock = ct_stack_buffer_append(&use->buffer->stacks, &fresh->header);

    if (lock != NULL) {
        locks->lock_count++;
        ct_directory_put(&locks->directory, fresh->address, lock);
    }
    return lock;
}

CT_COLD struct ct_lock_record *ct_lock_make(const struct ct_lock_use *use, struct ct_origin stack,
                                            enum ct_lock_flag flags)
{
    uintptr_t address = (uintptr_t)use->address;
    struct ct_module module;

    ct_module_at(&use->buffer->stacks.records, address, &module);

    struct ct_lock_record fresh = {
        .header = {CT_RECORD_LOCK, sizeof fresh, module.id},
        .kind = use->kind,
        .flags = flags,
        .address = address,
        .module_address = module.id != CT_NO_MODULE ? address - module.bias : 0,
        .stack = stack,
        .module_stamp = ct_lock_module_stamp(address),
    };

    if (address == 0 || !ct_short_lock(&use->locks->directory.lock))
        return NULL;

    struct ct_lock_record *lock = make(use, &fresh);

    ct_short_unlock(&use->locks->directory.lock);
    return lock;
}
