/* A comparison as JSON. */
#include "tools/render/diff.h"
#include "tools/render/stacks.h"

static json_t *describe_side(const struct totals *totals, enum measure measure)
{
    if (totals->count == 0)
        return json_null();
    if (measure == MEASURE_SAMPLES)
        return json_pack("{s:o, s:o}", "self_count", json_count(totals->count), "self_ns",
                         json_ns(totals->self_ns));

    json_t *object = json_object();

    json_add_times(object, totals, TIME_TOTAL);
    json_add_figures(object, totals);
    return object;
}

static json_t *describe_estimate(const struct estimate *estimate, bool is_over)
{
    double difference = estimate_change(estimate);
    double ends[] = {difference - estimate->margin, difference + estimate->margin};
    bool has_interval = isfinite(estimate->margin);

    return json_pack(
        "{s:o, s:o, s:o, s:o, s:o, s:b}", "change", json_rounded(difference, 10), "percent",
        json_rounded(estimate_percent(estimate, difference), 100), "interval",
        has_interval ? json_pack("[o, o]", json_rounded(ends[0], 10), json_rounded(ends[1], 10))
                     : json_null(),
        "interval_percent",
        has_interval ? json_pack("[o, o]", json_rounded(estimate_percent(estimate, ends[0]), 100),
                                 json_rounded(estimate_percent(estimate, ends[1]), 100))
                     : json_null(),
        "noise", has_interval ? json_boolean(estimate_is_noise(estimate)) : json_null(),
        "over_limit", is_over);
}

static json_t *describe_estimates(const struct change *change, enum measure measure)
{
    json_t *object = json_object();

    for (enum quantity quantity = 0;
         quantity < (measure == MEASURE_CALLS ? QUANTITIES : QUANTITY_CALLS); quantity++) {
        if (change_has(change, quantity))
            json_object_set_new(
                object, quantity_names[quantity],
                describe_estimate(&change->estimates[quantity], change->over >> quantity & 1));
    }
    return object;
}

static json_t *describe_changes(const GPtrArray *changes, enum measure measure, unsigned top)
{
    json_t *array = json_array();

    for (unsigned i = 0; i < MIN(changes->len, top ?: G_MAXUINT); i++) {
        const struct change *change = changes->pdata[i];
        const struct estimate *time = &change->estimates[QUANTITY_TIME];

        json_array_append_new(
            array, json_pack("{s:o, s:o, s:s*, s:o, s:o, s:b, s:o, s:o, s:o, s:o*}",
                             measure == MEASURE_CALLS ? "domain" : "module",
                             json_known_text(change->domain), "name", json_text(change->name),
                             "kind", measure == MEASURE_CALLS ? change->kind : NULL, "change_ns",
                             json_ns(estimate_change(time)), "change_percent",
                             json_rounded(estimate_percent(time, estimate_change(time)), 100),
                             "over_limit", change->over != 0, "before",
                             describe_side(&change->totals[BEFORE], measure), "after",
                             describe_side(&change->totals[AFTER], measure), "changes",
                             describe_estimates(change, measure), "key",
                             change->group != NULL ? json_key(change->group) : NULL));
    }
    return array;
}

static json_t *describe_stack_side(const struct stack_comparison *stacks,
                                   const struct stack_change *change, enum side side)
{
    if (!change->is_present[side])
        return json_null();

    json_t *object = json_object();

    for (const enum stack_metric *at = diff_stack_metrics(stacks); *at != STACK_METRICS; at++)
        stacks_add_value_json(object, *at, change->estimates[*at].values[side]);
    return object;
}

static json_t *describe_stack_change(const struct stack_comparison *stacks,
                                     const struct stack_change *change)
{
    json_t *changes = json_object();

    for (const enum stack_metric *at = diff_stack_metrics(stacks); *at != STACK_METRICS; at++) {
        json_t *estimate = describe_estimate(&change->estimates[*at], change->over >> *at & 1);

        if (stack_change_is_noise(stacks, change, *at))
            json_object_set_new(estimate, "noise", json_true());
        json_object_set_new(changes, stack_metrics[*at].metric.name, estimate);
    }
    return json_pack("{s:o*, s:o*, s:b, s:o, s:o, s:o}", "frames",
                     change->row.stack != NULL ? stacks_frames_json(change->row.stack) : NULL,
                     "name", change->lock_name != NULL ? json_text(change->lock_name) : NULL,
                     "over_limit", change->over != 0, "before",
                     describe_stack_side(stacks, change, BEFORE), "after",
                     describe_stack_side(stacks, change, AFTER), "changes", changes);
}

static json_t *describe_stacks(const struct stack_comparison *stacks, unsigned top)
{
    if (stacks == NULL)
        return json_null();

    json_t *object = describe_stack_change(stacks, &stacks->total);
    json_t *array = json_array();

    for (unsigned i = 0; i < MIN(stacks->changes->len, top ?: G_MAXUINT); i++)
        json_array_append_new(array, describe_stack_change(stacks, stacks->changes->pdata[i]));
    if (stacks->measure == MEASURE_HEAP)
        json_object_set_new(object, "estimated",
                            json_boolean(stack_comparison_is_estimate(stacks)));
    json_object_set_new(object, stacks->measure == MEASURE_HEAP ? "stacks" : "locks", array);
    return object;
}

static json_t *describe_runs(const struct summary *summary)
{
    return json_pack("{s:o, s:o, s:o, s:o}", "runs", json_count(summary->sections->len), "metrics",
                     json_metrics(summary->metrics), "processes",
                     json_processes(summary->processes), "lost_events",
                     json_lost_events(&summary->losses));
}

void diff_json(const struct comparison *comparison, unsigned top, const struct screen *screen)
{
    json_print(
        json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:b, s:b}", "before",
                  describe_runs(comparison->summaries[BEFORE]), "after",
                  describe_runs(comparison->summaries[AFTER]), "sites",
                  describe_changes(comparison->changes[MEASURE_CALLS], MEASURE_CALLS, top),
                  "groups", describe_changes(comparison->group_changes, MEASURE_CALLS, top),
                  "functions",
                  describe_changes(comparison->changes[MEASURE_SAMPLES], MEASURE_SAMPLES, top),
                  "heap", describe_stacks(comparison->heap, top), "locks",
                  describe_stacks(comparison->locks, top), "over_limit", comparison->over_count > 0,
                  "took_turns", comparison->took_turns),
        screen->stream);
}
