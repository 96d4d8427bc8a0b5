/* The calltap command: choosing the subcommand. */
#include "tools/cli/cli.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    int (*run)(char **argv);
    const char *summary;
} commands[] = {
    {"record", command_record, "Profile the traced calls of a new program or a running process"},
    {"run", command_run, "Run a program with plug-ins, and no profiler"},
    {"report", command_report, "Show where the time of a recording went"},
    {"log", command_log, "List the recorded events"},
    {"diff", command_diff, "Show what changed between two recordings"},
    {"export", command_export, "Write a web page, a timeline or a profile for another tool"},
    {"wrap", command_wrap, "Build a tracing layer for a C library from its header"},
    {"list", command_list, "Show wrappers, plug-ins and sites"},
    {"ctl", command_ctl, "Control a running process"},
    {"top", command_top, "Watch the calls of a running process"},
};

static int print_help(FILE *stream, int status)
{
    fputs("Usage: calltap COMMAND [OPTION...]\n\nCommands:\n", stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(stream, "  %-8s %s\n", commands[i].name, commands[i].summary);
    fputs("\nExample:\n"
          "  calltap record -w zlib -- pigz -k big.tar && calltap report\n\n"
          "'calltap COMMAND --help' lists the options of a command.\n",
          stream);
    return status;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return print_help(stderr, STATUS_USAGE);
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[1]))
        return print_help(stdout, STATUS_OK);
    if (strcmp(argv[1], "--version") == 0)
        return puts("calltap " PACKAGE_VERSION) < 0 ? STATUS_FAILED : STATUS_OK;
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_ascii_strcasecmp(argv[1], commands[i].name) == 0)
            return commands[i].run(argv + 1);
    }
    return cli_say(STATUS_USAGE, "there is no command '%s'; see 'calltap --help'", argv[1]);
}
