/*
 * Matching ends to begins. Calls in stack order pair by nesting. An end that says when it began may
 * belong to a call deeper down; the calls above that one were left by longjmp() or belong to
 * another fiber, and are set aside in case their ends come. So is a call that the recorder saw
 * being left, but that one is not reported as unfinished.
 *
 * One pass gives one step for each event, in order, and then one for each call that never ended. An
 * end's self time is its duration less those of the calls that ended in stack order inside it. A
 * time that the trace cannot tell, as for a begin that a ring has overwritten, stays unknown and is
 * never guessed. After a gap nothing on the stack is trusted. The stack and the calls set aside are
 * bounded, so memory does not grow with the trace.
 */
#include "tools/analysis/pairing.h"

#include "tools/analysis/progress.h"
#include "tools/analysis/valued_events.h"
#include "tools/read/totals.h"

enum {
    MAX_FRAMES = 65536, /* on the stack, and again set aside; more were never going to end */
    PROGRESS_EVENTS = 65536,
};

struct frame {
    const struct site *site;
    uint64_t index;
    double begin_ns;
    struct callees callees;
    int error;
    bool is_left;
};

struct pairing {
    struct trace *trace;
    void *cursor; /* NULL after the last event */
    struct step step;
    uint64_t next_index;
    struct frame *stack;
    unsigned depth;
    unsigned capacity;
    unsigned reported; /* unfinished calls, at the end */
    GHashTable *aside; /* a set of frames, or NULL */
    GHashTableIter unreported;
    struct valued_events events;
    GHashTable *early_values; /* of begins, by their index; NULL without metrics */
    GArray *recorded;         /* a piece's totals, once they are needed */
};

static unsigned hash_frame(const void *data)
{
    const struct frame *frame = data;

    return g_double_hash(&frame->begin_ns) + frame->site->number;
}

static gboolean is_same_frame(const void *left_data, const void *right_data)
{
    const struct frame *left = left_data;
    const struct frame *right = right_data;

    return left->site == right->site && left->begin_ns == right->begin_ns;
}

struct pairing *pairing_new(struct trace *trace, const struct thread *thread)
{
    struct pairing *pairing = g_new0(struct pairing, 1);

    pairing->trace = trace;
    pairing->cursor = trace->format->open_events(trace, thread);
    pairing->step.thread = thread;
    pairing->aside = g_hash_table_new_full(hash_frame, is_same_frame, g_free, NULL);
    if (trace->metrics->len > 0)
        pairing->early_values =
            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    return pairing;
}

void pairing_free(struct pairing *pairing)
{
    if (pairing->cursor != NULL)
        pairing->trace->format->close_events(pairing->cursor);
    g_hash_table_unref(pairing->aside);
    g_clear_pointer(&pairing->early_values, g_hash_table_unref);
    g_clear_pointer(&pairing->recorded, g_array_unref);
    g_clear_pointer(&pairing->step.metrics, g_array_unref);
    valued_events_clear(&pairing->events);
    g_free(pairing->stack);
    g_free(pairing);
}

static void set_aside(struct pairing *pairing, const struct frame *frame)
{
    if (g_hash_table_size(pairing->aside) == MAX_FRAMES)
        g_hash_table_remove_all(pairing->aside);
    if (!isnan(frame->begin_ns))
        g_hash_table_add(pairing->aside, g_memdup2(frame, sizeof *frame));
}

static void set_aside_above(struct pairing *pairing, unsigned depth)
{
    for (unsigned i = depth; i < pairing->depth; i++)
        set_aside(pairing, &pairing->stack[i]);
    pairing->depth = depth;
}

static void begin(struct pairing *pairing)
{
    const struct event *event = &pairing->step.event;

    if (pairing->depth == MAX_FRAMES)
        set_aside_above(pairing, 0);
    if (pairing->depth == pairing->capacity) {
        pairing->capacity = 2 * pairing->capacity + 1;
        pairing->stack = g_renew(struct frame, pairing->stack, pairing->capacity);
    }
    pairing->stack[pairing->depth++] = (struct frame){
        .site = event->site,
        .index = pairing->step.index,
        .begin_ns = event_begin_ns(event),
        .error = event->error,
    };
}

static void describe(struct step *step, const struct frame *frame, bool is_nested)
{
    step->begin_index = frame->index;
    step->begin_ns = isnan(frame->begin_ns) ? step->event.began_ns : frame->begin_ns;
    step->duration_ns = step->event.time_ns - step->begin_ns;
    step->self_ns = step->duration_ns - MIN(frame->callees.ns, step->duration_ns);
    step->callees = frame->callees;
    step->error_at_begin = frame->error;
    step->seemed_left = frame->is_left;
    step->is_nested = is_nested;
}

/* How deep the stack is up to the frame that @event ends, or 0. */
static unsigned find_frame(const struct pairing *pairing, const struct event *event)
{
    unsigned depth = pairing->depth;

    if (isnan(event->began_ns))
        return depth;

    /* Begins rise with depth, so the search stops at the first that is too early. */
    for (; depth > 0 && !(pairing->stack[depth - 1].begin_ns < event->began_ns); depth--) {
        const struct frame *frame = &pairing->stack[depth - 1];

        if (frame->site == event->site && !(frame->begin_ns > event->began_ns))
            return depth;
    }
    return 0;
}

static void close_call(struct pairing *pairing)
{
    struct step *step = &pairing->step;
    struct frame key = {step->event.site, NO_INDEX, step->event.began_ns,
                        .error = step->event.error};
    struct frame *aside = isnan(key.begin_ns) ? NULL : g_hash_table_lookup(pairing->aside, &key);
    unsigned depth = aside != NULL ? 0 : find_frame(pairing, &step->event);

    if (depth == 0) {
        describe(step, aside ?: &key, false);
        if (aside != NULL)
            g_hash_table_remove(pairing->aside, &key);
        return;
    }
    if (depth < pairing->depth)
        set_aside_above(pairing, depth);
    describe(step, &pairing->stack[--pairing->depth], true);
}

/* Its callees in earlier pieces have no events here, but the recorder's totals know of them. */
static __attribute__((noinline)) void limit_self_time(struct pairing *pairing)
{
    struct step *step = &pairing->step;

    if (pairing->recorded == NULL)
        pairing->recorded = pairing->trace->format->read_totals(pairing->trace, step->thread);
    for (unsigned i = 0; i < pairing->recorded->len; i++) {
        const struct totals *totals = &g_array_index(pairing->recorded, struct totals, i);

        if (totals->site == step->event.site)
            step->self_ns = fmin(step->self_ns, totals->self_ns);
    }
}

static void end(struct pairing *pairing)
{
    const struct step *step = &pairing->step;

    close_call(pairing);
    if (step->begin_ns < 0 && pairing->trace->process.piece > 1 && pairing->trace->has_totals)
        limit_self_time(pairing);
    if (step->is_nested && pairing->depth > 0 && !isnan(step->duration_ns))
        callees_add_call(&pairing->stack[pairing->depth - 1].callees, step->event.site,
                         step->duration_ns, &step->callees);
}

/* Its own time stays with its caller. */
static void leave(struct pairing *pairing)
{
    const struct step *step = &pairing->step;

    close_call(pairing);
    if (step->is_nested && pairing->depth > 0)
        callees_merge(&pairing->stack[pairing->depth - 1].callees, &step->callees);
    set_aside(pairing, &(struct frame){step->event.site, NO_INDEX, step->begin_ns, step->callees,
                                       step->error_at_begin, true});
}

static const struct frame *next_aside(struct pairing *pairing)
{
    void *frame;

    while (g_hash_table_iter_next(&pairing->unreported, &frame, NULL)) {
        if (!((const struct frame *)frame)->is_left)
            return frame;
    }
    return NULL;
}

static const struct step *next_unfinished(struct pairing *pairing)
{
    struct step *step = &pairing->step;
    bool is_nested = pairing->reported < pairing->depth;
    const struct frame *frame =
        is_nested ? &pairing->stack[pairing->reported++] : next_aside(pairing);

    /* The ends may have come, and been lost. */
    if (step->thread->lacks_last_events || frame == NULL)
        return NULL;
    step->index = NO_INDEX;
    step->event = (struct event){
        .kind = EVENT_UNFINISHED,
        .site = frame->site,
        .time_ns = step->event.time_ns,
        .began_ns = UNKNOWN_NS,
    };
    describe(step, frame, is_nested);
    return step;
}

static void show_progress(const struct pairing *pairing)
{
    const struct trace *trace = pairing->trace;
    const struct thread *thread = pairing->step.thread;
    double within = (double)pairing->next_index / (double)thread->event_bound;

    progress_report(trace->process.path, (thread->number - 1 + within) / trace->threads->len);
}

static bool read_event(struct pairing *pairing)
{
    struct step *step = &pairing->step;

    if (pairing->early_values == NULL)
        return pairing->trace->format->next_event(pairing->cursor, &step->event);
    return valued_events_next(&pairing->events, pairing->trace, pairing->cursor, &step->event,
                              &step->metrics);
}

static __attribute__((flatten)) const struct step *next_step(struct pairing *pairing)
{
    struct step *step = &pairing->step;
    double last_ns = step->event.time_ns;

    if (pairing->cursor != NULL && !read_event(pairing)) {
        pairing->trace->format->close_events(g_steal_pointer(&pairing->cursor));
        g_hash_table_iter_init(&pairing->unreported, pairing->aside);
        step->event.time_ns = last_ns;
    }
    if (pairing->cursor == NULL)
        return next_unfinished(pairing);
    step->index = pairing->next_index++;
    if (step->index % PROGRESS_EVENTS == PROGRESS_EVENTS - 1)
        show_progress(pairing);
    if (step->event.kind == EVENT_BEGIN)
        begin(pairing);
    else if (step->event.kind == EVENT_END)
        end(pairing);
    else if (step->event.kind == EVENT_LEFT)
        leave(pairing);
    else if (step->event.kind == EVENT_POINT && pairing->depth > 0)
        callees_add_point(&pairing->stack[pairing->depth - 1].callees, step->event.site);
    else if (step->event.kind == EVENT_NEW_THREAD)
        set_aside_above(pairing, 0);
    else if (step->event.kind == EVENT_GAP)
        pairing->depth = 0;
    return step;
}

/* What a call's prologues have measured waits for its end. */
static void carry_values(struct pairing *pairing)
{
    struct step *step = &pairing->step;
    enum event_kind kind = step->event.kind;

    if (kind == EVENT_BEGIN && step->metrics != NULL) {
        if (g_hash_table_size(pairing->early_values) == 2 * MAX_FRAMES)
            g_hash_table_remove_all(pairing->early_values);
        g_hash_table_insert(pairing->early_values, (void *)step->index,
                            g_steal_pointer(&step->metrics));
    } else if (kind == EVENT_END || kind == EVENT_LEFT || kind == EVENT_UNFINISHED) {
        values_merge(&step->metrics,
                     g_hash_table_lookup(pairing->early_values, (void *)step->begin_index));
        g_hash_table_remove(pairing->early_values, (void *)step->begin_index);
    }
}

const struct step *pairing_next(struct pairing *pairing)
{
    if (G_LIKELY(pairing->early_values == NULL))
        return next_step(pairing);
    g_clear_pointer(&pairing->step.metrics, g_array_unref);

    const struct step *step = next_step(pairing);

    if (step != NULL)
        carry_values(pairing);
    return step;
}

const struct site *pairing_open_site(const struct pairing *pairing, unsigned depth)
{
    return depth < pairing->depth ? pairing->stack[pairing->depth - 1 - depth].site : NULL;
}
