/*
 * The tracer state machine.
 *
 * The state is not stored. A tracer is enabled if is_enabled says so, else draining while any array
 * names it, else disabled. The count of arrays falls only when a scan frees one, so whoever asks
 * for the state runs a scan first. Callbacks read a tracer with no lock, so its settings change
 * only while it is disabled.
 *
 * An enable builds every new array before it publishes one, so a failure changes nothing. Waits and
 * release hooks drop the lock, and count as holders meanwhile. A tracer is freed only when it is
 * idle: not enabled, in no array, and with no holder. A wait that the calling thread's own open
 * call would make endless is refused.
 */
#include "core/registry/tracer.h"

#include "core/plugin/plugin.h"
#include "core/registry/error.h"
#include "core/registry/memory.h"
#include "core/registry/optional.h"
#include "core/registry/reclaim.h"
#include "core/registry/sized.h"
#include "core/registry/subscription.h"
#include "core/registry/thread.h"
#include "core/registry/update.h"

#include <errno.h>
#include <string.h>

CDS_LIST_HEAD(ct_tracers);

static int begin(const calltap_tracer *tracer, struct ct_guard *guard)
{
    int status = ct_guard_begin(guard);

    if (status == 0 && tracer == NULL) {
        ct_guard_end(guard, calltap_fail(-EINVAL, "the tracer is NULL"));
        return -EINVAL;
    }
    return status;
}

static int check_alive(const calltap_tracer *tracer)
{
    if (tracer->lifecycle != CT_TRACER_ALIVE)
        return calltap_fail(-EINVAL, "tracer '%s' is being destroyed", tracer->name);
    return 0;
}

static int check_not_enabled(const calltap_tracer *tracer)
{
    if (tracer->is_enabled)
        return calltap_fail(-EBUSY, "tracer '%s' is enabled; disable it first", tracer->name);
    return 0;
}

static int check_disabled(const calltap_tracer *tracer)
{
    int status = check_alive(tracer);

    if (status == 0)
        status = check_not_enabled(tracer);
    ct_reclaim();
    if (status == 0 && tracer->array_count > 0)
        return calltap_fail(-EBUSY, "tracer '%s' is still draining; wait for it first",
                            tracer->name);
    return status;
}

int ct_tracer_begin_change(calltap_tracer *tracer, struct ct_guard *guard)
{
    int status = begin(tracer, guard);

    if (status < 0)
        return status;
    status = check_disabled(tracer);
    return status < 0 ? ct_guard_end(guard, status) : 0;
}

int calltap_tracer_create(const char *name, void *user, calltap_tracer **out)
{
    static uint64_t last_serial;
    struct ct_guard guard;
    int status = ct_guard_begin(&guard);

    if (status < 0)
        return status;
    if (name == NULL || *name == '\0' || out == NULL) {
        status = calltap_fail(-EINVAL, "a tracer needs a name and a place for its handle");
        return ct_guard_end(&guard, status);
    }

    calltap_tracer *tracer = ct_alloc(sizeof *tracer + strlen(name) + 1);

    if (tracer == NULL)
        return ct_guard_end(&guard, ct_fail_memory("a tracer"));
    memcpy(tracer->name, name, strlen(name) + 1);
    tracer->user = user;
    tracer->serial = ++last_serial;
    CDS_INIT_LIST_HEAD(&tracer->subscriptions);
    cds_list_add_tail(&tracer->in_registry, &ct_tracers);
    if (guard.thread->starting_plugin != NULL)
        ct_plugin_adopt(guard.thread->starting_plugin, tracer);
    *out = tracer;
    return ct_guard_end(&guard, 0);
}

int calltap_tracer_set_priority(calltap_tracer *tracer, int priority)
{
    struct ct_guard guard;
    int status = ct_tracer_begin_change(tracer, &guard);

    if (status < 0)
        return status;
    tracer->priority = priority;
    return ct_guard_end(&guard, 0);
}

int calltap_tracer_ignore_filter(calltap_tracer *tracer)
{
    struct ct_guard guard;
    int status = ct_tracer_begin_change(tracer, &guard);

    if (status < 0)
        return status;
    tracer->confinement = NULL;
    return ct_guard_end(&guard, 0);
}

int calltap_tracer_set_hooks(calltap_tracer *tracer, const struct calltap_hooks *hooks)
{
    struct ct_guard guard;
    int status = ct_tracer_begin_change(tracer, &guard);

    return status < 0 ? status
                      : ct_guard_end(&guard, ct_sized_copy(&tracer->hooks, sizeof tracer->hooks,
                                                           hooks, "calltap_hooks"));
}

int calltap_tracer_set_left_hook(calltap_tracer *tracer, calltap_callback *hook)
{
    struct ct_guard guard;
    int status = ct_tracer_begin_change(tracer, &guard);

    if (status < 0)
        return status;
    tracer->left_hook = hook;
    return ct_guard_end(&guard, 0);
}

static int run_enable_hook(calltap_tracer *tracer)
{
    if (tracer->hooks.enable == NULL)
        return 0;
    calltap_fail(0, "the enable hook of tracer '%s' failed", tracer->name);

    int status = tracer->hooks.enable(tracer->user);

    return status < 0 ? status : 0;
}

static int enable(calltap_tracer *tracer)
{
    int status = check_alive(tracer);

    if (status < 0 || tracer->is_enabled)
        return status;
    if (tracer->is_unloading)
        return calltap_fail(-EINVAL, "the plug-in of tracer '%s' is being unloaded", tracer->name);
    status = ct_update_prepare_enable(tracer);
    if (status < 0)
        return status;
    status = run_enable_hook(tracer);
    if (status < 0) {
        ct_update_discard();
        return status;
    }
    ct_update_commit_enable(tracer);
    return 0;
}

int calltap_tracer_enable(calltap_tracer *tracer)
{
    struct ct_guard guard;
    int status = begin(tracer, &guard);

    if (status < 0)
        return status;
    ct_optional_explain_copies();
    return ct_guard_end(&guard, enable(tracer));
}

static int disable(calltap_tracer *tracer)
{
    tracer->is_leaving = tracer->is_enabled;
    return tracer->is_leaving ? ct_update_disable_leaving() : 0;
}

int calltap_tracer_disable(calltap_tracer *tracer)
{
    struct ct_guard guard;
    int status = begin(tracer, &guard);

    return status < 0 ? status : ct_guard_end(&guard, disable(tracer));
}

int ct_tracers_switch(const char *name, bool is_on)
{
    struct ct_guard guard;
    calltap_tracer *tracer;
    bool is_found = false;
    int status = ct_guard_begin(&guard);

    if (status < 0)
        return status;
    cds_list_for_each_entry(tracer, &ct_tracers, in_registry) {
        if (status == 0 && !tracer->is_unloading && tracer->lifecycle == CT_TRACER_ALIVE &&
            *name != '\0' &&
            (strcmp(tracer->name, name) == 0 ||
             strcmp(ct_plugin_name(tracer->plugin), name) == 0)) {
            is_found = true;
            status = is_on ? enable(tracer) : disable(tracer);
        }
    }
    if (!is_found)
        status = calltap_fail(-ENOENT, "there is no tracer '%s'; 'status' lists them", name);
    return ct_guard_end(&guard, status);
}

int calltap_tracer_state(calltap_tracer *tracer)
{
    struct ct_guard guard;
    int status = begin(tracer, &guard);

    if (status < 0)
        return status;
    ct_reclaim();
    if (tracer->is_enabled)
        return ct_guard_end(&guard, CALLTAP_STATE_ENABLED);
    if (tracer->array_count > 0)
        return ct_guard_end(&guard, CALLTAP_STATE_DRAINING);
    return ct_guard_end(&guard, CALLTAP_STATE_DISABLED);
}

bool ct_tracer_is_idle(const calltap_tracer *tracer)
{
    return !tracer->is_enabled && tracer->array_count == 0 && tracer->holders == 0;
}

static bool is_idle(const void *tracer)
{
    return ct_tracer_is_idle(tracer);
}

static bool has_stopped_draining(const void *subject)
{
    const calltap_tracer *tracer = subject;

    return tracer->is_enabled || tracer->array_count == 0;
}

/* Refuse a wait that could never end, or that another thread's callback could be waiting on. */
static int check_may_wait(const calltap_tracer *tracer, const struct ct_guard *guard,
                          bool would_block)
{
    if (ct_chain_pins(&guard->thread->chain, tracer))
        return calltap_fail(-EDEADLK,
                            "this thread is inside a call that tracer '%s' traces, so it cannot "
                            "wait for it; calltap_tracer_destroy_later() does not wait",
                            tracer->name);
    if (would_block && ct_guard_is_in_callback(guard))
        return calltap_fail(-EDEADLK,
                            "a callback cannot wait for tracer '%s'; "
                            "calltap_tracer_destroy_later() does not wait",
                            tracer->name);
    return 0;
}

static int wait_until_drained(calltap_tracer *tracer, const struct ct_guard *guard, int timeout_ms)
{
    int status = check_not_enabled(tracer);

    ct_reclaim();
    if (status == 0)
        status = check_may_wait(tracer, guard, tracer->array_count > 0 && timeout_ms != 0);
    if (status < 0)
        return status;
    tracer->holders++;
    status = ct_lock_wait(has_stopped_draining, tracer, timeout_ms);
    ct_tracer_let_go(tracer);
    if (status < 0)
        return calltap_fail(status, "tracer '%s' still has open calls after %d ms", tracer->name,
                            timeout_ms);
    return check_not_enabled(tracer);
}

int calltap_tracer_wait(calltap_tracer *tracer, int timeout_ms)
{
    struct ct_guard guard;
    int status = begin(tracer, &guard);

    if (status < 0)
        return status;
    return ct_guard_end(&guard, wait_until_drained(tracer, &guard, timeout_ms));
}

/* For an idle tracer. Drops the lock to run its hooks. */
static void free_tracer(calltap_tracer *tracer)
{
    tracer->holders++;
    ct_thread_state_release_all(tracer);
    if (tracer->release != NULL) {
        ct_unlock();
        tracer->release(tracer->user);
        ct_lock();
    }
    cds_list_del(&tracer->in_registry);
    ct_subscriptions_free(tracer);
    ct_free(tracer);
}

static int check_may_destroy(const calltap_tracer *tracer)
{
    int status = check_alive(tracer);

    return status < 0 ? status : check_not_enabled(tracer);
}

static int destroy(calltap_tracer *tracer, const struct ct_guard *guard)
{
    int status = check_may_destroy(tracer);

    ct_reclaim();
    if (status == 0)
        status = check_may_wait(tracer, guard, !ct_tracer_is_idle(tracer));
    if (status < 0)
        return status;
    tracer->lifecycle = CT_TRACER_AWAITED;
    ct_lock_wait(is_idle, tracer, -1);
    free_tracer(tracer);
    return 0;
}

int calltap_tracer_destroy(calltap_tracer *tracer)
{
    struct ct_guard guard;
    int status = begin(tracer, &guard);

    return status < 0 ? status : ct_guard_end(&guard, destroy(tracer, &guard));
}

static bool deferred_is_ready(struct ct_job *job)
{
    return ct_tracer_is_idle(caa_container_of(job, calltap_tracer, deferred));
}

static void run_deferred(struct ct_job *job)
{
    free_tracer(caa_container_of(job, calltap_tracer, deferred));
}

void ct_tracer_defer(calltap_tracer *tracer, void (*release)(void *user))
{
    tracer->lifecycle = CT_TRACER_DEFERRED;
    tracer->release = release;
    tracer->deferred = (struct ct_job){.is_ready = deferred_is_ready, .run = run_deferred};
    ct_jobs_defer(&tracer->deferred);
}

int calltap_tracer_destroy_later(calltap_tracer *tracer, void (*release)(void *user))
{
    struct ct_guard guard;
    int status = begin(tracer, &guard);

    if (status < 0)
        return status;
    status = check_may_destroy(tracer);
    if (status == 0)
        ct_tracer_defer(tracer, release);
    return ct_guard_end(&guard, status);
}

void ct_tracers_after_fork(void)
{
    calltap_tracer *tracer;

    ct_plugins_after_fork();
    cds_list_for_each_entry(tracer, &ct_tracers, in_registry) {
        /* The threads that were waiting for it are gone. */
        tracer->holders = 0;
        if (tracer->lifecycle == CT_TRACER_AWAITED)
            tracer->lifecycle = CT_TRACER_ALIVE;

        void *own_state = ct_thread_state_after_fork(tracer);

        if (tracer->hooks.fork_child != NULL && !tracer->states.is_closed)
            tracer->hooks.fork_child(own_state, tracer->user);
    }
}
