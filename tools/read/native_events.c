/* Reading a buffer's events through a window, so that memory does not grow with their number. */
#include "tools/read/native_index.h"

#include <string.h>

enum {
    WINDOW_SIZE = 16384, /* twice the largest event */
};

struct cursor {
    struct native *native;
    const struct thread_buffer *buffer;
    unsigned next_segment;
    unsigned end_segment;
    const struct segment *segment;
    uint64_t window_end; /* in the segment */
    struct ct_decoder decoder;

    uint64_t events_before; /* the next event */
    bool has_gap;
    uint64_t lost;
    uint64_t inherited_left;
    uint32_t writer_number;
    bool has_held_event;
    struct ct_event held;
    double last_ns;

    uint64_t window[WINDOW_SIZE / sizeof(uint64_t)];
};

static struct cursor *new_cursor(struct native *native, const struct thread_buffer *buffer)
{
    struct cursor *cursor = g_new(struct cursor, 1);

    memset(cursor, 0, offsetof(struct cursor, window));
    cursor->native = native;
    cursor->buffer = buffer;
    cursor->end_segment = buffer->segments->len;

    /* A buffer that one thread had to itself needs no word on whose events these are. */
    cursor->writer_number = buffer->thread.thread_count > 1 ? 0 : 1;
    return cursor;
}

void *native_open_events(struct trace *trace, const struct thread *thread)
{
    struct native *native = (struct native *)trace;

    return new_cursor(native, native->thread_buffers->pdata[thread->number - 1]);
}

void *native_open_segments(struct native *native, const struct thread_buffer *buffer,
                           struct segment_range range)
{
    struct cursor *cursor = new_cursor(native, buffer);

    cursor->next_segment = range.first;
    cursor->end_segment = range.end;
    cursor->events_before =
        g_array_index(buffer->segments, struct segment, range.first).header.events_before;
    return cursor;
}

void native_close_events(void *cursor)
{
    g_free(cursor);
}

static bool read_part(const struct cursor *cursor, uint64_t offset, void *into, size_t size)
{
    const struct segment *segment = cursor->segment;
    const struct ct_chunk *checked = cursor->native->checked;
    const char *copy = segment->copy;

    if (checked != NULL && checked->offset == segment->header.chunk.offset)
        copy = (const char *)checked;
    if (copy != NULL)
        memcpy(into, copy + offset, size);
    return copy != NULL ||
           source_read(&cursor->native->source, segment->header.chunk.offset + offset, into, size);
}

/* Move the window up to the first word that is not decoded. Return false if that brings no more. */
static bool slide(struct cursor *cursor)
{
    struct ct_words *words = &cursor->decoder.words;
    uint64_t start = cursor->window_end - (words->end - words->at) * sizeof *words->at;
    uint64_t size = MIN(WINDOW_SIZE, cursor->segment->header.chunk.used - start);

    if (start + size <= cursor->window_end || !read_part(cursor, start, cursor->window, size)) {
        if (size > 0)
            trace_warn(&cursor->native->trace, DAMAGED);
        return false;
    }
    cursor->window_end = start + size;
    *words = (struct ct_words){cursor->window, cursor->window + size / sizeof *words->at};
    return true;
}

static bool decode(struct cursor *cursor, struct ct_event *event)
{
    while (!ct_decoder_next(&cursor->decoder, event)) {
        if (cursor->segment == NULL || !slide(cursor)) {
            cursor->segment = NULL;
            cursor->decoder.words.at = cursor->decoder.words.end;
            return false;
        }
    }
    cursor->events_before += event->type != CT_EVENT_META;
    if (cursor->decoder.lost > 0) {
        cursor->has_gap = true;
        cursor->lost = cursor->decoder.lost;
        cursor->inherited_left = cursor->segment->header.open_calls;
        cursor->decoder.lost = 0;
    }
    return true;
}

static bool enter_next_segment(struct cursor *cursor)
{
    const struct segment *segment;

    do {
        if (cursor->next_segment == cursor->end_segment)
            return false;
        segment = &g_array_index(cursor->buffer->segments, struct segment, cursor->next_segment++);
    } while (!native_check_segment(cursor->native, &segment->header));

    const struct ct_segment *header = &segment->header;

    cursor->segment = segment;
    ct_decoder_start(&cursor->decoder, header);
    cursor->window_end = ct_segment_events_offset(header);
    cursor->has_gap = header->events_before != cursor->events_before;
    if (cursor->has_gap)
        cursor->lost = header->events_before - MIN(cursor->events_before, header->events_before);
    if (cursor->has_gap || (header->sequence == 1 && cursor->native->header.piece > 1))
        cursor->inherited_left = header->open_calls;
    cursor->events_before = header->events_before;
    return true;
}

uint64_t native_last_ticks(struct native *native, const struct thread_buffer *buffer)
{
    g_autofree struct cursor *cursor = new_cursor(native, buffer);
    struct ct_event event;
    uint64_t ticks = 0;

    cursor->next_segment = MAX(buffer->segments->len, 1) - 1;
    for (enter_next_segment(cursor); decode(cursor, &event);)
        ticks = MAX(ticks, event.ticks);
    return ticks;
}

static void start_event(struct cursor *cursor, enum event_kind kind, uint64_t ticks,
                        struct event *event)
{
    double ns = native_time_ns(cursor->native, ticks);

    cursor->last_ns = MAX(cursor->last_ns, ns);

    /* Field by field: gcc would clear the struct with a string instruction, which is slow. */
    event->kind = kind;
    event->site = NULL;
    event->time_ns = cursor->last_ns;
    event->is_inherited = false;
    event->began_ns = UNKNOWN_NS;
    event->has_values = false;
    event->outcome = CALLTAP_OUTCOME_PENDING;
    event->flags = 0;
    event->error = 0;
    event->lost = 0;
}

static bool take_inherited(struct cursor *cursor, struct event *event)
{
    uint64_t offset = sizeof(struct ct_segment) + --cursor->inherited_left * sizeof(uint32_t);
    uint32_t id;

    start_event(cursor, EVENT_BEGIN, cursor->decoder.base_ticks, event);
    event->is_inherited = true;
    event->site =
        read_part(cursor, offset, &id, sizeof id) ? native_site(cursor->native, id) : NULL;
    return event->site != NULL && site_has_duration(event->site);
}

static __attribute__((noinline)) bool
convert_value(struct cursor *cursor, const struct ct_event_value *raw, struct event *event)
{
    start_event(cursor, EVENT_VALUE, 0, event);
    event->site = native_site(cursor->native, raw->site);
    event->metric =
        (struct metric_value){native_metric(cursor->native, raw->metric), 1, raw->value};
    return event->site != NULL && event->metric.metric != NULL;
}

static bool convert(struct cursor *cursor, const struct ct_event *raw, struct event *event)
{
    static const enum event_kind kinds[] = {
        [CT_EVENT_BEGIN] = EVENT_BEGIN, [CT_EVENT_END] = EVENT_END, [CT_EVENT_POINT] = EVENT_POINT};

    if (raw->type == CT_EVENT_META)
        return convert_value(cursor, &raw->metric, event);
    start_event(cursor, kinds[raw->type], raw->ticks, event);
    event->site = native_site(cursor->native, raw->site_id);
    if (raw->began_at != 0)
        event->began_ns = fmin(native_begin_ns(cursor->native, raw->began_at), event->time_ns);
    if (raw->has_payload) {
        event->has_values = true;
        event->values = raw->values;
        event->outcome = raw->payload.outcome;
        event->flags = raw->payload.flags;
        event->error = raw->payload.error;
        if (event->flags & CT_PAYLOAD_LEFT && event->kind == EVENT_END)
            event->kind = EVENT_LEFT;
    }
    if (event->site == NULL || site_has_duration(event->site) == (event->kind != EVENT_POINT))
        return event->site != NULL;
    trace_warn(&cursor->native->trace, DAMAGED);
    return false;
}

/* What comes before a segment's next event, in order: a gap, its thread, the calls it is in. */
static bool take_preamble(struct cursor *cursor, struct event *event)
{
    const struct ct_writer *writer = &cursor->decoder.writer;

    if (cursor->has_gap) {
        cursor->has_gap = false;
        start_event(cursor, EVENT_GAP, cursor->decoder.base_ticks, event);
        event->lost = cursor->lost;
        return true;
    }
    if (cursor->segment != NULL && writer->number != cursor->writer_number) {
        cursor->writer_number = writer->number;
        start_event(cursor, EVENT_NEW_THREAD, MAX(writer->start_ticks, cursor->decoder.base_ticks),
                    event);
        event->writer = writer;
        return true;
    }
    while (cursor->segment != NULL && cursor->inherited_left > 0) {
        if (take_inherited(cursor, event))
            return true;
    }
    return false;
}

static __attribute__((noinline)) bool next_after_preamble(struct cursor *cursor,
                                                          struct event *event)
{
    while (!take_preamble(cursor, event)) {
        if (cursor->has_held_event) {
            cursor->has_held_event = false;
            if (convert(cursor, &cursor->held, event))
                return true;
        } else if (decode(cursor, &cursor->held)) {
            cursor->has_held_event = true;
        } else if (!enter_next_segment(cursor)) {
            return false;
        }
    }
    return true;
}

/* Most events are in the window, and have nothing before them. */
__attribute__((flatten)) bool native_next_event(void *data, struct event *event)
{
    struct cursor *cursor = data;

    if (cursor->has_gap || cursor->has_held_event || cursor->inherited_left > 0 ||
        !ct_decoder_next(&cursor->decoder, &cursor->held))
        return next_after_preamble(cursor, event);
    cursor->events_before += cursor->held.type != CT_EVENT_META;
    cursor->has_held_event = cursor->decoder.writer.number != cursor->writer_number;
    return (!cursor->has_held_event && convert(cursor, &cursor->held, event)) ||
           next_after_preamble(cursor, event);
}
