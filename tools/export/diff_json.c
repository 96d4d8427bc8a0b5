/* A comparison as JSON. */
#include "tools/export/diff.h"
#include "tools/export/json.h"

static json_t *describe_side(const struct totals *totals)
{
    json_t *object = totals->count > 0 ? json_object() : json_null();

    if (totals->count > 0)
        json_add_times(object, totals, TIME_TOTAL);
    return object;
}

static json_t *describe_changes(const GPtrArray *changes, const char *domain_key, unsigned top)
{
    json_t *array = json_array();

    for (unsigned i = 0; i < MIN(changes->len, top ?: G_MAXUINT); i++) {
        const struct change *change = changes->pdata[i];

        json_array_append_new(
            array, json_pack("{s:o, s:o, s:s, s:o, s:o, s:b, s:o, s:o}", domain_key,
                             json_known_text(change->domain), "name", json_text(change->name),
                             "kind", change->kind, "change_ns", json_ns(change_ns(change)),
                             "change_percent", json_rounded(change_percent(change), 100), "over",
                             change->is_over, "before", describe_side(&change->totals[BEFORE]),
                             "after", describe_side(&change->totals[AFTER])));
    }
    return array;
}

static json_t *describe_run(const struct summary *summary)
{
    return json_pack("{s:o, s:o}", "processes", json_processes(summary->processes), "lost_events",
                     json_count(losses_events(&summary->losses)));
}

void diff_json(const struct comparison *comparison, unsigned top, const struct screen *screen)
{
    json_print(json_pack("{s:o, s:o, s:o, s:o, s:b}", "before",
                         describe_run(comparison->summaries[BEFORE]), "after",
                         describe_run(comparison->summaries[AFTER]), "sites",
                         describe_changes(comparison->changes[MEASURE_CALLS], "domain", top),
                         "functions",
                         describe_changes(comparison->changes[MEASURE_SAMPLES], "module", top),
                         "failed", comparison->over_count > 0),
               screen->stream);
}
