/* calltap record */
#include "tools/cli/launch.h"
#include "tools/cli/profiling.h"

int command_record(char **argv)
{
    static const struct usage usage = {
        .operands = "-- PROGRAM [ARGUMENT...]",
        .summary = "Run a program and profile its traced calls. Ends with the program's status.",
        .examples = "Example:\n  calltap record -w zlib -- pigz -k big.tar\n  calltap report\n",
        .stops_at_operand = true,
    };
    g_auto(GStrv) command = cli_parse(argv, &usage, launch_options, profiling_options, NULL);
    int status = command == NULL ? STATUS_USAGE : profiling_check() ?: launch_check(command);

    if (status != STATUS_OK)
        return status;

    g_autofree char *profiler = profiling_prepare();

    return profiler == NULL ? STATUS_FAILED : launch(command, profiler);
}
