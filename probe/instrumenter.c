/*
 * The probes, imports and wrappers that commands which have attached ask for.
 *
 * Each command's wish is kept as an instrumentation, and applied to every module that is loaded
 * while it lasts. What several of them want is shared, and goes with the last.
 */
#include "base/safe_read.h"
#include "probe/call.h"
#include "probe/detours.h"
#include "probe/guards.h"
#include "probe/imports.h"
#include "probe/links.h"
#include "probe/setup.h"
#include "probe/wrappers.h"

#include <calltap/detail/attach.h>

#include <errno.h>
#include <stdlib.h>

struct instrumentation {
    struct instrumentation *next;
    struct ct_request request;
    bool has_probes;
    bool has_imports;
    size_t wrapper_count;
    struct ct_wrapper wrappers[];
};

static struct instrumentation *instrumentations;

#define for_each_instrumentation(each) \
    for (struct instrumentation *each = instrumentations; each != NULL; each = each->next)

static const struct ct_wrapper *chain_wrappers(void)
{
    struct ct_wrapper *chain = NULL;

    for_each_instrumentation(each) {
        for (size_t i = 0; i < each->wrapper_count; i++) {
            each->wrappers[i].next = chain;
            chain = &each->wrappers[i];
        }
    }
    return chain;
}

static void forget(struct ct_loaded *loaded)
{
    ct_detours_forget(loaded);
    ct_links_forget(&loaded->module);
}

static void install_probes(const struct instrumentation *instrumentation, bool only_new)
{
    ct_for_each_loaded(loaded) {
        if (instrumentation->has_probes && (loaded->is_new || !only_new))
            ct_detours_install(loaded, &instrumentation->request);
    }
}

static void instrument_new_modules(void)
{
    for_each_instrumentation(each)
        install_probes(each, true);
    if (chain_wrappers() != NULL)
        ct_wrappers_route(chain_wrappers(), true);
}

static struct ct_loader_watcher watcher = {.on_gone = forget, .on_change = instrument_new_modules};

static bool needs_thunks(const struct instrumentation *instrumentation)
{
    return instrumentation->has_probes || instrumentation->has_imports;
}

static void put_in(void *data)
{
    struct instrumentation *instrumentation = data;

    if (instrumentations == NULL)
        ct_loader_watch(&watcher, true);
    else
        ct_loader_catch_up();
    instrumentation->next = instrumentations;
    instrumentations = instrumentation;
    if (needs_thunks(instrumentation)) {
        ct_probe_set_up();
        ct_guards_hold(instrumentation->request.session);
    }
    install_probes(instrumentation, false);
    if (instrumentation->wrapper_count > 0)
        ct_wrappers_route(chain_wrappers(), false);
    if (instrumentation->has_imports)
        ct_imports_hold();
}

static void take_out(struct instrumentation *instrumentation, bool is_alone)
{
    struct instrumentation **link = &instrumentations;

    while (*link != instrumentation)
        link = &(*link)->next;
    *link = instrumentation->next;
    if (instrumentation->has_imports)
        ct_imports_release();
    if (instrumentation->wrapper_count > 0)
        ct_wrappers_route(chain_wrappers(), false);
    ct_for_each_loaded(loaded)
        ct_detours_remove(loaded, &instrumentation->request, is_alone);
    if (needs_thunks(instrumentation))
        ct_guards_release();
    if (instrumentations == NULL)
        ct_loader_unwatch(&watcher);
}

static void take_out_locked(void *instrumentation)
{
    ct_loader_catch_up();
    take_out(instrumentation, false);
}

/* Another thread may have been unloading one at the fork, and the loader cannot be asked now. */
static void drop_unmapped_modules(void)
{
    size_t kept = 0;

    ct_for_each_loaded(loaded) {
        if (ct_is_readable(loaded->module.start))
            ct_loaded[kept++] = *loaded;
        else
            forget(loaded);
    }
    ct_loaded_count = kept;
}

static void destroy(struct instrumentation *instrumentation)
{
    ct_request_free(&instrumentation->request);
    free(instrumentation);
}

static int open_wrappers(struct instrumentation *instrumentation,
                         const struct calltap_private_wish *wish)
{
    for (void *const *library = wish->wrappers; *library != NULL; library++) {
        int status = ct_wrapper_open(&instrumentation->wrappers[instrumentation->wrapper_count],
                                     *library, wish->traces_nested);

        if (status < 0 && status != -EALREADY)
            return status;
        instrumentation->wrapper_count += status == 0;
    }
    return 0;
}

static int instrument(const struct calltap_private_wish *wish, void **out)
{
    size_t count = 0;

    while (wish->wrappers[count] != NULL)
        count++;

    struct instrumentation *instrumentation =
        calloc(1, sizeof *instrumentation + count * sizeof(struct ct_wrapper));

    if (instrumentation == NULL)
        return calltap_fail(-ENOMEM, "out of memory for probes");

    int status =
        ct_request_make(&instrumentation->request, wish->session, wish->probes, wish->prototypes)
            ? open_wrappers(instrumentation, wish)
            : calltap_fail(-ENOMEM, "out of memory for probes");

    if (status < 0) {
        destroy(instrumentation);
        return status;
    }
    instrumentation->has_probes = *wish->probes != '\0';
    instrumentation->has_imports = wish->has_imports;
    ct_probe_calls_pause();

    bool is_in = ct_loader_lock_for(put_in, instrumentation);

    ct_probe_calls_resume();
    if (!is_in) {
        destroy(instrumentation);
        return calltap_fail(-ENOTSUP,
                            "the program has replaced dlsym() in a way that calltap cannot use");
    }
    *out = instrumentation;
    return 0;
}

static void restore(void *instrumentation, bool is_in_child)
{
    int saved_errno = errno;

    /* Another thread of the parent was loading a library. The patches stay, with no listener. */
    if (is_in_child && ct_loaded_are_changing)
        return;
    ct_probe_calls_pause();
    if (is_in_child) {
        drop_unmapped_modules();
        take_out(instrumentation, true);
    } else {
        ct_loader_lock_for(take_out_locked, instrumentation);
    }
    destroy(instrumentation);
    ct_probe_calls_resume();
    errno = saved_errno;
}

__attribute__((visibility("default")))
const struct calltap_private_instrumenter calltap_private_instrumenter = {instrument, restore};
