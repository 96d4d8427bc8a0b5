/* calltap report */
#include "tools/export/report.h"
#include "tools/cli/reading.h"
#include "tools/cli/terminal.h"

static char *format_name;

static const GOptionEntry options[] = {
    {"format", 0, 0, G_OPTION_ARG_FILENAME, &format_name, "table (the default), json or csv",
     "FORMAT"},
    G_OPTION_ENTRY_NULL,
};

static const char *const format_names[] = {"table", "json", "csv", NULL};
static void (*const formats[])(const struct summary *, const struct screen *) = {
    report_table,
    report_json,
    report_csv,
};

static void add_trace(struct trace *trace, void *summary)
{
    summary_add(summary, trace);
}

int command_report(char **argv)
{
    static const struct usage usage = {
        .operands = "[PATH...]",
        .summary = "Show where the time went. A PATH is a trace or a folder of them; without one,\n"
                   "the newest calltap-DATE-TIME folder here is read.",
        .examples = "Example:\n  calltap report --format json traces/\n",
    };
    g_auto(GStrv) paths = cli_parse(argv, &usage, options, NULL);
    int format = paths == NULL ? -1 : cli_choose("--format", format_name ?: "table", format_names);
    int status = STATUS_OK;

    if (format < 0)
        return STATUS_USAGE;

    struct summary *summary = summary_new();

    if (read_each(paths, add_trace, summary, &status) > 0) {
        struct screen screen = terminal_open();

        summary_finish(summary);
        formats[format](summary, &screen);
        status = terminal_close(&screen, status);
    }
    summary_free(summary);
    return status;
}
