/*
 * The probes and imports that a program is launched with.
 *
 * This library is initialised first of all, while the process has one thread.
 */
#include "base/tasks.h"
#include "probe/guards.h"
#include "probe/imports.h"
#include "probe/loader.h"
#include "probe/setup.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static struct ct_request request;

static void forget(struct ct_loaded *loaded)
{
    ct_planned_forget(loaded->planned);
}

static void probe_fresh_modules(void)
{
    ct_for_each_loaded(loaded) {
        if (loaded->is_fresh)
            loaded->planned = ct_planned_install(&loaded->module, &request);
    }
}

static struct ct_loader_watcher watcher = {.on_gone = forget, .on_change = probe_fresh_modules};

__attribute__((constructor)) static void start_up(int argc, char **argv, char **envp)
{
    int saved_errno = errno;

    /* The program has long been running, and may have reused its arguments' memory. */
    if (ct_task_is_attaching())
        return;

    /* It links this library and is given the request, so it would run itself without end. */
    if (argc > 0 && strcmp(basename(argv[0]), CT_PLANNER) == 0)
        return;

    /* The C library has not been told of it yet, and an allocator may ask. */
    if (environ == NULL)
        environ = envp;

    bool wants_imports = strcmp(secure_getenv(CT_IMPORTS_VARIABLE) ?: "", "1") == 0;
    bool wants_probes = ct_request_read(&request);

    if (wants_imports || wants_probes) {
        ct_probe_set_up();
        ct_guards_hold(0);
    }
    if (wants_probes)
        ct_loader_watch(&watcher, false);
    if (wants_imports)
        ct_imports_hold();
    errno = saved_errno;
}
