/* The plug-ins "profiler" and "sampler", and their functions for programs. */
#include "tracers/profiler/profiler.h"

#include "base/kind.h"
#include "base/tasks.h"
#include "format/rank.h"
#include "tracers/builtin.h"
#include "tracers/heap/heap.h"
#include "tracers/locks/locks.h"
#include "tracers/recorder/file.h"
#include "tracers/recorder/io.h"
#include "tracers/recorder/perf_map.h"
#include "tracers/recorder/process.h"
#include "tracers/recorder/system.h"
#include "tracers/recorder/thread_buffer.h"
#include "tracers/sampler/waits.h"

#include <calltap/detail/attach.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int open_trace(calltap_profiler *profiler)
{
    char stem[PATH_MAX + NAME_MAX];
    char name[NAME_MAX];

    ct_settings_file_name(&profiler->settings, ct_process_rank(), name);
    snprintf(stem, sizeof stem, "%s/%s", profiler->settings.folder, name);
    atomic_store(&profiler->next_snapshot_ns, 0);
    return ct_recorder_open(&profiler->recorder, stem);
}

static void continue_in_child(void *buffer, void *user)
{
    calltap_profiler *profiler = user;

    ct_recorder_forget(&profiler->recorder, buffer);

    int status = profiler->recorder.is_finished ? 0 : open_trace(profiler);

    if (status < 0 && status != -ECHILD)
        calltap_warn("%s; process %d is not recorded", calltap_last_error(), getpid());
}

static void watch_for_slow_calls(calltap_profiler *profiler)
{
    double ticks = profiler->settings.snapshot_over_ns / profiler->recorder.ns_per_tick;

    profiler->recorder.on_slow_call = ct_snapshot_after_slow_call;
    profiler->recorder.slow_ticks =
        ticks < (double)CT_LONGEST_TICKS ? (uint64_t)ticks : CT_LONGEST_TICKS;
}

static void free_profiler(void *user)
{
    calltap_profiler *profiler = user;

    /* One that "ctl load" put in has no session, and must leave no handler behind either. */
    if (ct_task_is_attaching())
        ct_recorder_leave(&profiler->recorder);
    ct_recorder_close(&profiler->recorder);
    ct_query_free(&profiler->recorder);
    ct_pages_unmap(profiler, sizeof *profiler);
}

static const char *get_option(const void *plugin, const char *name)
{
    return calltap_plugin_option(plugin, name);
}

static void keep_open(calltap_call *call, void *user)
{
    (void)call;
    (void)user;
}

/* A sample knows only the calls that some tracer listens to. */
static bool select_for_samples(const calltap_site *site, struct calltap_selection *selection,
                               void *user)
{
    (void)user;
    selection->prologue = keep_open;
    return ct_kind_has_duration(calltap_site_kind(site));
}

static bool is_in(const char *filter, const calltap_site *site)
{
    return filter != NULL &&
           calltap_filter_match(filter, calltap_site_domain(site), calltap_site_name(site)) > 0;
}

static bool is_for_a_part(const calltap_profiler *profiler, const calltap_site *site)
{
    for (int part = 0; part < CT_PARTS; part++) {
        if (ct_stack_tracer_follows(profiler->parts[part], site))
            return true;
    }
    return false;
}

/* Recording the calls that are there for the heap, locks or waits would cost more than those do. */
static bool select_calls(const calltap_site *site, struct calltap_selection *selection, void *user)
{
    calltap_profiler *profiler = user;

    if (is_for_a_part(profiler, site) &&
        !is_in(calltap_plugin_option(profiler->plugin, "calls"), site) &&
        !is_in(profiler->recorder.recording.stacks, site))
        return false;
    return ct_recorder_select(site, selection, user);
}

static int set_query(calltap_profiler *profiler)
{
    struct ct_recorder *recorder = &profiler->recorder;

    recorder->recording.query = (struct ct_query){
        .where = calltap_plugin_option(profiler->plugin, "where"),
        .groups = calltap_plugin_option(profiler->plugin, "group"),
        .sum = calltap_plugin_option(profiler->plugin, "sum"),
        .has_files = profiler->settings.has_files,
        .max_groups = profiler->settings.max_groups,
    };
    if (profiler->settings.has_files && (recorder->files = ct_files_create()) == NULL)
        return calltap_fail(-ENOMEM, "out of memory for the names of files");
    return 0;
}

static int create_parts(calltap_profiler *profiler)
{
    const struct ct_settings *settings = &profiler->settings;
    struct ct_recorder *recorder = &profiler->recorder;
    int status = settings->has_sampler ? ct_sampler_create(recorder, &profiler->sampler) : 0;

    if (status == 0 && settings->has_heap)
        status = ct_heap_create(recorder, settings->heap_sample_bytes,
                                calltap_plugin_option(profiler->plugin, "allocator"),
                                &profiler->parts[CT_PART_HEAP]);
    if (status == 0 && settings->has_locks)
        status = ct_locks_create(recorder, &profiler->parts[CT_PART_LOCKS]);
    if (status == 0 && settings->sample_clock == CT_SAMPLE_WAITS)
        status = ct_waits_create(recorder, &profiler->parts[CT_PART_WAITS]);
    return status;
}

static int set_up(calltap_profiler *profiler)
{
    const struct ct_settings *settings = &profiler->settings;
    bool has_modes = settings->modes != 0;

    profiler->recorder.rotation.piece_size = settings->piece_size;
    profiler->recorder.rotation.keep = settings->kept_pieces;

    int status = ct_recorder_init(&profiler->recorder, has_modes ? "profiler" : "sampler-calls",
                                  settings->modes, settings->log_size, settings->max_size,
                                  has_modes ? select_calls : select_for_samples, continue_in_child);

    ct_process_list_wrappers(profiler->wrappers, sizeof profiler->wrappers);
    profiler->recorder.recording = (struct ct_recording){
        .filter = calltap_plugin_option(profiler->plugin, "filter"),
        .stacks = *settings->stacks != '\0' ? settings->stacks : NULL,
        .wrappers = profiler->wrappers,
        .sampling = {.rate = settings->sample_rate, .clock = settings->sample_clock},
        .has_native_frames = settings->has_native_frames,
        .needs_open_calls = settings->has_sampler,
        .time_every = settings->time_every,
        .pace = settings->pace,
    };
    memcpy(profiler->recorder.recording.costs, settings->costs, sizeof settings->costs);
    memcpy(profiler->recorder.recording.event_periods, settings->event_periods,
           sizeof settings->event_periods);
    if (status == 0 && has_modes)
        status = set_query(profiler);
    if (status == 0 && has_modes)
        status = calltap_tracer_set_metric_hook(profiler->recorder.tracer, ct_recorder_note_value);
    if (status == 0)
        status = open_trace(profiler);
    if (status == 0 && settings->snapshot_over_ns >= 0)
        watch_for_slow_calls(profiler);

    /* A process that is attached to may have much generated code already. */
    if (status == 0 && settings->has_sampler)
        ct_perf_map_update();
    return status ?: create_parts(profiler) ?: calltap_profiler_resume(profiler);
}

/* A command that has attached must leave no descriptor, thread or signal handler behind. */
static void leave(calltap_profiler *profiler)
{
    if (profiler->recorder.session == 0)
        return;
    ct_recorder_leave(&profiler->recorder);
    ct_sampler_leave(profiler->sampler);
}

static void retire(calltap_profiler *profiler)
{
    leave(profiler);
    ct_sampler_retire(profiler->sampler);
    for (int part = 0; part < CT_PARTS; part++)
        ct_stack_tracer_retire(profiler->parts[part]);
    ct_recorder_retire(&profiler->recorder, free_profiler);
}

static int start(calltap_plugin *plugin, void **state,
                 int (*parse)(const calltap_plugin *plugin, struct ct_settings *settings))
{
    calltap_profiler *profiler = *state = ct_pages_map(sizeof *profiler);

    if (profiler == NULL)
        return calltap_fail(-ENOMEM, "out of memory for a profiler");
    profiler->plugin = plugin;
    profiler->recorder.session = calltap_private_leasing_session();

    int status = parse(plugin, &profiler->settings) ?: set_up(profiler);

    if (status < 0 && profiler->recorder.store != NULL)
        ct_file_remove(ct_store_file(profiler->recorder.store));
    if (status < 0)
        retire(profiler);
    return status;
}

static int parse_profiler(const calltap_plugin *plugin, struct ct_settings *settings)
{
    return ct_settings_parse(get_option, plugin, settings);
}

static int start_profiler(calltap_plugin *plugin, void **state)
{
    return start(plugin, state, parse_profiler);
}

static int start_sampler(calltap_plugin *plugin, void **state)
{
    return start(plugin, state, ct_settings_parse_sampler);
}

static void finish_trace(calltap_profiler *profiler)
{
    for (int part = 0; part < CT_PARTS; part++)
        ct_stack_tracer_complete(profiler->parts[part]);
    ct_recorder_complete(&profiler->recorder);
}

/* A recording is complete when its time is up, even if a blocked call keeps it draining. */
static void complete(void *state)
{
    calltap_profiler *profiler = state;

    finish_trace(profiler);
    if (profiler->recorder.session != 0)
        ct_recorder_seal(&profiler->recorder, true);
    leave(profiler);
}

static void stop(void *state, bool drained)
{
    calltap_profiler *profiler = state;

    finish_trace(profiler);

    /* A thread that ends tells the parts so, in no call. An attached process goes on anyway. */
    ct_recorder_seal(&profiler->recorder, !drained || profiler->recorder.session != 0 ||
                                              profiler->parts[CT_PART_LOCKS] != NULL ||
                                              profiler->parts[CT_PART_WAITS] != NULL);
    retire(profiler);
}

static int take_command(void *profiler, const char *const *words, FILE *reply)
{
    (void)reply;
    if (strcmp(words[0], "snapshot") != 0 || (words[1] != NULL && words[2] != NULL))
        return calltap_fail(-EINVAL, "the profiler takes one command: snapshot [FILE]");
    return calltap_profiler_snapshot(profiler, words[1]);
}

static int check_profiler(const calltap_plugin *plugin)
{
    return parse_profiler(plugin, &(struct ct_settings){0});
}

static int check_sampler(const calltap_plugin *plugin)
{
    return ct_settings_parse_sampler(plugin, &(struct ct_settings){0});
}

static const struct calltap_plugin_features profiler_features = {
    .size = sizeof profiler_features,
    .typed_options =
        (const struct calltap_typed_option[]){
            {"output", CALLTAP_OPTION_PATH},
            {"stacks", CALLTAP_OPTION_FILTER},
            {"where", (enum calltap_option_type)CT_OPTION_CONDITION},
            {"group", (enum calltap_option_type)CT_OPTION_KEYS},
            {"sum", (enum calltap_option_type)CT_OPTION_NUMBER},
            {NULL, 0}},
    .check = check_profiler,
    .command = take_command,
    .draining = complete,
};

static const struct calltap_plugin_features sampler_features = {
    .size = sizeof sampler_features,
    .typed_options =
        (const struct calltap_typed_option[]){{"output", CALLTAP_OPTION_PATH}, {NULL, 0}},
    .check = check_sampler,
    .command = take_command,
    .draining = complete,
};

const struct calltap_plugin_descriptor ct_profiler_plugin =
    CALLTAP_PLUGIN_DESCRIPTOR_WITH("profiler", "Records totals, histograms and events into a trace",
                                   ct_profiler_options, start_profiler, stop, &profiler_features);

const struct calltap_plugin_descriptor ct_sampler_plugin =
    CALLTAP_PLUGIN_DESCRIPTOR_WITH("sampler", "Samples the stacks of all threads into a trace",
                                   ct_sampler_options, start_sampler, stop, &sampler_features);

int calltap_profiler_start(const char *options, calltap_profiler **out)
{
    return ct_builtin_start(&ct_profiler_plugin, options, out);
}

static int fail_null(void)
{
    return calltap_fail(-EINVAL, "the profiler is NULL");
}

int calltap_profiler_pause(calltap_profiler *profiler)
{
    if (profiler == NULL)
        return fail_null();

    int status =
        calltap_tracer_disable(profiler->recorder.tracer) ?: ct_sampler_disable(profiler->sampler);

    for (int part = 0; status == 0 && part < CT_PARTS; part++)
        status = ct_stack_tracer_disable(profiler->parts[part]);
    return status;
}

int calltap_profiler_resume(calltap_profiler *profiler)
{
    if (profiler == NULL)
        return fail_null();

    int status = ct_sampler_enable(profiler->sampler);

    for (int part = 0; status == 0 && part < CT_PARTS; part++)
        status = ct_stack_tracer_enable(profiler->parts[part]);
    status = status ?: calltap_tracer_enable(profiler->recorder.tracer);
    if (status < 0)
        calltap_profiler_pause(profiler);
    return status;
}

int calltap_profiler_snapshot(calltap_profiler *profiler, const char *path)
{
    int saved_errno = errno;
    int status = profiler == NULL ? fail_null() : ct_snapshot_take(profiler, path);

    errno = saved_errno;
    return status;
}

const char *calltap_profiler_path(const calltap_profiler *profiler)
{
    if (profiler == NULL || profiler->recorder.store == NULL)
        return NULL;
    return profiler->settings.piece_size > 0 ? profiler->recorder.rotation.path
                                             : ct_store_path(profiler->recorder.store);
}

int calltap_profiler_stop(calltap_profiler *profiler)
{
    int status = calltap_profiler_pause(profiler);

    if (status < 0)
        return status;
    complete(profiler);
    status = calltap_plugin_unload(profiler->plugin, 0);
    return status == -EINPROGRESS ? 0 : status;
}
