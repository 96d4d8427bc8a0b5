/*
 * A recorder's prologues and epilogues. A site's data is its id. Each combination of modes gets
 * callbacks of its own, so that none tests for work that it does not do.
 */
#include "tracers/tracefile/clock.h"
#include "tracers/tracefile/lane.h"
#include "tracers/tracefile/payload.h"

#include <string.h>

/* What a callback does. */
enum {
    ACCUM = 1,
    EVENTS = 2,
    WORDS = 4,  /* with the event, values that are all single words */
    VALUES = 8, /* with the event, values of any type */
    TREE = 16,
    STACK = 32, /* in the tree, the native frames above the call */
};

/* The words of a call's slot. The second has the self sum above the low bits of the depth. */
enum {
    START_TICKS,
    CONTEXT,
    DEPTH_BITS = 8,
};

CT_HOT struct ct_tally *tally_of(calltap_call *call, struct ct_recorder *recorder,
                                 struct ct_lane *lane, uintptr_t site_id)
{
    if (ct_seldom(lane == NULL || site_id >= lane->tally_count || !lane->tallies[site_id].is_ready))
        return ct_lane_prepare(recorder, lane, calltap_call_site(call));
    return &lane->tallies[site_id];
}

CT_HOT bool reserve(calltap_call *call, struct ct_recorder *recorder, struct ct_lane *lane,
                    size_t words, uint64_t ticks)
{
    return !ct_seldom(!ct_ring_has_room(&lane->ring, words, ticks)) ||
           ct_lane_make_room(recorder, lane, call, words, ticks);
}

/* Strings are shorter where they would otherwise not fit into a segment. */
static size_t string_limit_for(const struct ct_recorder *recorder, const calltap_site *site)
{
    size_t share = recorder->limits.segment_size / 2 / (calltap_site_arg_count(site) + 1);

    return share < CT_MAX_STRING ? share : CT_MAX_STRING;
}

/* Put any event. @began_at is not 0 for an end that must say when its call began. */
static __attribute__((noinline)) void put_slowly(calltap_call *call, struct ct_recorder *recorder,
                                                 struct ct_lane *lane, unsigned type,
                                                 uint64_t ticks, uint64_t began_at)
{
    const calltap_site *site = calltap_call_site(call);
    bool has_payload = type & CT_EVENT_HAS_PAYLOAD;
    bool is_result = type == (CT_EVENT_END | CT_EVENT_HAS_PAYLOAD);
    size_t string_limit = string_limit_for(recorder, site);
    size_t words = has_payload ? ct_payload_bound(site, is_result, string_limit) : 0;

    if (!reserve(call, recorder, lane, 1 + words + (began_at != 0 ? 2 : 0), ticks))
        return;
    if (began_at != 0)
        ct_ring_put_meta(&lane->ring, CT_META_BEGAN_AT, &began_at, 1);
    if (has_payload)
        words = ct_payload_encode(call, is_result, string_limit, lane->ring.cursor + 1);
    ct_ring_put(&lane->ring, type, calltap_site_id(site), ticks, words);
}

CT_HOT void put(calltap_call *call, struct ct_recorder *recorder, struct ct_lane *lane,
                unsigned work, unsigned type, uintptr_t site_id, uint64_t ticks)
{
    unsigned count = work & WORDS ? calltap_site_arg_count(calltap_call_site(call)) : 0;

    if (work & VALUES) {
        put_slowly(call, recorder, lane, type | CT_EVENT_HAS_PAYLOAD, ticks, 0);
    } else if (!(work & WORDS)) {
        if (reserve(call, recorder, lane, 1, ticks))
            ct_ring_put(&lane->ring, type, site_id, ticks, 0);
    } else if (reserve(call, recorder, lane, 2 + count, ticks)) {
        const uint64_t *values = calltap_call_arg(call, 0);
        uint64_t *words = lane->ring.cursor;

        memcpy(&words[1], &(struct ct_payload){.words = count}, sizeof(struct ct_payload));

        /* Word by word: a wider load of what the caller has just stored would stall. */
        for (unsigned i = 0; i < count; i++)
            words[2 + i] = *(const volatile uint64_t *)&values[i];
        ct_ring_put(&lane->ring, type | CT_EVENT_HAS_PAYLOAD, site_id, ticks, 1 + count);
    }
}

CT_HOT void begin_call(calltap_call *call, struct ct_recorder *recorder, unsigned work)
{
    uintptr_t site_id = (uintptr_t)calltap_call_site_data(call);
    struct ct_lane *lane = calltap_call_thread_state(call);
    union calltap_slot *slot = calltap_call_slot(call);
    struct ct_tally *tally = tally_of(call, recorder, lane, site_id);

    if (ct_seldom(tally == NULL))
        return;
    if (work & TREE)
        ct_call_tree_begin(lane->calls, &lane->records, call, work & STACK);

    uint64_t now = ct_clock_ticks();

    slot->words[START_TICKS] = now;
    slot->words[CONTEXT] = (work & ACCUM ? lane->self_sum << DEPTH_BITS : 0) |
                           (work & EVENTS ? (uint8_t)lane->ring.open_calls : 0);
    if (work & ACCUM && tally->totals->begun++ == tally->totals->count)
        tally->totals->open_since = now;
    if (work & EVENTS) {
        put(call, recorder, lane, work, CT_EVENT_BEGIN, site_id, now);
        lane->ring.open_calls++;
    }
}

CT_HOT void add_to_histogram(struct ct_recorder *recorder, struct ct_lane *lane,
                             struct ct_tally *tally, uint64_t duration)
{
    unsigned shift = 63 - CT_BUCKET_BITS - __builtin_clzll(duration | CT_BUCKETS_PER_ROW);
    uint64_t bucket = ((uint64_t)shift << CT_BUCKET_BITS) + (duration >> shift);
    uint64_t *counts = tally->rows[bucket >> CT_BUCKET_BITS];

    if (ct_seldom(counts == NULL))
        counts = ct_lane_add_row(recorder, lane, tally, bucket >> CT_BUCKET_BITS);
    if (counts != NULL)
        counts[bucket % CT_BUCKETS_PER_ROW]++;
}

CT_HOT void add_to_totals(struct ct_lane *lane, struct ct_totals_record *totals, uint64_t context,
                          uint64_t duration, uint64_t now)
{
    uint64_t in_others = (lane->self_sum - (context >> DEPTH_BITS)) << DEPTH_BITS >> DEPTH_BITS;
    uint64_t self = ct_seldom(in_others > duration) ? duration : duration - in_others;

    lane->self_sum += self;
    totals->total += duration;
    totals->self += self;
    if (ct_seldom(duration < totals->min))
        totals->min = duration;
    if (ct_seldom(duration > totals->max))
        totals->max = duration;
    totals->last_end = now;
    totals->count++;
}

CT_HOT void end_call(calltap_call *call, struct ct_recorder *recorder, unsigned work)
{
    uint64_t now = ct_clock_ticks();
    uintptr_t site_id = (uintptr_t)calltap_call_site_data(call);
    const union calltap_slot *slot = calltap_call_slot(call);
    uint64_t start = slot->words[START_TICKS];
    uint64_t duration = ct_seldom(now < start) ? 0 : now - start;

    /* It was not recorded, or belongs to the parent of this process. */
    if (ct_seldom(start <= recorder->fork_ticks))
        return;

    struct ct_lane *lane = calltap_call_thread_state(call);
    struct ct_tally *tally = tally_of(call, recorder, lane, site_id);

    if (ct_seldom(tally == NULL))
        return;
    if (work & ACCUM) {
        add_to_totals(lane, tally->totals, slot->words[CONTEXT], duration, now);
        add_to_histogram(recorder, lane, tally, duration);
    }
    if (work & TREE && ct_seldom(!ct_call_tree_end(lane->calls, call, duration)))
        __atomic_fetch_add(&ct_store_header(recorder->store)->unplaced_calls, 1, __ATOMIC_RELAXED);
    if (work & EVENTS) {
        struct ct_ring *ring = &lane->ring;

        if (ct_seldom(ring->is_disordered ||
                      (uint8_t)(ring->open_calls - 1) != (uint8_t)slot->words[CONTEXT])) {
            ring->is_disordered = true;
            put_slowly(call, recorder, lane,
                       CT_EVENT_END | (work & VALUES ? CT_EVENT_HAS_PAYLOAD : 0), now, start);
        } else {
            put(call, recorder, lane, work, CT_EVENT_END, site_id, now);
        }
        ring->open_calls--;
    }
    if (ct_seldom(duration > recorder->slow_ticks))
        recorder->on_slow_call(recorder);
}

CT_HOT void hit_point(calltap_call *call, struct ct_recorder *recorder, unsigned work,
                      uint64_t ticks)
{
    uintptr_t site_id = (uintptr_t)calltap_call_site_data(call);
    struct ct_lane *lane = calltap_call_thread_state(call);
    struct ct_tally *tally = tally_of(call, recorder, lane, site_id);

    if (ct_seldom(tally == NULL))
        return;
    if (work & ACCUM) {
        tally->totals->count++;
        tally->totals->last_end = ticks;
    }
    if (work & EVENTS)
        put(call, recorder, lane, work, CT_EVENT_POINT, site_id, ticks);
}

#define CALLBACK(name, body)                                                      \
    static __attribute__((flatten)) void name(calltap_call *call, void *recorder) \
    {                                                                             \
        body;                                                                     \
    }
#define CALLBACKS(name, work)                                \
    CALLBACK(begin_##name, begin_call(call, recorder, work)) \
    CALLBACK(end_##name, end_call(call, recorder, work))     \
    CALLBACK(hit_##name, hit_point(call, recorder, work, ct_clock_ticks()))
#define TREE_CALLBACKS(name, work)                                                  \
    CALLBACK(begin_tree_##name, begin_call(call, recorder, TREE | (work)))          \
    CALLBACK(begin_stack_##name, begin_call(call, recorder, TREE | STACK | (work))) \
    CALLBACK(end_tree_##name, end_call(call, recorder, TREE | (work)))

CALLBACKS(accum, ACCUM)
CALLBACKS(events, EVENTS)
CALLBACKS(both, ACCUM | EVENTS)
CALLBACKS(events_values, EVENTS | VALUES)
CALLBACKS(both_values, ACCUM | EVENTS | VALUES)
TREE_CALLBACKS(accum, ACCUM)
TREE_CALLBACKS(both, ACCUM | EVENTS)
TREE_CALLBACKS(both_values, ACCUM | EVENTS | VALUES)
CALLBACK(hit_events_words, hit_point(call, recorder, EVENTS | WORDS, ct_clock_ticks()))
CALLBACK(hit_both_words, hit_point(call, recorder, ACCUM | EVENTS | WORDS, ct_clock_ticks()))

/* The time is the first value. One that calltap_ticks() cannot have given is replaced by now. */
static void hit_at_given_time(calltap_call *call, void *user)
{
    struct ct_recorder *recorder = user;
    uint64_t given = *(const uint64_t *)calltap_call_arg(call, 0);
    uint64_t now = ct_clock_ticks();

    hit_point(call, recorder, EVENTS | VALUES | (recorder->modes & CT_MODE_ACCUM ? ACCUM : 0),
              given != 0 && given < now ? given : now);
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
    if (*recorder->stacks != '\0' &&
        calltap_filter_match(recorder->stacks, calltap_site_domain(site), calltap_site_name(site)) >
            0)
        return TREE | STACK;
    return TREE;
}

bool ct_recorder_select(const calltap_site *site, struct calltap_selection *selection, void *user)
{
    struct ct_recorder *recorder = user;
    enum calltap_kind kind = calltap_site_kind(site);
    unsigned work = work_for(recorder->modes, site);

    if (kind == CALLTAP_KIND_FUNCTION || kind == CALLTAP_KIND_SCOPE) {
        work |= tree_work_for(recorder, site);
        selection->prologue = callbacks[work].begin;
        selection->epilogue = callbacks[work].end;
    } else {
        selection->prologue =
            kind == CALLTAP_KIND_LOG_AT && work & EVENTS ? hit_at_given_time : callbacks[work].hit;
    }
    selection->site_data = (void *)(uintptr_t)calltap_site_id(site);
    recorder->selected_sites++;
    if (recorder->store != NULL)
        ct_store_header(recorder->store)->selected_sites = recorder->selected_sites;
    return true;
}
