/* calltap run */
#include "tools/cli/choices.h"
#include "tools/cli/launch.h"
#include "tools/cli/probing.h"

static gboolean is_resident;

static const GOptionEntry options[] = {
    {"control", 0, 0, G_OPTION_ARG_NONE, &is_resident,
     "Give it a resident channel, two threads, so that ctl and top need not attach", NULL},
    G_OPTION_ENTRY_NULL,
};

int command_run(char **argv)
{
    static const struct usage usage = {
        .operands = "-- PROGRAM [ARGUMENT...]",
        .summary = "Run a program with plug-ins and no profiler, open to ctl and top. Ends with "
                   "the program's status.",
        .examples = "Example:\n  calltap run -w zlib -p count -- pigz -k big.tar\n",
        .stops_at_operand = true,
    };
    g_auto(GStrv) command =
        cli_parse(argv, &usage, site_options, plugin_options, probing_options, options, NULL);
    int status = command == NULL ? STATUS_USAGE : launch_check(command);

    if (status == STATUS_OK && choices_where() != NULL && choices.plugins == NULL)
        return cli_say(STATUS_USAGE,
                       "--where chooses calls for a plug-in; add one, as in '-p print'");
    return status != STATUS_OK
               ? status
               : launch(command, NULL, is_resident ? CONTROL_RESIDENT : CONTROL_BY_ATTACHING);
}
