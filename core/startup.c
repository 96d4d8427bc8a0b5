/* Starting the plug-ins that the environment names, and stopping plug-ins at exit. */
#include "base/at_fork.h"
#include "base/filter.h"
#include "base/tasks.h"
#include "base/text.h"
#include "core/control/endpoint.h"
#include "core/plugin/explain.h"
#include "core/plugin/plugin.h"
#include "core/registry/error.h"
#include "core/registry/fork.h"
#include "core/registry/lock.h"
#include "core/registry/optional.h"

#include <calltap/control.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

int __cxa_atexit(void (*function)(void *), void *argument, void *dso_handle);

/* Another copy of the library serves the process, and has read the environment. */
static bool is_spare;

static void load_one(struct ct_span item, const char *filter)
{
    enum {
        STATUS_FAILED = 1,
        STATUS_USAGE = 2
    };
    const struct ct_plugin_origin origin = {.default_filter = filter};
    char *spec = strndup(item.start, ct_span_length(item));
    int status = spec == NULL ? ct_fail_memory("a plug-in") : ct_plugin_load(spec, &origin, NULL);

    if (status < 0)
        calltap_warn("%s", calltap_last_error());

    /*
     * The command could not start the plug-in itself, so this is its last check, before the program
     * has begun. A fault test must not pass with nothing injected. A full disk stops no program.
     */
    if (status < 0 && status != -ENOSPC && status != -EFBIG && status != -EDQUOT &&
        ct_is_launched())
        _Exit(status == -EINVAL ? STATUS_USAGE : STATUS_FAILED);
    free(spec);
}

static void load_from_environment(void)
{
    struct ct_span list = ct_span_of(secure_getenv("CALLTAP_PLUGINS") ?: "");
    const char *filter = secure_getenv("CALLTAP_FILTER") ?: "";
    struct ct_span item;

    if (ct_span_length(ct_span_trim(list)) == 0)
        return;
    ct_is_one_of_several = secure_getenv("CALLTAP_LAUNCHED_PID") != NULL && !ct_is_launched();
    if (ct_span_length(ct_span_trim(ct_span_of(filter))) == 0) {
        filter = NULL;
    } else if (ct_filter_check(filter) < 0) {
        calltap_warn("CALLTAP_FILTER: %s; no plug-in was loaded", calltap_last_error());
        return;
    }
    while (ct_span_next(&list, ";\n", &item))
        load_one(item, filter);
}

static void admit_debuggers(void)
{
    int saved_errno = errno;

    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    errno = saved_errno;
}

/* Only Yama knows PR_SET_PTRACER, and it forgets it in a child. The user must still be the same. */
static void open_to_commands(const char *setting)
{
    if (strcmp(setting, "attach") == 0 && prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY) == 0)
        ct_at_fork(NULL, NULL, admit_debuggers);
    if (strcmp(setting, "1") == 0 && calltap_control_start() < 0)
        calltap_warn("this process cannot be controlled: %s", calltap_last_error());
}

/* The environment of a process that a command attaches to was not meant for this library. */
__attribute__((constructor)) static void start_up(void)
{
    struct ct_guard guard;

    ct_guard_begin_unlocked(&guard);
    is_spare = !ct_optional_start();
    if (!is_spare && !ct_task_is_attaching()) {
        load_from_environment();
        open_to_commands(secure_getenv("CALLTAP_CONTROL") ?: "");
    }
    ct_guard_end_unlocked(&guard);
}

/* The registry itself stays: calls still arrive from live threads. */
static void shut_down(void *unused)
{
    (void)unused;
    ct_endpoint_remove();
    if (!is_spare)
        ct_explain_silence();
    ct_plugins_stop_at_exit(NULL);
}

/* A handler that is added now runs after the destructors of all modules, which may make calls. */
__attribute__((destructor)) static void shut_down_later(void)
{
    struct ct_guard guard;

    ct_guard_begin_unlocked(&guard);

    bool is_put_off = __cxa_atexit(shut_down, NULL, NULL) == 0;

    ct_guard_end_unlocked(&guard);
    if (!is_put_off)
        shut_down(NULL);
}
