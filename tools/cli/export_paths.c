/* calltap export --format pprof, folded and html */
#include "tools/cli/exports.h"
#include "tools/export/stacks.h"
#include "tools/page/page.h"

typedef void stacks_writer(const struct summary *summary, enum measure measure, FILE *stream);

static struct summary *summarise(struct export_job *job, int *status)
{
    for (int measure = 0; measure < MEASURE_COUNT; measure++)
        job->summary.wants_paths[measure] = job->measure < 0 || job->measure == measure;
    job->summary.wants_paths[MEASURE_SAMPLES] &=
        job->summary.metric == NULL || event_find(job->summary.metric) >= 0;
    job->summary.takes_totals_as_paths = true;

    struct summary *summary = reading_summarise(job->files, &job->summary, status);

    if (summary != NULL && *status == STATUS_OK)
        *status = reading_check_metric(summary);
    if (*status != STATUS_OK)
        g_clear_pointer(&summary, summary_free);
    return summary;
}

static bool has_paths(const struct summary *summary, enum measure measure)
{
    for (unsigned i = 0; i < summary->sections->len; i++) {
        if (section_has_paths(summary->sections->pdata[i], measure))
            return true;
    }
    return false;
}

static int refuse_empty(const struct export_job *job, const struct summary *summary)
{
    static const char *const absences[] = {
        [MEASURE_SAMPLES] = "there are no samples; record with --sample HZ",
        [MEASURE_HEAP] = "the heap was not recorded; record with --heap",
        [MEASURE_LOCKS] = "locks were not recorded; record with --locks",
    };
    const char *filter = job->summary.selection.filter;
    bool has_heap = summary->has_paths[MEASURE_HEAP];
    bool has_stacks = has_heap || summary->has_paths[MEASURE_LOCKS];

    if (job->measure >= THREAD_MEASURES && job->summary.selection.has_phase)
        return cli_say(STATUS_FAILED,
                       "--measure %s is of the whole recording; leave out --from and --to",
                       measure_names[job->measure]);
    if (job->measure > MEASURE_CALLS && !summary->has_paths[job->measure])
        return cli_say(STATUS_FAILED, "%s", absences[job->measure]);
    if (filter != NULL)
        return cli_say(STATUS_FAILED, "no recorded %s matches '%s'", has_stacks ? "stack" : "call",
                       filter);
    if (job->summary.selection.has_phase)
        return cli_say(STATUS_FAILED, "there is nothing to export between --from and --to");
    if (has_heap && !summary_names_metric_of(summary, MEASURE_LOCKS))
        return cli_say(STATUS_FAILED, "there is nothing to export: no stack has any of '%s'",
                       stack_metrics[summary_stack_metric(summary, MEASURE_HEAP)].metric.name);
    if (has_stacks)
        return cli_say(STATUS_FAILED, "there is nothing to export: no thread waited for a lock");
    return cli_say(STATUS_FAILED,
                   "there is nothing to export; 'calltap report' gives the likely causes");
}

/* A form with all of the heap's metrics has something to write even where one of them is 0. */
static bool has_values(const struct summary *summary, enum measure measure)
{
    bool takes_all = measure == MEASURE_HEAP && summary->options.wants_metric_paths;

    for (unsigned i = 0; takes_all && i < summary->sections->len; i++) {
        const GArray *rows = section_stack_rows(summary->sections->pdata[i], measure);

        if (rows != NULL && rows->len > 0)
            return true;
    }
    return has_paths(summary, measure);
}

/* MEASURE_COUNT if there is none. */
static enum measure choose_measure(const struct summary *summary)
{
    static const enum measure order[] = {MEASURE_SAMPLES, MEASURE_CALLS, MEASURE_HEAP,
                                         MEASURE_LOCKS};

    for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
        if (has_values(summary, order[i]))
            return order[i];
    }
    return MEASURE_COUNT;
}

static void say_what_is_left(const struct export_job *job, const struct summary *summary,
                             enum measure measure)
{
    if (measure == MEASURE_SAMPLES && job->measure < 0 && summary->metrics->len > 0)
        cli_say(STATUS_OK,
                "these are the samples; for the metrics of calls, export with --measure calls");
    if (measure == MEASURE_CALLS && summary->has_partial_tree)
        cli_say(STATUS_OK,
                "calls without their events have no path; 'record -m tree'%s keeps all paths",
                summary->overhead.untimed_calls > 0 ? ", without --time-every," : "");
    for (enum measure other = MEASURE_HEAP; other < MEASURE_COUNT; other++) {
        if (other != measure && has_values(summary, other))
            cli_say(STATUS_OK, "this has the %s; for the %s, export with --measure %s",
                    measure_names[measure], measure_names[other], measure_names[other]);
    }
}

static int export_stacks(struct export_job *job, stacks_writer *write)
{
    job->summary.view = VIEW_TREE;

    int status = STATUS_OK;
    struct summary *summary = summarise(job, &status);

    if (summary == NULL)
        return status;

    enum measure measure = choose_measure(summary);

    if (measure == MEASURE_COUNT) {
        status = refuse_empty(job, summary);
    } else {
        write(summary, measure, job->stream);
        say_what_is_left(job, summary, measure);
    }
    summary_free(summary);
    return status;
}

int export_pprof(struct export_job *job)
{
    job->summary.wants_metric_paths = true;
    return export_stacks(job, pprof_write);
}

int export_folded(struct export_job *job)
{
    return export_stacks(job, folded_write);
}

static int survey_trace(struct trace *trace, void *page)
{
    page_survey_trace(page, trace);
    return STATUS_OK;
}

static int add_trace(struct trace *trace, void *page)
{
    page_add_trace(page, trace);
    return STATUS_OK;
}

int export_html(struct export_job *job)
{
    job->summary.wants_metric_paths = true;

    int status = STATUS_OK;
    struct summary *summary = summarise(job, &status);

    if (summary == NULL)
        return status;
    if (((const struct section *)summary->sections->pdata[0])->rows->len == 0 &&
        !has_paths(summary, MEASURE_SAMPLES) && !summary->has_paths[MEASURE_HEAP] &&
        !summary->has_paths[MEASURE_LOCKS]) {
        status = refuse_empty(job, summary);
    } else {
        struct page *page = page_of_summary(summary);

        read_each(job->files, survey_trace, page, &status);
        read_each(job->files, add_trace, page, &status);
        page_write(page, job->stream);
    }
    summary_free(summary);
    return status;
}
