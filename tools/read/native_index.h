/* What the parts of the native reader share: the index of a trace's chunks. */
#ifndef READ_NATIVE_INDEX_H
#define READ_NATIVE_INDEX_H

#include "format/samples.h"
#include "tools/read/model.h"
#include "tools/read/source.h"

struct segment {
    struct ct_segment header;
    char *copy; /* of a ring that is still being written, else NULL */
};

struct segment_range {
    unsigned first;
    unsigned end;
};

struct thread_buffer {
    uint32_t number;
    GArray *record_chunks;       /* their offsets */
    GArray *segments;            /* in order of sequence */
    struct segment_range sought; /* or zeros */
    struct ct_thread_record thread;
    uint64_t last_ticks;
    struct thread_buffer
        *samples; /* the buffer with its thread's samples, which may be itself; or NULL */
    struct thread_buffer *waits; /* a further one, or NULL */

    bool is_sampled;
    struct ct_sampled_thread_record sampled;
    const struct thread *owner;

    bool has_stacks;          /* of the heap or of locks, and so it is no thread */
    unsigned contexts_before; /* its nodes, among those of several buffers, once they are read */
    unsigned node_count;
};

struct native {
    struct trace trace;
    struct source source;
    struct ct_trace_header header;
    struct ct_anchor latest;
    double ns_per_tick;
    double ns_per_cost;
    GHashTable *buffers;       /* by number */
    GPtrArray *thread_buffers; /* by thread number, less 1 */
    GPtrArray *stack_buffers;
    uint64_t last_stack_ticks; /* the latest time in those */
    GPtrArray *sites_by_id;
    GHashTable *names;                            /* struct logical_name, by address */
    GHashTable *modules;                          /* by id */
    const struct metric *metrics[CT_MAX_METRICS]; /* by id */
    struct ct_chunk *checked; /* the segment whose checksum was tested last, or NULL */
};

/* Read the header, and what it says of the process. */
bool native_read_header(struct native *native, GError **error);

bool native_has_right_checksum(const struct native *native, const struct ct_chunk *chunk);

/* Whether the segment has no checksum or the right one, in which case it is now native->checked. */
bool native_check_segment(struct native *native, const struct ct_segment *header);

/* Find the chunks, and read the sites, threads and anchors in them. */
void native_index(struct native *native);

typedef void record_visitor(struct native *native, struct thread_buffer *buffer,
                            const struct ct_record *record, void *data);

size_t native_least_size(uint16_t kind);

/* Visit each record of @buffer. One from an older version has zeros for the fields that it lacks.
 */
void native_visit_records(struct native *native, struct thread_buffer *buffer,
                          record_visitor *visit, void *data);

/* Whether @count texts, each with its zero, lie between @cursor and @end. */
bool native_has_texts(const char *cursor, const char *end, unsigned count);

GArray *native_read_totals(struct trace *trace, const struct thread *thread);

/* Reading the events of a buffer. */
void *native_open_events(struct trace *trace, const struct thread *thread);
bool native_next_event(void *cursor, struct event *event);
void native_close_events(void *cursor);

/* The same for some segments of a regular buffer, with nothing about the calls around them. */
void *native_open_segments(struct native *native, const struct thread_buffer *buffer,
                           struct segment_range range);

/* The same for those that native_choose_segments() has chosen, as seek() of a format. */
bool native_choose_segments(struct native *native, struct thread_buffer *buffer, struct seek seek);
void *native_open_sought_events(struct trace *trace, const struct thread *thread);
bool native_next_sought_event(void *cursor, struct event *event);
void native_close_sought_events(void *cursor);

GArray *native_sum_events(struct trace *trace, const struct thread *thread);

/* Reading trees and samples. */
void native_read_module(struct native *native, const struct ct_module_record *record);
void native_read_name(struct native *native, const struct ct_name_record *record);
void native_append_nodes(struct native *native, struct thread_buffer *buffer, double ns_per_unit,
                         GArray *contexts);
void native_read_sampled_thread(struct native *native, struct thread_buffer *buffer,
                                const struct ct_sampled_thread_record *record);
GArray *native_read_sample_sums(struct native *native, const struct thread_buffer *thread);
void native_read_samples(struct trace *trace, const struct thread *thread,
                         struct timed_samples *timed);
GArray *native_read_contexts(struct trace *trace, const struct thread *thread,
                             enum measure measure);

void native_read_metric(struct trace *trace, const struct thread *thread,
                        const struct metric *metric, GArray *contexts);

/* Reading the heap and locks. The index gives each record from CT_RECORD_STACKS on to the first. */
void native_index_stacks(struct native *native, struct thread_buffer *buffer,
                         const struct ct_record *record);
void native_read_stacks(struct trace *trace, struct recorded_stacks *stacks);

/* Make one thread of a buffer of calls and the buffer with the same thread's samples. */
void native_join_buffers(struct native *native);

/* Once the threads exist. */
void native_link_creators(struct native *native);

/* The time of the buffer's last event, or 0. */
uint64_t native_last_ticks(struct native *native, const struct thread_buffer *buffer);

#define DAMAGED "damaged parts were left out"

/* The site, or NULL with a warning. */
const struct site *native_site(struct native *native, uint32_t id);

/* NULL if the declaration was damaged, or is newer than the index. */
static inline const struct metric *native_metric(const struct native *native, uint32_t id)
{
    return id < CT_MAX_METRICS ? native->metrics[id] : NULL;
}

/* Since the start of the trace, and never before it. */
static inline double native_time_ns(const struct native *native, uint64_t ticks)
{
    uint64_t start = native->header.start.ticks;

    return ticks > start ? (double)(ticks - start) * native->ns_per_tick : 0;
}

/* The same for a call's begin, which is negative if that was in an earlier piece. */
static inline double native_begin_ns(const struct native *native, uint64_t ticks)
{
    uint64_t start = native->header.start.ticks;

    if (ticks >= start || native->header.piece < 2)
        return native_time_ns(native, ticks);
    return ticks == 0 ? UNKNOWN_NS : -(double)(start - ticks) * native->ns_per_tick;
}

#endif
