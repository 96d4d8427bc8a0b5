/* Walking the chunks and records of a trace. Every length is checked before it is used. */
#include "tools/read/native_index.h"

#include "format/checksum.h"
#include "format/stacks.h"

#include <string.h>

enum {
    SITE_IDS = 1 << CT_SITE_BITS,
    SCAN_WINDOW = 64 * 1024,
    FILE_PAGE = 4096,
};

static bool is_sound(const struct ct_chunk *chunk, uint64_t offset)
{
    return chunk->magic == CT_CHUNK_MAGIC && chunk->offset == offset &&
           chunk->size >= CT_CHUNK_ALIGNMENT && chunk->size <= CT_MAX_CHUNK_SIZE &&
           chunk->size % CT_CHUNK_ALIGNMENT == 0 && chunk->used >= sizeof *chunk &&
           chunk->used <= chunk->size;
}

size_t native_least_size(uint16_t kind)
{
    static const size_t sizes[] = {
        [0] = sizeof(struct ct_record),
        [CT_RECORD_THREAD] = offsetof(struct ct_thread_record, trailing_events),
        [CT_RECORD_ANCHOR] = sizeof(struct ct_anchor_record),
        [CT_RECORD_SITE] = sizeof(struct ct_site_record),
        [CT_RECORD_TOTALS] = offsetof(struct ct_totals_record, nested),
        [CT_RECORD_BUCKETS] = sizeof(struct ct_buckets_record),
        [CT_RECORD_NODE] = sizeof(struct ct_node_record),
        [CT_RECORD_MODULE] = sizeof(struct ct_module_record),
        [CT_RECORD_SAMPLED_THREAD] = offsetof(struct ct_sampled_thread_record, has_waits),
        [CT_RECORD_METRIC] = sizeof(struct ct_metric_record),
        [CT_RECORD_VALUE] = sizeof(struct ct_value_record),
        [CT_RECORD_QUERY] = sizeof(struct ct_query_record),
        [CT_RECORD_GROUP] = sizeof(struct ct_group_record),
        [CT_RECORD_GROUP_BUCKETS] = sizeof(struct ct_group_buckets_record),
        [CT_RECORD_SUM] = sizeof(struct ct_sum_record),
        [CT_RECORD_STACKS] = sizeof(struct ct_stacks_record),
        [CT_RECORD_HEAP] = sizeof(struct ct_heap_record),
        [CT_RECORD_HEAP_COUNTS] = sizeof(struct ct_heap_counts_record),
        [CT_RECORD_HEAP_STACK] = sizeof(struct ct_heap_stack_record),
        [CT_RECORD_HEAP_SIZE] = sizeof(struct ct_heap_size_record),
        [CT_RECORD_LOCKS] = sizeof(struct ct_locks_record),
        [CT_RECORD_LOCK] = sizeof(struct ct_lock_record),
        [CT_RECORD_WAIT] = sizeof(struct ct_wait_record),
        [CT_RECORD_LOCKER] = sizeof(struct ct_locker_record),
        [CT_RECORD_NAME] = sizeof(struct ct_name_record),
        [CT_RECORD_SAMPLE_TIMES] = sizeof(struct ct_sample_times_record),
        [CT_RECORD_THINNING] = sizeof(struct ct_thinning_record),
    };

    return sizes[kind < G_N_ELEMENTS(sizes) ? kind : 0];
}

/* In a finished trace every chunk has one. */
bool native_has_right_checksum(const struct native *native, const struct ct_chunk *chunk)
{
    if (chunk->checksum == 0)
        return native->header.checksum == 0;
    return chunk->checksum == ct_chunk_checksum(chunk);
}

bool native_check_segment(struct native *native, const struct ct_segment *header)
{
    const struct ct_chunk *chunk = &header->chunk;

    if (chunk->checksum == 0 && native->header.checksum == 0)
        return true;
    /* Aligned as in the file: the kernel's copy is much slower otherwise. */
    if (native->checked == NULL)
        native->checked = g_aligned_alloc(1, CT_MAX_CHUNK_SIZE, FILE_PAGE);
    else if (native->checked->offset == chunk->offset)
        return true;
    if (source_read(&native->source, chunk->offset, native->checked, chunk->used) &&
        native->checked->used == chunk->used && native_has_right_checksum(native, native->checked))
        return true;
    native->checked->offset = 0;
    trace_warn(&native->trace, DAMAGED);
    return false;
}

static void visit_whole(struct native *native, struct thread_buffer *buffer,
                        const struct ct_record *record, record_visitor *visit, void *data)
{
    union {
        struct ct_record header;
        struct ct_thread_record thread;
        struct ct_totals_record totals;
        struct ct_sampled_thread_record sampled;
        struct ct_event_node_record node;
    } padded;

    if (record->size < sizeof padded) {
        memset(&padded, 0, sizeof padded);
        record = memcpy(&padded, record, record->size);
    }
    visit(native, buffer, record, data);
}

static bool visit_chunk(struct native *native, struct thread_buffer *buffer, uint64_t offset,
                        record_visitor *visit, void *data)
{
    struct ct_chunk chunk;

    /* The header first: a running process raises used after it has written the record. */
    if (!source_read(&native->source, offset, &chunk, sizeof chunk) || !is_sound(&chunk, offset))
        return false;

    g_autofree char *bytes = g_malloc(chunk.used);

    if (!source_read(&native->source, offset, bytes, chunk.used) ||
        !native_has_right_checksum(native, memcpy(bytes, &chunk, sizeof chunk)))
        return false;
    for (size_t at = sizeof chunk; at < chunk.used;) {
        const struct ct_record *record = (const struct ct_record *)(bytes + at);

        if (chunk.used - at < sizeof *record || record->size > chunk.used - at ||
            record->size < native_least_size(record->kind) || record->size % sizeof(uint64_t) != 0)
            return false;
        visit_whole(native, buffer, record, visit, data);
        at += record->size;
    }
    return true;
}

void native_visit_records(struct native *native, struct thread_buffer *buffer,
                          record_visitor *visit, void *data)
{
    for (unsigned i = 0; i < buffer->record_chunks->len; i++) {
        if (!visit_chunk(native, buffer, g_array_index(buffer->record_chunks, uint64_t, i), visit,
                         data))
            trace_warn(&native->trace, DAMAGED);
    }
}

const struct site *native_site(struct native *native, uint32_t id)
{
    if (G_LIKELY(id < native->sites_by_id->len && native->sites_by_id->pdata[id] != NULL))
        return native->sites_by_id->pdata[id];

    /* A running process may have met the site since the index was made. */
    if (native->trace.process.ending != ENDING_RUNNING)
        trace_warn(&native->trace, "calls whose site has no description were left out");
    return NULL;
}

static char *take_text(const char **cursor)
{
    char *text = g_strdup(*cursor);

    *cursor += strlen(text) + 1;
    return text;
}

/* Many sites have the same. */
static GRefString *take_shared_text(const char **cursor)
{
    g_autofree char *text = take_text(cursor);

    return g_ref_string_new_intern(text);
}

bool native_has_texts(const char *cursor, const char *end, unsigned count)
{
    for (; cursor < end && count > 0; cursor++)
        count -= *cursor == '\0';
    return count == 0;
}

/* Processors have different formats of long double. */
static enum calltap_type readable_type(const struct native *native, const struct ct_site_arg *arg)
{
    bool is_foreign = native->header.machine != EM_NONE && native->header.machine != CT_MACHINE;

    if (is_foreign && arg->type == CALLTAP_TYPE_FLOAT && arg->size > sizeof(double))
        return CALLTAP_TYPE_OTHER;
    return arg->type;
}

static void read_site(struct native *native, const struct ct_site_record *record)
{
    enum {
        SITE_TEXTS = 4,
        ARG_TEXTS = 2
    };
    uint32_t id = record->header.site;
    unsigned count = record->arg_count + (record->flags & CT_SITE_HAS_RESULT);
    const struct ct_site_arg *args = (const struct ct_site_arg *)(record + 1);

    if (id >= SITE_IDS || sizeof *record + count * sizeof *args > record->header.size ||
        !native_has_texts((const char *)(args + count), (const char *)record + record->header.size,
                          SITE_TEXTS + ARG_TEXTS * count)) {
        trace_warn(&native->trace, DAMAGED);
        return;
    }
    if (id >= native->sites_by_id->len)
        g_ptr_array_set_size(native->sites_by_id, (int)id + 1);
    if (native->sites_by_id->pdata[id] != NULL)
        return;

    struct site *site = native->sites_by_id->pdata[id] = trace_add_site(&native->trace);
    const char *cursor = (const char *)(args + count);

    site->kind = record->kind;
    site->line = record->line;
    site->arg_count = record->arg_count;
    site->has_result = record->flags & CT_SITE_HAS_RESULT;
    site->cost_class = ct_cost_class_for(site->kind, record->flags & CT_SITE_IS_PROVIDED);
    site->lacks_hints = native->header.version == 1;
    site->domain = take_shared_text(&cursor);
    site->name = take_shared_text(&cursor);
    site->file = take_shared_text(&cursor);
    site->function = take_shared_text(&cursor);
    site->args = g_new0(struct site_arg, count);
    for (unsigned i = 0; i < count; i++) {
        site->args[i].type = readable_type(native, &args[i]);
        site->args[i].size = args[i].size;
        site->args[i].name = take_text(&cursor);
        site->args[i].type_name = take_text(&cursor);
    }
    for (unsigned i = 0;
         i < count && native_has_texts(cursor, (const char *)record + record->header.size, 1); i++)
        site->args[i].enumerators = take_text(&cursor);
}

static void read_declaration(struct native *native, const struct ct_metric_record *record)
{
    uint32_t id = record->header.site;

    if (native_metric(native, id) != NULL)
        return;

    g_autofree char *name = g_strndup(record->name, sizeof record->name);
    g_autofree char *unit = g_strndup(record->unit, sizeof record->unit);
    const struct metric *metric = metric_intern(name, unit, record->combine);

    if (metric == NULL || id >= CT_MAX_METRICS) {
        trace_warn(&native->trace, DAMAGED);
        return;
    }
    native->metrics[id] = metric;
    metrics_include(native->trace.metrics, metric);
}

static void read_query(struct native *native, const struct ct_query_record *record)
{
    struct recording *recording = &native->trace.process.recording;
    const char **texts[] = {&recording->where, &recording->groups, &recording->sum};
    const char *cursor = record->texts;

    if (!native_has_texts(cursor, (const char *)record + record->header.size,
                          G_N_ELEMENTS(texts))) {
        trace_warn(&native->trace, DAMAGED);
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++, cursor += strlen(cursor) + 1)
        *texts[i] = *cursor != '\0' ? g_intern_string(cursor) : NULL;
    recording->has_files = record->has_files != 0;
    recording->max_groups = record->max_groups;
}

static void note_anchor(struct native *native, const struct ct_anchor *anchor)
{
    if (anchor->ticks > native->latest.ticks && anchor->monotonic_ns > native->latest.monotonic_ns)
        native->latest = *anchor;
}

static void index_record(struct native *native, struct thread_buffer *buffer,
                         const struct ct_record *record, void *data)
{
    (void)data;
    if (record->kind == CT_RECORD_SITE) {
        read_site(native, (const struct ct_site_record *)record);
    } else if (record->kind == CT_RECORD_THREAD) {
        buffer->thread = *(const struct ct_thread_record *)record;
    } else if (record->kind == CT_RECORD_SAMPLED_THREAD) {
        native_read_sampled_thread(native, buffer, (const struct ct_sampled_thread_record *)record);
    } else if (record->kind == CT_RECORD_MODULE) {
        native_read_module(native, (const struct ct_module_record *)record);
    } else if (record->kind == CT_RECORD_NAME) {
        native_read_name(native, (const struct ct_name_record *)record);
    } else if (record->kind == CT_RECORD_METRIC) {
        read_declaration(native, (const struct ct_metric_record *)record);
    } else if (record->kind == CT_RECORD_QUERY) {
        read_query(native, (const struct ct_query_record *)record);
    } else if (record->kind == CT_RECORD_ANCHOR) {
        note_anchor(native, &((const struct ct_anchor_record *)record)->anchor);
    } else if (record->kind >= CT_RECORD_STACKS && record->kind <= CT_RECORD_LOCKER) {
        native_index_stacks(native, buffer, record);
    } else if (record->kind == CT_RECORD_TOTALS) {
        const struct ct_totals_record *totals = (const struct ct_totals_record *)record;

        buffer->last_ticks = MAX(buffer->last_ticks, MAX(totals->last_end, totals->open_since));
    }
}

static void clear_segment(void *segment)
{
    g_free(((struct segment *)segment)->copy);
}

static struct thread_buffer *buffer_of(struct native *native, uint32_t number)
{
    struct thread_buffer *buffer = g_hash_table_lookup(native->buffers, GUINT_TO_POINTER(number));

    if (buffer == NULL) {
        buffer = g_new0(struct thread_buffer, 1);
        buffer->number = number;
        buffer->record_chunks = g_array_new(FALSE, FALSE, sizeof(uint64_t));
        buffer->segments = g_array_new(FALSE, FALSE, sizeof(struct segment));
        g_array_set_clear_func(buffer->segments, clear_segment);
        g_hash_table_insert(native->buffers, GUINT_TO_POINTER(number), buffer);
        g_ptr_array_add(native->thread_buffers, buffer);
    }
    return buffer;
}

/* A running process reuses its ring, so the segment is copied now, and checked as its writer
 * expects. */
static bool copy_live_segment(struct native *native, struct segment *segment)
{
    const struct ct_segment *before = &segment->header;
    struct ct_segment after;

    segment->copy = g_malloc(before->chunk.used);
    return source_read(&native->source, before->chunk.offset, segment->copy, before->chunk.used) &&
           source_read(&native->source, before->chunk.offset, &after, sizeof after) &&
           after.sequence == before->sequence && after.chunk.used >= before->chunk.used &&
           after.events_before == before->events_before && after.open_calls == before->open_calls;
}

static void index_segment(struct native *native, uint64_t offset)
{
    bool is_running = native->trace.process.ending == ENDING_RUNNING;
    struct segment segment = {0};

    if (!source_read(&native->source, offset, &segment.header, sizeof segment.header))
        return;
    if (segment.header.sequence == 0 && is_sound(&segment.header.chunk, offset)) {
        native_check_segment(native, &segment.header);
    } else if (!is_sound(&segment.header.chunk, offset) ||
               ct_segment_events_offset(&segment.header) == 0) {
        if (!is_running)
            trace_warn(&native->trace, DAMAGED);
    } else if (is_running && native->header.modes & CT_MODE_LOG &&
               !copy_live_segment(native, &segment)) {
        clear_segment(&segment);
    } else {
        g_array_append_val(buffer_of(native, segment.header.chunk.buffer_id)->segments, segment);
    }
}

static void index_chunk(struct native *native, const struct ct_chunk *chunk, uint64_t offset)
{
    if (chunk->kind == CT_CHUNK_RECORDS)
        g_array_append_val(buffer_of(native, chunk->buffer_id)->record_chunks, offset);
    else if (chunk->kind == CT_CHUNK_EVENTS)
        index_segment(native, offset);
    else if (native->header.checksum != 0)
        native_check_segment(native, &(struct ct_segment){.chunk = *chunk});
}

/* Past a gap: the next place whose magic number is not zero, or @end. */
static uint64_t skip_unwritten(struct native *native, uint64_t offset, uint64_t end)
{
    g_autofree uint32_t *window = g_malloc(SCAN_WINDOW);

    while (offset < end) {
        size_t size = MIN(SCAN_WINDOW, end - offset);

        if (!source_read(&native->source, offset, window, size))
            return end;
        for (size_t at = 0; at + sizeof *window <= size; at += CT_CHUNK_ALIGNMENT) {
            if (window[at / sizeof *window] != 0)
                return offset + at;
        }
        offset += size;
    }
    return end;
}

static void find_chunks(struct native *native)
{
    uint64_t end = MIN(native->header.size, native->source.size);
    uint64_t offset = native->header.header_size;
    struct ct_chunk chunk;
    uint32_t count = 0;

    if (end < native->header.size && native->trace.process.ending != ENDING_RUNNING)
        trace_warn(&native->trace,
                   "it is cut short, at %" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT
                   " bytes; whole chunks were recovered",
                   end, native->header.size);
    while (offset < end && source_read(&native->source, offset, &chunk, sizeof chunk)) {
        if (is_sound(&chunk, offset)) {
            if (offset + chunk.used <= native->source.size)
                index_chunk(native, &chunk, offset);
            offset += chunk.size;
            count++;
            continue;
        }
        if (chunk.magic != 0)
            trace_warn(&native->trace, DAMAGED);
        offset = skip_unwritten(native, offset + CT_CHUNK_ALIGNMENT, end);
    }
    if (native->header.checksum != 0 && count != native->header.chunk_count &&
        end == native->header.size)
        trace_warn(&native->trace, DAMAGED);
}

static int compare_segments(const void *left, const void *right)
{
    uint64_t left_sequence = ((const struct segment *)left)->header.sequence;
    uint64_t right_sequence = ((const struct segment *)right)->header.sequence;

    return (left_sequence > right_sequence) - (left_sequence < right_sequence);
}

static int compare_buffers(const void *left, const void *right)
{
    uint32_t left_number = (*(struct thread_buffer *const *)left)->number;
    uint32_t right_number = (*(struct thread_buffer *const *)right)->number;

    return (left_number > right_number) - (left_number < right_number);
}

/* Segments are tested as their events are read, but counts and times are taken from these now. */
static void check_segments(struct native *native, GArray *segments)
{
    for (unsigned i = 0; i < segments->len;) {
        const struct segment *segment = &g_array_index(segments, struct segment, i);
        bool is_amid_neighbours = i > 0 && i + 1 < segments->len &&
                                  segment[-1].header.sequence + 1 == segment->header.sequence;

        if (is_amid_neighbours || native_check_segment(native, &segment->header))
            i++;
        else
            g_array_remove_index(segments, i);
    }
}

void native_index(struct native *native)
{
    native->latest = native->header.start;
    note_anchor(native, &native->header.end);
    find_chunks(native);
    g_ptr_array_sort(native->thread_buffers, compare_buffers);
    for (unsigned i = 0; i < native->thread_buffers->len; i++) {
        struct thread_buffer *buffer = native->thread_buffers->pdata[i];

        g_array_sort(buffer->segments, compare_segments);
        check_segments(native, buffer->segments);
        buffer->last_ticks = native_last_ticks(native, buffer);
        native_visit_records(native, buffer, index_record, NULL);
    }
    native_join_buffers(native);
}
