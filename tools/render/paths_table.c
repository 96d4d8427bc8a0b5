/* Call paths and samples, for people. */
#include "tools/render/heading.h"
#include "tools/render/metrics.h"
#include "tools/render/paths.h"
#include "tools/render/text.h"

enum {
    WIDEST_INDENT = 64, /* deeper rows start at the left again, after their depth */
};

static char *percent_of(double ns, const struct profile *profile)
{
    return text_percent(ns, profile_root(profile)->total.ns);
}

char *paths_location(const struct place *place)
{
    if (*place->file == '\0' && function_is_code(place->function))
        return text_printable(place->function->module);
    return text_file_line(place->file, place->line);
}

/* A lone branch takes one column, so that deep stacks fit. @widths has the indent of each depth. */
static char *draw_name(const struct view_row *row, GString *indent, size_t *widths, bool is_flat)
{
    g_autofree char *label = function_label(row->place->function);
    g_autofree char *name = text_printable(label);
    bool is_fork = row->depth > 0 && row->sibling_count > 1;

    g_string_truncate(indent, widths[row->depth]);

    size_t skipped = indent->len / WIDEST_INDENT * WIDEST_INDENT;
    g_autofree char *depth = skipped > 0 ? g_strdup_printf("%4u: ", row->depth) : g_strdup("");
    char *line = g_strconcat(depth, indent->str + skipped,
                             !is_fork               ? (row->depth > 0 ? " " : "")
                             : row->is_last_sibling ? "`- "
                                                    : "|- ",
                             name, row->place->is_inlined && !is_flat ? " (inlined)" : "", NULL);

    if (row->depth > 0)
        g_string_append(indent, !is_fork ? " " : row->is_last_sibling ? "   " : "|  ");
    widths[row->depth + 1] = indent->len;
    return line;
}

static char *count_of(const struct view_row *row, enum measure measure, enum view view)
{
    if (view == VIEW_CALLERS || (measure == MEASURE_SAMPLES && view == VIEW_TREE))
        return text_count(row->total.count);
    if (measure == MEASURE_CALLS && row->place->function->kind != FUNCTION_SITE)
        return g_strdup("");
    return text_count(row->own.count);
}

static bool shows_event(const struct summary *summary, const struct profile *profile, int event)
{
    return profile->measure == MEASURE_SAMPLES && summary->sampling.event_periods[event] != 0 &&
           profile->metric != &event_metrics[event];
}

static struct grid *grid_for(const struct summary *summary, const struct profile *profile,
                             bool shows_waiting)
{
    static const unsigned last_columns = 2;
    enum view view = summary->options.view;
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(struct column));
    const struct {
        bool is_shown;
        struct column column;
    } all[] = {
        {view != VIEW_TREE, {"%SELF", false, 0}},
        {view != VIEW_TREE, {"SELF", false, 1}},
        {view != VIEW_CALLERS, {"%TOTAL", false, 0}},
        {view != VIEW_CALLERS, {"TOTAL", false, 2}},
        {view == VIEW_TREE, {"SELF", false, 1}},
        {shows_waiting, {"WAITING", false, 0}},
        {profile->metric == NULL, profile->measure == MEASURE_CALLS
                                      ? (struct column){"CALLS", false, 0}
                                      : (struct column){"SAMPLES", false, 4}},
        {true, {view == VIEW_CALLERS ? "FUNCTION AND ITS CALLERS" : "FUNCTION", true, 0}},
        {true, {"LOCATION", true, 3}},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(all); i++) {
        if (all[i].is_shown)
            g_array_append_val(columns, all[i].column);
    }
    for (int event = 0; event < CT_SAMPLE_EVENTS; event++) {
        struct column column = metric_column(&event_metrics[event], "");

        if (shows_event(summary, profile, event))
            g_array_insert_val(columns, columns->len - last_columns, column);
    }
    return grid_new((const struct column *)columns->data, columns->len);
}

static char *cost_text(const struct cost *cost, const struct profile *profile,
                       const struct screen *screen)
{
    if (profile->metric != NULL)
        return metric_text(profile->metric, cost->ns, screen);
    return screen_duration(screen, cost->ns);
}

static void add_times(struct grid *grid, const struct view_row *row, const struct profile *profile,
                      enum view view, const struct screen *screen)
{
    if (view == VIEW_FLAT) {
        grid_add(grid, percent_of(row->own.ns, profile));
        grid_add(grid,
                 cost_exists(&row->own) ? cost_text(&row->own, profile, screen) : g_strdup(""));
    }
    grid_add(grid, percent_of(row->total.ns, profile));
    grid_add(grid, cost_text(&row->total, profile, screen));
    if (view == VIEW_TREE)
        grid_add(grid,
                 cost_exists(&row->own) ? cost_text(&row->own, profile, screen) : g_strdup(""));
}

void paths_print_profile(const struct summary *summary, const struct profile *profile,
                         const struct screen *screen)
{
    enum view view = summary->options.view;
    bool shows_waiting =
        profile->measure == MEASURE_SAMPLES && profile->metric == NULL && summary->sampling.is_wall;
    struct view_rows rows = summary_view(summary, profile);
    struct grid *grid = grid_for(summary, profile, shows_waiting);
    g_autofree size_t *widths = g_new0(size_t, DEEPEST_PATH + 1);
    g_autoptr(GString) indent = g_string_new(NULL);

    for (unsigned i = 0; i < rows.rows->len; i++) {
        const struct view_row *row = &g_array_index(rows.rows, struct view_row, i);
        double waiting_ns = row->total.waiting_ns;

        add_times(grid, row, profile, view, screen);
        if (shows_waiting)
            grid_add(grid, waiting_ns > 0 ? screen_duration(screen, waiting_ns) : g_strdup(""));
        if (profile->metric == NULL)
            grid_add(grid, count_of(row, profile->measure, view));
        for (int event = 0; event < CT_SAMPLE_EVENTS; event++) {
            double count = (view == VIEW_FLAT ? &row->own : &row->total)->events[event];

            if (shows_event(summary, profile, event))
                grid_add(grid, count > 0 ? metric_text(&event_metrics[event], count, screen)
                                         : g_strdup(""));
        }
        grid_add(grid, draw_name(row, indent, widths, view == VIEW_FLAT));
        grid_add(grid, paths_location(row->place));
    }
    grid_print(grid, screen);
    if (rows.left_out > 0)
        fprintf(screen->stream, "and %u more under %g%%%s; --threshold 0 shows all\n",
                rows.left_out, summary->options.threshold,
                summary->options.top > 0 ? " or past --top"
                : view == VIEW_FLAT      ? " of their own"
                                         : "");
    g_array_unref(rows.rows);
}

static void print_origin(const GPtrArray *places, const struct screen *screen)
{
    g_autofree char *location = paths_location(places->pdata[places->len - 1]);

    fputs("Created in ", screen->stream);
    for (unsigned i = 0; i < places->len; i++) {
        g_autofree char *label = function_label(((const struct place *)places->pdata[i])->function);
        g_autofree char *name = text_printable(label);

        fprintf(screen->stream, "%s%s", i > 0 ? " > " : "", name);
    }
    fprintf(screen->stream, " (%s)\n", location);
}

void paths_print_section(const struct summary *summary, const struct section *section,
                         const struct screen *screen)
{
    bool has_printed = summary->options.view == VIEW_FLAT && section->rows->len > 0;
    bool has_paths = false;

    for (enum measure measure = 0; measure < THREAD_MEASURES; measure++) {
        if (!section_has_paths(section, measure))
            continue;
        if (has_printed || has_paths)
            fputc('\n', screen->stream);
        if (!has_paths && section->origin != NULL && section->origin->len > 0)
            print_origin(section->origin, screen);
        if (has_printed || (section_has_paths(section, MEASURE_CALLS) &&
                            section_has_paths(section, MEASURE_SAMPLES)))
            fputs(measure == MEASURE_CALLS ? "Traced calls, timed exactly:\n" : "Samples:\n",
                  screen->stream);
        if (section->profiles[measure]->metric != NULL)
            fprintf(screen->stream, "By %s:\n", section->profiles[measure]->metric->name);
        paths_print_profile(summary, section->profiles[measure], screen);
        has_paths = true;
    }
}
