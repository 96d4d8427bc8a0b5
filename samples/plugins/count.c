/*
 * A plug-in that counts the calls of each site, and prints the counts when it stops.
 *
 *     cc -shared -fPIC count.c -o count.so $(pkg-config --cflags --libs calltap)
 *     calltap run -w zlib -p ./count.so -- pigz -k big.tar
 */
#include <calltap/calltap.h>

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct counter {
    atomic_ulong calls;
    const calltap_site *site;
    struct counter *next;
};

struct count {
    _Atomic(struct counter *) counters;
    calltap_plugin *plugin;
};

static void count_call(calltap_call *call, void *user)
{
    struct counter *counter = calltap_call_site_data(call);

    (void)user;
    atomic_fetch_add_explicit(&counter->calls, 1, memory_order_relaxed);
}

/* Gives each site a counter, so that the callback has nothing to look up. */
static bool select_site(const calltap_site *site, struct calltap_selection *selection, void *user)
{
    struct count *count = user;

    if (selection->site_data == NULL) {
        struct counter *counter = calltap_selection_alloc(selection, sizeof *counter);

        if (counter == NULL)
            return false;
        counter->site = site;
        counter->next = count->counters;
        count->counters = counter;
        selection->site_data = counter;
    }
    selection->prologue = count_call;
    return true;
}

static void start_again_in_child(void *thread_state, void *user)
{
    struct count *count = user;

    (void)thread_state;
    for (struct counter *counter = count->counters; counter != NULL; counter = counter->next)
        counter->calls = 0;
}

static int start(calltap_plugin *plugin, void **state)
{
    static const struct calltap_hooks hooks = {.size = sizeof hooks,
                                               .fork_child = start_again_in_child};
    struct count *count = calloc(1, sizeof *count);
    calltap_tracer *tracer;

    if (count == NULL)
        return calltap_fail(-ENOMEM, "out of memory");
    count->plugin = plugin;
    *state = count;

    int status = calltap_tracer_create("count", count, &tracer);

    if (status == 0)
        status = calltap_tracer_select(tracer, select_site);
    if (status == 0)
        status = calltap_tracer_set_hooks(tracer, &hooks);
    if (status == 0)
        status = calltap_tracer_enable(tracer);
    if (status < 0)
        free(count);
    return status;
}

/* Also as soon as it is unloaded, since a blocked call may put off its stop for ever. */
static void print_counts(void *state)
{
    struct count *count = state;

    for (struct counter *at = count->counters; at != NULL; at = at->next) {
        unsigned long calls = atomic_exchange(&at->calls, 0);

        if (calls > 0)
            calltap_plugin_print(count->plugin, "%12lu  %s:%s", calls,
                                 calltap_site_domain(at->site), calltap_site_name(at->site));
    }
}

static void stop(void *state, bool drained)
{
    print_counts(state);
    if (drained)
        free(state);
}

/* calltap ctl PID send count show */
static int take_command(void *state, const char *const *words, FILE *reply)
{
    struct count *count = state;
    bool resets = strcmp(words[0], "reset") == 0;

    if (words[1] != NULL || (!resets && strcmp(words[0], "show") != 0))
        return calltap_fail(-EINVAL, "count takes the commands 'show' and 'reset'");
    for (struct counter *at = count->counters; at != NULL; at = at->next) {
        if (resets)
            at->calls = 0;
        else if (at->calls > 0)
            fprintf(reply, "%12lu  %s:%s\n", at->calls, calltap_site_domain(at->site),
                    calltap_site_name(at->site));
    }
    return 0;
}

static const struct calltap_option options[] = {
    {"output", NULL, "Append the counts to this file, not to standard error"},
    {NULL, NULL, NULL},
};

static const struct calltap_plugin_features features = {
    .size = sizeof features,
    .command = take_command,
    .draining = print_counts,
    .stops_last = true,
    .names_process = true,
};

CALLTAP_PLUGIN_WITH("count", "Counts the calls of each site", options, start, stop, &features);
