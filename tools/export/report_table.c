/* A report for people. */
#include "tools/export/heading.h"
#include "tools/export/report.h"
#include "tools/export/text.h"

static const struct column columns[] = {
    {"SITE", true, 0},  {"CALLS", false, 0}, {"TOTAL", false, 0},   {"SELF", false, 1},
    {"MEAN", false, 2}, {"MIN", false, 7},   {"P50", false, 5},     {"P90", false, 8},
    {"P99", false, 3},  {"MAX", false, 4},   {"LOCATION", true, 6},
};

static void print_rows(const struct summary *summary, const struct screen *screen)
{
    struct grid *grid = grid_new(columns, G_N_ELEMENTS(columns));

    for (unsigned i = 0; i < summary->rows->len; i++) {
        const struct row *row = summary->rows->pdata[i];
        double times[ROW_TIMES];

        grid_add(grid, text_site(row->totals.site));
        grid_add(grid, text_count(row->totals.count));
        row_get_times(row, times);
        for (unsigned j = 0; j < ROW_TIMES; j++)
            grid_add(grid, text_duration(times[j]));
        grid_add(grid, text_location(row->totals.site));
    }
    grid_print(grid, screen);
}

static void explain_empty(const struct summary *summary, const struct screen *screen)
{
    bool had_sites = false;

    for (unsigned i = 0; i < summary->processes->len; i++)
        had_sites |= ((const struct process *)summary->processes->pdata[i])->selected_sites > 0;
    fputs(had_sites ? "No site was hit. The program may not use the library, may link it\n"
                      "statically, or may reach it through dlsym(), which preloading cannot see.\n"
                    : "There was no site to record. Annotate the program or wrap a library with\n"
                      "-w, and check that the filter matches.\n",
          screen->stream);
}

void report_table(const struct summary *summary, const struct screen *screen)
{
    print_processes(summary->processes, screen);
    fputc('\n', screen->stream);
    if (summary->rows->len > 0)
        print_rows(summary, screen);
    else
        explain_empty(summary, screen);
    print_losses(&summary->losses, screen);
}
