/* The part of a summary that has the heap and locks. */
#include "tools/analysis/summary.h"

void summary_add_stacks(struct summary *summary, struct trace *trace, const struct process *process)
{
    bool takes_heap = trace->has_heap && summary->options.wants_paths[MEASURE_HEAP];
    bool takes_locks = trace->has_locks && summary->options.wants_paths[MEASURE_LOCKS];
    struct recorded_stacks recorded;

    if (!takes_heap && !takes_locks)
        return;

    struct section *section = summary_section_of_process(summary, process);

    trace->format->read_stacks(trace, &recorded);
    stack_table_use(summary->stacks, recorded.contexts);
    if (takes_heap) {
        section->heap = section->heap ?: heap_new();
        heap_add(section->heap, process, &recorded.heap, summary->stacks);
        summary->has_whole_heap |= !recorded.heap.began_late;
    }
    if (takes_locks) {
        section->locks = section->locks ?: locks_new();
        locks_add(section->locks, process, &recorded.locks, summary->stacks, summary->naming);
    }
    summary->has_paths[MEASURE_HEAP] |= takes_heap;
    summary->has_paths[MEASURE_LOCKS] |= takes_locks;
    recorded_stacks_clear(&recorded);
}

bool summary_names_metric_of(const struct summary *summary, enum measure measure)
{
    int metric = stack_metric_find(summary->options.metric);

    return metric >= 0 && stack_metrics[metric].measure == measure && summary->has_paths[measure];
}

enum stack_metric summary_stack_metric(const struct summary *summary, enum measure measure)
{
    if (summary_names_metric_of(summary, measure))
        return stack_metric_find(summary->options.metric);
    if (measure == MEASURE_LOCKS)
        return METRIC_BLAME;
    if (summary->options.sort_key == SORT_COUNT)
        return METRIC_ALLOCATIONS;
    if (summary->options.sort_key == SORT_BYTES)
        return METRIC_ALLOCATED;

    /* Where the recording began late, what is still live is what grew meanwhile. */
    return summary->has_whole_heap ? METRIC_PEAK : METRIC_LIVE;
}

const GArray *section_stack_rows(const struct section *section, enum measure measure)
{
    if (measure == MEASURE_HEAP)
        return section->heap != NULL ? section->heap->rows : NULL;
    return section->locks != NULL ? section->locks->rows : NULL;
}

GPtrArray *summary_hangs(const struct summary *summary)
{
    GPtrArray *hangs = g_ptr_array_new();

    for (unsigned i = 0; i < summary->sections->len; i++) {
        const struct locks *locks = ((const struct section *)summary->sections->pdata[i])->locks;

        if (locks != NULL)
            g_ptr_array_extend(hangs, locks->hangs, NULL, NULL);
    }
    return hangs;
}

static enum lock_order lock_order_of(int sort_key)
{
    switch (sort_key) {
    case SORT_COUNT:
        return LOCKS_BY_ACQUISITIONS;
    case TIME_MAX:
        return LOCKS_BY_LONGEST_WAIT;
    case SORT_NAME:
        return LOCKS_BY_NAME;
    default:
        return LOCKS_BY_WAIT;
    }
}

void summary_finish_stacks(const struct summary *summary, struct section *section)
{
    const struct summary_options *options = &summary->options;
    bool wants_all = options->view != VIEW_FLAT && options->metric == NULL;

    if (section->locks != NULL)
        locks_finish(section->locks, lock_order_of(options->sort_key), summary->stacks);
    for (enum measure measure = MEASURE_HEAP; measure < MEASURE_COUNT; measure++) {
        const GArray *rows = section_stack_rows(section, measure);

        if (rows != NULL && (wants_all || summary_names_metric_of(summary, measure)))
            section->profiles[measure] =
                stack_rows_profile(rows, summary_stack_metric(summary, measure));
    }
}
