/* Locks, for people: a table of them, and who made whom wait for the worst. */
#include "tools/render/stacks.h"
#include "tools/render/text.h"

enum {
    LISTED_LOCKS = 15,
    DETAILED_LOCKS = 3,
    LISTED_STACKS = 3, /* of the holders of one, and of its waiters */
};

static char *value_text(const struct stack_values *values, enum stack_metric metric,
                        const struct screen *screen)
{
    return stacks_value_text(metric, values->of[metric], false, screen);
}

static char *group_name(const struct lock_group *group)
{
    g_autofree char *name = lock_group_name(group);

    return text_printable(name);
}

static void print_totals(const struct locks *locks, const struct screen *screen)
{
    g_autofree char *wait = g_strchomp(value_text(&locks->totals, METRIC_WAIT, screen));
    g_autofree char *contended = value_text(&locks->totals, METRIC_CONTENDED, screen);
    g_autofree char *acquisitions = value_text(&locks->totals, METRIC_ACQUISITIONS, screen);
    g_autofree char *count = text_count(locks->selected->len);
    bool has_waits = locks->totals.of[METRIC_CONTENDED] > 0;

    fprintf(screen->stream, "%s acquisition%s of %s lock%s; ", acquisitions,
            locks->totals.of[METRIC_ACQUISITIONS] == 1 ? "" : "s", count,
            locks->selected->len == 1 ? "" : "s");
    if (has_waits)
        fprintf(screen->stream, "%s wait%s took %s, over all threads\n", contended,
                locks->totals.of[METRIC_CONTENDED] == 1 ? "" : "s", wait);
    else
        fputs("no thread had to wait\n", screen->stream);
}

static void print_groups(const struct summary *summary, const struct locks *locks,
                         const struct screen *screen)
{
    static const struct column columns[] = {
        {"WAITED", false, 0},       {"LONGEST", false, 3}, {"CONTENDED", false, 0},
        {"ACQUISITIONS", false, 1}, {"HELD", false, 2},    {"KIND", true, 4},
        {"LOCK", true, 0},
    };
    struct grid *grid = grid_new(columns, G_N_ELEMENTS(columns));
    unsigned most = summary->options.top ?: stacks_limit(summary, LISTED_LOCKS);
    unsigned shown = MIN(locks->groups->len, most);

    for (unsigned i = 0; i < shown; i++) {
        const struct lock_group *group = locks->groups->pdata[i];
        bool has_waits = group->values.of[METRIC_CONTENDED] > 0;
        g_autofree char *name = group_name(group);
        g_autofree char *count = text_count(group->count);

        grid_add(grid, screen_duration(screen, has_waits ? group->values.of[METRIC_WAIT] : NAN));
        grid_add(grid, screen_duration(screen, has_waits ? group->longest_wait_ns : NAN));
        grid_add(grid, value_text(&group->values, METRIC_CONTENDED, screen));
        grid_add(grid, value_text(&group->values, METRIC_ACQUISITIONS, screen));
        grid_add(grid, value_text(&group->values, METRIC_HOLD, screen));
        grid_add(grid, g_strdup(lock_kind_name(group->worst->kind)));
        grid_add(grid, group->count == 1 ? g_steal_pointer(&name)
                                         : g_strdup_printf("%s, %s locks", name, count));
    }
    fputc('\n', screen->stream);
    grid_print(grid, screen);
    if (shown < locks->groups->len)
        fprintf(screen->stream, "and %u more; --top N shows them\n", locks->groups->len - shown);
}

static void print_stacks(const struct summary *summary, const struct lock_group *group,
                         enum stack_metric metric, const struct screen *screen)
{
    const struct column columns[] = {
        {"%WAIT", false, 1},
        {metric == METRIC_BLAME ? "BLAMED" : "WAITED", false, 0},
        {metric == METRIC_BLAME ? "HOLDER, WHERE IT RELEASED THE LOCK" : "WAITER", true, 0},
        {"LOCATION", true, 0},
    };
    g_autoptr(GArray) rows = stack_rows_rank(group->rows, metric, summary->options.keeps_lines);

    stack_rows_drop_zeros(rows, metric);

    unsigned shown =
        MAX(stacks_count_shown(summary, rows, metric, stacks_limit(summary, LISTED_STACKS)), 1);

    if (rows->len == 0)
        return;

    struct grid *grid = grid_new(columns, G_N_ELEMENTS(columns));

    for (unsigned i = 0; i < shown; i++) {
        const struct stack_row *row = &g_array_index(rows, struct stack_row, i);

        grid_add(grid, text_percent(row->values.of[metric],
                                    fmax(group->values.of[METRIC_WAIT], group->values.of[metric])));
        grid_add(grid, value_text(&row->values, metric, screen));
        stacks_add_frames(grid, row, stacks_frames_to_show(summary, rows, shown, i));
    }
    grid_print(grid, screen);
    stacks_print_rest(rows, shown, metric, false, screen);
}

static void print_details(const struct summary *summary, const struct lock_group *group,
                          const struct screen *screen)
{
    g_autofree char *name = group_name(group);
    g_autofree char *wait = g_strchomp(value_text(&group->values, METRIC_WAIT, screen));
    g_autofree char *count = text_count(group->count);

    fputc('\n', screen->stream);
    screen_print(screen, STYLE_BOLD, "%s:", name);
    fprintf(screen->stream, " %s of waiting", wait);
    if (group->count > 1)
        fprintf(screen->stream, ", %.0f%% of it for one of its %s locks",
                100 * group->worst->values.of[METRIC_WAIT] / group->values.of[METRIC_WAIT], count);
    if (group->values.of[METRIC_BLAME] > 0) {
        fputc('\n', screen->stream);
        print_stacks(summary, group, METRIC_BLAME, screen);
    } else {
        fputs("; no holder is blamed, since none was seen to release it\n", screen->stream);
    }
    print_stacks(summary, group, METRIC_WAIT, screen);
}

static void print_worst(const struct summary *summary, const struct locks *locks,
                        const struct screen *screen)
{
    double least_ns = locks->totals.of[METRIC_WAIT] * summary->options.threshold / 100;
    unsigned left = summary->options.top ?: stacks_limit(summary, DETAILED_LOCKS);

    for (unsigned i = 0; i < locks->groups->len && left > 0; i++) {
        const struct lock_group *group = locks->groups->pdata[i];
        double wait_ns = group->values.of[METRIC_WAIT];

        if (wait_ns > 0 && wait_ns >= least_ns) {
            print_details(summary, group, screen);
            left--;
        }
    }
}

static void print_idleness(const struct lock_counts *counts, const struct screen *screen)
{
    g_autofree char *time = g_strchomp(screen_duration(screen, counts->idle_ns));
    g_autofree char *count = text_count(counts->idle_count);

    if (counts->idle_count > 0)
        fprintf(screen->stream,
                "Idle, which is not contention: %s in %s wait%s on conditions and barriers\n", time,
                count, counts->idle_count == 1 ? "" : "s");
}

void locks_print(const struct summary *summary, const struct locks *locks,
                 const struct screen *screen)
{
    screen_print(screen, STYLE_BOLD, "Locks:");
    if (locks->selected->len == 0) {
        fputs(summary->options.selection.filter != NULL ? " none matches the filter.\n"
                                                        : " none was seen to be taken.\n",
              screen->stream);
        print_idleness(&locks->counts, screen);
        return;
    }
    fputc('\n', screen->stream);
    print_totals(locks, screen);
    print_idleness(&locks->counts, screen);
    print_groups(summary, locks, screen);
    print_worst(summary, locks, screen);
}
