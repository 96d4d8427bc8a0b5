/*
 * Reading only some of a thread's events, without losing the calls that reach beyond them.
 *
 * A segment's header says how many calls were open when it began, and how many of those end in it.
 * So going back from a range of segments, the first whose depth falls below the range's has the
 * begins of the calls that are open around the range, and so on outwards; going on, the first such
 * has their ends. Only those events are taken from these segments, and the others are not read.
 */
#include "tools/read/native_segments.h"

bool buffer_is_regular(const struct native *native, const struct thread_buffer *buffer)
{
    if (buffer->segments->len == 0 || buffer->thread.thread_count > 1 ||
        buffer->thread.unrecorded_events > 0 || segment_at(buffer, 0)->open_calls > 0 ||
        native->trace.process.ending == ENDING_RUNNING)
        return false;
    for (unsigned i = 0; i < buffer->segments->len; i++) {
        const struct ct_segment *segment = segment_at(buffer, i);

        if (!(segment->flags & CT_SEGMENT_IS_REGULAR) || segment->sequence != i + 1 ||
            segment->closed_calls > segment->open_calls)
            return false;
    }
    return true;
}

struct segment_range segments_between(const struct native *native,
                                      const struct thread_buffer *buffer, double from_ns,
                                      double to_ns)
{
    struct segment_range range = {0, buffer->segments->len};

    while (range.end > 1 &&
           native_time_ns(native, segment_at(buffer, range.end - 1)->base_ticks) > to_ns)
        range.end--;
    while (range.first + 1 < range.end &&
           native_time_ns(native, segment_at(buffer, range.first + 1)->base_ticks) < from_ns)
        range.first++;
    return range;
}

/* Segments that are read: all of their events, or those that begin or end calls below a depth. */
struct visit {
    struct segment_range range;
    enum {
        TAKES_BEGINS,
        TAKES_ALL,
        TAKES_ENDS
    } part;
    unsigned below;
};

struct seeking {
    struct native *native;
    const struct thread_buffer *buffer;
    GArray *visits;
    unsigned next_visit;

    struct visit visit;
    void *cursor; /* or NULL */
    unsigned depth;
    uint64_t number;     /* of the event, in this visit */
    uint64_t *begins;    /* by depth: the number of the last one */
    bool has_taken_last; /* so the values that follow it are taken too */
};

static void plan_visits(const struct thread_buffer *buffer, GArray *visits)
{
    struct segment_range range = buffer->sought;
    unsigned depth = segment_at(buffer, range.first)->open_calls;

    g_array_append_vals(visits, &(struct visit){range, TAKES_ALL, 0}, 1);
    for (unsigned i = range.first; i-- > 0 && depth > 0;) {
        if (lowest_depth_in(segment_at(buffer, i)) >= depth)
            continue;
        g_array_prepend_vals(visits, &(struct visit){{i, i + 1}, TAKES_BEGINS, depth}, 1);
        depth = lowest_depth_in(segment_at(buffer, i));
    }
    depth = range.end < buffer->segments->len ? segment_at(buffer, range.end)->open_calls : 0;
    for (unsigned i = range.end; i < buffer->segments->len && depth > 0; i++) {
        /* A kill may have come between the last one's end and its count. */
        if (lowest_depth_in(segment_at(buffer, i)) >= depth && i + 1 < buffer->segments->len)
            continue;
        g_array_append_vals(visits, &(struct visit){{i, i + 1}, TAKES_ENDS, depth}, 1);
        depth = lowest_depth_in(segment_at(buffer, i));
    }
}

static void start_reading(struct seeking *seeking)
{
    g_clear_pointer(&seeking->cursor, native_close_events);
    seeking->cursor = native_open_segments(seeking->native, seeking->buffer, seeking->visit.range);
    seeking->depth = segment_at(seeking->buffer, seeking->visit.range.first)->open_calls;
    seeking->number = 0;
}

/* Return the depth outside the call that it begins or ends, or G_MAXUINT. */
static unsigned follow(struct seeking *seeking, const struct event *event)
{
    seeking->number++;
    if (event->kind == EVENT_BEGIN)
        return seeking->depth++;
    return event->kind == EVENT_END && seeking->depth > 0 ? --seeking->depth : G_MAXUINT;
}

static void find_begins(struct seeking *seeking)
{
    struct event event;

    g_free(seeking->begins);
    seeking->begins = g_new0(uint64_t, seeking->visit.below);
    for (start_reading(seeking); native_next_event(seeking->cursor, &event);) {
        unsigned depth = follow(seeking, &event);

        if (event.kind == EVENT_BEGIN && depth < seeking->visit.below)
            seeking->begins[depth] = seeking->number;
    }
}

static bool takes(struct seeking *seeking, const struct event *event)
{
    struct visit *visit = &seeking->visit;

    if (visit->part == TAKES_ALL)
        return true;

    unsigned depth = follow(seeking, event);

    if (event->kind == EVENT_VALUE)
        return seeking->has_taken_last;
    seeking->has_taken_last =
        depth < visit->below &&
        (visit->part == TAKES_BEGINS ? seeking->begins[depth] == seeking->number
                                     : event->kind == EVENT_END);
    if (seeking->has_taken_last && visit->part == TAKES_ENDS)
        visit->below = depth;
    return seeking->has_taken_last;
}

bool native_next_sought_event(void *data, struct event *event)
{
    struct seeking *seeking = data;

    for (;;) {
        while (seeking->cursor != NULL && native_next_event(seeking->cursor, event)) {
            if (takes(seeking, event))
                return true;
        }
        if (seeking->next_visit == seeking->visits->len)
            return false;
        seeking->visit = g_array_index(seeking->visits, struct visit, seeking->next_visit++);
        seeking->has_taken_last = false;
        if (seeking->visit.part == TAKES_BEGINS)
            find_begins(seeking);
        start_reading(seeking);
    }
}

void *native_open_sought_events(struct trace *trace, const struct thread *thread)
{
    struct seeking *seeking = g_new0(struct seeking, 1);

    seeking->native = (struct native *)trace;
    seeking->buffer = seeking->native->thread_buffers->pdata[thread->number - 1];
    seeking->visits = g_array_new(FALSE, FALSE, sizeof(struct visit));
    if (seeking->buffer->sought.end != 0)
        plan_visits(seeking->buffer, seeking->visits);
    else
        seeking->cursor = native_open_events(trace, thread);
    seeking->visit.part = TAKES_ALL;
    return seeking;
}

void native_close_sought_events(void *data)
{
    struct seeking *seeking = data;

    native_close_events(seeking->cursor);
    g_array_unref(seeking->visits);
    g_free(seeking->begins);
    g_free(seeking);
}

bool native_choose_segments(struct native *native, struct thread_buffer *buffer, struct seek seek)
{
    if (!buffer_is_regular(native, buffer))
        return false;

    struct segment_range range = segments_between(native, buffer, seek.from_ns, seek.to_ns);
    unsigned earliest = range.first;

    if (seek.last_parts > 0 && range.end - range.first > seek.last_parts)
        range.first = range.end - seek.last_parts;
    buffer->sought = range;
    return range.first > earliest;
}
