/* Adding up totals. */
#include "tools/read/totals.h"

#include "tools/read/model.h"

void totals_init(struct totals *totals, const struct site *site)
{
    *totals = (struct totals){
        .site = site, .min_ns = UNKNOWN_NS, .max_ns = UNKNOWN_NS, .open_since_ns = UNKNOWN_NS};
}

void totals_clear(struct totals *totals)
{
    histogram_clear(&totals->histogram);
    g_clear_pointer(&totals->metrics, g_array_unref);
    g_clear_pointer(&totals->spread, g_free);
    g_clear_pointer(&totals->groups, g_hash_table_unref);
}

GArray *totals_array_new(void)
{
    GArray *array = g_array_new(FALSE, TRUE, sizeof(struct totals));

    g_array_set_clear_func(array, (GDestroyNotify)totals_clear);
    return array;
}

/* Written so that they replace an unknown extreme. */
void totals_add_call(struct totals *totals, double duration_ns, double self_ns)
{
    totals->count++;
    totals->total_ns += duration_ns;
    totals->self_ns += self_ns;
    if (!(totals->min_ns <= duration_ns))
        totals->min_ns = duration_ns;
    if (!(totals->max_ns >= duration_ns))
        totals->max_ns = duration_ns;
    histogram_add(&totals->histogram, duration_ns, 1);
}

void totals_add_cost(struct totals *totals, const struct callees *callees)
{
    totals->cost_ns += totals->site->inside_ns + callees->cost_ns;
    totals->self_cost_ns += totals->site->inside_ns + callees->self_cost_ns;
}

void totals_add_point(struct totals *totals)
{
    totals->count++;
    totals->total_ns = totals->self_ns = UNKNOWN_NS;
}

static void merge_error(struct time_error *sum, struct time_error part)
{
    sum->variance += part.variance;
    sum->doubt_ns += part.doubt_ns;
}

static void merge_spread(struct totals *sum, const struct spread *part)
{
    struct spread *spread = sum->spread;

    if (spread == NULL) {
        sum->spread = g_memdup2(part, sizeof *part);
        return;
    }
    spread->min = fmin(spread->min, part->min);
    spread->max = fmax(spread->max, part->max);
    if (part->last_ns >= spread->last_ns) {
        spread->last = part->last;
        spread->last_ns = part->last_ns;
    }
    for (unsigned i = 0; i < CT_SUM_BUCKETS; i++)
        spread->counts[i] += part->counts[i];
}

static void merge_sum(struct ct_sum *sum, const struct ct_sum *part)
{
    int64_t whole;

    if (__builtin_add_overflow(sum->whole, part->whole, &whole))
        sum->real += (double)part->whole;
    else
        sum->whole = whole;
    sum->real += part->real;
    sum->count += part->count;
}

void totals_add_value(struct totals *totals, double value, double host_ns)
{
    struct spread one = {.min = value, .max = value, .last = value, .last_ns = host_ns};

    if (!isfinite(value))
        return;
    one.counts[ct_sum_bucket(value)] = 1;
    merge_spread(totals, &one);
    merge_sum(&totals->sum, &(struct ct_sum){.count = 1, .real = value});
}

static bool is_lone_call(const struct totals *totals)
{
    return totals->count == 1 && totals->histogram.count == 0 && !isnan(totals->min_ns);
}

void totals_fill_histogram(struct histogram *histogram, const struct totals *part)
{
    if (is_lone_call(part))
        histogram_add(histogram, part->min_ns, 1);
    else
        histogram_merge(histogram, &part->histogram);
}

void totals_merge(struct totals *sum, const struct totals *part)
{
    if (part->count > 0 && is_lone_call(sum))
        histogram_add(&sum->histogram, sum->min_ns, 1);
    if (sum->count > 0 || !is_lone_call(part))
        totals_fill_histogram(&sum->histogram, part);
    sum->count += part->count;
    sum->total_ns += part->total_ns;
    sum->self_ns += part->self_ns;
    sum->nested_ns += part->nested_ns;
    sum->measured_ns += part->measured_ns;
    sum->cost_ns += part->cost_ns;
    sum->self_cost_ns += part->self_cost_ns;
    sum->untimed_count += part->untimed_count;
    sum->untimed_cost_ns += part->untimed_cost_ns;
    merge_error(&sum->total_error, part->total_error);
    merge_error(&sum->self_error, part->self_error);
    sum->min_ns = fmin(sum->min_ns, part->min_ns);
    sum->max_ns = fmax(sum->max_ns, part->max_ns);
    sum->left_calls += part->left_calls;
    sum->open_calls += part->open_calls;
    values_merge(&sum->metrics, part->metrics);
    sum->counted |= part->counted;
    sum->errors += part->errors;
    sum->bytes += part->bytes;
    merge_sum(&sum->sum, &part->sum);
    if (part->spread != NULL)
        merge_spread(sum, part->spread);
}

static unsigned hash_group(const void *group)
{
    unsigned hash = 0;

    for (char **part = ((const struct group *)group)->key; *part != NULL; part++)
        hash = hash * 31 + g_str_hash(*part);
    return hash;
}

static gboolean has_same_key(const void *left, const void *right)
{
    return g_strv_equal((const char *const *)((const struct group *)left)->key,
                        (const char *const *)((const struct group *)right)->key);
}

static void free_group(void *data)
{
    struct group *group = data;

    g_strfreev(group->key);
    totals_clear(&group->totals);
    g_free(group);
}

const struct group *totals_find_group(const struct totals *totals, const struct group *like)
{
    return totals->groups == NULL ? NULL : g_hash_table_lookup(totals->groups, like);
}

struct group *totals_group(struct totals *totals, const struct group *like)
{
    struct group *group = (struct group *)totals_find_group(totals, like);

    if (group != NULL)
        return group;
    group = g_new(struct group, 1);
    group->key = g_strdupv(like->key);
    group->file_count = like->file_count;
    totals_init(&group->totals, totals->site);
    if (totals->groups == NULL)
        totals->groups = g_hash_table_new_full(hash_group, has_same_key, free_group, NULL);
    g_hash_table_add(totals->groups, group);
    return group;
}

static void merge_group(void *part, void *same, void *sum)
{
    (void)same;
    totals_merge(&totals_group(sum, part)->totals, &((const struct group *)part)->totals);
}

void totals_merge_groups(struct totals *sum, const struct totals *part)
{
    totals_merge(sum, part);
    if (part->groups != NULL)
        g_hash_table_foreach(part->groups, merge_group, sum);
}

double sum_value(const struct ct_sum *sum)
{
    return sum->count == 0 ? NAN : (double)sum->whole + sum->real;
}

double sum_mean(const struct ct_sum *sum)
{
    return sum_value(sum) / (double)sum->count;
}
