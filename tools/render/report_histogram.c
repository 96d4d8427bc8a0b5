/* Bar charts of durations and of values. */
#include "tools/render/heading.h"
#include "tools/render/report.h"
#include "tools/render/text.h"

enum {
    MOST_BARS = 24,
    LONGEST_BAR = 40,
};

/* The edges within one power of ten, from fine to coarse; each list ends in 10. */
static const double scales[][12] = {
    {1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10},
    {1, 1.5, 2, 3, 5, 7, 10},
    {1, 2, 5, 10},
    {1, 3, 10},
    {1, 10},
};

/* From the last edge at or below @min_ns to the first above @max_ns. */
static GArray *make_edges(const double *scale, double min_ns, double max_ns)
{
    GArray *edges = g_array_new(FALSE, TRUE, sizeof(double));

    g_array_set_size(edges, 1);
    for (int power = 0;; power++) {
        for (const double *step = scale; *step < 10; step++) {
            double edge = *step * pow(10, power);

            if (edge <= min_ns)
                g_array_set_size(edges, 0);
            g_array_append_val(edges, edge);
            if (edge > max_ns)
                return edges;
        }
    }
}

static GArray *choose_edges(double min_ns, double max_ns)
{
    for (size_t i = 0;; i++) {
        GArray *edges = make_edges(scales[i], min_ns, max_ns);

        if (edges->len <= MOST_BARS + 1 || i + 1 == G_N_ELEMENTS(scales))
            return edges;
        g_array_unref(edges);
    }
}

GArray *histogram_bars(const struct totals *totals)
{
    if (totals->histogram.count == 0 || !(totals->min_ns <= totals->max_ns) ||
        !isfinite(totals->max_ns))
        return NULL;

    g_autoptr(GArray) edges = choose_edges(totals->min_ns, totals->max_ns);
    GArray *bars = g_array_new(FALSE, FALSE, sizeof(struct bar));
    const double *edge = (const double *)edges->data;
    uint64_t earlier = 0;

    for (unsigned i = 1; i < edges->len; i++) {
        uint64_t below = i + 1 < edges->len ? histogram_count_below(&totals->histogram, edge[i])
                                            : totals->histogram.count;

        g_array_append_vals(bars, &(struct bar){edge[i - 1], edge[i], below - earlier}, 1);
        earlier = below;
    }
    return bars;
}

/* Empty bars beside each other become one. */
static GArray *spread_bars(const struct spread *spread)
{
    GArray *bars = g_array_new(FALSE, FALSE, sizeof(struct bar));

    for (unsigned i = ct_sum_bucket(spread->min); i <= ct_sum_bucket(spread->max); i++) {
        struct bar bar = {i < 2 ? 0 : ldexp(1, (int)i - 2), ldexp(1, (int)i - 1),
                          spread->counts[i]};

        if (i == 0)
            bar = (struct bar){spread->min, 0, bar.count};
        if (bar.count == 0 && bars->len > 0 && spread->counts[i - 1] == 0)
            g_array_index(bars, struct bar, bars->len - 1).below = bar.below;
        else
            g_array_append_val(bars, bar);
    }
    return bars;
}

static char *describe_edge(const struct screen *screen, double value)
{
    (void)screen;
    return text_number(value);
}

static void print_bars(const GArray *bars, uint64_t all,
                       char *(*describe)(const struct screen *screen, double edge),
                       const struct screen *screen)
{
    static const struct column columns[] = {
        {"FROM", false, 0}, {"BELOW", false, 0}, {"CALLS", false, 0},
        {"%", false, 1},    {"", true, 0},
    };
    struct grid *grid = grid_new(columns, G_N_ELEMENTS(columns));
    const struct bar *first = (const struct bar *)bars->data;
    unsigned longest =
        screen->width == 0 ? LONGEST_BAR : CLAMP(screen->width, 50, 50 + LONGEST_BAR) - 45;
    uint64_t most = 1;

    for (const struct bar *bar = first; bar < first + bars->len; bar++)
        most = MAX(most, bar->count);
    for (const struct bar *bar = first; bar < first + bars->len; bar++) {
        grid_add(grid, describe(screen, bar->from));
        grid_add(grid, describe(screen, bar->below));
        grid_add(grid, text_count(bar->count));
        grid_add(grid, g_strdup_printf("%.1f", 100 * (double)bar->count / (double)all));
        grid_add(grid, g_strnfill((gsize)ceil(longest * (double)bar->count / (double)most), '#'));
    }
    grid_print(grid, screen);
}

static void print_values(const struct summary *summary, const struct totals *totals,
                         const struct screen *screen)
{
    bool is_counter = totals->site->kind == CALLTAP_KIND_COUNTER;
    g_autofree char *name = text_printable(is_counter ? "value" : summary->asked.sum ?: "");
    g_autofree char *min = text_number(totals->spread->min);
    g_autofree char *mean = text_number(sum_mean(&totals->sum));
    g_autofree char *max = text_number(totals->spread->max);
    g_autoptr(GArray) bars = spread_bars(totals->spread);

    fputs(site_has_duration(totals->site) ? "\n" : "", screen->stream);
    screen_print(screen, STYLE_BOLD, "%s", name);
    fprintf(screen->stream, "  from %s to %s, mean %s\n", min, max, mean);
    print_bars(bars, totals->sum.count, describe_edge, screen);
}

static void print_histogram(const struct summary *summary, const struct thread_label *label,
                            const struct totals *totals, const struct screen *screen)
{
    g_autofree char *site = text_site(totals->site);
    g_autofree char *location = text_location(totals->site);
    g_autofree char *thread = text_thread(label->number, label->tid, label->name);
    g_autofree char *program = text_printable(label->program ?: "");
    g_autoptr(GArray) bars = histogram_bars(totals);

    fputc('\n', screen->stream);
    screen_print(screen, STYLE_BOLD, "%s", site);
    fprintf(screen->stream, "  %s", location);
    if (label->program != NULL)
        fprintf(screen->stream, "  in %s", program);
    if (label->process != NULL)
        fprintf(screen->stream, "  pid %u", label->process->pid);
    fprintf(screen->stream, "%s%s\n", label->number != 0 ? "  " : "",
            label->number != 0 ? thread : "");
    if (bars != NULL)
        print_bars(bars, totals->histogram.count, screen_duration, screen);
    else if (totals->spread == NULL)
        fputs("The trace has no single durations for this site.\n", screen->stream);
    if (totals->spread != NULL)
        print_values(summary, totals, screen);
}

void report_histograms(const struct summary *summary, const struct screen *screen)
{
    print_processes(summary->processes, screen);
    for (unsigned i = 0; i < summary->sections->len; i++) {
        const struct section *section = summary->sections->pdata[i];

        for (unsigned j = 0; j < section->rows->len; j++)
            print_histogram(summary, &section->label,
                            &((const struct row *)section->rows->pdata[j])->totals, screen);
    }
}
