/*
 * A plug-in that prints the calls that take longer than a threshold, with their arguments.
 *
 *     calltap run -w posix -p slow:over=5ms -- git status
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <calltap/calltap.h>

#include <errno.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

struct slow {
    calltap_plugin *plugin;
    double threshold_ns;
};

static uint64_t now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static void before(calltap_call *call, void *user)
{
    (void)user;
    calltap_call_slot(call)->u64 = now_ns() - calltap_call_delay_ns(call);
}

/* Arguments are read only now, so a fast call costs two clock reads. */
static void after(calltap_call *call, void *user)
{
    const struct slow *slow = user;
    double ns = (double)(now_ns() - calltap_call_slot(call)->u64);
    char arguments[1024];
    char outcome[512];

    if (ns <= slow->threshold_ns)
        return;
    calltap_call_describe(call, CALLTAP_PART_ARGUMENTS, arguments, sizeof arguments);
    calltap_call_describe(call, CALLTAP_PART_OUTCOME, outcome, sizeof outcome);
    calltap_plugin_print(slow->plugin, "slow: %.3f ms [%d] %s%s", ns / 1e6, gettid(), arguments,
                         outcome);
}

static int start(calltap_plugin *plugin, void **state)
{
    struct slow *slow = *state = calloc(1, sizeof *slow);
    calltap_tracer *tracer = NULL;

    if (slow == NULL)
        return -ENOMEM;
    slow->plugin = plugin;

    int status = calltap_plugin_option_ns(plugin, "over", &slow->threshold_ns);

    if (status == 0)
        status = calltap_tracer_create("slow", slow, &tracer);
    if (status == 0)
        status = calltap_tracer_subscribe(tracer, NULL, before, after);
    if (status == 0)
        status = calltap_tracer_enable(tracer);
    if (status < 0)
        free(slow);
    return status;
}

static void stop(void *slow, bool drained)
{
    if (drained)
        free(slow);
}

static const struct calltap_option options[] = {
    {"over", "10ms", "The threshold"},
    {"output", NULL, "Append the lines to this file, not to standard error"},
    {NULL, NULL, NULL},
};

static const struct calltap_typed_option typed_options[] = {
    {"over", CALLTAP_OPTION_TIME},
    {NULL, 0},
};

static const struct calltap_plugin_features features = {
    .size = sizeof features,
    .typed_options = typed_options,
    .stops_last = true,
    .names_process = true,
};

CALLTAP_PLUGIN_WITH("slow", "Prints the calls that take longer than a threshold", options, start,
                    stop, &features);
