/* The data of the web page, and the files that it is put into. */
#include "tools/page/page.h"

#include "tools/analysis/activity.h"
#include "tools/render/heading.h"
#include "tools/render/report.h"

/* From embedded.S. */
extern const char page_html[], page_style[], page_script[];

/* Of all the time. Narrower frames would not show even after zooming in a hundred times. */
#define NARROWEST_FRAME 1e-5

enum {
    MOST_THREADS = 512,
    MOST_STACKS = 1000, /* and locks, in the tables */
    BUSY_STEPS = 100,
};

struct page {
    const struct summary *summary;
    json_t *data;
    json_t *threads;
    json_t *names;
    GHashTable *name_indexes;
    uint64_t threads_left_out;
};

static json_int_t index_of_name(struct page *page, const char *name)
{
    void *index;

    if (!g_hash_table_lookup_extended(page->name_indexes, name, NULL, &index)) {
        index = GSIZE_TO_POINTER(json_array_size(page->names));
        g_hash_table_insert(page->name_indexes, g_strdup(name), index);
        json_array_append_new(page->names, json_text(name));
    }
    return (json_int_t)GPOINTER_TO_SIZE(index);
}

static json_t *describe_histogram(const struct totals *totals)
{
    g_autoptr(GArray) bars = histogram_bars(totals);
    json_t *array = bars == NULL ? json_null() : json_array();

    for (unsigned i = 0; bars != NULL && i < bars->len; i++) {
        const struct bar *bar = &g_array_index(bars, struct bar, i);

        json_array_append_new(array, json_pack("[o, o, o]", json_ns(bar->from), json_ns(bar->below),
                                               json_count(bar->count)));
    }
    return array;
}

static json_t *describe_frames(struct page *page, const struct profile *profile)
{
    json_t *frames = json_array();

    if (profile == NULL || profile->paths->len == 1)
        return frames;

    g_autoptr(GArray) rows =
        view_of(profile, VIEW_TREE, profile_root(profile)->total.ns * NARROWEST_FRAME).rows;

    for (unsigned i = 0; i < rows->len; i++) {
        const struct view_row *row = &g_array_index(rows, struct view_row, i);
        const struct function *function = row->place->function;
        g_autofree char *name = function_name(function);

        json_array_append_new(
            frames,
            json_pack(
                "[i, I, I, b, o, o, o]", row->depth, index_of_name(page, name),
                index_of_name(page, function->module), function->kind == FUNCTION_SITE,
                json_ns(row->total.ns), json_ns(row->own.ns),
                json_count(profile->measure == MEASURE_CALLS ? row->own.count : row->total.count)));
    }
    return frames;
}

/* The flame graphs of the heap and of locks. Each starts with the metric that tells most. */
static json_t *describe_stack_graphs(struct page *page, const struct section *section)
{
    json_t *graphs = json_array();

    for (enum measure measure = MEASURE_HEAP; measure < MEASURE_COUNT; measure++) {
        const GArray *rows = section_stack_rows(section, measure);
        size_t first = json_array_size(graphs);

        for (enum stack_metric metric = 0; rows != NULL && metric < NAMED_METRICS; metric++) {
            if (stack_metrics[metric].measure != measure)
                continue;

            struct profile *profile = stack_rows_profile(rows, metric);
            bool is_first = metric == summary_stack_metric(page->summary, measure);

            json_array_insert_new(graphs, is_first ? first : json_array_size(graphs),
                                  json_pack("{s:s, s:s, s:s, s:o}", "measure",
                                            measure_names[measure], "name", profile->metric->name,
                                            "unit", profile->metric->unit, "frames",
                                            describe_frames(page, profile)));
            profile_free(profile);
        }
    }
    return graphs;
}

/* What the tables' rows do not tell, since there may be too many for all to be there. */
static json_t *describe_stack_totals(const struct section *section)
{
    const struct locks *locks = section->locks;

    return json_pack("{s:i, s:o, s:o}", "most_rows", MOST_STACKS, "locks",
                     json_count(locks != NULL ? locks->selected->len : 0), "wait_ns",
                     json_ns(locks != NULL ? locks->totals.of[METRIC_WAIT] : UNKNOWN_NS));
}

struct page *page_new(const struct summary *summary)
{
    const struct section *section = summary->sections->pdata[0];
    g_autofree char *clocks = alignment_describe(summary->alignment);
    struct page *page = g_new(struct page, 1);

    *page = (struct page){summary,
                          report_object(summary, MOST_STACKS),
                          json_array(),
                          json_array(),
                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                          0};
    for (unsigned i = 0; i < section->rows->len; i++)
        json_object_set_new(
            json_array_get(json_object_get(page->data, "sites"), i), "histogram",
            describe_histogram(&((const struct row *)section->rows->pdata[i])->totals));
    for (unsigned i = 0; i < summary->metrics->len; i++)
        json_object_set_new(
            json_array_get(json_object_get(page->data, "metrics"), i), "frames",
            describe_frames(page, section_metric_profile(section, summary->metrics->pdata[i])));
    json_object_set_new(page->data, "stack_graphs", describe_stack_graphs(page, section));
    json_object_set_new(page->data, "stack_totals", describe_stack_totals(section));
    json_object_update_new(
        page->data,
        json_pack("{s:o, s:o, s:o, s:o, s:b, s:o, s:o}", "calls",
                  describe_frames(page, section->profiles[MEASURE_CALLS]), "samples",
                  describe_frames(page, section->profiles[MEASURE_SAMPLES]), "span_ns",
                  json_ns(summary->alignment->end_ns), "clocks", json_known_text(clocks ?: ""),
                  "lacks_paths", summary->has_partial_tree, "threads", page->threads, "names",
                  page->names));
    return page;
}

/* For each step, how busy the thread was and the index of the site's name. */
static json_t *describe_activity(struct page *page, struct trace *trace,
                                 const struct thread *thread, const bool *is_selected,
                                 double start_ns)
{
    struct activity_bin bins[ACTIVITY_BINS] = {0};
    double span_ns = fmax(page->summary->alignment->end_ns, 1);
    json_t *array = json_array();

    activity_of_thread(trace, thread, is_selected, start_ns, span_ns, bins);
    for (const struct activity_bin *bin = bins; bin < bins + ACTIVITY_BINS; bin++) {
        g_autofree char *name =
            bin->site == NULL ? NULL : g_strconcat(bin->site->domain, ":", bin->site->name, NULL);
        double busy = ceil(fmin(bin->busy_ns * ACTIVITY_BINS / span_ns, 1) * BUSY_STEPS);

        json_array_append_new(
            array, name == NULL ? json_integer(0)
                                : json_pack("[i, I]", (int)busy, index_of_name(page, name)));
    }
    return array;
}

static bool is_full(const struct page *page)
{
    return json_array_size(page->threads) == MOST_THREADS;
}

void page_add_threads(struct page *page, struct trace *trace, unsigned index)
{
    const struct selection *selection = &page->summary->options.selection;
    g_autofree bool *is_selected = selection_sites(selection, trace);
    g_autoptr(GPtrArray) threads = selection_threads(selection, trace);
    g_autofree char *process = process_label(&trace->process);
    double start_ns = page->summary->alignment->starts_ns[index];

    for (unsigned i = 0; i < threads->len; i++) {
        const struct thread *thread = threads->pdata[i];
        bool has_events = trace->has_events && thread->event_bound > 0;

        page->threads_left_out += is_full(page);
        if (is_full(page))
            continue;
        json_array_append_new(
            page->threads,
            json_pack("{s:o, s:i, s:o, s:o, s:o, s:o, s:o, s:o}", "process", json_text(process),
                      "rank", trace->process.rank, "name", json_text(thread->name), "tid",
                      json_count(thread->tid), "start_ns", json_ns(start_ns + thread->start_ns),
                      "end_ns", json_ns(start_ns + thread->end_ns), "known_from_ns",
                      json_ns(start_ns + (has_events ? thread->first_event_ns : thread->end_ns)),
                      "bins",
                      has_events ? describe_activity(page, trace, thread, is_selected, start_ns)
                                 : json_null()));
    }
}

/* No name can then end the script element, or open a comment in it. */
static int write_data(const char *json, size_t size, void *stream)
{
    for (size_t i = 0; i < size; i++) {
        if (json[i] == '<')
            fputs("\\u003c", stream);
        else
            fputc_unlocked(json[i], stream);
    }
    return 0;
}

void page_write(struct page *page, FILE *stream)
{
    enum {
        BEFORE_STYLE,
        BEFORE_DATA,
        BEFORE_SCRIPT,
        AFTER_SCRIPT
    };
    g_auto(GStrv) pieces = g_regex_split_simple("@(?:STYLE|DATA|SCRIPT)@", page_html, 0, 0);

    json_object_set_new(page->data, "threads_left_out", json_count(page->threads_left_out));
    fprintf(stream, "%s%s%s", pieces[BEFORE_STYLE], page_style, pieces[BEFORE_DATA]);
    json_dump_callback(page->data, write_data, stream, JSON_COMPACT | JSON_OUR_PRECISION);
    fprintf(stream, "%s%s%s", pieces[BEFORE_SCRIPT], page_script, pieces[AFTER_SCRIPT]);
    json_decref(page->data);
    g_hash_table_unref(page->name_indexes);
    g_free(page);
}
