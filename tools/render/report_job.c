/* The part of a report on the ranks of a job. */
#include "tools/render/report.h"
#include "tools/render/text.h"

enum {
    LISTED_SITES = 20,
};

struct row_imbalance {
    const struct site *site;
    struct imbalance imbalance;
};

/* By the time that an even spread would save. */
static int compare_spreads(const void *left_data, const void *right_data)
{
    const struct imbalance *left = &((const struct row_imbalance *)left_data)->imbalance;
    const struct imbalance *right = &((const struct row_imbalance *)right_data)->imbalance;
    double difference = (right->max_ns - right->mean_ns) - (left->max_ns - left->mean_ns);

    return (difference > 0) - (difference < 0);
}

static void add_spread(struct grid *grid, char *label, const struct imbalance *imbalance,
                       const struct screen *screen)
{
    grid_add(grid, label);
    grid_add(grid, screen_duration(screen, imbalance->min_ns));
    grid_add(grid, g_strdup_printf("%d", imbalance->min_rank));
    grid_add(grid, screen_duration(screen, imbalance->mean_ns));
    grid_add(grid, screen_duration(screen, imbalance->max_ns));
    grid_add(grid, g_strdup_printf("%d", imbalance->max_rank));
    grid_add(grid, imbalance->mean_ns > 0
                       ? g_strdup_printf("%.2f", imbalance->max_ns / imbalance->mean_ns)
                       : g_strdup("-"));
}

static void print_spreads(const struct summary *summary, const struct screen *screen)
{
    static const struct column columns[] = {
        {"TIME FOR EACH RANK", true, 0},
        {"MIN", false, 0},
        {"ON RANK", false, 0},
        {"MEAN", false, 0},
        {"MAX", false, 0},
        {"ON RANK", false, 0},
        {"MAX/MEAN", false, 1},
    };
    const GPtrArray *rows = ((const struct section *)summary->sections->pdata[0])->rows;
    g_autoptr(GArray) spreads = g_array_new(FALSE, FALSE, sizeof(struct row_imbalance));
    struct imbalance outside;

    for (unsigned i = 0; i < rows->len; i++) {
        struct row_imbalance spread = {.site = ((const struct row *)rows->pdata[i])->totals.site};

        if (summary_imbalance(summary, rows->pdata[i], &spread.imbalance))
            g_array_append_val(spreads, spread);
    }
    if (spreads->len == 0)
        return;
    g_array_sort(spreads, compare_spreads);

    struct grid *grid = grid_new(columns, G_N_ELEMENTS(columns));

    if (summary_outside_mpi(summary, &outside))
        add_spread(grid, g_strdup("(outside MPI)"), &outside, screen);
    for (unsigned i = 0; i < MIN(spreads->len, LISTED_SITES); i++) {
        const struct row_imbalance *spread = &g_array_index(spreads, struct row_imbalance, i);

        add_spread(grid, text_site(spread->site), &spread->imbalance, screen);
    }
    fputc('\n', screen->stream);
    grid_print(grid, screen);
    if (spreads->len > LISTED_SITES)
        fprintf(screen->stream, "and %u more; --format json lists them all\n",
                spreads->len - LISTED_SITES);
}

void report_job_table(const struct summary *summary, const struct screen *screen)
{
    g_autofree char *clocks = alignment_describe(summary->alignment);
    int slowest = summary_slowest_rank(summary);

    if (summary->ranks == NULL || summary->ranks->len < 2)
        return;
    print_spreads(summary, screen);
    if (slowest >= 0)
        screen_print(screen, STYLE_BOLD,
                     "\nThe slowest is rank %d: it has the most to do outside MPI, so the others "
                     "wait for it.\n",
                     slowest);
    if (clocks != NULL)
        fprintf(screen->stream, "%s\n", clocks);
}

json_t *report_imbalance_json(const struct imbalance *imbalance)
{
    return json_pack("{s:o, s:i, s:o, s:o, s:i}", "min_ns", json_ns(imbalance->min_ns), "min_rank",
                     imbalance->min_rank, "mean_ns", json_ns(imbalance->mean_ns), "max_ns",
                     json_ns(imbalance->max_ns), "max_rank", imbalance->max_rank);
}

json_t *report_job_json(const struct summary *summary)
{
    int slowest = summary_slowest_rank(summary);
    struct imbalance outside;

    if (summary->ranks == NULL || summary->ranks->len < 2)
        return json_null();
    return json_pack(
        "{s:i, s:i, s:o, s:o, s:o}", "ranks", summary->ranks->len, "hosts",
        summary->alignment->host_count, "clock_spread_ns", json_ns(summary->alignment->spread_ns),
        "slowest_rank", slowest >= 0 ? json_integer(slowest) : json_null(), "outside_mpi",
        summary_outside_mpi(summary, &outside) ? report_imbalance_json(&outside) : json_null());
}
