/* The request latencies of a summary. */
#include "tools/analysis/phase.h"
#include "tools/analysis/requests.h"
#include "tools/analysis/summary.h"
#include "tools/analysis/timeline.h"

static unsigned hash_latency(const void *data)
{
    const struct latency *latency = data;

    return g_direct_hash(latency->begin) * 31 + g_direct_hash(latency->totals.site);
}

static gboolean is_same_latency(const void *left_data, const void *right_data)
{
    const struct latency *left = left_data;
    const struct latency *right = right_data;

    return left->begin == right->begin && left->totals.site == right->totals.site;
}

GHashTable *latency_table_new(void)
{
    return g_hash_table_new(hash_latency, is_same_latency);
}

void latency_free(void *data)
{
    struct latency *latency = data;

    histogram_clear(&latency->totals.histogram);
    g_free(latency);
}

/* Each request's steps in the order in which it reaches them, on average; its ends last. */
int compare_latencies(const void *left_place, const void *right_place)
{
    const struct latency *left = *(struct latency *const *)left_place;
    const struct latency *right = *(struct latency *const *)right_place;
    double left_ns = totals_time_ns(&left->totals, TIME_MEAN);
    double right_ns = totals_time_ns(&right->totals, TIME_MEAN);

    if (left->begin != right->begin)
        return compare_sites(left->begin, right->begin);
    if (left->totals.site->kind != right->totals.site->kind)
        return (int)left->totals.site->kind - (int)right->totals.site->kind;
    return (left_ns > right_ns) - (left_ns < right_ns);
}

static struct latency *latency_of(struct summary *summary, const struct site *begin,
                                  const struct site *reached)
{
    struct latency key = {.begin = begin};

    totals_init(&key.totals, reached);

    struct latency *latency = g_hash_table_lookup(summary->latencies_by_sites, &key);

    if (latency == NULL) {
        latency = g_memdup2(&key, sizeof key);
        g_ptr_array_add(summary->latencies, latency);
        g_hash_table_add(summary->latencies_by_sites, latency);
    }
    return latency;
}

static void add_step(struct summary *summary, const struct site **own_sites,
                     const struct request *request, const struct step *step)
{
    const struct site *site = step->event.site;

    if (site->kind == CALLTAP_KIND_REQUEST_BEGIN) {
        summary->unfinished_requests++;
        return;
    }

    struct latency *latency =
        latency_of(summary, own_sites[request->site->number], own_sites[site->number]);

    totals_add_call(&latency->totals, step->event.time_ns - request->begin_ns, UNKNOWN_NS);
    latency->on_other_threads += step->thread != request->thread;
    summary->unfinished_requests -= site->kind == CALLTAP_KIND_REQUEST_END;
}

/* A request is selected by the site and thread of its begin, and is followed through all threads.
 */
void summary_add_requests(struct summary *summary, struct trace *trace, const bool *is_selected)
{
    g_autoptr(GPtrArray) threads = selection_threads(&summary->options.selection, trace);
    g_autofree bool *has_thread = g_new0(bool, trace->threads->len + 1);
    g_autofree const struct site **own_sites = g_new(const struct site *, trace->sites->len);
    struct timeline *timeline = timeline_new(trace, trace->threads);
    struct requests *requests = requests_new();

    for (unsigned i = 0; i < threads->len; i++)
        has_thread[((const struct thread *)threads->pdata[i])->number] = true;
    for (unsigned i = 0; i < trace->sites->len; i++)
        own_sites[i] = summary_own_site(summary, trace->sites->pdata[i]);
    for (const struct step *step; (step = timeline_next(timeline)) != NULL;) {
        const struct request *request = requests_follow(requests, step);
        const struct site *site = step->event.site;

        if (!trace_covers(trace, request != NULL ? request->begin_ns : step->event.time_ns))
            continue;
        if (request != NULL && is_selected[request->site->number] &&
            has_thread[request->thread->number])
            add_step(summary, own_sites, request, step);
        else if (request == NULL && site != NULL && site_is_request(site))
            summary->unmatched_request_events +=
                is_selected[site->number] && has_thread[step->thread->number];
    }
    requests_free(requests);
    timeline_free(timeline);
}
