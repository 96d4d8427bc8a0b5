/* The profiler as a plug-in: its trace from start to stop, and across fork(). */
#include "tracers/profiler/profiler.h"

#include "tracers/builtin.h"
#include "tracers/profiler/callbacks.h"
#include "tracers/profiler/lane.h"
#include "tracers/tracefile/clock.h"
#include "tracers/tracefile/process.h"
#include "tracers/tracefile/system.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Innermost, so that the time of other tracers is not in the durations. */
#define PRIORITY (-1000000)

static void make_folders(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
}

static int open_trace(struct ct_profiler *profiler)
{
    struct ct_anchor start = ct_clock_anchor();
    char stem[PATH_MAX + NAME_MAX];

    snprintf(stem, sizeof stem, "%s/%.100s-%d", profiler->settings.folder,
             program_invocation_short_name, getpid());
    make_folders(stem);

    int status = ct_store_create(stem, CT_MAX_TRACE_SIZE, &profiler->store);

    if (status < 0)
        return status;

    struct ct_trace_header *header = ct_store_header(profiler->store);

    header->modes = profiler->settings.modes;
    header->selected_sites = profiler->selected_sites;
    ct_process_describe(header, &start);
    profiler->baseline.size = sizeof profiler->baseline;
    return calltap_get_stats(&profiler->baseline);
}

static void continue_in_child(void *lane, void *user)
{
    struct ct_profiler *profiler = user;

    if (lane != NULL)
        ct_lane_forget(lane);
    ct_store_close(profiler->store);
    profiler->store = NULL;
    profiler->fork_ticks = ct_clock_ticks();
    if (open_trace(profiler) < 0)
        calltap_warn("%s; process %d is not recorded", calltap_last_error(), getpid());
}

static int make_tracer(struct ct_profiler *profiler)
{
    static const struct calltap_hooks hooks = {.size = sizeof hooks,
                                               .fork_child = continue_in_child};
    int status = calltap_tracer_create("profiler", profiler, &profiler->tracer);

    if (status == 0)
        status = calltap_tracer_set_priority(profiler->tracer, PRIORITY);
    if (status == 0)
        status = calltap_tracer_set_thread_state(profiler->tracer, sizeof(struct ct_lane),
                                                 ct_lane_close);
    if (status == 0)
        status = calltap_tracer_select(profiler->tracer, ct_profiler_select);
    if (status == 0)
        status = open_trace(profiler);
    if (status == 0)
        status = calltap_tracer_set_hooks(profiler->tracer, &hooks);
    return status < 0 ? status : calltap_tracer_enable(profiler->tracer);
}

static void free_profiler(void *user)
{
    struct ct_profiler *profiler = user;

    ct_store_close(profiler->store);
    ct_pages_unmap(profiler, sizeof *profiler);
}

static int start(calltap_plugin *plugin, void **state)
{
    struct ct_profiler *profiler = ct_pages_map(sizeof *profiler);

    if (profiler == NULL)
        return calltap_fail(-ENOMEM, "out of memory for a profiler");
    ct_clock_init();

    int status = ct_settings_parse(plugin, &profiler->settings);

    if (status == 0)
        status = make_tracer(profiler);
    if (status < 0 && profiler->tracer != NULL)
        calltap_tracer_destroy_later(profiler->tracer, free_profiler);
    else if (status < 0)
        free_profiler(profiler);
    *state = profiler;
    return status;
}

static void stop(void *state, bool drained)
{
    struct ct_profiler *profiler = state;

    if (profiler->store != NULL) {
        struct ct_trace_header *header = ct_store_header(profiler->store);

        ct_process_store_counts(header, &profiler->baseline);
        header->end = ct_clock_anchor();
        __atomic_fetch_or(&header->flags, CT_TRACE_COMPLETE, __ATOMIC_RELEASE);
        if (drained)
            ct_store_trim(profiler->store);
    }
    calltap_tracer_destroy_later(profiler->tracer, free_profiler);
}

const struct calltap_plugin_descriptor ct_profiler_plugin =
    CALLTAP_PLUGIN_DESCRIPTOR("profiler", "Records counts, times and histograms into a trace",
                              ct_profiler_options, start, stop);
