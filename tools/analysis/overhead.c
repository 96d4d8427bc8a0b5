/*
 * What tracing has added to the times of calls, and taking that out.
 *
 * A part of a call's cost lies between its two readings of the clock, and so in its own duration.
 * The rest is in its caller's self time. Both parts are in the total of every call around it.
 */
#include "tools/analysis/overhead.h"

#define TOO_SHORT_SHARE 0.25

void overhead_add(struct overhead *sum, const struct trace *trace, const struct totals *totals)
{
    const struct site *site = totals->site;

    sum->calls += totals->count;
    sum->untimed_calls += totals->untimed_count;
    sum->ns +=
        (double)(totals->count - totals->untimed_count) * (site->inside_ns + site->outside_ns) +
        totals->untimed_cost_ns;
    sum->is_missing |= site->outside_ns == 0;
    sum->is_partial |= !trace->has_measured_costs;
}

/* An estimate lacks that cost already, but is no surer for it. */
bool totals_are_too_short(const struct totals *totals)
{
    double own_cost_ns = (double)totals->count * totals->site->inside_ns;

    return own_cost_ns > TOO_SHORT_SHARE * (totals->measured_ns + (double)totals->untimed_count *
                                                                      totals->site->inside_ns);
}

/* Calls that are longer have had more inside them, so that part of the cost is taken as a share. */
void totals_correct(struct totals *totals)
{
    if (!site_has_duration(totals->site) || totals->count == 0 || isnan(totals->total_ns))
        return;

    double own_ns = totals->untimed_count == 0 ? totals->site->inside_ns : 0;
    double without_own_ns = totals->total_ns - own_ns * (double)totals->count;
    double corrected_ns = fdim(totals->total_ns, totals->cost_ns);
    double factor = without_own_ns > 0 ? fmin(corrected_ns / without_own_ns, 1) : 0;

    totals->nested_ns *= totals->total_ns > 0 ? corrected_ns / totals->total_ns : 0;
    totals->total_ns = corrected_ns;
    totals->self_ns = fmin(fdim(totals->self_ns, totals->self_cost_ns), corrected_ns);
    totals->min_ns = fdim(totals->min_ns, own_ns) * factor;
    totals->max_ns = fdim(totals->max_ns, own_ns) * factor;
    histogram_shrink(&totals->histogram, own_ns, factor);
}

void contexts_correct(GArray *contexts)
{
    struct context *all = (struct context *)contexts->data;

    for (unsigned i = contexts->len; i-- > 1;) {
        unsigned caller = all[i].parent;

        if (all[i].site == NULL)
            continue;
        while (caller != 0 && all[caller].site == NULL)
            caller = all[caller].parent;
        if (caller != 0)
            all[caller].cost.ns -= (double)all[i].cost.count * all[i].site->outside_ns;
        all[i].cost.ns = fdim(all[i].cost.ns, (double)all[i].cost.count * all[i].site->inside_ns);
    }
}
