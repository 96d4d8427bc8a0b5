/* The indented listing. A call with nothing shown inside it takes one line. */
#include "tools/render/describe.h"
#include "tools/render/heading.h"
#include "tools/render/listing.h"
#include "tools/render/metrics.h"
#include "tools/render/text.h"

#include <string.h>

enum {
    NARROWEST_TIME = 14,
    DURATION_WIDTH = 9,
    INDENT = 2,
    DEEPEST_INDENT = 32, /* deeper levels are written as a number */
    LOCATION_COLUMN = 78,
};

struct printer {
    const struct listing *listing;
    const struct screen *screen; /* NULL while events are only counted */
    const struct thread *thread;
    uint64_t seen; /* events that pass the options */
    uint64_t skipped;
    GByteArray *is_shown; /* for each call in stack order that is open */
    unsigned level;
    char *heading; /* until a line follows it */

    GString *line; /* a begin waits here until the next event tells whether the call is empty */
    const struct site *line_site;
    bool is_waiting;
};

static double unit_ns_of(const struct screen *screen)
{
    return screen->unit_ns != 0 ? screen->unit_ns : 1000;
}

/* Wide enough for the end of the trace. */
static int time_width(const struct printer *printer)
{
    double end = printer->listing->trace->process.duration_ns / unit_ns_of(printer->screen);

    return end < 1e9 ? NARROWEST_TIME : snprintf(NULL, 0, "%.3f", end);
}

static int duration_width(const struct printer *printer)
{
    return printer->screen->unit_ns != 0 ? time_width(printer) + (int)strlen(" ns")
                                         : DURATION_WIDTH;
}

static void print_heading(struct printer *printer)
{
    const struct screen *screen = printer->screen;
    g_autofree char *heading = g_steal_pointer(&printer->heading);
    g_autofree char *time = g_strdup_printf("TIME (%s)", screen->unit_name ?: "us");

    fputc('\n', screen->stream);
    screen_print(screen, STYLE_BOLD, "%s", heading);
    fputc('\n', screen->stream);
    screen_print(screen, STYLE_DIM, "%*s %*s", time_width(printer), time, duration_width(printer),
                 "DURATION");
    fputc('\n', screen->stream);
}

static void finish_line(struct printer *printer, const char *ending)
{
    const struct screen *screen = printer->screen;
    GString *line = g_string_append(printer->line, ending);

    if (printer->heading != NULL)
        print_heading(printer);
    fputs(line->str, screen->stream);
    if (printer->line_site != NULL && *printer->line_site->file != '\0') {
        g_autofree char *location = text_location(printer->line_site);
        int width = (int)text_width(line->str);
        int column = screen->width == 0
                         ? LOCATION_COLUMN
                         : MIN(LOCATION_COLUMN, (int)screen->width - (int)text_width(location));

        /* On a terminal it is not worth a second line. */
        if (screen->width == 0 || width + INDENT + text_width(location) <= screen->width)
            screen_print(screen, STYLE_DIM, "%*s%s", MAX(column - width, INDENT), "", location);
    }
    fputc('\n', screen->stream);
    printer->is_waiting = false;
}

static void start_line(struct printer *printer, const struct site *site, double time_ns,
                       double duration_ns)
{
    const struct screen *screen = printer->screen;
    g_autofree char *duration =
        isnan(duration_ns) ? g_strdup("") : screen_duration(screen, duration_ns);

    if (printer->is_waiting)
        finish_line(printer, " {");
    if (isnan(time_ns))
        g_string_printf(printer->line, "%*s", time_width(printer), "");
    else
        g_string_printf(printer->line, "%*.3f", time_width(printer),
                        (printer->listing->options->start_ns + time_ns) / unit_ns_of(screen));
    g_string_append_printf(printer->line, " %*s  %*s", duration_width(printer), duration,
                           INDENT * (int)MIN(printer->level, DEEPEST_INDENT), "");
    if (printer->level > DEEPEST_INDENT)
        g_string_append_printf(printer->line, "[%u] ", printer->level);
    printer->line_site = site;
}

/* Count an event that passes the options, and tell whether it is among those to print. */
static bool take(struct printer *printer)
{
    return ++printer->seen > printer->skipped && printer->screen != NULL;
}

/* The ends that come after the range only close its calls, and use up no part of -n. */
static bool take_end(struct printer *printer, const struct event *event)
{
    if (event->time_ns > printer->listing->options->to_ns)
        return printer->screen != NULL;
    return take(printer);
}

static void list_begin(struct printer *printer, const struct step *step)
{
    const struct event *event = &step->event;
    struct known_ahead ahead = lookahead_get(printer->listing->lookahead, step);
    double begin_ns = event_begin_ns(event);

    /* One that began earlier has ended by this sum at the latest. */
    guint8 is_shown =
        listing_wants(printer->listing, event->site, ahead.duration_ns) &&
        listing_covers(printer->listing, event->time_ns, event->time_ns + ahead.duration_ns);

    if (is_shown && take(printer)) {
        start_line(printer, event->site, begin_ns, ahead.duration_ns);
        describe_begin(printer->line, event);
        if (event->is_inherited)
            g_string_append(printer->line, " (began earlier)");
        if (!ahead.has_end && !(ahead.is_left && ahead.is_nested))
            g_string_append(printer->line, " (no end)");
        printer->is_waiting = ahead.is_nested && (ahead.has_end || ahead.is_left);
        if (!printer->is_waiting)
            finish_line(printer, ahead.is_nested ? " {" : ahead.has_end ? " begins" : "");
    }
    if (ahead.is_nested) {
        g_byte_array_append(printer->is_shown, &is_shown, 1);
        printer->level += is_shown;
    }
}

static void list_end(struct printer *printer, const struct step *step)
{
    const struct event *event = &step->event;
    bool is_nested = step->is_nested && printer->is_shown->len > 0;
    bool is_left = event->kind == EVENT_LEFT;
    bool is_shown = !is_left && listing_wants(printer->listing, event->site, step->duration_ns) &&
                    listing_covers(printer->listing, step->begin_ns, event->time_ns);

    if (is_nested) {
        is_shown = printer->is_shown->data[printer->is_shown->len - 1];
        g_byte_array_set_size(printer->is_shown, printer->is_shown->len - 1);
        printer->level -= is_shown;
    }
    if (!is_shown || !take_end(printer, event))
        return;
    if (!is_nested || !printer->is_waiting) {
        g_autofree char *name = text_site(event->site);

        start_line(printer, NULL, event->time_ns, is_left ? UNKNOWN_NS : step->duration_ns);
        g_string_append_printf(printer->line, is_nested ? "} %s" : "%s ends", name);
    }
    describe_result(printer->line, step);
    finish_line(printer, is_left ? " (left by a jump)" : "");
}

static void list_point(struct printer *printer, const struct step *step)
{
    const struct event *event = &step->event;

    if (listing_wants(printer->listing, event->site, 0) &&
        listing_covers(printer->listing, event->time_ns, event->time_ns) && take(printer)) {
        start_line(printer, event->site, event->time_ns, UNKNOWN_NS);
        describe_point(printer->line, event,
                       lookahead_get(printer->listing->lookahead, step).request);
        metrics_describe(printer->line, step->metrics);
        finish_line(printer, "");
    }
}

static void list_note(struct printer *printer, const char *text)
{
    start_line(printer, NULL, UNKNOWN_NS, UNKNOWN_NS);
    finish_line(printer, text);
}

static void list_gap(struct printer *printer, const struct event *event)
{
    if (printer->screen == NULL || printer->seen < printer->skipped ||
        event->time_ns < printer->listing->options->from_ns)
        return;

    g_autofree char *count = event->lost != 0 ? text_count(event->lost) : g_strdup("some");
    g_autofree char *text = g_strdup_printf("... %s events lost ...", count);

    list_note(printer, text);
}

static void change_thread(struct printer *printer, const struct ct_writer *writer)
{
    g_autofree char *name = g_strndup(writer->name, sizeof writer->name);

    g_free(printer->heading);
    printer->heading = text_thread(printer->thread->number, writer->tid, name);
}

/* Return how many events pass the options. */
static uint64_t walk(const struct listing *listing, const struct thread *thread, uint64_t skipped,
                     const struct screen *screen)
{
    g_autoptr(GByteArray) is_shown = g_byte_array_new();
    g_autoptr(GString) line = g_string_new(NULL);
    struct pairing *pairing = pairing_new(listing->trace, thread);
    struct printer printer = {
        .listing = listing,
        .screen = screen,
        .thread = thread,
        .skipped = skipped,
        .is_shown = is_shown,
        .heading = text_thread(thread->number, thread->tid, thread->name),
        .line = line,
    };

    for (const struct step *step;
         (step = pairing_next(pairing)) != NULL && !(screen && ferror(screen->stream));) {
        if (step->event.kind == EVENT_BEGIN)
            list_begin(&printer, step);
        else if (step->event.kind == EVENT_END || step->event.kind == EVENT_LEFT)
            list_end(&printer, step);
        else if (step->event.kind == EVENT_POINT)
            list_point(&printer, step);
        else if (step->event.kind == EVENT_GAP)
            list_gap(&printer, &step->event);
        else if (step->event.kind == EVENT_NEW_THREAD)
            change_thread(&printer, step->event.writer);
    }
    if (screen != NULL && thread->lacks_last_events)
        list_note(&printer, "... later events lost ...");
    g_free(printer.heading);
    pairing_free(pairing);
    return printer.seen;
}

void listing_print_threads(const struct listing *listing, const struct screen *screen)
{
    for (unsigned i = 0; i < listing->threads->len; i++) {
        const struct thread *thread = listing->threads->pdata[i];
        uint64_t count = listing->options->last == 0 ? 0 : walk(listing, thread, 0, NULL);

        walk(listing, thread, listing_count_skipped(listing, thread->number, count), screen);
    }
}
