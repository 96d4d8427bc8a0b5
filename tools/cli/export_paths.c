/* calltap export --format pprof, folded and html */
#include "tools/cli/exports.h"
#include "tools/export/stacks.h"
#include "tools/page/page.h"

typedef void stacks_writer(const struct summary *summary, enum measure measure, FILE *stream);

static struct summary *summarise(struct export_job *job, int *status)
{
    job->summary.wants_paths[MEASURE_CALLS] = job->measure != MEASURE_SAMPLES;
    job->summary.wants_paths[MEASURE_SAMPLES] =
        job->measure != MEASURE_CALLS && job->summary.metric == NULL;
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
    if (job->measure == MEASURE_SAMPLES && !summary->has_paths[MEASURE_SAMPLES])
        return cli_say(STATUS_FAILED, "there are no samples; record with --sample HZ");
    if (job->summary.selection.filter != NULL)
        return cli_say(STATUS_FAILED, "no recorded call matches '%s'",
                       job->summary.selection.filter);
    return cli_say(STATUS_FAILED,
                   "there is nothing to export; 'calltap report' gives the likely causes");
}

static int export_stacks(struct export_job *job, stacks_writer *write)
{
    int status = STATUS_OK;
    struct summary *summary = summarise(job, &status);

    if (summary == NULL)
        return status;

    enum measure measure = has_paths(summary, MEASURE_SAMPLES) ? MEASURE_SAMPLES : MEASURE_CALLS;

    if (!has_paths(summary, measure))
        status = refuse_empty(job, summary);
    else
        write(summary, measure, job->stream);
    if (status == STATUS_OK && measure == MEASURE_SAMPLES && job->measure < 0 &&
        summary->metrics->len > 0)
        cli_say(STATUS_OK,
                "these are the samples; for the metrics of calls, export with --measure calls");
    if (status == STATUS_OK && measure == MEASURE_CALLS && summary->has_partial_tree)
        cli_say(STATUS_OK,
                "calls without their events have no path; 'record -m tree' keeps all paths");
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

struct progress {
    struct page *page;
    unsigned next;
};

static int add_threads(struct trace *trace, void *data)
{
    struct progress *progress = data;

    page_add_threads(progress->page, trace, progress->next++);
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
        !has_paths(summary, MEASURE_SAMPLES)) {
        status = refuse_empty(job, summary);
    } else {
        struct progress progress = {page_new(summary), 0};

        read_each(job->files, add_threads, &progress, &status);
        page_write(progress.page, job->stream);
    }
    summary_free(summary);
    return status;
}
