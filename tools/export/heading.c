/* What stands around a table or a listing: whose trace it is, and what is missing from it. */
#include "tools/export/heading.h"

#include "tools/export/text.h"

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

void print_process(const struct process *process, const struct screen *screen)
{
    g_autofree char *host = text_printable(process->host);
    g_autofree char *command = text_printable(process->command);
    g_autofree char *duration = g_strchomp(text_duration(process->duration_ns));
    g_autofree char *rank =
        process->rank < 0 ? g_strdup("") : g_strdup_printf("rank %d, ", process->rank);
    g_autofree char *facts = g_strdup_printf("  (%spid %u on %s, %s%s)", rank, process->pid, host,
                                             duration, ending_notes[process->ending]);
    int room = MAX((int)screen->width - (int)text_width(facts), SHORTEST_COMMAND);
    g_autofree char *shown = text_shorten(command, screen->width == 0 ? G_MAXUINT : (unsigned)room);

    screen_print(screen, STYLE_BOLD, "%s", shown);
    screen_print(screen, process_is_complete(process) ? STYLE_DIM : STYLE_WARNING, "%s", facts);
    fputc('\n', screen->stream);
    if (process->snapshots + process->skipped_snapshots > 0)
        fprintf(screen->stream,
                "  Slow calls: %u with a snapshot, in the folder \"snapshots\"; %u without\n",
                process->snapshots, process->skipped_snapshots);
}

void print_processes(const GPtrArray *processes, const struct screen *screen)
{
    unsigned incomplete = 0;

    for (unsigned i = 0; i < processes->len; i++) {
        const struct process *process = processes->pdata[i];

        if (i < LISTED_PROCESSES)
            print_process(process, screen);
        else
            incomplete += !process_is_complete(process);
    }
    if (processes->len > LISTED_PROCESSES)
        fprintf(screen->stream, "and %u more processes, %u of them incomplete\n",
                processes->len - LISTED_PROCESSES, incomplete);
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

void print_losses(const struct losses *losses, const struct screen *screen)
{
    const struct {
        uint64_t count;
        const char *label;
    } lines[] = {
        {losses->overwritten_events, "Oldest events lost from full rings (see --log-size)"},
        {losses->unrecorded_events,
         "Events lost because the trace could not grow (see --max-size)"},
        {losses->lost_calls, "Calls lost past the depth limit or for lack of memory"},
        {losses->abandoned_calls, "Calls left without an end, as by longjmp"},
        {losses->lost_sites, "Sites lost past the site limit or for lack of memory"},
        {losses->unplaced_calls, "Calls that are in the totals but not in the tree"},
        {losses->suppressed_calls, "Calls not traced because a tracer or calltap made them"},
    };
    const char *gap = "\n";

    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_autofree char *count = text_count(lines[i].count);

        if (lines[i].count == 0)
            continue;
        fputs(gap, screen->stream);
        screen_print(screen, STYLE_WARNING, "%s: %s", lines[i].label, count);
        fputc('\n', screen->stream);
        gap = "";
    }
}
