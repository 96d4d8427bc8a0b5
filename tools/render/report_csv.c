/* A report as CSV (RFC 4180). */
#include "tools/render/csv.h"
#include "tools/render/figures.h"
#include "tools/render/paths.h"
#include "tools/render/report.h"
#include "tools/render/stacks_csv.h"
#include "tools/render/text.h"

#include <inttypes.h>

/* What a row has for the last columns. Each may be NULL. */
struct row_end {
    const struct totals *totals;
    const struct group *group;
    const struct stack_entry *stack;
    const struct cost *samples;
};

static void print_names(FILE *stream, const char *domain, const char *name)
{
    csv_print_text(stream, domain);
    fputc(',', stream);
    csv_print_text(stream, name);
}

static void print_place(FILE *stream, const char *file, unsigned line,
                        const struct thread_label *label)
{
    fputc(',', stream);
    csv_print_text(stream, file);
    csv_print_number(stream, "%.0f", line != 0 ? (double)line : NAN);
    csv_print_number(stream, "%.0f", label->process != NULL ? (double)label->process->pid : NAN);
    csv_print_number(stream, "%.0f", label->number != 0 ? (double)label->tid : NAN);
}

static void print_figures(FILE *stream, const struct summary *summary, const struct totals *totals)
{
    bool is_counter = totals->spread != NULL && totals->site->kind == CALLTAP_KIND_COUNTER;

    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        csv_print_number(stream, "%.16g", figure_of(totals, figure));
    csv_print_number(stream, "%.16g", is_counter ? totals->spread->last : NAN);
    for (unsigned i = 0; i < summary->metrics->len; i++) {
        const struct metric_value *value = values_find(totals->metrics, summary->metrics->pdata[i]);

        fputc(',', stream);
        if (value != NULL)
            fprintf(stream, "%" PRId64, value->value);
    }
}

static void print_keys(FILE *stream, const struct summary *summary, const struct group *group)
{
    g_auto(GStrv) texts = key_texts(summary, group);

    for (char **text = texts; *text != NULL; text++) {
        fputc(',', stream);
        csv_print_text(stream, *text);
    }
}

static bool has_estimates(const struct summary *summary)
{
    return summary->options.view == VIEW_FLAT && summary->overhead.untimed_calls > 0;
}

/* @totals may be NULL. */
static void print_errors(FILE *stream, const struct totals *totals)
{
    bool is_timed = totals != NULL && site_has_duration(totals->site);

    csv_print_number(stream, "%.0f",
                     is_timed ? (double)(totals->count - totals->untimed_count) : NAN);
    csv_print_number(stream, "%.1f", is_timed ? totals_error_ns(totals, TIME_TOTAL) : NAN);
    csv_print_number(stream, "%.1f", is_timed ? totals_error_ns(totals, TIME_SELF) : NAN);
}

/* What depends on the recording comes last, so that every other column has a fixed place. */
static void end_row(FILE *stream, const struct summary *summary, const struct thread_label *label,
                    const struct row_end *end)
{
    if (summary->options.view == VIEW_FLAT) {
        print_figures(stream, summary, end->totals ?: &(struct totals){0});
        print_keys(stream, summary, end->group);
    }
    stacks_csv_print_cells(stream, summary, end->stack);
    for (int event = 0; event < CT_SAMPLE_EVENTS; event++) {
        if (summary->sampling.event_periods[event] != 0)
            csv_print_number(stream, "%.0f",
                             end->samples != NULL ? end->samples->events[event] : NAN);
    }
    if (has_estimates(summary))
        print_errors(stream, end->totals);
    if (label->program != NULL) {
        fputc(',', stream);
        csv_print_text(stream, label->program);
    }
    fputc('\n', stream);
}

static void print_times(FILE *stream, const struct totals *totals, const char *kind)
{
    print_names(stream, totals->site->domain, totals->site->name);
    fprintf(stream, ",%s,%" G_GUINT64_FORMAT, kind, totals->count);
    for (unsigned i = 0; i < TIME_COUNT; i++)
        csv_print_number(stream, "%.1f", totals_time_ns(totals, i));
}

static void print_groups(FILE *stream, const struct summary *summary, const struct section *section)
{
    for (unsigned i = 0; i < MIN(section->groups->len, summary->options.top ?: G_MAXUINT); i++) {
        const struct group *group = section->groups->pdata[i];

        print_times(stream, &group->totals, "group");
        fputc(',', stream);
        print_place(stream, group->totals.site->file, group->totals.site->line, &section->label);
        end_row(stream, summary, &section->label,
                &(struct row_end){.totals = &group->totals, .group = group});
    }
}

static void print_row(FILE *stream, const struct thread_label *label, const struct row *row)
{
    const struct site *site = row->totals.site;

    print_times(stream, &row->totals, site_kind_name(site));
    csv_print_number(stream, "%.3f", row_percent(row));

    const struct place *caller =
        row->calling_places == NULL
            ? NULL
            : g_array_index(row->calling_places, struct calling_place, 0).place;

    print_place(stream, caller != NULL ? caller->file : site->file,
                caller != NULL ? caller->line : site->line, label);
}

/* In the columns of sites. */
static void print_function(FILE *stream, const struct thread_label *label,
                           const struct view_row *row, bool has_times)
{
    print_names(stream, row->place->function->module, row->place->function->name);
    fprintf(stream, ",sampled,%" G_GUINT64_FORMAT, row->own.count);
    csv_print_number(stream, "%.1f", has_times ? row->total.ns : NAN);
    csv_print_number(stream, "%.1f", has_times ? row->own.ns : NAN);
    for (unsigned i = TIME_MEAN; i <= TIME_COUNT; i++)
        fputc(',', stream);
    print_place(stream, row->place->file, row->place->line, label);
}

static void print_path(FILE *stream, const struct thread_label *label, const struct view_row *row,
                       enum measure measure)
{
    const struct function *function = row->place->function;

    fprintf(stream, "%s,%u,", measure_names[measure], row->depth);
    print_names(stream, function->module, function->name);
    fputc(',', stream);
    csv_print_text(stream, function_kind_name(function));
    fprintf(stream, ",%" G_GUINT64_FORMAT ",%" G_GUINT64_FORMAT ",%.1f,%.1f,%.1f", row->total.count,
            row->own.count, row->total.ns, row->own.ns, row->total.waiting_ns);
    print_place(stream, row->place->file, row->place->line, label);
}

static void print_profile(FILE *stream, const struct summary *summary,
                          const struct section *section, enum measure measure)
{
    g_autoptr(GArray) rows = summary_view(summary, section->profiles[measure]).rows;
    const struct stack_entry entry = {
        .metric = section->profiles[measure]->metric,
        .is_estimate = measure == MEASURE_HEAP && section->heap->sample_bytes != 0,
    };

    for (unsigned i = 0; i < rows->len; i++) {
        const struct view_row *row = &g_array_index(rows, struct view_row, i);

        if (summary->options.view == VIEW_FLAT)
            print_function(stream, &section->label, row, entry.metric == NULL);
        else
            print_path(stream, &section->label, row, measure);
        end_row(stream, summary, &section->label,
                &(struct row_end){.stack = &entry,
                                  .samples = measure == MEASURE_SAMPLES ? &row->own : NULL});
    }
}

static void print_stack_entries(FILE *stream, const struct summary *summary,
                                const struct section *section)
{
    g_autoptr(GArray) entries = stacks_csv_entries(summary, section);

    for (unsigned i = 0; i < entries->len; i++) {
        const struct stack_entry *entry = &g_array_index(entries, struct stack_entry, i);
        const struct place *place = entry->place;

        print_names(stream, place != NULL ? place->function->module : "", entry->name);
        fprintf(stream, ",%s", entry->kind);
        csv_print_number(stream, "%.0f", entry->count);
        for (unsigned j = 0; j <= TIME_COUNT; j++)
            fputc(',', stream);
        print_place(stream, place != NULL ? place->file : "", place != NULL ? place->line : 0,
                    &(struct thread_label){.process = entry->process});
        end_row(stream, summary, &section->label, &(struct row_end){.stack = entry});
    }
}

static void print_last_titles(FILE *stream, const struct summary *summary)
{
    g_auto(GStrv) keys = key_names(summary);

    fputs(",errors,bytes,sum,value", stream);
    for (unsigned i = 0; i < summary->metrics->len; i++)
        fprintf(stream, ",metric:%s", ((const struct metric *)summary->metrics->pdata[i])->name);
    for (char **key = keys; *key != NULL; key++) {
        g_autofree char *title = g_strconcat("key:", *key, NULL);

        fputc(',', stream);
        csv_print_text(stream, title);
    }
}

static void print_titles(FILE *stream, const struct summary *summary)
{
    const char *cost = summary->options.metric != NULL || summary->weighing_event != NULL ||
                               stacks_csv_has_paths(summary)
                           ? "value"
                           : "ns";

    if (summary->options.view == VIEW_FLAT) {
        fputs("domain,name,kind,count", stream);
        for (unsigned i = 0; i < TIME_COUNT; i++)
            fprintf(stream, ",%s", time_names[i]);
        fputs(",thread_percent", stream);
    } else {
        fprintf(stream,
                "measure,depth,module,name,kind,total_count,self_count,total_%s,self_%s,waiting_ns",
                cost, cost);
    }
    fputs(",file,line,pid,tid", stream);
    if (summary->options.view == VIEW_FLAT)
        print_last_titles(stream, summary);
    stacks_csv_print_titles(stream, summary);
    for (int event = 0; event < CT_SAMPLE_EVENTS; event++) {
        if (summary->sampling.event_periods[event] != 0)
            fprintf(stream, ",event:%s", event_metrics[event].name);
    }
    if (has_estimates(summary))
        fputs(",timed_count,total_error_ns,self_error_ns", stream);
    fputs(summary->options.division == DIVIDE_BY_PROGRAM ? ",program\n" : "\n", stream);
}

void report_csv(const struct summary *summary, const struct screen *screen)
{
    enum measure end = stacks_csv_has_paths(summary) ? MEASURE_COUNT : THREAD_MEASURES;

    print_titles(screen->stream, summary);
    for (unsigned i = 0; i < summary->sections->len; i++) {
        const struct section *section = summary->sections->pdata[i];

        for (unsigned j = 0; summary->options.view == VIEW_FLAT && j < section->rows->len; j++) {
            const struct row *row = section->rows->pdata[j];

            print_row(screen->stream, &section->label, row);
            end_row(screen->stream, summary, &section->label,
                    &(struct row_end){.totals = &row->totals});
        }
        if (summary->options.view == VIEW_FLAT)
            print_groups(screen->stream, summary, section);
        for (enum measure measure = 0; measure < end; measure++) {
            if (section_has_paths(section, measure))
                print_profile(screen->stream, summary, section, measure);
        }
        if (summary->options.view == VIEW_FLAT)
            print_stack_entries(screen->stream, summary, section);
    }
}
