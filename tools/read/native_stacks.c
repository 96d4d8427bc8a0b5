/*
 * The buffers that hold stacks, and the heap's records in them.
 *
 * Records name the nodes and the locks of other buffers, so all are copied before any is resolved.
 * The nodes are read last, since a running process writes them first. The trees of all buffers then
 * hang below one root, and equal stacks are merged later, by their names.
 */
#include "tools/read/native_stacks.h"

static uint64_t latest_ticks(const struct ct_record *record)
{
    const struct ct_locker_record *locker = (const struct ct_locker_record *)record;
    uint64_t ticks = 0;

    switch (record->kind) {
    case CT_RECORD_HEAP:
        return ((const struct ct_heap_record *)record)->peak_ticks;
    case CT_RECORD_HEAP_SIZE:
        return ((const struct ct_heap_size_record *)record)->until_ticks;
    case CT_RECORD_LOCK:
        return ((const struct ct_lock_record *)record)->held_since;
    case CT_RECORD_LOCKER:
        for (unsigned i = 0; i < CT_MAX_READ_HOLDS; i++)
            ticks = MAX(ticks, locker->read_holds[i].since);
        return MAX(ticks, MAX(locker->waiting_since, locker->idle_since));
    default:
        return 0;
    }
}

void native_index_stacks(struct native *native, struct thread_buffer *buffer,
                         const struct ct_record *record)
{
    if (!buffer->has_stacks)
        g_ptr_array_add(native->stack_buffers, buffer);
    buffer->has_stacks = true;
    native->last_stack_ticks = MAX(native->last_stack_ticks, latest_ticks(record));
    native->trace.has_heap |= record->kind >= CT_RECORD_HEAP && record->kind < CT_RECORD_LOCKS;
    native->trace.has_locks |= record->kind >= CT_RECORD_LOCKS;
}

void native_note_missing(struct native *native)
{
    if (native->trace.process.ending != ENDING_RUNNING)
        trace_warn(&native->trace, DAMAGED);
}

unsigned native_context_of(struct native *native, struct ct_origin stack)
{
    const struct thread_buffer *buffer =
        g_hash_table_lookup(native->buffers, GUINT_TO_POINTER(stack.buffer_id));

    if (stack.node == 0)
        return 0;
    if (buffer != NULL && stack.node <= buffer->node_count)
        return buffer->contexts_before + stack.node;
    native_note_missing(native);
    return 0;
}

static void copy_record(struct native *native, struct thread_buffer *buffer,
                        const struct ct_record *record, void *data)
{
    struct stack_reading *reading = data;

    (void)native;
    (void)buffer;
    if (record->kind >= CT_RECORD_HEAP && record->kind <= CT_RECORD_LOCKER)
        g_array_append_vals(reading->records[record->kind], record, 1);
}

static void read_heap_parts(const struct stack_reading *reading, uint64_t peak_number,
                            GArray *parts)
{
    const GArray *records = reading->records[CT_RECORD_HEAP_STACK];

    for (unsigned i = 0; i < records->len; i++) {
        const struct ct_heap_stack_record *record =
            &g_array_index(records, struct ct_heap_stack_record, i);

        /* A running process may have had a later peak since that number was read. */
        bool has_changed_since_peak = record->peak_number >= peak_number;
        const struct recorded_part part = {
            .context = native_context_of(reading->native, record->stack),
            .values.of = {
                [METRIC_ALLOCATIONS] = (double)record->allocations,
                [METRIC_ALLOCATED] = (double)record->allocated_bytes,
                [METRIC_PEAK] =
                    (double)(has_changed_since_peak ? record->peak_bytes : record->live_bytes),
                [METRIC_LIVE] = (double)record->live_bytes,
                [METRIC_LIVE_BLOCKS] = (double)record->live_blocks,
                [METRIC_SAMPLES] = (double)record->samples,
            }};

        g_array_append_val(parts, part);
    }
}

static int compare_sizes(const void *left_data, const void *right_data)
{
    const struct heap_size *left = left_data;
    const struct heap_size *right = right_data;

    return (left->from_ns > right->from_ns) - (left->from_ns < right->from_ns);
}

static void read_heap_sizes(const struct stack_reading *reading, GArray *sizes)
{
    const GArray *records = reading->records[CT_RECORD_HEAP_SIZE];

    for (unsigned i = 0; i < records->len; i++) {
        const struct ct_heap_size_record *record =
            &g_array_index(records, struct ct_heap_size_record, i);
        const struct heap_size size = {
            native_time_ns(reading->native, record->from_ticks),
            native_time_ns(reading->native, MAX(record->from_ticks, record->until_ticks)),
            (double)record->bytes,
        };

        g_array_append_val(sizes, size);
    }
    g_array_sort(sizes, compare_sizes);
}

static void read_heap(const struct stack_reading *reading, struct recorded_heap *heap)
{
    const GArray *heads = reading->records[CT_RECORD_HEAP];
    const GArray *counts = reading->records[CT_RECORD_HEAP_COUNTS];
    struct ct_heap_record head = {0};

    if (heads->len > 0)
        head = g_array_index(heads, struct ct_heap_record, 0);
    *heap = (struct recorded_heap){
        .sample_bytes = head.sample_bytes,
        .began_late = head.flags & CT_HEAP_BEGAN_LATE,
        .peak_ns =
            head.peak_ticks != 0 ? native_time_ns(reading->native, head.peak_ticks) : UNKNOWN_NS,
        .parts = g_array_new(FALSE, FALSE, sizeof(struct recorded_part)),
        .sizes = g_array_new(FALSE, FALSE, sizeof(struct heap_size)),
    };
    for (unsigned i = 0; i < counts->len; i++) {
        const struct ct_heap_counts_record *record =
            &g_array_index(counts, struct ct_heap_counts_record, i);

        heap->counts.failed_allocations += record->failed_allocations;
        heap->counts.lost_allocations += record->lost_allocations;
        heap->counts.unknown_frees += record->unknown_frees;
        heap->counts.missed_frees += record->missed_frees;
    }
    read_heap_parts(reading, head.peak_number, heap->parts);
    read_heap_sizes(reading, heap->sizes);
}

void native_read_stacks(struct trace *trace, struct recorded_stacks *stacks)
{
    struct native *native = (struct native *)trace;
    struct stack_reading reading = {.native = native};

    for (unsigned kind = CT_RECORD_HEAP; kind <= CT_RECORD_LOCKER; kind++)
        reading.records[kind] = g_array_new(FALSE, FALSE, native_least_size(kind));
    for (unsigned i = 0; i < native->stack_buffers->len; i++)
        native_visit_records(native, native->stack_buffers->pdata[i], copy_record, &reading);
    stacks->contexts = contexts_new();
    for (unsigned i = 0; i < native->stack_buffers->len; i++)
        native_append_nodes(native, native->stack_buffers->pdata[i], 0, stacks->contexts);
    read_heap(&reading, &stacks->heap);
    native_read_locks(&reading, &stacks->locks);
    for (unsigned kind = CT_RECORD_HEAP; kind <= CT_RECORD_LOCKER; kind++)
        g_array_unref(reading.records[kind]);
}

void recorded_stacks_clear(struct recorded_stacks *stacks)
{
    g_array_unref(stacks->contexts);
    g_array_unref(stacks->heap.parts);
    g_array_unref(stacks->heap.sizes);
    g_array_unref(stacks->locks.locks);
    g_array_unref(stacks->locks.parts);
    g_array_unref(stacks->locks.lockers);
    g_array_unref(stacks->locks.open_holds);
    g_array_unref(stacks->locks.open_waits);
}
