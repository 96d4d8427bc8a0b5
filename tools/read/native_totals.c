/* The totals of a trace's buffers, with their groups and sums. */
#include "tools/read/native_index.h"

#include <string.h>

struct totals_reading {
    GArray *totals;
    GHashTable *places; /* in that array, by site, plus 1 */
    GPtrArray *groups;  /* by id */
};

static struct totals *totals_of(struct totals_reading *reading, const struct site *site)
{
    unsigned place = GPOINTER_TO_UINT(g_hash_table_lookup(reading->places, site));

    return place == 0 ? NULL : &g_array_index(reading->totals, struct totals, place - 1);
}

/* Where the outermost call is still open, the calls inside it are all that there is to count. */
static double nested_ticks(const struct ct_totals_record *record)
{
    double nested = (double)record->nested;

    if (record->begun > record->count && record->last_end > record->open_since)
        return fdim(nested, (double)(record->last_end - record->open_since));
    return nested;
}

static double ns_of_cost(const struct native *native, uint64_t cost)
{
    return (double)cost * native->ns_per_cost;
}

/* The last block of calls is seldom whole, so a sum is scaled to the true count. */
static double scale_of(const struct ct_weighted_sum *sum, uint64_t count)
{
    if (sum->weight == 0)
        return count > 0 ? UNKNOWN_NS : 1;
    return (double)count / (double)sum->weight;
}

static void add_error(struct time_error *error, struct ct_estimate estimate, double scale)
{
    error->variance += (float)(fmax(estimate.variance, 0) * scale * scale);
    error->doubt_ns += (float)(fabs(estimate.doubt) * scale);
}

/* A sum that seems exact may still lack the calls of a site's first blocks. */
static void add_sum_error(struct time_error *error, struct ct_weighted_sum sum, uint64_t count,
                          double scale)
{
    if (sum.estimate.variance == 0 && sum.estimate.doubt == 0 && count > sum.weight)
        sum.estimate.doubt = sum.estimate.ticks * (double)(count - sum.weight) / (double)count;
    add_error(error, sum.estimate, scale);
}

static void read_thinning(const struct native *native, const struct ct_thinning_record *record,
                          struct totals *totals)
{
    uint64_t count = totals->count + record->untimed;
    double total_scale = scale_of(&record->total, count) * native->ns_per_tick;
    double callee_scale = scale_of(&record->callees, count) * native->ns_per_tick;

    totals->count = count;
    totals->untimed_count = record->untimed;
    totals->total_ns = fmax(record->total.estimate.ticks, 0) * total_scale;
    totals->self_ns =
        fdim(totals->total_ns, fmax(record->callees.estimate.ticks, 0) * callee_scale);
    add_sum_error(&totals->total_error, record->total, count, total_scale);
    totals->self_error = totals->total_error;
    add_sum_error(&totals->self_error, record->callees, count, callee_scale);
    totals->cost_ns *= scale_of(&record->total, count);
    totals->untimed_cost_ns = (float)(ns_of_cost(native, record->untimed * record->price) +
                                      (double)record->timed_for_callers *
                                          (totals->site->inside_ns + totals->site->outside_ns));
}

/* The middle of the bucket that the recorder would put it in. */
static double as_in_a_bucket(uint64_t ticks)
{
    uint64_t width = UINT64_C(1) << (g_bit_storage(ticks / CT_BUCKETS_PER_ROW) - 1);

    return (double)(ticks - ticks % width) + (double)(width - 1) / 2;
}

static void read_sums(struct native *native, const struct ct_totals_record *record,
                      const struct site *site, struct totals_reading *reading)
{
    bool is_timed = site_has_duration(site);
    double scale = is_timed ? native->ns_per_tick : UNKNOWN_NS;
    double extreme_scale = record->count > 0 ? scale : UNKNOWN_NS;
    struct totals totals = {
        .site = site,
        .count = record->count,
        .total_ns = (double)record->total * scale,
        .self_ns = (double)record->self * scale,
        .nested_ns = nested_ticks(record) * scale,
        .min_ns = (double)record->min * extreme_scale,
        .max_ns = (double)record->max * extreme_scale,
        .open_calls = is_timed ? (int32_t)(record->begun - record->count) : 0,
        .left_calls = (int64_t)record->left,
        .open_since_ns = native_begin_ns(native, record->open_since),
        .last_end_ns = native_time_ns(native, record->last_end),
        .counted = record->counted,
        .errors = record->errors,
        .bytes = record->bytes,
    };

    double covered_ns = totals.total_ns - (double)record->nested * scale;
    double own_cost_ns =
        native->header.time_every == 0 ? (double)record->count * site->inside_ns : 0;

    /* Nested calls are taken to have their share of what the outer ones have. */
    totals.cost_ns = own_cost_ns + ns_of_cost(native, record->inner_cost) *
                                       (covered_ns > 0 ? totals.total_ns / covered_ns : 1);
    totals.self_cost_ns = own_cost_ns + ns_of_cost(native, record->callee_cost);
    if (record->last_duration != 0)
        histogram_add(&totals.histogram,
                      as_in_a_bucket(record->last_duration - 1) * native->ns_per_tick, 1);
    g_array_append_val(reading->totals, totals);
    g_hash_table_insert(reading->places, (void *)site, GUINT_TO_POINTER(reading->totals->len));
}

static void read_buckets(const struct native *native, uint64_t row, const uint64_t *counts,
                         struct totals *totals)
{
    if (row >= CT_BUCKET_ROWS)
        return;

    double width = row == 0 ? 1 : ldexp(1, (int)row - 1);
    double first = row == 0 ? 0 : width * CT_BUCKETS_PER_ROW;

    for (unsigned i = 0; i < CT_BUCKETS_PER_ROW; i++) {
        double middle = first + i * width + (width - 1) / 2;

        if (counts[i] > 0)
            histogram_add(&totals->histogram, middle * native->ns_per_tick, counts[i]);
    }
}

static void read_value(struct native *native, const struct ct_value_record *record,
                       struct totals *totals)
{
    const struct metric_value value = {native_metric(native, record->metric), record->count,
                                       record->value};

    if (value.metric != NULL && record->node == 0)
        values_add(&totals->metrics, &value);
}

static void read_spread(const struct native *native, const struct ct_sum_record *record,
                        struct totals *totals)
{
    struct spread spread = {
        .min = record->min,
        .max = record->max,
        .last = record->last,
        .last_ns =
            (double)native->trace.process.clock_start + native_time_ns(native, record->last_ticks),
    };

    if (record->sum.count == 0 || totals->spread != NULL)
        return;
    memcpy(spread.counts, record->counts, sizeof spread.counts);
    totals->sum = record->sum;
    totals->spread = g_memdup2(&spread, sizeof spread);
}

/* Two keys can have the same text, as two callers in one function do, and then share a group. */
static struct group *read_group(struct native *native, const struct ct_group_record *record,
                                struct totals *totals)
{
    char *key[CT_MAX_KEY_PARTS + 1] = {NULL};
    double scale = site_has_duration(totals->site) ? native->ns_per_tick : UNKNOWN_NS;

    if (record->part_count > CT_MAX_KEY_PARTS ||
        (record->part_count > 0 && record->file_count > record->part_count) ||
        !native_has_texts(record->key, (const char *)record + record->header.size,
                          record->part_count)) {
        trace_warn(&native->trace, DAMAGED);
        return NULL;
    }
    if (record->count == 0)
        return NULL;
    for (unsigned i = 0; i < record->part_count; i++)
        key[i] = i == 0 ? (char *)record->key : strchr(key[i - 1], '\0') + 1;

    struct group *group =
        totals_group(totals, &(struct group){.key = key, .file_count = record->file_count});
    const struct totals part = {
        .count = record->count,
        .total_ns = (double)record->total * scale,
        .self_ns = (double)record->self * scale,
        .min_ns = (double)record->min * scale,
        .max_ns = (double)record->max * scale,
        .counted = record->counted,
        .errors = record->errors,
        .bytes = record->bytes,
        .sum = record->sum,
    };

    totals_merge(&group->totals, &part);
    return group;
}

static void read_group_buckets(const struct native *native,
                               const struct ct_group_buckets_record *record,
                               const GPtrArray *groups)
{
    struct group *group =
        record->header.site < groups->len ? groups->pdata[record->header.site] : NULL;

    /* A running process may have made its second call since the group was read. */
    if (group != NULL && group->totals.count > 1)
        read_buckets(native, record->row, record->counts, &group->totals);
}

static void read_site_record(struct native *native, const struct ct_record *record,
                             struct totals_reading *reading)
{
    const struct site *site = native_site(native, record->site);
    struct totals *totals = totals_of(reading, site);
    const struct ct_buckets_record *buckets = (const struct ct_buckets_record *)record;
    const struct ct_group_record *group = (const struct ct_group_record *)record;

    if (site != NULL && record->kind == CT_RECORD_TOTALS)
        read_sums(native, (const struct ct_totals_record *)record, site, reading);
    else if (totals != NULL && record->kind == CT_RECORD_VALUE)
        read_value(native, (const struct ct_value_record *)record, totals);
    else if (totals != NULL && record->kind == CT_RECORD_BUCKETS)
        read_buckets(native, buckets->row, buckets->counts, totals);
    else if (totals != NULL && record->kind == CT_RECORD_THINNING)
        read_thinning(native, (const struct ct_thinning_record *)record, totals);
    else if (totals != NULL && record->kind == CT_RECORD_SUM)
        read_spread(native, (const struct ct_sum_record *)record, totals);
    else if (record->kind == CT_RECORD_GROUP) {
        struct group *read = totals != NULL ? read_group(native, group, totals) : NULL;

        /* After a missing one, the later groups go without their percentiles. */
        if (group->id == reading->groups->len)
            g_ptr_array_add(reading->groups, read);
    }
}

static void read_record(struct native *native, struct thread_buffer *buffer,
                        const struct ct_record *record, void *data)
{
    struct totals_reading *reading = data;

    (void)buffer;
    switch (record->kind) {
    case CT_RECORD_TOTALS:
    case CT_RECORD_BUCKETS:
    case CT_RECORD_VALUE:
    case CT_RECORD_SUM:
    case CT_RECORD_THINNING:
    case CT_RECORD_GROUP:
        read_site_record(native, record, reading);
        break;
    case CT_RECORD_GROUP_BUCKETS:
        read_group_buckets(native, (const struct ct_group_buckets_record *)record, reading->groups);
        break;
    default:
        break;
    }
}

GArray *native_read_totals(struct trace *trace, const struct thread *thread)
{
    struct native *native = (struct native *)trace;
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) groups = g_ptr_array_new();
    struct totals_reading reading = {totals_array_new(), places, groups};

    native_visit_records(native, native->thread_buffers->pdata[thread->number - 1], read_record,
                         &reading);
    return reading.totals;
}
