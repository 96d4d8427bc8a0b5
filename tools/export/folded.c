/*
 * Folded stacks: frames joined by ";", a space and a count. The format has no quoting, so a name
 * that its readers would take for syntax is changed, in the same way wherever it stands.
 */
#include "tools/export/distinct.h"
#include "tools/export/stacks.h"
#include "tools/render/heading.h"
#include "tools/render/text.h"

/*
 * Endings that get a "_". So do names that have those endings and then "_", which keeps
 * "phase 1" and "phase 1_" apart.
 */
#define SECOND_COUNT "\\s[-+]?[\\d.]+([eE][-+]?\\d+)?" /* the line would be a differential one */
#define TRIMMED "\\s"
#define ANNOTATION "_\\[[kwij]\\]" /* flamegraph.pl strips it, and takes it for a colour */
#define DELIMITER "^-{0,2}"        /* between two stacks that were joined, or no frame at all */
#define MISREAD_ENDING "(" SECOND_COUNT "|" TRIMMED "|" ANNOTATION "|" DELIMITER ")_*$"

static bool has_misread_ending(const char *frame)
{
    static GRegex *ending;

    if (ending == NULL)
        ending = g_regex_new(MISREAD_ENDING, G_REGEX_OPTIMIZE, 0, NULL);
    return g_regex_match(ending, frame, 0, NULL);
}

/* At the start of a line, "#" makes a comment of it, and a space is trimmed. */
static void escape_start(GString *frame)
{
    if (frame->str[0] == '#')
        g_string_replace(frame, "#", "\\x23", 1);
    else if (frame->str[0] == ' ')
        g_string_replace(frame, " ", "\\x20", 1);
}

static void append_frame(GString *stack, const char *name)
{
    g_autofree char *printable = text_printable(name);
    g_autoptr(GString) frame = g_string_new(printable);

    g_string_replace(frame, ";", "\\x3b", 0);
    escape_start(frame);
    if (has_misread_ending(frame->str))
        g_string_append_c(frame, '_');
    g_string_append(g_string_append(stack, stack->len > 0 ? ";" : ""), frame->str);
}

static void start_stack(GString *stack, const struct thread_label *label, const char *process)
{
    g_autofree char *thread = text_thread(label->number, label->tid, label->name);

    if (process != NULL)
        append_frame(stack, process);
    if (label->number != 0)
        append_frame(stack, thread);
}

static void write_section(const struct section *section, const char *process, enum measure measure,
                          FILE *stream)
{
    g_autoptr(GArray) rows = view_of(section->profiles[measure], VIEW_TREE, -INFINITY).rows;
    g_autoptr(GString) stack = g_string_new(NULL);
    g_autofree size_t *lengths = g_new(size_t, DEEPEST_PATH + 1); /* of the stack at each depth */

    start_stack(stack, &section->label, process);
    lengths[0] = stack->len;
    for (unsigned i = 0; i < rows->len; i++) {
        const struct view_row *row = &g_array_index(rows, struct view_row, i);
        g_autofree char *name = function_name(row->place->function);

        append_frame(g_string_truncate(stack, lengths[row->depth]), name);
        lengths[row->depth + 1] = stack->len;
        if (row->own.ns > 0 ||
            (row->own.ns == 0 && row->own.count > 0 && measure != MEASURE_SAMPLES))
            fprintf(stream, "%s %.0f\n", stack->str, row->own.ns);
    }
}

void folded_write(const struct summary *summary, enum measure measure, FILE *stream)
{
    g_autoptr(GHashTable) labels = distinct_process_labels(summary->processes);

    for (unsigned i = 0; i < summary->sections->len; i++) {
        const struct section *section = summary->sections->pdata[i];

        if (section_has_paths(section, measure))
            write_section(section, g_hash_table_lookup(labels, section->label.process), measure,
                          stream);
    }
}
