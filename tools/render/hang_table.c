/* The threads that were waiting for locks when a trace ended, for people. */
#include "tools/render/stacks.h"
#include "tools/render/text.h"

enum {
    LISTED_THREADS = 20,
    LISTED_CYCLES = 5,
    LISTED_USES = 4, /* holds of one thread, or holders of one lock */
};

static char *thread_text(const struct hung_thread *thread)
{
    g_autofree char *name = text_printable(thread->name);

    if (*name == '\0')
        return g_strdup_printf("tid %u", thread->tid);
    return g_strdup_printf("tid %u (%s)", thread->tid, name);
}

/* Locks that were made at one place differ only in their addresses. */
static char *lock_text(const struct lock *lock)
{
    g_autofree char *name = lock_name(lock);
    g_autofree char *printable = text_printable(name);

    if (lock->name.place == NULL)
        return g_steal_pointer(&printable);
    return g_strdup_printf("%#" G_GINT64_MODIFIER "x, %s", lock->address, printable);
}

/* A process that died left no time of death. */
static char *use_text(const struct lock_use *use, const struct screen *screen)
{
    bool is_exact = !use->open.began_earlier && use->lock->process->ending != ENDING_DIED;
    g_autofree char *lock = lock_text(use->lock);
    g_autofree char *time = g_strchomp(screen_duration(screen, use->open.ns));
    GString *text = g_string_new(lock);

    if (use->open.is_reading)
        g_string_append(text, " to read");
    if (use->open.is_idle)
        g_string_append(text, " to return from a condition");
    if (use->open.has_timeout)
        g_string_append(text, " with a timeout");
    if (use->open.began_earlier)
        g_string_append(text, ", since before the recording");
    else if (use->open.ns > 0)
        g_string_append_printf(text, ", for %s%s", is_exact ? "" : "at least ", time);
    return g_string_free(text, FALSE);
}

static void print_cycle(const GPtrArray *cycle, const struct screen *screen)
{
    screen_print(screen, STYLE_WARNING, "Deadlock:");
    fputc('\n', screen->stream);
    for (unsigned i = 0; i < MIN(cycle->len, LISTED_THREADS); i++) {
        const struct hung_thread *thread = cycle->pdata[i];
        g_autofree char *waiter = thread_text(thread);
        g_autofree char *holder = thread_text(cycle->pdata[(i + 1) % cycle->len]);
        g_autofree char *lock = lock_text(thread->wait->lock);

        fprintf(screen->stream, "  %s waits for %s, held by %s\n", waiter, lock,
                cycle->len == 1 ? "itself" : holder);
    }
    if (cycle->len > LISTED_THREADS)
        fprintf(screen->stream, "  and %u more threads\n", cycle->len - LISTED_THREADS);
}

static void print_holders(const GPtrArray *holders, const struct screen *screen)
{
    if (holders == NULL) {
        fputs("; no holder is known", screen->stream);
        return;
    }
    for (unsigned i = 0; i < MIN(holders->len, LISTED_USES); i++) {
        const struct hung_thread *thread = ((const struct lock_use *)holders->pdata[i])->thread;

        fprintf(screen->stream, "%stid %u%s", i == 0 ? "; held by " : ", ", thread->tid,
                thread->has_ended ? ", which has ended" : "");
    }
    if (holders->len > LISTED_USES)
        fprintf(screen->stream, " and %u more", holders->len - LISTED_USES);
}

static void print_wait(const struct summary *summary, const struct lock_use *wait,
                       const struct screen *screen)
{
    static const struct column columns[] = {
        {"  ", false, 0}, {"WAITING IN", true, 0}, {"LOCATION", true, 0}};
    struct grid *grid = grid_new(columns, G_N_ELEMENTS(columns));
    g_autofree char *text = use_text(wait, screen);

    fprintf(screen->stream, "  waits for %s", text);
    print_holders(wait->holders, screen);
    fputc('\n', screen->stream);
    grid_add(grid, g_strdup(""));
    stacks_add_frames(grid, &(struct stack_row){.stack = wait->stack},
                      stacks_limit(summary, LISTED_FRAMES));
    grid_print(grid, screen);
}

static void print_thread(const struct summary *summary, const struct hung_thread *thread,
                         const struct screen *screen)
{
    g_autofree char *name = thread_text(thread);

    fprintf(screen->stream, "\n%s%s\n", name,
            thread->has_ended      ? " has ended, and still"
            : thread->is_unseen    ? " was not seen to wait, and"
            : thread->wait == NULL ? " waits for no lock, and"
                                   : "");
    for (unsigned i = 0; i < MIN(thread->holds->len, LISTED_USES); i++) {
        g_autofree char *text = use_text(thread->holds->pdata[i], screen);

        fprintf(screen->stream, "  holds %s\n", text);
    }
    if (thread->holds->len > LISTED_USES)
        fprintf(screen->stream, "  and %u more locks\n", thread->holds->len - LISTED_USES);
    if (thread->wait != NULL)
        print_wait(summary, thread->wait, screen);
}

static void print_hang(const struct summary *summary, const struct hang *hang,
                       const struct screen *screen)
{
    unsigned shown = MIN(hang->threads->len, stacks_limit(summary, LISTED_THREADS));
    unsigned cycles = MIN(hang->cycles->len, stacks_limit(summary, LISTED_CYCLES));

    fputc('\n', screen->stream);
    screen_print(screen, STYLE_BOLD, "Threads of pid %u that %s:", hang->process->pid,
                 hang->process->ending == ENDING_RUNNING ? "are waiting for locks"
                                                         : "were waiting for locks at the end");
    fputc('\n', screen->stream);
    for (unsigned i = 0; i < cycles; i++)
        print_cycle(hang->cycles->pdata[i], screen);
    if (cycles < hang->cycles->len)
        fprintf(screen->stream, "and %u more deadlocks\n", hang->cycles->len - cycles);
    if (!hang->is_endless)
        fputs(hang->lacks_holders
                  ? "Not every holder and wait is known, so this may be a deadlock.\n"
                  : "They form no cycle of waits without a timeout.\n",
              screen->stream);
    for (unsigned i = 0; i < shown; i++)
        print_thread(summary, hang->threads->pdata[i], screen);
    if (shown < hang->threads->len)
        fprintf(screen->stream, "and %u more threads; --threshold 0 shows all\n",
                hang->threads->len - shown);
}

void hangs_print(const struct summary *summary, bool are_endless, const struct screen *screen)
{
    g_autoptr(GPtrArray) hangs = summary_hangs(summary);

    for (unsigned i = 0; i < hangs->len; i++) {
        if (((const struct hang *)hangs->pdata[i])->is_endless == are_endless)
            print_hang(summary, hangs->pdata[i], screen);
    }
}
