/* calltap record */
#include "tools/cli/launch.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <unistd.h>

static char *output;
static char *modes;

static const GOptionEntry options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
     "The folder for the traces; by default a new calltap-DATE-TIME", "DIR"},
    {"mode", 'm', 0, G_OPTION_ARG_FILENAME, &modes, "What to record: accum", "MODES"},
    G_OPTION_ENTRY_NULL,
};

static char *make_dated_folder(void)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *stem = g_date_time_format(now, "calltap-%Y%m%d-%H%M%S");
    char *folder = g_strdup(stem);

    for (int number = 2; g_mkdir(folder, S_IRWXU) != 0 && errno == EEXIST; number++) {
        g_free(folder);
        folder = g_strdup_printf("%s-%d", stem, number);
    }
    return folder;
}

int command_record(char **argv)
{
    static const struct usage usage = {
        .operands = "-- PROGRAM [ARGUMENT...]",
        .summary = "Run a program and profile its traced calls. Ends with the program's status.",
        .examples = "Example:\n  calltap record -w zlib -- pigz -k big.tar\n  calltap report\n",
        .stops_at_operand = true,
    };
    g_auto(GStrv) command = cli_parse(argv, &usage, options, launch_options, NULL);
    int status = command == NULL ? STATUS_USAGE : launch_check(command);

    if (status != STATUS_OK)
        return status;
    if (modes != NULL && cli_choose("--mode", modes, (const char *[]){"accum", NULL}) < 0)
        return STATUS_USAGE;

    g_autofree char *folder = output != NULL ? g_strdup(output) : make_dated_folder();

    if (g_mkdir_with_parents(folder, S_IRWXU) != 0 || access(folder, W_OK | X_OK) != 0)
        return cli_say(STATUS_FAILED, "cannot write traces into %s: %s", folder, g_strerror(errno));
    if (output == NULL && isatty(STDERR_FILENO))
        cli_say(STATUS_OK, "recording into %s; 'calltap report' shows the result", folder);

    g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
    g_autofree char *escaped = launch_escape(absolute);
    g_autofree char *profiler = g_strconcat("profiler:output=", escaped, NULL);

    return launch(command, profiler);
}
