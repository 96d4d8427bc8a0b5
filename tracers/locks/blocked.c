/*
 * Finding the threads that were waiting for a lock before the recording began, and still are.
 *
 * No call of theirs has been seen, but the kernel tells which futex each sleeps on, and the C
 * library keeps the holder's id beside it. Other things are futexes too, so the words around one
 * must look like a held lock. The same tells the holder of a lock that was taken before the
 * recording, and is waited for since.
 */
#include "tracers/locks/state.h"

#include "base/tasks.h"
#include "tracers/locks/glibc.h"
#include "tracers/recorder/clock.h"
#include "tracers/recorder/system.h"

#include <linux/futex.h>
#include <sys/syscall.h>

enum {
    MOST_BLOCKED = 4096,
    LARGEST_TID = 1 << 22,
};

struct blocked {
    pid_t tid;
    pid_t holder;
    enum ct_lock_kind kind;
    uintptr_t address;
    uint32_t flags;
    struct ct_system_call call;
};

struct search {
    struct ct_locks *locks;
    unsigned count;
    struct blocked threads[MOST_BLOCKED];
};

static bool read_at(uintptr_t address, void *copy, size_t size)
{
    return address % sizeof(void *) == 0 && ct_safe_read(copy, (void *)address, size) == size;
}

static bool waits_for_mutex(struct blocked *thread, uintptr_t futex)
{
    pthread_mutex_t mutex;

    if (!read_at(futex, &mutex, sizeof mutex) || mutex.__data.__kind & ~CT_MUTEX_KIND ||
        (mutex.__data.__lock != CT_MUTEX_HAS_SLEEPERS &&
         (mutex.__data.__lock & FUTEX_TID_MASK) != mutex.__data.__owner))
        return false;
    thread->kind = CT_LOCK_MUTEX;
    thread->address = futex;
    thread->holder = mutex.__data.__owner;
    if (ct_task_exists(thread->holder))
        return true;

    /* Its holder has ended, or may be in another process. */
    if (mutex.__data.__kind & CT_MUTEX_SHARED)
        thread->holder = 0;
    return mutex.__data.__owner > 0 && mutex.__data.__owner <= LARGEST_TID &&
           mutex.__data.__nusers > 0 && mutex.__data.__nusers <= LARGEST_TID;
}

static bool waits_for_writer(struct blocked *thread, uintptr_t address, uint32_t flags)
{
    const unsigned held = CT_RWLOCK_WRITE_PHASE | CT_RWLOCK_WRITE_LOCKED;
    pthread_rwlock_t rwlock;

    if (!read_at(address, &rwlock, sizeof rwlock) || (rwlock.__data.__readers & held) != held ||
        rwlock.__data.__pad3 != 0 || !ct_task_exists(rwlock.__data.__cur_writer))
        return false;
    thread->kind = CT_LOCK_READ_WRITE;
    thread->address = address;
    thread->holder = rwlock.__data.__cur_writer;
    thread->flags |= flags;
    return true;
}

static struct ct_locks_buffer *buffer_of(const struct ct_locks *locks, pid_t tid)
{
    for (struct ct_stack_buffer *stacks = locks->tracer.buffers.first; stacks != NULL;
         stacks = stacks->next) {
        struct ct_locks_buffer *buffer = (struct ct_locks_buffer *)stacks;

        if (buffer->locker != NULL && buffer->locker->tid == (uint32_t)tid)
            return buffer;
    }
    return NULL;
}

static void examine(pid_t tid, void *data)
{
    struct search *search = data;
    struct blocked thread = {.tid = tid, .flags = CT_LOCKER_FOUND_WAITING};

    if (search->count == MOST_BLOCKED || !ct_task_system_call(tid, &thread.call) ||
        thread.call.number != SYS_futex)
        return;

    uintptr_t futex = thread.call.arguments[0];

    if (thread.call.arguments[3] != 0)
        thread.flags |= CT_LOCKER_HAS_TIMEOUT;
    if (waits_for_mutex(&thread, futex) ||
        waits_for_writer(&thread, futex - offsetof(pthread_rwlock_t, __data.__wrphase_futex),
                         CT_LOCKER_READS) ||
        waits_for_writer(&thread, futex - offsetof(pthread_rwlock_t, __data.__writers_futex), 0))
        search->threads[search->count++] = thread;
}

/* A lock that has been taken or released meanwhile has its holder already, or is changing hands. */
static void name_holder(const struct search *search, const struct blocked *thread)
{
    struct ct_lock_record *lock = ct_directory_find(&search->locks->directory, thread->address);

    if (lock != NULL && CT_PEEK(lock->acquisitions) == 0 && CT_PEEK(lock->last_release) == 0)
        lock->holder = thread->holder;
}

static void record(const struct search *search, const struct blocked *thread)
{
    struct ct_lock_use use = {search->locks, ct_locks_take_buffer(search->locks, thread->tid), NULL,
                              (void *)thread->address, thread->kind};

    if (use.buffer == NULL)
        return;
    ct_unwind_from(thread->call.pc, thread->call.stack_pointer, &use.buffer->stacks.path.stack);

    struct ct_origin stack = ct_stack_buffer_add_path(&use.buffer->stacks);

    use.lock = ct_lock_make(&use, stack, 0);
    if (use.lock == NULL)
        return;
    use.lock->holder = thread->holder;
    use.buffer->locker->flags = thread->flags;
    use.buffer->locker->waiting_stack = stack;
    use.buffer->locker->waiting_since = search->locks->start_ticks;
    use.buffer->locker->waiting_for = use.lock->id;
}

/* One that runs may be spinning, and not every futex tells what it stands for. */
static void record_holder(struct ct_locks *locks, pid_t tid)
{
    struct ct_locks_buffer *buffer = ct_locks_take_buffer(locks, tid);
    struct ct_system_call call;

    if (buffer != NULL && (!ct_task_system_call(tid, &call) || call.number == SYS_futex))
        buffer->locker->flags = CT_LOCKER_UNSEEN;
}

void ct_locks_find_blocked(struct ct_locks *locks)
{
    struct search *search = ct_pages_map(sizeof *search);

    if (search == NULL)
        return;
    search->locks = locks;
    ct_tasks_visit(examine, search);

    /* A thread that has a buffer has made calls since, so its wait has been seen. */
    for (unsigned i = 0; i < search->count; i++) {
        if (buffer_of(locks, search->threads[i].tid) == NULL)
            record(search, &search->threads[i]);
        else
            name_holder(search, &search->threads[i]);
    }

    /* Or a reader would take the holder for a thread that has ended. */
    for (unsigned i = 0; i < search->count; i++) {
        pid_t holder = search->threads[i].holder;

        if (buffer_of(locks, holder) == NULL && ct_task_exists(holder))
            record_holder(locks, holder);
    }
    ct_pages_unmap(search, sizeof *search);
}
