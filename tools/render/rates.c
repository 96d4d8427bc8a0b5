/* The table of calltap top. Its rows are sites, or the groups or files that were asked for. */
#include "tools/render/rates.h"

#include "tools/render/figures.h"
#include "tools/render/metrics.h"
#include "tools/render/text.h"

#include <string.h>

enum {
    CALLS,
    TIME,
    P50,
    P99,
    MAX_TIME,
    ERRORS,
    BYTES,
    NAME,
    VALUES = NAME
};

const char *const rate_keys[] = {"count",  "total", "p50",  "p99", "max",
                                 "errors", "bytes", "name", NULL};

struct rate {
    const struct totals *before;
    const struct totals *now;
    const struct group *group; /* or NULL */
    double values[VALUES];
};

static const struct totals nothing;

static const struct totals *totals_in(const struct summary *summary, const struct site *site)
{
    const struct site *own = summary == NULL ? NULL : g_hash_table_lookup(summary->sites, site);
    const struct row *row =
        own == NULL ? NULL : g_hash_table_lookup(summary->section->rows_by_site, own);

    return row == NULL ? &nothing : &row->totals;
}

static void add_rate(GArray *rates, struct rate rate, double seconds)
{
    struct histogram recent = {0};
    struct histogram earlier = {0};

    totals_fill_histogram(&recent, rate.now);
    totals_fill_histogram(&earlier, rate.before);
    histogram_subtract(&recent, &earlier);
    rate.values[CALLS] = (double)(rate.now->count - rate.before->count) / seconds;
    rate.values[TIME] =
        100 * (totals_covered_ns(rate.now) - totals_covered_ns(rate.before)) / (seconds * 1e9);
    rate.values[P50] = histogram_percentile(&recent, 50);
    rate.values[P99] = histogram_percentile(&recent, 99);
    rate.values[MAX_TIME] = histogram_percentile(&recent, 100);
    rate.values[ERRORS] = (double)(rate.now->errors - rate.before->errors);
    rate.values[BYTES] = (double)(rate.now->bytes - rate.before->bytes);
    histogram_clear(&recent);
    histogram_clear(&earlier);
    g_array_append_val(rates, rate);
}

/* A group without new calls is left out, since most keys come and go. */
static GArray *rates_of(const struct summary *earlier, const struct summary *later, double seconds)
{
    g_autoptr(GPtrArray) groups = section_find_groups(later->section);
    const GPtrArray *rows = later->section->rows;
    GArray *rates = g_array_new(FALSE, FALSE, sizeof(struct rate));

    for (unsigned i = 0; i < rows->len; i++) {
        const struct totals *now = &((const struct row *)rows->pdata[i])->totals;

        if (now->groups == NULL)
            add_rate(rates, (struct rate){.before = totals_in(earlier, now->site), .now = now},
                     seconds);
    }
    for (unsigned i = 0; i < groups->len; i++) {
        const struct group *group = groups->pdata[i];
        const struct group *old = totals_find_group(totals_in(earlier, group->totals.site), group);
        const struct totals *before = old != NULL ? &old->totals : &nothing;

        if (group->totals.count > before->count)
            add_rate(rates, (struct rate){.before = before, .now = &group->totals, .group = group},
                     seconds);
    }
    return rates;
}

static int compare_rates(const void *left_data, const void *right_data, void *key_place)
{
    const struct rate *left = left_data;
    const struct rate *right = right_data;
    int key = *(const int *)key_place;
    double left_value = key == NAME ? 0 : fmax(left->values[key], -1);
    double right_value = key == NAME ? 0 : fmax(right->values[key], -1);
    int order = (left_value < right_value) - (left_value > right_value)
                    ?: compare_sites(left->now->site, right->now->site);

    return order == 0 && left->group != NULL && right->group != NULL
               ? compare_keys(left->group, right->group)
               : order;
}

/* A sum as a rate. An extreme cannot be told for one interval, so it is that of the whole run. */
static char *metric_rate(const struct rate *rate, const struct metric *metric, double seconds,
                         const struct screen *screen)
{
    const struct metric_value *before = values_find(rate->before->metrics, metric);
    const struct metric_value *now = values_find(rate->now->metrics, metric);

    if (now == NULL || metric->combine != CALLTAP_COMBINE_SUM)
        return metric_cell(rate->now->metrics, metric, screen);
    return metric_text(
        metric, ((double)now->value - (before == NULL ? 0 : (double)before->value)) / seconds,
        screen);
}

static char *describe_rate(double rate)
{
    return fabs(rate) < 10 ? g_strdup_printf("%.1f", rate) : text_number(round(rate));
}

static void add_figures(struct grid *grid, unsigned figures, const struct rate *rate,
                        double seconds)
{
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        double before = figure_of(rate->before, figure);
        double value = (figure_of(rate->now, figure) - (isnan(before) ? 0 : before)) / seconds;

        if (figures >> figure & 1)
            grid_add(grid,
                     figure == FIGURE_BYTES ? figure_text(figure, value) : describe_rate(value));
    }
}

static bool is_counter(const struct totals *totals)
{
    return totals->site->kind == CALLTAP_KIND_COUNTER && totals->spread != NULL;
}

/* The columns that depend on what there is. */
struct layout {
    const struct summary *summary;
    int key;
    unsigned figures;
    bool has_counters;
};

static struct grid *start_grid(const struct layout *layout)
{
    static const struct column columns[] = {
        {"SITE", true, 0}, {"CALLS/S", false, 0}, {"%TIME", false, 0},
        {"P50", false, 3}, {"P99", false, 2},     {"MAX", false, 4},
    };
    struct grid *grid = grid_new(columns, G_N_ELEMENTS(columns));
    const GPtrArray *metrics = layout->summary->metrics;

    for (unsigned i = 0; i < metrics->len; i++) {
        const struct metric *metric = metrics->pdata[i];

        grid_insert_column(
            grid, grid->columns->len,
            metric_column(metric, metric->combine == CALLTAP_COMBINE_SUM ? "/S" : " SO FAR"));
    }
    figures_insert_columns(grid, grid->columns->len, layout->figures, "/S", layout->key - ERRORS);
    if (layout->has_counters)
        grid_insert_column(grid, grid->columns->len, (struct column){"VALUE", false, 0});
    keys_insert_columns(grid, grid->columns->len, layout->summary);
    return grid;
}

static void add_row(struct grid *grid, const struct layout *layout, const struct rate *rate,
                    double seconds, const struct screen *screen)
{
    const GPtrArray *metrics = layout->summary->metrics;

    grid_add(grid, text_site(rate->now->site));
    grid_add(grid, describe_rate(rate->values[CALLS]));
    grid_add(grid, isnan(rate->values[TIME]) ? g_strdup("-")
                                             : g_strdup_printf("%.1f", rate->values[TIME]));
    for (int value = P50; value <= MAX_TIME; value++)
        grid_add(grid, screen_duration(screen, rate->values[value]));
    for (unsigned i = 0; i < metrics->len; i++)
        grid_add(grid, metric_rate(rate, metrics->pdata[i], seconds, screen));
    add_figures(grid, layout->figures, rate, seconds);
    if (layout->has_counters)
        grid_add(grid, text_number(is_counter(rate->now) ? rate->now->spread->last : NAN));
    keys_add(grid, layout->summary, rate->group);
}

void rates_print(const struct summary *earlier, const struct summary *later, double seconds,
                 int key, unsigned most_rows, const struct screen *screen)
{
    g_autoptr(GArray) rates = rates_of(earlier, later, seconds);
    struct layout layout = {.summary = later, .key = key};

    for (unsigned i = 0; i < later->section->rows->len; i++) {
        const struct totals *totals = &((const struct row *)later->section->rows->pdata[i])->totals;

        layout.figures |= figures_of(totals);
        layout.has_counters |= is_counter(totals);
    }

    struct grid *grid = start_grid(&layout);

    g_array_sort_with_data(rates, compare_rates, &key);
    for (unsigned i = 0; i < MIN(rates->len, most_rows); i++)
        add_row(grid, &layout, &g_array_index(rates, struct rate, i), seconds, screen);
    grid_print(grid, screen);
}
