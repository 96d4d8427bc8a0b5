/* Measuring what tracing adds to a call on this machine. */
#ifndef CLI_CALL_COST_H
#define CLI_CALL_COST_H

#include <stdbool.h>

/* What changes it. */
struct cost_settings {
    const char *modes; /* or NULL */
    bool stores_args;
    bool times_some;
    bool has_probes;
};

/* As the profiler's option call-cost takes it, for the caller to free. NULL if that fails. */
char *call_cost_find(struct cost_settings settings);

#endif
