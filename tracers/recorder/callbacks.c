/*
 * A recorder's prologues and epilogues. Each combination of modes gets callbacks of its own. The
 * usual event takes a path that calls nothing, and so saves no registers; any other starts again on
 * the slow path.
 */
#include "tracers/recorder/steps.h"

#include "base/kind.h"

__thread struct ct_recent ct_recent __attribute__((tls_model("initial-exec")));

void ct_recorder_forget_recent(void)
{
    ct_recent.serial = 0;
}

CT_ALWAYS_INLINE bool prepare(struct step *step)
{
    struct ct_thread_buffer *buffer = step->buffer = calltap_call_thread_state(step->call);
    uint64_t serial = __atomic_load_n(&step->recorder->serial, __ATOMIC_ACQUIRE);

    if (buffer != NULL && buffer->records.store == step->recorder->store &&
        is_ready(buffer, site_id_of(step->call)))
        step->counts = &buffer->sites[site_id_of(step->call)];
    else
        step->counts = ct_buffer_prepare(step->recorder, buffer, step->call);
    if (step->counts == NULL || buffer == NULL)
        return false;
    buffer->thread->slow_events++;
    if (ct_clock_is_counter) {
        /* A signal handler may end a call between any two of these. */
        ct_recent.serial = 0;
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        ct_recent.buffer = buffer;
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        ct_recent.serial = serial;
    }
    return true;
}

__attribute__((flatten)) bool ct_recorder_prepare(struct step *step)
{
    return prepare(step);
}

/* The counter is only checked within a call. Any other clock may be the program's replacement. */
CT_ALWAYS_INLINE void check_clock(const struct step *step)
{
    if (ct_clock_is_counter)
        return;
    if (step->ticks < step->buffer->last_ticks)
        COUNT_IN_HEADER(step, backward_steps, 1);
    step->buffer->last_ticks = step->ticks;
}

CT_ALWAYS_INLINE void begin_slow_path(struct step step)
{
    if (!prepare(&step))
        return;
    if (step.work & TREE)
        ct_call_tree_begin(step.buffer->calls, &step.buffer->records, step.call, step.work & STACK);
    step.ticks = ct_clock_ticks();
    check_clock(&step);
    begin_call(&step);
}

CT_ALWAYS_INLINE bool begin_fast_path(struct step *step)
{
    if (!prepare_fast_path(step))
        return false;
    begin_call(step);
    return true;
}

bool ct_recorder_begin_late(calltap_call *call, struct ct_recorder *recorder, unsigned work)
{
    const uint64_t depth_mask = (1 << DEPTH_BITS) - 1;
    union calltap_slot *slot = calltap_call_slot(call);
    uint64_t self_sum = slot->words[CONTEXT];
    struct step step = {call, recorder, .ticks = slot->words[START_TICKS], .work = work | LATE};

    if (!has_begun_here(&step, *slot) || !prepare(&step))
        return false;
    if (self_sum == BEFORE_FIRST_CALL) {
        struct ct_thread_record *thread = step.buffer->thread;

        self_sum = step.buffer->first_self_sum << DEPTH_BITS;
        if (thread->thread_count <= 1 && step.ticks < thread->start_ticks)
            thread->start_ticks = step.ticks;
    }

    /* Its own site's calls inside it did not know that they were nested. */
    uint64_t last_end = work & ACCUM ? step.counts->totals->last_end : 0;
    uint64_t inside = time_in_others(step.buffer, self_sum);

    if (last_end > step.ticks)
        step.counts->totals->nested +=
            inside < last_end - step.ticks ? inside : last_end - step.ticks;
    if (work & TREE)
        ct_call_tree_begin(step.buffer->calls, &step.buffer->records, call, work & STACK);
    begin_call(&step);
    slot->words[CONTEXT] = self_sum | (slot->words[CONTEXT] & depth_mask);
    return true;
}

/* It keeps the time that the fast path has read, if any. */
CT_ALWAYS_INLINE void end_slow_path(struct step step)
{
    union calltap_slot slot = *calltap_call_slot(step.call);

    if (step.ticks == 0)
        step.ticks = ct_clock_ticks();
    if (!has_begun_here(&step, slot) || !prepare(&step))
        return;
    check_clock(&step);
    end_call(&step, slot);
}

void ct_recorder_end_slowly(calltap_call *call, struct ct_recorder *recorder, unsigned work,
                            uint64_t ticks)
{
    end_slow_path((struct step){call, recorder, .ticks = ticks, .work = work});
}

CT_ALWAYS_INLINE void hit_slow_path(struct step step)
{
    bool is_now = step.ticks == 0;

    if (is_now)
        step.ticks = ct_clock_ticks();
    if (!prepare(&step))
        return;
    if (is_now)
        check_clock(&step);
    hit_point(&step);
}

CT_ALWAYS_INLINE bool hit_fast_path(struct step *step)
{
    if (!prepare_fast_path(step))
        return false;
    hit_point(step);
    return true;
}

#define CALLBACK(name, kind, its_work)                                                       \
    static __attribute__((flatten, noinline, nonnull)) void name##_slow_path(                \
        calltap_call *call, void *recorder, uint64_t ticks)                                  \
    {                                                                                        \
        kind##_slow_path((struct step){call, recorder, .ticks = ticks, .work = (its_work)}); \
    }                                                                                        \
    static __attribute__((flatten, nonnull)) void name(calltap_call *call, void *recorder)   \
    {                                                                                        \
        struct step step = {call, recorder, .work = (its_work)};                             \
                                                                                             \
        if (ct_unlikely(!kind##_fast_path(&step)))                                           \
            name##_slow_path(call, recorder, step.ticks);                                    \
    }
#define CALLBACKS(name, work)           \
    CALLBACK(begin_##name, begin, work) \
    CALLBACK(end_##name, end, work)     \
    CALLBACK(hit_##name, hit, work)
#define TREE_CALLBACKS(name, work)                             \
    CALLBACK(begin_tree_##name, begin, TREE | (work))          \
    CALLBACK(begin_stack_##name, begin, TREE | STACK | (work)) \
    CALLBACK(end_tree_##name, end, TREE | (work))

CALLBACKS(accum, ACCUM)
CALLBACKS(events, EVENTS)
CALLBACKS(both, ACCUM | EVENTS)
CALLBACKS(events_values, EVENTS | VALUES)
CALLBACKS(both_values, ACCUM | EVENTS | VALUES)
TREE_CALLBACKS(accum, ACCUM)
TREE_CALLBACKS(both, ACCUM | EVENTS)
TREE_CALLBACKS(both_values, ACCUM | EVENTS | VALUES)
CALLBACK(hit_events_words, hit, EVENTS | WORDS)
CALLBACK(hit_both_words, hit, ACCUM | EVENTS | WORDS)

/* The time is the first value. One that calltap_ticks() cannot have given is replaced by now. */
static void hit_at_given_time(calltap_call *call, void *user)
{
    struct ct_recorder *recorder = user;
    uint64_t given = *(const uint64_t *)calltap_call_arg(call, 0);
    uint64_t now = ct_clock_ticks();

    hit_slow_path(
        (struct step){call, recorder, .ticks = given != 0 && given < now ? given : now,
                      .work = EVENTS | VALUES | (recorder->modes & CT_MODE_ACCUM ? ACCUM : 0)});
}

static const struct {
    calltap_callback *begin;
    calltap_callback *end;
    calltap_callback *hit;
} callbacks[] = {
    [ACCUM] = {begin_accum, end_accum, hit_accum},
    [EVENTS] = {begin_events, end_events, hit_events},
    [ACCUM | EVENTS] = {begin_both, end_both, hit_both},
    [EVENTS | WORDS] = {.hit = hit_events_words},
    [ACCUM | EVENTS | WORDS] = {.hit = hit_both_words},
    [EVENTS | VALUES] = {begin_events_values, end_events_values, hit_events_values},
    [ACCUM | EVENTS | VALUES] = {begin_both_values, end_both_values, hit_both_values},
    [TREE | ACCUM] = {begin_tree_accum, end_tree_accum},
    [TREE | ACCUM | EVENTS] = {begin_tree_both, end_tree_both},
    [TREE | ACCUM | EVENTS | VALUES] = {begin_tree_both_values, end_tree_both_values},
    [TREE | STACK | ACCUM] = {begin_stack_accum, end_tree_accum},
    [TREE | STACK | ACCUM | EVENTS] = {begin_stack_both, end_tree_both},
    [TREE | STACK | ACCUM | EVENTS | VALUES] = {begin_stack_both_values, end_tree_both_values},
};

static unsigned work_for(unsigned modes, const calltap_site *site)
{
    unsigned work = modes & CT_MODE_ACCUM ? ACCUM : 0;

    if (!(modes & (CT_MODE_LOG | CT_MODE_STREAM)))
        return work;
    work |= EVENTS;
    if (calltap_site_kind(site) == CALLTAP_KIND_FUNCTION ||
        calltap_site_kind(site) == CALLTAP_KIND_NORETURN)
        return modes & CT_MODE_ARGS ? work | VALUES : work;
    for (unsigned i = 0; i < calltap_site_arg_count(site); i++) {
        if (calltap_site_arg(site, i)->type == CALLTAP_TYPE_STRING)
            return work | VALUES;
    }
    return calltap_site_arg_count(site) > 0 ? work | WORDS : work;
}

static unsigned tree_work_for(const struct ct_recorder *recorder, const calltap_site *site)
{
    if (!(recorder->modes & CT_MODE_TREE))
        return 0;
    if (recorder->recording.stacks != NULL &&
        calltap_filter_match(recorder->recording.stacks, calltap_site_domain(site),
                             calltap_site_name(site)) > 0)
        return TREE | STACK;
    return TREE;
}

bool ct_recorder_select(const calltap_site *site, struct calltap_selection *selection, void *user)
{
    struct ct_recorder *recorder = user;
    enum calltap_kind kind = calltap_site_kind(site);
    unsigned work = work_for(recorder->modes, site);

    if (ct_kind_has_duration(kind)) {
        work |= tree_work_for(recorder, site);
        selection->prologue = callbacks[work].begin;
        selection->epilogue = callbacks[work].end;
    } else {
        selection->prologue =
            kind == CALLTAP_KIND_LOG_AT && work & EVENTS ? hit_at_given_time : callbacks[work].hit;
    }
    selection->site_data = (void *)(uintptr_t)calltap_site_id(site);
    if (!ct_query_select(recorder, site, work, selection))
        return false;
    if (recorder->recording.time_every != 0 && ct_kind_has_duration(kind)) {
        selection->prologue = ct_thinning_begin;
        selection->epilogue = ct_thinning_end;
    }
    ct_recorder_note_selected(recorder, site);
    return true;
}

void ct_recorder_note_left(calltap_call *call, void *user)
{
    struct ct_recorder *recorder = user;
    struct step step = {call, recorder,
                        .work = work_for(recorder->modes, calltap_call_site(call)) |
                                (recorder->modes & CT_MODE_TREE ? TREE : 0)};

    if (recorder->recording.time_every != 0)
        ct_thinning_note_left(call, recorder);
    else if (!ct_query_hides(recorder, call) && has_begun_here(&step, *calltap_call_slot(call)) &&
             prepare(&step))
        leave_call(&step, calltap_call_slot(call));
}

void ct_recorder_note_value(calltap_call *call, const struct calltap_metric *metric, int64_t value,
                            void *recorder)
{
    struct step step = {call, recorder, .work = 0};

    if (!ct_query_hides(recorder, call) && prepare(&step))
        ct_buffer_put_value(recorder, step.buffer, call, metric, value);
}
