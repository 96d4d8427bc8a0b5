/* A report as JSON. */
#include "tools/analysis/notes.h"
#include "tools/render/heading.h"
#include "tools/render/paths.h"
#include "tools/render/report.h"
#include "tools/render/stacks.h"

static json_t *describe_site(const struct site *site)
{
    return json_pack("{s:o, s:o, s:s}", "domain", json_text(site->domain), "name",
                     json_text(site->name), "kind", site_kind_name(site));
}

static json_t *describe_calling_places(const GArray *places)
{
    json_t *array = json_array();

    for (unsigned i = 0; i < places->len; i++) {
        const struct calling_place *calling = &g_array_index(places, struct calling_place, i);
        const struct place *place = calling->place;

        json_array_append_new(
            array,
            json_pack("{s:o, s:o, s:o, s:o, s:o}", "function", json_text(place->function->name),
                      "file", json_known_text(place->file), "line",
                      place->line != 0 ? json_count(place->line) : json_null(), "count",
                      json_count(calling->cost.count), "total_ns", json_ns(calling->cost.ns)));
    }
    return array;
}

static json_t *describe_row(const struct summary *summary, const struct thread_label *label,
                            const struct row *row)
{
    const struct site *site = row->totals.site;
    json_t *object = describe_site(site);
    struct imbalance imbalance;

    json_add_times(object, &row->totals, TIME_TOTAL);
    json_add_figures(object, &row->totals);
    report_add_overhead_json(object, &row->totals);
    json_object_set_new(object, "thread_percent", json_rounded(row_percent(row), 1000));
    json_object_set_new(object, "file", json_known_text(site->file));
    json_object_set_new(object, "line", site->line != 0 ? json_count(site->line) : json_null());
    json_object_set_new(object, "function", json_known_text(site->function));
    if (row->totals.left_calls > 0)
        json_object_set_new(object, "left_calls", json_count(row->totals.left_calls));
    if (row->calling_places != NULL)
        json_object_set_new(object, "called_from", describe_calling_places(row->calling_places));
    if (summary_imbalance(summary, row, &imbalance))
        json_object_set_new(object, "imbalance", report_imbalance_json(&imbalance));
    json_add_label(object, label);
    return object;
}

static void list_sites(struct json_list *list, const struct summary *summary)
{
    for (unsigned i = 0; i < summary->sections->len; i++) {
        const struct section *section = summary->sections->pdata[i];

        for (unsigned j = 0; j < section->rows->len; j++)
            json_list_add(list, describe_row(summary, &section->label, section->rows->pdata[j]));
    }
}

static json_t *describe_group(const struct section *section, unsigned index)
{
    const struct group *group = section->groups->pdata[index];
    json_t *object = describe_site(group->totals.site);

    json_object_set_new(object, "key", json_key(group));
    json_add_times(object, &group->totals, TIME_TOTAL);
    json_add_figures(object, &group->totals);
    return object;
}

static json_t *describe_file(const struct section *section, unsigned index)
{
    const struct file_totals *file = &g_array_index(section->files, struct file_totals, index);

    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "file", json_text(file->name), "count",
                     json_count(file->count), "errors", json_count(file->errors), "read_bytes",
                     json_count(file->read_bytes), "written_bytes", json_count(file->written_bytes),
                     "total_ns", json_ns(file->total_ns), "max_ns", json_ns(file->max_ns));
}

static void list_answers(struct json_list *list, const struct summary *summary, bool wants_files)
{
    for (unsigned i = 0; i < summary->sections->len; i++) {
        const struct section *section = summary->sections->pdata[i];
        unsigned count = wants_files ? section->files->len : section->groups->len;

        for (unsigned j = 0; j < MIN(count, summary->options.top ?: G_MAXUINT); j++) {
            json_t *object = wants_files ? describe_file(section, j) : describe_group(section, j);

            json_add_label(object, &section->label);
            json_list_add(list, object);
        }
    }
}

static void list_groups(struct json_list *list, const struct summary *summary)
{
    list_answers(list, summary, false);
}

static void list_files(struct json_list *list, const struct summary *summary)
{
    list_answers(list, summary, true);
}

static json_t *describe_latencies(const struct summary *summary)
{
    json_t *array = json_array();

    for (unsigned i = 0; i < summary->latencies->len; i++) {
        const struct latency *latency = summary->latencies->pdata[i];
        json_t *object = describe_site(latency->totals.site);

        json_object_set_new(object, "request", json_text(latency->begin->name));
        json_add_times(object, &latency->totals, TIME_MEAN);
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

GPtrArray *report_notes(const struct summary *summary)
{
    GPtrArray *notes = stacks_notes(summary);

    g_ptr_array_extend_and_steal(notes, notes_of(summary->processes));
    return notes;
}

static json_t *describe_report(const struct summary *summary)
{
    const struct losses *losses = &summary->losses;
    g_autoptr(GPtrArray) loss_lines = losses_lines(losses);
    g_autoptr(GPtrArray) notes = report_notes(summary);
    json_t *report = json_object();

    json_object_set_new(report, "processes", json_processes(summary->processes));
    json_object_set_new(report, "lost_events", json_lost_events(&summary->losses));
    json_object_set_new(report, "overwritten_events", json_count(losses->overwritten_events));
    json_object_set_new(report, "suppressed_calls", json_count(losses->suppressed_calls));
    json_object_set_new(report, "abandoned_calls", json_count(losses->abandoned_calls));
    json_object_set_new(report, "lost_sites", json_count(losses->lost_sites));
    json_object_set_new(report, "unplaced_calls", json_count(losses->unplaced_calls));
    json_object_set_new(report, "losses", json_texts(loss_lines));
    json_object_set_new(report, "notes", json_texts(notes));
    json_object_set_new(report, "overhead", report_overhead_json(summary));
    json_object_set_new(report, "metrics", json_metrics(summary->metrics));
    json_object_set_new(report, "sites", json_list_later(list_sites, summary));
    json_object_set_new(report, "groups", json_list_later(list_groups, summary));
    json_object_set_new(report, "files", json_list_later(list_files, summary));
    json_object_set_new(report, "requests", describe_latencies(summary));
    json_object_set_new(report, "unfinished_requests", json_count(summary->unfinished_requests));
    json_object_set_new(report, "unmatched_request_events",
                        json_count(summary->unmatched_request_events));
    json_object_set_new(report, "in_flight", describe_flights(summary));
    paths_add_json(report, summary);
    stacks_add_json(report, summary);
    json_object_set_new(report, "job", report_job_json(summary));
    if (summary->options.division == DIVIDE_BY_PROCESS)
        json_object_set_new(report, "process_tree", report_process_tree_json(summary));
    if (summary->options.division == DIVIDE_BY_PROGRAM)
        json_object_set_new(report, "programs", report_programs_json(summary));
    return report;
}

json_t *report_object(const struct summary *summary)
{
    json_t *report = describe_report(summary);

    json_fill_lists();
    return report;
}

void report_json(const struct summary *summary, const struct screen *screen)
{
    json_print(describe_report(summary), screen->stream);
}
