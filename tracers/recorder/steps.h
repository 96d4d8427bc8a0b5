/*
 * What a recorder does at a begin, an end and a point. It is inlined into each callback, whose
 * constant @work removes all that it does not need. A site's data is its id.
 */
#ifndef CT_STEPS_H
#define CT_STEPS_H

#include "tracers/recorder/clock.h"
#include "tracers/recorder/payload.h"
#include "tracers/recorder/thread_buffer.h"

/* What a callback does. */
enum {
    ACCUM = 1,
    EVENTS = 2,
    WORDS = 4,  /* with the event, values that are all single words */
    VALUES = 8, /* with the event, values of any type */
    TREE = 16,
    STACK = 32,   /* in the tree, the native frames above the call */
    CHECKED = 64, /* the caller has found that nothing rare is due */
    LATE = 128,   /* a begin that is recorded at the end, after the events inside its call */
};

/* The words of a call's slot. The second has the self sum above the low bits of the depth. */
enum {
    START_TICKS,
    CONTEXT,
    DEPTH_BITS = 8,
};

/* Set in START_TICKS once the call seems left. Its duration then seems huge, which is never fast.
 */
#define LEFT_FLAG (UINT64_C(1) << 63)

/* The context of a call that is to be recorded late, if its thread had no buffer at its begin. */
#define BEFORE_FIRST_CALL 1

/* The calling thread's buffer in the recorder that it last used, if the clock is the counter. */
extern __thread struct ct_recent {
    uint64_t serial;
    struct ct_thread_buffer *buffer;
} ct_recent __attribute__((tls_model("initial-exec"), visibility("hidden")));

/* One event on its way into a buffer. */
struct step {
    calltap_call *call;
    struct ct_recorder *recorder;
    struct ct_thread_buffer *buffer;
    struct ct_site_counts *counts;
    uint64_t ticks;
    unsigned work;
    uint64_t *last_bucket; /* of a checked end: for the site's call before this one */
};

/* callbacks.c: find the buffer and the counts, making them if need be. False has counted a loss. */
bool ct_recorder_prepare(struct step *step);

CT_ALWAYS_INLINE uintptr_t site_id_of(const calltap_call *call)
{
    return (uintptr_t)calltap_call_site_data(call);
}

CT_ALWAYS_INLINE bool is_ready(const struct ct_thread_buffer *buffer, uintptr_t site_id)
{
    return !ct_unlikely(site_id >= buffer->site_capacity) &&
           !ct_unlikely(!buffer->sites[site_id].is_ready);
}

CT_ALWAYS_INLINE unsigned word_count(const struct step *step)
{
    return step->work & WORDS ? calltap_site_arg_count(calltap_call_site(step->call)) : 0;
}

/* Of an event without VALUES. */
CT_ALWAYS_INLINE size_t event_words(const struct step *step)
{
    return step->work & WORDS ? 2 + word_count(step) : 1;
}

/* Most sites have only numbers and addresses, which need no bound worked out for each event. */
CT_ALWAYS_INLINE bool put_plain_values(const struct step *step, unsigned type)
{
    struct ct_ring *ring = &step->buffer->ring;
    bool is_result = type == CT_EVENT_END;
    size_t values = is_result ? 1 : calltap_site_arg_count(calltap_call_site(step->call));

    if (!step->counts->has_plain_values || !ct_ring_has_room(ring, 2 + values, step->ticks))
        return false;
    ct_ring_put(ring, type | CT_EVENT_HAS_PAYLOAD, site_id_of(step->call), step->ticks,
                ct_payload_encode_plain(step->call, is_result, ct_ring_next_word(ring) + 1));
    return true;
}

CT_ALWAYS_INLINE void put(const struct step *step, unsigned type)
{
    struct ct_ring *ring = &step->buffer->ring;
    unsigned count = word_count(step);

    if ((step->work & (VALUES | LATE)) == VALUES && put_plain_values(step, type))
        return;
    if (step->work & (VALUES | LATE)) {
        ct_buffer_put_any(step->recorder, step->buffer, step->call,
                          type | (step->work & VALUES ? CT_EVENT_HAS_PAYLOAD : 0), step->ticks,
                          step->work & LATE ? step->ticks : 0);
        return;
    }
    if (!(step->work & CHECKED) && !ct_ring_has_room(ring, event_words(step), step->ticks) &&
        !ct_buffer_make_room(step->recorder, step->buffer, step->call, event_words(step),
                             step->ticks))
        return;
    if (type != CT_EVENT_POINT) {
        ct_ring_put_bare(ring, type, site_id_of(step->call), step->ticks);
        return;
    }
    if (!(step->work & WORDS)) {
        ct_ring_put(ring, type, site_id_of(step->call), step->ticks, 0);
        return;
    }

    const uint64_t *values = calltap_call_arg(step->call, 0);
    uint64_t *words = ct_ring_next_word(ring);

    /* A struct ct_payload. Then word by word: a wider load of what was just stored would stall. */
    words[1] = count;
    for (size_t i = 0; i < count; i++)
        words[2 + i] = *(const volatile uint64_t *)&values[i];
    ct_ring_put(ring, type | CT_EVENT_HAS_PAYLOAD, site_id_of(step->call), step->ticks, 1 + count);
}

CT_ALWAYS_INLINE void begin_call(const struct step *step)
{
    union calltap_slot *slot = calltap_call_slot(step->call);
    struct ct_thread_buffer *buffer = step->buffer;

    slot->words[START_TICKS] = step->ticks;
    slot->words[CONTEXT] = (step->work & ACCUM ? buffer->self_sum << DEPTH_BITS : 0) |
                           (step->work & EVENTS ? (uint8_t)buffer->ring.open_calls : 0);
    if (step->work & ACCUM &&
        !ct_unlikely(step->counts->totals->begun++ != step->counts->totals->count)) {
        step->counts->totals->open_since = step->ticks;
        step->counts->cost_at_begin = buffer->cost_sums;
    }
    if (step->work & EVENTS) {
        put(step, CT_EVENT_BEGIN);
        buffer->ring.open_calls++;
    }
}

CT_ALWAYS_INLINE size_t row_of(uint64_t duration)
{
    return 64 - CT_BUCKET_BITS - (size_t)__builtin_clzll(duration | CT_BUCKETS_PER_ROW / 2);
}

CT_ALWAYS_INLINE size_t column_of(uint64_t duration)
{
    unsigned shift = 63 - CT_BUCKET_BITS - __builtin_clzll(duration | CT_BUCKETS_PER_ROW);

    return (duration >> shift) % CT_BUCKETS_PER_ROW;
}

CT_ALWAYS_INLINE uint64_t kept_part_of(uint64_t duration)
{
    return duration < CT_LONGEST_TICKS ? duration : CT_LONGEST_TICKS;
}

CT_ALWAYS_INLINE void add_to_bucket(const struct step *step, uint64_t duration, uint64_t calls)
{
    size_t row = row_of(kept_part_of(duration));
    uint64_t *buckets = step->counts->rows[row];

    if (buckets == NULL)
        buckets = ct_buffer_add_row(step->recorder, step->buffer, step->counts, row);
    if (buckets != NULL)
        buckets[column_of(kept_part_of(duration))] += calls;
}

/*
 * A call goes into its bucket when the site's next one ends, and until then readers find it in the
 * totals. A store whose address waits for the clock would hold up all the loads that follow it.
 */
CT_ALWAYS_INLINE void add_to_histogram(const struct step *step, uint64_t duration)
{
    struct ct_totals_record *totals = step->counts->totals;

    if (step->work & CHECKED)
        ++*step->last_bucket;
    else if (totals->last_duration != 0)
        add_to_bucket(step, totals->last_duration - 1, 1);
    totals->last_duration = 1 + (step->work & CHECKED ? duration : kept_part_of(duration));
}

/* Of the calls that have ended since the one with this @context began. */
CT_ALWAYS_INLINE uint64_t time_in_others(const struct ct_thread_buffer *buffer, uint64_t context)
{
    return (buffer->self_sum - (context >> DEPTH_BITS)) << DEPTH_BITS >> DEPTH_BITS;
}

/* Only a site's outermost call knows where the sums stood, so it answers for those nested in it. */
CT_ALWAYS_INLINE void add_costs(const struct step *step, uint64_t duration)
{
    struct ct_totals_record *totals = step->counts->totals;
    ct_cost_sums sums = step->buffer->cost_sums;

    if (ct_unlikely(totals->begun != totals->count + 1)) {
        totals->nested += totals->begun > totals->count ? duration : 0;
    } else if (ct_unlikely(sums[CT_ALL_COST] != step->counts->cost_at_begin[CT_ALL_COST])) {
        ct_cost_sums inside = sums - step->counts->cost_at_begin;

        totals->inner_cost += inside[CT_ALL_COST];
        totals->callee_cost += inside[CT_UNCLAIMED_COST];
        sums -= inside & (ct_cost_sums){0, UINT64_MAX};
    }
    step->buffer->cost_sums = sums + step->counts->cost;
}

CT_ALWAYS_INLINE void add_to_totals(const struct step *step, uint64_t context, uint64_t duration)
{
    struct ct_totals_record *totals = step->counts->totals;
    uint64_t in_others = time_in_others(step->buffer, context);
    uint64_t self = ct_unlikely(in_others > duration) ? duration : duration - in_others;

    step->buffer->self_sum += self;
    step->buffer->last_self = self;
    totals->total += duration;
    totals->self += self;
    add_costs(step, duration);
    if (ct_unlikely(duration < totals->min))
        totals->min = duration;
    if (ct_unlikely(duration > totals->max))
        totals->max = duration;
    totals->last_end = step->ticks;
    totals->count++;
}

CT_ALWAYS_INLINE bool is_in_order(const struct ct_ring *ring, uint64_t context)
{
    return !ct_unlikely(ring->is_disordered) &&
           !ct_unlikely((uint8_t)(ring->open_calls - 1) != (uint8_t)context);
}

CT_ALWAYS_INLINE void put_end_out_of_order(const struct step *step, uint64_t start)
{
    ct_buffer_put_any(step->recorder, step->buffer, step->call,
                      CT_EVENT_END | (step->work & VALUES ? CT_EVENT_HAS_PAYLOAD : 0), step->ticks,
                      start);
}

CT_ALWAYS_INLINE void put_end(const struct step *step, uint64_t context, uint64_t start)
{
    struct ct_ring *ring = &step->buffer->ring;

    if (step->work & CHECKED ||
        (is_in_order(ring, context) && start > step->recorder->start_ticks)) {
        put(step, CT_EVENT_END);
    } else {
        ring->is_disordered = !is_in_order(ring, context);
        put_end_out_of_order(step, start);
    }
    ring->open_calls--;
    if (!(step->work & CHECKED))
        ct_ring_note_depth(ring);
}

CT_ALWAYS_INLINE void count_in_header(const struct step *step, size_t field, int64_t count)
{
    char *header = (char *)ct_store_header(step->buffer->records.store);

    __atomic_fetch_add((uint64_t *)(header + field), count, __ATOMIC_RELAXED);
}
#define COUNT_IN_HEADER(step, name, count) \
    count_in_header(step, offsetof(struct ct_trace_header, name), count)

/* The call is open no more, as far as this recorder's view goes. */
CT_ALWAYS_INLINE void leave_call(const struct step *step, union calltap_slot *slot)
{
    struct ct_ring *ring = &step->buffer->ring;

    COUNT_IN_HEADER(step, left_calls, 1);
    if (step->work & ACCUM) {
        step->counts->totals->begun--;
        step->counts->totals->left++;
    }
    if (step->work & TREE)
        ct_call_tree_leave(step->buffer->calls, step->call);
    if (step->work & EVENTS) {
        ring->is_disordered = !is_in_order(ring, slot->words[CONTEXT]);
        ct_buffer_put_left(step->recorder, step->buffer, step->call, slot->words[START_TICKS]);
        ring->open_calls--;
    }
    slot->words[START_TICKS] |= LEFT_FLAG;
}

/* It has ended after all. */
CT_ALWAYS_INLINE void take_back_leaving(const struct step *step)
{
    COUNT_IN_HEADER(step, left_calls, -1);
    if (step->work & ACCUM) {
        step->counts->totals->begun++;
        step->counts->totals->left--;
    }
}

CT_ALWAYS_INLINE bool is_pace_due(const struct step *step)
{
    return (step->work & (ACCUM | EVENTS)) == ACCUM &&
           step->counts->totals->begun % CT_CALLS_PER_PACE == 0;
}

CT_ALWAYS_INLINE void end_call(const struct step *step, union calltap_slot slot)
{
    struct ct_recorder *recorder = step->recorder;
    bool seemed_left = !(step->work & CHECKED) && slot.words[START_TICKS] & LEFT_FLAG;
    uint64_t start = slot.words[START_TICKS] - (seemed_left ? LEFT_FLAG : 0);
    uint64_t duration = step->work & CHECKED || step->ticks >= start ? step->ticks - start : 0;

    if (!(step->work & CHECKED) && step->ticks < start && ct_clock_is_counter)
        COUNT_IN_HEADER(step, backward_steps, 1);
    if (seemed_left)
        take_back_leaving(step);
    if (step->work & ACCUM) {
        add_to_histogram(step, duration);
        add_to_totals(step, slot.words[CONTEXT], duration);
    }
    if (step->work & TREE &&
        ct_unlikely(!ct_call_tree_end(step->buffer->calls, step->call, duration, seemed_left)))
        COUNT_IN_HEADER(step, unplaced_calls, 1);
    if (step->work & EVENTS && seemed_left)
        put_end_out_of_order(step, start);
    else if (step->work & EVENTS)
        put_end(step, slot.words[CONTEXT], start);
    if (!(step->work & CHECKED) && is_pace_due(step))
        ct_buffer_note_pace(recorder, step->buffer);
    if (!(step->work & CHECKED) && duration > recorder->slow_ticks &&
        recorder->on_slow_call != NULL)
        recorder->on_slow_call(recorder);
}

CT_ALWAYS_INLINE void hit_point(const struct step *step)
{
    if (step->work & ACCUM) {
        step->counts->totals->count++;
        step->counts->totals->last_end = step->ticks;
        step->buffer->cost_sums += step->counts->cost;
    }
    if (step->work & EVENTS)
        put(step, CT_EVENT_POINT);
}

CT_ALWAYS_INLINE bool has_recent_buffer(const struct step *step)
{
    return !(step->work & (VALUES | TREE)) && ct_likely(ct_recent.serial == step->recorder->serial);
}

CT_ALWAYS_INLINE bool use_recent_buffer(struct step *step, bool needs_counts)
{
    step->buffer = ct_recent.buffer;
    step->work |= CHECKED;
    if (needs_counts && ct_unlikely(!is_ready(step->buffer, site_id_of(step->call))))
        return false;
    step->counts = needs_counts ? &step->buffer->sites[site_id_of(step->call)] : NULL;
    return true;
}

CT_ALWAYS_INLINE bool has_room(const struct step *step)
{
    return !ct_unlikely(step->work & EVENTS &&
                        !ct_ring_has_room(&step->buffer->ring, event_words(step), step->ticks));
}

/* Find all that the usual begin or point needs. False has changed nothing but @step. */
CT_ALWAYS_INLINE bool prepare_fast_path(struct step *step)
{
    if (!has_recent_buffer(step))
        return false;
    step->ticks = ct_counter_ticks();
    return use_recent_buffer(step, true) && has_room(step);
}

/* Not if it was not recorded, or belongs to an earlier store. An earlier piece's or segment's ends
 * slowly. */
CT_ALWAYS_INLINE bool has_begun_here(const struct step *step, union calltap_slot slot)
{
    if (!(step->work & CHECKED))
        return (slot.words[START_TICKS] & ~LEFT_FLAG) > step->recorder->first_ticks;
    /* NOLINTBEGIN(clang-analyzer-core.NullDereference): a checked step has its buffer. */
    return slot.words[START_TICKS] >
           (step->work & EVENTS ? step->buffer->ring.segment_ticks : step->recorder->start_ticks);
    /* NOLINTEND(clang-analyzer-core.NullDereference) */
}

CT_ALWAYS_INLINE bool find_last_bucket(struct step *step)
{
    uint64_t duration = step->counts->totals->last_duration - 1;

    if (ct_unlikely(duration == UINT64_MAX) ||
        ct_unlikely(step->counts->rows[row_of(duration)] == NULL))
        return false;
    step->last_bucket = &step->counts->rows[row_of(duration)][column_of(duration)];

    /* Or the compiler would put that off until after the clock is read. */
    __asm__ volatile("" : "+r"(step->last_bucket));
    return true;
}

/*
 * The clock is read last. Some processors start a reading only every 36 cycles, and after a short
 * call the rest is then done while they wait.
 */
CT_ALWAYS_INLINE bool end_fast_path(struct step *step)
{
    /* The begin has described the site, or else the call was not recorded. */
    if (!has_recent_buffer(step) || !use_recent_buffer(step, step->work & ACCUM))
        return false;

    union calltap_slot slot = *calltap_call_slot(step->call);

    if (ct_unlikely(!has_begun_here(step, slot)) || ct_unlikely(is_pace_due(step)) ||
        ct_unlikely(step->work & EVENTS &&
                    !is_in_order(&step->buffer->ring, slot.words[CONTEXT])) ||
        (step->work & ACCUM && !find_last_bucket(step)))
        return false;
    step->ticks = ct_counter_ticks();

    /* A clock that has stepped back, or a call that seemed left, gives a duration above any limit.
     */
    if (ct_unlikely(step->ticks - slot.words[START_TICKS] > step->recorder->slow_ticks) ||
        !has_room(step))
        return false;
    end_call(step, slot);
    return true;
}

#endif
