/* What both forms of a listing share. */
#include "tools/render/listing.h"

#include "tools/analysis/requests.h"

void listing_select(struct listing *listing, struct trace *trace,
                    const struct listing_options *options)
{
    *listing = (struct listing){
        .options = options,
        .trace = trace,
        .threads = selection_threads(&options->selection, trace),
        .is_selected = selection_sites(&options->selection, trace),
    };
}

enum {
    SEEK_FACTOR = 4,
};

/* Each of these has a line in every form of a listing. */
static uint64_t count_finished(const struct listing *listing, const struct thread *thread)
{
    struct pairing *pairing = pairing_new(listing->trace, thread);
    uint64_t count = 0;

    for (const struct step *step;
         count < listing->options->last && (step = pairing_next(pairing)) != NULL;) {
        const struct event *event = &step->event;

        count +=
            (event->kind == EVENT_END || event->kind == EVENT_POINT) &&
            listing_covers(listing, event->time_ns, event->time_ns) &&
            listing_wants(listing, event->site, event->kind == EVENT_END ? step->duration_ns : 0);
    }
    pairing_free(pairing);
    return count;
}

/* A request's number follows from all that came before it. */
void listing_seek(struct trace *trace, const struct listing_options *options)
{
    struct listing listing;

    if (trace->format->seek == NULL || trace_has_requests(trace) ||
        (options->last == 0 && !options->selection.has_phase))
        return;
    listing_select(&listing, trace, options);
    for (unsigned i = 0; i < listing.threads->len; i++) {
        const struct thread *thread = listing.threads->pdata[i];
        struct seek seek = {options->from_ns, options->to_ns, options->last > 0};

        while (trace->format->seek(trace, thread, seek) &&
               count_finished(&listing, thread) < options->last)
            seek.last_parts *= SEEK_FACTOR;
    }
    listing_close(&listing);
}

bool listing_open(struct listing *listing, struct trace *trace,
                  const struct listing_options *options, GError **error)
{
    listing_select(listing, trace, options);
    listing->lookahead = lookahead_new(trace, listing->threads, error);
    if (listing->lookahead == NULL)
        listing_close(listing);
    return listing->lookahead != NULL;
}

void listing_close(struct listing *listing)
{
    if (listing->lookahead != NULL)
        lookahead_free(listing->lookahead);
    g_ptr_array_unref(listing->threads);
    g_free(listing->is_selected);
}

/* A call of unknown duration may well be long. */
bool listing_wants(const struct listing *listing, const struct site *site, double duration_ns)
{
    return listing->is_selected[site->number] && !(duration_ns < listing->options->min_duration_ns);
}

/* A call with no end may have gone on long after the last event, until its process was killed. */
bool listing_covers(const struct listing *listing, double begin_ns, double end_ns)
{
    return !(begin_ns > listing->options->to_ns) && !(end_ns < listing->options->from_ns);
}

uint64_t listing_count_skipped(const struct listing *listing, unsigned number, uint64_t count)
{
    GArray *shares = listing->options->shares;

    /* A piece that is still being recorded may have more threads by now. */
    if (shares == NULL || number >= shares->len)
        return count - MIN(count, listing->options->last);

    struct share *share = &g_array_index(shares, struct share, number);

    share->shown = MIN(count, share->most);
    return count - share->shown;
}
