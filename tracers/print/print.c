/* The built-in tracer that prints calls as they happen. */
#include "base/kind.h"
#include "tracers/builtin.h"
#include "tracers/recorder/clock.h"

#include <calltap/call.h>
#include <calltap/tracer.h>

#include <stdio.h>
#include <unistd.h>

enum {
    TEXT_SIZE = 1500,
    DEEPEST_INDENT = 40,
    PRIORITY = 1000000, /* outermost, so that it shows what the program passed and got */
};

/* A call's line waits for its end, unless another call begins inside it first. */
struct printer {
    const calltap_call *waiting;
    unsigned depth;
    char text[TEXT_SIZE];
};

enum {
    START_NS,
    DEPTH,
};

static const struct calltap_option options[] = {
    {"output", NULL, "Append the lines to this file, not to standard error"},
    {"early", "0", "Also print each call as it begins, to see one that hangs or crashes"},
    {NULL, NULL, NULL},
};

static void print(const calltap_plugin *plugin, unsigned depth, const char *head, const char *tail)
{
    calltap_plugin_print(plugin, "[%d] %*s%s%s", gettid(),
                         2 * (int)(depth < DEEPEST_INDENT ? depth : DEEPEST_INDENT), "", head,
                         tail);
}

static void print_waiting(const calltap_plugin *plugin, struct printer *printer)
{
    if (printer->waiting != NULL)
        print(plugin, printer->depth - 1, printer->text, " {");
    printer->waiting = NULL;
}

static void begin(calltap_call *call, void *plugin)
{
    struct printer *printer = calltap_call_thread_state(call);
    enum calltap_kind kind = calltap_site_kind(calltap_call_site(call));

    if (printer == NULL)
        return;
    print_waiting(plugin, printer);
    calltap_call_describe(call, CALLTAP_PART_ARGUMENTS, printer->text, sizeof printer->text);
    if (!ct_kind_has_duration(kind)) {
        print(plugin, printer->depth, printer->text, "");
        return;
    }
    printer->waiting = call;
    calltap_call_slot(call)->words[DEPTH] = printer->depth++;
    calltap_call_slot(call)->words[START_NS] =
        ct_clock_read_ns(CLOCK_MONOTONIC) - calltap_call_delay_ns(call);
}

static void begin_early(calltap_call *call, void *plugin)
{
    begin(call, plugin);
    if (calltap_call_thread_state(call) != NULL)
        print_waiting(plugin, calltap_call_thread_state(call));
    calltap_call_slot(call)->words[START_NS] =
        ct_clock_read_ns(CLOCK_MONOTONIC) - calltap_call_delay_ns(call);
}

static void end(calltap_call *call, void *plugin)
{
    const union calltap_slot *slot = calltap_call_slot(call);
    uint64_t ns = ct_clock_read_ns(CLOCK_MONOTONIC) - slot->words[START_NS];
    struct printer *printer = calltap_call_thread_state(call);
    char outcome[TEXT_SIZE];

    if (printer == NULL || slot->words[START_NS] == 0)
        return;
    if (printer->waiting != call) {
        print_waiting(plugin, printer);
        snprintf(printer->text, sizeof printer->text, "} %s",
                 calltap_site_name(calltap_call_site(call)));
    }

    size_t length = calltap_call_describe(call, CALLTAP_PART_OUTCOME, outcome, sizeof outcome);

    snprintf(outcome + length, sizeof outcome - length, " <%lu.%lu us>", ns / 1000, ns / 100 % 10);
    printer->waiting = NULL;
    printer->depth = slot->words[DEPTH];
    print(plugin, printer->depth, printer->text, outcome);
}

static void forget(calltap_call *call, void *plugin)
{
    struct printer *printer = calltap_call_thread_state(call);
    const union calltap_slot *slot = calltap_call_slot(call);
    char head[TEXT_SIZE];

    if (printer == NULL || slot->words[START_NS] == 0)
        return;
    print_waiting(plugin, printer);
    printer->depth = slot->words[DEPTH];
    snprintf(head, sizeof head, "} %s", calltap_site_name(calltap_call_site(call)));
    print(plugin, printer->depth, head, " (left by a jump)");
}

static int start(calltap_plugin *plugin, void **state)
{
    calltap_tracer *tracer = NULL;
    bool is_early = false;
    int status = calltap_plugin_option_switch(plugin, "early", &is_early);

    (void)state;
    if (status == 0)
        status = calltap_tracer_create("print", plugin, &tracer);
    if (status == 0)
        status = calltap_tracer_set_priority(tracer, PRIORITY);
    if (status == 0)
        status = calltap_tracer_set_thread_state(tracer, sizeof(struct printer), NULL);
    if (status == 0)
        status = calltap_tracer_set_left_hook(tracer, forget);
    if (status == 0)
        status = calltap_tracer_subscribe(tracer, NULL, is_early ? begin_early : begin, end);
    return status < 0 ? status : calltap_tracer_enable(tracer);
}

static const struct calltap_plugin_features features = {.size = sizeof features,
                                                        .names_process = true};

const struct calltap_plugin_descriptor ct_print_plugin = CALLTAP_PLUGIN_DESCRIPTOR_WITH(
    "print", "Prints each call with its arguments, result and duration", options, start, NULL,
    &features);
