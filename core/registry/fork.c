/*
 * Keeping the registry usable in the children of fork() and clone().
 *
 * fork() runs our handlers, which hold the lock across it and then let each tracer start afresh in
 * the child. _Fork() and a raw clone() run none, and the child would go on writing into what it
 * shares with its parent, such as a trace. But the kernel zeroes one page of ours in every child.
 * Each call tests a word of that page, so the child's first traced call takes the slow path, and
 * does the handlers' work there.
 *
 * A child of clone() that shares our memory cannot have a record of its own. Its calls run
 * untraced and are counted. One with a TLS block of its own making shows by the block's first word,
 * before anything else in it is touched. One that borrows its parent's TLS while the parent runs
 * shows only by its thread id, which is asked once the preloaded part has seen such a clone().
 */
#include "core/registry/fork.h"

#include "base/at_fork.h"
#include "core/registry/lock.h"
#include "core/registry/thread.h"
#include "core/registry/tracer.h"

#include <calltap/detail/preload.h>

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

struct ct_process_page ct_process_page;
atomic_bool ct_is_one_of_several;

/* Under the lock, which the forking thread holds from before the fork to after it. */
static struct ct_guard forking;

static void set_up_page(void)
{
    atomic_store(&ct_process_page.is_set_up, true);
    atomic_store(&ct_process_page.fast_path_mask, UINTPTR_MAX);
}

/*
 * The thread stays busy across the fork. Else the program's own child handlers could reach a
 * tracer before its fork hook has run, and write to what it still shares with the parent.
 */
static void before_fork(void)
{
    struct ct_guard guard;

    if (ct_self != NULL && ct_self->holds_lock) {
        ct_self->nested_forks++;
        return;
    }
    if (ct_guard_begin_unasked(&guard) < 0) {
        ct_guard_begin_unlocked(&guard);
        ct_lock();
    }
    forking = guard;
}

static bool is_nested_fork(void)
{
    return ct_self != NULL && ct_self->nested_forks > 0;
}

static void after_fork(void)
{
    ct_is_one_of_several = true;
    if (is_nested_fork()) {
        ct_self->nested_forks--;
        return;
    }

    struct ct_guard guard = forking;

    guard.saved_errno = errno;
    ct_guard_end_without_jobs(&guard);
}

static void in_child(void)
{
    int saved_errno = errno;

    ct_threads_after_fork();
    if (!is_nested_fork())
        ct_tracers_after_fork();
    set_up_page();
    errno = saved_errno;
    after_fork();
}

static void add_foreign_calls(uint64_t count)
{
    atomic_fetch_add(&ct_placeholder_thread.lost_calls, count);
    atomic_fetch_add(&ct_placeholder_thread.foreign_calls, count);
}

/* Only the thread that was cloned knows which record is its own; it is the child's main thread. */
void ct_fork_catch_up(void)
{
    if (atomic_load(&ct_process_page.is_set_up) || ct_threads() == NULL ||
        (ct_self != NULL && ct_self->busy) || gettid() != getpid() ||
        atomic_exchange(&ct_process_page.is_catching_up, true))
        return;

    /* The thread that held it was not cloned, and may have left anything half done. */
    if (!ct_lock_is_free())
        return;

    /* A tracer takes what was counted before its fork hook to be the parent's. */
    uint64_t missed_calls = atomic_load(&ct_process_page.missed_calls);

    add_foreign_calls(-missed_calls);
    ct_threads_after_fork();
    before_fork();
    in_child();
    add_foreign_calls(missed_calls);
}

bool ct_fork_admits_caller(void)
{
    if (ct_tls_word() == 0)
        return false;
    ct_fork_catch_up();
    if (atomic_load(&ct_process_page.has_shared_tls))
        return ct_self == NULL || ct_load_relaxed(ct_self->tid) == gettid();
    if (atomic_load(&ct_process_page.is_set_up) || (ct_self != NULL && ct_self->busy))
        return true;
    ct_count(ct_process_page.missed_calls);
    return false;
}

void calltap_private_sharing_tls(void)
{
    ct_thread_get();
    atomic_store(&ct_process_page.has_shared_tls, true);
    atomic_store(&ct_process_page.fast_path_mask, 0);
}

void calltap_private_spawning(void)
{
    ct_is_one_of_several = true;
}

void ct_fork_init(void)
{
    madvise(&ct_process_page, sizeof ct_process_page, MADV_WIPEONFORK);
    set_up_page();
    ct_at_fork(before_fork, after_fork, in_child);
}
