/* calltap report */
#include "tools/render/report.h"
#include "tools/cli/reading.h"
#include "tools/cli/terminal.h"

#define TABLE_THRESHOLD 1.0

typedef void report_writer(const struct summary *summary, const struct screen *screen);

struct format {
    const char *name;
    report_writer *write;
    bool is_for_people; /* so it gets the pager, and leaves out what is small */
    bool has_notes;     /* or else they go to standard error */
};

static const struct format formats[] = {
    {"table", report_table, .is_for_people = true, .has_notes = true},
    {"json", report_json, .has_notes = true},
    {"csv", report_csv, .has_notes = false},
};
static const struct format histograms = {"", report_histograms, .is_for_people = true};

static char *format_name;
static char *metric_name;
static char *location_name;
static char *division_name;
static char *sort_name;
static char *top;
static char *histogram_sites;
static char *threshold;
static gboolean shows_tree;
static gboolean shows_callers;
static gboolean keeps_lines;
static gboolean corrects_times;

static const GOptionEntry options[] = {
    {"format", 0, 0, G_OPTION_ARG_FILENAME, &format_name, "table (the default), json or csv",
     "FORMAT"},
    {"tree", 0, 0, G_OPTION_ARG_NONE, &shows_tree, "Call paths, from the top down", NULL},
    {"callers", 0, 0, G_OPTION_ARG_NONE, &shows_callers,
     "Call paths, from where the time went up to its callers", NULL},
    {"threshold", 0, 0, G_OPTION_ARG_FILENAME, &threshold,
     "Leave out functions and paths that take less (1 in a table, else 0)", "PERCENT"},
    {"by", 0, 0, G_OPTION_ARG_FILENAME, &division_name,
     "One table for each; for processes, under a tree of them", "thread|process|program"},
    {"sort", 's', 0, G_OPTION_ARG_FILENAME, &sort_name,
     "total (the default), self, mean, min, p50, p90, p99, max, count, errors, bytes, sum or name",
     "KEY"},
    {"metric", 0, 0, G_OPTION_ARG_FILENAME, &metric_name,
     "Sort and weigh by this: for the heap peak, live, allocated or allocations; for locks blame "
     "or wait; a sampled event or a tracer's metric in place of time",
     "NAME"},
    {"corrected", 0, 0, G_OPTION_ARG_NONE, &corrects_times,
     "Take the cost of tracing out of the times of sites and paths", NULL},
    {"lines", 0, 0, G_OPTION_ARG_NONE, &keeps_lines,
     "Keep apart the stacks of the heap and of locks that differ only in their lines", NULL},
    {"location", 0, 0, G_OPTION_ARG_FILENAME, &location_name,
     "site (the default), or caller: the calling line that took longest; record with --stacks",
     "site|caller"},
    {"top", 'n', 0, G_OPTION_ARG_FILENAME, &top,
     "Only the first N sites, functions, groups, files, stacks or locks", "N"},
    {"histogram", 0, 0, G_OPTION_ARG_FILENAME, &histogram_sites,
     "Draw the durations of a site or a filter's sites, and the values of --sum or a counter",
     "SITE"},
    G_OPTION_ENTRY_NULL,
};

static int parse_options(struct summary_options *chosen)
{
    static const char *const keys[] = {"total", "self",  "mean", "min",    "p50",   "p90", "p99",
                                       "max",   "count", "name", "errors", "bytes", "sum", NULL};
    int division = cli_choose("--by", division_name ?: "site", division_names);
    int location =
        cli_choose("--location", location_name ?: "site", (const char *[]){"site", "caller", NULL});
    uint64_t row_limit = 0;

    chosen->sort_key = cli_choose("--sort", sort_name ?: "total", keys);
    if (division < 0 || location < 0 || chosen->sort_key < 0 ||
        !cli_parse_count("--top", top, G_MAXINT, &row_limit))
        return STATUS_USAGE;
    if (metric_name != NULL && sort_name == NULL && event_find(g_strstrip(metric_name)) < 0)
        chosen->sort_key = SORT_METRIC;
    chosen->metric = metric_name != NULL ? g_strstrip(metric_name) : NULL;
    chosen->wants_calling_places = location > 0;
    chosen->corrects_times = corrects_times;
    chosen->keeps_lines = keeps_lines;
    chosen->division = division;
    chosen->top = row_limit;
    return reading_select(&chosen->selection);
}

static const struct format *choose_format(struct selection *selection)
{
    int format = cli_choose_row("--format", format_name ?: "table", formats);

    if (format < 0 || histogram_sites == NULL)
        return format < 0 ? NULL : &formats[format];
    if (format != 0 || selection->filter != NULL)
        cli_say(STATUS_USAGE, "--histogram goes with neither --format nor --filter");
    else if (calltap_filter_match(selection->filter = histogram_sites, "", "") < 0)
        cli_say(STATUS_USAGE, "%s", calltap_last_error());
    else
        return &histograms;
    return NULL;
}

static int choose_view(struct summary_options *chosen, const struct format *format)
{
    if (shows_tree + shows_callers + (histogram_sites != NULL) > 1)
        return cli_say(STATUS_USAGE, "choose one of --tree, --callers and --histogram");
    chosen->view = shows_tree ? VIEW_TREE : shows_callers ? VIEW_CALLERS : VIEW_FLAT;
    chosen->wants_paths[MEASURE_CALLS] = chosen->view != VIEW_FLAT;
    chosen->wants_paths[MEASURE_SAMPLES] =
        histogram_sites == NULL &&
        (metric_name == NULL || event_find(chosen->metric) >= 0 || chosen->view == VIEW_FLAT);
    chosen->wants_paths[MEASURE_HEAP] = histogram_sites == NULL;
    chosen->wants_paths[MEASURE_LOCKS] = histogram_sites == NULL;
    chosen->threshold = format->is_for_people ? TABLE_THRESHOLD : 0;
    if (!cli_parse_percent("--threshold", threshold, 100, &chosen->threshold))
        return STATUS_USAGE;
    return reading_choose_symbols(&chosen->symbols);
}

static bool has_rows(const struct summary *summary)
{
    for (unsigned i = 0; i < summary->sections->len; i++) {
        if (((const struct section *)summary->sections->pdata[i])->rows->len > 0)
            return true;
    }
    return false;
}

static bool has_any_paths(const struct summary *summary)
{
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        if (summary->has_paths[measure])
            return true;
    }
    return false;
}

static int print_summary(struct summary *summary, const struct format *format,
                         struct screen *screen, int status)
{
    if (reading_check_metric(summary) != STATUS_OK)
        return STATUS_FAILED;
    if (histogram_sites != NULL && !has_rows(summary))
        return cli_say(STATUS_FAILED, "no recorded site matches '%s'; 'calltap report' lists them",
                       histogram_sites);
    if (summary->options.view != VIEW_FLAT && !has_any_paths(summary))
        return cli_say(STATUS_FAILED,
                       "no call path was recorded; record with -m tree or --sample HZ");
    if (summary->options.wants_calling_places && !summary->has_calling_places)
        return cli_say(STATUS_FAILED,
                       "no call has its stack; record with --stacks FILTER, such as --stacks '*'");
    if (summary->options.corrects_times && summary->overhead.is_missing)
        return cli_say(STATUS_FAILED, "--corrected needs the cost of tracing, which only the "
                                      "traces of a newer 'calltap record' have");
    if (format->is_for_people)
        terminal_open(screen);
    format->write(summary, screen);
    status = terminal_close(screen, status);
    if (!format->has_notes) {
        reading_say_gaps();
        reading_say_notes();
    }
    reading_say_idle_terms();
    return status;
}

int command_report(char **argv)
{
    static const struct usage usage = {
        .operands = "[PATH...]",
        .summary = "Show where the time went, what holds the heap, and who waited for locks.\n"
                   "A PATH is a trace, a UCX profile or a folder of them; without one, the newest\n"
                   "calltap-DATE-TIME folder here is read.",
        .examples = "Examples:\n  calltap report --sort self --top 10\n  calltap report --tree\n"
                    "  calltap report --metric live --callers\n"
                    "  calltap report "
                    "--histogram deflate traces/\n",
    };
    g_auto(GStrv) paths = cli_parse(argv, &usage, options, phase_options, reading_options,
                                    symbol_options, terminal_options, NULL);
    struct summary_options chosen = {0};
    struct screen screen;
    int status = paths == NULL ? STATUS_USAGE : parse_options(&chosen) ?: terminal_prepare(&screen);
    const struct format *format = status == STATUS_OK ? choose_format(&chosen.selection) : NULL;

    if (format == NULL || choose_view(&chosen, format) != STATUS_OK)
        return STATUS_USAGE;

    g_autoptr(GPtrArray) files = reading_find(paths);

    if (files == NULL)
        return STATUS_FAILED;

    struct summary *summary = reading_summarise(files, &chosen, &status);

    if (summary == NULL)
        return status;
    status = print_summary(summary, format, &screen, status);
    summary_free(summary);
    return status;
}
