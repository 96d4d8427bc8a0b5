/* Totals for each site, merged over threads and processes. */
#ifndef ANALYSIS_SUMMARY_H
#define ANALYSIS_SUMMARY_H

#include "tools/trace/model.h"

struct row {
    struct totals totals;
    double thread_ns; /* how long the threads lived that called the site */
};

struct summary {
    GPtrArray *processes;
    GPtrArray *rows;
    struct losses losses;
    unsigned thread_count;
    GHashTable *rows_by_site;
};

struct summary *summary_new(void);

/* The summary keeps no pointer into @trace. */
void summary_add(struct summary *summary, struct trace *trace);

/* Put the rows in order. */
void summary_finish(struct summary *summary);

void summary_free(struct summary *summary);

/* All that the trace should hold and does not. */
uint64_t summary_lost_events(const struct summary *summary);

double row_mean_ns(const struct row *row);
double row_percentile_ns(const struct row *row, double percent);

/* The times of a row under their names in JSON and CSV. */
enum {
    ROW_TIMES = 8
};
extern const char *const row_time_names[ROW_TIMES];
void row_get_times(const struct row *row, double times[ROW_TIMES]);

#endif
