/* A comparison for people. */
#include "tools/render/diff.h"
#include "tools/render/figures.h"
#include "tools/render/heading.h"
#include "tools/render/metrics.h"
#include "tools/render/text.h"

#include <string.h>

enum {
    TABLE_ROWS = 30,
};

char *change_label(const struct change *change)
{
    g_autofree char *label = strcmp(change->kind, "sampled") == 0
                                 ? g_strdup(change->name)
                                 : g_strconcat(change->domain, ":", change->name, NULL);

    return text_printable(label);
}

char *estimate_percent_text(const struct estimate *estimate)
{
    double percent = estimate_percent(estimate, estimate_change(estimate));

    if (!isfinite(percent))
        return g_strdup(isinf(percent) ? "new" : "-");
    return g_strdup_printf("%+.1f%%", percent);
}

char *change_percent_text(const struct change *change, enum quantity quantity)
{
    if (change->totals[BEFORE].count == 0 || change->totals[AFTER].count == 0)
        return g_strdup(change->totals[AFTER].count > 0 ? "new" : "gone");
    return estimate_percent_text(&change->estimates[quantity]);
}

char *estimate_interval_text(const struct estimate *estimate)
{
    double low = estimate_percent(estimate, estimate_change(estimate) - estimate->margin);
    double high = estimate_percent(estimate, estimate_change(estimate) + estimate->margin);

    return isfinite(low) ? g_strdup_printf("%+.1f%% to %+.1f%%", fmax(low, -100), high)
                         : g_strdup("-");
}

/* Which of the columns a table has. */
struct layout {
    bool has_intervals;
    bool has_percentiles;
    unsigned figures;
    const GPtrArray *metrics;
};

char *diff_from_to(char *before, char *after)
{
    char *text = strcmp(before, after) == 0 ? g_strdup(after)
                                            : g_strconcat(g_strchomp(before), " -> ", after, NULL);

    g_free(before);
    g_free(after);
    return text;
}

static void add_row(struct grid *grid, const struct change *change, const struct layout *layout,
                    const struct screen *screen)
{
    static const enum time_index percentiles[] = {TIME_P50, TIME_P99};
    const struct totals *totals = change->totals;
    const GPtrArray *metrics = layout->metrics;
    const struct estimate *time = &change->estimates[QUANTITY_TIME];
    double ns = estimate_change(time);
    g_autofree char *size = screen_duration(screen, fabs(ns));

    grid_add(grid, change_label(change));
    grid_add(grid, g_strconcat(ns > 0 ? "+" : ns < 0 ? "-" : "", size, NULL));
    grid_add(grid, estimate_is_noise(time) ? g_strdup("noise")
                                           : change_percent_text(change, QUANTITY_TIME));
    if (layout->has_intervals)
        grid_add(grid, estimate_interval_text(time));
    for (enum side side = BEFORE; side < SIDES; side++)
        grid_add(grid,
                 screen_duration(screen, totals[side].count > 0 ? totals[side].total_ns : NAN));
    grid_add(grid, diff_from_to(text_count(totals[BEFORE].count), text_count(totals[AFTER].count)));
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        if (layout->figures >> figure & 1)
            grid_add(grid, diff_from_to(figure_text(figure, figure_of(&totals[BEFORE], figure)),
                                        figure_text(figure, figure_of(&totals[AFTER], figure))));
    }
    for (size_t i = 0; layout->has_percentiles && i < G_N_ELEMENTS(percentiles); i++)
        grid_add(
            grid,
            diff_from_to(screen_duration(screen, totals_time_ns(&totals[BEFORE], percentiles[i])),
                         screen_duration(screen, totals_time_ns(&totals[AFTER], percentiles[i]))));
    for (unsigned i = 0; i < metrics->len; i++)
        grid_add(grid, diff_from_to(metric_cell(totals[BEFORE].metrics, metrics->pdata[i], screen),
                                    metric_cell(totals[AFTER].metrics, metrics->pdata[i], screen)));
}

static GPtrArray *metrics_of(const struct comparison *comparison, bool are_wanted)
{
    GPtrArray *all = g_ptr_array_new();

    for (enum side side = BEFORE; are_wanted && side < SIDES; side++) {
        const GPtrArray *metrics = comparison->summaries[side]->metrics;

        for (unsigned i = 0; i < metrics->len; i++)
            metrics_include(all, metrics->pdata[i]);
    }
    return all;
}

/* The table is wide enough without columns that say the same twice. */
static unsigned figures_worth_showing(const struct change *change)
{
    unsigned figures = 0;

    for (enum figure figure = 0; figure < FIGURE_SUM; figure++) {
        double before = fmax(figure_of(&change->totals[BEFORE], figure), 0);

        figures |= (unsigned)(before != fmax(figure_of(&change->totals[AFTER], figure), 0))
                   << figure;
    }
    return figures;
}

static void print_changes(const struct comparison *comparison, const GPtrArray *changes,
                          unsigned top, const struct screen *screen)
{
    enum {
        INTERVAL_PLACE = 3,
        FIRST_FIGURE = 6,
    };
    g_autoptr(GPtrArray) metrics =
        metrics_of(comparison, changes == comparison->changes[MEASURE_CALLS]);
    bool is_traced = changes != comparison->changes[MEASURE_SAMPLES];
    bool has_keys = changes == comparison->group_changes;
    const struct column columns[] = {
        {is_traced ? "SITE" : "FUNCTION (OWN TIME)", true, 0},
        {"CHANGE", false, 0},
        {"%", false, 0},
        {"BEFORE", false, 3},
        {"AFTER", false, 0},
        {is_traced ? "CALLS" : "SAMPLES", false, 1},
        {"P50", false, 2},
        {"P99", false, 4},
    };
    struct grid *grid = grid_new(columns, G_N_ELEMENTS(columns) - (is_traced ? 0 : 2));
    unsigned shown = MIN(changes->len, top ?: TABLE_ROWS);
    struct layout layout = {comparison_knows_noise(comparison), is_traced, 0, metrics};

    for (unsigned i = 0; i < shown; i++)
        layout.figures |= figures_worth_showing(changes->pdata[i]);
    figures_insert_columns(grid, FIRST_FIGURE, layout.figures, "", -1);
    if (layout.has_intervals)
        grid_insert_column(grid, INTERVAL_PLACE, (struct column){"INTERVAL", false, 0});
    for (unsigned i = 0; i < metrics->len; i++)
        grid_insert_column(grid, grid->columns->len, metric_column(metrics->pdata[i], ""));
    if (has_keys)
        keys_insert_columns(grid, grid->columns->len, comparison->summaries[AFTER]);
    for (unsigned i = 0; i < shown; i++) {
        add_row(grid, changes->pdata[i], &layout, screen);
        if (has_keys)
            keys_add(grid, comparison->summaries[AFTER],
                     ((const struct change *)changes->pdata[i])->group);
    }
    fputc('\n', screen->stream);
    grid_print(grid, screen);
    if (shown < changes->len)
        fprintf(screen->stream, "and %u more; --top N shows them\n", changes->len - shown);
}

/* Repeated runs look alike, so the first stands for them. */
static void print_side(const struct comparison *comparison, enum side side,
                       const struct screen *screen)
{
    const struct summary *summary = comparison->summaries[side];
    unsigned runs = comparison_runs(comparison, side);
    g_autoptr(GPtrArray) first_run = g_ptr_array_new();

    for (unsigned i = 0; i < summary->processes->len; i++) {
        struct process *process = summary->processes->pdata[i];

        if (runs_find(summary->options.runs, process) == 0)
            g_ptr_array_add(first_run, process);
    }
    fputs(side == BEFORE ? "Before" : "After", screen->stream);
    fprintf(screen->stream, runs > 1 ? ", the first of %u runs:\n" : ":\n", runs);
    print_processes(first_run, screen);
}

static const char *describe_certainty(const struct comparison *comparison)
{
    if (comparison->took_turns)
        return "Figures are those of a typical run. The sides took turns, so drift cancels out.";
    if (comparison_knows_noise(comparison))
        return "Figures are those of a typical run. If the machine's speed drifts, record the "
               "sides in turns.";
    if (comparison->changes[MEASURE_CALLS]->len == 0 &&
        comparison->changes[MEASURE_SAMPLES]->len == 0)
        return "With one run a side, what differs from run to run is not known, and may look like\n"
               "a change. For intervals, record each side with --repeat 5.";
    return "With one run a side, calls, errors and bytes can be compared, but a change in time\n"
           "may be noise. For intervals, record each side with --repeat 5.";
}

void diff_table(const struct comparison *comparison, unsigned top, const struct screen *screen)
{
    for (enum side side = BEFORE; side < SIDES; side++)
        print_side(comparison, side, screen);
    for (enum measure measure = 0; measure < THREAD_MEASURES; measure++) {
        if (comparison->changes[measure]->len > 0)
            print_changes(comparison, comparison->changes[measure], top, screen);
    }
    if (comparison->group_changes->len > 0)
        print_changes(comparison, comparison->group_changes, top, screen);
    if (comparison->heap != NULL)
        diff_print_stacks(comparison, comparison->heap, top, screen);
    if (comparison->locks != NULL)
        diff_print_stacks(comparison, comparison->locks, top, screen);
    fprintf(screen->stream, "\n%s\n", describe_certainty(comparison));
}
