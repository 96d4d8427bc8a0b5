/* The profiler's prologues and epilogues. A site's data is its id. */
#include "tracers/profiler/callbacks.h"

#include "tracers/profiler/lane.h"
#include "tracers/tracefile/clock.h"

#include <calltap/call.h>

#define HOT static inline __attribute__((always_inline))
#define CALLBACK static __attribute__((flatten))
#define unlikely(condition) __builtin_expect(!!(condition), 0)

/* The words of a call's slot. */
enum {
    START_TICKS,
    SELF_SUM_AT_START,
};

HOT struct ct_tally *tally_of(calltap_call *call, struct ct_profiler *profiler,
                              struct ct_lane *lane)
{
    uintptr_t site_id = (uintptr_t)calltap_call_site_data(call);

    if (unlikely(lane == NULL || site_id >= lane->tally_count || !lane->tallies[site_id].totals))
        return ct_lane_prepare(profiler, lane, calltap_call_site(call));
    return &lane->tallies[site_id];
}

CALLBACK void begin_call(calltap_call *call, void *profiler)
{
    struct ct_lane *lane = calltap_call_thread_state(call);
    struct ct_tally *tally = tally_of(call, profiler, lane);
    union calltap_slot *slot = calltap_call_slot(call);

    if (unlikely(tally == NULL))
        return;

    struct ct_totals_record *totals = tally->totals;
    uint64_t now = ct_clock_ticks();

    if (totals->begun++ == totals->count)
        totals->open_since = now;
    slot->words[START_TICKS] = now;
    slot->words[SELF_SUM_AT_START] = lane->self_sum;
}

HOT void add_to_histogram(struct ct_profiler *profiler, struct ct_lane *lane,
                          struct ct_tally *tally, uint64_t duration)
{
    unsigned shift = 63 - CT_BUCKET_BITS - __builtin_clzll(duration | CT_BUCKETS_PER_ROW);
    uint64_t bucket = ((uint64_t)shift << CT_BUCKET_BITS) + (duration >> shift);
    uint64_t *counts = tally->rows[bucket >> CT_BUCKET_BITS];

    if (unlikely(counts == NULL))
        counts = ct_lane_add_row(profiler, lane, tally, bucket >> CT_BUCKET_BITS);
    if (counts != NULL)
        counts[bucket % CT_BUCKETS_PER_ROW]++;
}

CALLBACK void end_call(calltap_call *call, void *user)
{
    uint64_t now = ct_clock_ticks();
    struct ct_profiler *profiler = user;
    const union calltap_slot *slot = calltap_call_slot(call);
    uint64_t start = slot->words[START_TICKS];

    /* It was not recorded, or belongs to the parent of this process. */
    if (unlikely(start <= profiler->fork_ticks))
        return;

    struct ct_lane *lane = calltap_call_thread_state(call);
    struct ct_tally *tally = tally_of(call, profiler, lane);

    if (unlikely(tally == NULL))
        return;

    struct ct_totals_record *totals = tally->totals;
    uint64_t duration = now > start ? now - start : 0;
    uint64_t in_others = lane->self_sum - slot->words[SELF_SUM_AT_START];
    uint64_t self = unlikely(in_others > duration) ? duration : duration - in_others;

    lane->self_sum += self;
    totals->total += duration;
    totals->self += self;
    if (unlikely(duration < totals->min))
        totals->min = duration;
    if (unlikely(duration > totals->max))
        totals->max = duration;
    totals->last_end = now;
    add_to_histogram(profiler, lane, tally, duration);
    totals->count++;
}

CALLBACK void count_event(calltap_call *call, void *profiler)
{
    struct ct_tally *tally = tally_of(call, profiler, calltap_call_thread_state(call));

    if (tally != NULL) {
        tally->totals->count++;
        tally->totals->last_end = ct_clock_ticks();
    }
}

bool ct_profiler_select(const calltap_site *site, struct calltap_selection *selection, void *user)
{
    struct ct_profiler *profiler = user;
    enum calltap_kind kind = calltap_site_kind(site);
    bool has_duration = kind == CALLTAP_KIND_FUNCTION || kind == CALLTAP_KIND_SCOPE;

    selection->prologue = has_duration ? begin_call : count_event;
    selection->epilogue = has_duration ? end_call : NULL;
    selection->site_data = (void *)(uintptr_t)calltap_site_id(site);
    profiler->selected_sites++;
    if (profiler->store != NULL)
        ct_store_header(profiler->store)->selected_sites = profiler->selected_sites;
    return true;
}
