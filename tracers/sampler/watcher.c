/*
 * A thread that finds new threads, for a process without the preloaded part. It lives while any
 * sampler exists, and opens a file only when the number of threads has changed.
 */
#include "tracers/sampler/state.h"

#include "base/at_fork.h"
#include "base/tasks.h"
#include "tracers/recorder/clock.h"
#include "tracers/unwind/valgrind.h"

#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SHORTEST_PAUSE_NS = 10000000,
    PAUSE_PER_WORK = 100,
    END_PAUSE_NS = 500000,
    END_PAUSES = 4000,
    EXIT_PAUSES = 200,
};

/* Under the sampler's lock. */
static unsigned users;
static pid_t running_in; /* or 0. A child has its parent's at first, but not the thread */
static _Atomic pid_t watcher;

static bool is_running(void)
{
    return running_in == getpid();
}

/* Return whether to go on. */
static bool look(void)
{
    ct_handler_check();

    struct ct_sampler *sampler = ct_sampler_lock();
    bool goes_on = users > 0 && !ct_tasks_have_ended();

    if (!goes_on)
        running_in = 0;
    if (sampler != NULL)
        ct_targets_update(sampler);
    ct_sampler_unlock();
    return goes_on;
}

/* Past the probes on the C library's waits. */
static void pause_for(uint64_t ns)
{
    syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &(struct timespec){0, (long)ns}, NULL);
}

static void *watch(void *unused)
{
    prctl(PR_SET_NAME, "calltap-sample");
    watcher = gettid();
    for (uint64_t start_ns = ct_clock_read_ns(CLOCK_THREAD_CPUTIME_ID); look();) {
        uint64_t pause_ns = (ct_clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) * PAUSE_PER_WORK;

        pause_ns = pause_ns < SHORTEST_PAUSE_NS ? SHORTEST_PAUSE_NS : pause_ns;
        pause_for(pause_ns < CT_NS_PER_SECOND ? pause_ns : CT_NS_PER_SECOND - 1);
        start_ns = ct_clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    }
    return unused;
}

static int start_thread(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    sigset_t all;

    sigfillset(&all);
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);

    int error = pthread_attr_setsigmask_np(&attributes, &all)
                    ?: pthread_create(&thread, &attributes, watch, NULL);

    pthread_attr_destroy(&attributes);
    if (error == 0)
        return 0;
    ct_sampler_lock();
    running_in = 0;
    ct_sampler_unlock();
    return calltap_fail(-error, "cannot start the thread that finds new threads");
}

static void start_in_child(void)
{
    if (users == 0 || is_running())
        return;
    running_in = getpid();
    if (start_thread() < 0)
        calltap_warn("%s", calltap_last_error());
}

int ct_watcher_acquire(void)
{
    static atomic_bool watches_forks;

    ct_sampler_lock();

    bool is_needed = !is_running() && &calltap_private_preloaded == NULL && !ct_is_under_valgrind();

    users++;
    if (is_needed)
        running_in = getpid();
    ct_sampler_unlock();

    int status = is_needed ? start_thread() : 0;

    /* Only now, after a malloc(): a host's allocator must be unlocked before our handler runs. */
    if (is_needed && !atomic_exchange(&watches_forks, true))
        ct_at_fork(NULL, NULL, start_in_child);
    return status;
}

void ct_watcher_release(void)
{
    ct_sampler_lock();
    users--;
    ct_sampler_unlock();
}

/* Its exit may need a lock that the caller holds, so that part gets little patience. */
void ct_watcher_await_end(void)
{
    for (int pauses = 0, exit_pauses = 0; pauses < END_PAUSES && exit_pauses < EXIT_PAUSES;
         pauses++) {
        ct_sampler_lock();

        bool is_ending =
            users == 0 && (is_running() || (watcher != 0 && tgkill(getpid(), watcher, 0) == 0));

        exit_pauses += !is_running();
        ct_sampler_unlock();
        if (!is_ending)
            return;
        pause_for(END_PAUSE_NS);
    }
}
