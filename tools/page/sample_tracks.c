/*
 * The samples on the page's timeline.
 *
 * Time and each event have spans of their own. Their contexts are named by a profile, as those of
 * the whole recording are, so a frame has the same path with and without a time range. If there is
 * no room for all samples, all are merged: unlike a call, none matters more than another.
 */
#include "tools/analysis/contexts.h"
#include "tools/page/tracks.h"
#include "tools/render/heading.h"
#include "tools/render/text.h"

enum {
    MOST_SAMPLES = 300000,
    TIME_SOURCE = CT_SAMPLE_EVENTS, /* the sources before it are the events */
    SOURCES,
};

struct source {
    struct spans *spans; /* NULL if it was not sampled */
    GHashTable *nodes;   /* by path */
};

struct sample_tracks {
    struct page *page;
    const struct summary *summary;
    struct profile *profile;
    struct source sources[SOURCES];
    uint64_t count;
    uint64_t paths; /* a bound: the contexts of each thread that have a cost */
    uint64_t overwritten;
};

struct sample_tracks *sample_tracks_new(struct page *page, const struct summary *summary)
{
    struct sample_tracks *samples = g_new0(struct sample_tracks, 1);

    samples->page = page;
    samples->summary = summary;
    samples->profile = profile_new(MEASURE_SAMPLES);
    for (int i = 0; i < SOURCES; i++) {
        bool is_time = i == TIME_SOURCE;

        if (is_time ? summary->sampling.rate == 0 : summary->sampling.event_periods[i] == 0)
            continue;

        g_autofree char *key =
            g_strjoin(".", "samples", is_time ? NULL : event_metrics[i].name, NULL);

        samples->sources[i] = (struct source){spans_new(page, key), g_hash_table_new(NULL, NULL)};
    }
    return samples;
}

static bool read_samples(const struct track *track, struct timed_samples *timed)
{
    if (!trace_has_contexts(track->trace, MEASURE_SAMPLES))
        return false;
    track->trace->format->read_samples(track->trace, track->thread, timed);
    return true;
}

void sample_tracks_survey(struct sample_tracks *samples, const struct track *track)
{
    struct timed_samples timed;

    if (!read_samples(track, &timed))
        return;
    samples->count += timed.samples->len;
    samples->overwritten += timed.overwritten;
    for (unsigned i = 0; i < timed.contexts->len; i++)
        samples->paths += cost_exists(&g_array_index(timed.contexts, struct context, i).cost);
    g_array_unref(timed.samples);
    g_array_unref(timed.contexts);
}

/* It recurses no deeper than DEEPEST_PATH. */
static unsigned node_of(struct page *page, const struct source *source, const struct path *path)
{
    unsigned node = GPOINTER_TO_UINT(g_hash_table_lookup(source->nodes, path));

    if (node == 0 && path->parent != NULL) {
        node = tree_descend(source->spans->tree, node_of(page, source, path->parent),
                            page_function(page, path->place));
        g_hash_table_insert(source->nodes, (void *)path, GUINT_TO_POINTER(node));
    }
    return node;
}

static void add_sample(struct sample_tracks *samples, const struct cost *cost, double time_ns,
                       const struct path *path)
{
    for (int i = 0; i < SOURCES; i++) {
        const struct source *source = &samples->sources[i];
        bool is_time = i == TIME_SOURCE;
        struct span span = {
            .flags = is_time && cost->waiting_ns > 0 ? SPAN_WAITING : 0,
            .start_ns = is_time ? fdim(time_ns, cost->ns) : time_ns,
            .end_ns = time_ns,
            .value = is_time ? cost->ns : cost->events[i],
            .count = is_time ? cost->count : 1,
        };

        if (source->spans == NULL || !(span.value > 0))
            continue;
        span.node = node_of(samples->page, source, path);
        if (samples->count > MOST_SAMPLES)
            spans_merge(source->spans, &span);
        else
            spans_add(source->spans, &span, "");
    }
}

void sample_tracks_add(struct sample_tracks *samples, const struct track *track)
{
    const struct summary *summary = samples->summary;
    struct timed_samples timed;

    if (!read_samples(track, &timed))
        return;

    g_autofree const struct path **paths = g_new0(const struct path *, timed.contexts->len);
    double known_from_ns = fmin(timed_samples_start_ns(&timed), track->thread->end_ns);

    profile_add_and_locate(samples->profile, summary->naming, timed.contexts,
                           summary->options.selection.filter != NULL ? track->is_selected : NULL,
                           paths);
    for (struct source *source = samples->sources; source < samples->sources + SOURCES; source++) {
        if (source->spans != NULL)
            spans_choose_step(source->spans, summary->alignment->end_ns, samples->paths);
    }
    for (unsigned i = 0; i < timed.samples->len; i++) {
        const struct timed_sample *sample = &g_array_index(timed.samples, struct timed_sample, i);

        if (paths[sample->context] != NULL && paths[sample->context]->parent != NULL)
            add_sample(samples, &sample->cost, track->start_ns + sample->time_ns,
                       paths[sample->context]);
    }
    for (struct source *source = samples->sources; source < samples->sources + SOURCES; source++) {
        if (source->spans != NULL)
            spans_end_thread(source->spans, track->index,
                             timed.overwritten > 0 ? track->start_ns + known_from_ns : 0, INFINITY);
    }
    g_array_unref(timed.samples);
    g_array_unref(timed.contexts);
}

void sample_tracks_finish(struct sample_tracks *samples)
{
    GPtrArray *notes = samples->page->notes;
    uint64_t merged = 0;
    uint64_t left_out = 0;
    double step_ns = 0;

    for (struct source *source = samples->sources; source < samples->sources + SOURCES; source++) {
        if (source->spans == NULL)
            continue;
        merged += source->spans->merged;
        left_out += source->spans->left_out;
        step_ns = source->spans->step_ns;
        spans_free(source->spans);
        g_hash_table_unref(source->nodes);
    }

    g_autofree char *step = g_strchomp(text_duration(step_ns));

    add_count_line(notes, merged, "Samples that the timeline has only as sums for each %s", step);
    add_count_line(notes, left_out,
                   "Samples that the timeline and a time range lack, for want of room");
    add_count_line(notes, samples->overwritten,
                   "Early samples that count for the whole recording, but whose times were "
                   "overwritten ('record -m stream' keeps all)");
    profile_free(samples->profile);
    g_free(samples);
}
