/* The life of a tracer that writes stack buffers into a recorder's trace: the heap's, the locks'.
 */
#ifndef CT_STACK_TRACER_H
#define CT_STACK_TRACER_H

#include "tracers/recorder/recorder.h"
#include "tracers/recorder/stack_buffer.h"

#include <calltap/call.h>

struct ct_stack_tracer;

struct ct_stack_tracer_kind {
    const char *name;
    const char *wrapper; /* that gives it its sites, or NULL if only probes do */
    size_t size;         /* of a struct that starts with struct ct_stack_tracer */
    size_t buffer_size;  /* of one that starts with struct ct_stack_buffer */
    size_t thread_size;  /* of one that starts with the thread's buffer, or NULL */
    calltap_selector *select;
    calltap_callback *left; /* or NULL */

    /* Whether it selects @site. */
    bool (*follows)(const struct ct_stack_tracer *tracer, const calltap_site *site);

    /* A new trace begins, or is complete. @buffer is lent for what they write. */
    bool (*begin)(struct ct_stack_tracer *tracer, struct ct_stack_buffer *buffer);
    void (*complete)(struct ct_stack_tracer *tracer, struct ct_stack_buffer *buffer);

    /* The thread of @buffer has ended. It may be NULL. */
    void (*end_thread)(struct ct_stack_tracer *tracer, struct ct_stack_buffer *buffer);

    /* Free all that it knows of the trace, which may be closed already or never have begun. */
    void (*forget)(struct ct_stack_tracer *tracer);
};

struct ct_stack_tracer {
    const struct ct_stack_tracer_kind *kind;
    struct ct_recorder *recorder;
    calltap_tracer *tracer;
    struct ct_stack_buffers buffers;
    bool began_late; /* the program has had the chance to make calls before */
    bool has_run;
};

/* A zeroed one, for the caller to fill in; or NULL. @recorder is kept until it is freed. */
void *ct_stack_tracer_new(const struct ct_stack_tracer_kind *kind, struct ct_recorder *recorder);

/*
 * Make its tracer, which is still disabled, and begin. The recorder's tracer must be the older, so
 * that a forked child has its new trace first. Return 0, or an error with a message.
 */
int ct_stack_tracer_start(struct ct_stack_tracer *tracer);

/* These take NULL too. */
int ct_stack_tracer_enable(struct ct_stack_tracer *tracer);
int ct_stack_tracer_disable(struct ct_stack_tracer *tracer);
bool ct_stack_tracer_follows(const struct ct_stack_tracer *tracer, const calltap_site *site);
void ct_stack_tracer_complete(struct ct_stack_tracer *tracer);
void ct_stack_tracer_retire(struct ct_stack_tracer *tracer);

#endif
