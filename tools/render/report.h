/* The forms of a report. */
#ifndef RENDER_REPORT_H
#define RENDER_REPORT_H

#include "tools/analysis/summary.h"
#include "tools/render/grid.h"
#include "tools/render/json.h"

void report_table(const struct summary *summary, const struct screen *screen);
void report_json(const struct summary *summary, const struct screen *screen);
void report_csv(const struct summary *summary, const struct screen *screen);

json_t *report_object(const struct summary *summary);

/* Those of stacks_notes() and of notes_of(). */
GPtrArray *report_notes(const struct summary *summary);

/* The tables of files and of groups, each with an empty line after it; and that of counters. */
void report_answers(const struct summary *summary, const struct section *section,
                    const struct screen *screen);
void report_counters(const GPtrArray *rows, const struct screen *screen);

void report_process_tree(const struct summary *summary, const struct screen *screen);
void report_programs(const struct summary *summary, const struct screen *screen);
json_t *report_process_tree_json(const struct summary *summary);
json_t *report_programs_json(const struct summary *summary);

/* Their parts on the ranks of a job. */
void report_job_table(const struct summary *summary, const struct screen *screen);
json_t *report_job_json(const struct summary *summary);
json_t *report_imbalance_json(const struct imbalance *imbalance);

struct bar {
    double from;
    double below;
    uint64_t count;
};

/* An array of struct bar with round edges, or NULL for totals without single durations. */
GArray *histogram_bars(const struct totals *totals);

/* A bar chart of the durations of each row, and one of its values if it has any. */
void report_histograms(const struct summary *summary, const struct screen *screen);

#define PARTIAL_PHASE_NOTE "A phase has only the events that are left. The mode stream keeps all."
#define WHOLE_TOTALS_NOTE "The totals of sites include the overwritten events."

/* Lines on what was lost or cut short. */
GPtrArray *report_gaps(const struct summary *summary);

/* What tracing has cost, and which times are estimates. */
void report_overhead(const struct summary *summary, const struct screen *screen);
json_t *report_overhead_json(const struct summary *summary);
void report_add_overhead_json(json_t *object, const struct totals *totals);

/* The error of the total or the self time, in percent of that, for the caller to free. */
char *report_error_text(const struct totals *totals, enum time_index time);

#endif
