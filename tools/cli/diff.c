/* calltap diff */
#include "tools/render/diff.h"
#include "tools/analysis/notes.h"
#include "tools/cli/diff_page.h"
#include "tools/cli/reading.h"
#include "tools/cli/terminal.h"

#include <string.h>
#include <unistd.h>

#define MOST_GROWTH 1e6

static char *format_name;
static char *output;
static char *top;
static char *metric_name;
static char *fail_over;
static char *fail_on;
static char *min_share;

static const GOptionEntry options[] = {
    {"format", 0, 0, G_OPTION_ARG_FILENAME, &format_name,
     "table (the default), json, or html for a page with a differential flame graph", "FORMAT"},
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
     "For html, which a name that ends in .html implies: the file to write", "FILE"},
    {"top", 'n', 0, G_OPTION_ARG_FILENAME, &top,
     "Only the N largest changes (30 in a table, or 10 stacks or locks)", "N"},
    {"metric", 0, 0, G_OPTION_ARG_FILENAME, &metric_name,
     "Rank the heap's stacks by peak, live, allocated or allocations", "NAME"},
    {"fail-over", 0, 0, G_OPTION_ARG_FILENAME, &fail_over,
     "Exit with 1 if a time, the heap or the waiting for locks grew by more, and not by chance",
     "PERCENT"},
    {"fail-on", 0, 0, G_OPTION_ARG_FILENAME, &fail_on,
     "With --fail-over: what may not grow, of time, calls, errors, bytes, peak, live, allocated, "
     "allocations and wait; by default time, wait and what ranks the heap",
     "WHAT,..."},
    {"min-share", 0, 0, G_OPTION_ARG_FILENAME, &min_share,
     "With --fail-over: pass those that take less of all the time, or of the heap (1)", "PERCENT"},
    G_OPTION_ENTRY_NULL,
};

enum format {
    FORMAT_TABLE,
    FORMAT_JSON,
    FORMAT_HTML,
};

struct job {
    struct summary_options summary;
    struct comparison_limits limits;
    struct screen screen;
    enum format format;
    uint64_t top;
    struct runs runs[SIDES];
};

/* The names of the quantities, unless it is @for_heap, and then of the metrics that are compared.
 */
static GStrv list_choices(bool for_heap)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    if (!for_heap)
        g_strv_builder_addv(builder, (const char **)quantity_names);
    for (enum stack_metric metric = 0; metric < (for_heap ? METRIC_WAIT : METRIC_BLAME); metric++)
        g_strv_builder_add(builder, stack_metrics[metric].metric.name);
    return g_strv_builder_end(builder);
}

static bool parse_quantities(struct comparison_limits *limits)
{
    g_auto(GStrv) words = g_strsplit(fail_on != NULL && *fail_on == '\0' ? " " : fail_on ?: "time", ",", -1);
    g_auto(GStrv) choices = list_choices(false);

    limits->is_default = fail_on == NULL;
    for (char **word = words; *word != NULL; word++) {
        int choice = cli_choose("--fail-on", g_strstrip(*word), (const char *const *)choices);

        if (choice < 0)
            return false;
        if (choice < QUANTITIES)
            limits->quantities |= 1U << choice;
        else
            limits->stack_metrics |= 1U << (choice - QUANTITIES);
    }
    return true;
}

static bool parse_metric(struct summary_options *chosen)
{
    g_auto(GStrv) choices = list_choices(true);

    chosen->metric = metric_name;
    return metric_name == NULL ||
           cli_choose("--metric", metric_name, (const char *const *)choices) >= 0;
}

static int parse_format(struct job *job)
{
    bool names_page =
        g_regex_match_simple("\\.html?(\\.gz)?$", output ?: "", G_REGEX_RAW | G_REGEX_CASELESS, 0);
    int format = cli_choose("--format",
                            format_name
                                ?: names_page ? "html"
                                              : "table",
                            (const char *[]){"table", "json", "html", NULL});

    if (format < 0)
        return STATUS_USAGE;
    job->format = format;
    if (format != FORMAT_HTML)
        return output == NULL ? STATUS_OK : cli_say(STATUS_USAGE, "-o goes with --format html");
    if (top != NULL)
        return cli_say(STATUS_USAGE, "--top goes with --format table or json");
    if (output == NULL && isatty(STDOUT_FILENO))
        return cli_say(STATUS_USAGE, "a page is not for the terminal; add -o FILE");
    job->summary.wants_paths[MEASURE_CALLS] = metric_name == NULL;
    job->summary.wants_metric_paths = true;
    job->summary.takes_totals_as_paths = metric_name == NULL;
    return STATUS_OK;
}

static int parse_options(struct job *job)
{
    job->limits = (struct comparison_limits){.growth = INFINITY, .share = 1};
    job->summary.division = DIVIDE_BY_RUN;
    for (enum measure measure = MEASURE_SAMPLES; measure < MEASURE_COUNT; measure++)
        job->summary.wants_paths[measure] = true;
    if (parse_format(job) != STATUS_OK || !parse_quantities(&job->limits) ||
        !parse_metric(&job->summary) || !cli_parse_count("--top", top, G_MAXINT, &job->top) ||
        !cli_parse_percent("--fail-over", fail_over, MOST_GROWTH, &job->limits.growth) ||
        !cli_parse_percent("--min-share", min_share, 100, &job->limits.share))
        return STATUS_USAGE;
    if ((min_share != NULL || fail_on != NULL) && fail_over == NULL)
        return cli_say(STATUS_USAGE, "%s goes with --fail-over",
                       min_share != NULL ? "--min-share" : "--fail-on");
    return reading_select(&job->summary.selection)
               ?: reading_choose_symbols(&job->summary.symbols) ?: terminal_prepare(&job->screen);
}

/* What makes a side look faster than it was, or NULL. */
static const char *flaw_of(const struct summary *summary)
{
    for (unsigned i = 0; i < summary->processes->len; i++) {
        enum ending ending = ((const struct process *)summary->processes->pdata[i])->ending;

        if (ending == ENDING_DAMAGED || ending == ENDING_RUNNING)
            return ending == ENDING_DAMAGED ? "is damaged" : "is still being recorded";
    }
    return summary->has_partial_totals
               ? "has only its newest events, and no totals of the mode accum"
               : NULL;
}

static int skip_trace(struct trace *trace, void *unused)
{
    (void)trace;
    (void)unused;
    return STATUS_OK;
}

/* A first pass finds the runs. */
static struct summary *summarise_runs(const GPtrArray *files, struct job *job, enum side side,
                                      int *status)
{
    if (read_each(files, skip_trace, NULL, status) == 0 || *status != STATUS_OK)
        return NULL;
    job->runs[side] = runs_of(reading_processes());
    job->summary.runs = &job->runs[side];
    return reading_summarise(files, &job->summary, status);
}

static struct summary *read_side(char *path, struct job *job, enum side side, int *status)
{
    g_autoptr(GPtrArray) files = reading_find((char *[]){path, NULL});
    struct summary *summary = files == NULL ? NULL : summarise_runs(files, job, side, status);

    if (summary == NULL)
        *status = *status ?: STATUS_FAILED;
    else if (flaw_of(summary) != NULL)
        *status = diff_warn(fail_over != NULL ? STATUS_FAILED : *status,
                            "%s %s, so its times are too low", path, flaw_of(summary));
    else if (summary->flights->len > 0)
        diff_warn(
            STATUS_OK,
            "%s has calls that never ended, whose time is left out; 'calltap report' lists them",
            path);
    if (summary != NULL)
        reading_say_notes();
    return summary;
}

/* Takes over @given_label and @given_percent. @what is NULL for time. */
static void name_failure(char *given_label, char *given_percent, const char *what,
                         const struct estimate *estimate, double growth)
{
    g_autofree char *label = given_label;
    g_autofree char *percent = given_percent;
    g_autofree char *interval = estimate_interval_text(estimate);
    g_autoptr(GString) text = g_string_new(percent);

    if (what != NULL)
        g_string_append_printf(text, " %s", what);
    if (estimate->margin > 0 && estimate->values[BEFORE] > 0)
        g_string_append_printf(text, " (%s)", interval);
    cli_say(STATUS_FAILED, "%s is over the limit of %g%%: %s", label, growth, text->str);
}

static void name_stack_failures(const struct stack_comparison *stacks, double growth)
{
    for (unsigned i = 0; stacks != NULL && i <= stacks->changes->len; i++) {
        const struct stack_change *change = i == 0 ? &stacks->total : stacks->changes->pdata[i - 1];

        for (enum stack_metric metric = 0; metric < NAMED_METRICS; metric++) {
            if (change->over >> metric & 1)
                name_failure(stack_change_label(stacks, change),
                             stack_change_percent_text(change, metric),
                             stack_metrics[metric].metric.name, &change->estimates[metric], growth);
        }
    }
}

static int name_failures(const struct comparison *comparison, double growth)
{
    for (enum measure measure = 0; measure < THREAD_MEASURES; measure++) {
        for (unsigned i = 0; i < comparison->changes[measure]->len; i++) {
            const struct change *change = comparison->changes[measure]->pdata[i];

            for (enum quantity quantity = 0; quantity < QUANTITIES; quantity++) {
                if (change->over >> quantity & 1)
                    name_failure(change_label(change), change_percent_text(change, quantity),
                                 quantity != QUANTITY_TIME ? quantity_names[quantity] : NULL,
                                 &change->estimates[quantity], growth);
            }
        }
    }
    name_stack_failures(comparison->heap, growth);
    name_stack_failures(comparison->locks, growth);
    if (comparison->excused_count > 0)
        cli_say(STATUS_OK, "%u more grew as much, but are under --min-share",
                comparison->excused_count);
    if (comparison->noisy_count > 0)
        cli_say(STATUS_OK, "%u more grew as much, but within the noise; more runs would tell",
                comparison->noisy_count);
    return comparison->over_count > 0 ? STATUS_FAILED : STATUS_OK;
}

static bool has_any(const struct summary *summary, enum measure measure)
{
    bool is_filtered = summary->options.selection.filter != NULL;

    /* A program that was not seen to allocate or to lock has figures too, which are 0. */
    if (measure >= THREAD_MEASURES && !is_filtered)
        return summary->has_paths[measure];
    for (unsigned i = 0; i < summary->sections->len; i++) {
        const struct section *section = summary->sections->pdata[i];
        const bool has[MEASURE_COUNT] = {
            [MEASURE_CALLS] = section->rows->len > 0,
            [MEASURE_SAMPLES] = section_has_paths(section, MEASURE_SAMPLES),
            [MEASURE_HEAP] = section->heap != NULL && section->heap->rows->len > 0,
            [MEASURE_LOCKS] = section->locks != NULL && section->locks->selected->len > 0,
        };

        if (has[measure])
            return true;
    }
    return false;
}

static bool have_anything_in_common(struct summary *const summaries[SIDES])
{
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        if (has_any(summaries[BEFORE], measure) && has_any(summaries[AFTER], measure))
            return true;
    }
    return false;
}

/* A limit on what one side lacks would always pass. */
static int check_stacks(struct summary *const summaries[SIDES], const struct job *job)
{
    int named = stack_metric_find(metric_name);
    unsigned asked = job->limits.stack_metrics | (named < 0 ? 0 : 1U << named);

    for (enum stack_metric metric = 0; metric < NAMED_METRICS; metric++) {
        enum measure measure = stack_metrics[metric].measure;

        if (asked >> metric & 1 &&
            !(summaries[BEFORE]->has_paths[measure] && summaries[AFTER]->has_paths[measure]))
            return cli_say(STATUS_FAILED, "to compare '%s', record both sides with --%s",
                           stack_metrics[metric].metric.name, measure_names[measure]);
    }
    for (enum measure measure = MEASURE_HEAP; measure < MEASURE_COUNT; measure++) {
        if (summaries[BEFORE]->has_paths[measure] != summaries[AFTER]->has_paths[measure])
            diff_warn(STATUS_OK, "only one side was recorded with --%s, so that is not compared",
                      measure_names[measure]);
    }
    if (summaries[BEFORE]->has_paths[MEASURE_HEAP] && summaries[AFTER]->has_paths[MEASURE_HEAP] &&
        summaries[BEFORE]->has_whole_heap != summaries[AFTER]->has_whole_heap)
        diff_warn(STATUS_OK, "one side has the heap from the program's start, and the other only "
                             "the blocks of a window");
    return STATUS_OK;
}

/* More work before than after could hide a slowdown. */
static int check_commands(const struct runs runs[SIDES])
{
    if (runs[BEFORE].commands == runs[AFTER].commands)
        return STATUS_OK;
    return diff_warn(fail_over != NULL && runs[BEFORE].commands > runs[AFTER].commands
                         ? STATUS_FAILED
                         : STATUS_OK,
                     "a run is the sum of %u different commands before, and of %u after; repeated "
                     "runs must have the same command line",
                     runs[BEFORE].commands, runs[AFTER].commands);
}

/* How a command ended in @summary that never did so in @other, for the caller to free; or NULL. */
static char *find_new_ending(const struct summary *summary, const struct summary *other)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (unsigned i = 0; i < other->tree->len; i++) {
        const struct process_node *node = other->tree->pdata[i];
        char *ending = node->parent == NULL ? process_node_ending(node) : NULL;

        if (ending != NULL)
            g_hash_table_add(known, ending);
    }
    for (unsigned i = 0; g_hash_table_size(known) > 0 && i < summary->tree->len; i++) {
        const struct process_node *node = summary->tree->pdata[i];
        g_autofree char *ending = node->parent == NULL ? process_node_ending(node) : NULL;

        if (ending != NULL && strcmp(ending, "exit 0") != 0 &&
            !g_hash_table_contains(known, ending))
            return g_steal_pointer(&ending);
    }
    return NULL;
}

/* A program that stops early looks fast. */
static int check_endings(struct summary *const summaries[SIDES])
{
    g_autofree char *before = find_new_ending(summaries[BEFORE], summaries[AFTER]);
    g_autofree char *after = find_new_ending(summaries[AFTER], summaries[BEFORE]);

    if (before == NULL && after == NULL)
        return STATUS_OK;
    return diff_warn(fail_over != NULL && after != NULL ? STATUS_FAILED : STATUS_OK,
                     "a run %s ended as no run %s did (%s), so it may have done other work",
                     after != NULL ? "after" : "before", after != NULL ? "before" : "after",
                     after ?: before);
}

static int print_comparison(const struct comparison *comparison, struct job *job)
{
    if (job->format == FORMAT_TABLE)
        terminal_open(&job->screen);
    (job->format == FORMAT_JSON ? diff_json : diff_table)(comparison, job->top, &job->screen);
    return terminal_close(&job->screen, STATUS_OK);
}

static int compare(struct summary *const summaries[SIDES], struct job *job)
{
    g_autofree char *difference =
        notes_compare(summaries[BEFORE]->processes, summaries[AFTER]->processes);
    struct comparison comparison;

    reading_say_idle_terms();
    if (difference != NULL)
        diff_warn(STATUS_OK, "%s", difference);
    if (!have_anything_in_common(summaries))
        return cli_say(STATUS_FAILED,
                       "there is nothing to compare; both need traced calls that the "
                       "filter selects, or both need --sample, --heap or --locks");
    if (check_commands(job->runs) != STATUS_OK || check_stacks(summaries, job) != STATUS_OK)
        return STATUS_FAILED;
    comparison_init(&comparison, summaries[BEFORE], summaries[AFTER], &job->limits);

    /* A warning comes below a table, where it is seen, but must be known before a page is made. */
    bool is_page = job->format == FORMAT_HTML;
    int ending_status = is_page ? check_endings(summaries) : STATUS_OK;
    int status =
        is_page ? diff_write_page(&comparison, output ?: "-") : print_comparison(&comparison, job);

    status = status ?: name_failures(&comparison, job->limits.growth);
    comparison_clear(&comparison);
    return (is_page ? ending_status : check_endings(summaries)) ?: status;
}

int command_diff(char **argv)
{
    static const struct usage usage = {
        .operands = "BEFORE AFTER",
        .summary = "Show what changed between two recordings. Each is a PATH as for report.\n"
                   "Repeated runs, as from 'record --repeat 5', give each change an interval.",
        .examples = "Examples:\n  calltap diff --fail-over 10 main-traces/ branch-traces/\n"
                    "  calltap diff -o changes.html main-traces/ branch-traces/\n",
    };
    g_auto(GStrv) paths =
        cli_parse(argv, &usage, options, reading_options, symbol_options, terminal_options, NULL);
    struct summary *summaries[SIDES] = {NULL};
    struct job job = {0};
    int status = paths == NULL ? STATUS_USAGE : parse_options(&job);

    if (status == STATUS_OK && g_strv_length(paths) != SIDES)
        status = cli_say(STATUS_USAGE, "diff takes two paths, BEFORE and AFTER");
    for (enum side side = BEFORE; status == STATUS_OK && side < SIDES; side++)
        summaries[side] = read_side(paths[side], &job, side, &status);
    if (status == STATUS_OK)
        status = compare(summaries, &job);
    for (enum side side = BEFORE; side < SIDES; side++) {
        g_clear_pointer(&summaries[side], summary_free);
        runs_clear(&job.runs[side]);
    }
    return status;
}
