/* The calling-context trees of a trace, their modules, and the buffers that hold samples. */
#include "tools/read/native_index.h"

#include <string.h>

void native_read_module(struct native *native, const struct ct_module_record *record)
{
    void *id = GUINT_TO_POINTER(record->header.site);

    if (record->build_id_size > sizeof record->build_id) {
        trace_warn(&native->trace, DAMAGED);
        return;
    }
    if (g_hash_table_contains(native->modules, id))
        return;

    struct module *module = g_new(struct module, 1);
    g_autofree char *folder = g_path_get_dirname(native->trace.process.path);

    *module = (struct module){
        .path = g_strndup(record->path, record->header.size - sizeof *record),
        .build_id = build_id_text(record->build_id, record->build_id_size),
        .file_size = record->file_size,
        .modified_ns = record->modified_ns,
        .trace_folder = g_intern_string(folder),
    };
    g_hash_table_insert(native->modules, id, module);
}

struct reading {
    GArray *contexts;
    double ns_per_unit;
};

/* Nodes after a missing one are left out, since they may be below it. */
static void read_node(struct native *native, struct thread_buffer *buffer,
                      const struct ct_record *record, void *data)
{
    const struct ct_node_record *node = (const struct ct_node_record *)record;
    struct reading *reading = data;

    (void)buffer;
    if (record->kind != CT_RECORD_NODE)
        return;
    if (node->id != reading->contexts->len || node->parent >= node->id) {
        trace_warn(&native->trace, DAMAGED);
        return;
    }

    struct context context = {
        .parent = node->parent,
        .is_cut = node->kind == CT_NODE_CUT,
        .address = node->address,
        .function_address = node->address - node->function_offset,
        .cost = {node->count, (double)node->time * reading->ns_per_unit, (double)node->waiting_ns},
    };

    if (node->kind == CT_NODE_SITE)
        context.site = native_site(native, record->site);
    else if (node->kind == CT_NODE_FRAME)
        context.module = g_hash_table_lookup(native->modules, GUINT_TO_POINTER(record->site));
    g_array_append_val(reading->contexts, context);
}

GArray *native_read_nodes(struct native *native, struct thread_buffer *buffer, double ns_per_unit)
{
    struct reading reading = {contexts_new(), ns_per_unit};

    native_visit_records(native, buffer, read_node, &reading);
    return reading.contexts;
}

GArray *native_read_contexts(struct trace *trace, const struct thread *thread, enum measure measure)
{
    struct native *native = (struct native *)trace;
    struct thread_buffer *buffer = native->thread_buffers->pdata[thread->number - 1];

    if (measure == MEASURE_SAMPLES && buffer->samples != NULL)
        return native_read_nodes(native, buffer->samples, 1);
    if (measure == MEASURE_CALLS && !buffer->is_sampled)
        return native_read_nodes(native, buffer, native->ns_per_tick);
    return contexts_new();
}

struct metric_reading {
    const struct metric *metric;
    GArray *contexts;
};

static void read_node_value(struct native *native, struct thread_buffer *buffer,
                            const struct ct_record *record, void *data)
{
    const struct ct_value_record *value = (const struct ct_value_record *)record;
    const struct metric_reading *reading = data;

    (void)buffer;
    if (record->kind == CT_RECORD_VALUE && value->node != 0 &&
        value->node < reading->contexts->len &&
        native_metric(native, value->metric) == reading->metric)
        g_array_index(reading->contexts, struct context, value->node).cost =
            (struct cost){value->count, (double)value->value, 0};
}

void native_read_metric(struct trace *trace, const struct thread *thread,
                        const struct metric *metric, GArray *contexts)
{
    struct native *native = (struct native *)trace;

    for (unsigned i = 0; i < contexts->len; i++)
        g_array_index(contexts, struct context, i).cost = (struct cost){0};
    native_visit_records(native, native->thread_buffers->pdata[thread->number - 1], read_node_value,
                         &(struct metric_reading){metric, contexts});
}

void native_read_sampled_thread(struct thread_buffer *buffer,
                                const struct ct_sampled_thread_record *record)
{
    buffer->is_sampled = true;
    buffer->samples = buffer;
    buffer->origin = record->origin;
    buffer->last_ticks = record->last_ticks;
    buffer->thread = (struct ct_thread_record){
        .tid = record->tid,
        .thread_count = record->thread_count,
        .start_ticks = record->start_ticks,
        .end_ticks = record->last_ticks,
    };
    memcpy(buffer->thread.name, record->name, sizeof record->name);
}

void native_join_buffers(struct native *native)
{
    g_autoptr(GPtrArray) all = g_ptr_array_copy(native->thread_buffers, NULL, NULL);
    g_autoptr(GHashTable) unjoined = g_hash_table_new(NULL, NULL); /* by tid */

    for (unsigned i = all->len; i-- > 0;) {
        struct thread_buffer *buffer = all->pdata[i];

        if (!buffer->is_sampled && !buffer->has_stacks && buffer->thread.thread_count == 1)
            g_hash_table_insert(unjoined, GUINT_TO_POINTER(buffer->thread.tid), buffer);
    }
    g_ptr_array_set_size(native->thread_buffers, 0);
    for (unsigned i = 0; i < all->len; i++) {
        struct thread_buffer *buffer = all->pdata[i];
        void *calls = NULL;

        if (buffer->number == CT_NO_BUFFER || buffer->has_stacks)
            continue;
        if (buffer->is_sampled && buffer->thread.thread_count == 1)
            g_hash_table_steal_extended(unjoined, GUINT_TO_POINTER(buffer->thread.tid), NULL,
                                        &calls);
        if (calls == NULL) {
            g_ptr_array_add(native->thread_buffers, buffer);
            continue;
        }
        ((struct thread_buffer *)calls)->samples = buffer;
        ((struct thread_buffer *)calls)->last_ticks =
            MAX(((struct thread_buffer *)calls)->last_ticks, buffer->last_ticks);
    }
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

        if (samples == NULL || samples->origin.node == 0 || thread->thread_count > 1)
            continue;

        const struct thread_buffer *creator =
            g_hash_table_lookup(native->buffers, GUINT_TO_POINTER(samples->origin.buffer_id));

        thread->creator = creator == NULL ? NULL : creator->owner;
        thread->created_in = samples->origin.node;
    }
}
