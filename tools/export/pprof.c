/*
 * pprof's protocol buffer. Messages that follow each other read as one, so each string, location
 * and sample is written as a message of its own as soon as it is known.
 */
#include "tools/export/distinct.h"
#include "tools/export/pprof.pb-c.h"
#include "tools/export/stacks.h"
#include "tools/render/heading.h"
#include "tools/render/stacks.h"
#include "tools/render/text.h"

enum {
    MAPPING_ID = 1,
    MOST_LABELS = 2,
};

struct stack_quantity {
    enum stack_metric metric;
    const char *name;
    const char *unit;
};

/* The first four and the next two have the names and the order of Go's own profiles. */
static const struct stack_quantity stack_quantities[] = {
    {METRIC_ALLOCATIONS, "alloc_objects", "count"},
    {METRIC_ALLOCATED, "alloc_space", "bytes"},
    {METRIC_LIVE_BLOCKS, "inuse_objects", "count"},
    {METRIC_LIVE, "inuse_space", "bytes"},
    {METRIC_CONTENDED, "contentions", "count"},
    {METRIC_WAIT, "delay", "nanoseconds"},
    {METRIC_PEAK, "peak", "bytes"},
    {METRIC_BLAME, "blame", "nanoseconds"},
};

struct writer {
    FILE *stream;
    GHashTable *strings; /* their indexes */
    GHashTable *places;
    GHashTable *process_labels;
    size_t value_count;
    size_t time_count; /* of the values; the events follow those */
    const uint64_t *event_periods;
    size_t first_metric;
    GPtrArray *metrics; /* that are sums, and follow the other values */
    Pprof__Label labels[MOST_LABELS];
    size_t label_count;
};

#define MESSAGE(type, name, ...) \
    (&(Pprof__##type){PROTOBUF_C_MESSAGE_INIT(&pprof__##name##__descriptor), __VA_ARGS__})
#define WRITE_ONE(writer, list, item) \
    write_part(writer, MESSAGE(Profile, profile, .n_##list = 1, .list = (__typeof__(item)[]){item}))

static void write_part(struct writer *writer, const Pprof__Profile *part)
{
    g_autofree uint8_t *bytes = g_malloc(pprof__profile__get_packed_size(part) + 1);

    fwrite(bytes, 1, pprof__profile__pack(part, bytes), writer->stream);
}

static int64_t index_of(struct writer *writer, const char *bytes)
{
    void *index;

    if (!g_hash_table_lookup_extended(writer->strings, bytes, NULL, &index)) {
        g_autofree char *printable = text_printable(bytes);

        index = GUINT_TO_POINTER(g_hash_table_size(writer->strings));
        g_hash_table_insert(writer->strings, g_strdup(bytes), index);
        WRITE_ONE(writer, strings, printable);
    }
    return GPOINTER_TO_UINT(index);
}

/* Each place has a function of its own. pprof joins those with the same name and file. */
static uint64_t location_of(struct writer *writer, const struct place *place)
{
    uint64_t id = place->number + 1;

    if (!g_hash_table_add(writer->places, (void *)place))
        return id;

    g_autofree char *name = function_name(place->function);
    Pprof__Function *function =
        MESSAGE(Function, function, .id = id, .name = index_of(writer, name),
                .file = index_of(writer, place->file));
    Pprof__Line *line = MESSAGE(Line, line, .function = id, .number = place->line);
    Pprof__Location *location =
        MESSAGE(Location, location, .id = id, .mapping = MAPPING_ID, .n_lines = 1, .lines = &line);

    WRITE_ONE(writer, functions, function);
    WRITE_ONE(writer, locations, location);
    return id;
}

static void write_values(struct writer *writer, uint64_t *stack, unsigned depth, int64_t *values)
{
    Pprof__Label *labels[MOST_LABELS] = {&writer->labels[0], &writer->labels[1]};
    Pprof__Sample *sample =
        MESSAGE(Sample, sample, .n_stack = depth, .stack = stack, .n_values = writer->value_count,
                .values = values, .n_labels = writer->label_count, .labels = labels);

    WRITE_ONE(writer, samples, sample);
}

static void write_sample(struct writer *writer, const struct path *path,
                         const struct metric *metric)
{
    g_autofree uint64_t *stack = g_new(uint64_t, path->depth);
    g_autofree int64_t *values = g_new0(int64_t, writer->value_count);
    unsigned depth = 0;
    const double costs[] = {(double)path->own.count, path->own.ns, path->own.waiting_ns};
    unsigned place;

    /* pprof adds up the samples of one stack, so each metric can come in samples of its own. */
    if (g_ptr_array_find(writer->metrics, metric, &place))
        values[writer->first_metric + place] = llround(path->own.ns);
    for (size_t i = 0; metric == NULL && i < MIN(writer->time_count, G_N_ELEMENTS(costs)); i++)
        values[i] = llround(costs[i]);
    place = writer->time_count;
    for (int event = 0; writer->event_periods != NULL && event < CT_SAMPLE_EVENTS; event++) {
        if (writer->event_periods[event] != 0)
            values[place++] = llround(path->own.events[event]);
    }
    for (; path->parent != NULL; path = path->parent)
        stack[depth++] = location_of(writer, path->place);
    write_values(writer, stack, depth, values);
}

static void write_stack_row(struct writer *writer, const struct stack_row *row,
                            enum measure measure)
{
    g_autofree uint64_t *locations = g_new(uint64_t, row->stack->depth);
    int64_t values[G_N_ELEMENTS(stack_quantities)];
    unsigned count = 0;
    unsigned depth = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(stack_quantities); i++) {
        if (stack_metrics[stack_quantities[i].metric].measure == measure)
            values[count++] = llround(row->values.of[stack_quantities[i].metric]);
    }
    for (const struct stack *stack = row->stack; stack != NULL; stack = stack->caller)
        locations[depth++] = location_of(writer, stack->place);
    write_values(writer, locations, depth, values);
}

/* Takes over @given. */
static void add_label(struct writer *writer, const char *key, char *given)
{
    g_autofree char *text = given;

    writer->labels[writer->label_count++] =
        *MESSAGE(Label, label, .key = index_of(writer, key), .text = index_of(writer, text));
}

static void write_paths(struct writer *writer, const struct profile *profile)
{
    for (unsigned i = 1; profile != NULL && i < profile->paths->len; i++) {
        const struct path *path = profile->paths->pdata[i];

        if (cost_exists(&path->own))
            write_sample(writer, path, profile->metric);
    }
}

static void write_section(struct writer *writer, const struct section *section,
                          enum measure measure)
{
    const struct thread_label *label = &section->label;

    writer->label_count = 0;
    if (label->process != NULL)
        add_label(writer, "process",
                  g_strdup(g_hash_table_lookup(writer->process_labels, label->process)));
    if (label->number != 0)
        add_label(writer, "thread", text_thread(label->number, label->tid, label->name));
    if (measure >= THREAD_MEASURES) {
        g_autoptr(GArray) rows = stack_rows_sum(section_stack_rows(section, measure));

        for (unsigned i = 0; i < rows->len; i++)
            write_stack_row(writer, &g_array_index(rows, struct stack_row, i), measure);
        return;
    }
    write_paths(writer, section->profiles[measure]);
    for (unsigned i = 0; i < writer->metrics->len; i++)
        write_paths(writer, section_metric_profile(section, writer->metrics->pdata[i]));
}

static void add_quantity(struct writer *writer, const char *name, const char *unit)
{
    Pprof__Quantity *quantity =
        MESSAGE(Quantity, quantity, .name = index_of(writer, name), .unit = index_of(writer, unit));

    writer->value_count++;
    WRITE_ONE(writer, quantities, quantity);
}

/* pprof knows a quantity by its name alone. */
static void add_metric(struct writer *writer, const struct metric *metric)
{
    bool is_taken = g_strv_contains((const char *[]){"calls", "time", NULL}, metric->name);
    g_autofree char *name = g_strconcat(is_taken ? "metric:" : "", metric->name, NULL);

    if (g_str_equal(metric->unit, "ns"))
        add_quantity(writer, name, "nanoseconds");
    else
        add_quantity(writer, name, *metric->unit != '\0' ? metric->unit : "count");
    g_ptr_array_add(writer->metrics, (void *)metric);
}

/* This and the next return the name of the one that pprof is to show first. */
static const char *add_time_quantities(struct writer *writer, const struct summary *summary,
                                       enum measure measure)
{
    bool is_wall = measure == MEASURE_SAMPLES && summary->sampling.is_wall;
    const char *time = measure == MEASURE_CALLS ? "time" : is_wall ? "wall" : "cpu";

    if (measure == MEASURE_SAMPLES && summary->weighing_event != NULL) {
        time = summary->weighing_event->name;
    } else {
        add_quantity(writer, measure == MEASURE_CALLS ? "calls" : "samples", "count");
        add_quantity(writer, time, "nanoseconds");
        if (is_wall)
            add_quantity(writer, "waiting", "nanoseconds");
    }
    writer->time_count = writer->value_count;
    writer->event_periods = measure == MEASURE_SAMPLES ? summary->sampling.event_periods : NULL;
    for (int event = 0; writer->event_periods != NULL && event < CT_SAMPLE_EVENTS; event++) {
        if (writer->event_periods[event] != 0)
            add_quantity(writer, event_metrics[event].name, "count");
    }
    writer->first_metric = writer->value_count;
    for (unsigned i = 0; measure == MEASURE_CALLS && i < summary->metrics->len; i++) {
        if (((const struct metric *)summary->metrics->pdata[i])->combine == CALLTAP_COMBINE_SUM)
            add_metric(writer, summary->metrics->pdata[i]);
    }
    return time;
}

static const char *add_stack_quantities(struct writer *writer, const struct summary *summary,
                                        enum measure measure)
{
    g_autoptr(GPtrArray) notes = stacks_notes(summary);
    const char *first = "";

    for (size_t i = 0; i < G_N_ELEMENTS(stack_quantities); i++) {
        const struct stack_quantity *quantity = &stack_quantities[i];

        if (stack_metrics[quantity->metric].measure == measure)
            add_quantity(writer, quantity->name, quantity->unit);
        if (quantity->metric == summary_stack_metric(summary, measure))
            first = quantity->name;
    }

    /* So that an estimate says that it is one, wherever the file goes. */
    for (unsigned i = 0; i < notes->len; i++) {
        int64_t comment = index_of(writer, notes->pdata[i]);

        WRITE_ONE(writer, comments, comment);
    }
    return first;
}

/* The mapping says that names are there already, so that pprof looks for no program. */
static void write_heading(struct writer *writer, const struct summary *summary,
                          enum measure measure)
{
    const struct process *first = summary->processes->pdata[0];

    index_of(writer, "");

    const char *shown = measure < THREAD_MEASURES ? add_time_quantities(writer, summary, measure)
                                                  : add_stack_quantities(writer, summary, measure);
    Pprof__Mapping *mapping =
        MESSAGE(Mapping, mapping, .id = MAPPING_ID, .file = index_of(writer, first->program),
                .has_functions = true, .has_files = true, .has_lines = true, .has_inlined = true);

    write_part(writer, MESSAGE(Profile, profile, .n_mappings = 1, .mappings = &mapping,
                               .start_ns = (int64_t)first->wall_start_ns,
                               .duration_ns = llround(summary->alignment->end_ns),
                               .default_quantity = index_of(writer, shown)));
}

void pprof_write(const struct summary *summary, enum measure measure, FILE *stream)
{
    g_autoptr(GHashTable) strings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) labels = distinct_process_labels(summary->processes);
    g_autoptr(GPtrArray) metrics = g_ptr_array_new();
    struct writer writer = {.metrics = metrics,
                            .stream = stream,
                            .strings = strings,
                            .places = places,
                            .process_labels = labels};

    write_heading(&writer, summary, measure);
    for (unsigned i = 0; i < summary->sections->len; i++) {
        if (measure >= THREAD_MEASURES || section_has_paths(summary->sections->pdata[i], measure))
            write_section(&writer, summary->sections->pdata[i], measure);
    }
}
