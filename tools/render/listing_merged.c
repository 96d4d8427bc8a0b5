/* All threads in order of time, as the lines of a time trace. */
#include "format/log_format.h"
#include "tools/analysis/timeline.h"
#include "tools/render/describe.h"
#include "tools/render/listing.h"
#include "tools/render/metrics.h"
#include "tools/render/text.h"

/* Before this, some thread's events are missing, and the lines would mislead. */
static double common_start_ns(const struct listing *listing)
{
    double start_ns = 0;

    for (unsigned i = 0; !listing->options->shows_all && i < listing->threads->len; i++) {
        struct pairing *pairing = pairing_new(listing->trace, listing->threads->pdata[i]);
        const struct step *first = pairing_next(pairing);

        if (first != NULL && first->event.kind == EVENT_GAP)
            start_ns = MAX(start_ns, first->event.time_ns);
        pairing_free(pairing);
    }
    return start_ns;
}

static bool is_shown(const struct listing *listing, const struct step *step)
{
    const struct event *event = &step->event;

    if (!listing_covers(listing, event->time_ns, event->time_ns))
        return false;
    if (event->kind == EVENT_BEGIN)
        return !event->is_inherited &&
               listing_wants(listing, event->site,
                             lookahead_get(listing->lookahead, step).duration_ns);
    if (event->kind == EVENT_END || event->kind == EVENT_LEFT)
        return listing_wants(listing, event->site, step->duration_ns);
    return event->kind == EVENT_POINT && listing_wants(listing, event->site, 0);
}

/* A log statement's line is its message alone, as in the time trace. */
static void describe(GString *line, const struct listing *listing, const struct step *step,
                     const struct screen *screen)
{
    const struct event *event = &step->event;

    g_string_truncate(line, 0);
    if (event->site->kind != CALLTAP_KIND_LOG && event->site->kind != CALLTAP_KIND_LOG_AT)
        g_string_printf(line, "[%u] ",
                        listing->trace->process.piece > 0 ? step->thread->tid
                                                          : step->thread->number);
    if (event->kind == EVENT_POINT) {
        describe_point(line, event, lookahead_get(listing->lookahead, step).request);
        metrics_describe(line, step->metrics);
    } else if (event->kind == EVENT_BEGIN) {
        describe_begin(g_string_append(line, "begin "), event);
    } else if (event->kind == EVENT_LEFT) {
        g_autofree char *name = text_site(event->site);

        g_string_append_printf(line, "left %s by a jump", name);
    } else {
        g_autofree char *name = text_site(event->site);
        g_autofree char *duration = g_strchomp(screen_duration(screen, step->duration_ns));

        describe_result(g_string_append(g_string_append(line, "end "), name), step);
        if (!isnan(step->duration_ns))
            g_string_append_printf(line, " after %s", duration);
    }
}

/* Return how many events pass the options. Without a @screen, only count them. */
static uint64_t walk(const struct listing *listing, uint64_t skipped, const struct screen *screen)
{
    g_autoptr(GString) line = g_string_new(NULL);
    struct timeline *timeline = timeline_new(listing->trace, listing->threads);
    double start_ns = common_start_ns(listing);
    double first_ns = 0;
    double previous_ns = 0;
    uint64_t seen = 0;

    for (const struct step *step;
         (step = timeline_next(timeline)) != NULL && !(screen && ferror(screen->stream));) {
        double ns = step->event.time_ns;

        if (ns < start_ns || !is_shown(listing, step) || ++seen <= skipped || screen == NULL)
            continue;
        if (seen == skipped + 1) {
            previous_ns = ns;
            first_ns = listing->trace->process.piece > 0 ? -listing->options->start_ns : ns;
        }
        describe(line, listing, step, screen);
        fprintf(screen->stream, CT_TIME_TRACE_PREFIX "%s\n", ns - first_ns, ns - previous_ns,
                line->str);
        previous_ns = ns;
    }
    timeline_free(timeline);
    return seen;
}

void listing_print_merged(const struct listing *listing, const struct screen *screen)
{
    uint64_t count = listing->options->last == 0 ? 0 : walk(listing, 0, NULL);

    walk(listing, listing_count_skipped(listing, 0, count), screen);
}
