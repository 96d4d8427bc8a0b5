/* The reader of calltap's own traces: the threads and their totals. */
#include "tools/read/native.h"

#include "tools/read/native_index.h"

#include <string.h>

struct totals_reading {
    GArray *totals;
    GHashTable *places; /* in that array, by site, plus 1 */
};

static struct totals *totals_of(struct totals_reading *reading, const struct site *site)
{
    unsigned place = GPOINTER_TO_UINT(g_hash_table_lookup(reading->places, site));

    return place == 0 ? NULL : &g_array_index(reading->totals, struct totals, place - 1);
}

/* Where the outermost call is still open, the calls inside it are all that there is to count. */
static double nested_ticks(const struct ct_totals_record *record)
{
    double nested = (double)record->nested;

    if (record->begun > record->count && record->last_end > record->open_since)
        return fdim(nested, (double)(record->last_end - record->open_since));
    return nested;
}

static void read_sums(struct native *native, const struct ct_totals_record *record,
                      const struct site *site, struct totals_reading *reading)
{
    bool is_timed = site_has_duration(site);
    double scale = is_timed ? native->ns_per_tick : UNKNOWN_NS;
    double extreme_scale = record->count > 0 ? scale : UNKNOWN_NS;
    struct totals totals = {
        .site = site,
        .count = record->count,
        .total_ns = (double)record->total * scale,
        .self_ns = (double)record->self * scale,
        .nested_ns = nested_ticks(record) * scale,
        .min_ns = (double)record->min * extreme_scale,
        .max_ns = (double)record->max * extreme_scale,
        .open_calls = is_timed ? (int32_t)(record->begun - record->count) : 0,
        .left_calls = (int64_t)record->left,
        .open_since_ns = native_begin_ns(native, record->open_since),
        .last_end_ns = native_time_ns(native, record->last_end),
    };

    g_array_append_val(reading->totals, totals);
    g_hash_table_insert(reading->places, (void *)site, GUINT_TO_POINTER(reading->totals->len));
}

static void read_buckets(struct native *native, const struct ct_buckets_record *record,
                         struct totals *totals)
{
    if (totals == NULL || record->row >= CT_BUCKET_ROWS)
        return;

    double width = record->row == 0 ? 1 : ldexp(1, (int)record->row - 1);
    double first = record->row == 0 ? 0 : width * CT_BUCKETS_PER_ROW;

    for (unsigned i = 0; i < CT_BUCKETS_PER_ROW; i++) {
        double middle = first + i * width + (width - 1) / 2;

        histogram_add(&totals->histogram, middle * native->ns_per_tick, record->counts[i]);
    }
}

static void read_value(struct native *native, const struct ct_value_record *record,
                       struct totals *totals)
{
    const struct metric_value value = {native_metric(native, record->metric), record->count,
                                       record->value};

    if (totals != NULL && value.metric != NULL && record->node == 0)
        values_add(&totals->metrics, &value);
}

static void read_totals_record(struct native *native, struct thread_buffer *buffer,
                               const struct ct_record *record, void *reading)
{
    (void)buffer;
    if (record->kind != CT_RECORD_TOTALS && record->kind != CT_RECORD_BUCKETS &&
        record->kind != CT_RECORD_VALUE)
        return;

    const struct site *site = native_site(native, record->site);

    if (site != NULL && record->kind == CT_RECORD_TOTALS)
        read_sums(native, (const struct ct_totals_record *)record, site, reading);
    else if (site != NULL && record->kind == CT_RECORD_VALUE)
        read_value(native, (const struct ct_value_record *)record, totals_of(reading, site));
    else if (site != NULL)
        read_buckets(native, (const struct ct_buckets_record *)record, totals_of(reading, site));
}

static GArray *read_totals(struct trace *trace, const struct thread *thread)
{
    struct native *native = (struct native *)trace;
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    struct totals_reading reading = {totals_array_new(), places};

    native_visit_records(native, native->thread_buffers->pdata[thread->number - 1],
                         read_totals_record, &reading);
    return reading.totals;
}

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
    g_ptr_array_unref(native->thread_buffers);
    g_ptr_array_unref(native->sites_by_id);
    g_aligned_free(native->checked);
    source_close(&native->source);
    g_free(native);
}

static const struct trace_format native_format = {
    .read_totals = read_totals,
    .read_contexts = native_read_contexts,
    .read_metric = native_read_metric,
    .open_events = native_open_events,
    .next_event = native_next_event,
    .close_events = native_close_events,
    .close = close_native,
};

static void time_the_clock(struct native *native)
{
    uint64_t end_ticks = native->latest.ticks;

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

        /* Generous: an inherited call takes 4 bytes, and the header outweighs a gap. */
        thread->event_bound += segment->chunk.used / sizeof(uint64_t) + segment->open_calls;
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
    native->thread_buffers = g_ptr_array_new();
    native->sites_by_id = g_ptr_array_new();
    if (!native_read_header(native, error)) {
        trace_close(&native->trace);
        return NULL;
    }
    native_index(native);
    time_the_clock(native);
    read_threads(native);
    native_link_creators(native);
    return &native->trace;
}
