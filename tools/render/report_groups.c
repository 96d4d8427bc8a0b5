/* The tables that answer a question: files, groups, and the values of counters. */
#include "tools/render/figures.h"
#include "tools/render/report.h"
#include "tools/render/text.h"

enum {
    USUAL_ROWS = 30,
};

static unsigned rows_to_show(const struct summary *summary, unsigned count)
{
    return MIN(count, summary->options.top ?: USUAL_ROWS);
}

static void end_table(struct grid *grid, unsigned left_out, const char *things,
                      const struct screen *screen)
{
    g_autofree char *count = text_count(left_out);

    grid_print(grid, screen);
    if (left_out > 0)
        fprintf(screen->stream, "and %s more %s; --top N shows them\n", count, things);
    fputc('\n', screen->stream);
}

static char *describe_bytes(uint64_t bytes)
{
    return bytes == 0 ? g_strdup("-") : text_size((double)bytes);
}

static void print_files(const struct summary *summary, const GArray *files,
                        const struct screen *screen)
{
    static const struct column columns[] = {
        {"TOTAL", false, 0}, {"MAX", false, 1},     {"CALLS", false, 0}, {"ERRORS", false, 0},
        {"READ", false, 0},  {"WRITTEN", false, 0}, {"FILE", true, 0},
    };
    struct grid *grid = grid_new(columns, G_N_ELEMENTS(columns));
    unsigned shown = rows_to_show(summary, files->len);

    for (unsigned i = 0; i < shown; i++) {
        const struct file_totals *file = &g_array_index(files, struct file_totals, i);

        grid_add(grid, screen_duration(screen, file->total_ns));
        grid_add(grid, screen_duration(screen, file->max_ns));
        grid_add(grid, text_count(file->count));
        grid_add(grid, text_count(file->errors));
        grid_add(grid, describe_bytes(file->read_bytes));
        grid_add(grid, describe_bytes(file->written_bytes));
        grid_add(grid, text_printable(file->name));
    }
    end_table(grid, files->len - shown, "files", screen);
}

static void print_groups(const struct summary *summary, const GPtrArray *groups,
                         const struct screen *screen)
{
    enum {
        FIRST_FIGURE = 2,
    };
    struct column columns[] = {
        {"SITE", true, 0}, {"CALLS", false, 0}, {"TOTAL", false, 0}, {"MEAN", false, 2},
        {"P50", false, 4}, {"P99", false, 3},   {"MAX", false, 5},
    };
    static const enum time_index times[] = {TIME_TOTAL, TIME_MEAN, TIME_P50, TIME_P99, TIME_MAX};
    unsigned shown = rows_to_show(summary, groups->len);
    unsigned figures = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
        if (summary->options.sort_key == (int)times[i])
            columns[FIRST_FIGURE + i].drop_turn = 0;
    }

    struct grid *grid = grid_new(columns, G_N_ELEMENTS(columns));

    for (unsigned i = 0; i < shown; i++)
        figures |= figures_of(&((const struct group *)groups->pdata[i])->totals);
    figures_insert_columns(grid, FIRST_FIGURE, figures, "",
                           summary->options.sort_key - SORT_ERRORS);
    keys_insert_columns(grid, grid->columns->len, summary);
    for (unsigned i = 0; i < shown; i++) {
        const struct group *group = groups->pdata[i];

        grid_add(grid, text_site(group->totals.site));
        grid_add(grid, text_count(group->totals.count));
        figures_add(grid, figures, &group->totals);
        for (size_t j = 0; j < G_N_ELEMENTS(times); j++)
            grid_add(grid, screen_duration(screen, totals_time_ns(&group->totals, times[j])));
        keys_add(grid, summary, group);
    }
    end_table(grid, groups->len - shown, "groups", screen);
}

static bool has_other_keys(const GPtrArray *groups)
{
    for (unsigned i = 0; i < groups->len; i++) {
        if (((const struct group *)groups->pdata[i])->key[0] == NULL)
            return true;
    }
    return false;
}

void report_answers(const struct summary *summary, const struct section *section,
                    const struct screen *screen)
{
    if (section->files->len > 0)
        print_files(summary, section->files, screen);
    if (section->groups->len > 0 && summary->asked.groups != NULL)
        print_groups(summary, section->groups, screen);
    if (has_other_keys(section->groups))
        fprintf(screen->stream,
                "Keys share one row past %u groups of a thread (see --max-groups), or if the trace "
                "is full.\n\n",
                summary->asked.max_groups);
}

void report_counters(const GPtrArray *rows, const struct screen *screen)
{
    static const struct column columns[] = {
        {"COUNTER", true, 0}, {"LAST", false, 0}, {"MIN", false, 0},
        {"MEAN", false, 0},   {"MAX", false, 0},
    };
    struct grid *grid = NULL;

    for (unsigned i = 0; i < rows->len; i++) {
        const struct totals *totals = &((const struct row *)rows->pdata[i])->totals;

        if (totals->site->kind != CALLTAP_KIND_COUNTER || totals->spread == NULL)
            continue;
        grid = grid ?: grid_new(columns, G_N_ELEMENTS(columns));
        grid_add(grid, text_site(totals->site));
        grid_add(grid, text_number(totals->spread->last));
        grid_add(grid, text_number(totals->spread->min));
        grid_add(grid, text_number(sum_mean(&totals->sum)));
        grid_add(grid, text_number(totals->spread->max));
    }
    if (grid != NULL) {
        fputc('\n', screen->stream);
        grid_print(grid, screen);
    }
}
