/* A tracer's record. All of it is under the registry lock, and fixed while an array names it. */
#ifndef CT_TRACER_H
#define CT_TRACER_H

#include "core/registry/lock.h"
#include "core/registry/thread_state.h"

#include <calltap/metric.h>
#include <calltap/plugin.h>
#include <calltap/tracer.h>

enum ct_lifecycle {
    CT_TRACER_ALIVE,
    CT_TRACER_AWAITED,  /* a thread is waiting in calltap_tracer_destroy() */
    CT_TRACER_DEFERRED, /* a job will free it */
};

/* Pointers by site id, which start as NULL. */
struct ct_site_table {
    void **items;
    size_t count;
};

/* Needs the registry lock. False for lack of memory. */
bool ct_site_table_reserve(struct ct_site_table *table, uint32_t site_id);

struct calltap_tracer {
    struct ct_thread_states states;
    void *user;
    uint64_t serial; /* not 0, and never used again */
    int priority;
    struct calltap_hooks hooks;
    calltap_callback *left_hook;
    calltap_metric_hook *metric_hook;

    struct cds_list_head subscriptions; /* the latest first */
    struct ct_site_table site_data;
    struct ct_site_memory *site_memory; /* what its selectors have allocated */

    bool is_enabled;
    bool is_leaving;    /* in the update that is being built */
    size_t array_count; /* published or retired */
    unsigned holders;   /* threads that use the record with the lock dropped */

    enum ct_lifecycle lifecycle;
    struct ct_job deferred;
    void (*release)(void *user);

    struct cds_list_head in_registry;

    /* For a tracer that a plug-in's start function made. */
    calltap_plugin *plugin;
    const char *confinement; /* a filter, or NULL */
    const char *condition;   /* or NULL */
    struct ct_site_table conditions;
    bool is_unloading;

    char name[];
};

extern struct cds_list_head ct_tracers;

/* Begin a registry function that changes @tracer. On success the caller must end it. */
int ct_tracer_begin_change(calltap_tracer *tracer, struct ct_guard *guard);

/* Enable or disable the tracers that are called @name, or whose plug-in is. A registry function. */
int ct_tracers_switch(const char *name, bool is_on);

/* The rest need the registry lock. */

/* Undo holders++. A fork in between has dropped every hold, the forking thread's too. */
static inline void ct_tracer_let_go(calltap_tracer *tracer)
{
    tracer->holders -= tracer->holders > 0;
}

/* Whether no callback is running or will run, and nobody waits for it. */
bool ct_tracer_is_idle(const calltap_tracer *tracer);

/* Leave a tracer that is not enabled to a job, which frees it once it is idle. */
void ct_tracer_defer(calltap_tracer *tracer, void (*release)(void *user));

void ct_tracers_after_fork(void);

#endif
