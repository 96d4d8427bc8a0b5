/*
 * The totals of a thread's events, where those are regular: much faster than pairing them one by
 * one, and on all cores.
 *
 * The segments are dealt out in runs. A run starts with the calls that its first header lists,
 * whose begins it does not know. It sums the calls that lie wholly in it, and leaves the ends of
 * those others and the begins of its own unfinished ones. These are then matched from the first run
 * on. Anything unusual gives all this up, and is left to the general way, which can explain it.
 *
 * Most calls are short and have none inside. Such *leaves* are only counted, by their exact
 * durations.
 */
#include "tools/read/native_segments.h"

#include <string.h>

enum {
    SEGMENTS_PER_RUN = 16, /* at the least, for a thread of its own to pay */
    FILE_PAGE = 4096,
    BUSY_CALLS = 4096, /* after which a site's leaves are only counted */
    LEAF_TICKS = 1024,
};

struct frame {
    uint32_t site_id;
    bool is_nested; /* of an end: in another call of its site */
    uint64_t ticks; /* of its begin, or 0 if that is not known; or of an end */
    struct callees callees;
};

struct site_sum {
    const struct site *site;
    struct totals *totals; /* once it has a call */
    unsigned open_calls;
    uint64_t *leaves; /* by their ticks, or NULL */
};

struct run {
    const struct native *native;
    const struct thread_buffer *buffer;
    struct segment_range range;
    bool is_sound;
    struct site_sum *sites; /* by id */
    unsigned site_count;
    struct frame *stack; /* the first is for what lies outside all calls */
    unsigned depth;
    unsigned capacity;
    uint64_t last_ticks;
    GArray *loose_ends; /* of frames */
};

static __attribute__((noinline)) struct totals *start_totals(struct site_sum *sum)
{
    sum->totals = g_new(struct totals, 1);
    totals_init(sum->totals, sum->site);
    return sum->totals;
}

static void push(struct run *run, uint32_t site_id, uint64_t ticks)
{
    if (G_UNLIKELY(++run->depth == run->capacity)) {
        run->capacity *= 2;
        run->stack = g_renew(struct frame, run->stack, run->capacity);
    }
    run->stack[run->depth] = (struct frame){.site_id = site_id, .ticks = ticks};
    run->sites[site_id].open_calls++;
}

/* Of the call that has just been taken off the stack. */
static void add_call(struct run *run, const struct frame *frame, uint64_t end_ticks, bool is_nested)
{
    struct site_sum *sum = &run->sites[frame->site_id];
    double ns = (double)(int64_t)(end_ticks - frame->ticks) * run->native->ns_per_tick;
    double end_ns = native_time_ns(run->native, end_ticks);

    callees_add_call(&run->stack[run->depth].callees, sum->site, ns, &frame->callees);
    if (!trace_covers(&run->native->trace, end_ns))
        return;

    struct totals *totals = sum->totals ?: start_totals(sum);

    totals_add_call(totals, ns, ns - MIN(frame->callees.ns, ns));
    totals_add_cost(totals, &frame->callees);
    totals->nested_ns += is_nested ? ns : 0;
    totals->last_end_ns = end_ns;
    if (G_UNLIKELY(totals->count == BUSY_CALLS) && !run->native->trace.is_narrowed &&
        sum->leaves == NULL)
        sum->leaves = g_new0(uint64_t, LEAF_TICKS);
}

static bool pop(struct run *run, uint32_t site_id, uint64_t ticks)
{
    struct frame *frame = &run->stack[run->depth];

    if (G_UNLIKELY(run->depth == 0 || frame->site_id != site_id))
        return false;
    run->depth--;

    bool is_nested = --run->sites[site_id].open_calls > 0;

    if (G_LIKELY(frame->ticks != 0))
        add_call(run, frame, ticks, is_nested);
    else
        g_array_append_vals(run->loose_ends,
                            &(struct frame){site_id, is_nested, ticks, frame->callees}, 1);
    return true;
}

static bool add_point(struct run *run, struct site_sum *sum, uint64_t ticks)
{
    callees_add_point(&run->stack[run->depth].callees, sum->site);
    if (trace_covers(&run->native->trace, native_time_ns(run->native, ticks)))
        totals_add_point(sum->totals ?: start_totals(sum));
    return sum->site->kind != CALLTAP_KIND_COUNTER && !site_has_duration(sum->site);
}

static bool add_event(struct run *run, enum ct_event_type type, uint32_t site_id, uint64_t ticks)
{
    if (G_UNLIKELY(site_id >= run->site_count || run->sites[site_id].site == NULL))
        return false;
    run->last_ticks = MAX(run->last_ticks, ticks);
    if (type == CT_EVENT_END)
        return pop(run, site_id, run->last_ticks);
    if (type != CT_EVENT_BEGIN)
        return add_point(run, &run->sites[site_id], run->last_ticks);
    push(run, site_id, run->last_ticks);
    return run->depth <= CT_MAX_CHUNK_SIZE;
}

/* Of a begin that is followed by its end. Return false if that cannot be done. */
static inline bool count_leaf(struct run *run, uint32_t begin, uint32_t end)
{
    const uint32_t event_bits = (1 << CT_SHORT_TIME_SHIFT) - 1;
    uint32_t site_id = ct_short_site_id(begin);
    uint32_t ticks = end >> CT_SHORT_TIME_SHIFT;

    if (((begin + CT_SHORT_IS_END) & event_bits) != (end & event_bits) || begin & CT_SHORT_IS_END ||
        ticks >= LEAF_TICKS || site_id >= run->site_count)
        return false;

    struct site_sum *sum = &run->sites[site_id];

    if (sum->leaves == NULL || sum->open_calls > 0)
        return false;
    sum->leaves[ticks]++;
    if (run->depth > 0)
        callees_add_call(&run->stack[run->depth].callees, sum->site,
                         ticks * run->native->ns_per_tick, &(struct callees){0});
    return true;
}

static void add_leaves(const struct run *run, struct site_sum *sum)
{
    for (unsigned ticks = 0; sum->leaves != NULL && ticks < LEAF_TICKS; ticks++) {
        double ns = ticks * run->native->ns_per_tick;
        double count = (double)sum->leaves[ticks];
        struct totals part = {.count = sum->leaves[ticks],
                              .total_ns = count * ns,
                              .self_ns = count * ns,
                              .min_ns = ns,
                              .max_ns = ns,
                              .cost_ns = count * sum->site->inside_ns,
                              .self_cost_ns = count * sum->site->inside_ns};

        histogram_add(&part.histogram, ns, part.count);
        if (part.count > 0)
            totals_merge(sum->totals, &part);
        totals_clear(&part);
    }
    g_clear_pointer(&sum->leaves, g_free);
}

/* Take short events for as long as they come. Return the half after them, or NULL. */
static const uint32_t *add_short_events(struct run *run, const uint32_t *half, const uint32_t *end,
                                        uint64_t *last_ticks)
{
    uint64_t ticks = *last_ticks;
    bool may_count = ticks >= run->last_ticks;

    for (; half < end && ct_word_is_short(*half); half++) {
        ticks += *half >> CT_SHORT_TIME_SHIFT;
        if (may_count && half + 1 < end && count_leaf(run, half[0], half[1]))
            ticks += *++half >> CT_SHORT_TIME_SHIFT;
        else if (!add_event(run, *half & CT_SHORT_IS_END ? CT_EVENT_END : CT_EVENT_BEGIN,
                            ct_short_site_id(*half), ticks))
            return NULL;
    }
    run->last_ticks = MAX(run->last_ticks, ticks);
    *last_ticks = ticks;
    return half;
}

/* A word that has only one short event is followed by a long one. */
static bool add_events(struct run *run, struct ct_decoder decoder)
{
    struct ct_event event;

    while (decoder.words.at < decoder.words.end) {
        const uint32_t *start = (const uint32_t *)decoder.words.at;
        const uint32_t *half =
            add_short_events(run, start, (const uint32_t *)decoder.words.end, &decoder.last_ticks);

        if (half == NULL || ((half - start) % 2 == 1 && *half != 0))
            return false;
        decoder.words.at += (half - start + 1) / 2;
        if (!ct_decoder_next(&decoder, &event))
            break;
        if (event.type == CT_EVENT_META || event.began_at != 0 ||
            !add_event(run, event.type, event.site_id, event.ticks) ||
            (decoder.second_half != 0 &&
             add_short_events(run, &decoder.second_half, &decoder.second_half + 1,
                              &decoder.last_ticks) == NULL))
            return false;
        decoder.second_half = 0;
    }
    return decoder.words.at == decoder.words.end && decoder.lost == 0;
}

static bool inherit_calls(struct run *run, const struct ct_segment *segment)
{
    const uint32_t *ids = (const uint32_t *)(segment + 1);

    for (unsigned i = segment->open_calls; i-- > 0;) {
        if (ids[i] >= run->site_count || run->sites[ids[i]].site == NULL)
            return false;
        push(run, ids[i], 0);
    }
    return true;
}

static bool add_segment(struct run *run, unsigned index, struct ct_segment *copy)
{
    const struct ct_segment *header = segment_at(run->buffer, index);
    const uint64_t *words = (const uint64_t *)copy;
    struct ct_decoder decoder;

    if (!source_read(&run->native->source, header->chunk.offset, copy, header->chunk.used) ||
        memcmp(copy, header, sizeof *header) != 0 ||
        !native_has_right_checksum(run->native, &copy->chunk) ||
        (index == run->range.first && !inherit_calls(run, copy)))
        return false;
    ct_decoder_start(&decoder, header);
    decoder.words = (struct ct_words){words + ct_segment_events_offset(header) / sizeof *words,
                                      words + header->chunk.used / sizeof *words};
    return run->depth == header->open_calls && add_events(run, decoder);
}

/* It allocates what it changes itself, so that no two threads share a cache line. */
static __attribute__((flatten)) void *sum_run(void *shared)
{
    struct run run = *(struct run *)shared;
    const GPtrArray *sites = run.native->sites_by_id;
    struct ct_segment *copy = g_aligned_alloc(1, CT_MAX_CHUNK_SIZE, FILE_PAGE);

    run.sites = g_new0(struct site_sum, sites->len + 1);
    run.site_count = sites->len;
    run.stack = g_new0(struct frame, 1);
    run.capacity = 1;
    run.last_ticks = MAX(run.native->header.start.ticks, 1);
    run.loose_ends = g_array_new(FALSE, FALSE, sizeof(struct frame));
    run.is_sound = true;
    for (unsigned id = 0; id < run.site_count; id++)
        run.sites[id].site = sites->pdata[id];
    for (unsigned i = run.range.first; run.is_sound && i < run.range.end; i++)
        run.is_sound = add_segment(&run, i, copy);
    for (unsigned id = 0; id < run.site_count; id++)
        add_leaves(&run, &run.sites[id]);
    g_aligned_free(copy);
    *(struct run *)shared = run;
    return NULL;
}

static void run_clear(struct run *run)
{
    for (unsigned id = 0; id < run->site_count; id++) {
        if (run->sites[id].totals != NULL)
            totals_clear(run->sites[id].totals);
        g_free(run->sites[id].totals);
    }
    g_free(run->sites);
    g_free(run->stack);
    g_array_unref(run->loose_ends);
}

/* Make @all go on through @next, which starts with the calls that it has open. */
static bool join(struct run *all, const struct run *next)
{
    unsigned kept = all->depth - MIN(all->depth, next->loose_ends->len);

    if (!next->is_sound || all->depth != segment_at(next->buffer, next->range.first)->open_calls)
        return false;
    for (unsigned i = 0; i < next->loose_ends->len; i++) {
        const struct frame *end = &g_array_index(next->loose_ends, struct frame, i);

        callees_merge(&all->stack[all->depth].callees, &end->callees);
        if (!pop(all, end->site_id, MAX(end->ticks, all->last_ticks)))
            return false;
    }
    for (unsigned depth = 0; depth <= next->depth; depth++) {
        if (depth > kept)
            push(all, next->stack[depth].site_id, next->stack[depth].ticks);
        callees_merge(&all->stack[depth].callees, &next->stack[depth].callees);
    }
    for (unsigned id = 0; id < all->site_count; id++) {
        const struct totals *part = next->sites[id].totals;

        if (part == NULL)
            continue;

        struct totals *totals = all->sites[id].totals ?: start_totals(&all->sites[id]);

        totals_merge(totals, part);
        totals->last_end_ns = fmax(totals->last_end_ns, part->last_end_ns);
    }
    all->last_ticks = MAX(all->last_ticks, next->last_ticks);
    return true;
}

static GArray *take_totals(struct run *run, bool has_open_calls)
{
    GArray *all = totals_array_new();

    for (unsigned depth = 1; has_open_calls && depth <= run->depth; depth++) {
        struct site_sum *sum = &run->sites[run->stack[depth].site_id];
        struct totals *totals = sum->totals ?: start_totals(sum);

        if (totals->open_calls++ == 0 && run->stack[depth].ticks != 0)
            totals->open_since_ns = native_time_ns(run->native, run->stack[depth].ticks);
    }
    for (unsigned id = 0; id < run->site_count; id++) {
        g_autofree struct totals *totals = g_steal_pointer(&run->sites[id].totals);

        if (totals != NULL)
            g_array_append_vals(all, totals, 1);
    }
    return all;
}

/* Those of a phase, and back to the begin of each call that it needs. */
static struct segment_range needed_segments(const struct native *native,
                                            const struct thread_buffer *buffer, bool has_open_calls)
{
    const struct trace *trace = &native->trace;

    if (!trace->is_narrowed)
        return (struct segment_range){0, buffer->segments->len};

    struct segment_range range = segments_between(native, buffer, trace->from_ns, trace->to_ns);
    unsigned depth = has_open_calls ? 0 : G_MAXUINT;

    for (unsigned i = range.first; i < range.end; i++)
        depth = MIN(depth, lowest_depth_in(segment_at(buffer, i)));
    if (segment_at(buffer, range.first)->open_calls <= depth)
        return range;
    while (range.first > 0 && lowest_depth_in(segment_at(buffer, --range.first)) > depth)
        ;
    return range;
}

GArray *native_sum_events(struct trace *trace, const struct thread *thread)
{
    const struct native *native = (struct native *)trace;
    const struct thread_buffer *buffer = native->thread_buffers->pdata[thread->number - 1];
    bool has_open_calls = trace_covers(trace, thread->end_ns);

    if (!buffer_is_regular(native, buffer))
        return NULL;

    struct segment_range range = needed_segments(native, buffer, has_open_calls);
    uint64_t segments = range.end - range.first;
    unsigned count = CLAMP(segments / SEGMENTS_PER_RUN, 1, g_get_num_processors());
    g_autofree struct run *runs = g_new(struct run, count);
    g_autofree GThread **threads = g_new0(GThread *, count);
    bool is_sound = true;

    for (unsigned i = 0; i < count; i++) {
        runs[i] = (struct run){native, buffer,
                               .range = {range.first + segments * i / count,
                                         range.first + segments * (i + 1) / count}};
        threads[i] = i > 0 ? g_thread_try_new("sum", sum_run, &runs[i], NULL) : NULL;
    }
    for (unsigned i = 0; i < count; i++) {
        if (threads[i] != NULL)
            g_thread_join(threads[i]);
        else
            sum_run(&runs[i]);
        is_sound = is_sound && (i == 0 ? runs->is_sound : join(runs, &runs[i]));
    }

    GArray *totals = is_sound ? take_totals(runs, has_open_calls) : NULL;

    for (unsigned i = 0; i < count; i++)
        run_clear(&runs[i]);
    return totals;
}
