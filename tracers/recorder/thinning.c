/*
 * Counting every call, and timing only some.
 *
 * A site's calls on a thread are cut into blocks. One call of each, at a random place, is timed,
 * and stands for the whole block: its *weight*. So each call has the same chance whatever the
 * program's rhythm. A block's size follows only from what came before it, which keeps the sums
 * unbiased while the size changes. Blocks start small, so a site with few calls is timed exactly.
 * The other calls get passes, and never reach this file, unless their results are needed or another
 * tracer listens.
 *
 * Self time is the total less that of the callees. A call of weight 1 may have millions of those,
 * so it takes what their own samples have added up to meanwhile. A heavier one cannot, since the
 * weights would multiply, and with them the error. It has its direct callees timed instead. That
 * makes its own duration worthless, so blocks come in pairs: one, at random, gives the total and
 * one the callees.
 */
#include "tracers/recorder/query_steps.h"

#include "tracers/recorder/system.h"

enum {
    FIRST_CAPACITY = 64,
    CALLS_PER_STEP = 32, /* by which blocks grow by one */
    TIMED_PER_PACE = 256,

    /* For "auto". */
    LARGEST_BLOCK = 256,
    TIME_PER_COST = 200, /* a site's time, to what timing it may cost */
    LEAST_COST_NS = 50,
    RARE_NS = 100000, /* calls that are this far apart are all timed */
    MEMORY = 16,      /* the timed calls over which a mean is taken, roughly */
};

/* In place of a call's start. */
#define NOT_TIMED (LEFT_FLAG - 1)

struct ct_thinned_site {
    struct ct_thinning_record *record; /* NULL before its first call */
    struct ct_cost cost;
    bool may_pass;
    uint32_t block;      /* the size of that whose timed call is next */
    uint32_t roles;      /* of the next blocks, as bits below a leading 1 */
    uint32_t rest;       /* the calls of that block after the timed one */
    uint64_t last_ticks; /* at the last timed call, and the calls up to then */
    uint64_t last_calls;
    double mean_ticks;
    double mean_cost; /* of timing one, in ticks */
};

struct ct_timed_call {
    const calltap_call *call;
    uint32_t weight; /* 0 if it is timed only for its caller */
    bool times_callees;
    struct ct_estimate self_sum;
    ct_cost_sums cost_sums;
    double callee_ticks; /* without the cost of timing them, which follows */
    uint64_t callee_cost;
    uint64_t inside_cost; /* the part of that in their durations */
};

static double ticks_of_cost(const struct step *step, uint64_t cost)
{
    const struct ct_recorder *recorder = step->recorder;
    double slowness =
        step->buffer->pace != 0 ? (double)step->buffer->pace / recorder->recording.pace : 1;

    return slowness * (double)cost / (CT_COSTS_PER_NS * recorder->ns_per_tick);
}

static ct_cost_sums cost_so_far(const struct ct_thread_buffer *buffer)
{
    return buffer->cost_sums + buffer->thinning.passes.spent;
}

/* Negative ones are for this file to count, since they are no passes. */
CT_ALWAYS_INLINE bool skip(struct calltap_passes_ *passes, uint32_t site_id)
{
    struct calltap_site_passes_ *site = &passes->sites[site_id];

    if (site->left == 0)
        return false;
    site->left += site->left > 0 ? -1 : 1;
    ++*site->taken;
    passes->spent += site->price;
    return true;
}

static bool times_callees(const struct ct_thinning *thinning)
{
    return thinning->depth > 0 && thinning->calls[thinning->depth - 1].times_callees;
}

static void set_depth(struct ct_thinning *thinning, size_t depth)
{
    thinning->depth = depth;
    thinning->passes.count = times_callees(thinning) ? 0 : thinning->site_capacity;
}

static bool grow(void *array_address, size_t item_size, size_t count, size_t new_count)
{
    void **array = array_address;
    void *grown = ct_pages_grow(*array, count * item_size, new_count * item_size);

    *array = grown ?: *array;
    return grown != NULL;
}

/* One mapping has the passes and then the sites, so that the first lie close together. */
static bool grow_sites(struct ct_thinning *thinning, uint32_t site_id)
{
    const size_t item_size = sizeof *thinning->passes.sites + sizeof *thinning->sites;
    size_t old_count = thinning->site_capacity;
    size_t count = FIRST_CAPACITY + 2 * (size_t)site_id;
    struct calltap_site_passes_ *passes = ct_pages_map(count * item_size);

    if (passes == NULL)
        return false;
    if (old_count > 0) {
        memcpy(passes, thinning->passes.sites, old_count * sizeof *passes);
        memcpy(passes + count, thinning->sites, old_count * sizeof *thinning->sites);
    }
    ct_pages_unmap(thinning->passes.sites, old_count * item_size);
    thinning->passes.sites = passes;
    thinning->sites = (struct ct_thinned_site *)(passes + count);
    thinning->site_capacity = count;
    return true;
}

static bool make_room(struct ct_thinning *thinning, uint32_t site_id)
{
    size_t count = FIRST_CAPACITY + 2 * thinning->depth;

    if (thinning->depth == thinning->call_capacity) {
        if (!grow(&thinning->calls, sizeof *thinning->calls, thinning->call_capacity, count))
            return false;
        thinning->call_capacity = count;
    }
    return site_id < thinning->site_capacity || grow_sites(thinning, site_id);
}

static const struct ct_site_query *outcomes_of(const struct ct_recorder *recorder,
                                               const calltap_call *call)
{
    return recorder->queries != NULL ? query_of(recorder, call) : NULL;
}

static CT_COLD bool meet_site(const struct step *step, struct ct_thinned_site *site)
{
    const struct ct_recorder *recorder = step->recorder;
    uint32_t id = site_id_of(step->call);
    struct ct_thinning_record *record =
        ct_records_reserve(&step->buffer->records, CT_RECORD_THINNING, id, sizeof *record);

    if (record == NULL)
        return false;
    *site = (struct ct_thinned_site){
        .record = record,
        .cost = recorder->recording.costs[ct_cost_class_of(calltap_call_site(step->call))],
        .may_pass =
            !recorder->recording.needs_open_calls && outcomes_of(recorder, step->call) == NULL,
        .block = 1,
    };
    record->price = site->may_pass ? site->cost.untimed : site->cost.outside;
    ct_records_commit(&step->buffer->records, &record->header);
    step->buffer->thinning.passes.sites[id] =
        (struct calltap_site_passes_){&record->untimed, 0, record->price};
    return true;
}

static uint64_t automatic_block(const struct step *step, struct ct_thinned_site *site,
                                uint64_t calls)
{
    uint64_t now = ct_clock_ticks();
    double apart_ns = (double)(now - site->last_ticks) * step->recorder->ns_per_tick /
                      (double)(calls - site->last_calls);
    uint64_t cost = site->cost.inside + site->cost.outside;
    double own_cost = ticks_of_cost(
        step, cost > LEAST_COST_NS * CT_COSTS_PER_NS ? cost : LEAST_COST_NS * CT_COSTS_PER_NS);
    double budget = TIME_PER_COST * (site->mean_cost > own_cost ? site->mean_cost : own_cost);

    site->last_ticks = now;
    site->last_calls = calls;
    if (apart_ns >= RARE_NS || site->mean_ticks >= TIME_PER_COST * own_cost ||
        site->record->total.weight == 0)
        return 1;
    return budget >= LARGEST_BLOCK * site->mean_ticks ? LARGEST_BLOCK
                                                      : 1 + (uint64_t)(budget / site->mean_ticks);
}

/* The call that begins is its block's timed one. Plan the next block, and return this one's size.
 */
static uint32_t take_turn(const struct step *step, struct ct_thinned_site *site)
{
    struct ct_thinning *thinning = &step->buffer->thinning;
    uint32_t every = step->recorder->recording.time_every;
    uint64_t calls = 1 + step->counts->totals->begun + site->record->untimed;
    uint64_t wanted = every == CT_TIME_EVERY_AUTO ? automatic_block(step, site, calls) : every;
    uint32_t weight = site->block;

    thinning->random = thinning->random ?: ct_clock_ticks();
    site->block = wanted <= calls / CALLS_PER_STEP ? wanted : 1 + calls / CALLS_PER_STEP;

    uint32_t place = ct_hash_thoroughly(thinning->random++) % site->block;
    int32_t untimed = (int32_t)(site->rest + place);

    thinning->passes.sites[site_id_of(step->call)].left = site->may_pass ? untimed : -untimed;
    site->rest = site->block - 1 - place;
    return weight;
}

static bool take_role(struct ct_thinning *thinning, struct ct_thinned_site *site)
{
    if (site->roles <= 1)
        site->roles = ct_hash_thoroughly(thinning->random++) % 2 ? 0x5 : 0x6;

    bool times_callees = site->roles & 1;

    site->roles >>= 1;
    return times_callees;
}

static __attribute__((noinline)) void begin_slowly(calltap_call *call, struct ct_recorder *recorder)
{
    struct step step = {call, recorder, .work = ACCUM};
    uint32_t id = site_id_of(call);

    if (!ct_recorder_prepare(&step))
        return;

    struct ct_thinning *thinning = &step.buffer->thinning;
    union calltap_slot *slot = calltap_call_slot(call);

    if (!make_room(thinning, id) ||
        (thinning->sites[id].record == NULL && !meet_site(&step, &thinning->sites[id]))) {
        ct_buffer_count_unrecorded(step.buffer->records.store, call, errno);
        return;
    }

    struct ct_thinned_site *site = &thinning->sites[id];
    struct ct_totals_record *totals = step.counts->totals;
    uint32_t weight = skip(&thinning->passes, id) ? 0 : take_turn(&step, site);

    slot->words[START_TICKS] = NOT_TIMED;
    if (weight == 0 && !times_callees(thinning))
        return;
    calltap_private_set_passes(call, &thinning->passes);
    thinning->calls[thinning->depth] = (struct ct_timed_call){
        call, weight, weight > 1 && take_role(thinning, site), .self_sum = thinning->self_sum,
        .cost_sums = cost_so_far(step.buffer)};
    slot->words[CONTEXT] = thinning->depth << 1 | (weight > 0);
    set_depth(thinning, thinning->depth + 1);
    site->record->timed_for_callers += weight == 0;

    bool is_outermost = weight > 0 && totals->begun++ == totals->count;

    slot->words[START_TICKS] = ct_clock_ticks();
    if (is_outermost)
        totals->open_since = slot->words[START_TICKS];
}

__attribute__((nonnull, flatten)) void ct_thinning_begin(calltap_call *call, void *user)
{
    struct ct_recorder *recorder = user;

    if (ct_likely(ct_recent.serial == recorder->serial &&
                  site_id_of(call) < ct_recent.buffer->thinning.passes.count &&
                  skip(&ct_recent.buffer->thinning.passes, site_id_of(call))))
        calltap_call_slot(call)->words[START_TICKS] = NOT_TIMED;
    else
        begin_slowly(call, recorder);
}

/* Take the call off the thread's. One that has ended out of order is not there, and has no callees.
 */
static struct ct_timed_call take_call(const struct step *step, uint64_t context)
{
    struct ct_thinning *thinning = &step->buffer->thinning;
    size_t depth = context >> 1;

    if (depth >= thinning->depth || thinning->calls[depth].call != step->call)
        return (struct ct_timed_call){step->call, context & 1, .self_sum = thinning->self_sum,
                                      .cost_sums = cost_so_far(step->buffer)};
    set_depth(thinning, depth);
    return thinning->calls[depth];
}

static void add_estimate(struct ct_estimate *sum, struct ct_estimate part)
{
    sum->ticks += part.ticks;
    sum->variance += part.variance;
    sum->doubt += part.doubt;
}

/* What one call's @ticks say of @weight calls, in a sum whose calls took @mean so far. */
static struct ct_estimate estimate_calls(double weight, double ticks, double mean, double taken_out)
{
    return (struct ct_estimate){weight * ticks,
                                weight * (weight - 1) * (ticks - mean) * (ticks - mean),
                                weight * taken_out / 2};
}

static void add_sample(struct ct_weighted_sum *sum, uint32_t weight, double ticks, double taken_out)
{
    double mean = sum->weight > 0 ? sum->estimate.ticks / (double)sum->weight : 0;

    add_estimate(&sum->estimate, estimate_calls(weight, ticks, mean, taken_out));
    sum->weight += weight;
}

static void add_single(const struct step *step, const struct ct_thinned_site *site,
                       const struct ct_timed_call *timed, uint64_t duration)
{
    struct ct_estimate *self_sum = &step->buffer->thinning.self_sum;
    struct ct_totals_record *totals = step->counts->totals;
    ct_cost_sums inside = cost_so_far(step->buffer) - timed->cost_sums + site->cost.inside;

    add_sample(&site->record->total, 1, (double)duration, 0);
    add_estimate(&site->record->callees.estimate,
                 (struct ct_estimate){self_sum->ticks - timed->self_sum.ticks,
                                      self_sum->variance - timed->self_sum.variance,
                                      self_sum->doubt - timed->self_sum.doubt});
    site->record->callees.weight++;
    *self_sum = timed->self_sum;
    self_sum->ticks += (double)duration;
    totals->nested += totals->begun > totals->count + 1 ? duration : 0;
    totals->inner_cost += inside[CT_ALL_COST];
    totals->callee_cost += inside[CT_UNCLAIMED_COST];
    step->buffer->cost_sums -= (ct_cost_sums){0, inside[CT_UNCLAIMED_COST]};
    add_to_bucket(step, duration, 1);
}

/* For a pair of blocks. Return the duration that it would have had untimed. */
static uint64_t add_total(const struct step *step, const struct ct_thinned_site *site,
                          const struct ct_timed_call *timed, uint64_t duration)
{
    uint32_t weight = 2 * timed->weight;
    double taken_out = ticks_of_cost(step, site->cost.inside);
    double ticks = (double)duration - taken_out;

    add_sample(&site->record->total, weight, ticks, taken_out);
    add_estimate(&step->buffer->thinning.self_sum, estimate_calls(weight, ticks, 0, taken_out));
    step->counts->totals->inner_cost +=
        weight * (cost_so_far(step->buffer) - timed->cost_sums)[CT_ALL_COST];
    duration = ticks > 0 ? (uint64_t)ticks : 0;
    add_to_bucket(step, duration, weight);
    return duration;
}

/* What is wrong with their times is wrong with their own totals too, and cancels out in the sum. */
static void add_callees(const struct step *step, const struct ct_thinned_site *site,
                        const struct ct_timed_call *timed)
{
    uint32_t weight = 2 * timed->weight;
    double taken_out = ticks_of_cost(step, timed->inside_cost);

    add_sample(&site->record->callees, weight, timed->callee_ticks, taken_out);
    add_estimate(&step->buffer->thinning.self_sum,
                 estimate_calls(weight, -timed->callee_ticks, 0, -taken_out));
}

static void add_duration(const struct step *step, struct ct_thinned_site *site,
                         const struct ct_timed_call *timed, uint64_t duration)
{
    struct ct_totals_record *totals = step->counts->totals;
    double memory = totals->count < MEMORY ? (double)totals->count + 1 : MEMORY;
    double cost = ticks_of_cost(step, site->cost.inside + site->cost.outside + timed->callee_cost);

    if (timed->times_callees)
        add_callees(step, site, timed);
    else if (timed->weight > 1)
        duration = add_total(step, site, timed, duration);
    else
        add_single(step, site, timed, duration);
    if (!timed->times_callees) {
        site->mean_ticks += ((double)duration - site->mean_ticks) / memory;
        totals->min = duration < totals->min ? duration : totals->min;
        totals->max = duration > totals->max ? duration : totals->max;
    }
    site->mean_cost += (cost - site->mean_cost) / memory;
    totals->last_end = step->ticks;
    totals->count++;
}

static void end_timed(const struct step *step, union calltap_slot slot)
{
    struct ct_thinning *thinning = &step->buffer->thinning;
    uint32_t id = site_id_of(step->call);
    uint64_t start = slot.words[START_TICKS] & ~LEFT_FLAG;
    uint64_t duration = step->ticks > start ? step->ticks - start : 0;

    if (!make_room(thinning, id) ||
        (thinning->sites[id].record == NULL && !meet_site(step, &thinning->sites[id]))) {
        ct_buffer_count_unrecorded(step->buffer->records.store, step->call, errno);
        return;
    }

    struct ct_thinned_site *site = &thinning->sites[id];
    const struct ct_timed_call timed = take_call(step, slot.words[CONTEXT]);
    uint64_t cost = site->cost.inside + site->cost.outside;

    if (slot.words[START_TICKS] & LEFT_FLAG)
        take_back_leaving(step);
    if (timed.weight > 0)
        add_duration(step, site, &timed, duration);
    step->buffer->cost_sums += cost;
    if (++thinning->timed_calls % TIMED_PER_PACE == 0 && thinning->passes.count != 0)
        ct_buffer_note_pace(step->recorder, step->buffer);
    if (!times_callees(thinning))
        return;

    /* Its caller counts it as it would have been, and the rest as cost. */
    struct ct_timed_call *caller = &thinning->calls[thinning->depth - 1];

    caller->callee_cost += cost + timed.callee_cost;
    caller->inside_cost += site->cost.inside;
    caller->callee_ticks +=
        (double)duration - ticks_of_cost(step, site->cost.inside + timed.callee_cost);
}

static __attribute__((noinline)) void end_slowly(calltap_call *call, struct ct_recorder *recorder,
                                                 uint64_t ticks)
{
    struct step step = {call, recorder, .ticks = ticks, .work = ACCUM};
    union calltap_slot slot = *calltap_call_slot(call);
    const struct ct_site_query *query = outcomes_of(recorder, call);

    if (!has_begun_here(&step, slot) || !ct_recorder_prepare(&step))
        return;
    if (slot.words[START_TICKS] != NOT_TIMED)
        end_timed(&step, slot);
    if (query != NULL)
        count_outcome(query, call, &(struct outcome){.counts = step.counts});
}

__attribute__((nonnull, flatten)) void ct_thinning_end(calltap_call *call, void *user)
{
    struct ct_recorder *recorder = user;

    if (ct_unlikely(calltap_call_slot(call)->words[START_TICKS] != NOT_TIMED)) {
        end_slowly(call, recorder, ct_clock_ticks());
        return;
    }

    const struct ct_site_query *query = outcomes_of(recorder, call);

    if (query == NULL)
        return;
    if (ct_likely(ct_recent.serial == recorder->serial &&
                  is_ready(ct_recent.buffer, site_id_of(call))))
        count_outcome(query, call,
                      &(struct outcome){.counts = &ct_recent.buffer->sites[site_id_of(call)]});
    else
        end_slowly(call, recorder, 0);
}

/* A call that has no weight has been counted at its begin. */
void ct_thinning_note_left(calltap_call *call, void *recorder)
{
    struct step step = {call, recorder, .work = ACCUM};
    union calltap_slot *slot = calltap_call_slot(call);

    if (slot->words[START_TICKS] != NOT_TIMED && has_begun_here(&step, *slot) &&
        ct_recorder_prepare(&step)) {
        take_call(&step, slot->words[CONTEXT]);
        if (slot->words[CONTEXT] & 1)
            leave_call(&step, slot);
    }
}

void ct_thinning_forget(struct ct_thinning *thinning)
{
    struct ct_thinning old = *thinning;

    *thinning = (struct ct_thinning){0};
    ct_pages_unmap(old.passes.sites,
                   old.site_capacity * (sizeof *old.passes.sites + sizeof *old.sites));
    ct_pages_unmap(old.calls, old.call_capacity * sizeof *old.calls);
}
