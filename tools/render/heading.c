/* What stands around a table or a listing: whose trace it is, and what is missing from it. */
#include "tools/render/heading.h"

#include "tools/analysis/notes.h"
#include "tools/render/text.h"

enum {
    LISTED_PROCESSES = 8,
    SHORTEST_COMMAND = 20,
};

static const char *const ending_notes[] = {
    [ENDING_COMPLETE] = "",
    [ENDING_SNAPSHOT] = ", snapshot",
    [ENDING_RUNNING] = ", still running",
    [ENDING_DIED] = ", incomplete: ended by a signal, _exit or exec",
    [ENDING_DAMAGED] = ", incomplete: damaged",
};

/* _exit() and exec() leave a trace open, but with the time of its end. */
static bool has_told_its_end(const struct process *process)
{
    return process->ending == ENDING_DIED && process->last_act != CT_ENDING_UNKNOWN;
}

static const char *describe_ending(const struct process *process)
{
    if (has_told_its_end(process))
        return process->last_act == CT_ENDING_EXEC ? ", incomplete: ended by exec"
                                                   : ", incomplete: ended by _exit";
    return ending_notes[process->ending];
}

static char *describe_pieces(uint64_t first, const struct process *last)
{
    if (first == 0)
        return g_strdup("");
    if (first == last->piece)
        return g_strdup_printf("piece %" G_GUINT64_FORMAT ", ", first);
    return g_strdup_printf("pieces %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT ", ", first,
                           last->piece);
}

/* @process is the last of the pieces from @first_piece on. */
static void print_pieces(const struct process *process, uint64_t first_piece, double duration_ns,
                         const struct screen *screen)
{
    g_autofree char *pieces = describe_pieces(first_piece, process);
    g_autofree char *host = text_printable(process->host);
    g_autofree char *command = text_printable(process->command);
    g_autofree char *duration = g_strchomp(text_duration(duration_ns));
    g_autofree char *rank =
        process->rank < 0 ? g_strdup("") : g_strdup_printf("rank %d, ", process->rank);
    g_autofree char *facts = g_strdup_printf(
        "  (%spid %u on %s, %s%s%s%s)", rank, process->pid, host, pieces,
        process->ending == ENDING_DIED && !has_told_its_end(process) ? "at least " : "", duration,
        describe_ending(process));
    int room = MAX((int)screen->width - (int)text_width(facts), SHORTEST_COMMAND);
    g_autofree char *shown = text_shorten(command, screen->width == 0 ? G_MAXUINT : (unsigned)room);

    screen_print(screen, STYLE_BOLD, "%s", shown);
    screen_print(screen,
                 process_is_complete(process) || has_told_its_end(process) ? STYLE_DIM
                                                                           : STYLE_WARNING,
                 "%s", facts);
    fputc('\n', screen->stream);
    if (process->snapshots + process->skipped_snapshots > 0)
        fprintf(screen->stream,
                "  Slow calls: %u with a snapshot, in the folder \"snapshots\"; %u without\n",
                process->snapshots, process->skipped_snapshots);
}

void print_process(const struct process *process, const struct screen *screen)
{
    print_pieces(process, process->piece, process->duration_ns, screen);
}

/* Return the index of the last piece that follows on that at @index, and add up their times. */
static unsigned find_last_piece(const GPtrArray *processes, unsigned index, double *duration_ns)
{
    const struct process *const *all = (const struct process *const *)processes->pdata;

    *duration_ns = all[index]->duration_ns;
    while (index + 1 < processes->len && process_is_complete(all[index]) &&
           process_continues(all[index + 1], all[index]))
        *duration_ns += all[++index]->duration_ns;
    return index;
}

void print_stream(const GPtrArray *processes, const struct process *first,
                  const struct screen *screen)
{
    const struct process *last = first;
    double duration_ns = first->duration_ns;
    unsigned index;

    if (first->is_continued && g_ptr_array_find((GPtrArray *)processes, first, &index))
        last = processes->pdata[find_last_piece(processes, index, &duration_ns)];
    print_pieces(last, first->piece, duration_ns, screen);
}

void print_processes(const GPtrArray *processes, const struct screen *screen)
{
    unsigned incomplete = 0;
    unsigned count = 0;

    for (unsigned i = 0; i < processes->len; i++) {
        const struct process *first = processes->pdata[i];
        double duration_ns;

        i = find_last_piece(processes, i, &duration_ns);
        if (count++ < LISTED_PROCESSES)
            print_pieces(processes->pdata[i], first->piece, duration_ns, screen);
        else
            incomplete += !process_is_complete(processes->pdata[i]);
    }
    if (count > LISTED_PROCESSES)
        fprintf(screen->stream, "and %u more processes, %u of them incomplete\n",
                count - LISTED_PROCESSES, incomplete);
}

char *process_label(const struct process *process)
{
    g_autofree char *rank =
        process->rank < 0 ? g_strdup("") : g_strdup_printf("rank %d: ", process->rank);

    return g_strdup_printf("%s%s (pid %u on %s)", rank, process->program, process->pid,
                           process->host);
}

char *text_thread(unsigned number, uint32_t tid, const char *name)
{
    g_autofree char *printable = text_printable(name);

    return g_strdup_printf("Thread %u (tid %u%s%s)", number, tid, *name != '\0' ? ", " : "",
                           printable);
}

void add_count_line(GPtrArray *lines, uint64_t count, const char *format, ...)
{
    va_list arguments;

    if (count == 0)
        return;
    va_start(arguments, format);
    g_autofree char *label = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *number = text_count(count);

    g_ptr_array_add(lines, g_strconcat(label, ": ", number, NULL));
}

/* A running process may count a cause before the loss. */
static uint64_t rest_of(uint64_t whole, uint64_t explained)
{
    return whole - MIN(whole, explained);
}

static void add_unrecorded(GPtrArray *lines, const struct losses *losses)
{
    uint64_t explained = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(losses->refusals); i++) {
        g_autofree char *cause = cause_text(losses->refusals[i].cause);

        add_count_line(lines, losses->refusals[i].events, "Events lost because %s", cause);
        explained += losses->refusals[i].events;
    }
    add_count_line(lines, rest_of(losses->unrecorded_events, explained),
                   "Events lost because the trace could not grow");
}

char *losses_causes(const struct losses *losses)
{
    GString *causes = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(losses->refusals) && losses->refusals[i].cause != 0; i++) {
        g_autofree char *cause = cause_text(losses->refusals[i].cause);

        g_string_append_printf(causes, "%s%s", i > 0 ? ", or " : " because ", cause);
    }
    return g_string_free(causes, FALSE);
}

GPtrArray *losses_lines(const struct losses *losses)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *causes = losses_causes(losses);

    add_count_line(lines, losses->overwritten_events,
                   "Oldest events lost from full rings (see --log-size)");
    add_unrecorded(lines, losses);
    add_count_line(lines, losses->too_deep_calls, "Calls lost past the depth limit");
    add_count_line(lines, losses->memoryless_calls, "Calls lost for lack of memory");
    add_count_line(lines, losses->foreign_calls,
                   "Calls not traced in a child of vfork() or clone()");
    add_count_line(lines,
                   rest_of(losses->lost_calls, losses->too_deep_calls + losses->memoryless_calls +
                                                   losses->foreign_calls),
                   "Calls lost past the depth limit or for lack of memory");
    add_count_line(lines, losses->abandoned_calls, "Calls left without an end, as by longjmp");
    add_count_line(lines, losses->lost_sites,
                   "Sites lost past the site limit or for lack of memory");
    add_count_line(lines, losses->unplaced_calls,
                   "Calls that are in the totals but not in the tree");
    add_count_line(lines, losses->unbinned_calls, "Calls missing from the percentiles%s", causes);
    add_count_line(lines, losses->unevaluated_calls,
                   "Calls left out of --where or --sum, by a bad pointer or a division by 0");
    add_count_line(lines, losses->suppressed_calls,
                   "Calls not traced because a tracer or calltap made them");
    return lines;
}

void print_warnings(const GPtrArray *lines, const struct screen *screen)
{
    if (lines->len > 0)
        fputc('\n', screen->stream);
    for (unsigned i = 0; i < lines->len; i++) {
        g_autofree char *printable = text_printable(lines->pdata[i]);

        screen_print(screen, STYLE_WARNING, "%s", printable);
        fputc('\n', screen->stream);
    }
}

void print_losses(const struct losses *losses, const struct screen *screen)
{
    g_autoptr(GPtrArray) lines = losses_lines(losses);

    print_warnings(lines, screen);
}

void print_notes(const GPtrArray *processes, const struct screen *screen)
{
    g_autoptr(GPtrArray) notes = notes_of(processes);

    print_warnings(notes, screen);
}
