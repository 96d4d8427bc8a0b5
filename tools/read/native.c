/* The reader of calltap's own traces: opening one, and its threads. */
#include "tools/read/native.h"

#include "tools/read/native_index.h"

#include <string.h>

static void free_buffer(void *data)
{
    struct thread_buffer *buffer = data;

    g_array_unref(buffer->record_chunks);
    g_array_unref(buffer->segments);
    g_free(buffer);
}

static void close_native(struct trace *trace)
{
    struct native *native = (struct native *)trace;

    g_hash_table_unref(native->buffers);
    g_hash_table_unref(native->modules);
    g_hash_table_unref(native->names);
    g_ptr_array_unref(native->thread_buffers);
    g_ptr_array_unref(native->stack_buffers);
    g_ptr_array_unref(native->sites_by_id);
    g_aligned_free(native->checked);
    source_close(&native->source);
    g_free(native);
}

static bool seek(struct trace *trace, const struct thread *thread, struct seek wanted);

static const struct trace_format native_format = {
    .read_totals = native_read_totals,
    .read_contexts = native_read_contexts,
    .read_samples = native_read_samples,
    .read_metric = native_read_metric,
    .read_stacks = native_read_stacks,
    .sum_events = native_sum_events,
    .seek = seek,
    .open_events = native_open_events,
    .next_event = native_next_event,
    .close_events = native_close_events,
    .close = close_native,
};

static bool seek(struct trace *trace, const struct thread *thread, struct seek wanted)
{
    static struct trace_format seeking_format;
    struct native *native = (struct native *)trace;

    seeking_format = native_format;
    seeking_format.open_events = native_open_sought_events;
    seeking_format.next_event = native_next_sought_event;
    seeking_format.close_events = native_close_sought_events;
    trace->format = &seeking_format;
    return native_choose_segments(native, native->thread_buffers->pdata[thread->number - 1],
                                  wanted);
}

static void time_the_clock(struct native *native)
{
    uint64_t end_ticks = MAX(native->latest.ticks, native->last_stack_ticks);

    native->ns_per_tick = ct_ns_per_tick(&native->header.start, &native->latest);
    for (unsigned i = 0; i < native->thread_buffers->len; i++) {
        const struct thread_buffer *buffer = native->thread_buffers->pdata[i];

        end_ticks = MAX(end_ticks, MAX(buffer->last_ticks, buffer->thread.end_ticks));
    }
    native->trace.process.duration_ns = native_time_ns(native, end_ticks);

    /* Or a call that hangs would seem to have only just begun. */
    if (native->trace.process.ending == ENDING_RUNNING &&
        strcmp(native->trace.process.host, g_get_host_name()) == 0)
        native->trace.process.duration_ns =
            fmax(native->trace.process.duration_ns,
                 (double)g_get_monotonic_time() * 1e3 - (double)native->header.start.monotonic_ns);
}

static void count_events(struct native *native, const struct thread_buffer *buffer,
                         struct thread *thread)
{
    thread->lacks_last_events = native->header.version == 1 ? buffer->thread.unrecorded_events > 0
                                                            : buffer->thread.trailing_events > 0;
    native->trace.losses.unrecorded_events += buffer->thread.unrecorded_events;
    for (unsigned i = 0; i < buffer->segments->len; i++) {
        const struct ct_segment *segment =
            &g_array_index(buffer->segments, struct segment, i).header;

        /* Generous: an event or an inherited call takes at least 4 bytes, and the header outweighs
         * a gap. */
        thread->event_bound += segment->chunk.used / sizeof(uint32_t);
        if (i == 0) {
            thread->first_event_ns = native_time_ns(native, segment->base_ticks);
            native->trace.losses.overwritten_events += segment->events_before;
        }
    }
}

static void read_threads(struct native *native)
{
    for (unsigned i = 0; i < native->thread_buffers->len; i++) {
        const struct thread_buffer *buffer = native->thread_buffers->pdata[i];
        const struct ct_thread_record *record = &buffer->thread;
        struct thread *thread = trace_add_thread(&native->trace);

        count_events(native, buffer, thread);
        native->trace.slow_events += record->slow_events;
        thread->tid = record->tid;
        thread->name = g_strndup(record->name, sizeof record->name);
        thread->thread_count = MAX(record->thread_count, 1);
        thread->start_ns = native_time_ns(native, record->start_ticks);
        thread->end_ns = record->end_ticks != 0 ? native_time_ns(native, record->end_ticks)
                                                : native->trace.process.duration_ns;
        thread->end_ns = MAX(thread->end_ns, thread->start_ns);
        thread->lifetime_ns =
            thread->end_ns - thread->start_ns + (double)record->earlier_ticks * native->ns_per_tick;
    }
}

static void scale_costs(struct native *native)
{
    double pace_sum = 0;
    double pace_count = 0;

    for (unsigned i = 0; i < native->thread_buffers->len; i++) {
        const struct thread_buffer *buffer = native->thread_buffers->pdata[i];

        pace_sum += (double)buffer->thread.pace_sum;
        pace_count += (double)buffer->thread.pace_count;
    }
    native->ns_per_cost = 1.0 / CT_COSTS_PER_NS;
    if (pace_count > 0 && native->header.pace != 0) {
        native->trace.pace = pace_sum / pace_count;
        native->ns_per_cost *= native->trace.pace / native->header.pace;
    }
    for (unsigned i = 0; i < native->trace.sites->len; i++) {
        struct site *site = native->trace.sites->pdata[i];

        site->inside_ns =
            (float)(native->header.costs[site->cost_class].inside * native->ns_per_cost);
        site->outside_ns =
            (float)(native->header.costs[site->cost_class].outside * native->ns_per_cost);
    }
}

void native_fix_clock(struct trace *trace, double *ns_per_tick)
{
    struct native *native = (struct native *)trace;

    *ns_per_tick = *ns_per_tick != 0 ? *ns_per_tick : native->ns_per_tick;
    native->ns_per_tick = *ns_per_tick;
}

bool native_recognises(const struct source *source)
{
    char magic[sizeof CT_TRACE_MAGIC - 1];

    return source_read(source, 0, magic, sizeof magic) &&
           memcmp(magic, CT_TRACE_MAGIC, sizeof magic) == 0;
}

struct trace *native_open(struct source *source, const char *path, GError **error)
{
    struct native *native = g_new0(struct native, 1);

    trace_init(&native->trace, &native_format, path);
    native->source = *source;
    native->buffers = g_hash_table_new_full(NULL, NULL, NULL, free_buffer);
    native->modules = g_hash_table_new_full(NULL, NULL, NULL, module_free);
    native->names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    native->thread_buffers = g_ptr_array_new();
    native->stack_buffers = g_ptr_array_new();
    native->sites_by_id = g_ptr_array_new();
    if (!native_read_header(native, error)) {
        trace_close(&native->trace);
        return NULL;
    }
    native_index(native);
    time_the_clock(native);
    read_threads(native);
    scale_costs(native);
    native_link_creators(native);
    return &native->trace;
}
