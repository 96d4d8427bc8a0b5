/*
 * The pool of thread records.
 *
 * A thread can make traced calls after its last TLS destructor, so it never hands its record back.
 * A record is reused once the kernel says that its thread is gone.
 *
 * Records are taken inside traced calls and signal handlers, so there is no lock. The list only
 * grows, by compare-and-swap at its head, and no record is unmapped, so anyone may walk it at any
 * time. A record belongs to the thread that swapped its id into tid. While a thread looks for one,
 * ct_self is the placeholder, which is always busy: a handler or a traced mmap() on top of the
 * search is then counted, and starts no second one.
 */
#include "core/registry/thread.h"

#include "core/registry/barrier.h"
#include "core/registry/memory.h"
#include "core/registry/thread_state.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

enum {
    /* glibc stores the values of these keys in the thread itself, and allocates for later ones. */
    INLINE_KEYS = 32,
    SPARE_RECORDS = 8,
};

__thread struct ct_thread *ct_self;
struct ct_thread ct_placeholder_thread = {
    .busy = CT_BUSY_CALLBACK,
    .chain.top = &ct_placeholder_thread.chain.root,
    .chain.root.stack_mark = UINTPTR_MAX,
};

static _Atomic(struct ct_thread *) newest;
static _Atomic(struct ct_thread *) search_from; /* no free record is newer than this one */
static atomic_size_t record_count;
static atomic_size_t reap_at = SPARE_RECORDS;
static atomic_bool is_reaping;
static _Atomic uint64_t last_serial;

static _Atomic pid_t process_id;
static pthread_key_t exit_key;
static bool has_exit_key;

struct ct_thread *ct_threads(void)
{
    /* (D) pairs with (E) in add_record(). */
    return atomic_load(&newest);
}

bool ct_process_is_known(void)
{
    return getpid() == ct_load_relaxed(process_id);
}

bool ct_thread_is_alone(void)
{
    for (struct ct_thread *thread = ct_threads(); thread != NULL; thread = thread->next) {
        if (thread != ct_self && atomic_load(&thread->tid) != 0)
            return false;
    }
    return true;
}

static struct ct_thread *add_record(pid_t tid)
{
    struct ct_thread *thread = ct_pages_map(sizeof *thread);

    if (thread == NULL)
        return NULL;
    ct_chain_init(&thread->chain);
    ct_thread_state_place(thread, ct_count(record_count));
    ct_store_relaxed(thread->tid, tid);
    thread->next = ct_load_relaxed(newest);

    /* (E) pairs with (D): whoever finds the record sees it whole. */
    while (!atomic_compare_exchange_weak(&newest, &thread->next, thread))
        ;
    return thread;
}

static struct ct_thread *take_free_from(struct ct_thread *thread, pid_t tid)
{
    for (; thread != NULL; thread = thread->next) {
        pid_t nobody = 0;

        if (atomic_compare_exchange_strong(&thread->tid, &nobody, tid)) {
            ct_chain_inherit(&thread->chain);
            break;
        }
    }
    return thread;
}

static struct ct_thread *take_free_record(pid_t tid)
{
    struct ct_thread *start = atomic_load(&search_from);
    struct ct_thread *thread = take_free_from(start, tid);

    atomic_compare_exchange_strong(&search_from, &start, thread);
    return thread;
}

static bool is_gone(struct ct_thread *thread, pid_t tid)
{
    if (tgkill(ct_load_relaxed(process_id), tid, 0) == 0 || errno != ESRCH)
        return false;

    /* The kernel orders the dead thread's writes before ours; this tells C11 and TSan so. */
    (void)atomic_exchange(&thread->has_exited, false);
    return true;
}

/* Runs when the pool is twice the live threads of the last time, so O(1) for each new thread. */
static void reap(void)
{
    size_t live = 0;

    if (atomic_exchange(&is_reaping, true))
        return;
    for (struct ct_thread *thread = ct_threads(); thread != NULL; thread = thread->next) {
        pid_t tid = atomic_load(&thread->tid);

        if (tid != 0 && is_gone(thread, tid))
            atomic_store(&thread->tid, 0);
        else if (tid != 0)
            live++;
    }
    ct_store_relaxed(reap_at, 2 * live + SPARE_RECORDS);
    atomic_store(&search_from, ct_threads());
    atomic_store(&is_reaping, false);
}

static struct ct_thread *find_record(pid_t tid)
{
    struct ct_thread *thread = take_free_record(tid);

    /* From the start, since another thread may be reaping. Or each such meeting would add one. */
    if (thread == NULL && ct_load_relaxed(record_count) >= ct_load_relaxed(reap_at)) {
        reap();
        thread = take_free_from(ct_threads(), tid);
    }
    return thread != NULL ? thread : add_record(tid);
}

static void attach(void)
{
    /* A child of vfork() shares its parent's TLS, and would leave a dead thread's id in it. */
    if (!ct_process_is_known())
        return;

    struct ct_thread *thread = find_record(gettid());

    if (thread == NULL)
        return;

    /* Pairs with the fence before ct_thread_is_alone(): it sees us, or we see its new arrays. */
    atomic_thread_fence(memory_order_seq_cst);
    thread->busy = 0;
    thread->errno_address = &errno;
    thread->serial = ct_count(last_serial) + 1;
    thread->has_states = false;
    thread->passes_of = 0;
    thread->is_exiting = false;
    thread->holds_lock = false;
    thread->starting_plugin = NULL;
    ct_deferred_reset(&thread->deferred);
    thread->last_error[0] = '\0';
    ct_thread_watch_exit(thread);
    ct_signal_fence();
    ct_self = thread;
}

struct ct_thread *ct_thread_attach(void)
{
    struct ct_thread *none = NULL;
    int saved_errno = errno;

    /* A handler may have attached since the caller looked, or may do so now. */
    if (__atomic_compare_exchange_n(&ct_self, &none, &ct_placeholder_thread, false,
                                    __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
        ct_signal_fence();
        attach();
        if (ct_self == &ct_placeholder_thread)
            ct_self = NULL;
    }
    errno = saved_errno;
    return ct_self;
}

/*
 * The C library ends the unwinding of pthread_exit() just short of the outermost function. A call
 * of that one whose handle and parameters outlive the stack can still have its epilogues.
 */
static void finish_unwinding(const char *stack, size_t size)
{
    for (const calltap_call *call; (call = calltap_call_outer(NULL)) != NULL;) {
        struct calltap_handle *handle = ct_load_relaxed(call->handle);

        if (calltap_call_seems_left(call) || (size_t)((char *)handle - stack) < size ||
            (size_t)((const char *)calltap_call_stack_address(call) - stack) >= size ||
            handle->call != call)
            return;
        calltap_abi_unwind(handle);
        if (calltap_call_outer(NULL) == call)
            return;
    }
}

static void abandon_own_stack(struct ct_thread *thread)
{
    pthread_attr_t attributes;
    void *stack;
    size_t size;

    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
    if (pthread_attr_getstack(&attributes, &stack, &size) == 0) {
        finish_unwinding(stack, size);
        ct_chain_abandon_stack(thread, stack, size);
    }
    pthread_attr_destroy(&attributes);
}

static void on_thread_exit(void *record)
{
    struct ct_thread *thread = record;

    /* The program's own destructors go first: they may end calls whose handles are in TLS. */
    if (!thread->is_exiting) {
        thread->is_exiting = true;
        ct_thread_watch_exit(thread);
        return;
    }

    /* Whatever the thread was in when it exited, it is not in it now. */
    thread->busy = CT_BUSY_CALLBACK;
    ct_signal_fence();
    if (calltap_call_outer(NULL) != NULL)
        abandon_own_stack(thread);
    if (thread->has_states)
        ct_thread_state_release_own(thread);
    ct_thread_restore_busy(thread, 0);
    ct_deferred_pass_hits(thread);
    atomic_store(&thread->has_exited, true);
}

void ct_thread_watch_exit(struct ct_thread *thread)
{
    if (has_exit_key)
        pthread_setspecific(exit_key, thread);
}

void ct_threads_init(void)
{
    has_exit_key = pthread_key_create(&exit_key, on_thread_exit) == 0 && exit_key < INLINE_KEYS;
    ct_store_relaxed(process_id, getpid());
}

void ct_threads_after_fork(void)
{
    ct_store_relaxed(process_id, getpid());
    for (struct ct_thread *thread = ct_threads(); thread != NULL; thread = thread->next) {
        if (thread == ct_self) {
            ct_store_relaxed(thread->tid, gettid());
            thread->deferred.hit_count = 0; /* they are the parent's */
        } else {
            ct_chain_reset(&thread->chain);
            ct_store_relaxed(thread->tid, 0);
        }
    }
    ct_store_relaxed(search_from, ct_threads());
    ct_store_relaxed(is_reaping, false);
}
