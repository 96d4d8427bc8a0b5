/* A comparison as JSON. */
#include "tools/render/diff.h"
#include "tools/render/json.h"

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

static json_t *describe_estimate(const struct change *change, enum quantity quantity)
{
    const struct estimate *estimate = &change->estimates[quantity];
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
        "over_limit", change->over >> quantity & 1);
}

static json_t *describe_estimates(const struct change *change, enum measure measure)
{
    json_t *object = json_object();

    for (enum quantity quantity = 0;
         quantity < (measure == MEASURE_CALLS ? QUANTITIES : QUANTITY_CALLS); quantity++) {
        if (change_has(change, quantity))
            json_object_set_new(object, quantity_names[quantity],
                                describe_estimate(change, quantity));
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
        json_pack("{s:o, s:o, s:o, s:o, s:o, s:b, s:b}", "before",
                  describe_runs(comparison->summaries[BEFORE]), "after",
                  describe_runs(comparison->summaries[AFTER]), "sites",
                  describe_changes(comparison->changes[MEASURE_CALLS], MEASURE_CALLS, top),
                  "groups", describe_changes(comparison->group_changes, MEASURE_CALLS, top),
                  "functions",
                  describe_changes(comparison->changes[MEASURE_SAMPLES], MEASURE_SAMPLES, top),
                  "over_limit", comparison->over_count > 0, "took_turns", comparison->took_turns),
        screen->stream);
}
