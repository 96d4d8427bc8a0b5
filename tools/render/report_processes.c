/* The processes of a report: as a tree, or merged by program. */
#include "tools/render/report.h"
#include "tools/render/text.h"

enum {
    INDENT = 2,
    DEEPEST_INDENT = 16, /* deeper levels are written as a number */
};

/* One that was killed left no time of death. */
static char *describe_duration(const struct process_node *node, const struct screen *screen)
{
    g_autofree char *duration = screen_duration(screen, node->duration_ns);
    bool is_known = node->last->ending != ENDING_DIED || node->last->last_act == CT_ENDING_EXIT;

    return g_strconcat(is_known ? "" : ">", duration, NULL);
}

static char *describe_command(const struct process_node *node)
{
    g_autofree char *command = text_printable(node->last->command);

    if (node->depth > DEEPEST_INDENT)
        return g_strdup_printf("%*s[%u] %s", INDENT * DEEPEST_INDENT, "", node->depth, command);
    return g_strdup_printf("%*s%s", INDENT * (int)node->depth, "", command);
}

void report_process_tree(const struct summary *summary, const struct screen *screen)
{
    static const struct column columns[] = {
        {"PID", false, 0},  {"TIME", false, 0},   {"CPU", false, 0},
        {"ENDED", true, 0}, {"COMMAND", true, 0},
    };
    struct grid *grid = grid_new(columns, G_N_ELEMENTS(columns));

    for (unsigned i = 0; i < summary->tree->len; i++) {
        const struct process_node *node = summary->tree->pdata[i];

        grid_add(grid, g_strdup_printf("%u", node->last->pid));
        grid_add(grid, describe_duration(node, screen));
        grid_add(grid, screen_duration(screen, node->cpu_ns));
        grid_add(grid, process_node_ending(node) ?: g_strdup("-"));
        grid_add(grid, describe_command(node));
    }
    grid_print(grid, screen);
}

void report_programs(const struct summary *summary, const struct screen *screen)
{
    static const struct column columns[] = {
        {"PROGRAM", true, 0}, {"PROCESSES", false, 0}, {"FAILED", false, 0},
        {"CPU", false, 0},    {"TIME", false, 0},      {"LONGEST", false, 1},
    };
    g_autoptr(GArray) programs = programs_of(summary->tree);
    struct grid *grid = grid_new(columns, G_N_ELEMENTS(columns));

    for (unsigned i = 0; i < programs->len; i++) {
        const struct program_totals *program = &g_array_index(programs, struct program_totals, i);

        grid_add(grid, text_printable(program->name));
        grid_add(grid, text_count(program->count));
        grid_add(grid, text_count(program->failures));
        grid_add(grid, screen_duration(screen, program->cpu_ns > 0 ? program->cpu_ns : UNKNOWN_NS));
        grid_add(grid, screen_duration(screen, program->duration_ns));
        grid_add(grid, screen_duration(screen, program->longest_ns));
    }
    grid_print(grid, screen);
}

static json_t *describe_node(const struct process_node *node)
{
    const struct process *last = node->last;
    g_autofree char *ending = process_node_ending(node);

    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "pid",
                     json_count(last->pid), "parent_pid",
                     node->parent != NULL ? json_count(node->parent->last->pid) : json_null(),
                     "depth", json_count(node->depth), "host", json_text(last->host), "program",
                     json_text(last->program), "command", json_text(last->command), "duration_ns",
                     json_ns(node->duration_ns), "cpu_ns", json_ns(node->cpu_ns), "ended",
                     json_known_text(ending ?: ""), "exit_status",
                     process_node_has_exited(node) ? json_count(last->exit_status) : json_null(),
                     "signal", node->signal != 0 ? json_count(node->signal) : json_null());
}

json_t *report_process_tree_json(const struct summary *summary)
{
    json_t *array = json_array();

    for (unsigned i = 0; i < summary->tree->len; i++)
        json_array_append_new(array, describe_node(summary->tree->pdata[i]));
    return array;
}

json_t *report_programs_json(const struct summary *summary)
{
    g_autoptr(GArray) programs = programs_of(summary->tree);
    json_t *array = json_array();

    for (unsigned i = 0; i < programs->len; i++) {
        const struct program_totals *program = &g_array_index(programs, struct program_totals, i);

        json_array_append_new(
            array,
            json_pack("{s:o, s:o, s:o, s:o, s:o, s:o}", "program", json_text(program->name),
                      "processes", json_count(program->count), "failed",
                      json_count(program->failures), "cpu_ns",
                      json_ns(program->cpu_ns > 0 ? program->cpu_ns : UNKNOWN_NS), "duration_ns",
                      json_ns(program->duration_ns), "longest_ns", json_ns(program->longest_ns)));
    }
    return array;
}
