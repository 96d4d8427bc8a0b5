/*
 * What the tracer "locks" does around the calls of the wrapper "pthread".
 *
 * A taker notes the time and the count of acquisitions, and then looks at the lock. It has waited
 * if the lock looked held, or if the count has changed by the time that it has the lock. In the
 * first case it has joined the waiters, and each holder takes its share of the blame. The second is
 * a race that is lost within nanoseconds, and all of that wait goes to the last release. While a
 * lock is fought over that is common, so then a taker joins anyway, and takes that back if it has
 * not waited; no holder can have seen it then. A reader does not, or readers would be blamed for
 * one another.
 *
 * A wait on a condition releases the mutex and takes it again, and what lies between is idleness.
 * Nothing in a call's slot points into the trace, since a signal handler may fork meanwhile.
 */
#include "tracers/locks/holding.h"

#include "tracers/recorder/clock.h"

#include <errno.h>
#include <string.h>
#include <threads.h>
#include <unistd.h>

/* A site's data. */
enum trait {
    KIND = 3, /* an enum ct_lock_kind */
    IS_C11 = 4,
    HAS_TIMEOUT = 8,
    READS = 16,
    MAY_WAIT = 32,
    IDLES = 64,
};

/* In the slot of a call that may wait. It stays zero for one that surely will not. */
struct attempt {
    uint64_t start;
    uint32_t acquisitions;
    bool looked_held;
    bool has_joined;
    bool interrupts; /* another, in a signal handler */
};

_Static_assert(sizeof(struct attempt) <= sizeof(union calltap_slot), "it is kept there");

CT_ALWAYS_INLINE unsigned traits_of(const calltap_call *call)
{
    return (uintptr_t)calltap_call_site_data(call);
}

CT_ALWAYS_INLINE struct ct_locks_buffer *buffer_of(struct ct_locks *locks, calltap_call *call)
{
    struct ct_locks_buffer **buffer = calltap_call_thread_state(call);

    if (ct_unlikely(buffer == NULL || calltap_call_outcome(call) == CALLTAP_OUTCOME_SKIPPED))
        return NULL;
    if (ct_unlikely(*buffer == NULL))
        *buffer = ct_locks_take_buffer(locks, gettid());
    return *buffer;
}

CT_ALWAYS_INLINE bool begin_use(struct ct_lock_use *use, struct ct_locks *locks, calltap_call *call,
                                unsigned argument, enum ct_lock_kind kind)
{
    const void *address = *(void **)calltap_call_arg(call, argument);

    *use = (struct ct_lock_use){locks, buffer_of(locks, call), NULL, address, kind};
    if (ct_unlikely(use->buffer == NULL))
        return false;
    use->lock = ct_directory_find(&locks->directory, (uintptr_t)address);
    if (ct_unlikely(!ct_lock_is_current(use->lock, kind)))
        use->lock = NULL;
    return true;
}

/* By value, so that the usual path can keep @use in registers. */
static CT_COLD struct ct_lock_record *make_lock(struct ct_lock_use use)
{
    return ct_lock_make(&use, ct_stack_buffer_walk(&use.buffer->stacks), 0);
}

/* Find the lock that @argument points to, or make it. False if that cannot be. */
CT_ALWAYS_INLINE bool find_lock(struct ct_lock_use *use, struct ct_locks *locks, calltap_call *call,
                                unsigned argument, enum ct_lock_kind kind)
{
    if (!begin_use(use, locks, call, argument, kind))
        return false;
    if (ct_unlikely(use->lock == NULL))
        use->lock = make_lock(*use);
    return use->lock != NULL;
}

/* As pthread's functions give it. */
CT_ALWAYS_INLINE int error_of(calltap_call *call)
{
    const int *result = calltap_call_result(call);

    if (ct_unlikely(result == NULL))
        return ECANCELED;
    if (ct_likely(*result == 0) || !(traits_of(call) & IS_C11))
        return *result;
    if (*result == thrd_busy)
        return EBUSY;
    return *result == thrd_timedout ? ETIMEDOUT : EINVAL;
}

CT_ALWAYS_INLINE bool has_lock_after(int error)
{
    return error == 0 || error == EOWNERDEAD;
}

/* ThreadSanitizer does not model the fence below, which orders reads of what others write freely.
 */
#ifdef __SANITIZE_THREAD__
#pragma GCC diagnostic ignored "-Wtsan"
#endif

/* Those that could keep this taker out. */
CT_ALWAYS_INLINE uint32_t rivals_so_far(const struct ct_lock_record *lock, bool reads)
{
    return CT_PEEK(lock->acquisitions) + (reads ? 0 : CT_PEEK(lock->read_acquisitions));
}

CT_ALWAYS_INLINE void look(const struct ct_lock_use *use, bool reads, struct attempt *attempt)
{
    attempt->start = ct_clock_ticks();
    attempt->acquisitions = rivals_so_far(use->lock, reads);
    atomic_thread_fence(memory_order_acquire);
    attempt->looked_held =
        reads ? ct_rwlock_stops_reader(use->address) : ct_lock_looks_held(use->kind, use->address);
}

/* The stack is taken now, since the wait may never end. Return false if there can be no wait. */
static __attribute__((noinline)) bool prepare_to_wait(struct ct_lock_use use, bool reads,
                                                      struct attempt *attempt)
{
    if (use.kind == CT_LOCK_MUTEX && ct_mutex_checks_holder(use.address) &&
        ct_mutex_is_held_by(use.address, use.buffer->tid)) {
        attempt->start = 0;
        return false;
    }
    use.buffer->locker->waiting_stack = ct_stack_buffer_walk(&use.buffer->stacks);
    look(&use, reads, attempt);
    attempt->has_joined = attempt->looked_held || !reads;
    if (attempt->has_joined)
        ct_blame_begin_wait(&use, attempt->start);
    return true;
}

static CT_COLD void interrupt_wait(struct ct_locks_buffer *buffer, struct attempt *attempt)
{
    const struct ct_locker_record *locker = buffer->locker;

    buffer->interrupted =
        (struct ct_open_wait){locker->waiting_for, locker->waiting_since, locker->flags,
                              locker->waiting_stack, buffer->joined};
    attempt->interrupts = true;
}

static CT_COLD void resume_wait(struct ct_locks_buffer *buffer)
{
    buffer->joined = buffer->interrupted.joined;
    buffer->locker->waiting_stack = buffer->interrupted.stack;
    buffer->locker->flags = buffer->interrupted.flags;
    buffer->locker->waiting_since = buffer->interrupted.since;
    CT_POKE(buffer->locker->waiting_for, buffer->interrupted.lock);
}

CT_ALWAYS_INLINE void before_taking(calltap_call *call, struct ct_locks *locks,
                                    enum ct_lock_kind kind)
{
    struct attempt *attempt = (struct attempt *)calltap_call_slot(call);
    unsigned traits = traits_of(call);
    bool reads = kind == CT_LOCK_READ_WRITE && traits & READS;
    struct ct_lock_use use;

    if (!find_lock(&use, locks, call, 0, kind)) {
        if (use.buffer != NULL && use.address != NULL && ct_lock_looks_held(kind, use.address))
            ct_locks_count(&locks->record->lost_waits, 1);
        return;
    }

    struct ct_locker_record *locker = use.buffer->locker;

    if (ct_unlikely(locker->waiting_for != 0))
        interrupt_wait(use.buffer, attempt);
    look(&use, reads, attempt);
    locker->waiting_stack = (struct ct_origin){0};
    if (ct_unlikely(attempt->looked_held || CT_PEEK(use.lock->stacks_owed) > 0) &&
        !prepare_to_wait(use, reads, attempt))
        return;
    locker->flags =
        (reads ? CT_LOCKER_READS : 0) | (traits & HAS_TIMEOUT ? CT_LOCKER_HAS_TIMEOUT : 0);
    locker->waiting_since = attempt->start;
    CT_POKE(locker->waiting_for, use.lock->id);
}

/* Return when the hold begins. */
static __attribute__((noinline)) uint64_t finish_waiting(struct ct_lock_use use, bool reads,
                                                         const struct attempt *attempt, int error)
{
    bool has_waited =
        error == ETIMEDOUT || (error == ECANCELED && attempt->looked_held) ||
        (has_lock_after(error) &&
         (attempt->looked_held || attempt->acquisitions != rivals_so_far(use.lock, reads)));
    uint64_t now = has_waited ? ct_clock_ticks() : attempt->start;

    if (has_waited)
        ct_blame_end_wait(&use, attempt->start, now, attempt->has_joined,
                          has_lock_after(error) ? 0 : error);
    else if (attempt->has_joined)
        ct_waiters_leave(use.lock, attempt->start >> use.locks->time_shift);
    if (reads && has_waited && has_lock_after(error))
        ct_blame_hand_over(&use, now);
    return now;
}

CT_ALWAYS_INLINE void after_taking(calltap_call *call, struct ct_locks *locks,
                                   enum ct_lock_kind kind)
{
    const struct attempt *attempt = (struct attempt *)calltap_call_slot(call);
    bool reads = kind == CT_LOCK_READ_WRITE && traits_of(call) & READS;
    uint64_t now = attempt->start;
    int error = error_of(call);
    struct ct_lock_use use;

    if (!find_lock(&use, locks, call, 0, kind)) {
        if (use.buffer != NULL && has_lock_after(error))
            ct_locks_count(&locks->record->lost_acquisitions, 1);
        return;
    }
    if (ct_likely(now != 0))
        CT_POKE(use.buffer->locker->waiting_for, 0);
    if (ct_unlikely(now < locks->start_ticks))
        now = ct_clock_ticks();
    else if (ct_unlikely(attempt->has_joined || error != 0 ||
                         attempt->acquisitions != rivals_so_far(use.lock, reads)))
        now = finish_waiting(use, reads, attempt, error);
    if (ct_unlikely(attempt->interrupts))
        resume_wait(use.buffer);
    if (ct_unlikely(error == EBUSY))
        ct_locks_count(&use.lock->failed_tries, 1);
    else if (has_lock_after(error) && reads)
        ct_read_hold_begin(&use, now);
    else if (has_lock_after(error))
        ct_hold_begin(&use, now);
}

CT_ALWAYS_INLINE bool release_mutex(const struct ct_lock_use *use)
{
    if (!ct_mutex_may_be_unlocked_by(use->address, use->buffer->tid) ||
        ct_mutex_is_held_twice(use->address))
        return false;
    ct_hold_end(use, ct_clock_ticks());
    return true;
}

static __attribute__((flatten)) void before_mutex(calltap_call *call, void *locks)
{
    before_taking(call, locks, CT_LOCK_MUTEX);
}

static __attribute__((flatten)) void after_mutex(calltap_call *call, void *locks)
{
    after_taking(call, locks, CT_LOCK_MUTEX);
}

static void before_other(calltap_call *call, void *locks)
{
    before_taking(call, locks, traits_of(call) & KIND);
}

static void after_other(calltap_call *call, void *locks)
{
    after_taking(call, locks, traits_of(call) & KIND);
}

static __attribute__((flatten)) void before_mutex_unlock(calltap_call *call, void *locks)
{
    struct ct_lock_use use;

    if (find_lock(&use, locks, call, 0, CT_LOCK_MUTEX))
        release_mutex(&use);
}

static void before_other_unlock(calltap_call *call, void *locks)
{
    struct ct_lock_use use;

    if (!find_lock(&use, locks, call, 0, traits_of(call) & KIND))
        return;
    if (use.kind == CT_LOCK_READ_WRITE && ct_rwlock_writer(use.address) != use.buffer->tid)
        ct_read_hold_end(&use, ct_clock_ticks());
    else
        ct_hold_end(&use, ct_clock_ticks());
}

static void before_idling(calltap_call *call, void *locks)
{
    struct ct_locks_buffer *buffer = buffer_of(locks, call);

    if (buffer != NULL)
        buffer->locker->idle_since = ct_clock_ticks();
}

static void after_idling(calltap_call *call, void *locks)
{
    struct ct_locks_buffer *buffer = buffer_of(locks, call);
    uint64_t since = buffer != NULL ? buffer->locker->idle_since : 0;
    uint64_t now = ct_clock_ticks();

    if (since == 0)
        return;
    buffer->locker->idle_since = 0;
    buffer->locker->idle_lock = 0;
    buffer->locker->idle_ticks += now > since ? now - since : 0;
    buffer->locker->idle_count++;
}

/* It cannot return while another thread holds the mutex, so it may be part of a deadlock. */
static void before_condition(calltap_call *call, void *locks)
{
    struct ct_lock_use use;

    if (find_lock(&use, locks, call, 1, CT_LOCK_MUTEX) && release_mutex(&use)) {
        calltap_call_slot(call)->u64 = true;
        use.buffer->locker->waiting_stack = ct_stack_buffer_walk(&use.buffer->stacks);
        use.buffer->locker->idle_lock = use.lock->id;
    }
    before_idling(call, locks);
}

/* Also a thread that is cancelled has the mutex again. */
static void after_condition(calltap_call *call, void *locks)
{
    struct ct_lock_use use;

    after_idling(call, locks);
    if (calltap_call_slot(call)->u64 && error_of(call) != ENOTRECOVERABLE &&
        find_lock(&use, locks, call, 1, CT_LOCK_MUTEX))
        ct_hold_begin(&use, ct_clock_ticks());
}

static void after_init(calltap_call *call, void *locks)
{
    struct ct_lock_use use;

    if (error_of(call) == 0 && begin_use(&use, locks, call, 0, traits_of(call) & KIND))
        ct_lock_make(&use, ct_stack_buffer_walk(&use.buffer->stacks), CT_LOCK_INITIALISED);
}

/* mtx_destroy() has no result. */
static void after_destroy(calltap_call *call, void *locks)
{
    struct ct_lock_use use;

    if ((traits_of(call) & IS_C11 || error_of(call) == 0) &&
        begin_use(&use, locks, call, 0, traits_of(call) & KIND) && use.lock != NULL)
        use.lock->flags |= CT_LOCK_DESTROYED;
}

/* A signal handler has jumped out of a wait. Nobody knows when, so that wait is lost. */
void ct_locks_note_left(calltap_call *call, void *user)
{
    struct ct_locks *locks = user;
    struct attempt *attempt = (struct attempt *)calltap_call_slot(call);
    struct ct_locks_buffer *buffer = buffer_of(locks, call);

    if (buffer != NULL && traits_of(call) & IDLES)
        buffer->locker->idle_since = buffer->locker->idle_lock = 0;
    if (buffer == NULL || !(traits_of(call) & MAY_WAIT) || attempt->start < locks->start_ticks)
        return;
    CT_POKE(buffer->locker->waiting_for, 0);
    if (attempt->has_joined && buffer->joined != NULL)
        ct_waiters_leave(buffer->joined, attempt->start >> locks->time_shift);
    ct_locks_count(&locks->record->lost_waits, attempt->looked_held);
    if (attempt->interrupts)
        resume_wait(buffer);
    *attempt = (struct attempt){0};
}

static const struct function {
    const char *filter;
    calltap_callback *prologue;
    calltap_callback *epilogue;
    unsigned traits;
} functions[] = {
    {"*_init", NULL, after_init, 0},
    {"*_destroy", NULL, after_destroy, 0},
    {"pthread_mutex_unlock,mtx_unlock", before_mutex_unlock, NULL, 0},
    {"pthread_mutex_trylock,mtx_trylock", NULL, after_mutex, 0},
    {"pthread_mutex_*lock,mtx_*lock", before_mutex, after_mutex, MAY_WAIT},
    {"*_unlock", before_other_unlock, NULL, 0},
    {"*_try*lock", NULL, after_other, 0},
    {"*lock", before_other, after_other, MAY_WAIT},
    {"pthread_cond_*wait,cnd_*wait", before_condition, after_condition, IDLES},
    {"pthread_barrier_wait", before_idling, after_idling, IDLES},
};

static unsigned traits_in(const char *name)
{
    unsigned traits = strstr(name, "pthread_") == NULL ? IS_C11 : 0;

    if (strstr(name, "_rwlock_") != NULL)
        traits |= CT_LOCK_READ_WRITE | (strstr(name, "rdlock") != NULL ? READS : 0);
    else
        traits |= strstr(name, "_spin_") != NULL ? CT_LOCK_SPIN : CT_LOCK_MUTEX;
    return traits | (strstr(name, "_timed") || strstr(name, "_clock") ? HAS_TIMEOUT : 0);
}

bool ct_locks_follows(const struct ct_stack_tracer *tracer, const calltap_site *site)
{
    (void)tracer;
    return strcmp(calltap_site_domain(site), CT_LOCK_WRAPPER) == 0 &&
           calltap_site_arg_count(site) > 0 &&
           calltap_filter_match("pthread_mutex_*,pthread_rwlock_*,pthread_spin_*,mtx_*,"
                                "pthread_cond_*wait,cnd_*wait,pthread_barrier_wait,"
                                "pthread_cond_signal,pthread_cond_broadcast",
                                CT_LOCK_WRAPPER, calltap_site_name(site)) > 0;
}

bool ct_locks_select(const calltap_site *site, struct calltap_selection *selection, void *user)
{
    const char *name = calltap_site_name(site);

    for (size_t i = 0; ct_locks_follows(user, site) && i < sizeof functions / sizeof *functions;
         i++) {
        if (calltap_filter_match(functions[i].filter, CT_LOCK_WRAPPER, name) > 0) {
            *selection = (struct calltap_selection){
                functions[i].prologue, functions[i].epilogue,
                (void *)(uintptr_t)(functions[i].traits | traits_in(name))};
            return true;
        }
    }
    return false;
}
