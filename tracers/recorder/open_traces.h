/* The recorders that have a trace file, for what concerns them all. Safe in a signal handler. */
#ifndef CT_OPEN_TRACES_H
#define CT_OPEN_TRACES_H

#include "tracers/recorder/recorder.h"

enum {
    CT_MAX_OPEN_TRACES = 256,
};

/* False if there are too many. */
bool ct_open_traces_add(struct ct_recorder *recorder);

/* On return no visit has it any more. Not from a visit. */
void ct_open_traces_remove(struct ct_recorder *recorder);

bool ct_open_traces_are_visited(void);

/* Wait for the visits that have begun. */
void ct_open_traces_wait(void);

/* Return whether @visit returned true for any. */
bool ct_open_traces_visit(bool (*visit)(struct ct_recorder *recorder, void *data), void *data);

/* In the child of fork(): forget other threads' visits. */
void ct_open_traces_after_fork(void);

/* notice.c: copy the notices so far into a new header. */
void ct_notices_copy(struct ct_trace_header *header);

/* Those that came while a command was attached are not about what a later one records. */
void ct_notices_forget_attached(void);

/* truncation.c: catch the faults that a truncated trace causes. A child of fork() says so again. */
void ct_truncation_watch(bool is_new);

/* For one that has no file any more. Return whether that was the last. */
bool ct_truncation_unwatch(void);

#endif
