/* What all registry functions share: the registry lock, waiting, and work put off until drained. */
#include "core/control.h"

#include "core/error.h"
#include "core/fork.h"
#include "core/reclaim.h"
#include "core/thread.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <time.h>

enum {
    NS_PER_MS = 1000000,
    NS_PER_SECOND = 1000000000,
    FIRST_PAUSE_NS = 10000,
    LONGEST_PAUSE_NS = 4 * NS_PER_MS,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sigset_t holders_mask;
static CDS_LIST_HEAD(jobs);

/* No handler runs on top of the lock, so none can fork, exit or jump away with it half taken. */
void ct_lock(void)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t blocked;
    sigset_t old_mask;

    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &old_mask);
    pthread_mutex_lock(&lock);
    holders_mask = old_mask;
    if (ct_self != NULL)
        ct_self->holds_lock = true;
}

void ct_unlock(void)
{
    sigset_t old_mask = holders_mask;

    if (ct_self != NULL)
        ct_self->holds_lock = false;
    pthread_mutex_unlock(&lock);
    pthread_sigmask(SIG_SETMASK, &old_mask, NULL);
}

static void init(void)
{
    ct_threads_init();
    ct_errors_init();
    ct_fork_init();
}

void ct_control_begin_quietly(struct ct_control *control)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    control->saved_errno = errno;
    if (ct_self == NULL)
        pthread_once(&once, init);
    control->thread = ct_thread_get();
    if (control->thread == &ct_newcomer)
        control->thread = NULL;
    if (control->thread != NULL)
        control->was_busy = ct_thread_set_busy(control->thread, CT_BUSY_CONTROL);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &control->cancel_state);
}

void ct_control_end_quietly(struct ct_control *control)
{
    if (control->thread != NULL)
        ct_thread_restore_busy(control->thread, control->was_busy);
    errno = control->saved_errno;
    pthread_setcancelstate(control->cancel_state, NULL);
}

int ct_control_begin(struct ct_control *control)
{
    int status = 0;

    ct_control_begin_quietly(control);
    if (control->thread == NULL)
        status = -ENOMEM;
    else if (control->thread->holds_lock)
        status = calltap_fail(-EDEADLK, "a selector or hook cannot call a registry function");

    if (status == 0)
        ct_lock();
    else
        ct_control_end_quietly(control);
    return status;
}

bool ct_control_is_in_callback(const struct ct_control *control)
{
    return control->was_busy & CT_BUSY_CALLBACK;
}

void ct_control_defer(struct ct_job *job)
{
    cds_list_add_tail(&job->node, &jobs);
}

static struct ct_job *take_ready_job(bool with_unloads)
{
    struct ct_job *job;

    cds_list_for_each_entry(job, &jobs, node) {
        if ((with_unloads || !job->is_unload) && job->is_ready(job)) {
            cds_list_del(&job->node);
            return job;
        }
    }
    return NULL;
}

void ct_control_run_jobs(bool with_unloads)
{
    struct ct_job *job = take_ready_job(with_unloads);
    char own_error[CT_MAX_MESSAGE];

    if (job == NULL)
        return;
    memcpy(own_error, ct_self->last_error, sizeof own_error);
    for (; job != NULL; job = take_ready_job(with_unloads))
        job->run(job);
    memcpy(ct_self->last_error, own_error, sizeof own_error);
}

void ct_control_end_without_jobs(struct ct_control *control)
{
    ct_unlock();
    ct_control_end_quietly(control);
}

static int end(struct ct_control *control, int status, bool with_unloads)
{
    ct_reclaim();
    if (!control->was_busy)
        ct_control_run_jobs(with_unloads);
    ct_control_end_without_jobs(control);
    return status;
}

int ct_control_end(struct ct_control *control, int status)
{
    return end(control, status, false);
}

int ct_control_end_with_unloads(struct ct_control *control, int status)
{
    return end(control, status, true);
}

static int64_t now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

/* Callers only clear their pins and wake nobody, so that a call costs no more than it must. */
int ct_control_wait(bool (*is_done)(const void *subject), const void *subject, int timeout_ms)
{
    int64_t deadline = timeout_ms < 0 ? INT64_MAX : now_ns() + (int64_t)timeout_ms * NS_PER_MS;

    for (int64_t pause = FIRST_PAUSE_NS;; pause = pause < LONGEST_PAUSE_NS ? 2 * pause : pause) {
        ct_reclaim();
        if (is_done(subject))
            return 0;

        int64_t left = deadline - now_ns();

        if (left <= 0)
            return -ETIMEDOUT;
        ct_unlock();
        nanosleep(&(struct timespec){.tv_nsec = pause < left ? pause : left}, NULL);
        ct_lock();
    }
}

int calltap_collect(void)
{
    struct ct_control control;
    int status = ct_control_begin(&control);

    return status < 0 ? status : ct_control_end_with_unloads(&control, 0);
}

void ct_control_collect(void)
{
    struct ct_control control;

    if (ct_control_begin(&control) < 0)
        return;
    ct_reclaim();
    ct_control_run_jobs(true);
    ct_control_end_without_jobs(&control);
}
