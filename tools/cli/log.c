/* calltap log */
#include "tools/cli/log_pieces.h"
#include "tools/cli/reading.h"
#include "tools/cli/terminal.h"
#include "tools/render/heading.h"
#include "tools/render/listing.h"

static gboolean is_merged;
static gboolean shows_all;
static char *last;
static char *format_name;

static const GOptionEntry options[] = {
    {"format", 0, 0, G_OPTION_ARG_FILENAME, &format_name,
     "text (the default), or json or csv with one record for each call", "FORMAT"},
    {"merge", 'm', 0, G_OPTION_ARG_NONE, &is_merged,
     "All threads in order of time, as a time trace", NULL},
    {"all", 0, 0, G_OPTION_ARG_NONE, &shows_all,
     "With --merge: also from before every ring has data", NULL},
    {"last", 'n', 0, G_OPTION_ARG_FILENAME, &last,
     "Only the last N events, of each thread unless merged", "N"},
    G_OPTION_ENTRY_NULL,
};

struct job {
    struct listing_options options;
    struct screen screen;
    bool has_several_traces;
    bool has_printed;
    struct record_stream records; /* without a stream, for text */
    struct losses losses;
    GHashTable *pieces; /* their options, by path */
};

static int parse_options(struct job *job)
{
    int format = cli_choose("--format", format_name ?: "text",
                            (const char *[]){"text", "json", "csv", NULL});

    job->options.shows_all = shows_all;
    job->records = (struct record_stream){format > 0 ? stdout : NULL, format == 2, 0, NULL};
    if (format < 0 || !cli_parse_count("--last", last, G_MAXINT64, &job->options.last))
        return STATUS_USAGE;
    return reading_choose_range(&job->options);
}

static int write_records(struct trace *trace, struct job *job, const struct listing_options *chosen)
{
    struct listing listing;

    if (!job->has_printed)
        record_stream_begin(&job->records);
    job->has_printed = true;
    listing_select(&listing, trace, chosen);
    listing_write_records(&listing, is_merged, &job->records);
    listing_close(&listing);
    losses_add(&job->losses, &trace->losses);
    return STATUS_OK;
}

static void rehearse(const struct listing *listing, void *data)
{
    const struct job *job = data;

    if (job->records.stream != NULL)
        listing_write_records(listing, is_merged, NULL);
    else
        (is_merged ? listing_print_merged : listing_print_threads)(listing, NULL);
}

static int list_trace(struct trace *trace, void *data)
{
    struct job *job = data;
    const struct listing_options *chosen =
        g_hash_table_lookup(job->pieces, trace->process.path) ?: &job->options;
    struct listing listing;
    GError *error = NULL;

    if (!trace->has_events)
        return cli_say(STATUS_FAILED,
                       "%s has totals but no events; record with the mode log or stream",
                       trace->process.path);
    if (chosen->is_left_out)
        return STATUS_OK;
    listing_seek(trace, chosen);
    if (job->records.stream != NULL)
        return write_records(trace, job, chosen);

    bool ends_early = chosen->from_ns > trace->process.duration_ns;

    if (job->has_several_traces && (trace->threads->len == 0 || chosen->to_ns < 0 ||
                                    (ends_early && trace->process.is_continued)))
        return STATUS_OK;
    if (ends_early)
        cli_say(STATUS_OK, "%s ends before --from", trace->process.path);
    if (!listing_open(&listing, trace, chosen, &error))
        return cli_fail(error);
    terminal_open(&job->screen);
    if (job->has_printed)
        fputc('\n', job->screen.stream);
    job->has_printed = true;
    if (!is_merged || job->has_several_traces)
        print_process(&trace->process, &job->screen);
    if (is_merged) {
        listing_print_merged(&listing, &job->screen);

        /* Standard output has the lines alone, for the scripts that parse them. */
        fflush(job->screen.stream);
        print_losses(&trace->losses, job->screen.stream != stdout
                                         ? &job->screen
                                         : &(struct screen){.stream = stderr});
    } else {
        listing_print_threads(&listing, &job->screen);
        print_losses(&trace->losses, &job->screen);
    }
    listing_close(&listing);
    return STATUS_OK;
}

int command_log(char **argv)
{
    static const struct usage usage = {
        .operands = "[PATH...]",
        .summary = "List the recorded events, thread by thread or merged. A PATH is as for report.",
        .examples = "Examples:\n  calltap log --last 20\n  calltap log --merge --from 1.2s --to "
                    "1.3s traces/\n  calltap log --format json | jq '.events[] | select(.errno)'\n",
    };
    g_auto(GStrv) paths = cli_parse(argv, &usage, options, phase_options, range_options,
                                    reading_options, terminal_options, NULL);
    struct job job = {0};
    int status = paths == NULL ? STATUS_USAGE : parse_options(&job) ?: terminal_prepare(&job.screen);

    if (status != STATUS_OK)
        return status;

    g_autoptr(GPtrArray) files = reading_find(paths);

    if (files == NULL)
        return STATUS_FAILED;

    g_autoptr(GHashTable) pieces = job.pieces =
        log_plan_pieces(files, &job.options, rehearse, &job);

    job.has_several_traces = files->len > 1;
    if (read_each(files, list_trace, &job, &status) > 0 && !job.has_printed && status == STATUS_OK)
        cli_say(STATUS_OK,
                "no process recorded an event; 'calltap report' gives the likely causes");
    if (job.records.stream != NULL && job.has_printed) {
        record_stream_end(&job.records, reading_processes(), &job.losses);
        print_losses(&job.losses, &(struct screen){.stream = stderr});
    }
    status = terminal_close(&job.screen, status);
    reading_say_notes();
    reading_say_idle_terms();
    return status;
}
