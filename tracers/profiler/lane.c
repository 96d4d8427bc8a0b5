/* The rare events of a lane: its opening and closing, and the first call of each site. */
#include "tracers/profiler/lane.h"

#include "tracers/tracefile/clock.h"
#include "tracers/tracefile/process.h"
#include "tracers/tracefile/system.h"

#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    FIRST_TALLIES = 8,
    SELF_SUM_BITS = 44,
};

static bool open_lane(struct ct_profiler *profiler, struct ct_lane *lane)
{
    if (lane->records.store == NULL)
        lane->records =
            (struct ct_records){profiler->store, ct_store_new_lane(profiler->store), NULL};

    struct ct_thread_record *thread =
        ct_records_reserve(&lane->records, CT_RECORD_THREAD, 0, sizeof *thread);

    if (thread == NULL)
        return false;
    thread->tid = gettid();
    thread->thread_count = 1;
    thread->start_ticks = ct_clock_ticks();
    prctl(PR_GET_NAME, thread->name);
    ct_records_commit(&lane->records, &thread->header);
    lane->thread = thread;
    lane->self_sum = (uint64_t)lane->records.lane << SELF_SUM_BITS;
    return true;
}

/* A killed process leaves no end anchor. Each of these doubles the span that times the clock. */
static void checkpoint(struct ct_profiler *profiler, struct ct_lane *lane)
{
    struct ct_trace_header *header = ct_store_header(profiler->store);

    if (ct_clock_ticks() < lane->next_anchor_ticks)
        return;

    struct ct_anchor_record *record =
        ct_records_reserve(&lane->records, CT_RECORD_ANCHOR, 0, sizeof *record);

    if (record == NULL)
        return;
    record->anchor = ct_clock_anchor();
    ct_records_commit(&lane->records, &record->header);
    lane->next_anchor_ticks = 2 * record->anchor.ticks - header->start.ticks;
    ct_process_store_counts(header, &profiler->baseline);
}

static struct ct_tally *find_tally(struct ct_lane *lane, uint32_t site_id)
{
    if (site_id >= lane->tally_count) {
        size_t count = site_id < FIRST_TALLIES ? FIRST_TALLIES : 2 * (size_t)site_id;
        struct ct_tally *grown =
            ct_pages_grow(lane->tallies, lane->tally_count * sizeof *grown, count * sizeof *grown);

        if (grown == NULL)
            return NULL;
        lane->tallies = grown;
        lane->tally_count = count;
    }
    return &lane->tallies[site_id];
}

static struct ct_tally *add_totals(struct ct_lane *lane, const calltap_site *site)
{
    uint32_t site_id = calltap_site_id(site);
    struct ct_tally *tally = find_tally(lane, site_id);

    if (tally == NULL || !ct_records_describe_site(&lane->records, site))
        return NULL;
    tally->totals =
        ct_records_reserve(&lane->records, CT_RECORD_TOTALS, site_id, sizeof *tally->totals);
    if (tally->totals == NULL)
        return NULL;
    tally->totals->min = UINT64_MAX;
    ct_records_commit(&lane->records, &tally->totals->header);
    return tally;
}

struct ct_tally *ct_lane_prepare(struct ct_profiler *profiler, struct ct_lane *lane,
                                 const calltap_site *site)
{
    if (profiler->store == NULL)
        return NULL;

    bool is_open = lane != NULL && (lane->thread != NULL || open_lane(profiler, lane));
    struct ct_tally *tally = is_open ? add_totals(lane, site) : NULL;

    if (tally == NULL)
        __atomic_fetch_add(&ct_store_header(profiler->store)->unrecorded_events, 1,
                           __ATOMIC_RELAXED);
    else
        checkpoint(profiler, lane);
    return tally;
}

uint64_t *ct_lane_add_row(struct ct_profiler *profiler, struct ct_lane *lane,
                          struct ct_tally *tally, unsigned row)
{
    struct ct_buckets_record *record = ct_records_reserve(
        &lane->records, CT_RECORD_BUCKETS, tally->totals->header.site, sizeof *record);

    if (record == NULL)
        return NULL;
    record->row = row;
    ct_records_commit(&lane->records, &record->header);
    tally->rows[row] = record->counts;
    checkpoint(profiler, lane);
    return record->counts;
}

void ct_lane_forget(struct ct_lane *lane)
{
    ct_pages_unmap(lane->tallies, lane->tally_count * sizeof *lane->tallies);
    memset(lane, 0, sizeof *lane);
}

void ct_lane_close(void *state, void *profiler)
{
    struct ct_lane *lane = state;

    (void)profiler;
    if (lane->thread != NULL) {
        if (lane->thread->tid == (uint32_t)gettid())
            prctl(PR_GET_NAME, lane->thread->name);
        lane->thread->end_ticks = ct_clock_ticks();
    }
    ct_lane_forget(lane);
}
