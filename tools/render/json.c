/* Users' text and our numbers as JSON values. */
#include "tools/render/json.h"

#include "tools/analysis/notes.h"
#include "tools/render/figures.h"
#include "tools/render/text.h"

json_t *json_text(const char *bytes)
{
    g_autofree char *valid = text_valid(bytes);

    return json_string(valid);
}

json_t *json_known_text(const char *bytes)
{
    return *bytes != '\0' ? json_text(bytes) : json_null();
}

json_t *json_count(uint64_t value)
{
    return json_integer((json_int_t)MIN(value, INT64_MAX));
}

json_t *json_rounded(double number, double parts)
{
    return isfinite(number * parts) ? json_real(round(number * parts) / parts) : json_null();
}

json_t *json_ns(double ns)
{
    return json_rounded(ns, 10);
}

json_t *json_lost_events(const struct losses *losses)
{
    return losses->has_uncounted ? json_null() : json_count(losses_events(losses));
}

json_t *json_texts(const GPtrArray *texts)
{
    json_t *array = json_array();

    for (unsigned i = 0; i < texts->len; i++)
        json_array_append_new(array, json_text(texts->pdata[i]));
    return array;
}

json_t *json_key(const struct group *group)
{
    json_t *key = json_array();

    for (char **part = group->key; *part != NULL; part++)
        json_array_append_new(key, json_text(*part));
    return key;
}

static json_t *describe_list(const char *commas)
{
    g_auto(GStrv) words = commas == NULL ? NULL : g_strsplit(commas, ",", -1);
    json_t *array = words == NULL ? json_null() : json_array();

    for (char **word = words; word != NULL && *word != NULL; word++)
        json_array_append_new(array, json_text(*word));
    return array;
}

static json_t *describe_recording(const struct recording *recording)
{
    g_autofree char *modes = modes_text(recording->modes);

    return json_pack(
        "{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:b}", "modes", describe_list(modes), "filter",
        json_known_text(recording->filter ?: ""), "stacks",
        json_known_text(recording->stacks ?: ""), "wrappers", describe_list(recording->wrappers),
        "clock", json_known_text(recording->clock ?: ""), "where",
        json_known_text(recording->where ?: ""), "group", json_known_text(recording->groups ?: ""),
        "sum", json_known_text(recording->sum ?: ""), "io", recording->has_files);
}

static json_t *describe_process(const struct process *process)
{
    return json_pack("{s:o, s:o, s:o, s:b, s:b, s:b, s:o, s:o, s:o, s:o, s:o*}", "pid",
                     json_count(process->pid), "host", json_text(process->host), "command",
                     json_text(process->command), "complete", process_is_complete(process),
                     "snapshot", process->ending == ENDING_SNAPSHOT, "running",
                     process->ending == ENDING_RUNNING, "rank",
                     process->rank < 0 ? json_null() : json_integer(process->rank), "duration_ns",
                     json_ns(process->duration_ns), "path", json_text(process->path), "recording",
                     describe_recording(&process->recording), "piece",
                     process->piece > 0 ? json_count(process->piece) : NULL);
}

json_t *json_processes(const GPtrArray *processes)
{
    json_t *array = json_array();

    for (unsigned i = 0; i < processes->len; i++)
        json_array_append_new(array, describe_process(processes->pdata[i]));
    return array;
}

json_t *json_metrics(const GPtrArray *metrics)
{
    json_t *array = json_array();

    for (unsigned i = 0; i < metrics->len; i++) {
        const struct metric *metric = metrics->pdata[i];

        json_array_append_new(array,
                              json_pack("{s:s, s:s, s:s}", "name", metric->name, "unit",
                                        metric->unit, "combine", metric_combine_name(metric)));
    }
    return array;
}

json_t *json_metric_values(const metric_values *values)
{
    json_t *object = json_object();

    for (unsigned i = 0; i < values_count(values); i++)
        json_object_set_new(object, values_at(values, i)->metric->name,
                            json_integer(values_at(values, i)->value));
    return object;
}

void json_add_times(json_t *object, const struct totals *totals, enum time_index first)
{
    json_object_set_new(object, "count", json_count(totals->count));
    for (unsigned i = first; i < TIME_COUNT; i++)
        json_object_set_new(object, time_names[i], json_ns(totals_time_ns(totals, i)));
    if (totals->metrics != NULL)
        json_object_set_new(object, "metrics", json_metric_values(totals->metrics));
}

json_t *json_number(double number)
{
    if (!isfinite(number))
        return json_null();
    return number == round(number) && fabs(number) < 0x1p63 ? json_integer((json_int_t)number)
                                                            : json_real(number);
}

void json_add_figures(json_t *object, const struct totals *totals)
{
    bool is_whole = totals->sum.real == 0 && !isnan(figure_of(totals, FIGURE_SUM));

    json_object_set_new(object, "errors",
                        totals->counted & CT_COUNTED_ERRORS ? json_count(totals->errors)
                                                            : json_null());
    json_object_set_new(object, "bytes",
                        totals->counted & CT_COUNTED_BYTES ? json_count(totals->bytes)
                                                           : json_null());
    json_object_set_new(object, "sum",
                        is_whole ? json_integer(totals->sum.whole)
                                 : json_number(figure_of(totals, FIGURE_SUM)));
    if (totals->spread != NULL)
        json_object_set_new(
            object, "values",
            json_pack("{s:o, s:o, s:o, s:o, s:o}", "count", json_count(totals->sum.count), "last",
                      json_number(totals->spread->last), "min", json_number(totals->spread->min),
                      "mean", json_number(sum_mean(&totals->sum)), "max",
                      json_number(totals->spread->max)));
}

void json_add_label(json_t *object, const struct thread_label *label)
{
    if (label->process != NULL)
        json_object_set_new(object, "pid", json_count(label->process->pid));
    if (label->program != NULL)
        json_object_set_new(object, "program", json_text(label->program));
    if (label->number != 0) {
        json_object_set_new(object, "thread", json_count(label->number));
        json_object_set_new(object, "tid", json_count(label->tid));
        json_object_set_new(object, "thread_name", json_text(label->name));
    }
}
