/* The heap, for people. */
#include "tools/render/stacks.h"
#include "tools/render/text.h"

/* If the stacks that are not listed have more than this, a table by function tells more. */
#define LARGE_REST 0.25

/* Of another metric, what a stack must have to be listed for that. */
#define NOTABLE_SHARE 0.1

/* Of the peak. The C library leaves a few blocks live in every program. */
#define NOTABLE_LEAK 0.001

enum {
    LISTED_STACKS = 5,
    LISTED_OTHERS = 3, /* that lead in another metric */
};

static char *total_text(const struct heap *heap, enum stack_metric metric,
                        const struct screen *screen)
{
    return stacks_value_text(metric, heap->totals.of[metric], heap->sample_bytes != 0, screen);
}

static const char *plural(const struct heap *heap, enum stack_metric metric)
{
    return heap->totals.of[metric] == 1 ? "" : "s";
}

static void print_totals(const struct heap *heap, const struct screen *screen)
{
    g_autofree char *peak = total_text(heap, METRIC_PEAK, screen);
    g_autofree char *live = total_text(heap, METRIC_LIVE, screen);
    g_autofree char *blocks = total_text(heap, METRIC_LIVE_BLOCKS, screen);
    g_autofree char *allocated = total_text(heap, METRIC_ALLOCATED, screen);
    g_autofree char *allocations = total_text(heap, METRIC_ALLOCATIONS, screen);

    fprintf(screen->stream,
            "%s at the peak; %s in %s block%s still live\n%s in %s allocation%s altogether\n", peak,
            live, blocks, plural(heap, METRIC_LIVE_BLOCKS), allocated, allocations,
            plural(heap, METRIC_ALLOCATIONS));
}

static void print_largest_chart(const struct summary *summary, const struct heap *heap,
                                const struct screen *screen)
{
    const struct process_heap *largest = heap_process(heap, 0);

    for (unsigned i = 1; i < heap->processes->len; i++) {
        if (heap_process(heap, i)->totals.of[METRIC_PEAK] > largest->totals.of[METRIC_PEAK])
            largest = heap_process(heap, i);
    }
    if (largest->sizes->len == 0 || largest->totals.of[METRIC_PEAK] == 0)
        return;

    g_autofree char *program = text_printable(largest->process->program);

    fputc('\n', screen->stream);
    if (heap->processes->len > 1)
        fprintf(screen->stream, "The largest of %u heaps, that of %s (pid %u):\n",
                heap->processes->len, program, largest->process->pid);
    else if (summary->options.selection.filter != NULL)
        fputs("The whole heap, whatever the filter:\n", screen->stream);
    heap_print_chart(largest, screen);
}

/* The first @count of @rows, with their shares of @metric. */
static void print_rows(const struct summary *summary, const struct heap *heap, const GArray *rows,
                       unsigned count, enum stack_metric metric, const struct screen *screen)
{
    static const enum stack_metric shown_metrics[] = {METRIC_PEAK, METRIC_LIVE, METRIC_ALLOCATED,
                                                      METRIC_ALLOCATIONS, METRIC_SAMPLES};
    g_autofree char *name = g_ascii_strup(stack_metrics[metric].metric.name, -1);
    g_autofree char *share_title = g_strconcat("%", name, NULL);
    const struct column columns[] = {
        {share_title, false, 1},
        {"PEAK", false, metric == METRIC_PEAK ? 0 : 2},
        {"LIVE", false, metric == METRIC_LIVE ? 0 : 2},
        {"ALLOCATED", false, metric == METRIC_ALLOCATED ? 0 : 4},
        {"ALLOCATIONS", false, metric == METRIC_ALLOCATIONS ? 0 : 3},
        {"STACK", true, 0},
        {"LOCATION", true, 0},
    };
    bool is_estimate = heap->sample_bytes != 0;
    size_t metric_count = G_N_ELEMENTS(shown_metrics) - !is_estimate;
    struct grid *grid = grid_new(columns, G_N_ELEMENTS(columns));

    if (is_estimate)
        grid_insert_column(grid, metric_count, (struct column){"SAMPLES", false, 1});
    for (unsigned i = 0; i < count; i++) {
        const struct stack_row *row = &g_array_index(rows, struct stack_row, i);

        grid_add(grid, text_percent(row->values.of[metric], heap->totals.of[metric]));
        for (const enum stack_metric *at = shown_metrics; at < shown_metrics + metric_count; at++)
            grid_add(grid, stacks_value_text(*at, row->values.of[*at],
                                             is_estimate && *at != METRIC_SAMPLES, screen));
        stacks_add_frames(grid, row, stacks_frames_to_show(summary, rows, count, i));
    }
    grid_print(grid, screen);
}

/* A leak or a churn may have no part in the peak. @listed has the stacks that have been shown. */
static void print_others(const struct summary *summary, const struct heap *heap, GHashTable *listed,
                         enum stack_metric metric, const struct screen *screen)
{
    g_autoptr(GArray) ranked = stack_rows_rank(heap->rows, metric, summary->options.keeps_lines);
    g_autoptr(GArray) others = stack_rows_new();

    stack_rows_drop_zeros(ranked, metric);
    for (unsigned i = 0; i < MIN(ranked->len, LISTED_OTHERS); i++) {
        const struct stack_row *row = &g_array_index(ranked, struct stack_row, i);

        if (row->values.of[metric] >= NOTABLE_SHARE * heap->totals.of[metric] &&
            g_hash_table_add(listed, (void *)row->stack))
            g_array_append_vals(others, row, 1);
    }
    if (others->len == 0)
        return;
    fprintf(screen->stream, "\nOf those, the stacks with %s:\n",
            metric == METRIC_LIVE ? "the most still live" : "the most allocations");
    print_rows(summary, heap, others, others->len, metric, screen);
}

/* Return the share of @metric that is left out. */
static double print_stacks(const struct summary *summary, const struct heap *heap,
                           enum stack_metric metric, const struct screen *screen)
{
    const struct summary_options *options = &summary->options;
    g_autoptr(GArray) rows = stack_rows_rank(heap->rows, metric, options->keeps_lines);
    g_autoptr(GHashTable) listed = options->keeps_lines
                                       ? g_hash_table_new(NULL, NULL)
                                       : g_hash_table_new(stack_hash_names, stack_has_same_names);
    unsigned shown = stacks_count_shown(summary, rows, metric,
                                        options->top ?: stacks_limit(summary, LISTED_STACKS));

    /* Stacks that are all small are still the largest. */
    shown = MAX(shown, 1);
    fputc('\n', screen->stream);
    print_rows(summary, heap, rows, shown, metric, screen);

    double rest = stacks_print_rest(rows, shown, metric, heap->sample_bytes != 0, screen);

    if (options->top != 0 || options->metric != NULL || options->sort_key != TIME_TOTAL)
        return rest;
    for (unsigned i = 0; i < shown; i++)
        g_hash_table_add(listed, (void *)g_array_index(rows, struct stack_row, i).stack);
    if (metric != METRIC_LIVE &&
        heap->totals.of[METRIC_LIVE] >= NOTABLE_LEAK * heap->totals.of[METRIC_PEAK])
        print_others(summary, heap, listed, METRIC_LIVE, screen);
    print_others(summary, heap, listed, METRIC_ALLOCATIONS, screen);
    return rest;
}

void heap_print(const struct summary *summary, const struct heap *heap, const char *title,
                const struct screen *screen)
{
    enum stack_metric metric = summary_stack_metric(summary, MEASURE_HEAP);

    screen_print(screen, STYLE_BOLD, "%s:", title);
    if (heap->rows->len == 0) {
        fputs(summary->options.selection.filter != NULL ? " no stack matches the filter.\n"
              : heap->sample_bytes != 0 ? " too little was allocated for a sample.\n"
                                        : " no allocation was seen.\n",
              screen->stream);
        return;
    }
    fputc('\n', screen->stream);
    print_totals(heap, screen);
    print_largest_chart(summary, heap, screen);
    if (print_stacks(summary, heap, metric, screen) > LARGE_REST &&
        !summary_names_metric_of(summary, MEASURE_HEAP)) {
        struct profile *profile = stack_rows_profile(heap->rows, metric);

        fputc('\n', screen->stream);
        stacks_print_profile(summary, profile, title, screen);
        profile_free(profile);
    }
}
