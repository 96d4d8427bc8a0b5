/* Pairing, the timeline, the look-ahead and requests, against what happened in a synthetic trace.
 */
#include "synthetic.h"

#include "tools/analysis/lookahead.h"
#include "tools/analysis/requests.h"
#include "tools/analysis/summary.h"
#include "tools/analysis/timeline.h"

static void check_end(const struct step *step, const struct true_call *call, bool has_fibers)
{
    assert_int_equal(step->begin_index, call->begin_index);
    assert_time_equal(step->begin_ns, call->begin_ns);
    assert_time_equal(step->duration_ns, call->duration_ns);
    if (has_fibers) {
        assert_true(step->self_ns >= 0 && step->self_ns <= step->duration_ns);
    } else {
        assert_time_equal(step->self_ns, call->duration_ns - call->inner_ns);
        assert_true(step->is_nested);
    }
}

static void check_pairing(struct trace *trace, const struct true_thread *truth, bool has_fibers)
{
    struct pairing *pairing = pairing_new(trace, truth->thread);
    int *ends_due = g_new0(int, truth->event_count);

    for (unsigned i = 0; i < truth->event_count; i++) {
        const struct true_event *wanted = &truth->events[i];
        const struct step *step = pairing_next(pairing);

        assert_non_null(step);
        assert_int_equal(step->index, i);
        assert_int_equal(step->event.kind, wanted->event.kind);
        ends_due[i] = wanted->event.kind == EVENT_BEGIN;
        if (wanted->event.kind == EVENT_END) {
            check_end(step, wanted->call, has_fibers);
            ends_due[wanted->call->begin_index]--;
        }
    }
    for (const struct step *step; (step = pairing_next(pairing)) != NULL;) {
        assert_int_equal(step->event.kind, EVENT_UNFINISHED);
        assert_in_range(step->begin_index, 0, truth->event_count - 1);
        assert_ptr_equal(step->event.site, truth->events[step->begin_index].event.site);
        ends_due[step->begin_index]--;
    }
    for (unsigned i = 0; i < truth->event_count; i++)
        assert_int_equal(ends_due[i], 0);
    g_free(ends_due);
    pairing_free(pairing);
}

static void check_all_threads(struct synthetic_options options)
{
    struct synthetic *synthetic = synthetic_trace(options);

    for (unsigned i = 0; i < synthetic->thread_count; i++)
        check_pairing(&synthetic->trace, &synthetic->threads[i], options.has_fibers);
}

PROPERTY(nested_calls_get_their_times_and_each_open_one_is_reported_once, 200)
{
    check_all_threads((struct synthetic_options){.most_events = 300, .has_open_calls = true});
}

PROPERTY(calls_that_end_in_any_order_find_their_begins, 200)
{
    check_all_threads(
        (struct synthetic_options){.most_events = 300, .has_fibers = true, .has_open_calls = true});
}

PROPERTY(calls_whose_begins_are_overwritten_have_no_duration, 200)
{
    check_all_threads((struct synthetic_options){.most_events = 100, .has_wrapped = true});
}

/* One event of any thread, with the request that it belongs to. */
struct merged_event {
    const struct true_event *truth;
    const struct thread *thread;
    const struct merged_event *request_begin; /* or NULL */
    uint64_t request_number;
};

static int compare_merged(const void *left_data, const void *right_data)
{
    const struct merged_event *left = left_data;
    const struct merged_event *right = right_data;

    if (left->truth->event.time_ns != right->truth->event.time_ns)
        return left->truth->event.time_ns < right->truth->event.time_ns ? -1 : 1;
    return (int)left->thread->number - (int)right->thread->number;
}

/* A begin replaces the open request that has its domain and id. */
static void assign_requests(GArray *events)
{
    const struct merged_event *open[REQUEST_DOMAINS][REQUEST_IDS] = {0};
    uint64_t begun = 0;

    for (unsigned i = 0; i < events->len; i++) {
        struct merged_event *event = &g_array_index(events, struct merged_event, i);
        const struct site *site = event->truth->event.site;

        if (!site_is_request(site))
            continue;

        unsigned domain = (site->number - FIRST_REQUEST_SITE) / REQUEST_KINDS;
        const struct merged_event **place = &open[domain][event->truth->request_id];

        if (site->kind == CALLTAP_KIND_REQUEST_BEGIN) {
            event->request_number = ++begun;
            *place = event;
        }
        event->request_begin = *place;
        event->request_number = *place == NULL ? 0 : (*place)->request_number;
        if (site->kind == CALLTAP_KIND_REQUEST_END)
            *place = NULL;
    }
}

static GArray *merge_by_sorting(const struct synthetic *synthetic)
{
    GArray *events = g_array_new(FALSE, FALSE, sizeof(struct merged_event));

    for (unsigned i = 0; i < synthetic->thread_count; i++) {
        const struct true_thread *truth = &synthetic->threads[i];

        for (unsigned j = 0; j < truth->event_count; j++) {
            struct merged_event event = {.truth = &truth->events[j], .thread = truth->thread};

            g_array_append_val(events, event);
        }
    }
    g_array_sort(events, compare_merged);
    assign_requests(events);
    return events;
}

PROPERTY(timeline_is_the_sorted_events_and_requests_follow_it, 200)
{
    struct synthetic *synthetic = synthetic_trace((struct synthetic_options){.most_events = 200});
    g_autoptr(GArray) events = merge_by_sorting(synthetic);
    struct timeline *timeline = timeline_new(&synthetic->trace, synthetic->trace.threads);
    struct requests *requests = requests_new();

    for (unsigned i = 0; i < events->len; i++) {
        const struct merged_event *wanted = &g_array_index(events, struct merged_event, i);
        const struct step *step = timeline_next(timeline);

        assert_non_null(step);
        assert_ptr_equal(step->thread, wanted->thread);
        assert_time_equal(step->event.time_ns, wanted->truth->event.time_ns);

        const struct request *request = requests_follow(requests, step);

        assert_int_equal(request == NULL ? 0 : request->number, wanted->request_number);
        if (request != NULL) {
            assert_ptr_equal(request->thread, wanted->request_begin->thread);
            assert_time_equal(request->begin_ns, wanted->request_begin->truth->event.time_ns);
        }
    }
    assert_null(timeline_next(timeline));
    requests_free(requests);
    timeline_free(timeline);
}

static void check_known_ahead(struct known_ahead ahead, const struct merged_event *wanted)
{
    if (wanted->truth->event.kind == EVENT_POINT) {
        assert_int_equal(ahead.request, wanted->request_number);
        return;
    }
    assert_int_equal(ahead.has_end, !isnan(wanted->truth->call->duration_ns));
    assert_time_equal(ahead.duration_ns, wanted->truth->call->duration_ns);
}

/* With threads of several pages, so that notes go to the file and come back. */
PROPERTY(lookahead_knows_each_duration_at_the_begin_and_each_requests_number, 20)
{
    struct synthetic *synthetic = synthetic_trace((struct synthetic_options){
        .most_events = 6000, .has_fibers = one_in(2), .has_open_calls = true});
    struct trace *trace = &synthetic->trace;
    g_autoptr(GArray) events = merge_by_sorting(synthetic);
    struct lookahead *lookahead = lookahead_new(trace, trace->threads, NULL);
    struct timeline *timeline = timeline_new(trace, trace->threads);
    unsigned seen = 0;

    assert_non_null(lookahead);
    for (const struct step *step; (step = timeline_next(timeline)) != NULL;) {
        if (step->event.kind == EVENT_BEGIN || step->event.kind == EVENT_POINT)
            check_known_ahead(lookahead_get(lookahead, step),
                              &g_array_index(events, struct merged_event, seen));
        seen += step->event.kind != EVENT_UNFINISHED;
    }
    assert_int_equal(seen, events->len);
    timeline_free(timeline);
    lookahead_free(lookahead);
}

struct true_latencies {
    struct cost reached[SITE_COUNT];
    uint64_t on_other_threads[SITE_COUNT];
    uint64_t unfinished;
    uint64_t unmatched;
};

static struct true_latencies sum_latencies(const GArray *events)
{
    struct true_latencies sums = {0};

    for (unsigned i = 0; i < events->len; i++) {
        const struct merged_event *event = &g_array_index(events, struct merged_event, i);
        const struct merged_event *begin = event->request_begin;
        const struct site *site = event->truth->event.site;

        sums.unmatched += site_is_request(site) && begin == NULL;
        sums.unfinished += begin == event;
        if (begin == NULL || begin == event)
            continue;
        sums.unfinished -= site->kind == CALLTAP_KIND_REQUEST_END;
        sums.reached[site->number].count++;
        sums.reached[site->number].ns += event->truth->event.time_ns - begin->truth->event.time_ns;
        sums.on_other_threads[site->number] += event->thread != begin->thread;
    }
    return sums;
}

PROPERTY(summary_has_the_latency_of_each_step_and_counts_the_strays, 100)
{
    struct synthetic *synthetic = synthetic_trace((struct synthetic_options){.most_events = 300});
    g_autoptr(GArray) events = merge_by_sorting(synthetic);
    struct true_latencies wanted = sum_latencies(events);
    struct summary *summary = summary_new(&(struct summary_options){.division = UNDIVIDED});

    summary_add(summary, &synthetic->trace);
    assert_int_equal(summary->unfinished_requests, wanted.unfinished);
    assert_int_equal(summary->unmatched_request_events, wanted.unmatched);
    for (unsigned i = 0; i < summary->latencies->len; i++) {
        const struct latency *latency = summary->latencies->pdata[i];
        unsigned number = *latency->totals.site->name - 'a';

        assert_time_equal(latency->totals.total_ns, wanted.reached[number].ns);
        assert_int_equal(latency->on_other_threads, wanted.on_other_threads[number]);
        wanted.reached[number].count -= latency->totals.count;
    }
    for (int i = 0; i < SITE_COUNT; i++)
        assert_int_equal(wanted.reached[i].count, 0);
    summary_free(summary);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        property_test(nested_calls_get_their_times_and_each_open_one_is_reported_once),
        property_test(calls_that_end_in_any_order_find_their_begins),
        property_test(calls_whose_begins_are_overwritten_have_no_duration),
        property_test(timeline_is_the_sorted_events_and_requests_follow_it),
        property_test(lookahead_knows_each_duration_at_the_begin_and_each_requests_number),
        property_test(summary_has_the_latency_of_each_step_and_counts_the_strays),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
