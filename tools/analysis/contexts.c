/* A thread's calling contexts, from wherever its trace has them. */
#include "tools/analysis/contexts.h"

#include "tools/analysis/overhead.h"
#include "tools/analysis/pairing.h"
#include "tools/analysis/phase.h"
#include "tools/analysis/totals.h"

struct open_call {
    uint64_t begin_index;
    unsigned context;
};

struct builder {
    const struct metric *metric; /* or NULL for time */
    GArray *contexts;
    GHashTable *children; /* by parent and site */
    GArray *open;
    struct cost *placed; /* by site number, with their own time */
};

static unsigned child_of(struct builder *builder, unsigned parent, const struct site *site)
{
    void *key = (void *)((uint64_t)site->number * G_MAXUINT32 + parent);
    unsigned child = GPOINTER_TO_UINT(g_hash_table_lookup(builder->children, key));

    if (child == 0) {
        child = builder->contexts->len;
        g_array_append_vals(builder->contexts, &(struct context){.parent = parent, .site = site},
                            1);
        g_hash_table_insert(builder->children, key, GUINT_TO_POINTER(child));
    }
    return child;
}

static const struct open_call *innermost(const struct builder *builder)
{
    return &g_array_index(builder->open, struct open_call, builder->open->len - 1);
}

static struct cost cost_in(const metric_values *values, const struct metric *metric)
{
    const struct metric_value *value = values_find(values, metric);

    return value == NULL ? (struct cost){0}
                         : (struct cost){.count = value->count, .ns = (double)value->value};
}

static void begin(struct builder *builder, const struct step *step)
{
    if (builder->open->len > CT_MAX_FRAMES)
        return;

    struct open_call call = {step->index,
                             child_of(builder, innermost(builder)->context, step->event.site)};

    g_array_append_val(builder->open, call);
}

/* A call that ends out of stack order goes to the top. One that is too deep stays in its caller. */
static void end(struct builder *builder, const struct trace *trace, const struct step *step)
{
    unsigned context = step->is_nested ? 0 : child_of(builder, 0, step->event.site);

    while (step->is_nested && builder->open->len > 1 &&
           innermost(builder)->begin_index >= step->begin_index) {
        context =
            innermost(builder)->begin_index == step->begin_index ? innermost(builder)->context : 0;
        g_array_set_size(builder->open, builder->open->len - 1);
    }
    if (!trace_covers(trace, step->event.time_ns) ||
        (builder->metric == NULL && (isnan(step->duration_ns) || step->event.kind == EVENT_LEFT)))
        return;

    double cost_ns =
        trace->is_corrected ? step->event.site->inside_ns + step->callees.self_cost_ns : 0;
    struct cost own = builder->metric == NULL
                          ? (struct cost){.count = 1, .ns = step->self_ns - cost_ns}
                          : cost_in(step->metrics, builder->metric);

    cost_add(&builder->placed[step->event.site->number], &own);
    if (context == 0) {
        context = innermost(builder)->context;
        own.count = builder->metric == NULL ? 0 : own.count;
    }
    cost_add(&g_array_index(builder->contexts, struct context, context).cost, &own);
}

static void follow_events(struct builder *builder, struct trace *trace, const struct thread *thread)
{
    struct pairing *pairing = pairing_new(trace, thread);

    for (const struct step *step; (step = pairing_next(pairing)) != NULL;) {
        if (step->event.kind == EVENT_BEGIN)
            begin(builder, step);
        else if (step->event.kind == EVENT_END || step->event.kind == EVENT_LEFT)
            end(builder, trace, step);
        else if (step->event.kind == EVENT_GAP || step->event.kind == EVENT_NEW_THREAD)
            g_array_set_size(builder->open, 1);
    }
    pairing_free(pairing);
    for (unsigned i = 0; builder->metric == NULL && i < builder->contexts->len; i++) {
        struct cost *cost = &g_array_index(builder->contexts, struct context, i).cost;

        cost->ns = fmax(cost->ns, 0);
    }
}

/* What of @totals has no path yet. Its count is 0 if that is nothing. */
static struct cost rest_of(const struct builder *builder, const struct trace *trace,
                           const struct totals *totals)
{
    const struct cost *placed = &builder->placed[totals->site->number];
    struct cost all = {.count = totals->count, .ns = totals->self_ns};

    if (builder->metric != NULL)
        all = cost_in(totals->metrics, builder->metric);
    else if (isnan(all.ns) && !trace->has_events)
        all.ns = totals->total_ns;
    if (all.count <= placed->count || isnan(all.ns))
        return (struct cost){0};
    return (struct cost){.count = all.count - placed->count,
                         .ns = builder->metric != NULL ? all.ns - placed->ns
                                                       : fdim(all.ns, placed->ns)};
}

/* So that each site has the time that the report gives it. UCX's totals have no self time. */
static void add_pathless(struct builder *builder, struct trace *trace, const struct thread *thread)
{
    g_autoptr(GArray) all = totals_of_thread(trace, thread);
    bool has_paths = trace->has_events || trace->has_tree;
    unsigned parent = has_paths ? builder->contexts->len : 0;

    if (has_paths)
        g_array_append_vals(builder->contexts, &(struct context){.is_pathless = true}, 1);
    for (unsigned i = 0; i < all->len; i++) {
        const struct totals *totals = &g_array_index(all, struct totals, i);
        struct context context = {
            .parent = parent, .site = totals->site, .cost = rest_of(builder, trace, totals)};

        if (context.cost.count > 0)
            g_array_append_val(builder->contexts, context);
    }
}

static GArray *contexts_without_tree(struct trace *trace, const struct thread *thread,
                                     const struct metric *metric)
{
    g_autoptr(GHashTable) children = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) open = g_array_new(FALSE, TRUE, sizeof(struct open_call));
    g_autofree struct cost *placed = g_new0(struct cost, trace->sites->len + 1);
    struct builder builder = {metric, contexts_new(), children, g_array_set_size(open, 1), placed};

    if (trace->has_events)
        follow_events(&builder, trace, thread);
    if (trace->has_totals && (trace_lacks_some_paths(trace) || metric != NULL))
        add_pathless(&builder, trace, thread);
    return builder.contexts;
}

bool trace_lacks_some_paths(const struct trace *trace)
{
    return !trace->has_tree &&
           (trace->has_events ? losses_break_events(&trace->losses) : trace->has_totals);
}

bool trace_has_contexts(const struct trace *trace, enum measure measure)
{
    return measure == MEASURE_SAMPLES
               ? trace->sampling.rate != 0 || sampling_first_event(&trace->sampling) >= 0
               : trace->has_tree || trace->has_events;
}

GArray *contexts_of_thread(struct trace *trace, const struct thread *thread, enum measure measure)
{
    if (measure == MEASURE_CALLS && !trace->has_tree)
        return contexts_without_tree(trace, thread, NULL);
    if (!trace_has_contexts(trace, measure))
        return contexts_new();
    if (trace->is_narrowed)
        return phase_samples(trace, thread);

    GArray *contexts = trace->format->read_contexts(trace, thread, measure);

    if (measure == MEASURE_CALLS && trace->is_corrected)
        contexts_correct(contexts);
    return contexts;
}

void contexts_weigh_by_event(GArray *contexts, enum ct_sample_event event)
{
    for (unsigned i = 0; i < contexts->len; i++) {
        struct cost *cost = &g_array_index(contexts, struct context, i).cost;

        cost->ns = cost->events[event];
        cost->waiting_ns = 0;
    }
}

/* Marks and calls that never ended have values too, and no path. */
GArray *contexts_of_metric(struct trace *trace, const struct thread *thread,
                           const struct metric *metric)
{
    if (!trace->has_tree)
        return contexts_without_tree(trace, thread, metric);

    g_autofree struct cost *placed = g_new0(struct cost, trace->sites->len + 1);
    struct builder builder = {.metric = metric,
                              .contexts =
                                  trace->format->read_contexts(trace, thread, MEASURE_CALLS),
                              .placed = placed};

    trace->format->read_metric(trace, thread, metric, builder.contexts);
    for (unsigned i = 0; i < builder.contexts->len; i++) {
        const struct context *context = &g_array_index(builder.contexts, struct context, i);

        if (context->site != NULL)
            cost_add(&placed[context->site->number], &context->cost);
    }
    add_pathless(&builder, trace, thread);
    return builder.contexts;
}
