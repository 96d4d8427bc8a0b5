/*
 * Starting the control threads, also in a forked child, and the worker's loop.
 *
 * The worker starts the listener and outlives it. They share one work item, handed over and back by
 * two semaphores, so only one of them uses it at a time. Between items the worker finishes the
 * unloads that have drained, since the program may never call calltap again.
 *
 * Both threads block the program's signals and count as inside calltap, so the program neither
 * loses a signal to them nor sees their calls in its trace. fork() copies neither: the child starts
 * its own, and ends the leases that it inherited, whose clients are its parent's.
 */
#include "core/control/server.h"

#include "base/at_fork.h"
#include "core/control/endpoint.h"
#include "core/control/work.h"
#include "core/plugin/plugin.h"
#include "core/registry/error.h"
#include "core/registry/lock.h"
#include "core/registry/thread.h"

#include <calltap/control.h>

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum {
    COLLECT_INTERVAL_NS = 250000000,
    NS_PER_SECOND = 1000000000,
};

static atomic_bool is_started;
static sem_t has_opened;
static int open_status;
static char open_error[CT_MAX_MESSAGE];

static sem_t has_work_item;
static sem_t is_work_done;
static struct ct_work_item *work_item; /* NULL tells the worker to end */

static void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        ;
}

void ct_worker_do(struct ct_work_item *given)
{
    work_item = given;
    sem_post(&has_work_item);
    wait_for(&is_work_done);
}

static void finish_opening(int status)
{
    open_status = status;
    snprintf(open_error, sizeof open_error, "%s", calltap_last_error());
    sem_post(&has_opened);
}

/* With wrappers loaded, the listener's own calls would otherwise show as the program's. */
static void *run_listener(void *unused)
{
    struct ct_guard guard;

    ct_guard_begin_unlocked(&guard);
    prctl(PR_SET_NAME, "calltap-listen");

    int fd = close_range(0, ~0U, CLOSE_RANGE_UNSHARE) == 0
                 ? ct_endpoint_open()
                 : calltap_fail(-errno, "close_range(), which needs Linux 5.9, failed: %m");

    finish_opening(fd < 0 ? fd : 0);
    if (fd >= 0)
        ct_listen(fd);
    work_item = NULL;
    sem_post(&has_work_item);
    return unused;
}

static void do_work(void)
{
    FILE *reply = work_item->request == NULL
                      ? NULL
                      : open_memstream(&work_item->reply, &work_item->reply_size);
    struct ct_client client = {0};

    ct_work_begin();
    if (work_item->request == NULL)
        calltap_plugin_unload(work_item->lease, CT_GRACE_MS);
    if (reply != NULL) {
        ct_request_serve(work_item->request, reply, &client);
        work_item->lease = client.leases[0];
        fclose(reply);
    }
    ct_work_end();
}

static bool await_work(void)
{
    struct timespec deadline;

    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += (deadline.tv_nsec + COLLECT_INTERVAL_NS) / NS_PER_SECOND;
    deadline.tv_nsec = (deadline.tv_nsec + COLLECT_INTERVAL_NS) % NS_PER_SECOND;
    return sem_clockwait(&has_work_item, CLOCK_MONOTONIC, &deadline) == 0;
}

/* It ends last, so that exit() then runs with the program's descriptors. */
static void *run_worker(void *unused)
{
    struct ct_guard guard;
    pthread_t listener;

    ct_guard_begin_unlocked(&guard);
    prctl(PR_SET_NAME, "calltap-work");

    int error = pthread_create(&listener, NULL, run_listener, NULL);

    if (error != 0) {
        finish_opening(calltap_fail(-error, "cannot start a thread"));
        return unused;
    }
    ct_plugins_end_leases();
    for (bool has_work; !(has_work = await_work()) || work_item != NULL;) {
        ct_jobs_collect();
        if (has_work) {
            do_work();
            sem_post(&is_work_done);
        }
    }
    pthread_join(listener, NULL);
    return unused;
}

int ct_control_thread_start(void *(*run)(void *argument), void *argument)
{
    pthread_attr_t attributes;
    pthread_t thread;
    sigset_t all;

    sigfillset(&all);
    sigdelset(&all, SIGBUS); /* which would kill, were it blocked when a trace is truncated */
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);

    int error = pthread_attr_setsigmask_np(&attributes, &all)
                    ?: pthread_create(&thread, &attributes, run, argument);

    pthread_attr_destroy(&attributes);
    return error == 0 ? 0 : calltap_fail(-error, "cannot start a thread");
}

static int start_threads(void)
{
    sem_init(&has_opened, 0, 0);
    sem_init(&has_work_item, 0, 0);
    sem_init(&is_work_done, 0, 0);

    int status = ct_control_thread_start(run_worker, NULL);

    if (status < 0)
        return status;

    /* Until then the listener shares the program's descriptors, and could close or keep one. */
    wait_for(&has_opened);
    return open_status < 0 ? ct_fail_unformatted(open_status, open_error) : 0;
}

static void start_in_child(void)
{
    struct ct_guard guard;

    ct_guard_begin_unlocked(&guard);
    ct_work_after_fork();
    if (is_started && start_threads() < 0)
        calltap_warn("process %d cannot be controlled: %s", getpid(), calltap_last_error());
    ct_guard_end_unlocked(&guard);
}

int calltap_control_start(void)
{
    static atomic_bool watches_forks;
    struct ct_guard guard;

    ct_guard_begin_unlocked(&guard);

    int status = atomic_exchange(&is_started, true) ? 0 : start_threads();

    /* Only now, after a malloc(): a host's allocator must be unlocked before our handler runs. */
    if (status == 0 && !atomic_exchange(&watches_forks, true))
        ct_at_fork(NULL, NULL, start_in_child);
    if (status < 0)
        is_started = false;
    ct_guard_end_unlocked(&guard);
    return status;
}
