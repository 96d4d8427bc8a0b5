/* Perf events that signal one thread at each period. Safe in a signal handler. */
#ifndef CT_COUNTERS_H
#define CT_COUNTERS_H

#include "format/layout.h"

#include <stdbool.h>
#include <sys/types.h>

/* Beside those of enum ct_sample_event. Its period is in nanoseconds. */
#define CT_EVENT_CPU_CLOCK CT_SAMPLE_EVENTS

/* All zeros is none. */
struct ct_counter {
    struct perf_event_mmap_page *page;
    size_t size;
    uint64_t seen;
    uint64_t period;
};

/* Return 0, or a negative errno with a message that says why this process cannot have @event. */
int ct_counter_check(enum ct_sample_event event, uint64_t period);

/* Without @keeps_count, it only signals. */
bool ct_counter_start(struct ct_counter *counter, enum ct_sample_event event, uint64_t period,
                      pid_t tid, int signal, bool keeps_count);
void ct_counter_stop(struct ct_counter *counter);

/* How many periods have ended since the last time; 0 for none. */
uint64_t ct_counter_take(struct ct_counter *counter);

/* How many events it had counted by the last of those times. */
uint64_t ct_counter_total(const struct ct_counter *counter);

#endif
