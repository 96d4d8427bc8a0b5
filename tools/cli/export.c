/* calltap export */
#include "tools/cli/output_file.h"
#include "tools/cli/reading.h"
#include "tools/export/ucx_file.h"

#include <sys/stat.h>

static char *format_name;
static char *output;
static char *ucx_version;

static const GOptionEntry options[] = {
    {"format", 0, 0, G_OPTION_ARG_FILENAME, &format_name, "ucx", "FORMAT"},
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "The file to write", "FILE"},
    {"ucx-version", 0, 0, G_OPTION_ARG_FILENAME, &ucx_version,
     "2 (the default; UCX 1.7 to 1.15) or 3", "N"},
    G_OPTION_ENTRY_NULL,
};

struct job {
    struct listing_options options;
    unsigned version;
    FILE *stream;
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
    if (!listing_open(&listing, trace, &job->options, &error))
        return cli_fail(error);
    job->written = g_strdup(trace->process.path);

    uint64_t lost = trace->losses.overwritten_events + trace->losses.unrecorded_events +
                    trace->losses.lost_calls;
    struct ucx_omissions omissions = ucx_file_write(&listing, job->version, job->stream);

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

static bool is_among(const GPtrArray *files, const char *path)
{
    struct stat target;
    struct stat file;

    for (unsigned i = 0; stat(path, &target) == 0 && i < files->len; i++) {
        if (stat(files->pdata[i], &file) == 0 && file.st_dev == target.st_dev &&
            file.st_ino == target.st_ino)
            return true;
    }
    return false;
}

static int parse_options(struct job *job)
{
    if (format_name == NULL || output == NULL)
        return cli_say(STATUS_USAGE, "export needs --format and -o; see 'calltap export --help'");

    int version = cli_choose("--ucx-version", ucx_version ?: "2", (const char *[]){"2", "3", NULL});

    if (version < 0 || cli_choose("--format", format_name, (const char *[]){"ucx", NULL}) < 0)
        return STATUS_USAGE;
    job->version = 2 + version;
    return reading_select(&job->options.selection);
}

int command_export(char **argv)
{
    static const struct usage usage = {
        .operands = "[PATH...]",
        .summary = "Write a trace in another tool's format. A PATH is as for report.",
        .examples =
            "Example:\n  calltap export --format ucx -o app.prof && ucx_read_profile app.prof\n",
    };
    g_auto(GStrv) paths = cli_parse(argv, &usage, options, reading_options, NULL);
    struct job job = {0};
    int status = paths == NULL ? STATUS_USAGE : parse_options(&job);

    if (status != STATUS_OK)
        return status;

    g_autoptr(GPtrArray) files = reading_find(paths);

    if (files != NULL && is_among(files, output))
        return cli_say(STATUS_USAGE, "%s is one of the inputs; name another output", output);
    job.stream = files == NULL ? NULL : output_file_open(output);
    if (job.stream == NULL)
        return STATUS_FAILED;
    read_each(files, export_trace, &job, &status);
    if (status == STATUS_OK && job.written == NULL)
        status = cli_say(STATUS_FAILED,
                         "no process recorded a call; 'calltap report' gives the likely causes");
    g_free(job.written);
    return output_file_close(job.stream, output, status);
}
