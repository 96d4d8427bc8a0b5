/* What a thread was doing over time. */
#include "tools/analysis/activity.h"

#include "tools/analysis/pairing.h"

/* A weighted majority vote, which needs no count for each site. */
static void vote(struct activity_bin *bin, const struct site *site, double ns)
{
    bin->busy_ns += ns;
    bin->lead_ns += bin->site == site ? ns : -ns;
    if (bin->lead_ns < 0) {
        bin->lead_ns = -bin->lead_ns;
        bin->site = site;
    }
}

static void spend(struct activity_bin *bins, double bin_ns, const struct site *site, double from_ns,
                  double to_ns)
{
    for (int i = (int)fmin(from_ns / bin_ns, ACTIVITY_BINS);
         site != NULL && i < ACTIVITY_BINS && i * bin_ns < to_ns; i++)
        vote(&bins[i], site, fdim(fmin(to_ns, (i + 1) * bin_ns), fmax(from_ns, i * bin_ns)));
}

static const struct site *innermost(const struct pairing *pairing, const bool *is_selected)
{
    for (unsigned depth = 0; depth < CT_MAX_FRAMES; depth++) {
        const struct site *site = pairing_open_site(pairing, depth);

        if (site == NULL || is_selected[site->number])
            return site;
    }
    return NULL;
}

void activity_of_thread(struct trace *trace, const struct thread *thread, const bool *is_selected,
                        double start_ns, double span_ns, struct activity_bin bins[ACTIVITY_BINS])
{
    struct pairing *pairing = pairing_new(trace, thread);
    double bin_ns = span_ns / ACTIVITY_BINS;
    const struct site *site = NULL;
    double last_ns = start_ns;

    for (const struct step *step; (step = pairing_next(pairing)) != NULL;) {
        if (step->event.kind != EVENT_GAP && step->event.kind != EVENT_NEW_THREAD)
            spend(bins, bin_ns, site, last_ns, start_ns + step->event.time_ns);
        last_ns = start_ns + step->event.time_ns;
        site = innermost(pairing, is_selected);
    }
    if (!thread->lacks_last_events)
        spend(bins, bin_ns, site, last_ns, start_ns + thread->end_ns);
    pairing_free(pairing);
}
