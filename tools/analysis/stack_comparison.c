/* The heaps, or the locks, of two sets of runs. Both are matched by names, since lines move. */
#include "tools/analysis/stack_comparison.h"

/* Standard deviations that a sampled figure must change by, so that chance fails no build. */
#define SIGNIFICANCE 3

struct matcher {
    const struct comparison *comparison;
    struct stack_comparison *result;
    GHashTable *by_name;
    enum side side; /* of the run that is being added */
    unsigned run;
};

static void free_change(void *data)
{
    struct stack_change *change = data;

    g_free(change->lock_name);
    g_free(change);
}

void stack_comparison_free(struct stack_comparison *stacks)
{
    g_ptr_array_unref(stacks->changes);
    g_free(stacks);
}

static void add_values(const struct matcher *matcher, struct stack_change *change,
                       const struct stack_values *values)
{
    const struct comparison *comparison = matcher->comparison;

    if (change->runs == NULL)
        change->runs = comparison_new_runs(comparison, STACK_METRICS);
    change->is_present[matcher->side] = true;
    for (enum stack_metric metric = 0; metric < STACK_METRICS; metric++)
        comparison_runs_of(comparison, change->runs, metric, matcher->side)[matcher->run] +=
            values->of[metric];
}

static struct stack_change *add_change(struct matcher *matcher, const void *key)
{
    struct stack_change *change = g_new0(struct stack_change, 1);

    g_hash_table_insert(matcher->by_name, (void *)key, change);
    g_ptr_array_add(matcher->result->changes, change);
    return change;
}

static void add_heap(struct matcher *matcher, const struct heap *heap)
{
    struct stack_comparison *result = matcher->result;
    g_autoptr(GArray) rows = stack_rows_rank(heap->rows, result->metric, false);

    for (unsigned i = 0; i < rows->len; i++) {
        const struct stack_row *row = &g_array_index(rows, struct stack_row, i);
        struct stack_change *change =
            g_hash_table_lookup(matcher->by_name, row->stack) ?: add_change(matcher, row->stack);

        change->row = *row;
        add_values(matcher, change, &row->values);
    }
    add_values(matcher, &result->total, &heap->totals);
    result->sample_bytes[matcher->side] =
        MAX(result->sample_bytes[matcher->side], heap->sample_bytes);
}

static void add_locks(struct matcher *matcher, const struct locks *locks)
{
    for (unsigned i = 0; i < locks->groups->len; i++) {
        const struct lock_group *group = locks->groups->pdata[i];
        g_autofree char *name = lock_group_key(group);
        struct stack_change *change = g_hash_table_lookup(matcher->by_name, name);

        if (change == NULL) {
            change = add_change(matcher, name);
            change->lock_name = g_steal_pointer(&name);
        }
        add_values(matcher, change, &group->values);
    }
    add_values(matcher, &matcher->result->total, &locks->totals);
}

static void match(const struct comparison *comparison, struct stack_comparison *result)
{
    bool is_heap = result->measure == MEASURE_HEAP;
    g_autoptr(GHashTable) by_name = is_heap
                                        ? g_hash_table_new(stack_hash_names, stack_has_same_names)
                                        : g_hash_table_new(g_str_hash, g_str_equal);
    struct matcher matcher = {comparison, result, by_name, BEFORE, 0};

    for (; matcher.side < SIDES; matcher.side++) {
        const GPtrArray *sections = comparison->summaries[matcher.side]->sections;

        for (matcher.run = 0; matcher.run < sections->len; matcher.run++) {
            const struct section *section = sections->pdata[matcher.run];

            if (is_heap && section->heap != NULL)
                add_heap(&matcher, section->heap);
            else if (!is_heap && section->locks != NULL)
                add_locks(&matcher, section->locks);
        }
    }
}

/* Return whether the sides differ. */
static bool estimate_metrics(const struct comparison *comparison, struct stack_change *change,
                             enum measure measure)
{
    bool has_changed = false;

    for (enum stack_metric metric = 0; metric < STACK_METRICS; metric++) {
        if (stack_metrics[metric].measure != measure)
            continue;
        change->estimates[metric] = comparison_estimate(comparison, change->runs, metric);
        has_changed |= estimate_change(&change->estimates[metric]) != 0;
    }
    g_clear_pointer(&change->runs, g_free);
    return has_changed;
}

/* Each sample stands for about sample_bytes, and their number is Poisson's. */
static double sampling_variance(const struct stack_comparison *stacks,
                                const struct stack_change *change, enum stack_metric metric,
                                enum side side)
{
    double value = change->estimates[metric].values[side];

    if (stacks->sample_bytes[side] == 0)
        return 0;
    if (metric == METRIC_ALLOCATIONS)
        return value * value / fmax(change->estimates[METRIC_SAMPLES].values[side], 1);
    return value * (double)stacks->sample_bytes[side];
}

static bool is_sampling_noise(const struct stack_comparison *stacks,
                              const struct stack_change *change, enum stack_metric metric)
{
    double variance = sampling_variance(stacks, change, metric, BEFORE) +
                      sampling_variance(stacks, change, metric, AFTER);
    double size = fabs(estimate_change(&change->estimates[metric]));

    return size > 0 && size <= SIGNIFICANCE * sqrt(variance);
}

bool stack_change_is_noise(const struct stack_comparison *stacks, const struct stack_change *change,
                           enum stack_metric metric)
{
    return estimate_is_noise(&change->estimates[metric]) ||
           is_sampling_noise(stacks, change, metric);
}

/* Waiting is set against the time of a run, since even all of it may be next to nothing. */
static double whole_of(const struct comparison *comparison, const struct stack_comparison *stacks,
                       enum stack_metric metric)
{
    if (metric == METRIC_WAIT)
        return comparison_elapsed_ns(comparison, AFTER);
    return stacks->total.estimates[metric].values[AFTER];
}

static void judge(struct comparison *comparison, const struct stack_comparison *stacks,
                  struct stack_change *change, const struct comparison_limits *limits,
                  const struct stack_values *wholes)
{
    unsigned held = limits->is_default ? 1U << stacks->metric : limits->stack_metrics;

    /* The peak may have moved to another phase of the program, and other stacks, without growing.
     */
    if (change != &stacks->total && !(stacks->total.over >> METRIC_PEAK & 1))
        held &= ~(1U << METRIC_PEAK);
    for (enum stack_metric metric = 0; metric < NAMED_METRICS; metric++) {
        const struct estimate *estimate = &change->estimates[metric];

        if (held >> metric & 1 && stack_metrics[metric].measure == stacks->measure &&
            comparison_judge(comparison, estimate, limits,
                             estimate->values[AFTER] / wholes->of[metric],
                             is_sampling_noise(stacks, change, metric)))
            change->over |= 1U << metric;
    }
    comparison->over_count += change->over != 0;
}

static struct stack_values growth_of(const struct stack_change *change)
{
    struct stack_values growth;

    for (enum stack_metric metric = 0; metric < STACK_METRICS; metric++)
        growth.of[metric] = estimate_change(&change->estimates[metric]);
    return growth;
}

/* What grew most, then what shrank most, and last what changed only in other metrics. */
static int compare_changes(const void *left_place, const void *right_place, void *data)
{
    enum stack_metric metric = GPOINTER_TO_UINT(data);
    struct stack_values left = growth_of(*(struct stack_change *const *)left_place);
    struct stack_values right = growth_of(*(struct stack_change *const *)right_place);
    int order = (right.of[metric] > 0) - (left.of[metric] > 0);

    left.of[metric] = fabs(left.of[metric]);
    right.of[metric] = fabs(right.of[metric]);
    return order ?: stack_values_compare(&left, &right, metric);
}

struct stack_comparison *stack_comparison_new(struct comparison *comparison, enum measure measure,
                                              const struct comparison_limits *limits)
{
    const struct summary *after = comparison->summaries[AFTER];

    if (!comparison->summaries[BEFORE]->has_paths[measure] || !after->has_paths[measure])
        return NULL;

    struct stack_comparison *stacks = g_new0(struct stack_comparison, 1);
    struct stack_values wholes;

    stacks->measure = measure;
    stacks->metric = measure == MEASURE_HEAP ? summary_stack_metric(after, measure) : METRIC_WAIT;
    stacks->changes = g_ptr_array_new_with_free_func(free_change);
    match(comparison, stacks);
    estimate_metrics(comparison, &stacks->total, measure);
    for (unsigned i = stacks->changes->len; i-- > 0;) {
        if (!estimate_metrics(comparison, stacks->changes->pdata[i], measure))
            g_ptr_array_remove_index_fast(stacks->changes, i);
    }
    g_ptr_array_sort_with_data(stacks->changes, compare_changes, GUINT_TO_POINTER(stacks->metric));
    for (enum stack_metric metric = 0; metric < NAMED_METRICS; metric++)
        wholes.of[metric] = whole_of(comparison, stacks, metric);
    judge(comparison, stacks, &stacks->total, limits, &wholes);
    for (unsigned i = 0; i < stacks->changes->len; i++)
        judge(comparison, stacks, stacks->changes->pdata[i], limits, &wholes);
    return stacks;
}
