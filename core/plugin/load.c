/* The start of a plug-in: open its file, check its options, and run it. */
#include "core/plugin/plugin.h"

#include "core/registry/error.h"
#include "core/registry/memory.h"
#include "core/registry/thread.h"
#include "core/registry/tracer.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

int __cxa_atexit(void (*function)(void *), void *argument, void *dso_handle);

CDS_LIST_HEAD(ct_started_plugins);

void ct_plugin_adopt(calltap_plugin *plugin, calltap_tracer *tracer)
{
    tracer->plugin = plugin;
    tracer->confinement = plugin->filter;
    tracer->condition = plugin->condition;
}

const char *ct_plugin_name(const calltap_plugin *plugin)
{
    return plugin == NULL ? "" : plugin->file.descriptor->name;
}

void ct_plugin_free(calltap_plugin *plugin)
{
    ct_unlock();
    ct_plugin_file_close(&plugin->file);
    ct_lock();
    ct_plugin_free_paths(plugin);
    ct_free(plugin);
}

static int open_file(calltap_plugin *plugin, void *library)
{
    const char *folder = ct_spec_value(&plugin->spec, CT_BASE_FOLDER_KEY);
    const char *name = plugin->spec.name;
    char path[PATH_MAX];

    if (library != NULL)
        return ct_plugin_file_adopt(library, name, &plugin->file);
    if (folder == NULL || *name == '/' || strchr(name, '/') == NULL)
        return ct_plugin_file_open(name, &plugin->file);
    if (snprintf(path, sizeof path, "%s/%s", folder, name) >= PATH_MAX)
        return calltap_fail(-ENAMETOOLONG, "the path of the plug-in %s is too long", name);
    return ct_plugin_file_open(path, &plugin->file);
}

/* Needs the registry lock, and drops it. */
static int open_plugin(calltap_plugin *plugin, const char *spec, void *library)
{
    ct_unlock();

    int status = ct_spec_parse(spec, plugin->storage, &plugin->spec) ?: open_file(plugin, library);

    ct_lock();
    if (status < 0)
        return status;
    plugin->features = ct_plugin_file_features(&plugin->file);
    plugin->filter = ct_spec_value(&plugin->spec, "filter") ?: plugin->filter;
    if (ct_option_find(plugin->file.descriptor->options, CT_CONDITION_KEY) == NULL)
        plugin->condition = ct_spec_value(&plugin->spec, CT_CONDITION_KEY);
    status = ct_spec_check(&plugin->spec, plugin->file.descriptor->options)
                 ?: ct_plugin_locate_paths(plugin);
    if (status < 0)
        return status;
    ct_unlock();
    status = ct_plugin_check_options(plugin);
    ct_lock();
    return status;
}

/* Everything short of starting it. Needs the registry lock, and drops it. */
static int prepare(const char *spec, const struct ct_plugin_origin *origin,
                   const struct ct_guard *guard, calltap_plugin **out)
{
    if (spec == NULL)
        return calltap_fail(-EINVAL, "the plug-in's name is NULL");
    if (ct_guard_is_in_callback(guard))
        return calltap_fail(-EDEADLK, "a callback cannot load a plug-in");

    const char *default_filter = origin->default_filter;
    size_t spec_size = ct_spec_storage_size(spec);
    size_t filter_size = default_filter == NULL ? 0 : strlen(default_filter) + 1;
    calltap_plugin *plugin = ct_alloc(sizeof *plugin + spec_size + filter_size);

    if (plugin == NULL)
        return ct_fail_memory("a plug-in");
    if (default_filter != NULL)
        plugin->filter = memcpy(plugin->storage + spec_size, default_filter, filter_size);

    int status = open_plugin(plugin, spec, origin->library);

    if (status == 0 && origin->has_all_sites)
        status = ct_plugin_check_names(plugin);
    if (status < 0) {
        ct_plugin_free(plugin);
        return status;
    }
    *out = plugin;
    return 0;
}

int calltap_plugin_check(const char *spec)
{
    struct ct_guard guard;
    calltap_plugin *plugin = NULL;
    int status = ct_guard_begin(&guard);

    if (status < 0)
        return status;
    status = prepare(spec, &(struct ct_plugin_origin){0}, &guard, &plugin);
    if (plugin != NULL)
        ct_plugin_free(plugin);
    return ct_guard_end_with_unloads(&guard, status);
}

static int run_start(calltap_plugin *plugin, struct ct_thread *thread)
{
    const struct calltap_plugin_descriptor *descriptor = plugin->file.descriptor;
    calltap_plugin *outer = thread->starting_plugin;

    ct_unlock();
    thread->last_error[0] = '\0';
    thread->starting_plugin = plugin;

    int status = descriptor->start(plugin, &plugin->state);

    thread->starting_plugin = outer;
    ct_deferred_pass_hits(thread);

    /* Tied to the plug-in's file: exit runs this before its destructors, and dlclose() drops it. */
    if (status == 0 && plugin->file.library != NULL && !plugin->features.stops_last)
        __cxa_atexit(ct_plugins_stop_at_exit, (void *)descriptor, descriptor->dso_handle);
    ct_lock();
    return status > 0 ? -status : status;
}

static int start(calltap_plugin *plugin, const struct ct_guard *guard)
{
    int status = run_start(plugin, guard->thread);
    const char *cause = calltap_last_error();
    char message[CT_MAX_MESSAGE];

    if (status == 0) {
        plugin->needs_stop = true;
        cds_list_add(&plugin->in_started, &ct_started_plugins);
        return 0;
    }
    calltap_fail(status, "plug-in '%s' did not start: %s", plugin->file.descriptor->name,
                 *cause != '\0' ? cause : strerrordesc_np(-status) ?: "it gave no reason");
    memcpy(message, calltap_last_error(), sizeof message);
    ct_plugin_unload(plugin, guard, CT_GRACE_MS);
    return ct_fail_unformatted(status, message);
}

int ct_plugin_load(const char *spec, const struct ct_plugin_origin *origin, calltap_plugin **out)
{
    struct ct_guard guard;
    calltap_plugin *plugin = NULL;
    int status = ct_guard_begin(&guard);

    if (status < 0)
        return status;
    status = prepare(spec, origin, &guard, &plugin);
    if (plugin != NULL) {
        plugin->owner = origin->owner;
        plugin->pipe = origin->pipe;
        status = start(plugin, &guard);
    }
    if (status == 0 && out != NULL)
        *out = plugin;
    return ct_guard_end_with_unloads(&guard, status);
}

int calltap_plugin_load(const char *spec, calltap_plugin **out)
{
    const struct ct_plugin_origin origin = {.owner =
                                                out != NULL ? CT_OWNER_PROGRAM : CT_OWNER_NONE};

    return ct_plugin_load(spec, &origin, out);
}
