/* Folded stacks. */
#include "tools/export/heading.h"
#include "tools/export/stacks.h"
#include "tools/export/text.h"

static void append_frame(GString *stack, const char *name)
{
    g_autofree char *printable = text_printable(name);
    g_autoptr(GString) frame = g_string_new(printable);

    g_string_replace(frame, ";", "\\x3b", 0);
    g_string_append(g_string_append(stack, stack->len > 0 ? ";" : ""), frame->str);
}

static void start_stack(GString *stack, const struct thread_label *label)
{
    g_autofree char *process = label->process == NULL ? NULL : process_label(label->process);
    g_autofree char *thread = text_thread(label->number, label->tid, label->name);

    if (process != NULL)
        append_frame(stack, process);
    if (label->number != 0)
        append_frame(stack, thread);
}

static void write_group(const struct group *group, enum measure measure, FILE *stream)
{
    g_autoptr(GArray) rows = view_of(group->profiles[measure], VIEW_TREE, 0).rows;
    g_autoptr(GString) stack = g_string_new(NULL);
    g_autofree size_t *lengths = g_new(size_t, DEEPEST_PATH + 1); /* of the stack at each depth */

    start_stack(stack, &group->label);
    lengths[0] = stack->len;
    for (unsigned i = 0; i < rows->len; i++) {
        const struct view_row *row = &g_array_index(rows, struct view_row, i);
        g_autofree char *name = function_name(row->place->function);

        append_frame(g_string_truncate(stack, lengths[row->depth]), name);
        lengths[row->depth + 1] = stack->len;
        if (row->own.count > 0)
            fprintf(stream, "%s %.0f\n", stack->str, row->own.ns);
    }
}

void folded_write(const struct summary *summary, enum measure measure, FILE *stream)
{
    for (unsigned i = 0; i < summary->groups->len; i++) {
        if (group_has_paths(summary->groups->pdata[i], measure))
            write_group(summary->groups->pdata[i], measure, stream);
    }
}
