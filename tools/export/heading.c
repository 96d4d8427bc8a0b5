/* What stands around a table or a listing: whose trace it is, and what is missing from it. */
#include "tools/export/heading.h"

#include "tools/export/text.h"

enum {
    LISTED_PROCESSES = 8,
    SHORTEST_COMMAND = 20,
};

static const char *const ending_notes[] = {
    [ENDING_COMPLETE] = "",
    [ENDING_RUNNING] = ", still running",
    [ENDING_DIED] = ", incomplete: ended by a signal, _exit or exec",
    [ENDING_DAMAGED] = ", incomplete: damaged",
};

static void print_process(const struct process *process, const struct screen *screen)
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
    screen_print(screen, process->ending == ENDING_COMPLETE ? STYLE_DIM : STYLE_WARNING, "%s",
                 facts);
    fputc('\n', screen->stream);
}

void print_processes(const GPtrArray *processes, const struct screen *screen)
{
    unsigned incomplete = 0;

    for (unsigned i = 0; i < processes->len; i++) {
        const struct process *process = processes->pdata[i];

        if (i < LISTED_PROCESSES)
            print_process(process, screen);
        else
            incomplete += process->ending != ENDING_COMPLETE;
    }
    if (processes->len > LISTED_PROCESSES)
        fprintf(screen->stream, "and %u more processes, %u of them incomplete\n",
                processes->len - LISTED_PROCESSES, incomplete);
}

void print_losses(const struct losses *losses, const struct screen *screen)
{
    const struct {
        uint64_t count;
        const char *label;
    } lines[] = {
        {losses->unrecorded_events, "Events lost because the trace could not grow"},
        {losses->lost_calls, "Calls lost past the depth limit or for lack of memory"},
        {losses->abandoned_calls, "Calls left without an end, as by longjmp"},
        {losses->lost_sites, "Sites lost past the site limit or for lack of memory"},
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
