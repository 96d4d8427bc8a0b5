/* A comparison of heaps or of locks, for people. */
#include "tools/render/diff.h"
#include "tools/render/metrics.h"
#include "tools/render/stacks.h"
#include "tools/render/text.h"

enum {
    LISTED_STACKS = 10,
    LABEL_FRAMES = 3,
    INTERVAL_PLACE = 2,
};

static const enum stack_metric heap_metrics[] = {METRIC_PEAK, METRIC_LIVE, METRIC_ALLOCATED,
                                                 METRIC_ALLOCATIONS, STACK_METRICS};
static const enum stack_metric lock_metrics[] = {METRIC_WAIT, METRIC_CONTENDED, METRIC_HOLD,
                                                 METRIC_ACQUISITIONS, STACK_METRICS};

const enum stack_metric *diff_stack_metrics(const struct stack_comparison *stacks)
{
    return stacks->measure == MEASURE_HEAP ? heap_metrics : lock_metrics;
}

char *stack_change_label(const struct stack_comparison *stacks, const struct stack_change *change)
{
    if (change == &stacks->total)
        return g_strdup(stacks->measure == MEASURE_HEAP ? "the heap" : "the sum of all locks");
    if (change->lock_name != NULL)
        return text_printable(change->lock_name);

    g_autoptr(GString) label = g_string_new("the stack ");
    const struct stack *stack = change->row.stack;

    for (unsigned i = 0; stack != NULL && i < LABEL_FRAMES; i++, stack = stack->caller)
        g_string_append_printf(label, "%s%s", i > 0 ? " < " : "", stack->place->function->name);
    return text_printable(label->str);
}

char *stack_change_percent_text(const struct stack_change *change, enum stack_metric metric)
{
    if (!change->is_present[BEFORE] || !change->is_present[AFTER])
        return g_strdup(change->is_present[AFTER] ? "new" : "gone");
    return estimate_percent_text(&change->estimates[metric]);
}

static char *side_text(const struct stack_comparison *stacks, const struct stack_change *change,
                       enum stack_metric metric, enum side side, const struct screen *screen)
{
    return stacks_value_text(metric, change->estimates[metric].values[side],
                             stacks->sample_bytes[side] != 0, screen);
}

/* The change, its share, its interval, and the two sides. */
static void add_change(struct grid *grid, const struct comparison *comparison,
                       const struct stack_comparison *stacks, const struct stack_change *change,
                       enum stack_metric metric, const struct screen *screen)
{
    double growth = estimate_change(&change->estimates[metric]);
    g_autofree char *size = stacks_value_text(metric, growth, false, screen);

    grid_add(grid, g_strconcat(stack_comparison_is_estimate(stacks) ? "~" : "",
                               growth > 0 ? "+" : "", size, NULL));
    grid_add(grid, stack_change_is_noise(stacks, change, metric)
                       ? g_strdup("noise")
                       : stack_change_percent_text(change, metric));
    if (comparison_knows_noise(comparison))
        grid_add(grid, estimate_interval_text(&change->estimates[metric]));
    for (enum side side = BEFORE; side < SIDES; side++)
        grid_add(grid, side_text(stacks, change, metric, side, screen));
}

/* With the columns of add_change(), and then @further. */
static struct grid *grid_for(const struct comparison *comparison, const char *title,
                             const struct column *further, unsigned count)
{
    const struct column columns[] = {
        {title, false, 0}, {"%", false, 0}, {"BEFORE", false, 2}, {"AFTER", false, 1}};
    struct grid *grid = grid_new(columns, G_N_ELEMENTS(columns));

    if (comparison_knows_noise(comparison))
        grid_insert_column(grid, INTERVAL_PLACE, (struct column){"INTERVAL", false, 3});
    for (unsigned i = 0; i < count; i++)
        grid_insert_column(grid, grid->columns->len, further[i]);
    return grid;
}

static void print_totals(const struct comparison *comparison, const struct stack_comparison *stacks,
                         const struct screen *screen)
{
    struct grid *grid = grid_for(comparison, "CHANGE", NULL, 0);

    grid_insert_column(
        grid, 0, (struct column){stacks->measure == MEASURE_HEAP ? "HEAP" : "ALL LOCKS", true, 0});
    for (const enum stack_metric *at = diff_stack_metrics(stacks); *at != STACK_METRICS; at++) {
        grid_add(grid, g_strdup(stack_metrics[*at].metric.name));
        add_change(grid, comparison, stacks, &stacks->total, *at, screen);
    }
    fputc('\n', screen->stream);
    grid_print(grid, screen);
}

/* Each lock is held a little longer or shorter than before, which its row would not show. */
static unsigned count_listed(const struct stack_comparison *stacks)
{
    const struct stack_change *const *changes = (const void *)stacks->changes->pdata;
    unsigned count = stacks->changes->len;

    while (stacks->measure == MEASURE_LOCKS && count > 0 &&
           estimate_change(&changes[count - 1]->estimates[METRIC_WAIT]) == 0)
        count--;
    return count;
}

void diff_print_stacks(const struct comparison *comparison, const struct stack_comparison *stacks,
                       unsigned top, const struct screen *screen)
{
    bool is_heap = stacks->measure == MEASURE_HEAP;
    enum stack_metric count_metric = is_heap ? METRIC_ALLOCATIONS : METRIC_CONTENDED;
    const struct column further[] = {
        {is_heap ? "ALLOCATIONS" : "CONTENDED", false, 4},
        {is_heap ? "STACK" : "LOCK", true, 0},
        {"LOCATION", true, 0},
    };
    unsigned count = count_listed(stacks);
    unsigned shown = MIN(count, top ?: LISTED_STACKS);

    print_totals(comparison, stacks, screen);
    if (shown == 0)
        return;

    struct grid *grid =
        grid_for(comparison, metric_column(&stack_metrics[stacks->metric].metric, "").title,
                 further, G_N_ELEMENTS(further) - !is_heap);

    for (unsigned i = 0; i < shown; i++) {
        const struct stack_change *change = stacks->changes->pdata[i];

        add_change(grid, comparison, stacks, change, stacks->metric, screen);
        grid_add(grid, diff_from_to(side_text(stacks, change, count_metric, BEFORE, screen),
                                    side_text(stacks, change, count_metric, AFTER, screen)));
        if (is_heap)
            stacks_add_frames(grid, &change->row, LISTED_FRAMES);
        else
            grid_add(grid, text_printable(change->lock_name));
    }
    fputc('\n', screen->stream);
    grid_print(grid, screen);
    if (shown < count)
        fprintf(screen->stream, "and %u more; --top N shows them\n", count - shown);
}
