/* calltap record */
#include "tools/cli/choices.h"
#include "tools/cli/holders.h"
#include "tools/cli/launch.h"
#include "tools/cli/probing.h"
#include "tools/cli/profiling.h"
#include "tools/cli/questions.h"
#include "tools/cli/repeat.h"
#include "tools/cli/window.h"

#include <unistd.h>

enum {
    MOST_RUNS = 10000,
};

static gboolean is_controlled;
static char *run_count;
static char *pid;
static char *duration;

static const GOptionEntry options[] = {
    {"control", 0, 0, G_OPTION_ARG_NONE, &is_controlled,
     "Give the program a resident channel for ctl and top", NULL},
    {"repeat", 0, 0, G_OPTION_ARG_FILENAME, &run_count,
     "Run the program this many times, so that diff can tell a change from noise", "N"},
    {"pid", 0, 0, G_OPTION_ARG_FILENAME, &pid, "Attach to this running process instead", "PID"},
    {"for", 0, 0, G_OPTION_ARG_FILENAME, &duration,
     "With --pid: how long; by default until an interrupt", "TIME"},
    G_OPTION_ENTRY_NULL,
};

static int record_process(char **command)
{
    if (command[0] != NULL)
        return cli_say(STATUS_USAGE,
                       "name either a program or a --pid, not both; '%s' was taken for a program",
                       command[0]);
    if (is_controlled)
        return cli_say(
            STATUS_USAGE,
            "--control is for a program that is started; ctl and top attach by themselves");
    if (run_count != NULL)
        return cli_say(
            STATUS_USAGE,
            "--repeat is for a program that is started; record several windows into one -o DIR");
    return window_record(pid, duration);
}

struct job {
    char **command;
    const char *profiler;
};

static int become_program(void *data)
{
    const struct job *job = data;

    return launch(job->command, job->profiler, is_controlled ? CONTROL_RESIDENT : CONTROL_NONE);
}

static bool has_traces(const char *folder)
{
    g_autoptr(GDir) listing = folder != NULL ? g_dir_open(folder, 0, NULL) : NULL;

    for (const char *name; listing != NULL && (name = g_dir_read_name(listing)) != NULL;) {
        if (g_str_has_suffix(name, ".calltap"))
            return true;
    }
    return false;
}

static int record_program(char **command)
{
    const char *first = command[0] == NULL && choices.plugins != NULL ? choices.plugins[0] : command[0] ?: "";

    if (g_ascii_string_to_unsigned(first, 10, 1, G_MAXINT, NULL, NULL) &&
        g_find_program_in_path(first) == NULL)
        return cli_say(STATUS_USAGE, "to attach to a process, write --pid %s", first);
    if (duration != NULL || window_takes_children())
        return cli_say(STATUS_USAGE, "--for and --children go with --pid; a program that is "
                                     "started is recorded whole, with its children");

    uint64_t runs = 1;
    int status = cli_parse_count("--repeat", run_count, MOST_RUNS, &runs)
                     ? profiling_check(false) ?: launch_check(command)
                     : STATUS_USAGE;

    if (status != STATUS_OK)
        return status;

    if (runs > 1 && has_traces(profiling_output()))
        cli_say(STATUS_OK, "%s has traces already, and these runs are added to them",
                profiling_output());

    g_autofree char *profiler = profiling_prepare(geteuid());
    struct job job = {command, profiler};

    if (profiler == NULL)
        return STATUS_FAILED;
    return runs > 1 ? repeat(runs, become_program, &job) : become_program(&job);
}

int command_record(char **argv)
{
    static const struct usage usage = {
        .operands = "-- PROGRAM [ARGUMENT...] | --pid PID",
        .summary = "Run a program and profile its traced calls; this ends with the program's "
                   "status.\nOr do so for a while in a running process, and leave that as it was.",
        .examples =
            "Examples:\n  calltap record -w zlib -- pigz -k big.tar && calltap report\n"
            "  calltap record --io -- make && calltap report\n"
            "  calltap record -w posix --where failed --group errno -- ./app && calltap report\n"
            "  calltap record --heap --locks -- ./app && calltap report\n"
            "  calltap record --pid 4242 --for 10s -w posix --probe 'parse_*' && calltap report\n",
        .stops_at_operand = true,
    };
    g_auto(GStrv) command =
        cli_parse(argv, &usage, site_options, plugin_options, probing_options, question_options,
                  holder_options, profiling_options, options, children_options, NULL);

    if (command == NULL)
        return STATUS_USAGE;
    return pid != NULL ? record_process(command) : record_program(command);
}
