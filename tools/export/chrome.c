/* Processes, threads and calls in the Trace Event Format. A call is written when it ends. */
#include "tools/export/chrome.h"

#include "tools/analysis/contexts.h"
#include "tools/analysis/timeline.h"
#include "tools/export/chrome_process.h"
#include "tools/render/heading.h"

enum {
    PID_LIMIT = 1 << 22,     /* the kernel's */
    MOST_OPEN_ARGS = 131072, /* more were never going to end */
};

struct chrome {
    struct event_writer writer;
    const struct listing_options *options;
    struct naming *naming;
    GHashTable *pids;
    struct process *last; /* or NULL */
    uint32_t last_pid;    /* that it was given */
    uint32_t spare_id;
    uint64_t names_written;
};

struct chrome *chrome_begin(FILE *stream, const struct listing_options *options,
                            struct naming *naming)
{
    struct chrome *chrome = g_new(struct chrome, 1);

    *chrome = (struct chrome){
        .writer = {stream, g_string_new("{\"displayTimeUnit\":\"ns\",\"traceEvents\":["), 0},
        .options = options,
        .naming = naming,
        .pids = g_hash_table_new(NULL, NULL),
        .spare_id = PID_LIMIT,
    };
    return chrome;
}

uint64_t chrome_end(struct chrome *chrome)
{
    uint64_t count = chrome->writer.count - chrome->names_written;

    g_string_append(chrome->writer.text, "\n]}\n");
    chrome_flush(&chrome->writer);
    g_string_free(chrome->writer.text, TRUE);
    g_hash_table_unref(chrome->pids);
    g_clear_pointer(&chrome->last, process_free);
    g_free(chrome);
    return count;
}

static void write_metadata(struct chrome *chrome, const char *kind, const char *place,
                           GString *args)
{
    g_autofree char *names = chrome_names(kind, "__metadata");

    chrome_open(&chrome->writer, names, 'M', place, 0);
    chrome_close(&chrome->writer, args->str);
    g_string_truncate(args, 0);
    chrome->names_written++;
}

/* Take @id, or one that the kernel never gives if it is among the @taken. */
static uint32_t claim_id(struct chrome *chrome, GHashTable *taken, uint32_t id)
{
    while (!g_hash_table_add(taken, GUINT_TO_POINTER(id)))
        id = chrome->spare_id++;
    return id;
}

static void place_track(const struct chrome_process *process, struct track *track, uint32_t tid)
{
    snprintf(track->place, sizeof track->place, "\"pid\":%u,\"tid\":%u", process->pid, tid);
}

/*
 * Viewers know a thread by its tid alone, and the kernel uses the tids of ended threads again.
 * Return the one that the thread has in the timeline.
 */
static uint32_t name_thread(struct chrome *chrome, struct chrome_process *process,
                            struct track *track, uint32_t tid, const char *name)
{
    g_autofree char *known = g_strndup(name, CT_THREAD_NAME_SIZE);
    g_autoptr(GString) label = g_string_new(*known != '\0' ? known : "thread");
    uint32_t shown_tid = claim_id(chrome, process->tids, tid);

    if (shown_tid != tid)
        g_string_append_printf(label, " (tid %u)", tid);
    place_track(process, track, shown_tid);
    chrome_text_arg(process->args, "name", label->str);
    write_metadata(chrome, "thread_name", track->place, process->args);
    return shown_tid;
}

/* Threads that shared their events go by the last one's tid and name, so that one has its track. */
static void change_thread(struct chrome *chrome, struct chrome_process *process,
                          struct track *track, const struct step *step)
{
    const struct ct_writer *writer = step->event.writer;

    if (writer->number == step->thread->thread_count)
        place_track(process, track, track->last_tid);
    else
        name_thread(chrome, process, track, writer->tid, writer->name);
}

/* A process keeps its pid unless an earlier one has it: on another host, or before an exec. */
static void name_process(struct chrome *chrome, struct chrome_process *process)
{
    const struct process *facts = &process->listing.trace->process;
    g_autofree char *label = process_label(facts);
    g_autofree char *order = g_strdup_printf("%d", facts->rank);

    if (chrome->last == NULL || !process_continues(facts, chrome->last))
        chrome->last_pid = claim_id(chrome, chrome->pids, facts->pid);
    process->pid = chrome->last_pid;
    g_clear_pointer(&chrome->last, process_free);
    chrome->last = process_copy(facts);

    g_autofree char *place = g_strdup_printf("\"pid\":%u,\"tid\":0", process->pid);

    chrome_text_arg(process->args, "name", label);
    write_metadata(chrome, "process_name", place, process->args);
    if (facts->rank >= 0) {
        chrome_arg(process->args, "sort_index", order);
        write_metadata(chrome, "process_sort_index", place, process->args);
    }
}

static void keep_args(struct chrome_process *process, struct track *track, const struct step *step)
{
    if (track->open_args == NULL)
        track->open_args = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (g_hash_table_size(track->open_args) == MOST_OPEN_ARGS)
        g_hash_table_remove_all(track->open_args);
    chrome_value_args(process->args, step);
    g_hash_table_insert(track->open_args, (void *)step->index, g_strdup(process->args->str));
}

static void write_call(struct chrome_process *process, struct track *track, const struct step *step)
{
    const struct site *site = step->event.site;
    bool is_left = step->event.kind == EVENT_LEFT;
    bool has_end = step->event.kind == EVENT_END || is_left;
    double ns[] = {isnan(step->begin_ns) ? track->known_from_ns : fmax(step->begin_ns, 0),
                   has_end ? step->event.time_ns : fmax(step->thread->end_ns, step->event.time_ns)};
    g_autofree void *args = NULL;

    if (track->open_args != NULL)
        g_hash_table_steal_extended(track->open_args, (void *)step->begin_index, NULL, &args);
    if (!listing_wants(&process->listing, site, has_end ? step->duration_ns : UNKNOWN_NS) ||
        !listing_covers(&process->listing, ns[0], ns[1]))
        return;
    if (args != NULL)
        g_string_append(process->args, args);
    if (is_left)
        chrome_arg(process->args, "left_by_jump", "true");
    else if (step->event.has_values)
        chrome_value_args(process->args, step);
    chrome_metric_args(process->args, step);
    if (!has_end)
        chrome_arg(process->args, "unfinished", "true");
    if (isnan(step->begin_ns))
        chrome_arg(process->args, "began_earlier", "true");
    if (!step->is_nested && !isnan(step->begin_ns)) {
        chrome_write_span(process, site, 2 * ++process->overlaps,
                          (const char *[]){track->place, track->place}, ns);
        return;
    }
    chrome_open(process->writer, process->names[site->number], 'X', track->place,
                chrome_time(process, ns[0]));
    chrome_add_duration(process->writer, chrome_time(process, ns[1]) - chrome_time(process, ns[0]));
    chrome_close(process->writer, process->args->str);
}

static void write_gap(struct chrome_process *process, struct track *track,
                      const struct event *event)
{
    g_autofree char *names = chrome_names("earlier events were lost", "calltap");
    g_autofree char *count = g_strdup_printf("%" G_GUINT64_FORMAT, event->lost);

    track->known_from_ns = event->time_ns;
    if (!listing_covers(&process->listing, event->time_ns, event->time_ns))
        return;
    chrome_arg(process->args, "count", event->lost > 0 ? count : "null");
    chrome_open(process->writer, names, 'I', track->place, chrome_time(process, event->time_ns));
    g_string_append(process->writer->text, ",\"s\":\"t\"");
    chrome_close(process->writer, process->args->str);
}

static void write_step(struct chrome *chrome, struct chrome_process *process,
                       const struct step *step, const struct request *request)
{
    const struct event *event = &step->event;
    struct track *track = &process->tracks[step->thread->number];

    if (event->kind == EVENT_END || event->kind == EVENT_LEFT || event->kind == EVENT_UNFINISHED)
        write_call(process, track, step);
    else if (event->kind == EVENT_POINT)
        chrome_write_point(process, step, request);
    else if (event->kind == EVENT_GAP)
        write_gap(process, track, event);
    else if (event->kind == EVENT_NEW_THREAD)
        change_thread(chrome, process, track, step);
    else if (event->has_values && process->listing.is_selected[event->site->number])
        keep_args(process, track, step);
    if (process->args->len > 0)
        g_string_truncate(process->args, 0);
}

static void write_steps(struct chrome *chrome, struct chrome_process *process)
{
    struct timeline *timeline = timeline_new(process->listing.trace, process->listing.threads);
    struct requests *requests = requests_new();

    for (const struct step *step; (step = timeline_next(timeline)) != NULL;)
        write_step(chrome, process, step, requests_follow(requests, step));
    requests_visit_open(requests, chrome_write_unfinished_request, process);
    requests_free(requests);
    timeline_free(timeline);
}

/* On a track of their own, since their slices need not nest with the calls. */
static void write_samples(struct chrome *chrome, struct chrome_process *process,
                          const struct thread *thread)
{
    struct trace *trace = process->listing.trace;
    g_autofree char *label = g_strdup_printf("%s (tid %u), sampled", thread->name, thread->tid);
    struct timed_samples timed;
    struct track track;

    trace->format->read_samples(trace, thread, &timed);
    if (timed.samples->len > 0) {
        place_track(process, &track, claim_id(chrome, process->tids, thread->tid));
        chrome_text_arg(process->args, "name", label);
        write_metadata(chrome, "thread_name", track.place, process->args);
        chrome_write_samples(process, &timed, track.place);
    }
    if (timed.overwritten > 0)
        trace_note(trace, "early samples have lost their times; 'record -m stream' keeps them all");
    g_array_unref(timed.contexts);
    g_array_unref(timed.samples);
}

void chrome_add(struct chrome *chrome, struct trace *trace, double start_ns)
{
    struct listing_options options = *chrome->options;
    g_autoptr(GString) args = g_string_new(NULL);
    g_autoptr(GHashTable) tids = g_hash_table_new(NULL, NULL);
    g_auto(GStrv) names = g_new0(char *, trace->sites->len + 1);
    g_autofree struct track *tracks = g_new0(struct track, trace->threads->len + 1);
    struct chrome_process process = {.writer = &chrome->writer,
                                     .naming = chrome->naming,
                                     .start_ns = start_ns,
                                     .tids = tids,
                                     .names = names,
                                     .tracks = tracks,
                                     .args = args};

    options.from_ns -= start_ns;
    options.to_ns -= start_ns;
    listing_select(&process.listing, trace, &options);
    for (unsigned i = 0; i < trace->sites->len; i++) {
        const struct site *site = trace->sites->pdata[i];

        names[i] = chrome_names(site->name, site->domain);
    }
    name_process(chrome, &process);
    for (unsigned i = 0; i < process.listing.threads->len; i++) {
        const struct thread *thread = process.listing.threads->pdata[i];
        struct track *track = &tracks[thread->number];

        track->known_from_ns =
            process.listing.trace->process.piece > 1 ? 0 : thread->first_event_ns;
        track->last_tid = name_thread(chrome, &process, track, thread->tid, thread->name);
    }
    write_steps(chrome, &process);
    for (unsigned i = 0;
         trace_has_contexts(trace, MEASURE_SAMPLES) && i < process.listing.threads->len; i++)
        write_samples(chrome, &process, process.listing.threads->pdata[i]);
    for (unsigned i = 0; i <= trace->threads->len; i++)
        g_clear_pointer(&tracks[i].open_args, g_hash_table_unref);
    listing_close(&process.listing);
}
