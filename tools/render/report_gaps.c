/* What a summary lacks, for the outputs that are no table. */
#include "tools/render/heading.h"
#include "tools/render/report.h"

static unsigned count_early_ends(const struct summary *summary)
{
    unsigned count = 0;

    for (unsigned i = 0; i < summary->tree->len; i++) {
        const struct process *last = ((const struct process_node *)summary->tree->pdata[i])->last;

        count += !process_is_complete(last) && last->last_act == CT_ENDING_UNKNOWN;
    }
    return count;
}

GPtrArray *report_gaps(const struct summary *summary)
{
    GPtrArray *lines = losses_lines(&summary->losses);
    unsigned early_ends = count_early_ends(summary);

    if (early_ends > 0)
        g_ptr_array_insert(
            lines, 0,
            g_strdup_printf("Processes whose recording stops early, since they were "
                            "killed or still running, or their trace is damaged: %u of %u.",
                            early_ends, summary->tree->len));
    if (summary->has_partial_totals)
        g_ptr_array_add(
            lines,
            g_strdup(
                summary->options.selection.has_phase
                    ? PARTIAL_PHASE_NOTE
                    : "All figures are of the events that are left. The mode accum counts all."));
    return lines;
}
