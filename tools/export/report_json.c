/* A report as JSON. */
#include "tools/export/report.h"
#include "tools/export/text.h"

#include <jansson.h>

/* Enough for a tenth of a nanosecond in a day, and few enough to print 0.1 as 0.1. */
#define DIGITS 15

static json_t *text(const char *bytes)
{
    g_autofree char *valid = text_valid(bytes);

    return json_string(valid);
}

static json_t *count(uint64_t value)
{
    return json_integer((json_int_t)MIN(value, INT64_MAX));
}

static json_t *time_ns(double ns)
{
    return isfinite(ns) ? json_real(round(ns * 10) / 10) : json_null();
}

static json_t *describe_process(const struct process *process)
{
    return json_pack("{s:o, s:o, s:o, s:b, s:b, s:o, s:o, s:o}", "pid", count(process->pid), "host",
                     text(process->host), "command", text(process->command), "complete",
                     process->ending == ENDING_COMPLETE, "running",
                     process->ending == ENDING_RUNNING, "rank",
                     process->rank < 0 ? json_null() : json_integer(process->rank), "duration_ns",
                     time_ns(process->duration_ns), "path", text(process->path));
}

static json_t *describe_row(const struct row *row)
{
    const struct site *site = row->totals.site;
    json_t *object = json_object();
    double times[ROW_TIMES];

    json_object_set_new(object, "domain", text(site->domain));
    json_object_set_new(object, "name", text(site->name));
    json_object_set_new(object, "kind", json_string(site_kind_name(site)));
    json_object_set_new(object, "count", count(row->totals.count));
    row_get_times(row, times);
    for (unsigned i = 0; i < ROW_TIMES; i++)
        json_object_set_new(object, row_time_names[i], time_ns(times[i]));
    json_object_set_new(object, "file", *site->file != '\0' ? text(site->file) : json_null());
    json_object_set_new(object, "line", site->line != 0 ? count(site->line) : json_null());
    json_object_set_new(object, "function",
                        *site->function != '\0' ? text(site->function) : json_null());
    return object;
}

void report_json(const struct summary *summary, const struct screen *screen)
{
    json_t *report = json_object();
    json_t *processes = json_array();
    json_t *sites = json_array();

    for (unsigned i = 0; i < summary->processes->len; i++)
        json_array_append_new(processes, describe_process(summary->processes->pdata[i]));
    for (unsigned i = 0; i < summary->rows->len; i++)
        json_array_append_new(sites, describe_row(summary->rows->pdata[i]));
    json_object_set_new(report, "processes", processes);
    json_object_set_new(report, "lost_events", count(summary_lost_events(summary)));
    json_object_set_new(report, "suppressed_calls", count(summary->losses.suppressed_calls));
    json_object_set_new(report, "abandoned_calls", count(summary->losses.abandoned_calls));
    json_object_set_new(report, "lost_sites", count(summary->losses.lost_sites));
    json_object_set_new(report, "sites", sites);
    json_dumpf(report, screen->stream, JSON_INDENT(2) | JSON_REAL_PRECISION(DIGITS));
    fputc('\n', screen->stream);
    json_decref(report);
}
