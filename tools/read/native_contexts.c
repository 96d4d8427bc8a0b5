/* The calling-context trees of a trace, with their modules and names. */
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

void native_read_name(struct native *native, const struct ct_name_record *record)
{
    struct logical_name name;
    const char **texts[] = {&name.language, &name.function, &name.file};
    const char *cursor = record->texts;

    if (!native_has_texts(cursor, (const char *)record + record->header.size,
                          G_N_ELEMENTS(texts))) {
        trace_warn(&native->trace, DAMAGED);
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++, cursor += strlen(cursor) + 1)
        *texts[i] = g_intern_string(cursor);
    if (!g_hash_table_contains(native->names, (void *)record->address))
        g_hash_table_insert(native->names, (void *)record->address, g_memdup2(&name, sizeof name));
}

struct reading {
    GArray *contexts;
    double ns_per_unit;
};

/* Nodes after a missing one are left out, since they may be below it. */
static void read_node(struct native *native, struct thread_buffer *buffer,
                      const struct ct_record *record, void *data)
{
    static const struct logical_name nameless = {"unknown", "[name not recorded]", ""};
    const struct ct_node_record *node = (const struct ct_node_record *)record;
    struct reading *reading = data;

    if (record->kind != CT_RECORD_NODE)
        return;
    if (node->id != buffer->node_count + 1 || node->parent >= node->id) {
        trace_warn(&native->trace, DAMAGED);
        return;
    }

    struct context context = {
        .parent = node->parent != 0 ? buffer->contexts_before + node->parent : 0,
        .is_cut = node->kind == CT_NODE_CUT,
        .is_elsewhere = node->kind == CT_NODE_ELSEWHERE,
        .address = node->address,
        .function_address = node->address - node->function_offset,
        .cost = {.count = node->count,
                 .ns = (double)node->time * reading->ns_per_unit,
                 .waiting_ns = (double)node->waiting_ns},
    };

    for (int event = 0; event < CT_SAMPLE_EVENTS; event++)
        context.cost.events[event] =
            (double)((const struct ct_event_node_record *)node)->events[event];
    if (node->kind == CT_NODE_SITE) {
        context.site = native_site(native, record->site);
    } else if (node->kind == CT_NODE_FRAME) {
        context.module = g_hash_table_lookup(native->modules, GUINT_TO_POINTER(record->site));
    } else if (node->kind == CT_NODE_LOGICAL) {
        context.logical = g_hash_table_lookup(native->names, (void *)node->address) ?: &nameless;
        context.line = record->site;
    }
    g_array_append_val(reading->contexts, context);
    buffer->node_count++;
}

void native_append_nodes(struct native *native, struct thread_buffer *buffer, double ns_per_unit,
                         GArray *contexts)
{
    buffer->contexts_before = contexts->len - 1;
    buffer->node_count = 0;
    native_visit_records(native, buffer, read_node, &(struct reading){contexts, ns_per_unit});
}

GArray *native_read_contexts(struct trace *trace, const struct thread *thread, enum measure measure)
{
    struct native *native = (struct native *)trace;
    struct thread_buffer *buffer = native->thread_buffers->pdata[thread->number - 1];

    if (measure == MEASURE_SAMPLES)
        return native_read_sample_sums(native, buffer);

    GArray *contexts = contexts_new();

    if (!buffer->is_sampled)
        native_append_nodes(native, buffer, native->ns_per_tick, contexts);
    return contexts;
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
            (struct cost){.count = value->count, .ns = (double)value->value};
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
