/* The command line's options for the profiler. */
#include "tools/cli/profiling.h"

#include "format/layout.h"
#include "format/rank.h"
#include "tools/cli/call_cost.h"
#include "tools/cli/choices.h"
#include "tools/cli/holders.h"
#include "tools/cli/probing.h"
#include "tools/cli/questions.h"
#include "tools/cli/specs.h"

#include <calltap/plugin.h>

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

static char *output;
static char *name;
static char *modes;
static char *time_every;
static char *call_cost;
static char *log_size;
static char *max_size;
static char *piece_size;
static char *kept_pieces;
static char *snapshot_over;
static char *max_snapshots;
static char *stacks;
static char *sample_rate;
static char *sample_clock;
static char **sample_events;
static char *frames;
static gboolean stores_args;

/* Each long name is that of the profiler's own option. */
const GOptionEntry profiling_options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
     "The folder for the traces; by default a new calltap-DATE-TIME", "DIR"},
    {"name", 0, 0, G_OPTION_ARG_FILENAME, &name,
     "File names: %h host, %p pid, %e program, %t time, %u user, %r rank (%e-%p)", "TEMPLATE"},
    {"mode", 'm', 0, G_OPTION_ARG_FILENAME, &modes,
     "accum (totals), tree (call paths), and log (the newest events) or stream (all); by default "
     "accum,log",
     "MODES"},
    {"time-every", 0, 0, G_OPTION_ARG_FILENAME, &time_every,
     "Count every call, and time a random one in N; auto thins out only hot, short sites",
     "N|auto"},
    {"call-cost", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &call_cost, NULL, NULL},
    {"log-size", 0, 0, G_OPTION_ARG_FILENAME, &log_size, "The size of each thread's ring (4M)",
     "SIZE"},
    {"max-size", 0, 0, G_OPTION_ARG_FILENAME, &max_size,
     "The most that a trace may take (1G; 1T for a stream)", "SIZE"},
    {"rotate", 0, 0, G_OPTION_ARG_FILENAME, &piece_size,
     "Record a stream, in pieces of about this size that each open alone", "SIZE"},
    {"keep", 0, 0, G_OPTION_ARG_FILENAME, &kept_pieces, "Keep only the newest pieces", "N"},
    {"args", 0, 0, G_OPTION_ARG_NONE, &stores_args, "Record arguments, results and errno", NULL},
    {"stacks", 0, 0, G_OPTION_ARG_FILENAME, &stacks,
     "Record the tree, with the native stacks of these calls", "FILTER"},
    {"sample", 0, 0, G_OPTION_ARG_FILENAME, &sample_rate,
     "Sample each thread's stack, 1 to 10000 times a second", "HZ"},
    {"sample-clock", 0, 0, G_OPTION_ARG_FILENAME, &sample_clock,
     "cpu (the default); waits: also where threads wait; or wall, whose signals end sleeps early",
     "cpu|waits|wall"},
    {"sample-event", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &sample_events,
     "Sample page-faults, cycles, instructions, cache-misses or branch-misses", "NAME[:PERIOD]"},
    {"frames", 0, 0, G_OPTION_ARG_FILENAME, &frames,
     "mixed (the default): Python's functions in place of the interpreter's; or native",
     "mixed|native"},
    {"snapshot-over", 0, 0, G_OPTION_ARG_FILENAME, &snapshot_over,
     "Take a snapshot when a call is slower, at most once a second", "TIME"},
    {"max-snapshots", 0, 0, G_OPTION_ARG_FILENAME, &max_snapshots,
     "The most that slow calls may cause (10)", "N"},
    G_OPTION_ENTRY_NULL,
};

/* For the caller to free, or NULL. */
static char *given_value(const GOptionEntry *entry)
{
    if (entry->arg == G_OPTION_ARG_NONE)
        return g_strdup(*(const gboolean *)entry->arg_data ? "1" : NULL);
    if (entry->arg == G_OPTION_ARG_FILENAME_ARRAY && *(char ***)entry->arg_data != NULL)
        return g_strjoinv("+", *(char ***)entry->arg_data);
    return g_strdup(*(char *const *)entry->arg_data);
}

static bool has_clock(const char *clock)
{
    return sample_clock != NULL && g_ascii_strcasecmp(g_strstrip(sample_clock), clock) == 0;
}

static char *make_spec(void)
{
    g_autoptr(GString) spec = g_string_new("profiler:");

    if (piece_size != NULL && modes == NULL)
        g_string_append(spec, "mode=stream,");
    for (const GOptionEntry *entry = profiling_options; entry->long_name != NULL; entry++) {
        g_autofree char *given = given_value(entry);
        g_autofree char *value = given != NULL ? spec_escape(given) : NULL;

        if (value != NULL)
            g_string_append_printf(spec, "%s=%s,", entry->long_name, value);
    }
    return questions_apply(spec->str);
}

int profiling_check(bool is_attaching)
{
    g_autofree char *spec = make_spec();
    int status = calltap_plugin_check(spec);

    if (status < 0)
        return cli_say(status == -EINVAL ? STATUS_USAGE : STATUS_FAILED, "%s",
                       calltap_last_error());
    if (has_clock("wall"))
        cli_say(STATUS_OK, "wall-clock samples interrupt sleep(), poll() and the like, which then "
                           "end early with EINTR; --sample-clock waits does not");
    status = questions_prepare();
    holders_prepare(has_clock("waits"), is_attaching);
    return status;
}

static char *make_dated_folder(void)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *stem = g_date_time_format(now, DATED_FOLDER);
    char *folder = g_strdup(stem);

    for (int number = 2; g_mkdir(folder, S_IRWXU) != 0 && errno == EEXIST; number++) {
        g_free(folder);
        folder = g_strdup_printf("%s-%d", stem, number);
    }
    return folder;
}

const char *profiling_output(void)
{
    return output;
}

bool profiling_samples(void)
{
    return sample_rate != NULL || sample_events != NULL;
}

char *profiling_prepare(uid_t user)
{
    bool is_named = output != NULL;
    bool is_new = !is_named || !g_file_test(output, G_FILE_TEST_EXISTS);
    g_autofree char *folder = is_named ? g_steal_pointer(&output) : make_dated_folder();

    if (g_mkdir_with_parents(folder, S_IRWXU) != 0 || access(folder, W_OK | X_OK) != 0 ||
        (is_new && user != geteuid() && lchown(folder, user, -1) != 0)) {
        cli_say(STATUS_FAILED, "cannot write traces into %s: %s", folder, g_strerror(errno));
        return NULL;
    }
    if (!is_named && ct_process_rank() == 0)
        cli_say(
            STATUS_OK,
            "each rank makes a folder of its own; for one report, give every rank the same -o DIR");
    else if (!is_named && isatty(STDERR_FILENO))
        cli_say(STATUS_OK, "recording into %s; 'calltap report' shows the result", folder);
    output = realpath(folder, NULL);
    if (is_new)
        g_setenv(CT_OWN_FOLDER_VARIABLE, output, TRUE);
    call_cost = call_cost
                    ?: call_cost_find((struct cost_settings){
                           modes
                               ?: piece_size != NULL ? "accum,stream"
                                                     : NULL,
                           stores_args, time_every != NULL,
                           probing_is_asked_for() || choices_have_imports()});
    return make_spec();
}
