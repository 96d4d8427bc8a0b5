/*
 * A thread's samples as a flame chart, on a track beside that of its calls.
 *
 * Each sample stands for the time that ends with it. A function is one slice for as long as it is
 * on the stacks of samples that follow each other, so its edges are only as exact as their
 * distance. Events have no duration, and are instants that name the function. Waiting that has no
 * stack has no exact time either, and stays a gap.
 */
#include "tools/analysis/profile.h"
#include "tools/export/chrome_process.h"

struct slice {
    const struct place *place;
    double begin_ns;
};

struct chart {
    struct chrome_process *process;
    const char *track;
    const GArray *contexts;
    GPtrArray **stacks; /* by context, once they are needed */
    GArray *open;       /* the outermost slice first */
    double end_ns;      /* of the last sample */
};

static void open_event(const struct chart *chart, const char *name, const struct place *place,
                       char phase, double ns)
{
    struct chrome_process *process = chart->process;
    g_autofree char *names = chrome_names(name, "samples");
    g_autofree char *line = g_strdup_printf("%u", place->line);

    g_string_truncate(process->args, 0);
    if (*place->function->module != '\0')
        chrome_text_arg(process->args, "module", place->function->module);
    if (*place->file != '\0') {
        chrome_text_arg(process->args, "file", place->file);
        chrome_arg(process->args, "line", line);
    }
    chrome_open(process->writer, names, phase, chart->track, chrome_time(process, ns));
}

static void close_slices(struct chart *chart, unsigned kept)
{
    struct chrome_process *process = chart->process;

    for (unsigned i = kept; i < chart->open->len; i++) {
        const struct slice *slice = &g_array_index(chart->open, struct slice, i);
        g_autofree char *label = function_label(slice->place->function);

        if (chart->end_ns - slice->begin_ns < process->listing.options->min_duration_ns)
            continue;
        open_event(chart, label, slice->place, 'X', slice->begin_ns);
        chrome_add_duration(process->writer, chrome_time(process, chart->end_ns) -
                                                 chrome_time(process, slice->begin_ns));
        chrome_close(process->writer, process->args->str);
    }
    g_array_set_size(chart->open, MIN(kept, chart->open->len));
}

/* With a filter, as in a report: only the samples that were taken inside one of its calls. */
static bool is_selected(const struct chart *chart, unsigned index)
{
    const struct listing *listing = &chart->process->listing;

    while (index != 0 && listing->options->selection.filter != NULL) {
        const struct context *context = &g_array_index(chart->contexts, struct context, index);

        if (context->site != NULL && listing->is_selected[context->site->number])
            return true;
        index = context->parent;
    }
    return listing->options->selection.filter == NULL;
}

static const GPtrArray *stack_of(struct chart *chart, unsigned context)
{
    if (chart->stacks[context] == NULL)
        chart->stacks[context] =
            is_selected(chart, context)
                ? places_down_to(chart->process->naming, chart->contexts, context)
                : g_ptr_array_new();
    return chart->stacks[context];
}

/* A gap of more than a sample's time is one in which the thread did not run. */
static void add_time(struct chart *chart, const struct timed_sample *sample)
{
    const struct listing *listing = &chart->process->listing;
    const GPtrArray *stack = stack_of(chart, sample->context);
    double begin_ns =
        fmax(sample->time_ns - sample->cost.ns, fmax(listing->options->from_ns, chart->end_ns));
    bool follows = chart->open->len > 0 &&
                   begin_ns - chart->end_ns < 1e9 / MAX(listing->trace->sampling.rate, 1);
    unsigned kept = 0;

    while (follows && kept < MIN(chart->open->len, stack->len) &&
           g_array_index(chart->open, struct slice, kept).place->function ==
               ((const struct place *)stack->pdata[kept])->function)
        kept++;
    close_slices(chart, kept);
    for (; kept < stack->len; kept++)
        g_array_append_vals(chart->open,
                            &(struct slice){stack->pdata[kept], follows ? chart->end_ns : begin_ns},
                            1);
    chart->end_ns = fmin(sample->time_ns, listing->options->to_ns);
}

static void add_events(struct chart *chart, const struct timed_sample *sample)
{
    struct chrome_process *process = chart->process;
    const GPtrArray *stack = stack_of(chart, sample->context);

    for (int event = 0; stack->len > 0 && event < CT_SAMPLE_EVENTS; event++) {
        if (sample->cost.events[event] == 0 || process->listing.options->min_duration_ns > 0)
            continue;

        const struct place *place = stack->pdata[stack->len - 1];
        g_autofree char *label = function_label(place->function);
        g_autofree char *count = g_strdup_printf("%.0f", sample->cost.events[event]);

        open_event(chart, event_metrics[event].name, place, 'I', sample->time_ns);
        chrome_text_arg(process->args, "function", label);
        chrome_arg(process->args, "count", count);
        g_string_append(process->writer->text, ",\"s\":\"t\"");
        chrome_close(process->writer, process->args->str);
    }
}

void chrome_write_samples(struct chrome_process *process, const struct timed_samples *timed,
                          const char *track)
{
    g_autofree GPtrArray **stacks = g_new0(GPtrArray *, timed->contexts->len);
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(struct slice));
    struct chart chart = {process, track, timed->contexts, stacks, open, 0};

    for (unsigned i = 0; i < timed->samples->len; i++) {
        const struct timed_sample *sample = &g_array_index(timed->samples, struct timed_sample, i);

        if (!listing_covers(&process->listing,
                            fmax(sample->time_ns - sample->cost.ns, chart.end_ns), sample->time_ns))
            continue;
        if (g_array_index(timed->contexts, struct context, sample->context).is_elsewhere)
            continue;
        if (sample->cost.ns > 0)
            add_time(&chart, sample);
        else
            add_events(&chart, sample);
    }
    close_slices(&chart, 0);
    g_string_truncate(process->args, 0);
    for (unsigned i = 0; i < timed->contexts->len; i++)
        g_clear_pointer(&stacks[i], g_ptr_array_unref);
}
