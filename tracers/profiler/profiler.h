/* One profiler. */
#ifndef CT_PROFILER_H
#define CT_PROFILER_H

#include "tracers/profiler/settings.h"
#include "tracers/tracefile/store.h"

#include <calltap/tracer.h>

struct ct_profiler {
    struct ct_store *store; /* NULL in a forked child that could not create its trace */
    struct ct_settings settings;
    struct calltap_stats baseline;
    calltap_tracer *tracer;
    uint32_t selected_sites;
    uint64_t fork_ticks; /* when this process was forked, or 0 */
};

#endif
