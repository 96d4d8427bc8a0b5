/* One profiler. */
#ifndef CT_PROFILER_H
#define CT_PROFILER_H

#include "tracers/profiler/settings.h"
#include "tracers/recorder/recorder.h"
#include "tracers/recorder/stack_tracer.h"
#include "tracers/sampler/sampler.h"

#include <calltap/profiler.h>

#include <stdatomic.h>

enum ct_profiler_part {
    CT_PART_HEAP,
    CT_PART_LOCKS,
    CT_PART_WAITS,
    CT_PARTS,
};

struct calltap_profiler {
    struct ct_recorder recorder; /* first, so that the tracer's user data is both */
    struct ct_settings settings;
    struct ct_sampler *sampler;              /* or NULL */
    struct ct_stack_tracer *parts[CT_PARTS]; /* each may be NULL */
    calltap_plugin *plugin;
    char wrappers[CT_MAX_TEXT];
    _Atomic uint64_t next_snapshot_ns; /* the earliest time for one that a slow call causes */
};

/* Write a snapshot to @path, or for NULL to a new file. Return 0, or an error with a message. */
int ct_snapshot_take(calltap_profiler *profiler, const char *path);

void ct_snapshot_after_slow_call(struct ct_recorder *recorder);

#endif
