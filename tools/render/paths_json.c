/* Call paths and samples as JSON. Trees are lists, since parsers limit how deep they nest. */
#include "tools/render/paths.h"

static json_t *describe_place(const struct place *place)
{
    const struct function *function = place->function;

    return json_pack("{s:o, s:o, s:o, s:b, s:o, s:o}", "name", json_text(function->name), "module",
                     json_known_text(function->module), "kind",
                     json_text(function_kind_name(function)), "inlined", place->is_inlined, "file",
                     json_known_text(place->file), "line",
                     place->line != 0 ? json_count(place->line) : json_null());
}

static json_t *describe_costs(const struct view_row *row, const struct profile *profile,
                              bool has_waiting)
{
    if (profile->metric != NULL)
        return json_pack("{s:s, s:o, s:o}", "metric", profile->metric->name, "self_value",
                         json_rounded(row->own.ns, 1), "total_value",
                         json_rounded(row->total.ns, 1));
    return json_pack("{s:o, s:o, s:o}", "self_ns", json_ns(row->own.ns), "total_ns",
                     json_ns(row->total.ns), "waiting_ns",
                     json_ns(has_waiting ? row->total.waiting_ns : UNKNOWN_NS));
}

/* With a member for each that was sampled. */
static json_t *describe_events(const struct summary *summary, const struct cost *cost)
{
    json_t *events = json_object();

    for (int event = 0; event < CT_SAMPLE_EVENTS; event++) {
        if (summary->sampling.event_periods[event] != 0)
            json_object_set_new(events, event_metrics[event].name,
                                json_count((uint64_t)fmin(cost->events[event], 0x1p62)));
    }
    return events;
}

static void add_rows(struct json_list *list, const struct summary *summary,
                     const struct section *section, const struct profile *profile)
{
    g_autoptr(GArray) rows = summary_view(summary, profile).rows;
    g_autofree size_t *latest = g_new0(size_t, DEEPEST_PATH); /* the index at each depth */
    bool has_waiting = profile->measure == MEASURE_SAMPLES && summary->sampling.is_wall;

    for (unsigned i = 0; i < rows->len; i++) {
        const struct view_row *row = &g_array_index(rows, struct view_row, i);
        json_t *object = describe_place(row->place);

        json_object_update_new(object, json_pack("{s:s, s:o, s:o}", "measure",
                                                 measure_names[profile->measure], "self_count",
                                                 json_count(row->own.count), "total_count",
                                                 json_count(row->total.count)));
        json_object_update_new(object, describe_costs(row, profile, has_waiting));
        if (profile->measure == MEASURE_SAMPLES && sampling_first_event(&summary->sampling) >= 0)
            json_object_update_new(
                object, json_pack("{s:o, s:o}", "events", describe_events(summary, &row->own),
                                  "total_events", describe_events(summary, &row->total)));
        if (summary->options.view != VIEW_FLAT)
            json_object_update_new(
                object,
                json_pack("{s:i, s:o}", "depth", row->depth, "parent",
                          row->depth > 0 ? json_count(latest[row->depth - 1]) : json_null()));
        json_add_label(object, &section->label);
        latest[row->depth] = json_list_add(list, object);
    }
}

static void list_rows(struct json_list *list, const struct summary *summary)
{
    for (unsigned i = 0; i < summary->sections->len; i++) {
        const struct section *section = summary->sections->pdata[i];

        for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
            if (section_has_paths(section, measure))
                add_rows(list, summary, section, section->profiles[measure]);
        }
    }
}

static json_t *describe_sampling(const struct summary *summary)
{
    const struct sampling *sampling = &summary->sampling;

    if (!summary->has_paths[MEASURE_SAMPLES])
        return json_null();

    struct cost periods = {0};

    for (int event = 0; event < CT_SAMPLE_EVENTS; event++)
        periods.events[event] = (double)sampling->event_periods[event];
    return json_pack(
        "{s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "clock",
        summary->has_mixed_clocks ? "mixed"
        : sampling->follows_waits ? "waits"
        : sampling->is_wall       ? "wall"
                                  : "cpu",
        "asked_hz", json_count(sampling->rate), "actual_hz",
        json_rounded(summary_sample_rate(summary), 1), "samples",
        json_count(summary->samples.count), "sampled_ns", json_ns(summary->samples.ns), "cpu_ns",
        json_ns(sampling->cpu_ns), "cut_samples", json_count(summary->cut_samples),
        "overhead_samples", json_count(sampling->overhead.count), "overhead_ns",
        json_ns(sampling->overhead.ns), "lost_samples", json_count(sampling->lost.count), "lost_ns",
        json_ns(sampling->lost.ns), "missed_threads", json_count(sampling->missed_threads),
        "events", describe_events(summary, &summary->samples), "overhead_events",
        describe_events(summary, &sampling->overhead), "event_periods",
        describe_events(summary, &periods));
}

static json_t *describe_origin(const struct section *section)
{
    json_t *places = json_array();
    json_t *object = json_pack("{s:o}", "created_in", places);

    for (unsigned i = 0; i < section->origin->len; i++)
        json_array_append_new(places, describe_place(section->origin->pdata[i]));
    json_add_label(object, &section->label);
    return object;
}

void paths_add_json(json_t *report, const struct summary *summary)
{
    static const char *const keys[] = {"functions", "tree", "callers"};
    json_t *origins = json_array();

    for (unsigned i = 0; i < summary->sections->len; i++) {
        const struct section *section = summary->sections->pdata[i];

        if (section->origin != NULL)
            json_array_append_new(origins, describe_origin(section));
    }
    json_object_set_new(report, "sampling", describe_sampling(summary));
    json_object_set_new(report, keys[summary->options.view], json_list_later(list_rows, summary));
    json_object_set_new(report, "thread_origins", origins);
}
