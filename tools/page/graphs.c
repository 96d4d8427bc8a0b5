/* The page's flame graphs: one for each metric, with the mean of each side's runs. */
#include "tools/page/tree.h"
#include "tools/render/text.h"

enum {
    MOST_FRAMES = 200000, /* of one profile */
};

struct graph {
    struct page *page;
    struct tree *tree;
    GArray *costs;     /* of each node */
    uint64_t left_out; /* frames */
    bool is_of_metric;
    enum side side; /* these three are about the profile that is being added */
    double weight;
    double least;
};

struct node_cost {
    double own[SIDES];
    double count;
    double waiting_ns;
};

/* What tells a graph from the others. With neither metric, it is of time. */
struct source {
    enum measure measure;
    const struct metric *metric;
    int stack_metric; /* or -1 */
};

static void charge(struct graph *graph, unsigned node, const struct cost *cost, bool is_counted)
{
    struct node_cost *sum = &g_array_index(graph->costs, struct node_cost, node);

    sum->own[graph->side] += cost->ns * graph->weight;
    if (graph->side == AFTER) {
        sum->count += is_counted ? (double)cost->count * graph->weight : 0;
        sum->waiting_ns += cost->waiting_ns * graph->weight;
    }
}

/* It recurses no deeper than DEEPEST_PATH. */
static void add_path(struct graph *graph, const struct path *path, unsigned node)
{
    g_array_set_size(graph->costs, tree_size(graph->tree));
    charge(graph, node, &path->own, true);
    for (const struct path *child = path->first_child; child != NULL; child = child->next_sibling) {
        /* The samples of one event make frames that have nothing of another. */
        bool is_empty = child->total.ns == 0 && (graph->is_of_metric || child->total.count == 0);

        if (is_empty || fabs(child->total.ns) < graph->least)
            charge(graph, node, &child->total, false);
        else
            add_path(graph, child,
                     tree_descend(graph->tree, node, page_function(graph->page, child->place)));
    }
}

static void add_profile(struct graph *graph, const struct profile *profile)
{
    const struct path *const *paths = (const struct path *const *)profile->paths->pdata;
    unsigned count = profile->paths->len;
    struct histogram widths = {0};

    for (unsigned i = 0; count > MOST_FRAMES && i < count; i++)
        histogram_add(&widths, fabs(paths[i]->total.ns), 1);
    graph->least = least_to_keep(&widths, MOST_FRAMES);
    histogram_clear(&widths);
    for (unsigned i = 1; i < count; i++)
        graph->left_out += fabs(paths[i]->total.ns) < graph->least;
    add_path(graph, paths[0], 0);
}

static void add_section(struct graph *graph, const struct section *section,
                        const struct source *source)
{
    if (source->stack_metric < 0) {
        const struct profile *profile = source->metric != NULL
                                            ? section_metric_profile(section, source->metric)
                                            : section->profiles[source->measure];

        if (profile != NULL)
            add_profile(graph, profile);
    } else if (section_stack_rows(section, source->measure) != NULL) {
        struct profile *profile =
            stack_rows_profile(section_stack_rows(section, source->measure), source->stack_metric);

        add_profile(graph, profile);
        profile_free(profile);
    }
}

static void write_costs(const struct graph *graph, json_t *object)
{
    struct table *table = page_add_table(graph->page, object, "costs", "own before count waiting");

    for (unsigned i = 0; i < graph->costs->len; i++) {
        const struct node_cost *cost = &g_array_index(graph->costs, struct node_cost, i);

        table_add(table, cost->own[AFTER]);
        table_add(table, cost->own[BEFORE]);
        table_add(table, cost->count);
        table_add(table, cost->waiting_ns);
    }
}

static void add_graph(struct page *page, const struct summary *const summaries[SIDES],
                      struct source source)
{
    const char *name = source.metric != NULL ? source.metric->name : measure_names[source.measure];
    json_t *object = json_pack("{s:s, s:s, s:s, s:b}", "measure", measure_names[source.measure],
                               "name", name, "unit", source.metric ? source.metric->unit : "ns",
                               "is_time", source.metric == NULL);
    g_autoptr(GArray) costs = g_array_new(FALSE, TRUE, sizeof(struct node_cost));
    struct graph graph = {.page = page, .tree = tree_new(page, object), .costs = costs};

    graph.is_of_metric = source.metric != NULL;
    for (graph.side = BEFORE; graph.side < SIDES; graph.side++) {
        const struct summary *summary = summaries[graph.side];

        for (unsigned i = 0; summary != NULL && i < summary->sections->len; i++) {
            graph.weight = 1.0 / summary->sections->len;
            add_section(&graph, summary->sections->pdata[i], &source);
        }
    }
    write_costs(&graph, object);
    if (tree_size(graph.tree) > 1)
        json_array_append(json_object_get(page->data, "graphs"), object);
    json_decref(object);
    tree_free(graph.tree);

    g_autofree char *left_out = text_count(graph.left_out);

    if (graph.left_out > 0)
        page_note(page,
                  "The graph of '%s' lacks its %s narrowest frames; they count for their callers.",
                  name, left_out);
}

/* The metric that tells most is first. */
static void add_stack_graphs(struct page *page, const struct summary *const summaries[SIDES],
                             enum measure measure)
{
    int first = (int)summary_stack_metric(summaries[AFTER], measure);

    add_graph(page, summaries, (struct source){measure, &stack_metrics[first].metric, first});
    for (int i = 0; i < NAMED_METRICS; i++) {
        if (i != first && stack_metrics[i].measure == measure)
            add_graph(page, summaries, (struct source){measure, &stack_metrics[i].metric, i});
    }
}

static void add_sample_graphs(struct page *page, const struct summary *const summaries[SIDES])
{
    const struct sampling *after = &summaries[AFTER]->sampling;
    const struct sampling *before =
        summaries[BEFORE] != NULL ? &summaries[BEFORE]->sampling : after;

    if (before->rate != 0 && after->rate != 0)
        add_graph(page, summaries, (struct source){MEASURE_SAMPLES, NULL, -1});
    for (int i = 0; i < CT_SAMPLE_EVENTS; i++) {
        if (before->event_periods[i] != 0 && after->event_periods[i] != 0)
            add_graph(page, summaries, (struct source){MEASURE_SAMPLES, &event_metrics[i], -1});
    }
}

static void add_call_graphs(struct page *page, const struct summary *const summaries[SIDES])
{
    const GPtrArray *metrics = summaries[AFTER]->metrics;

    add_graph(page, summaries, (struct source){MEASURE_CALLS, NULL, -1});
    for (unsigned i = 0; i < metrics->len; i++) {
        if (summaries[BEFORE] == NULL ||
            g_ptr_array_find(summaries[BEFORE]->metrics, metrics->pdata[i], NULL))
            add_graph(page, summaries, (struct source){MEASURE_CALLS, metrics->pdata[i], -1});
    }
}

void page_add_graphs(struct page *page, const struct summary *before, const struct summary *after)
{
    const struct summary *const summaries[SIDES] = {before, after};
    bool has[MEASURE_COUNT];

    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        has[measure] = after->has_paths[measure] && (before == NULL || before->has_paths[measure]);
    json_object_set_new(page->data, "graphs", json_array());
    if (has[MEASURE_SAMPLES])
        add_sample_graphs(page, summaries);
    if (has[MEASURE_CALLS])
        add_call_graphs(page, summaries);
    for (enum measure measure = THREAD_MEASURES; measure < MEASURE_COUNT; measure++) {
        if (has[measure])
            add_stack_graphs(page, summaries, measure);
    }
}

double least_to_keep(const struct histogram *sizes, uint64_t most)
{
    /* Just past the bucket that the percentile is the middle of, so that no tie is kept. */
    const double past_bucket = 1 + 1.0 / HISTOGRAM_COLUMNS;

    if (sizes->count <= most)
        return 0;
    return fmax(histogram_percentile(sizes, 100 - 100.0 * (double)most / (double)sizes->count), 1) *
           past_bucket;
}
