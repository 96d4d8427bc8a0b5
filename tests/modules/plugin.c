/* A plug-in for the tests, which reports to its host through note(). */
#include <calltap/calltap.h>

#include <errno.h>
#include <stdlib.h>

void note(const char *format, ...) __attribute__((weak, format(printf, 1, 2)));

static calltap_tracer *tracer;

static void release(void *label)
{
    (void)label;
    note("release");
}

static void before(calltap_call *call, void *label)
{
    calltap_call_thread_state(call);
    note("<%s", (const char *)label);
}

static void after(calltap_call *call, void *label)
{
    (void)call;
    note("%s>", (const char *)label);
    if (*(const char *)label == '!' && calltap_tracer_disable(tracer) == 0)
        calltap_tracer_destroy_later(tracer, release);
}

static void release_state(void *state, void *label)
{
    (void)state, (void)label;
    note("state");
}

static int start(calltap_plugin *plugin, void **state)
{
    *state = plugin;
    calltap_tracer_create("test", (void *)calltap_plugin_option(plugin, "label"), &tracer);
    calltap_tracer_subscribe(tracer, "*", before, after);
    calltap_tracer_set_thread_state(tracer, 1, release_state);
    calltap_tracer_enable(tracer);
    if (calltap_plugin_option(plugin, "fail") != NULL)
        return calltap_fail(-EIO, "told to fail with %s", calltap_plugin_option(plugin, "fail"));
    return 0;
}

static void stop(void *plugin, bool drained)
{
    note("stop:%d", drained);
    if (calltap_plugin_option(plugin, "tidy") != NULL)
        calltap_tracer_destroy_later(tracer, release);
}

__attribute__((destructor)) static void unmapped(void)
{
    if (note != NULL)
        note("closed");
}

static const struct calltap_option options[] = {
    {"label", "p", "What to note"},
    {"fail", NULL, "Fail after enabling a tracer"},
    {"tidy", NULL, "Destroy the tracer in stop"},
    {NULL, NULL, NULL},
};

#ifdef OTHER_ABI
#undef CALLTAP_PLUGIN_ABI_VERSION
#define CALLTAP_PLUGIN_ABI_VERSION 99
#endif

CALLTAP_PLUGIN("test", "Notes what happens to it", options, start, stop);
