/* The page of a comparison: each change with its interval, and graphs with both sides. */
#include "tools/page/parts.h"
#include "tools/render/diff.h"
#include "tools/render/stacks.h"

/* A list of changes in one quantity. */
static struct table *add_list(struct page *page, const char *title, const char *subject,
                              const char *unit, bool is_estimate)
{
    json_t *list = json_pack("{s:s, s:s, s:s, s:b}", "title", title, "subject", subject, "unit",
                             unit, "estimated", is_estimate);

    json_array_append_new(json_object_get(page->subject, "changes"), list);
    return page_add_table(page, list, "rows",
                          "name module before after margin noise over count_before count_after");
}

static void add_estimate(struct table *table, const struct estimate *estimate, bool is_noise,
                         bool is_over)
{
    table_add(table, estimate->values[BEFORE]);
    table_add(table, estimate->values[AFTER]);
    table_add(table, estimate->margin);
    table_add(table, is_noise);
    table_add(table, is_over);
}

static void add_changes(struct page *page, const GPtrArray *changes, const char *title,
                        const char *subject)
{
    struct table *table = changes->len > 0 ? add_list(page, title, subject, "ns", false) : NULL;

    for (unsigned i = 0; i < changes->len; i++) {
        const struct change *change = changes->pdata[i];
        const struct estimate *time = &change->estimates[QUANTITY_TIME];
        g_autofree char *label = change_label(change);

        table_add_text(table, label);
        table_add_text(table, change->domain);
        add_estimate(table, time, estimate_is_noise(time), change->over != 0);
        for (enum side side = BEFORE; side < SIDES; side++)
            table_add(table, (double)change->totals[side].count);
    }
}

/* The first row is their total. */
static void add_stack_changes(struct page *page, const struct stack_comparison *stacks)
{
    static const char *const subjects[NAMED_METRICS] = {
        [METRIC_ALLOCATIONS] = "number of allocations",
        [METRIC_ALLOCATED] = "allocated size",
        [METRIC_PEAK] = "size at the peak",
        [METRIC_LIVE] = "size still live",
        [METRIC_WAIT] = "waiting time",
        [METRIC_BLAME] = "blame",
    };

    if (stacks == NULL)
        return;

    const struct metric *metric = &stack_metrics[stacks->metric].metric;
    bool is_heap = stacks->measure == MEASURE_HEAP;
    struct table *table = add_list(page, is_heap ? "Heap" : "Locks", subjects[stacks->metric],
                                   metric->unit, stack_comparison_is_estimate(stacks));

    for (unsigned i = 0; i <= stacks->changes->len; i++) {
        const struct stack_change *change = i == 0 ? &stacks->total : stacks->changes->pdata[i - 1];
        g_autofree char *label = stack_change_label(stacks, change);

        table_add_text(table, label);
        table_add_text(table, "");
        add_estimate(table, &change->estimates[stacks->metric],
                     stack_change_is_noise(stacks, change, stacks->metric), change->over != 0);
        for (enum side side = BEFORE; side < SIDES; side++)
            table_add(
                table,
                change->estimates[is_heap ? METRIC_ALLOCATIONS : METRIC_ACQUISITIONS].values[side]);
    }
}

static json_t *describe_side(const struct comparison *comparison, enum side side)
{
    return json_pack("{s:o, s:o, s:o}", "runs", json_count(comparison_runs(comparison, side)),
                     "elapsed_ns", json_ns(comparison_elapsed_ns(comparison, side)), "processes",
                     json_processes(comparison->summaries[side]->processes));
}

struct page *page_of_comparison(const struct comparison *comparison, const GPtrArray *warnings)
{
    struct page *page = page_new("comparison");

    page->matches_by_name = true;
    json_object_update_new(page->subject,
                           json_pack("{s:[o, o], s:[]}", "sides", describe_side(comparison, BEFORE),
                                     describe_side(comparison, AFTER), "changes"));
    for (unsigned i = 0; i < warnings->len; i++)
        page_note(page, "Warning: %s.", (const char *)warnings->pdata[i]);
    if (comparison_knows_noise(comparison))
        page_note(
            page,
            "The flame graph and Functions have the mean of each side's runs. A table with margins "
            "tells a change from noise.");
    else
        page_note(page, "With one run a side, any change may be noise. 'record --repeat 5' gives "
                        "each an interval.");
    page_note_summary(page, comparison->summaries[BEFORE], "Before: ");
    page_note_summary(page, comparison->summaries[AFTER], "After: ");
    add_changes(page, comparison->changes[MEASURE_CALLS], "Sites", "total time");
    add_changes(page, comparison->changes[MEASURE_SAMPLES], "Samples", "own time");
    add_changes(page, comparison->group_changes, "Groups", "total time");
    add_stack_changes(page, comparison->heap);
    add_stack_changes(page, comparison->locks);
    page_add_graphs(page, comparison->summaries[BEFORE], comparison->summaries[AFTER]);
    return page;
}
