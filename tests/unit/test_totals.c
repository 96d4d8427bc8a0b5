/* Totals against sums over the list of calls, and histograms against sorted durations. */
#include "synthetic.h"

#include "tools/analysis/summary.h"

#include <stdlib.h>

enum {
    MOST_DURATIONS = 500,
};

/* Half the width of a bucket. */
#define LARGEST_ERROR (1.0 / 128)

/* One whose begin is gone is left out of the totals, so it makes no other call a nested one. */
static bool is_inside_own_site(const struct true_call *call)
{
    for (const struct true_call *outer = call->caller; outer != NULL; outer = outer->caller) {
        if (outer->site == call->site && !isnan(outer->begin_ns))
            return true;
    }
    return false;
}

static void add_true_calls(struct totals *sum, const struct true_thread *truth, const char *name)
{
    for (unsigned i = 0; i < truth->event_count; i++) {
        const struct event *event = &truth->events[i].event;
        const struct true_call *call = truth->events[i].call;

        if (*event->site->name != *name)
            continue;
        sum->count += event->kind == EVENT_POINT;
        sum->open_calls += (event->kind == EVENT_BEGIN) - (event->kind == EVENT_END);
        if (event->kind != EVENT_END || isnan(call->duration_ns))
            continue;
        sum->count++;
        sum->total_ns += call->duration_ns;
        sum->self_ns += call->duration_ns - call->inner_ns;
        sum->nested_ns += is_inside_own_site(call) ? call->duration_ns : 0;
        sum->min_ns = fmin(sum->min_ns, call->duration_ns);
        sum->max_ns = fmax(sum->max_ns, call->duration_ns);
    }
}

/* Take @totals, if it is right, off the count of events that some totals must hold. */
static void check_totals(const struct totals *totals, const struct true_thread *threads,
                         unsigned thread_count, uint64_t *events_left)
{
    struct totals wanted = {.min_ns = UNKNOWN_NS, .max_ns = UNKNOWN_NS};

    for (unsigned i = 0; i < thread_count; i++)
        add_true_calls(&wanted, &threads[i], totals->site->name);
    assert_int_equal(totals->count, wanted.count);
    assert_int_equal(totals->open_calls, wanted.open_calls);
    *events_left -= totals->count;
    if (!site_has_duration(totals->site)) {
        assert_true(isnan(totals->total_ns));
        return;
    }
    assert_time_equal(totals->total_ns, wanted.total_ns);
    assert_time_equal(totals->self_ns, wanted.self_ns);
    assert_time_equal(totals->nested_ns, wanted.nested_ns);
    assert_time_equal(totals->min_ns, wanted.min_ns);
    assert_time_equal(totals->max_ns, wanted.max_ns);
    assert_int_equal(totals->histogram.count, wanted.count);
}

static uint64_t countable_events(const struct true_thread *threads, unsigned thread_count)
{
    uint64_t count = 0;

    for (const struct true_thread *truth = threads; truth < threads + thread_count; truth++) {
        for (unsigned i = 0; i < truth->event_count; i++)
            count += truth->events[i].event.kind == EVENT_POINT;
        for (unsigned i = 0; i < truth->call_count; i++)
            count += !isnan(truth->calls[i].duration_ns);
    }
    return count;
}

static struct synthetic *any_nested_trace(void)
{
    struct synthetic_options options = {.most_events = 300, .has_wrapped = one_in(2)};

    options.has_open_calls = one_in(2);
    return synthetic_trace(options);
}

PROPERTY(totals_of_a_thread_are_the_sums_over_its_calls, 200)
{
    struct synthetic *synthetic = any_nested_trace();
    const struct true_thread *truth = &synthetic->threads[0];
    g_autoptr(GArray) all = totals_of_thread(&synthetic->trace, truth->thread);
    uint64_t events_left = countable_events(truth, 1);

    for (unsigned i = 0; i < all->len; i++)
        check_totals(&g_array_index(all, struct totals, i), truth, 1, &events_left);
    assert_int_equal(events_left, 0);
}

PROPERTY(summary_merges_the_threads_and_puts_the_costliest_first, 200)
{
    struct synthetic *synthetic = any_nested_trace();
    struct summary *summary =
        summary_new(&(struct summary_options){.division = UNDIVIDED, .sort_key = TIME_TOTAL});
    uint64_t events_left = countable_events(synthetic->threads, synthetic->thread_count);
    double previous_ns = INFINITY;

    summary_add(summary, &synthetic->trace);
    summary_finish(summary);

    const struct section *section = summary->sections->pdata[0];

    for (unsigned i = 0; i < section->rows->len; i++) {
        const struct row *row = section->rows->pdata[i];

        check_totals(&row->totals, synthetic->threads, synthetic->thread_count, &events_left);
        assert_false(row->totals.total_ns > previous_ns);
        assert_false(totals_covered_ns(&row->totals) > row->thread_ns);
        previous_ns = row->totals.total_ns;
    }
    assert_int_equal(events_left, 0);
    summary_free(summary);
}

static int compare_durations(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static unsigned make_durations(double durations[MOST_DURATIONS])
{
    unsigned count = 1 + random_below(MOST_DURATIONS);
    unsigned bits = 1 + random_below(50);

    for (unsigned i = 0; i < count; i++)
        durations[i] = (double)(1 + random_magnitude(bits)) / 4;
    return count;
}

/* By nearest rank: the least duration that @percent of them do not exceed. */
static void check_percentile(double found, double *durations, unsigned count, unsigned percent)
{
    qsort(durations, count, sizeof *durations, compare_durations);

    double wanted = durations[(count * percent + 99) / 100 - 1];

    if (!(fabs(found - wanted) <= wanted * LARGEST_ERROR))
        fail_msg("p%u of %u is %f, not %f", percent, count, found, wanted);
}

PROPERTY(percentiles_are_within_half_a_bucket_and_the_extremes, 300)
{
    double durations[MOST_DURATIONS];
    unsigned count = make_durations(durations);
    struct totals totals;

    totals_init(&totals, NULL);
    for (unsigned i = 0; i < count; i++)
        totals_add_call(&totals, durations[i], 0);
    check_percentile(totals_time_ns(&totals, TIME_P50), durations, count, 50);
    check_percentile(totals_time_ns(&totals, TIME_P90), durations, count, 90);
    check_percentile(totals_time_ns(&totals, TIME_P99), durations, count, 99);
    assert_true(totals_time_ns(&totals, TIME_P50) >= durations[0]);
    assert_true(totals_time_ns(&totals, TIME_P99) <= durations[count - 1]);
    histogram_clear(&totals.histogram);
}

static void check_histogram(const struct histogram *histogram, double *durations, unsigned count)
{
    double power_of_two = ldexp(1, (int)random_below(48));
    uint64_t below = 0;

    assert_int_equal(histogram->count, count);
    for (unsigned percent = 1; percent <= 100; percent += 9)
        check_percentile(histogram_percentile(histogram, percent), durations, count, percent);
    for (unsigned i = 0; i < count; i++)
        below += durations[i] < power_of_two;
    assert_int_equal(histogram_count_below(histogram, power_of_two), below);
}

PROPERTY(merging_gives_the_union_and_subtracting_takes_it_back, 100)
{
    double durations[2 * MOST_DURATIONS];
    unsigned first_count = make_durations(durations);
    unsigned count = first_count + make_durations(durations + first_count);
    g_autofree double *first = g_memdup2(durations, first_count * sizeof *durations);
    struct histogram sum = {0};
    struct histogram second = {0};

    for (unsigned i = 0; i < count; i++)
        histogram_add(i < first_count ? &sum : &second, durations[i], 1);
    histogram_merge(&sum, &second);
    check_histogram(&sum, durations, count);
    histogram_subtract(&sum, &second);
    check_histogram(&sum, first, first_count);
    histogram_clear(&sum);
    histogram_clear(&second);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        property_test(totals_of_a_thread_are_the_sums_over_its_calls),
        property_test(summary_merges_the_threads_and_puts_the_costliest_first),
        property_test(percentiles_are_within_half_a_bucket_and_the_extremes),
        property_test(merging_gives_the_union_and_subtracting_takes_it_back),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
