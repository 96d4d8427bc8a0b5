/* The time trace as a plug-in, and its functions for programs. */
#include "tracers/timetrace/timetrace.h"

#include "base/quantity.h"
#include "tracers/builtin.h"
#include "tracers/profiler/settings.h"
#include "tracers/recorder/system.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const struct calltap_option options[] = {
    {"log-size", "1M", "The size of each thread's ring"},
    {"max-size", "1G", "The most memory for all rings"},
    {"output", NULL, "Append the lines to this file when it stops; - is standard error"},
    {"all", "0", "With output: start at the oldest event, even if other rings have wrapped"},
    {NULL, NULL, NULL},
};

static bool select_logs(const calltap_site *site, struct calltap_selection *selection, void *user)
{
    calltap_timetrace *timetrace = user;
    enum calltap_kind kind = calltap_site_kind(site);

    if (kind != CALLTAP_KIND_LOG && kind != CALLTAP_KIND_LOG_AT)
        return false;
    timetrace->sites[calltap_site_id(site)] = site;
    return ct_recorder_select(site, selection, user);
}

static void continue_in_child(void *buffer, void *user)
{
    calltap_timetrace *timetrace = user;

    /* Another thread may have been printing or resetting. */
    pthread_mutex_init(&timetrace->lock, NULL);
    timetrace->forgotten = NULL;
    timetrace->forgotten_count = 0;
    ct_recorder_forget(&timetrace->recorder, buffer);
    if (ct_recorder_open(&timetrace->recorder, NULL) < 0)
        calltap_warn("%s", calltap_last_error());
}

static void free_timetrace(void *user)
{
    calltap_timetrace *timetrace = user;

    ct_recorder_close(&timetrace->recorder);
    ct_query_free(&timetrace->recorder);
    free(timetrace->forgotten);
    ct_pages_unmap(timetrace, sizeof *timetrace);
}

static int set_up(calltap_timetrace *timetrace, calltap_plugin *plugin)
{
    uint64_t log_size;
    uint64_t max_size;
    bool prints_all;
    int status = ct_parse_log_size(calltap_plugin_option(plugin, "log-size"), &log_size);

    if (status == 0)
        status = ct_parse_max_size(calltap_plugin_option(plugin, "max-size"), &max_size);
    if (status == 0)
        status = ct_parse_switch("all", calltap_plugin_option(plugin, "all"), &prints_all);
    if (status != 0)
        return status;
    timetrace->plugin = plugin;
    timetrace->flags_at_stop = prints_all ? CALLTAP_TIMETRACE_ALL : 0;
    pthread_mutex_init(&timetrace->lock, NULL);
    status = ct_recorder_init(&timetrace->recorder, "timetrace", CT_MODE_LOG, log_size, max_size,
                              select_logs, continue_in_child);
    if (status == 0)
        status = ct_recorder_open(&timetrace->recorder, NULL);
    return status < 0 ? status : calltap_tracer_enable(timetrace->recorder.tracer);
}

static int start(calltap_plugin *plugin, void **state)
{
    calltap_timetrace *timetrace = *state = ct_pages_map(sizeof *timetrace);

    if (timetrace == NULL)
        return calltap_fail(-ENOMEM, "out of memory for a time trace");

    int status = set_up(timetrace, plugin);

    if (status < 0)
        ct_recorder_retire(&timetrace->recorder, free_timetrace);
    return status;
}

static void print_to_file(calltap_timetrace *timetrace, const char *path)
{
    FILE *stream = strcmp(path, "-") == 0 ? stderr : fopen(path, "ae");

    if (stream == NULL || calltap_timetrace_print(timetrace, stream, timetrace->flags_at_stop) < 0)
        calltap_warn("cannot write the time trace to %s", path);
    if (stream != NULL && stream != stderr)
        fclose(stream);
}

static void stop(void *state, bool drained)
{
    calltap_timetrace *timetrace = state;
    const char *path = calltap_plugin_option(timetrace->plugin, "output");

    (void)drained;
    if (path != NULL)
        print_to_file(timetrace, path);
    ct_recorder_retire(&timetrace->recorder, free_timetrace);
}

static const struct calltap_typed_option typed_options[] = {
    {"log-size", CALLTAP_OPTION_SIZE},
    {"max-size", CALLTAP_OPTION_SIZE},
    {"output", CALLTAP_OPTION_PATH},
    {"all", CALLTAP_OPTION_SWITCH},
    {NULL, 0},
};

static const struct calltap_plugin_features features = {
    .size = sizeof features,
    .typed_options = typed_options,
};

const struct calltap_plugin_descriptor ct_timetrace_plugin = CALLTAP_PLUGIN_DESCRIPTOR_WITH(
    "timetrace", "Keeps each thread's newest log statements in memory", options, start, stop,
    &features);

int calltap_timetrace_start(const char *options_text, calltap_timetrace **out)
{
    return ct_builtin_start(&ct_timetrace_plugin, options_text, out);
}

/* Print to @stream, or for NULL reset. */
static int use_rings(calltap_timetrace *timetrace, FILE *stream, unsigned flags)
{
    int saved_errno = errno;
    int cancel_state;
    int status = -ENOMEM;

    if (timetrace == NULL)
        return calltap_fail(-EINVAL, "the time trace is NULL");
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&timetrace->lock);
    if (timetrace->recorder.store != NULL)
        status = stream != NULL ? ct_timetrace_print(timetrace, stream, flags)
                                : ct_timetrace_reset(timetrace);
    pthread_mutex_unlock(&timetrace->lock);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
    return status < 0 ? calltap_fail(status, "the time trace failed: %s", ct_error_text(-status))
                      : 0;
}

int calltap_timetrace_print(calltap_timetrace *timetrace, FILE *stream, unsigned flags)
{
    if (stream == NULL || (flags & ~CALLTAP_TIMETRACE_ALL) != 0)
        return calltap_fail(-EINVAL, "printing a time trace needs a stream, and known flags");
    return use_rings(timetrace, stream, flags);
}

int calltap_timetrace_text(calltap_timetrace *timetrace, unsigned flags, char **out)
{
    char *text = NULL;
    size_t length;

    if (out == NULL)
        return calltap_fail(-EINVAL, "the time trace's text needs a place to go");

    FILE *stream = open_memstream(&text, &length);

    if (stream == NULL)
        return calltap_fail(-ENOMEM, "out of memory for the time trace's text");

    int status = calltap_timetrace_print(timetrace, stream, flags);

    fclose(stream);
    if (status == 0)
        *out = text;
    else
        free(text);
    return status;
}

int calltap_timetrace_reset(calltap_timetrace *timetrace)
{
    return use_rings(timetrace, NULL, 0);
}

int calltap_timetrace_stop(calltap_timetrace *timetrace)
{
    if (timetrace == NULL)
        return calltap_fail(-EINVAL, "the time trace is NULL");

    int status = calltap_plugin_unload(timetrace->plugin, 0);

    return status == -EINPROGRESS ? 0 : status;
}
