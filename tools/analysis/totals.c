/* A thread's totals, from wherever its trace has them. */
#include "tools/analysis/totals.h"

#include "tools/analysis/overhead.h"
#include "tools/analysis/pairing.h"

static double number_of(const struct ct_value *value)
{
    if (value->type == CALLTAP_TYPE_FLOAT)
        return value->real;
    return value->type == CALLTAP_TYPE_SIGNED ? (double)(int64_t)value->bits : (double)value->bits;
}

static __attribute__((noinline)) void add_counter(struct totals *totals, const struct event *event,
                                                  const struct process *process)
{
    struct ct_value values[CT_MAX_VALUES];

    if (event_get_values(event, values) > 0)
        totals_add_value(totals, number_of(&values[0]),
                         (double)process->clock_start + event->time_ns);
}

static void add_step(struct totals *totals, const struct step *step)
{
    if (step->event.kind == EVENT_END) {
        totals_add_call(totals, step->duration_ns, step->self_ns);
        totals_add_cost(totals, &step->callees);
        totals->last_end_ns = step->event.time_ns;
        totals->left_calls -= step->seemed_left;
    } else if (step->event.kind == EVENT_LEFT) {
        totals->left_calls++;
    } else if (step->event.kind == EVENT_POINT) {
        totals_add_point(totals);
    } else if (totals->open_calls++ == 0) {
        totals->open_since_ns = step->begin_ns;
    }
    if (step->metrics != NULL)
        values_merge(&totals->metrics, step->metrics);
}

/* What is known of one site while a thread's events are summed. */
struct progress {
    unsigned place; /* in the array of totals, plus 1 */
    unsigned open_calls;
};

/* Return whether the step ends a call while another of its site is open. */
static bool follow_nesting(struct progress *progress, const struct step *step)
{
    if (step->event.kind == EVENT_BEGIN)
        progress->open_calls += !step->event.is_inherited;
    else if (step->event.kind != EVENT_POINT && step->begin_index != NO_INDEX &&
             !isnan(step->begin_ns))
        progress->open_calls -= progress->open_calls > 0;
    return step->event.kind == EVENT_END && progress->open_calls > 0;
}

/* An end whose begin a ring has overwritten has no duration, and is left out. */
static __attribute__((flatten)) GArray *sum_events(struct trace *trace, const struct thread *thread)
{
    g_autofree struct progress *sites = g_new0(struct progress, trace->sites->len + 1);
    struct pairing *pairing = pairing_new(trace, thread);
    GArray *all = totals_array_new();

    for (const struct step *step; (step = pairing_next(pairing)) != NULL;) {
        const struct site *site = step->event.site;
        enum event_kind kind = step->event.kind;

        for (unsigned i = 0; site == NULL && i < trace->sites->len; i++)
            sites[i].open_calls = 0;
        if (site == NULL)
            continue;

        struct progress *progress = &sites[site->number];
        bool is_nested = follow_nesting(progress, step);

        if (kind == EVENT_BEGIN || (kind == EVENT_END && isnan(step->duration_ns)) ||
            !trace_covers(trace, kind == EVENT_UNFINISHED ? thread->end_ns : step->event.time_ns))
            continue;
        if (progress->place == 0) {
            progress->place = g_array_set_size(all, all->len + 1)->len;
            totals_init(&g_array_index(all, struct totals, all->len - 1), site);
        }

        struct totals *totals = &g_array_index(all, struct totals, progress->place - 1);

        add_step(totals, step);
        if (site->kind == CALLTAP_KIND_COUNTER)
            add_counter(totals, &step->event, &trace->process);
        if (is_nested)
            totals->nested_ns += step->duration_ns;
    }
    pairing_free(pairing);
    return all;
}

static GArray *measured_totals(struct trace *trace, const struct thread *thread)
{
    bool has_all_events =
        trace->has_events && trace->losses.overwritten_events == 0 && !thread->lacks_last_events;

    if (trace->has_totals && !(trace->has_bare_totals && has_all_events))
        return trace->format->read_totals(trace, thread);
    return (trace->format->sum_events != NULL ? trace->format->sum_events(trace, thread) : NULL)
               ?: sum_events(trace, thread);
}

/* One slow call that stands for many can give more time than its thread has had. */
static void limit_estimate(struct totals *totals, const struct thread *thread)
{
    double excess_ns = totals->self_ns - thread->lifetime_ns;

    if (totals->untimed_count > 0 && thread->lifetime_ns > 0 && excess_ns > 0) {
        totals->self_ns -= excess_ns;
        totals->total_ns -= excess_ns;
    }
}

GArray *totals_of_thread(struct trace *trace, const struct thread *thread)
{
    GArray *all = measured_totals(trace, thread);

    for (unsigned i = 0; i < all->len; i++) {
        struct totals *totals = &g_array_index(all, struct totals, i);

        limit_estimate(totals, thread);
        totals->measured_ns = (float)(totals->total_ns - totals->nested_ns);
        if (trace->is_corrected)
            totals_correct(totals);
    }
    return all;
}

double totals_error_ns(const struct totals *totals, enum time_index index)
{
    struct time_error error = index == TIME_SELF ? totals->self_error : totals->total_error;

    return isnan(totals->total_ns) ? UNKNOWN_NS : 2 * sqrtf(error.variance) + error.doubt_ns;
}

/* Not less than the self time, which stands in where an outer call never ended. */
double totals_covered_ns(const struct totals *totals)
{
    return isnan(totals->total_ns) ? UNKNOWN_NS
                                   : fmax(totals->total_ns - totals->nested_ns, totals->self_ns);
}

static double totals_mean_ns(const struct totals *totals)
{
    return totals->count == 0 ? UNKNOWN_NS : totals->total_ns / (double)totals->count;
}

static double totals_percentile_ns(const struct totals *totals, double percent)
{
    double ns =
        totals->count == 1 ? totals->min_ns : histogram_percentile(&totals->histogram, percent);

    /* The middle of a bucket can lie outside what was seen. */
    return isnan(ns) ? ns : fmin(fmax(ns, totals->min_ns), totals->max_ns);
}

const char *const time_names[TIME_COUNT] = {
    "total_ns", "self_ns", "mean_ns", "min_ns", "p50_ns", "p90_ns", "p99_ns", "max_ns",
};

double totals_time_ns(const struct totals *totals, enum time_index index)
{
    switch (index) {
    case TIME_TOTAL:
        return totals->total_ns;
    case TIME_SELF:
        return totals->self_ns;
    case TIME_MEAN:
        return totals_mean_ns(totals);
    case TIME_MIN:
        return totals->min_ns;
    case TIME_MAX:
        return totals->max_ns;
    default:
        return totals_percentile_ns(totals, index == TIME_P50 ? 50 : index == TIME_P90 ? 90 : 99);
    }
}
