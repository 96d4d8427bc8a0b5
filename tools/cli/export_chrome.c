/* calltap export --format chrome */
#include "tools/cli/exports.h"
#include "tools/export/chrome.h"

struct progress {
    GPtrArray *processes;
    struct alignment *alignment;
    struct chrome *chrome;
    unsigned next;
    bool has_events;
    struct losses losses;
};

static int survey(struct trace *trace, void *data)
{
    struct progress *progress = data;

    if (trace->has_totals)
        trace_find_mpi(trace);
    g_ptr_array_add(progress->processes, process_copy(&trace->process));
    progress->has_events |= trace->has_events;
    return STATUS_OK;
}

static int write_trace(struct trace *trace, void *data)
{
    struct progress *progress = data;
    double start_ns = progress->alignment->starts_ns[progress->next++];

    losses_add(&progress->losses, &trace->losses);
    if (trace->has_events && trace->threads->len > 0)
        chrome_add(progress->chrome, trace, start_ns);
    return STATUS_OK;
}

static void explain(const struct progress *progress)
{
    g_autofree char *clocks = alignment_describe(progress->alignment);
    uint64_t lost = losses_events(&progress->losses);

    if (clocks != NULL)
        cli_say(STATUS_OK, "%s", clocks);
    if (lost > 0)
        cli_say(STATUS_OK, "%" G_GUINT64_FORMAT " events were lost in recording; %s", lost,
                progress->losses.overwritten_events > 0 ? "'record -m stream' keeps them all"
                                                        : "'calltap report' says why");
}

int export_chrome(struct export_job *job)
{
    g_autoptr(GPtrArray) processes = g_ptr_array_new_with_free_func(process_free);
    struct progress progress = {.processes = processes};
    int status = STATUS_OK;

    read_each(job->files, survey, &progress, &status);
    if (status != STATUS_OK)
        return status;
    if (!progress.has_events)
        return cli_say(STATUS_FAILED, "a timeline needs events; record with -m log or -m stream, "
                                      "or in UCX with UCX_PROFILE_MODE=log");

    struct naming *naming = naming_new(&job->summary.symbols);

    progress.alignment = alignment_new(processes);
    progress.chrome = chrome_begin(job->stream, &job->listing, naming);
    read_each(job->files, write_trace, &progress, &status);
    if (chrome_end(progress.chrome) == 0 && status == STATUS_OK)
        status = cli_say(
            STATUS_FAILED,
            "there is no event to export: no call was traced and no sample kept its time, or the "
            "options leave all out; the heap and locks go into pprof, folded and html");
    reading_say_warnings(naming);
    naming_free(naming);
    if (status == STATUS_OK)
        explain(&progress);
    alignment_free(progress.alignment);
    return status;
}
