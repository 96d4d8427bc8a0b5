/* A report for people. */
#include "tools/render/figures.h"
#include "tools/render/heading.h"
#include "tools/render/metrics.h"
#include "tools/render/paths.h"
#include "tools/render/report.h"
#include "tools/render/stacks.h"
#include "tools/render/text.h"

enum {
    LISTED_FLIGHTS = 40,
};

static void print_title(const struct screen *screen, const char *title)
{
    fputc('\n', screen->stream);
    screen_print(screen, STYLE_BOLD, "%s", title);
    fputc('\n', screen->stream);
}

static char *describe_thread(const struct thread_label *label, bool with_pid)
{
    g_autofree char *thread =
        label->thread_count > 1
            ? g_strdup_printf("Thread %u (%u threads in turn)", label->number, label->thread_count)
            : text_thread(label->number, label->tid, label->name);

    return with_pid ? g_strdup_printf("%s of pid %u", thread, label->process->pid)
                    : g_strdup(thread);
}

static char *describe_location(const struct summary *summary, const struct row *row)
{
    const GArray *places = row->calling_places;

    if (!summary->options.wants_calling_places)
        return text_location(row->totals.site);
    if (places == NULL)
        return g_strdup("-");

    const struct place *place = g_array_index(places, struct calling_place, 0).place;
    g_autofree char *first = *place->file != '\0' ? text_file_line(place->file, place->line)
                                                  : text_printable(place->function->name);

    return places->len == 1 ? g_steal_pointer(&first)
                            : g_strdup_printf("%s and %u more", first, places->len - 1);
}

static char *describe_calls(const struct totals *totals)
{
    g_autofree char *ended = text_count(totals->count);
    g_autofree char *left = text_count(totals->left_calls);

    return totals->left_calls <= 0 ? g_steal_pointer(&ended)
                                   : g_strdup_printf("(%s left) %s", left, ended);
}

static void print_rows(const struct summary *summary, const struct section *section,
                       const struct screen *screen)
{
    enum {
        FIRST_METRIC = 2,
        FIRST_TIME = 3,
    };
    struct column columns[] = {
        {"SITE", true, 0},  {"CALLS", false, 0}, {"%THREAD", false, 3}, {"TOTAL", false, 0},
        {"SELF", false, 1}, {"MEAN", false, 2},  {"MIN", false, 8},     {"P50", false, 6},
        {"P90", false, 9},  {"P99", false, 4},   {"MAX", false, 5},     {"LOCATION", true, 7},
    };
    const GPtrArray *metrics = summary->metrics;
    unsigned figures = 0;
    bool has_errors = summary->overhead.untimed_calls > 0;

    for (unsigned i = 0; i < section->rows->len; i++)
        figures |= figures_of(&((const struct row *)section->rows->pdata[i])->totals);
    if (summary->options.sort_key < TIME_COUNT)
        columns[FIRST_TIME + summary->options.sort_key].drop_turn = 0;
    if (summary->options.wants_calling_places)
        columns[G_N_ELEMENTS(columns) - 1].drop_turn = 0;

    struct grid *grid = grid_new(columns, G_N_ELEMENTS(columns));

    if (has_errors) {
        grid_insert_column(
            grid, FIRST_TIME + TIME_SELF + 1,
            (struct column){"+/-", false, columns[FIRST_TIME + TIME_SELF].drop_turn});
        grid_insert_column(grid, FIRST_TIME + TIME_TOTAL + 1, (struct column){"+/-", false, 0});
    }
    for (unsigned i = 0; i < metrics->len; i++) {
        struct column column = metric_column(metrics->pdata[i], "");

        column.drop_turn = metrics->pdata[i] == summary->chosen ? 0 : column.drop_turn;
        grid_insert_column(grid, FIRST_METRIC + i, column);
    }
    figures_insert_columns(grid, FIRST_METRIC, figures, "",
                           summary->options.sort_key - SORT_ERRORS);
    for (unsigned i = 0; i < section->rows->len; i++) {
        const struct row *row = section->rows->pdata[i];
        double percent = row_percent(row);

        grid_add(grid, text_site(row->totals.site));
        grid_add(grid, describe_calls(&row->totals));
        figures_add(grid, figures, &row->totals);
        for (unsigned j = 0; j < metrics->len; j++)
            grid_add(grid, metric_cell(row->totals.metrics, metrics->pdata[j], screen));
        grid_add(grid, isnan(percent) ? g_strdup("-") : g_strdup_printf("%.1f", percent));
        for (unsigned j = 0; j < TIME_COUNT; j++) {
            grid_add(grid, screen_duration(screen, totals_time_ns(&row->totals, j)));
            if (has_errors && j <= TIME_SELF)
                grid_add(grid, report_error_text(&row->totals, j));
        }
        grid_add(grid, describe_location(summary, row));
    }
    grid_print(grid, screen);
    if (section->rows_left_out > 0)
        fprintf(screen->stream, "and %u more\n", section->rows_left_out);
    report_counters(section->rows, screen);
}

static bool print_sections(const struct summary *summary, const struct screen *screen)
{
    bool has_rows = false;

    for (unsigned i = 0; i < summary->sections->len; i++) {
        const struct section *section = summary->sections->pdata[i];
        bool shows_sites = summary->options.view == VIEW_FLAT && section->rows->len > 0;
        bool shows_threads = shows_sites || section_has_paths(section, MEASURE_CALLS) ||
                             section_has_paths(section, MEASURE_SAMPLES);
        bool is_empty = !shows_threads && !stacks_are_shown(summary, section);

        /* Its heading tells more of a process than the tree does. */
        if (is_empty && summary->options.division != DIVIDE_BY_PROCESS)
            continue;
        if (section->label.number != 0) {
            g_autofree char *title = describe_thread(&section->label, summary->processes->len > 1);

            print_title(screen, title);
        } else if (section->label.program != NULL) {
            g_autofree char *title = text_printable(section->label.program);

            print_title(screen, title);
        } else {
            fputc('\n', screen->stream);
            if (section->label.process != NULL)
                print_stream(summary->processes, section->label.process, screen);
        }
        if (shows_sites) {
            report_answers(summary, section, screen);
            print_rows(summary, section, screen);
        }
        if (is_empty)
            fputs("  Nothing to show.\n", screen->stream);
        else
            paths_print_section(summary, section, screen);
        stacks_print_section(summary, section, shows_threads, screen);
        has_rows |= !is_empty;
    }
    return has_rows;
}

static void explain_empty(const struct summary *summary, const struct screen *screen)
{
    bool had_sites = false;

    for (unsigned i = 0; i < summary->processes->len; i++)
        had_sites |= ((const struct process *)summary->processes->pdata[i])->selected_sites > 0;
    if (summary->options.selection.filter != NULL)
        fputs("\nNo recorded site matches the filter.\n", screen->stream);
    else if (summary->options.selection.has_phase)
        fputs("\nNo call ends and no sample lies between --from and --to.\n", screen->stream);
    else if (summary->has_paths[MEASURE_SAMPLES])
        fputs("\nThere is no sample. The program may have used too little CPU time.\n",
              screen->stream);
    else if (losses_events(&summary->losses) > 0)
        fputs("\nNo call could be recorded.\n", screen->stream);
    else if (had_sites && summary->asked.where != NULL)
        fputs("\nNo call met the condition.\n", screen->stream);
    else if (had_sites)
        fputs("\nNo site was hit. The program made none of the selected calls, or makes them\n"
              "in a way that a wrapper cannot see, such as static linking or dlsym(). With --pid,\n"
              "those of its children need --children.\n",
              screen->stream);
    else
        fputs("\nThere was no site to record. Annotate the program or wrap a library with\n"
              "-w, and check that the filter matches.\n",
              screen->stream);
}

static void print_latencies(const GPtrArray *latencies, const struct screen *screen)
{
    static const struct column columns[] = {
        {"REQUEST", true, 0}, {"UNTIL", true, 0},
        {"COUNT", false, 0},  {"MEAN", false, 0},
        {"MIN", false, 5},    {"P50", false, 3},
        {"P90", false, 6},    {"P99", false, 1},
        {"MAX", false, 2},    {"ON OTHER THREAD", false, 4},
    };
    struct grid *grid = grid_new(columns, G_N_ELEMENTS(columns));

    for (unsigned i = 0; i < latencies->len; i++) {
        const struct latency *latency = latencies->pdata[i];
        const struct site *reached = latency->totals.site;
        g_autofree char *name = text_printable(reached->name);

        grid_add(grid, text_site(latency->begin));
        grid_add(grid, g_strconcat(name, reached->kind == CALLTAP_KIND_REQUEST_END ? " (end)" : "",
                                   NULL));
        grid_add(grid, text_count(latency->totals.count));
        for (unsigned j = TIME_MEAN; j < TIME_COUNT; j++)
            grid_add(grid, screen_duration(screen, totals_time_ns(&latency->totals, j)));
        grid_add(grid, text_count(latency->on_other_threads));
    }
    fputc('\n', screen->stream);
    grid_print(grid, screen);
}

static void print_requests(const struct summary *summary, const struct screen *screen)
{
    g_autofree char *unfinished = text_count(summary->unfinished_requests);
    g_autofree char *unmatched = text_count(summary->unmatched_request_events);

    if (summary->latencies->len > 0)
        print_latencies(summary->latencies, screen);
    if (summary->unfinished_requests > 0)
        fprintf(screen->stream, "Requests with no end in the trace: %s\n", unfinished);
    if (summary->unmatched_request_events > 0)
        fprintf(screen->stream, "Steps and ends of requests with no begin in the trace: %s\n",
                unmatched);
    if (summary->lacks_request_events)
        fputs("\nFor the latency of requests, record with the mode log or stream.\n",
              screen->stream);
}

static void print_flights(const struct summary *summary, const struct screen *screen)
{
    static const struct column columns[] = {
        {"IN FLIGHT", true, 0},
        {"CALLS", false, 0},
        {"AT LEAST", false, 1},
        {"ON", true, 0},
    };
    struct grid *grid = grid_new(columns, G_N_ELEMENTS(columns));

    for (unsigned i = 0; i < MIN(summary->flights->len, LISTED_FLIGHTS); i++) {
        const struct flight *flight = &g_array_index(summary->flights, struct flight, i);

        grid_add(grid, text_site(flight->site));
        grid_add(grid, text_count(flight->count));
        grid_add(grid, screen_duration(screen, flight->open_for_ns));
        grid_add(grid, describe_thread(&flight->label, summary->processes->len > 1));
    }
    fputc('\n', screen->stream);
    grid_print(grid, screen);
    if (summary->flights->len > LISTED_FLIGHTS)
        fprintf(screen->stream, "and %u more; --format json lists them all\n",
                summary->flights->len - LISTED_FLIGHTS);
}

void report_table(const struct summary *summary, const struct screen *screen)
{
    g_autoptr(GPtrArray) notes = report_notes(summary);

    if (summary->options.division == DIVIDE_BY_PROCESS)
        report_process_tree(summary, screen);
    else if (summary->options.division == DIVIDE_BY_PROGRAM)
        report_programs(summary, screen);
    else
        print_processes(summary->processes, screen);
    hangs_print(summary, true, screen);
    if (!print_sections(summary, screen))
        explain_empty(summary, screen);
    paths_print_notes(summary, screen);
    if (summary->options.view == VIEW_FLAT) {
        report_job_table(summary, screen);
        print_requests(summary, screen);
    }
    if (summary->flights->len > 0)
        print_flights(summary, screen);
    hangs_print(summary, false, screen);
    report_overhead(summary, screen);
    print_losses(&summary->losses, screen);
    if (summary->has_partial_totals && summary->options.selection.has_phase)
        fputs(PARTIAL_PHASE_NOTE "\n", screen->stream);
    else if (summary->has_partial_totals)
        fputs("The table has only the events that are left. The mode accum counts all.\n",
              screen->stream);
    else if (summary->losses.overwritten_events > 0)
        fputs(WHOLE_TOTALS_NOTE "\n", screen->stream);
    print_warnings(notes, screen);
}
