/*
 * The end of a plug-in: disable, drain, stop, close.
 *
 * Its code must stay mapped while a callback can still run. So an unload disables its tracers, and
 * waits until they have drained and no command is running. Then it releases their thread states,
 * runs stop, destroys the tracers, and closes the file once the last of them is gone. What cannot
 * happen at once is left to a job. At exit nothing waits for long and nothing is closed.
 */
#include "core/plugin/plugin.h"

#include "core/registry/error.h"
#include "core/registry/thread.h"
#include "core/registry/tracer.h"
#include "core/registry/update.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

static calltap_tracer *next_tracer(const calltap_plugin *plugin, const calltap_tracer *tracer)
{
    struct cds_list_head *node = tracer == NULL ? ct_tracers.next : tracer->in_registry.next;

    for (; node != &ct_tracers; node = node->next) {
        calltap_tracer *candidate = cds_list_entry(node, calltap_tracer, in_registry);

        if (candidate->plugin == plugin)
            return candidate;
    }
    return NULL;
}

#define for_each_tracer(tracer, plugin) \
    for (calltap_tracer *tracer = NULL; (tracer = next_tracer(plugin, tracer)) != NULL;)

static int disable_tracers(calltap_plugin *plugin)
{
    for_each_tracer(tracer, plugin) tracer->is_leaving = tracer->is_enabled;

    int status = ct_update_disable_leaving();

    if (status < 0)
        return status;
    for_each_tracer(tracer, plugin) tracer->is_unloading = true;
    plugin->is_unloading = true;
    return 0;
}

/* Once true it stays true, because it also keeps exiting threads away from the tracers. */
static bool settle(const void *subject)
{
    const calltap_plugin *plugin = subject;

    if (plugin->commands_running > 0)
        return false;
    for_each_tracer(tracer, plugin)
    {
        if (!ct_tracer_is_idle(tracer) || tracer->lifecycle == CT_TRACER_AWAITED)
            return false;
    }
    for_each_tracer(tracer, plugin) tracer->states.is_closed = true;
    return true;
}

static bool is_pinned_by(const calltap_plugin *plugin, const struct ct_thread *thread)
{
    for_each_tracer(tracer, plugin)
    {
        if (ct_chain_pins(&thread->chain, tracer))
            return true;
    }
    return false;
}

static bool drain(calltap_plugin *plugin, const struct ct_guard *guard, int timeout_ms)
{
    if (ct_guard_is_in_callback(guard) || is_pinned_by(plugin, guard->thread))
        return false;
    return ct_lock_wait(settle, plugin, timeout_ms) == 0;
}

/* So that stop can free what they use. Another thread may take a deferred tracer first. */
static void run_last_hooks(calltap_plugin *plugin)
{
    ct_jobs_run(false);
    ct_lock_wait(settle, plugin, -1);
    for_each_tracer(tracer, plugin)
    {
        tracer->holders++;
        ct_thread_state_release_all(tracer);
        ct_tracer_let_go(tracer);
    }
}

static void stop(calltap_plugin *plugin, bool drained)
{
    if (!plugin->needs_stop)
        return;
    plugin->needs_stop = false;
    cds_list_del(&plugin->in_started);
    if (drained)
        run_last_hooks(plugin);
    if (plugin->file.descriptor->stop != NULL) {
        ct_unlock();
        plugin->file.descriptor->stop(plugin->state, drained);
        ct_deferred_pass_hits(ct_self);
        ct_lock();
    }
}

static calltap_plugin *plugin_of(struct ct_job *job)
{
    return caa_container_of(job, calltap_plugin, deferred);
}

static bool has_no_tracers(struct ct_job *job)
{
    return next_tracer(plugin_of(job), NULL) == NULL;
}

static void run_close(struct ct_job *job)
{
    ct_plugin_free(plugin_of(job));
}

/* For a plug-in that has settled. Its file stays open until its tracers' release hooks have run. */
static void finish(calltap_plugin *plugin)
{
    if (plugin->is_left_to_exit)
        return;
    stop(plugin, true);
    for_each_tracer(tracer, plugin)
    {
        if (tracer->lifecycle == CT_TRACER_ALIVE)
            ct_tracer_defer(tracer, NULL);
    }
    plugin->deferred =
        (struct ct_job){.is_unload = true, .is_ready = has_no_tracers, .run = run_close};
    ct_jobs_defer(&plugin->deferred);
    ct_jobs_run(true);
}

static bool has_settled(struct ct_job *job)
{
    return settle(plugin_of(job));
}

static void run_finish(struct ct_job *job)
{
    finish(plugin_of(job));
}

int ct_plugin_unload(calltap_plugin *plugin, const struct ct_guard *guard, int timeout_ms)
{
    int status = disable_tracers(plugin);

    if (status < 0)
        return status;
    if (drain(plugin, guard, timeout_ms)) {
        finish(plugin);
        return 0;
    }
    if (plugin->needs_stop && plugin->features.draining != NULL)
        plugin->features.draining(plugin->state);
    plugin->deferred =
        (struct ct_job){.is_unload = true, .is_ready = has_settled, .run = run_finish};
    ct_jobs_defer(&plugin->deferred);
    return calltap_fail(-EINPROGRESS, "plug-in '%s' is draining, and unloads when its calls end",
                        plugin->file.descriptor->name);
}

int calltap_plugin_unload(calltap_plugin *plugin, int timeout_ms)
{
    struct ct_guard guard;
    int status = ct_guard_begin(&guard);

    if (status < 0)
        return status;
    if (plugin == NULL)
        return ct_guard_end_with_unloads(&guard, calltap_fail(-EINVAL, "the plug-in is NULL"));
    return ct_guard_end_with_unloads(&guard, ct_plugin_unload(plugin, &guard, timeout_ms));
}

static bool goes_by_name(const calltap_plugin *plugin)
{
    return plugin->owner == CT_OWNER_NONE || plugin->owner == CT_OWNER_COMMAND;
}

calltap_plugin *ct_plugin_find(const char *name, bool must_take_commands)
{
    calltap_plugin *plugin;

    cds_list_for_each_entry(plugin, &ct_started_plugins, in_started) {
        if (goes_by_name(plugin) && !plugin->is_unloading &&
            (!must_take_commands || plugin->features.command != NULL) &&
            strcmp(ct_plugin_name(plugin), name) == 0)
            return plugin;
    }
    calltap_fail(-ENOENT, "no plug-in '%s' is running that the environment or 'load' started",
                 name);
    return NULL;
}

static calltap_plugin *find_commands(void)
{
    calltap_plugin *plugin;

    cds_list_for_each_entry(plugin, &ct_started_plugins, in_started) {
        if (plugin->owner == CT_OWNER_COMMAND && !plugin->is_unloading)
            return plugin;
    }
    return NULL;
}

int ct_plugin_unload_named(const char *name, int timeout_ms, struct ct_plugin_remains *remains)
{
    struct ct_guard guard;
    int status = ct_guard_begin(&guard);

    if (status < 0)
        return status;

    calltap_plugin *plugin = name != NULL ? ct_plugin_find(name, false) : find_commands();

    if (plugin == NULL)
        return ct_guard_end(&guard, -ENOENT);

    const struct ct_plugin_remains its_remains = {plugin->owner, plugin->instrumentation};

    status = ct_plugin_unload(plugin, &guard, timeout_ms);
    if (status == 0 || status == -EINPROGRESS)
        *remains = its_remains;
    return ct_guard_end(&guard, status);
}

bool ct_plugins_are_draining(void)
{
    struct ct_guard guard;
    calltap_plugin *plugin;
    bool is_any_draining = false;

    if (ct_guard_begin(&guard) < 0)
        return false;
    cds_list_for_each_entry(plugin, &ct_started_plugins, in_started)
        is_any_draining |= plugin->is_unloading && goes_by_name(plugin);
    ct_guard_end_without_jobs(&guard);
    return is_any_draining;
}

/* By their tracers, so that one which another thread was still starting is found too. */
static calltap_plugin *find_leased(void)
{
    calltap_tracer *tracer;

    cds_list_for_each_entry(tracer, &ct_tracers, in_registry) {
        if (tracer->plugin != NULL && tracer->plugin->owner == CT_OWNER_LEASE &&
            !tracer->plugin->is_unloading)
            return tracer->plugin;
    }
    return NULL;
}

void ct_plugins_end_leases(void)
{
    struct ct_guard guard;

    if (ct_guard_begin(&guard) < 0)
        return;
    for (calltap_plugin *plugin; (plugin = find_leased()) != NULL;) {
        plugin->owner = CT_OWNER_PROGRAM;
        ct_plugin_unload(plugin, &guard, CT_GRACE_MS);
    }
    ct_guard_end_with_unloads(&guard, 0);
}

static calltap_plugin *find_started(const struct calltap_plugin_descriptor *descriptor,
                                    bool with_built_in)
{
    calltap_plugin *plugin;

    cds_list_for_each_entry(plugin, &ct_started_plugins, in_started) {
        if ((descriptor == NULL || plugin->file.descriptor == descriptor) &&
            (with_built_in || plugin->file.library != NULL))
            return plugin;
    }
    return NULL;
}

static void stop_all(const struct calltap_plugin_descriptor *descriptor, bool with_built_in)
{
    struct ct_guard guard;
    calltap_plugin *plugin;

    if (ct_guard_begin_unasked(&guard) < 0)
        return;
    while ((plugin = find_started(descriptor, with_built_in)) != NULL) {
        plugin->is_left_to_exit = true;
        stop(plugin, disable_tracers(plugin) == 0 && drain(plugin, &guard, CT_GRACE_MS));
    }
    ct_guard_end_without_jobs(&guard);
}

void ct_plugins_stop_at_exit(void *descriptor)
{
    stop_all(descriptor, true);
}

/*
 * Programs call _exit() from signal handlers and after vfork(), where a stop function could
 * deadlock or would stop the parent's plug-in. A handler shows by the signal that it blocks. The
 * built-in tracers have nothing to say at the end that they have not said already.
 */
void calltap_abi_exiting(void)
{
    sigset_t blocked;

    sigemptyset(&blocked);
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    if (sigisemptyset(&blocked) && ct_process_is_known() && (ct_self == NULL || !ct_self->busy))
        stop_all(NULL, false);
}
