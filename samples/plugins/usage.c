/*
 * What each call costs the kernel: page faults, and how often its thread had to wait. They are
 * metrics, so the profiler keeps them and every report shows them.
 *
 *     calltap record -w zlib -p usage -- CMD && calltap report --metric page_faults
 *
 * Reports add a call's value to those of its callers, so each call must be given only its own part.
 * The thread keeps what its calls have been given so far, and a call notes the rest at both ends.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for RUSAGE_THREAD */
#endif

#include <calltap/calltap.h>

#include <sys/resource.h>

enum {
    FAULTS,
    WAITS,
    METRICS,
};

static const struct calltap_metric *metrics[METRICS];

/* The thread's usage that no call has been given. */
static union calltap_slot measure(const uint64_t given[METRICS])
{
    struct rusage usage = {0};

    getrusage(RUSAGE_THREAD, &usage);
    return (union calltap_slot){
        .words = {[FAULTS] = usage.ru_minflt + usage.ru_majflt - given[FAULTS],
                  [WAITS] = usage.ru_nvcsw - given[WAITS]}};
}

static void before(calltap_call *call, void *user)
{
    const uint64_t *given = calltap_call_thread_state(call);

    (void)user;
    if (given != NULL)
        *calltap_call_slot(call) = measure(given);
}

static void after(calltap_call *call, void *user)
{
    uint64_t *given = calltap_call_thread_state(call);

    (void)user;
    if (given == NULL)
        return;

    union calltap_slot now = measure(given);

    for (int i = 0; i < METRICS; i++) {
        int64_t own = (int64_t)(now.words[i] - calltap_call_slot(call)->words[i]);

        /* It is negative for a call that ends in a forked child, whose counts start afresh. */
        if (own >= 0 && calltap_call_add_metric(call, metrics[i], own) == 0)
            given[i] += own;
    }
}

static int start(calltap_plugin *plugin, void **state)
{
    calltap_tracer *tracer = NULL;
    int status = calltap_metric_create("page_faults", "", CALLTAP_COMBINE_SUM, &metrics[FAULTS]);

    (void)plugin;
    (void)state;
    if (status == 0)
        status = calltap_metric_create("waits", "", CALLTAP_COMBINE_SUM, &metrics[WAITS]);
    if (status == 0)
        status = calltap_tracer_create("usage", NULL, &tracer);
    if (status == 0)
        status = calltap_tracer_set_thread_state(tracer, METRICS * sizeof(uint64_t), NULL);
    if (status == 0)
        status = calltap_tracer_subscribe(tracer, NULL, before, after);
    return status == 0 ? calltap_tracer_enable(tracer) : status;
}

static const struct calltap_plugin_features features = {.size = sizeof features,
                                                        .needs_begin = true};

CALLTAP_PLUGIN_WITH("usage", "Adds each call's page faults and waits to the trace", NULL, start,
                    NULL, &features);
