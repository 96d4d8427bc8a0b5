/* The rows and the last columns that a report in CSV has for the heap and for locks. */
#include "tools/render/stacks_csv.h"

#include "tools/render/csv.h"
#include "tools/render/stacks.h"

static const enum stack_metric column_metrics[] = {
    METRIC_ALLOCATED, METRIC_PEAK, METRIC_LIVE, METRIC_CONTENDED, METRIC_WAIT, METRIC_HOLD,
};

static bool has_stacks(const struct summary *summary)
{
    return summary->has_paths[MEASURE_HEAP] || summary->has_paths[MEASURE_LOCKS];
}

bool stacks_csv_has_paths(const struct summary *summary)
{
    bool has_times = summary->options.metric == NULL && summary->has_thread_paths;

    return summary->options.view != VIEW_FLAT && has_stacks(summary) && !has_times;
}

static void clear_entry(void *entry)
{
    g_free(((struct stack_entry *)entry)->name);
}

/* With the values of @measure. */
static struct stack_entry *add_entry(GArray *entries, const char *kind,
                                     const struct stack_values *values, enum measure measure)
{
    struct stack_entry entry = {.kind = kind, .count = NAN};

    for (enum stack_metric metric = 0; metric < STACK_METRICS; metric++)
        entry.values.of[metric] =
            stack_metrics[metric].measure == measure ? values->of[metric] : NAN;
    g_array_append_val(entries, entry);
    return &g_array_index(entries, struct stack_entry, entries->len - 1);
}

static void add_heap(GArray *entries, const struct summary *summary, const struct section *section)
{
    enum stack_metric metric = summary_stack_metric(summary, MEASURE_HEAP);
    g_autoptr(GArray) rows =
        stack_rows_rank(section->heap->rows, metric, summary->options.keeps_lines);
    unsigned shown = stacks_count_shown(summary, rows, metric, summary->options.top ?: G_MAXUINT);

    for (unsigned i = 0; i < shown; i++) {
        const struct stack_row *row = &g_array_index(rows, struct stack_row, i);
        struct stack_entry *entry = add_entry(entries, "heap", &row->values, MEASURE_HEAP);

        entry->name = function_name(row->stack->place->function);
        entry->count = row->values.of[METRIC_ALLOCATIONS];
        entry->place = row->stack->place;
        entry->process = section->label.process;
        entry->stack = row->stack;
        entry->is_estimate = section->heap->sample_bytes != 0;
    }
}

static struct stack_entry *add_of_lock(GArray *entries, const char *kind, const struct lock *lock,
                                       const struct stack_values *values)
{
    struct stack_entry *entry = add_entry(entries, kind, values, MEASURE_LOCKS);

    entry->name = lock_name(lock);
    entry->process = lock->process;
    entry->lock = lock;
    return entry;
}

static void add_waits(GArray *entries, const struct summary *summary, const struct lock *lock,
                      enum stack_metric metric)
{
    g_autoptr(GArray) rows = stack_rows_rank(lock->rows, metric, summary->options.keeps_lines);
    bool is_blame = metric == METRIC_BLAME;

    stack_rows_drop_zeros(rows, metric);
    for (unsigned i = 0; i < rows->len; i++) {
        const struct stack_row *row = &g_array_index(rows, struct stack_row, i);
        struct stack_entry *entry =
            add_of_lock(entries, is_blame ? "blamed" : "waiter", lock, &row->values);

        entry->place = row->stack->place;
        entry->stack = row->stack;
        entry->values.of[METRIC_WAIT] = row->values.of[metric];
        entry->values.of[METRIC_HOLD] = NAN;
        if (is_blame)
            entry->values.of[METRIC_CONTENDED] = NAN;
    }
}

static void add_locks(GArray *entries, const struct summary *summary, const GPtrArray *locks)
{
    for (unsigned i = 0; i < MIN(locks->len, summary->options.top ?: G_MAXUINT); i++) {
        const struct lock *lock = locks->pdata[i];
        struct stack_entry *entry = add_of_lock(entries, "lock", lock, &lock->values);

        entry->count = lock->values.of[METRIC_ACQUISITIONS];
        entry->place = lock->name.place;
        if (lock->rows != NULL) {
            add_waits(entries, summary, lock, METRIC_BLAME);
            add_waits(entries, summary, lock, METRIC_WAIT);
        }
    }
}

GArray *stacks_csv_entries(const struct summary *summary, const struct section *section)
{
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(struct stack_entry));

    g_array_set_clear_func(entries, clear_entry);
    if (section->heap != NULL)
        add_heap(entries, summary, section);
    if (section->locks != NULL)
        add_locks(entries, summary, section->locks->selected);
    return entries;
}

void stacks_csv_print_titles(FILE *stream, const struct summary *summary)
{
    if (stacks_csv_has_paths(summary))
        fputs(",metric,estimated", stream);
    if (summary->options.view != VIEW_FLAT || !has_stacks(summary))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(column_metrics); i++)
        fprintf(stream, ",%s", stack_metrics[column_metrics[i]].key);
    fputs(",estimated,address,frames", stream);
}

static void print_frames(FILE *stream, const struct stack *stack)
{
    json_t *frames = stacks_frames_json(stack);
    char *text = json_dumps(frames, JSON_COMPACT | JSON_ENSURE_ASCII);

    csv_print_json(stream, text);
    free(text);
    json_decref(frames);
}

void stacks_csv_print_cells(FILE *stream, const struct summary *summary,
                            const struct stack_entry *entry)
{
    bool has_values = entry != NULL && entry->kind != NULL;

    if (stacks_csv_has_paths(summary) && entry != NULL)
        fprintf(stream, ",%s,%d", entry->metric != NULL ? entry->metric->name : "",
                entry->is_estimate);
    if (summary->options.view != VIEW_FLAT || !has_stacks(summary))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(column_metrics); i++)
        csv_print_number(stream, "%.0f", has_values ? entry->values.of[column_metrics[i]] : NAN);
    csv_print_number(stream, "%.0f", has_values ? (double)entry->is_estimate : NAN);
    fputc(',', stream);
    if (has_values && entry->lock != NULL)
        fprintf(stream, "%#" G_GINT64_MODIFIER "x", entry->lock->address);
    fputc(',', stream);
    if (has_values && entry->stack != NULL)
        print_frames(stream, entry->stack);
}
