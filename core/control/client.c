/*
 * What a command has put into the process, and taking it out again.
 *
 * Instrumentation is the probes, imports and wrappers that one command asked for. The probe library
 * makes it; here it is only a handle, which belongs to the client until a plug-in takes it over.
 */
#include "core/control/client.h"

#include "core/control/library.h"
#include "core/plugin/explain.h"
#include "core/plugin/plugin.h"

#include <calltap/detail/attach.h>

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

enum {
    LIBRARY_WORDS = 4,
    INSTRUMENT_WORDS = 4,
    DETACH_GRACE_MS = 500, /* no thread stays to finish an unload, so it is worth a wait */
};

static const struct calltap_private_instrumenter *instrumenter;
static atomic_uint left_plugins;

static bool has_words(const char *const *words, unsigned count)
{
    while (count > 0 && *words++ != NULL)
        count--;
    return count == 0 || calltap_fail(false, "the request is malformed");
}

int ct_client_open_library(struct ct_client *client, const char *const *words, int fd)
{
    void *library =
        has_words(words, LIBRARY_WORDS) ? ct_library_open(words[1], words[2], words[3], fd) : NULL;

    if (library == NULL)
        return -ENOEXEC;
    if (strcmp(words[0], "instrumenter") == 0) {
        instrumenter = dlsym(library, "calltap_private_instrumenter");
    } else if (strcmp(words[0], "plug-in") == 0) {
        client->plugin_file = library;
    } else if (strcmp(words[0], "wrapper") == 0) {
        if (client->wrapper_count == CT_MAX_WRAPPERS)
            return calltap_fail(-E2BIG, "one command can attach at most %d wrappers",
                                CT_MAX_WRAPPERS);
        client->wrappers[client->wrapper_count++] = library;
    }
    return 0;
}

int ct_client_instrument(struct ct_client *client, const char *const *words)
{
    if (!has_words(words, INSTRUMENT_WORDS) || instrumenter == NULL ||
        client->instrumentation != NULL)
        return calltap_fail(-EINVAL, "the request is malformed, or out of order");

    const struct calltap_private_wish wish = {
        .session = client->session,
        .probes = words[0],
        .prototypes = words[1],
        .has_imports = *words[2] == '1',
        .traces_nested = *words[3] == '1',
        .wrappers = client->wrappers,
    };

    int status = instrumenter->instrument(&wish, &client->instrumentation);

    client->awaits_probes = ct_filter_awaits_sites(wish.probes);
    return status;
}

int ct_client_take_output(struct ct_client *client, int fd)
{
    client->pipe->lost = 0;
    if (fd < 0 || !ct_descriptor_keep(&client->pipe->end, fd))
        return calltap_fail(-EMFILE,
                            "the process has no descriptor to spare for the plug-ins' output");
    return 0;
}

static void restore(void *instrumentation, bool is_in_child)
{
    if (instrumentation != NULL)
        instrumenter->restore(instrumentation, is_in_child);
}

static int load(struct ct_client *client, const char *spec, enum ct_owner owner,
                calltap_plugin **out)
{
    const struct ct_plugin_origin origin = {.owner = owner,
                                            .library = client->plugin_file,
                                            .pipe = owner == CT_OWNER_SESSION ? client->pipe : NULL,
                                            .has_all_sites = !client->awaits_probes};

    client->plugin_file = NULL;
    return ct_plugin_load(spec, &origin, out);
}

int ct_client_load(struct ct_client *client, const char *spec)
{
    calltap_plugin *plugin = NULL;
    int status = load(client, spec, CT_OWNER_COMMAND, &plugin);

    if (status < 0)
        return status;
    plugin->instrumentation = client->instrumentation;
    client->instrumentation = NULL;
    left_plugins++;
    return 0;
}

int ct_client_lease(struct ct_client *client, const char *spec)
{
    enum ct_owner owner = client->session != 0 ? CT_OWNER_SESSION : CT_OWNER_LEASE;

    if (client->lease_count == CT_MAX_LEASES)
        return calltap_fail(-E2BIG, "one command can attach at most %d plug-ins", CT_MAX_LEASES);
    client->is_leasing = true;

    int status = load(client, spec, owner, &client->leases[client->lease_count]);

    client->is_leasing = false;
    client->lease_count += status == 0;
    return status;
}

static int unload(const char *name, int timeout_ms)
{
    struct ct_plugin_remains remains = {0};
    int status = ct_plugin_unload_named(name, timeout_ms, &remains);

    restore(remains.instrumentation, false);
    left_plugins -= remains.owner == CT_OWNER_COMMAND;
    return status;
}

int ct_client_unload(struct ct_client *client, const char *name)
{
    int status = unload(name, CT_GRACE_MS);

    client->awaits_unload = status == -EINPROGRESS;
    return status;
}

int ct_client_unload_all(void)
{
    bool is_any_draining = false;
    int status;

    while ((status = unload(NULL, DETACH_GRACE_MS)) == 0 || status == -EINPROGRESS)
        is_any_draining |= status == -EINPROGRESS;
    if (status != -ENOENT)
        return status;
    if (!is_any_draining)
        return 0;
    return calltap_fail(
        -EINPROGRESS,
        "a thread is blocked in a call that a plug-in saw begin; the plug-in is "
        "off, and stops when the process ends, or at the first 'ctl' after that call");
}

/* One that knows about draining has said all that it has to. */
static void end_lease(calltap_plugin *plugin)
{
    bool needs_stop = plugin->features.draining == NULL;
    char name[NAME_MAX];

    snprintf(name, sizeof name, "%s", ct_plugin_name(plugin));
    ct_explain_filters_of(plugin);
    if (calltap_plugin_unload(plugin, needs_stop ? DETACH_GRACE_MS : CT_GRACE_MS) == -EINPROGRESS &&
        needs_stop)
        calltap_warn("plug-in '%s' is off, but cannot stop while a thread is blocked in a call "
                     "that it saw begin, so what it prints then is lost; "
                     "leave that call out with -f",
                     name);
}

static void end_leases(struct ct_client *client)
{
    for (unsigned i = 0; i < client->lease_count; i++)
        end_lease(client->leases[i]);

    unsigned long lost = atomic_exchange(&client->pipe->lost, 0);

    if (lost > 0)
        calltap_warn("%lu lines of plug-ins came too fast, and are lost; the option output=FILE "
                     "keeps them all",
                     lost);
    ct_descriptor_drop(&client->pipe->end);
}

/* What they would print is the parent's. */
static void end_leases_in_child(struct ct_client *client)
{
    ct_descriptor_close(&client->pipe->end);
    for (unsigned i = 0; i < client->lease_count; i++)
        calltap_plugin_unload(client->leases[i], 0);
}

void ct_client_end(struct ct_client *client, bool is_in_child)
{
    (is_in_child ? end_leases_in_child : end_leases)(client);
    client->lease_count = 0;
    restore(client->instrumentation, is_in_child);
    client->instrumentation = NULL;
    if (client->plugin_file != NULL && !is_in_child)
        dlclose(client->plugin_file);
}

bool ct_clients_have_left_plugins(void)
{
    return left_plugins > 0;
}
