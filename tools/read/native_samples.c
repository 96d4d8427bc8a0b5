/*
 * A thread's samples: their sums, and each with its time.
 *
 * A thread may have two buffers, one that the signal handler writes and one with its waits. The
 * contexts of the second follow those of the first. A wait that has not ended is in neither sum,
 * and is added here, up to the end of the trace.
 */
#include "tools/read/native_index.h"

#include <string.h>

void native_read_sampled_thread(struct native *native, struct thread_buffer *buffer,
                                const struct ct_sampled_thread_record *record)
{
    buffer->is_sampled = true;
    buffer->sampled = *record;
    buffer->samples = buffer;
    buffer->last_ticks = MAX(record->last_ticks, record->waiting_since);
    buffer->thread = (struct ct_thread_record){
        .tid = record->tid,
        .thread_count = record->thread_count,
        .start_ticks = record->start_ticks,
        .end_ticks = record->waiting_since != 0 ? 0 : record->last_ticks,
    };
    memcpy(buffer->thread.name, record->name, sizeof record->name);
    for (int event = 0; event < CT_SAMPLE_EVENTS; event++)
        native->trace.sampling.overhead.events[event] += (double)record->apart_events[event];
}

/* A wait counts as the samples that a clock would have taken meanwhile. */
static struct cost cost_of_wait(const struct native *native, double ns)
{
    return (struct cost){.count = (uint64_t)fmin(ns * native->trace.sampling.rate / 1e9, 0x1p62),
                         .ns = ns,
                         .waiting_ns = ns};
}

static bool find_open_wait(const struct native *native, const struct thread_buffer *buffer,
                           struct timed_sample *wait)
{
    double end_ns = native->trace.process.duration_ns;

    *wait = (struct timed_sample){
        end_ns, buffer->sampled.waiting_node,
        cost_of_wait(native, fdim(end_ns, native_time_ns(native, buffer->sampled.waiting_since)))};
    return buffer->sampled.waiting_since != 0 && wait->context != 0 &&
           wait->context <= buffer->node_count;
}

static void add_contexts(struct native *native, struct thread_buffer *buffer, GArray *contexts)
{
    struct timed_sample wait;

    native_append_nodes(native, buffer, 1, contexts);
    if (find_open_wait(native, buffer, &wait))
        cost_add(
            &g_array_index(contexts, struct context, buffer->contexts_before + wait.context).cost,
            &wait.cost);
}

GArray *native_read_sample_sums(struct native *native, const struct thread_buffer *thread)
{
    GArray *contexts = contexts_new();

    if (thread->samples != NULL)
        add_contexts(native, thread->samples, contexts);
    if (thread->waits != NULL)
        add_contexts(native, thread->waits, contexts);
    return contexts;
}

struct reading {
    GArray *samples;
    uint64_t places; /* that are in use, in the present buffer */
    double oldest_ns;
    double waited_ns;
};

/* Most waits are shorter than a period, so what one leaves over goes to the next. */
static struct cost cost_of_next_wait(const struct native *native, struct reading *reading,
                                     double ns)
{
    struct cost cost = cost_of_wait(native, ns);

    cost.count = cost_of_wait(native, reading->waited_ns + ns).count -
                 cost_of_wait(native, reading->waited_ns).count;
    reading->waited_ns += ns;
    return cost;
}

static void read_times(struct native *native, struct thread_buffer *buffer,
                       const struct ct_record *record, void *data)
{
    const struct ct_sample_times_record *times = (const struct ct_sample_times_record *)record;
    size_t count = record->kind == CT_RECORD_SAMPLE_TIMES
                       ? (record->size - sizeof *times) / sizeof *times->samples
                       : 0;
    struct reading *reading = data;

    for (const struct ct_timed_sample *kept = times->samples; kept < times->samples + count;
         kept++) {
        unsigned node = kept->word % (1 << CT_SAMPLE_NODE_BITS);
        unsigned source = (kept->word >> CT_SAMPLE_NODE_BITS) % (1 << CT_SAMPLE_SOURCE_BITS);
        double amount = (double)(kept->word >> CT_SAMPLE_AMOUNT_SHIFT);
        struct timed_sample sample = {
            native_time_ns(native, kept->ticks), buffer->contexts_before + node, {0}};

        if (kept->ticks == 0 || node == 0 || node > buffer->node_count ||
            source >= CT_SOURCE_EVENT + CT_SAMPLE_EVENTS)
            continue;
        if (source == CT_SOURCE_RUNNING)
            sample.cost = (struct cost){.count = 1, .ns = amount};
        else if (source == CT_SOURCE_WAITING)
            sample.cost = cost_of_next_wait(native, reading, amount);
        else
            sample.cost.events[source - CT_SOURCE_EVENT] = amount;
        g_array_append_val(reading->samples, sample);
        reading->places++;
        reading->oldest_ns = fmin(reading->oldest_ns, sample.time_ns);
    }
}

/* Each buffer is a ring of its own, and the two may reach back differently far. */
static void add_times(struct native *native, struct thread_buffer *buffer,
                      struct timed_samples *timed)
{
    struct reading reading = {timed->samples, 0, INFINITY, 0};
    struct timed_sample wait;

    if (buffer == NULL)
        return;
    native_visit_records(native, buffer, read_times, &reading);
    if (find_open_wait(native, buffer, &wait)) {
        wait.context += buffer->contexts_before;
        g_array_append_val(timed->samples, wait);
    }
    if (reading.places < buffer->sampled.timed_samples) {
        timed->overwritten += buffer->sampled.timed_samples - reading.places;
        timed->complete_from_ns = fmax(timed->complete_from_ns, reading.oldest_ns);
    }
}

static int compare_times(const void *left_data, const void *right_data)
{
    const struct timed_sample *left = left_data;
    const struct timed_sample *right = right_data;

    return (left->time_ns > right->time_ns) - (left->time_ns < right->time_ns);
}

void native_read_samples(struct trace *trace, const struct thread *thread,
                         struct timed_samples *timed)
{
    struct native *native = (struct native *)trace;
    const struct thread_buffer *buffer = native->thread_buffers->pdata[thread->number - 1];

    *timed = (struct timed_samples){
        .contexts = native_read_sample_sums(native, buffer),
        .samples = g_array_new(FALSE, FALSE, sizeof(struct timed_sample)),
    };
    add_times(native, buffer->samples, timed);
    add_times(native, buffer->waits, timed);
    g_array_sort(timed->samples, compare_times);
}

static void join(struct thread_buffer *thread, struct thread_buffer *part)
{
    *(part->sampled.has_waits ? &thread->waits : &thread->samples) = part;
    thread->last_ticks = MAX(thread->last_ticks, part->last_ticks);
    if (!thread->is_sampled)
        return;
    thread->thread.start_ticks = MIN(thread->thread.start_ticks, part->thread.start_ticks);
    thread->thread.end_ticks =
        part->thread.end_ticks == 0 ? 0 : MAX(thread->thread.end_ticks, part->thread.end_ticks);
}

/* Move each buffer of samples, or with @of_waits of waits, into the thread with the same id. */
static void join_all(GPtrArray *buffers, bool of_waits)
{
    g_autoptr(GPtrArray) all = g_ptr_array_copy(buffers, NULL, NULL);
    g_autoptr(GHashTable) unjoined = g_hash_table_new(NULL, NULL); /* by tid */

    for (unsigned i = all->len; i-- > 0;) {
        struct thread_buffer *buffer = all->pdata[i];

        if ((of_waits ? !buffer->sampled.has_waits : !buffer->is_sampled) && !buffer->has_stacks &&
            buffer->thread.thread_count == 1)
            g_hash_table_insert(unjoined, GUINT_TO_POINTER(buffer->thread.tid), buffer);
    }
    g_ptr_array_set_size(buffers, 0);
    for (unsigned i = 0; i < all->len; i++) {
        struct thread_buffer *buffer = all->pdata[i];
        void *thread = NULL;

        if (buffer->is_sampled && (buffer->sampled.has_waits != 0) == of_waits &&
            buffer->thread.thread_count == 1)
            g_hash_table_steal_extended(unjoined, GUINT_TO_POINTER(buffer->thread.tid), NULL,
                                        &thread);
        if (thread != NULL)
            join(thread, buffer);
        else if (buffer->number != CT_NO_BUFFER && !buffer->has_stacks)
            g_ptr_array_add(buffers, buffer);
    }
}

void native_join_buffers(struct native *native)
{
    join_all(native->thread_buffers, false);
    join_all(native->thread_buffers, true);
}

void native_link_creators(struct native *native)
{
    GPtrArray *threads = native->trace.threads;

    for (unsigned i = 0; i < threads->len; i++) {
        struct thread_buffer *samples =
            ((struct thread_buffer *)native->thread_buffers->pdata[i])->samples;

        if (samples != NULL)
            samples->owner = threads->pdata[i];
    }
    for (unsigned i = 0; i < threads->len; i++) {
        const struct thread_buffer *samples =
            ((struct thread_buffer *)native->thread_buffers->pdata[i])->samples;
        struct thread *thread = threads->pdata[i];

        if (samples == NULL || samples->sampled.origin.node == 0 || thread->thread_count > 1)
            continue;

        const struct thread_buffer *creator = g_hash_table_lookup(
            native->buffers, GUINT_TO_POINTER(samples->sampled.origin.buffer_id));

        thread->creator = creator == NULL ? NULL : creator->owner;
        thread->created_in = samples->sampled.origin.node;
    }
}
