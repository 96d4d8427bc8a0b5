/* calltap export --format ucx */
#include "tools/cli/exports.h"
#include "tools/export/ucx_file.h"

struct job {
    const struct export_job *given;
    char *written; /* the path of the trace */
    unsigned surplus;
};

static int export_trace(struct trace *trace, void *data)
{
    struct job *job = data;
    struct listing listing;
    GError *error = NULL;

    /* Such as the shell that started the program. */
    if (trace->threads->len == 0)
        return STATUS_OK;
    if (job->written != NULL)
        return job->surplus++ > 0
                   ? STATUS_FAILED
                   : cli_say(STATUS_FAILED,
                             "a UCX profile holds one process; name one trace, such as %s",
                             job->written);
    if (!listing_open(&listing, trace, &job->given->listing, &error))
        return cli_fail(error);
    job->written = g_strdup(trace->process.path);

    uint64_t lost = losses_events(&trace->losses);
    struct ucx_omissions omissions =
        ucx_file_write(&listing, job->given->ucx_version, job->given->stream);

    listing_close(&listing);
    if (lost > 0)
        cli_say(STATUS_OK,
                "%" G_GUINT64_FORMAT
                " events were lost in recording, which a UCX profile cannot say%s",
                lost, trace->has_totals ? "" : "; its totals lack them too");
    if (omissions.folded_threads > 0)
        cli_say(
            STATUS_OK,
            "UCX reads 256 threads, so the last has the totals of %u more; choose threads with -T",
            omissions.folded_threads);
    if (omissions.events > 0)
        cli_say(STATUS_OK,
                "%" G_GUINT64_FORMAT " events are only in the totals, since UCX cannot list them: "
                "past 256 threads or 64 levels, or out of stack order",
                omissions.events);
    return STATUS_OK;
}

int export_ucx(struct export_job *given)
{
    struct job job = {.given = given};
    int status = STATUS_OK;

    if (ftello(given->stream) < 0)
        return cli_say(STATUS_USAGE,
                       "a UCX profile can be neither piped nor compressed; name a plain file");
    read_each(given->files, export_trace, &job, &status);
    if (status == STATUS_OK && job.written == NULL)
        status = cli_say(STATUS_FAILED,
                         "no process recorded a call; 'calltap report' gives the likely causes");
    g_free(job.written);
    return status;
}
