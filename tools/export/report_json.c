/* A report as JSON. */
#include "tools/export/paths.h"
#include "tools/export/report.h"

static json_t *describe_process(const struct process *process)
{
    return json_pack("{s:o, s:o, s:o, s:b, s:b, s:b, s:o, s:o, s:o}", "pid",
                     json_count(process->pid), "host", json_text(process->host), "command",
                     json_text(process->command), "complete", process_is_complete(process),
                     "snapshot", process->ending == ENDING_SNAPSHOT, "running",
                     process->ending == ENDING_RUNNING, "rank",
                     process->rank < 0 ? json_null() : json_integer(process->rank), "duration_ns",
                     json_ns(process->duration_ns), "path", json_text(process->path));
}

static json_t *describe_site(const struct site *site)
{
    return json_pack("{s:o, s:o, s:s}", "domain", json_text(site->domain), "name",
                     json_text(site->name), "kind", site_kind_name(site));
}

static void add_times(json_t *object, const struct totals *totals, enum time_index first)
{
    json_object_set_new(object, "count", json_count(totals->count));
    for (unsigned i = first; i < TIME_COUNT; i++)
        json_object_set_new(object, time_names[i], json_ns(totals_time_ns(totals, i)));
}

static json_t *describe_row(const struct thread_label *label, const struct row *row)
{
    const struct site *site = row->totals.site;
    json_t *object = describe_site(site);

    add_times(object, &row->totals, TIME_TOTAL);
    json_object_set_new(object, "thread_percent", json_rounded(row_percent(row), 1000));
    json_object_set_new(object, "file", json_known_text(site->file));
    json_object_set_new(object, "line", site->line != 0 ? json_count(site->line) : json_null());
    json_object_set_new(object, "function", json_known_text(site->function));
    json_add_label(object, label);
    return object;
}

static json_t *describe_rows(const struct summary *summary)
{
    json_t *array = json_array();

    for (unsigned i = 0; i < summary->groups->len; i++) {
        const struct group *group = summary->groups->pdata[i];

        for (unsigned j = 0; j < group->rows->len; j++)
            json_array_append_new(array, describe_row(&group->label, group->rows->pdata[j]));
    }
    return array;
}

static json_t *describe_latencies(const struct summary *summary)
{
    json_t *array = json_array();

    for (unsigned i = 0; i < summary->latencies->len; i++) {
        const struct latency *latency = summary->latencies->pdata[i];
        json_t *object = describe_site(latency->totals.site);

        json_object_set_new(object, "request", json_text(latency->begin->name));
        add_times(object, &latency->totals, TIME_MEAN);
        json_object_set_new(object, "on_other_threads", json_count(latency->on_other_threads));
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *describe_flights(const struct summary *summary)
{
    json_t *array = json_array();

    for (unsigned i = 0; i < summary->flights->len; i++) {
        const struct flight *flight = &g_array_index(summary->flights, struct flight, i);
        json_t *object = describe_site(flight->site);

        json_object_set_new(object, "count", json_count(flight->count));
        json_object_set_new(object, "open_for_ns", json_ns(flight->open_for_ns));
        json_add_label(object, &flight->label);
        json_array_append_new(array, object);
    }
    return array;
}

void report_json(const struct summary *summary, const struct screen *screen)
{
    const struct losses *losses = &summary->losses;
    json_t *report = json_object();
    json_t *processes = json_array();

    for (unsigned i = 0; i < summary->processes->len; i++)
        json_array_append_new(processes, describe_process(summary->processes->pdata[i]));
    json_object_set_new(report, "processes", processes);
    json_object_set_new(report, "lost_events", json_count(summary_lost_events(summary)));
    json_object_set_new(report, "overwritten_events", json_count(losses->overwritten_events));
    json_object_set_new(report, "suppressed_calls", json_count(losses->suppressed_calls));
    json_object_set_new(report, "abandoned_calls", json_count(losses->abandoned_calls));
    json_object_set_new(report, "lost_sites", json_count(losses->lost_sites));
    json_object_set_new(report, "unplaced_calls", json_count(losses->unplaced_calls));
    json_object_set_new(report, "sites", describe_rows(summary));
    json_object_set_new(report, "requests", describe_latencies(summary));
    json_object_set_new(report, "unfinished_requests", json_count(summary->unfinished_requests));
    json_object_set_new(report, "unmatched_request_events",
                        json_count(summary->unmatched_request_events));
    json_object_set_new(report, "in_flight", describe_flights(summary));
    paths_add_json(report, summary);
    json_print(report, screen->stream);
}
