/* The heaps of one or more processes, by stack. */
#include "tools/analysis/heap.h"

static void clear_process(void *process)
{
    g_array_unref(((struct process_heap *)process)->sizes);
}

struct heap *heap_new(void)
{
    struct heap *heap = g_new0(struct heap, 1);

    heap->processes = g_array_new(FALSE, FALSE, sizeof(struct process_heap));
    g_array_set_clear_func(heap->processes, clear_process);
    heap->rows = stack_rows_new();
    return heap;
}

void heap_free(struct heap *heap)
{
    g_array_unref(heap->processes);
    g_array_unref(heap->rows);
    g_free(heap);
}

static const struct stack *without_operator_new(const struct stack *stack)
{
    while (stack->caller != NULL &&
           (g_str_has_prefix(stack->place->function->name, "operator new(") ||
            g_str_has_prefix(stack->place->function->name, "operator new[]")))
        stack = stack->caller;
    return stack;
}

static GArray *sum_parts(const GArray *parts, struct stack_table *table)
{
    g_autoptr(GArray) rows = stack_rows_new();

    for (unsigned i = 0; i < parts->len; i++) {
        const struct recorded_part *part = &g_array_index(parts, struct recorded_part, i);
        const struct stack_row row = {
            .stack = without_operator_new(stack_table_find(table, part->context)),
            .values = part->values,
        };

        g_array_append_val(rows, row);
    }
    return stack_rows_sum(rows);
}

void heap_add(struct heap *heap, const struct process *process,
              const struct recorded_heap *recorded, struct stack_table *table)
{
    g_autoptr(GArray) rows = sum_parts(recorded->parts, table);
    struct process_heap whole = {
        .process = process,
        .sample_bytes = recorded->sample_bytes,
        .began_late = recorded->began_late,
        .peak_ns = recorded->peak_ns,
        .counts = recorded->counts,
        .sizes = g_array_ref(recorded->sizes),
    };

    for (unsigned i = 0; i < rows->len; i++) {
        struct stack_row *row = &g_array_index(rows, struct stack_row, i);

        /* A running process may have freed a block between the readings of two buffers. */
        for (unsigned j = 0; j < STACK_METRICS; j++)
            row->values.of[j] = fmax(row->values.of[j], 0);
        stack_values_add(&whole.totals, &row->values);
        if (row->values.of[METRIC_ALLOCATIONS] > 0 &&
            stack_table_selects(table, row->stack->last_term)) {
            stack_values_add(&heap->totals, &row->values);
            g_array_append_vals(heap->rows, row, 1);
        }
    }
    heap->sample_bytes = MAX(heap->sample_bytes, whole.sample_bytes);
    heap->late_count += whole.began_late;
    g_array_append_val(heap->processes, whole);
}
