/* The heap and locks as JSON. */
#include "tools/render/stacks.h"

/* A name is in many stacks, which share one value for it. Like the interned name, it is kept. */
static json_t *describe_function(const struct function *function)
{
    static GHashTable *values;
    g_autofree char *full_name = function->kind == FUNCTION_SITE ? function_name(function) : NULL;
    const char *name = full_name != NULL ? g_intern_string(full_name) : function->name;

    if (values == NULL)
        values = g_hash_table_new(NULL, NULL);
    if (!g_hash_table_contains(values, name))
        g_hash_table_insert(values, (void *)name, json_text(name));
    return json_incref(g_hash_table_lookup(values, name));
}

json_t *stacks_frames_json(const struct stack *stack)
{
    json_t *frames = json_array();

    for (; stack != NULL; stack = stack->caller)
        json_array_append_new(frames, describe_function(stack->place->function));
    return frames;
}

static json_t *describe_lines(const struct stack *stack)
{
    json_t *lines = json_array();

    for (; stack != NULL; stack = stack->caller) {
        const struct place *place = stack->place;
        g_autofree char *line = g_strdup_printf("%s:%u", place->file, place->line);

        json_array_append_new(lines, *place->file != '\0' ? json_text(line) : json_null());
    }
    return lines;
}

static json_t *describe_stack(const struct summary *summary, const struct stack *stack)
{
    return json_pack("{s:o, s:o*}", "frames", stacks_frames_json(stack), "lines",
                     summary->options.keeps_lines ? describe_lines(stack) : NULL);
}

void stacks_add_value_json(json_t *object, enum stack_metric metric, double value)
{
    bool is_time = g_str_equal(stack_metrics[metric].metric.unit, "ns");

    json_object_set_new(object, stack_metrics[metric].key,
                        is_time ? json_ns(value) : json_number(round(value)));
}

static void add_heap_values(json_t *object, const struct stack_values *values)
{
    for (enum stack_metric metric = 0; metric < STACK_METRICS; metric++) {
        if (stack_metrics[metric].measure == MEASURE_HEAP)
            stacks_add_value_json(object, metric, values->of[metric]);
    }
}

static json_t *describe_process_heap(const struct process_heap *heap)
{
    const struct heap_counts *counts = &heap->counts;
    json_t *sizes = json_array();
    json_t *object = json_pack("{s:o}", "pid", json_count(heap->process->pid));

    for (unsigned i = 0; i < heap->sizes->len; i++) {
        const struct heap_size *size = &g_array_index(heap->sizes, struct heap_size, i);

        json_array_append_new(sizes, json_pack("{s:o, s:o, s:o}", "from_ns", json_ns(size->from_ns),
                                               "until_ns", json_ns(size->until_ns), "bytes",
                                               json_number(size->bytes)));
    }
    add_heap_values(object, &heap->totals);
    json_object_update_new(
        object,
        json_pack("{s:o, s:b, s:o, s:o, s:o, s:o, s:o, s:o}", "peak_ns", json_ns(heap->peak_ns),
                  "began_late", heap->began_late, "sample_bytes", json_count(heap->sample_bytes),
                  "failed_allocations", json_count(counts->failed_allocations), "lost_allocations",
                  json_count(counts->lost_allocations), "unknown_frees",
                  json_count(counts->unknown_frees), "missed_frees",
                  json_count(counts->missed_frees), "sizes", sizes));
    return object;
}

static unsigned most_rows(const struct summary *summary)
{
    return summary->options.top ?: G_MAXUINT;
}

static void add_heap_stacks(struct json_list *list, const struct summary *summary,
                            const struct section *section)
{
    enum stack_metric metric = summary_stack_metric(summary, MEASURE_HEAP);
    g_autoptr(GArray) rows =
        stack_rows_rank(section->heap->rows, metric, summary->options.keeps_lines);
    unsigned shown = stacks_count_shown(summary, rows, metric, most_rows(summary));

    for (unsigned i = 0; i < shown; i++) {
        const struct stack_row *row = &g_array_index(rows, struct stack_row, i);
        json_t *object = describe_stack(summary, row->stack);

        add_heap_values(object, &row->values);
        json_add_label(object, &section->label);
        json_list_add(list, object);
    }
}

static void list_heap_stacks(struct json_list *list, const struct summary *summary)
{
    for (unsigned i = 0; i < summary->sections->len; i++) {
        const struct section *section = summary->sections->pdata[i];

        if (section->heap != NULL)
            add_heap_stacks(list, summary, section);
    }
}

static json_t *describe_heap(const struct summary *summary)
{
    if (!summary->has_paths[MEASURE_HEAP])
        return json_null();

    json_t *object = json_object();
    json_t *processes = json_array();
    json_t *stacks = json_list_later(list_heap_stacks, summary);
    struct stack_values totals = {0};
    bool is_estimate = false;

    for (unsigned i = 0; i < summary->sections->len; i++) {
        const struct section *section = summary->sections->pdata[i];

        if (section->heap == NULL)
            continue;
        stack_values_add(&totals, &section->heap->totals);
        is_estimate |= section->heap->sample_bytes != 0;
        for (unsigned j = 0; j < section->heap->processes->len; j++)
            json_array_append_new(processes, describe_process_heap(heap_process(section->heap, j)));
    }
    add_heap_values(object, &totals);
    json_object_update_new(object, json_pack("{s:b, s:o, s:o}", "estimated", is_estimate, "stacks",
                                             stacks, "processes", processes));
    return object;
}

static json_t *describe_waits(const struct summary *summary, const struct lock *lock,
                              enum stack_metric metric)
{
    json_t *array = json_array();

    if (lock->rows == NULL)
        return array;

    g_autoptr(GArray) rows = stack_rows_rank(lock->rows, metric, summary->options.keeps_lines);

    stack_rows_drop_zeros(rows, metric);
    for (unsigned i = 0; i < rows->len; i++) {
        const struct stack_row *row = &g_array_index(rows, struct stack_row, i);
        json_t *object = describe_stack(summary, row->stack);

        stacks_add_value_json(object, metric, row->values.of[metric]);
        if (metric == METRIC_WAIT)
            stacks_add_value_json(object, METRIC_CONTENDED, row->values.of[METRIC_CONTENDED]);
        json_array_append_new(array, object);
    }
    return array;
}

void lock_add_identity_json(json_t *object, const struct lock *lock)
{
    g_autofree char *name = lock_name(lock);

    json_object_set_new(object, "name", json_text(name));
    json_object_set_new(object, "address", json_sprintf("%#" G_GINT64_MODIFIER "x", lock->address));
}

static json_t *describe_lock(const struct summary *summary, const struct lock *lock)
{
    static const enum stack_metric metrics[] = {METRIC_ACQUISITIONS, METRIC_CONTENDED, METRIC_WAIT,
                                                METRIC_HOLD};
    json_t *object = json_object();

    lock_add_identity_json(object, lock);
    for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++)
        stacks_add_value_json(object, metrics[i], lock->values.of[metrics[i]]);
    json_object_update_new(
        object,
        json_pack("{s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "kind", lock_kind_name(lock->kind),
                  "pid", json_count(lock->process->pid), "max_wait_ns",
                  json_ns(lock->longest_wait_ns), "unblamed_ns", json_ns(lock->unblamed_ns),
                  "failed_tries", json_count(lock->failed_tries), "timeouts",
                  json_count(lock->timeouts), "blamed", describe_waits(summary, lock, METRIC_BLAME),
                  "waiters", describe_waits(summary, lock, METRIC_WAIT)));
    return object;
}

static void list_locks(struct json_list *list, const struct summary *summary)
{
    for (unsigned i = 0; i < summary->sections->len; i++) {
        const struct locks *locks = ((const struct section *)summary->sections->pdata[i])->locks;

        for (unsigned j = 0; locks != NULL && j < MIN(locks->selected->len, most_rows(summary));
             j++)
            json_list_add(list, describe_lock(summary, locks->selected->pdata[j]));
    }
}

void stacks_add_json(json_t *report, const struct summary *summary)
{
    double idle_ns = summary->has_paths[MEASURE_LOCKS] ? 0 : UNKNOWN_NS;

    for (unsigned i = 0; i < summary->sections->len; i++) {
        const struct locks *locks = ((const struct section *)summary->sections->pdata[i])->locks;

        idle_ns += locks != NULL ? locks->counts.idle_ns : 0;
    }
    json_object_update_new(report,
                           json_pack("{s:o, s:o, s:o, s:o}", "heap", describe_heap(summary),
                                     "locks", json_list_later(list_locks, summary), "idle_ns",
                                     json_ns(idle_ns), "hang", hangs_json(summary)));
}
