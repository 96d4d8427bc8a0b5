/* The part of a summary that has call paths: profiles, where threads began, and how samples fell.
 */
#include "tools/analysis/contexts.h"
#include "tools/analysis/summary.h"

#include <stdlib.h>

enum {
    CALLERS_IN_FLAT_VIEW = 15, /* functions that are over the threshold only by their total */
};

/* Samples are weighed by time, unless the user names an event or there are only those. */
static const struct metric *choose_event(const struct summary *summary,
                                         const struct sampling *sampling)
{
    int event = event_find(summary->options.metric);

    if (event < 0 && sampling->rate == 0)
        event = sampling_first_event(sampling);
    return event >= 0 ? &event_metrics[event] : NULL;
}

void summary_add_sampling(struct summary *summary, const struct trace *trace)
{
    const struct sampling *part = &trace->sampling;
    struct sampling *sum = &summary->sampling;

    for (enum measure measure = 0; measure < THREAD_MEASURES; measure++)
        summary->has_paths[measure] |=
            summary->options.wants_paths[measure] && trace_has_contexts(trace, measure);
    summary->has_paths[MEASURE_CALLS] |=
        summary->options.wants_paths[MEASURE_CALLS] && summary->options.takes_totals_as_paths;
    summary->has_partial_tree |= trace_lacks_some_paths(trace);
    if (!trace_has_contexts(trace, MEASURE_SAMPLES))
        return;
    if (sum->rate == 0 && sampling_first_event(sum) < 0)
        summary->weighing_event = choose_event(summary, part);
    if (part->rate != 0) {
        summary->has_mixed_clocks |= sum->rate != 0 && sum->is_wall != part->is_wall;
        sum->rate = sum->rate == 0 ? part->rate : MIN(sum->rate, part->rate);
    }
    for (int event = 0; event < CT_SAMPLE_EVENTS; event++)
        sum->event_periods[event] = MAX(sum->event_periods[event], part->event_periods[event]);
    sum->is_wall |= part->is_wall;
    sum->follows_waits |= part->follows_waits;
    sum->page_faults += part->page_faults;
    sum->cpu_ns += part->cpu_ns;
    sum->missed_threads += part->missed_threads;
    cost_add(&sum->overhead, &part->overhead);
    cost_add(&sum->lost, &part->lost);
}

static void count_samples(struct summary *summary, const GArray *contexts)
{
    g_autofree bool *is_cut = g_new0(bool, contexts->len);

    for (unsigned i = 1; i < contexts->len; i++) {
        const struct context *context = &g_array_index(contexts, struct context, i);

        is_cut[i] = context->is_cut || is_cut[context->parent];
        cost_add(&summary->samples, &context->cost);
        summary->cut_samples += is_cut[i] ? context->cost.count : 0;
    }
}

static GPtrArray *find_origin(struct summary *summary, struct trace *trace,
                              const struct thread *thread, GHashTable *creators)
{
    if (!g_hash_table_contains(creators, thread->creator))
        g_hash_table_insert(creators, (void *)thread->creator,
                            contexts_of_thread(trace, thread->creator, MEASURE_SAMPLES));
    return places_down_to(summary->naming, g_hash_table_lookup(creators, thread->creator),
                          thread->created_in);
}

static void add_contexts(struct summary *summary, struct profile *profile, const GArray *contexts,
                         const bool *is_selected)
{
    profile_add(profile, summary->naming, contexts,
                summary->options.selection.filter == NULL ? NULL : is_selected);
}

static struct profile *metric_profile_of(struct section *section, enum measure measure,
                                         const struct metric *metric)
{
    if (section->metric_profiles == NULL)
        section->metric_profiles =
            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)profile_free);

    struct profile *profile = g_hash_table_lookup(section->metric_profiles, metric);

    if (profile == NULL) {
        profile = profile_new(measure);
        profile->metric = metric;
        g_hash_table_insert(section->metric_profiles, (void *)metric, profile);
    }
    return profile;
}

/* Only a sum can be shared out among callers. */
static void add_metric_paths(struct summary *summary, struct section *section, struct trace *trace,
                             const struct thread *thread, const bool *is_selected)
{
    for (unsigned i = 0; i < trace->metrics->len; i++) {
        const struct metric *metric = trace->metrics->pdata[i];

        if (metric->combine != CALLTAP_COMBINE_SUM)
            continue;

        g_autoptr(GArray) contexts = contexts_of_metric(trace, thread, metric);

        add_contexts(summary, metric_profile_of(section, MEASURE_CALLS, metric), contexts,
                     is_selected);
    }
    for (int event = 0; event < CT_SAMPLE_EVENTS; event++) {
        if (trace->sampling.event_periods[event] == 0)
            continue;

        g_autoptr(GArray) contexts = contexts_of_thread(trace, thread, MEASURE_SAMPLES);

        contexts_weigh_by_event(contexts, event);
        add_contexts(summary, metric_profile_of(section, MEASURE_SAMPLES, &event_metrics[event]),
                     contexts, is_selected);
    }
}

void summary_add_paths(struct summary *summary, struct trace *trace, const struct thread *thread,
                       const bool *is_selected, GHashTable *creators)
{
    struct section *section = summary->section;

    for (enum measure measure = 0; measure < THREAD_MEASURES; measure++) {
        bool is_of_metric = measure == MEASURE_CALLS && summary->options.metric != NULL;

        if (!summary->has_paths[measure] || (is_of_metric && summary->chosen == NULL))
            continue;

        g_autoptr(GArray) contexts = is_of_metric
                                         ? contexts_of_metric(trace, thread, summary->chosen)
                                         : contexts_of_thread(trace, thread, measure);

        if (section->profiles[measure] == NULL)
            section->profiles[measure] = profile_new(measure);
        section->profiles[measure]->metric = is_of_metric ? summary->chosen : NULL;
        if (measure == MEASURE_SAMPLES)
            count_samples(summary, contexts);
        if (measure == MEASURE_SAMPLES && summary->weighing_event != NULL) {
            section->profiles[measure]->metric = summary->weighing_event;
            contexts_weigh_by_event(contexts, summary->weighing_event - event_metrics);
        }
        add_contexts(summary, section->profiles[measure], contexts, is_selected);
    }
    if (summary->options.wants_calling_places && trace->has_tree) {
        g_autoptr(GArray) contexts = contexts_of_thread(trace, thread, MEASURE_CALLS);

        section->stacks = section->stacks ?: profile_new(MEASURE_CALLS);
        profile_add(section->stacks, summary->naming, contexts, NULL);
    }
    if (summary->options.wants_metric_paths)
        add_metric_paths(summary, section, trace, thread, is_selected);
    if (summary->options.division == DIVIDE_BY_THREAD && thread->creator != NULL)
        section->origin = find_origin(summary, trace, thread, creators);
}

static void finish_metric_profile(void *metric, void *profile, void *unused)
{
    (void)metric;
    (void)unused;
    profile_finish(profile);
}

void summary_finish_paths(struct section *section)
{
    for (enum measure measure = 0; measure < THREAD_MEASURES; measure++) {
        if (section->profiles[measure] != NULL)
            profile_finish(section->profiles[measure]);
    }
    if (section->metric_profiles != NULL)
        g_hash_table_foreach(section->metric_profiles, finish_metric_profile, NULL);
}

double summary_sampled_ns(const struct summary *summary)
{
    return summary->samples.ns + summary->sampling.overhead.ns + summary->sampling.lost.ns;
}

double summary_sample_rate(const struct summary *summary)
{
    const struct sampling *sampling = &summary->sampling;
    uint64_t count = summary->samples.count + sampling->overhead.count + sampling->lost.count;

    return (double)count * 1e9 / summary_sampled_ns(summary);
}

static int compare_totals(const void *left, const void *right)
{
    double difference =
        ((const struct view_row *)right)->total.ns - ((const struct view_row *)left)->total.ns;

    return (difference > 0) - (difference < 0);
}

/* Return how many rows to keep. */
static unsigned choose_callers(const struct profile *profile, GArray *rows, double least_ns)
{
    struct view_row *all = (struct view_row *)rows->data;
    unsigned first = 0;

    for (unsigned i = 0; i < rows->len; i++) {
        struct view_row row = all[i];

        if (view_shows(profile, &row.own, least_ns)) {
            all[i] = all[first];
            all[first++] = row;
        }
    }
    if (first < rows->len)
        qsort(all + first, rows->len - first, sizeof *all, compare_totals);
    return first + CALLERS_IN_FLAT_VIEW;
}

struct view_rows summary_view(const struct summary *summary, const struct profile *profile)
{
    const struct summary_options *options = &summary->options;
    double least_ns = options->threshold > 0
                          ? profile_root(profile)->total.ns * options->threshold / 100
                          : -INFINITY;
    struct view_rows view = view_of(profile, options->view, least_ns);
    unsigned top = options->top ?: G_MAXUINT;
    unsigned kept = 0;
    unsigned at_top = 0;

    if (options->view == VIEW_FLAT)
        top = MIN(top, choose_callers(profile, view.rows, least_ns));
    for (unsigned i = 0; i < view.rows->len; i++) {
        at_top += g_array_index(view.rows, struct view_row, i).depth == 0;
        kept += at_top <= top;
    }
    view.left_out += at_top - MIN(at_top, top);
    g_array_set_size(view.rows, kept);
    return view;
}
