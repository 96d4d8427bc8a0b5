/* A thread's totals, from wherever its trace has them. */
#ifndef ANALYSIS_TOTALS_H
#define ANALYSIS_TOTALS_H

#include "tools/read/model.h"

/* An array of struct totals. */
GArray *totals_of_thread(struct trace *trace, const struct thread *thread);

/* The time in which at least one call was open, so with recursion counted once. */
double totals_covered_ns(const struct totals *totals);

/* The times under their names in JSON and CSV. */
enum time_index {
    TIME_TOTAL,
    TIME_SELF,
    TIME_MEAN,
    TIME_MIN,
    TIME_P50,
    TIME_P90,
    TIME_P99,
    TIME_MAX,
    TIME_COUNT,
};

extern const char *const time_names[TIME_COUNT];
double totals_time_ns(const struct totals *totals, enum time_index index);

/* By how much the total or the self time may be off, 19 times in 20; 0 unless it is an estimate. */
double totals_error_ns(const struct totals *totals, enum time_index index);

#endif
