/* The heap, for people. */
#include "tools/render/stacks.h"
#include "tools/render/text.h"

/* If the stacks that are not listed have more than this, a table by function tells more. */
#define LARGE_REST 0.25

enum {
    LISTED_STACKS = 10,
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

    fprintf(screen->stream, "%s at the peak; %s in %s block%s still live; %s in %s allocation%s\n",
            peak, live, blocks, plural(heap, METRIC_LIVE_BLOCKS), allocated, allocations,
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

/* Return the share of @metric that is left out. */
static double print_stacks(const struct summary *summary, const struct heap *heap,
                           enum stack_metric metric, const struct screen *screen)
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
    g_autoptr(GArray) rows = stack_rows_rank(heap->rows, metric, summary->options.keeps_lines);
    unsigned most = summary->options.top ?: stacks_limit(summary, LISTED_STACKS);
    unsigned shown = stacks_count_shown(summary, rows, metric, most);
    struct grid *grid = grid_new(columns, G_N_ELEMENTS(columns));

    if (is_estimate)
        grid_insert_column(grid, metric_count, (struct column){"SAMPLES", false, 1});

    /* Stacks that are all small are still the largest. */
    shown = MAX(shown, 1);
    for (unsigned i = 0; i < shown; i++) {
        const struct stack_row *row = &g_array_index(rows, struct stack_row, i);

        grid_add(grid, text_percent(row->values.of[metric], heap->totals.of[metric]));
        for (const enum stack_metric *at = shown_metrics; at < shown_metrics + metric_count; at++)
            grid_add(grid, stacks_value_text(*at, row->values.of[*at],
                                             is_estimate && *at != METRIC_SAMPLES, screen));
        stacks_add_frames(grid, row, stacks_limit(summary, LISTED_FRAMES));
    }
    fputc('\n', screen->stream);
    grid_print(grid, screen);
    return stacks_print_rest(rows, shown, metric, is_estimate, screen);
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
