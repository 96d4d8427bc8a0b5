/* What the commands that read traces share. */
#include "tools/cli/reading.h"

#include "base/filter.h"
#include "tools/analysis/notes.h"
#include "tools/analysis/phase.h"
#include "tools/cli/progress_line.h"
#include "tools/read/open.h"
#include "tools/render/report.h"

#include <unistd.h>

static char *filter;
static char *thread_list;
static GArray *thread_numbers;
static char **symbol_folders;
static gboolean may_fetch;
static char *from;
static char *to;
static char *min_duration;
static uint64_t matched_terms;   /* of the filter, by the traces so far */
static GPtrArray *processes;     /* of the latest pass over the traces */
static GPtrArray *summary_notes; /* of that pass, if it made a summary */
static GPtrArray *summary_gaps;

const GOptionEntry reading_options[] = {
    {"filter", 'f', 0, G_OPTION_ARG_FILENAME, &filter, "Only these sites, such as 'zlib:*,!crc32*'",
     "FILTER"},
    {"threads", 'T', 0, G_OPTION_ARG_FILENAME, &thread_list,
     "Only these threads, counted from 1, or all", "N,..."},
    G_OPTION_ENTRY_NULL,
};

const GOptionEntry phase_options[] = {
    {"from", 0, 0, G_OPTION_ARG_FILENAME, &from,
     "Start this long after the trace did, such as 1.5s", "TIME"},
    {"to", 0, 0, G_OPTION_ARG_FILENAME, &to, "End this long after the trace started", "TIME"},
    G_OPTION_ENTRY_NULL,
};

const GOptionEntry range_options[] = {
    {"min-duration", 0, 0, G_OPTION_ARG_FILENAME, &min_duration,
     "Only calls that took at least this long", "TIME"},
    G_OPTION_ENTRY_NULL,
};

const GOptionEntry symbol_options[] = {
    {"symbols", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &symbol_folders,
     "Look here too for the recorded programs, libraries and debug files", "DIR"},
    {"debuginfod", 0, 0, G_OPTION_ARG_NONE, &may_fetch,
     "Fetch debug files from the servers in DEBUGINFOD_URLS", NULL},
    G_OPTION_ENTRY_NULL,
};

int reading_choose_symbols(struct symbol_options *options)
{
    for (char **folder = symbol_folders; folder != NULL && *folder != NULL; folder++) {
        g_autofree char *given = *folder;

        *folder = g_canonicalize_filename(given, NULL);
        if (!g_file_test(given, G_FILE_TEST_IS_DIR))
            return cli_say(STATUS_USAGE, "--symbols takes a folder, which %s is not", given);
    }
    if (may_fetch && g_getenv("DEBUGINFOD_URLS") == NULL)
        return cli_say(STATUS_USAGE,
                       "--debuginfod needs the servers' addresses in DEBUGINFOD_URLS");
    *options = (struct symbol_options){symbol_folders, may_fetch};
    return STATUS_OK;
}

static int compare_numbers(const void *left, const void *right)
{
    return (*(const unsigned *)left > *(const unsigned *)right) -
           (*(const unsigned *)left < *(const unsigned *)right);
}

static int parse_threads(void)
{
    g_auto(GStrv) words = g_strsplit_set(thread_list, ", ", -1);

    thread_numbers = g_array_new(FALSE, FALSE, sizeof(unsigned));
    for (char **word = words; *word != NULL; word++) {
        guint64 number;

        if (**word == '\0')
            continue;
        if (!g_ascii_string_to_unsigned(*word, 10, 1, G_MAXUINT, &number, NULL))
            return cli_say(STATUS_USAGE, "--threads cannot have '%s'; write numbers from 1, or all",
                           *word);
        if (g_array_binary_search(thread_numbers, &(unsigned){number}, compare_numbers, NULL))
            return cli_say(STATUS_USAGE, "--threads names thread %s twice", *word);
        g_array_sort(g_array_append_vals(thread_numbers, &(unsigned){number}, 1), compare_numbers);
    }
    return thread_numbers->len > 0 ? STATUS_OK : cli_say(STATUS_USAGE, "--threads names no thread");
}

int reading_select(struct selection *selection)
{
    bool is_all = thread_list == NULL || g_ascii_strcasecmp(g_strstrip(thread_list), "all") == 0;
    int status = is_all ? STATUS_OK : parse_threads();

    *selection =
        (struct selection){filter, thread_numbers, from != NULL || to != NULL, 0, INFINITY};
    if (status == STATUS_OK && calltap_filter_match(filter, "", "") < 0)
        return cli_say(STATUS_USAGE, "%s", calltap_last_error());
    if (!cli_parse_duration("--from", from, &selection->from_ns) ||
        !cli_parse_duration("--to", to, &selection->to_ns))
        return STATUS_USAGE;
    if (selection->from_ns > selection->to_ns)
        return cli_say(STATUS_USAGE, "--from %s is after --to %s", from, to);
    return status;
}

int reading_choose_range(struct listing_options *chosen)
{
    if (!cli_parse_duration("--min-duration", min_duration, &chosen->min_duration_ns))
        return STATUS_USAGE;

    int status = reading_select(&chosen->selection);

    chosen->from_ns = chosen->selection.from_ns;
    chosen->to_ns = chosen->selection.to_ns;
    return status;
}

static unsigned count_pieces(const GPtrArray *files)
{
    unsigned count = 0;

    for (unsigned i = 0; i < files->len; i++)
        count += trace_is_named_as_piece(files->pdata[i]);
    return count;
}

GPtrArray *reading_find(char **paths)
{
    GError *error = NULL;
    GPtrArray *files = trace_find(paths, &error);

    if (files == NULL)
        cli_fail(error);
    if (files != NULL && thread_numbers != NULL && count_pieces(files) > 1) {
        cli_say(STATUS_FAILED,
                "each piece of a stream numbers its threads anew; give -T one piece, "
                "or use 'report --by thread'");
        g_clear_pointer(&files, g_ptr_array_unref);
    }
    progress_allow(isatty(STDERR_FILENO));
    return files;
}

/* Among several traces, one with fewer threads is no mistake. */
static int check_threads(const struct trace *trace)
{
    unsigned highest = thread_numbers == NULL
                           ? 0
                           : g_array_index(thread_numbers, unsigned, thread_numbers->len - 1);

    if (highest > trace->threads->len)
        return cli_say(STATUS_USAGE, "there is no thread %u: %s has %u", highest,
                       trace->process.path, trace->threads->len);
    return STATUS_OK;
}

/* A trace may be read twice, and two recordings may have the same note. */
static void say_once(const char *text)
{
    if (g_quark_try_string(text) == 0)
        cli_say(STATUS_OK, "%s", g_intern_string(text));
}

static void say_warnings(const struct trace *trace)
{
    for (unsigned i = 0; i < trace->warnings->len; i++) {
        g_autofree char *warning =
            g_strconcat(trace->process.path, ": ", trace->warnings->pdata[i], NULL);

        say_once(warning);
    }
}

static void match_terms(const struct trace *trace)
{
    struct ct_span rest = ct_span_of(filter ?: "");
    struct ct_span term;

    for (unsigned i = 0; i < CT_WATCHED_TERMS && ct_filter_next_term(&rest, &term); i++) {
        for (unsigned j = 0; j < trace->sites->len && !(matched_terms >> i & 1); j++) {
            const struct site *site = trace->sites->pdata[j];

            matched_terms |= (uint64_t)ct_term_matches(term, site->domain, site->name) << i;
        }
    }
}

void reading_say_idle_terms(void)
{
    struct ct_span rest = ct_span_of(filter ?: "");
    struct ct_span term;

    for (unsigned i = 0; i < CT_WATCHED_TERMS && ct_filter_next_term(&rest, &term); i++) {
        /* When none matches, the empty result says so. */
        if (matched_terms != 0 && !(matched_terms >> i & 1))
            cli_say(STATUS_OK, "no recorded site matches '%.*s'", (int)ct_span_length(term),
                    term.start);
    }
}

const GPtrArray *reading_processes(void)
{
    return processes;
}

void reading_say_gaps(void)
{
    for (unsigned i = 0; summary_gaps != NULL && i < summary_gaps->len; i++)
        say_once(summary_gaps->pdata[i]);
}

void reading_say_notes(void)
{
    g_autoptr(GPtrArray) notes =
        summary_notes != NULL ? g_ptr_array_ref(summary_notes) : notes_of(processes);

    for (unsigned i = 0; i < notes->len; i++)
        say_once(notes->pdata[i]);
}

unsigned read_each(const GPtrArray *files, int (*use)(struct trace *trace, void *data), void *data,
                   int *status)
{
    unsigned count = 0;

    g_clear_pointer(&processes, g_ptr_array_unref);
    g_clear_pointer(&summary_notes, g_ptr_array_unref);
    g_clear_pointer(&summary_gaps, g_ptr_array_unref);
    processes = g_ptr_array_new_with_free_func(process_free);
    for (unsigned i = 0; i < files->len; i++) {
        GError *error = NULL;
        struct trace *trace = trace_open(files->pdata[i], &error);

        if (trace == NULL) {
            *status = cli_fail(error);
            continue;
        }

        int result = files->len == 1 ? check_threads(trace) : STATUS_OK;

        if (result == STATUS_OK) {
            progress_show(trace->process.path, (double)i / files->len);
            result = use(trace, data);
            count++;
        }
        say_warnings(trace);
        match_terms(trace);
        g_ptr_array_add(processes, process_copy(&trace->process));
        trace_close(trace);
        *status = result != STATUS_OK ? result : *status;
    }
    progress_clear();
    return count;
}

struct summing {
    struct summary *summary;
    struct alignment *alignment; /* for a phase, else NULL */
};

static int add_trace(struct trace *trace, void *data)
{
    const struct summing *summing = data;
    const struct selection *selection = &summing->summary->options.selection;
    double start_ns =
        summing->alignment != NULL ? summing->alignment->starts_ns[processes->len] : 0;

    if (selection->has_phase)
        trace_narrow(trace, selection->from_ns - start_ns, selection->to_ns - start_ns);
    summary_add(summing->summary, trace);
    return STATUS_OK;
}

static int check_times(struct trace *trace, void *unused)
{
    (void)unused;
    if (trace->has_events)
        return STATUS_OK;
    return cli_say(
        STATUS_FAILED,
        "%s has totals and no times; for --from and --to, record with -m log or -m stream",
        trace->process.path);
}

void reading_say_warnings(const struct naming *naming)
{
    const GPtrArray *warnings = naming_warnings(naming);

    for (unsigned i = 0; i < warnings->len; i++)
        cli_say(STATUS_OK, "%s", (const char *)warnings->pdata[i]);
}

struct summary *reading_summarise(const GPtrArray *files, const struct summary_options *options,
                                  int *status)
{
    if (options->selection.has_phase &&
        (read_each(files, check_times, NULL, status) == 0 || *status != STATUS_OK))
        return NULL;

    struct summary *summary = summary_new(options);
    struct summing summing = {summary,
                              options->selection.has_phase ? alignment_new(processes) : NULL};
    unsigned count = read_each(files, add_trace, &summing, status);

    g_clear_pointer(&summing.alignment, alignment_free);
    if (count == 0) {
        summary_free(summary);
        return NULL;
    }
    reading_say_warnings(summary->naming);
    summary_finish(summary);
    summary_notes = report_notes(summary);
    summary_gaps = report_gaps(summary);
    if (!summary->has_partial_totals && summary->losses.overwritten_events > 0)
        g_ptr_array_add(summary_gaps, g_strdup(WHOLE_TOTALS_NOTE));
    return summary;
}

static int refuse_metric(const struct summary *summary)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    for (unsigned i = 0; i < summary->metrics->len; i++)
        g_strv_builder_add(builder, ((const struct metric *)summary->metrics->pdata[i])->name);
    for (enum stack_metric metric = 0; metric < NAMED_METRICS; metric++) {
        if (summary->has_paths[stack_metrics[metric].measure])
            g_strv_builder_add(builder, stack_metrics[metric].metric.name);
    }
    for (int event = 0; event < CT_SAMPLE_EVENTS; event++) {
        if (summary->sampling.event_periods[event] != 0)
            g_strv_builder_add(builder, event_metrics[event].name);
    }

    g_auto(GStrv) names = g_strv_builder_end(builder);
    g_autofree char *list = names[0] == NULL ? g_strdup("none") : g_strjoinv(", ", names);

    return cli_say(STATUS_FAILED, "no metric '%s' was recorded; the traces have %s",
                   summary->options.metric, list);
}

int reading_check_metric(const struct summary *summary)
{
    const char *name = summary->options.metric;

    if (name == NULL ||
        (event_find(name) >= 0 && summary->sampling.event_periods[event_find(name)] != 0) ||
        summary_names_metric_of(summary, MEASURE_HEAP) ||
        summary_names_metric_of(summary, MEASURE_LOCKS))
        return STATUS_OK;
    if (summary->chosen == NULL)
        return refuse_metric(summary);
    if (summary->options.wants_paths[MEASURE_CALLS] &&
        summary->chosen->combine != CALLTAP_COMBINE_SUM)
        return cli_say(STATUS_FAILED, "call paths need a sum, but '%s' is combined by %s", name,
                       metric_combine_name(summary->chosen));
    return STATUS_OK;
}
