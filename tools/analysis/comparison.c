/* Two sets of runs side by side. */
#include "tools/analysis/comparison.h"

#include "tools/analysis/stack_comparison.h"

#include <string.h>

/* Standard deviations that a count of samples must grow by, so that chance fails no build. */
#define SIGNIFICANCE 3

/* Of all the time. Sites below it are many, and one or another would grow by chance. */
#define MINOR_SHARE 0.1

const char *const quantity_names[] = {"time", "calls", "errors", "bytes", NULL};

struct matcher {
    const struct comparison *comparison;
    GPtrArray *changes;
    GHashTable *by_name;
    enum side side; /* of the run that is being added */
    unsigned run;
};

unsigned comparison_runs(const struct comparison *comparison, enum side side)
{
    return comparison->summaries[side]->sections->len;
}

bool comparison_knows_noise(const struct comparison *comparison)
{
    return comparison_runs(comparison, BEFORE) > 1 || comparison_runs(comparison, AFTER) > 1;
}

bool change_has(const struct change *change, enum quantity quantity)
{
    unsigned needed = quantity == QUANTITY_ERRORS ? CT_COUNTED_ERRORS : CT_COUNTED_BYTES;

    for (enum side side = BEFORE; quantity >= QUANTITY_ERRORS && side < SIDES; side++) {
        if (change->totals[side].count > 0 && !(change->totals[side].counted & needed))
            return false;
    }
    return true;
}

static size_t count_all_runs(const struct comparison *comparison)
{
    return (size_t)comparison_runs(comparison, BEFORE) + comparison_runs(comparison, AFTER);
}

double *comparison_new_runs(const struct comparison *comparison, unsigned count)
{
    return g_new0(double, count_all_runs(comparison) * count);
}

double *comparison_runs_of(const struct comparison *comparison, double *runs, unsigned quantity,
                           enum side side)
{
    size_t first = side == BEFORE ? 0 : comparison_runs(comparison, BEFORE);

    return runs + quantity * count_all_runs(comparison) + first;
}

struct estimate comparison_estimate(const struct comparison *comparison, double *runs,
                                    unsigned quantity)
{
    double *values[SIDES];
    unsigned counts[SIDES];

    for (enum side side = BEFORE; side < SIDES; side++) {
        values[side] = comparison_runs_of(comparison, runs, quantity, side);
        counts[side] = comparison_runs(comparison, side);
    }
    return estimate_of(values, counts, comparison->took_turns);
}

static void free_change(void *data)
{
    struct change *change = data;

    for (enum side side = BEFORE; side < SIDES; side++)
        totals_clear(&change->totals[side]);
    g_free(change);
}

static char *key_of(const struct change *names)
{
    GString *key = g_string_new(NULL);

    g_string_printf(key, "%s %zu %zu %s%s", names->kind, strlen(names->domain), strlen(names->name),
                    names->domain, names->name);
    for (char **part = names->group != NULL ? names->group->key : NULL;
         part != NULL && *part != NULL; part++)
        g_string_append_printf(key, " %zu %s", strlen(*part), *part);
    return g_string_free(key, FALSE);
}

static void add(struct matcher *matcher, const struct change *names, const struct totals *totals)
{
    const struct comparison *comparison = matcher->comparison;
    const double values[QUANTITIES] = {totals->total_ns, (double)totals->count,
                                       (double)totals->errors, (double)totals->bytes};
    char *key = key_of(names);
    struct change *change = g_hash_table_lookup(matcher->by_name, key);

    if (change == NULL) {
        change = g_memdup2(names, sizeof *names);
        change->runs = comparison_new_runs(comparison, QUANTITIES);
        totals_init(&change->totals[BEFORE], NULL);
        totals_init(&change->totals[AFTER], NULL);
        g_ptr_array_add(matcher->changes, change);
    }
    g_hash_table_insert(matcher->by_name, key, change);
    totals_merge(&change->totals[matcher->side], totals);
    for (enum quantity quantity = 0; quantity < QUANTITIES; quantity++)
        comparison_runs_of(comparison, change->runs, quantity, matcher->side)[matcher->run] +=
            values[quantity];
}

static void add_sites(struct matcher *matcher, const struct section *section)
{
    for (unsigned i = 0; i < section->rows->len; i++) {
        const struct totals *totals = &((const struct row *)section->rows->pdata[i])->totals;
        const struct site *site = totals->site;

        add(matcher, &(struct change){site->domain, site->name, .kind = site_kind_name(site)},
            totals);
    }
}

static void add_groups(struct matcher *matcher, const struct section *section)
{
    for (unsigned i = 0; i < section->groups->len; i++) {
        const struct group *group = section->groups->pdata[i];
        const struct site *site = group->totals.site;

        add(matcher,
            &(struct change){site->domain, site->name, site_kind_name(site), .group = group},
            &group->totals);
    }
}

/* The two builds of a program often have different names. */
static const char *module_key(const struct summary *summary, const char *module)
{
    for (unsigned i = 0; i < summary->processes->len; i++) {
        if (strcmp(((const struct process *)summary->processes->pdata[i])->program, module) == 0)
            return "";
    }
    return module;
}

static void add_functions(struct matcher *matcher, const struct summary *summary,
                          const struct section *section)
{
    if (!section_has_paths(section, MEASURE_SAMPLES) || summary->weighing_event != NULL)
        return;

    g_autoptr(GArray) rows = view_of(section->profiles[MEASURE_SAMPLES], VIEW_FLAT, 0).rows;

    for (unsigned i = 0; i < rows->len; i++) {
        const struct view_row *row = &g_array_index(rows, struct view_row, i);
        const struct function *function = row->place->function;
        struct totals totals;

        totals_init(&totals, NULL);
        totals.count = row->own.count;
        totals.total_ns = totals.self_ns = row->own.ns;
        if (totals.count > 0)
            add(matcher,
                &(struct change){module_key(summary, function->module), function->name,
                                 .kind = "sampled"},
                &totals);
    }
}

static bool is_significant(const struct change *change)
{
    const struct estimate *time = &change->estimates[QUANTITY_TIME];
    const struct estimate *samples = &change->estimates[QUANTITY_CALLS];
    double count = samples->values[BEFORE] + samples->values[AFTER];
    double ns_per_sample = (time->values[BEFORE] + time->values[AFTER]) / count;

    return estimate_change(time) > SIGNIFICANCE * sqrt(count) * ns_per_sample;
}

/* Not to 0, or what happened in some of the runs would seem not to have happened. */
static uint64_t share_of_run(uint64_t sum, double typical)
{
    return MAX((uint64_t)round(typical), sum > 0);
}

static void make_typical(struct change *change, enum side side, unsigned runs)
{
    struct totals *totals = &change->totals[side];
    double total_ns = change->estimates[QUANTITY_TIME].values[side];
    double scale = totals->total_ns > 0 ? total_ns / totals->total_ns : 1;

    totals->total_ns = total_ns;
    totals->self_ns *= scale;
    totals->nested_ns *= scale;
    totals->count = share_of_run(totals->count, change->estimates[QUANTITY_CALLS].values[side]);
    totals->errors = share_of_run(totals->errors, change->estimates[QUANTITY_ERRORS].values[side]);
    totals->bytes = share_of_run(totals->bytes, change->estimates[QUANTITY_BYTES].values[side]);
    totals->sum = (struct ct_sum){totals->sum.count, 0, sum_value(&totals->sum) / runs};
    g_clear_pointer(&totals->spread, g_free);
    for (unsigned i = 0; i < values_count(totals->metrics); i++) {
        struct metric_value *value = &g_array_index(totals->metrics, struct metric_value, i);

        if (value->metric->combine == CALLTAP_COMBINE_SUM)
            value->value /= runs;
    }
}

static void estimate_changes(void *data, void *comparison)
{
    const unsigned counts[SIDES] = {comparison_runs(comparison, BEFORE),
                                    comparison_runs(comparison, AFTER)};
    struct change *change = data;

    for (enum quantity quantity = 0; quantity < QUANTITIES; quantity++)
        change->estimates[quantity] = comparison_estimate(comparison, change->runs, quantity);
    g_clear_pointer(&change->runs, g_free);
    for (enum side side = BEFORE; side < SIDES; side++) {
        if (counts[side] > 1 && change->totals[side].count > 0)
            make_typical(change, side, counts[side]);
    }
}

static int compare_changes(const void *left_place, const void *right_place)
{
    const struct change *left = *(struct change *const *)left_place;
    const struct change *right = *(struct change *const *)right_place;
    double left_ns = fmax(fabs(estimate_change(&left->estimates[QUANTITY_TIME])), -1);
    double right_ns = fmax(fabs(estimate_change(&right->estimates[QUANTITY_TIME])), -1);

    return (left_ns < right_ns) - (left_ns > right_ns)
               ?: strcmp(left->domain, right->domain) ?: strcmp(left->name, right->name);
}

double comparison_elapsed_ns(const struct comparison *comparison, enum side side)
{
    const GPtrArray *processes = comparison->summaries[side]->processes;
    double elapsed_ns = 0;

    for (unsigned i = 0; i < processes->len; i++)
        elapsed_ns += ((const struct process *)processes->pdata[i])->duration_ns;
    return elapsed_ns / comparison_runs(comparison, side);
}

/* No more than the processes took, or many idle threads would make all the work look small. */
static double find_whole_ns(const struct comparison *comparison, const GPtrArray *changes)
{
    double traced_ns = 0;

    for (unsigned i = 0; i < changes->len; i++)
        traced_ns += fmax(((const struct change *)changes->pdata[i])->totals[AFTER].self_ns, 0);
    return fmin(traced_ns, comparison_elapsed_ns(comparison, AFTER));
}

bool comparison_judge(struct comparison *comparison, const struct estimate *estimate,
                      const struct comparison_limits *limits, double share, bool is_noise)
{
    double least_growth = estimate_percent(estimate, estimate_change(estimate) - estimate->margin);

    if (!(estimate_percent(estimate, estimate_change(estimate)) > limits->growth))
        return false;
    if (share < limits->share / 100) {
        comparison->excused_count++;
        return false;
    }
    is_noise |= estimate_is_noise(estimate);
    is_noise |= share < MINOR_SHARE && least_growth <= limits->growth;
    comparison->noisy_count += is_noise;
    return !is_noise;
}

/* Of times that --time-every has estimated. With several runs, the interval has that in it. */
static bool is_within_errors(const struct comparison *comparison, const struct change *change)
{
    return !comparison_knows_noise(comparison) &&
           estimate_change(&change->estimates[QUANTITY_TIME]) <
               hypot(totals_error_ns(&change->totals[BEFORE], TIME_TOTAL),
                     totals_error_ns(&change->totals[AFTER], TIME_TOTAL));
}

static void judge(struct comparison *comparison, struct change *change, enum quantity quantity,
                  const struct comparison_limits *limits, double whole_ns)
{
    double share =
        quantity == QUANTITY_TIME ? totals_covered_ns(&change->totals[AFTER]) / whole_ns : NAN;

    if (limits->quantities >> quantity & 1 && change_has(change, quantity) &&
        comparison_judge(comparison, &change->estimates[quantity], limits, share,
                         quantity == QUANTITY_TIME && is_within_errors(comparison, change)))
        change->over |= 1U << quantity;
}

static void mark_over(struct comparison *comparison, enum measure measure,
                      const struct comparison_limits *limits)
{
    const GPtrArray *changes = comparison->changes[measure];
    double whole_ns = find_whole_ns(comparison, changes);

    for (unsigned i = 0; i < changes->len; i++) {
        struct change *change = changes->pdata[i];

        if (measure == MEASURE_CALLS || is_significant(change))
            judge(comparison, change, QUANTITY_TIME, limits, whole_ns);
        for (enum quantity quantity = QUANTITY_CALLS;
             measure == MEASURE_CALLS && quantity < QUANTITIES; quantity++)
            judge(comparison, change, quantity, limits, whole_ns);
        comparison->over_count += change->over != 0;
    }
}

static GPtrArray *match(struct comparison *comparison, enum measure measure, bool wants_groups)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct matcher matcher = {comparison, g_ptr_array_new_with_free_func(free_change), by_name,
                              BEFORE, 0};
    bool has_samples = comparison->summaries[BEFORE]->has_paths[MEASURE_SAMPLES] &&
                       comparison->summaries[AFTER]->has_paths[MEASURE_SAMPLES];

    for (; matcher.side < SIDES; matcher.side++) {
        const struct summary *summary = comparison->summaries[matcher.side];

        for (matcher.run = 0; matcher.run < summary->sections->len; matcher.run++) {
            if (wants_groups)
                add_groups(&matcher, summary->sections->pdata[matcher.run]);
            else if (measure == MEASURE_CALLS)
                add_sites(&matcher, summary->sections->pdata[matcher.run]);
            else if (has_samples)
                add_functions(&matcher, summary, summary->sections->pdata[matcher.run]);
        }
    }
    g_ptr_array_foreach(matcher.changes, estimate_changes, comparison);
    g_ptr_array_sort(matcher.changes, compare_changes);
    return matcher.changes;
}

void comparison_init(struct comparison *comparison, const struct summary *before,
                     const struct summary *after, const struct comparison_limits *limits)
{
    *comparison = (struct comparison){
        .summaries = {before, after},
        .took_turns = runs_took_turns(before->options.runs, after->options.runs)};
    for (enum measure measure = 0; measure < THREAD_MEASURES; measure++) {
        comparison->changes[measure] = match(comparison, measure, false);
        mark_over(comparison, measure, limits);
    }

    bool has_same_keys = before->asked.groups == after->asked.groups &&
                         before->asked.has_files == after->asked.has_files;

    comparison->group_changes =
        has_same_keys ? match(comparison, MEASURE_CALLS, true) : g_ptr_array_new();
    comparison->heap = stack_comparison_new(comparison, MEASURE_HEAP, limits);
    comparison->locks = stack_comparison_new(comparison, MEASURE_LOCKS, limits);
}

void comparison_clear(struct comparison *comparison)
{
    g_clear_pointer(&comparison->heap, stack_comparison_free);
    g_clear_pointer(&comparison->locks, stack_comparison_free);
    g_ptr_array_unref(comparison->group_changes);
    for (enum measure measure = 0; measure < THREAD_MEASURES; measure++)
        g_ptr_array_unref(comparison->changes[measure]);
}
