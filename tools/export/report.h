/* The forms of a report. */
#ifndef EXPORT_REPORT_H
#define EXPORT_REPORT_H

#include "tools/analysis/summary.h"
#include "tools/export/grid.h"

void report_table(const struct summary *summary, const struct screen *screen);
void report_json(const struct summary *summary, const struct screen *screen);
void report_csv(const struct summary *summary, const struct screen *screen);

/* A bar chart of the durations of each row. */
void report_histograms(const struct summary *summary, const struct screen *screen);

#endif
