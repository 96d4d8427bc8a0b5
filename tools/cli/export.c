/* calltap export: its options, and the choice of a format. */
#include "tools/cli/exports.h"
#include "tools/cli/output_file.h"

/* The options that only some formats take. */
enum {
    TAKES_RANGE = 1,
    TAKES_PATH_CHOICE = 2,
    TAKES_METRIC = 4,
    TAKES_UCX_VERSION = 8,
    TAKES_MIN_DURATION = 16,
};

struct format {
    const char *name;
    const char *suffixes; /* a regular expression, or NULL */
    const char *description;
    int (*export)(struct export_job *job);
    unsigned takes;
    bool is_compressed;
    bool has_notes; /* or else they go to standard error */
};

static const struct format formats[] = {
    {"chrome", "json", "A timeline for Perfetto or Chrome's DevTools", export_chrome,
     .takes = TAKES_RANGE | TAKES_MIN_DURATION},
    {"pprof", "pprof|pb", "Call paths, samples, the heap or locks for pprof", export_pprof,
     .takes = TAKES_RANGE | TAKES_PATH_CHOICE, .is_compressed = true},
    {"folded", "folded", "The same for flame graph tools", export_folded,
     .takes = TAKES_RANGE | TAKES_PATH_CHOICE | TAKES_METRIC},
    {"html", "html?", "A page with the main findings, flame graphs, tables and a timeline",
     export_html, .has_notes = true},
    {"ucx", NULL, "A profile for ucx_read_profile", export_ucx, .takes = TAKES_UCX_VERSION},
};

static char *format_name;
static char *output;
static char *measure_name;
static char *metric_name;
static char *division_name;
static char *ucx_version;

static const GOptionEntry options[] = {
    {"format", 0, 0, G_OPTION_ARG_FILENAME, &format_name,
     "One of those above; by default as FILE ends in .json, .pb, .folded or .html", "FORMAT"},
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
     "The file to write, compressed if it ends in .gz; - is standard output", "FILE"},
    {"measure", 0, 0, G_OPTION_ARG_FILENAME, &measure_name,
     "For pprof and folded: samples, calls, heap or locks; by default the first that was recorded",
     "WHAT"},
    {"metric", 0, 0, G_OPTION_ARG_FILENAME, &metric_name,
     "For folded: peak, live, allocated, allocations, blame, wait, an event, or a tracer's metric",
     "NAME"},
    {"by", 0, 0, G_OPTION_ARG_FILENAME, &division_name, "For pprof and folded: keep these apart",
     "thread|process"},
    {"ucx-version", 0, 0, G_OPTION_ARG_FILENAME, &ucx_version,
     "For ucx: 2 (the default; UCX 1.7 to 1.15) or 3 (UCX 1.16 and later)", "N"},
    G_OPTION_ENTRY_NULL,
};

static int refuse_options(const char *words, unsigned kind)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (formats[i].takes & kind)
            g_string_append_printf(names, names->len == 0 ? "%s" : " or %s", formats[i].name);
    }
    return cli_say(STATUS_USAGE, "%s with --format %s", words, names->str);
}

static int check_options_suit(const struct format *format, const struct listing_options *listing)
{
    const struct {
        unsigned kind;
        bool is_given;
        const char *words;
    } kinds[] = {
        {TAKES_RANGE, listing->selection.has_phase, "--from and --to go"},
        {TAKES_MIN_DURATION, listing->min_duration_ns > 0, "--min-duration goes"},
        {TAKES_PATH_CHOICE, measure_name != NULL || division_name != NULL, "--measure and --by go"},
        {TAKES_METRIC, metric_name != NULL, "--metric goes"},
        {TAKES_UCX_VERSION, ucx_version != NULL, "--ucx-version goes"},
    };

    if (format->export == export_html && listing->selection.has_phase)
        return cli_say(STATUS_USAGE,
                       "--from and --to go with --format chrome, pprof or folded; a page has the "
                       "whole recording, and its address keeps the time range that you choose");
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (kinds[i].is_given && !(format->takes & kinds[i].kind))
            return refuse_options(kinds[i].words, kinds[i].kind);
    }
    return STATUS_OK;
}

static const char *format_by_suffix(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_autofree char *pattern = g_strconcat("\\.(", formats[i].suffixes, ")(\\.gz)?$", NULL);

        if (formats[i].suffixes != NULL &&
            g_regex_match_simple(pattern, path, G_REGEX_RAW | G_REGEX_CASELESS, 0))
            return formats[i].name;
    }
    return NULL;
}

static char *describe_formats(void)
{
    GString *text =
        g_string_new("Write traces in another tool's format. A PATH is as for report.\n");

    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        g_string_append_printf(text, "\n  %-7s %s", formats[i].name, formats[i].description);
    return g_string_free(text, FALSE);
}

static int parse_options(struct export_job *job, int *format)
{
    const char *chosen = output == NULL ? NULL : format_name ?: format_by_suffix(output);

    if (chosen == NULL)
        return cli_say(STATUS_USAGE, "export needs --format and -o; see 'calltap export --help'");

    int version = cli_choose("--ucx-version", ucx_version ?: "2", (const char *[]){"2", "3", NULL});
    int measure = cli_choose("--measure", measure_name ?: "calls", measure_names);
    int division = cli_choose("--by", division_name ?: "site", division_names);

    *format = cli_choose_row("--format", chosen, formats);
    if (*format < 0 || version < 0 || measure < 0 || division < 0)
        return STATUS_USAGE;

    int status =
        reading_choose_range(&job->listing) ?: reading_choose_symbols(&job->summary.symbols);

    job->ucx_version = 2 + version;
    job->measure = measure_name != NULL ? measure : -1;
    job->summary.metric = metric_name != NULL ? g_strstrip(metric_name) : NULL;
    job->summary.division = division;
    job->summary.selection = job->listing.selection;
    return status ?: check_options_suit(&formats[*format], &job->listing);
}

int command_export(char **argv)
{
    g_autofree char *summary = describe_formats();
    const struct usage usage = {
        .operands = "[PATH...]",
        .summary = summary,
        .examples = "Examples:\n  calltap export --format html -o report.html\n"
                    "  calltap export --format chrome --min-duration 10us -o timeline.json.gz\n",
    };
    g_auto(GStrv) paths = cli_parse(argv, &usage, options, phase_options, range_options,
                                    reading_options, symbol_options, NULL);
    struct export_job job = {0};
    int format = 0;
    int status = paths == NULL ? STATUS_USAGE : parse_options(&job, &format);

    if (status != STATUS_OK)
        return status;

    g_autoptr(GPtrArray) files = reading_find(paths);

    if (files == NULL)
        return STATUS_FAILED;
    if (output_file_is_among(files, output))
        return cli_say(STATUS_USAGE, "%s is one of the inputs; name another output", output);
    job.files = files;
    job.stream =
        output_file_open(output, formats[format].is_compressed || g_str_has_suffix(output, ".gz"));
    if (job.stream == NULL)
        return STATUS_FAILED;
    status = output_file_close(job.stream, output, formats[format].export(&job));
    if (status == STATUS_OK && formats[format].takes & TAKES_UCX_VERSION && job.ucx_version == 2)
        cli_say(STATUS_OK, "this is a profile of version 2, which the ucx_read_profile of UCX 1.16 "
                           "and later refuses; for those, export with --ucx-version 3");
    if (!formats[format].has_notes)
        reading_say_gaps();
    if (status == STATUS_OK && !formats[format].has_notes)
        reading_say_notes();
    reading_say_idle_terms();
    return status;
}
