/*
 * The calls on the page's timeline.
 *
 * A first pass over the events finds how long a call must be for there to be room for it, and each
 * site's slowest. The second writes those one by one with their arguments, and merges the rest. A
 * call that the filter hides has its caller's node, so that the calls inside it stand below that.
 */
#include "tools/page/tracks.h"
#include "tools/render/describe.h"
#include "tools/render/heading.h"
#include "tools/render/text.h"

enum {
    MOST_CALLS = 520000, /* those of a million events, and some marks */
    MOST_TEXT_BYTES = 24 << 20,
    DEEPEST_CALL = 256,
};

struct open_call {
    uint64_t begin_index;
    unsigned node;
    GString *text; /* kept for the next call at this depth */
};

struct site_facts {
    unsigned index;    /* in the page */
    double slowest_ns; /* infinite once that call is written */
    const struct thread *last_thread;
};

struct call_tracks {
    struct page *page;
    struct summary *summary;
    struct spans *spans;
    GHashTable *facts_by_site; /* of the summary's own sites */
    struct histogram durations;
    uint64_t paths; /* a guess: the sites of each thread */
    double least_ns;
    size_t text_bytes;
    uint64_t textless;
    uint64_t too_deep;

    struct site_facts **facts; /* by site number in the thread's trace, as they are needed */
    struct open_call open[DEEPEST_CALL + 1];
    unsigned depth;
    double known_from_ns;
    double last_event_ns;
    GString *text;
};

struct call_tracks *call_tracks_new(struct page *page, struct summary *summary)
{
    const GPtrArray *rows = ((const struct section *)summary->sections->pdata[0])->rows;
    struct call_tracks *calls = g_new0(struct call_tracks, 1);

    calls->page = page;
    calls->summary = summary;
    calls->spans = spans_new(page, "time");
    calls->facts_by_site = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    calls->text = g_string_new(NULL);
    for (unsigned i = 0; i <= DEEPEST_CALL; i++)
        calls->open[i].text = g_string_new(NULL);
    for (unsigned i = 0; i < rows->len; i++)
        g_hash_table_insert(calls->facts_by_site,
                            (void *)((const struct row *)rows->pdata[i])->totals.site,
                            g_memdup2(&(struct site_facts){.index = i}, sizeof(struct site_facts)));
    return calls;
}

/* NULL for a site that is not shown. One whose only call never ended gets its row here. */
static struct site_facts *facts_of(struct call_tracks *calls, const struct track *track,
                                   const struct site *site)
{
    if (site == NULL || !track->is_selected[site->number])
        return NULL;
    if (calls->facts[site->number] != NULL)
        return calls->facts[site->number];

    const struct site *own = summary_own_site(calls->summary, site);
    struct site_facts *facts = g_hash_table_lookup(calls->facts_by_site, own);

    if (facts == NULL) {
        facts = g_new0(struct site_facts, 1);
        facts->index = page_add_idle_site(calls->page, calls->summary, own);
        g_hash_table_insert(calls->facts_by_site, (void *)own, facts);
    }
    calls->facts[site->number] = facts;
    return facts;
}

static bool closes_call(const struct step *step)
{
    enum event_kind kind = step->event.kind;

    return kind == EVENT_END || kind == EVENT_LEFT || kind == EVENT_UNFINISHED;
}

static void follow(struct call_tracks *calls, const struct track *track,
                   void (*take)(struct call_tracks *, const struct track *, const struct step *))
{
    if (!track->trace->has_events || track->thread->event_bound == 0)
        return;

    struct pairing *pairing = pairing_new(track->trace, track->thread);

    calls->facts = g_new0(struct site_facts *, track->trace->sites->len + 1);
    calls->depth = 0;
    for (const struct step *step; (step = pairing_next(pairing)) != NULL;)
        take(calls, track, step);
    g_clear_pointer(&calls->facts, g_free);
    pairing_free(pairing);
}

static void survey_step(struct call_tracks *calls, const struct track *track,
                        const struct step *step)
{
    if (!closes_call(step) && step->event.kind != EVENT_POINT)
        return;

    struct site_facts *facts = facts_of(calls, track, step->event.site);
    double ns = step->event.kind == EVENT_END ? fmax(step->duration_ns, 0) : 0;

    if (facts == NULL)
        return;
    histogram_add(&calls->durations, ns, 1);
    facts->slowest_ns = fmax(facts->slowest_ns, ns);
    calls->paths += facts->last_thread != track->thread;
    facts->last_thread = track->thread;
}

void call_tracks_survey(struct call_tracks *calls, const struct track *track)
{
    follow(calls, track, survey_step);
}

/* The page knows the site's name already. */
static void describe_arguments(GString *text, const struct event *event)
{
    g_string_truncate(text, 0);
    if (!event->has_values)
        return;

    g_autofree char *name = text_site(event->site);

    describe_begin(text, event);
    g_string_erase(text, 0, (gssize)MIN(strlen(name), text->len));
}

static unsigned descend(struct call_tracks *calls, unsigned parent, const struct site_facts *facts)
{
    return facts == NULL ? parent : tree_descend(calls->spans->tree, parent, facts->index);
}

static void begin(struct call_tracks *calls, const struct step *step,
                  const struct site_facts *facts)
{
    if (calls->depth == DEEPEST_CALL)
        return;

    unsigned node = descend(calls, calls->open[calls->depth].node, facts);
    struct open_call *call = &calls->open[++calls->depth];

    call->begin_index = step->index;
    call->node = node;
    if (facts != NULL)
        describe_arguments(call->text, &step->event);
}

/* NULL if the call is not on the stack. Unfinished calls come outermost first, so those stay. */
static const struct open_call *take_open_call(struct call_tracks *calls, const struct step *step)
{
    unsigned depth = calls->depth;

    while (depth > 0 && calls->open[depth].begin_index > step->begin_index)
        depth--;
    if (!step->is_nested || depth == 0 || calls->open[depth].begin_index != step->begin_index)
        return NULL;
    if (step->event.kind != EVENT_UNFINISHED)
        calls->depth = depth - 1;
    return &calls->open[depth];
}

/* Whether there is no room for @span by itself, so that it has been merged. */
static bool merge_if_short(struct call_tracks *calls, const struct span *span, double rank_ns,
                           struct site_facts *facts)
{
    if (rank_ns >= facts->slowest_ns || (span->flags & SPAN_UNFINISHED) ||
        rank_ns >= calls->least_ns)
        return false;
    spans_merge(calls->spans, span);
    return true;
}

static void add_with_text(struct call_tracks *calls, const struct span *span, double rank_ns,
                          struct site_facts *facts)
{
    bool is_slowest = rank_ns >= facts->slowest_ns;
    bool has_room = is_slowest || calls->text_bytes + calls->text->len <= MOST_TEXT_BYTES;

    if (is_slowest)
        facts->slowest_ns = INFINITY;
    calls->text_bytes += has_room ? calls->text->len : 0;
    calls->textless += !has_room && calls->text->len > 0;
    spans_add(calls->spans, span, has_room ? calls->text->str : "");
}

static struct span span_of_call(const struct track *track, const struct step *step)
{
    bool is_unfinished = step->event.kind == EVENT_UNFINISHED;
    double start_ns = isnan(step->begin_ns) ? track->thread->first_event_ns : step->begin_ns;
    double end_ns = step->event.time_ns;
    struct span span = {
        .flags = (is_unfinished ? SPAN_UNFINISHED : 0) |
                 (isnan(step->begin_ns) ? SPAN_BEGAN_EARLIER : 0) |
                 (step->event.kind == EVENT_LEFT ? SPAN_LEFT : 0),
        .end_ns = track->start_ns + (is_unfinished ? fmax(end_ns, track->thread->end_ns) : end_ns),
        .count = 1,
    };

    span.start_ns = fmin(track->start_ns + start_ns, span.end_ns);
    span.value = span.end_ns - span.start_ns;
    return span;
}

static void end(struct call_tracks *calls, const struct track *track, const struct step *step,
                struct site_facts *facts)
{
    const struct open_call *call = take_open_call(calls, step);
    bool is_too_deep = call == NULL && step->is_nested;

    calls->too_deep += facts != NULL && is_too_deep;
    if (facts == NULL || is_too_deep)
        return;

    struct span span = span_of_call(track, step);
    double rank_ns = step->event.kind == EVENT_END ? fmax(step->duration_ns, 0) : 0;

    span.node = call != NULL ? call->node : descend(calls, 0, facts);
    if (!(span.flags & SPAN_BEGAN_EARLIER) && merge_if_short(calls, &span, rank_ns, facts))
        return;
    g_string_assign(calls->text, call != NULL ? call->text->str : "");
    if (step->event.kind == EVENT_END)
        describe_result(calls->text, step);
    add_with_text(calls, &span, rank_ns, facts);
}

static void point(struct call_tracks *calls, const struct track *track, const struct step *step,
                  struct site_facts *facts)
{
    double time_ns = track->start_ns + step->event.time_ns;
    struct span span = {
        descend(calls, calls->open[calls->depth].node, facts), SPAN_POINT, time_ns, time_ns, 0, 1};

    if (merge_if_short(calls, &span, 0, facts))
        return;
    g_string_truncate(calls->text, 0);
    if (!site_is_request(step->event.site))
        describe_point(calls->text, &step->event, 0);
    add_with_text(calls, &span, 0, facts);
}

static void add_step(struct call_tracks *calls, const struct track *track, const struct step *step)
{
    enum event_kind kind = step->event.kind;

    calls->last_event_ns = track->start_ns + step->event.time_ns;
    if (kind == EVENT_GAP)
        calls->known_from_ns = calls->last_event_ns;
    if (kind == EVENT_GAP || kind == EVENT_NEW_THREAD) {
        calls->depth = 0;
        return;
    }

    struct site_facts *facts = facts_of(calls, track, step->event.site);

    if (kind == EVENT_BEGIN)
        begin(calls, step, facts);
    else if (closes_call(step))
        end(calls, track, step, facts);
    else if (kind == EVENT_POINT && facts != NULL)
        point(calls, track, step, facts);
}

void call_tracks_add(struct call_tracks *calls, const struct track *track)
{
    if (track->index == 0) {
        calls->least_ns = least_to_keep(&calls->durations, MOST_CALLS);
        spans_choose_step(calls->spans, calls->summary->alignment->end_ns, calls->paths);
    }
    calls->known_from_ns = 0;
    calls->last_event_ns = track->start_ns + track->thread->start_ns;
    follow(calls, track, add_step);
    spans_end_thread(calls->spans, track->index, calls->known_from_ns,
                     track->thread->lacks_last_events ? calls->last_event_ns : INFINITY);
}

void call_tracks_finish(struct call_tracks *calls)
{
    GPtrArray *notes = calls->page->notes;
    g_autofree char *least = g_strchomp(text_duration(calls->least_ns));
    g_autofree char *step = g_strchomp(text_duration(calls->spans->step_ns));

    add_count_line(notes, calls->spans->merged,
                   "Calls under %s, which the timeline has only as sums for each %s", least, step);
    add_count_line(notes, calls->spans->left_out,
                   "Calls under %s that the timeline and a time range lack, for want of room",
                   least);
    add_count_line(notes, calls->too_deep, "Calls over %d deep, which the timeline lacks",
                   DEEPEST_CALL);
    add_count_line(notes, calls->textless, "Calls whose arguments the page has no room for");
    for (unsigned i = 0; i <= DEEPEST_CALL; i++)
        g_string_free(calls->open[i].text, TRUE);
    g_string_free(calls->text, TRUE);
    histogram_clear(&calls->durations);
    g_hash_table_unref(calls->facts_by_site);
    spans_free(calls->spans);
    g_free(calls);
}
