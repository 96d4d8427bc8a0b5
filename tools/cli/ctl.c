/* calltap ctl */
#include "tools/cli/ctl_status.h"
#include "tools/cli/launch.h"
#include "tools/cli/lease.h"
#include "tools/cli/profiling.h"
#include "tools/cli/terminal.h"

#include <calltap/site.h>

#include <math.h>
#include <string.h>

enum verb {
    STATUS,
    LOAD,
    ENABLE,
    DISABLE,
    UNLOAD,
    SNAPSHOT,
    RECORD
};

static const char *const verbs[] = {"status", "load",     "enable", "disable",
                                    "unload", "snapshot", "record", NULL};

static char *format_name;
static char *duration;
static char *filter;

static const GOptionEntry options[] = {
    {"format", 0, 0, G_OPTION_ARG_FILENAME, &format_name, "For status: table (the default) or json",
     "FORMAT"},
    {"for", 0, 0, G_OPTION_ARG_FILENAME, &duration,
     "For record: how long; by default until an interrupt", "TIME"},
    {"filter", 'f', 0, G_OPTION_ARG_FILENAME, &filter, "For record: only these sites", "FILTER"},
    G_OPTION_ENTRY_NULL,
};

static int list_processes(void)
{
    static const struct column columns[] = {{"PID", false, 0}, {"COMMAND", true, 0}};
    g_autoptr(GArray) pids = channel_find_all();
    struct screen screen;

    if (pids->len == 0)
        return cli_say(
            STATUS_OK,
            "no process can be controlled; start one with 'calltap run' or CALLTAP_CONTROL=1");
    terminal_prepare(&screen);

    struct grid *grid = grid_new(columns, G_N_ELEMENTS(columns));

    for (unsigned i = 0; i < pids->len; i++) {
        grid_add(grid, g_strdup_printf("%d", g_array_index(pids, pid_t, i)));
        grid_add(grid, command_of(g_array_index(pids, pid_t, i)));
    }
    grid_print(grid, &screen);
    return terminal_close(&screen, STATUS_OK);
}

static int show_status(struct channel *channel, bool is_json)
{
    g_autoptr(GPtrArray) lines = channel_ask(channel, "status", "");
    struct screen screen;

    if (lines == NULL)
        return STATUS_FAILED;
    terminal_prepare(&screen);
    (is_json ? status_print_json : status_print_table)(channel->pid, lines, &screen);
    return terminal_close(&screen, STATUS_OK);
}

static int record(struct channel *channel, double ns)
{
    g_autofree char *profiler = profiling_prepare(channel->user);

    if (profiler == NULL || !lease_take(channel, profiler, filter))
        return STATUS_FAILED;
    lease_wait(channel, ns, -1);
    channel_close(channel);
    return STATUS_OK;
}

/* Paths are made absolute, since the process is in another folder than the person who types. */
static char *argument_for(enum verb verb, const char *operand)
{
    if (verb == SNAPSHOT)
        return profiling_output() != NULL ? g_canonicalize_filename(profiling_output(), NULL)
                                          : g_strdup("");
    return verb == LOAD ? launch_anchor(operand) : g_strstrip(g_strdup(operand));
}

static int control(const char *pid, enum verb verb, const char *operand)
{
    int format =
        cli_choose("--format", format_name ?: "table", (const char *[]){"table", "json", NULL});
    double ns = INFINITY;
    struct channel channel;

    if (format < 0 || !cli_parse_duration("--for", duration, &ns) ||
        !cli_parse_count("the pid", pid, G_MAXINT, &(uint64_t){0}) ||
        profiling_check() != STATUS_OK)
        return STATUS_USAGE;
    if (verb != RECORD && (filter != NULL || duration != NULL))
        return cli_say(STATUS_USAGE,
                       "--for and -f go with record; a plug-in takes filter= among its options");
    if (calltap_filter_match(filter, "", "") < 0)
        return cli_say(STATUS_USAGE, "%s", calltap_last_error());
    if (!channel_open(&channel, pid))
        return STATUS_FAILED;
    if (verb == STATUS || verb == RECORD)
        return verb == STATUS ? show_status(&channel, format == 1) : record(&channel, ns);

    g_autofree char *argument = argument_for(verb, operand);
    g_autoptr(GPtrArray) reply = channel_ask(&channel, verbs[verb], argument);

    return reply != NULL ? STATUS_OK : STATUS_FAILED;
}

int command_ctl(char **argv)
{
    static const struct usage usage = {
        .operands = "[PID [VERB [NAME]]]",
        .summary =
            "Control a process that has opted in. Without a PID, list those that have.\n\n"
            "  status                       Tracers, their states, and what holds a draining one\n"
            "  load PLUGIN[:KEY=VALUE,...]  Load and start a plug-in\n"
            "  enable NAME, disable NAME    Switch a tracer, or those of a plug-in\n"
            "  unload NAME                  Unload a plug-in, once it has drained\n"
            "  record [--for TIME] [-o DIR] Profile it for a while, with the options of record\n"
            "  snapshot [-o FILE]           Take a snapshot of its running profiler",
        .examples = "Example:\n  calltap ctl 4242 record --for 2s && calltap report\n",
    };
    g_auto(GStrv) words = cli_parse(argv, &usage, options, profiling_options, NULL);

    if (words == NULL || words[0] == NULL)
        return words == NULL ? STATUS_USAGE : list_processes();

    int verb = cli_choose("the verb", words[1] ?: "status", verbs);
    bool takes_name = verb >= LOAD && verb <= UNLOAD;

    if (verb < 0)
        return STATUS_USAGE;
    if (words[1] != NULL && g_strv_length(words) != 2U + takes_name)
        return cli_say(STATUS_USAGE, "%s takes %s; see 'calltap ctl --help'", verbs[verb],
                       takes_name ? "one name" : "no name");
    return control(words[0], verb, takes_name ? words[2] : "");
}
