/*
 * What the built-in profiler and the probes need of the registry beyond its API. They are always of
 * one release, so this may change.
 *
 * A tracer can give a thread *passes* for a site. While it is the site's only tracer, a call that
 * has a pass is counted, and gets no callback and no place among the thread's open calls.
 */
#ifndef CALLTAP_DETAIL_PROFILER_H
#define CALLTAP_DETAIL_PROFILER_H

#include <calltap/call.h>

struct calltap_site_passes_ {
    uint64_t *taken; /* each adds 1 to this */
    int32_t left;    /* none unless it is positive */
    uint32_t price;
};

struct calltap_passes_ {
    struct calltap_site_passes_ *sites; /* by id */
    size_t count;
    uint64_t spent; /* each adds its price to this */
};

/* From a callback. @passes is in that tracer's thread state. A thread has those of one tracer. */
CALLTAP_EXPORT_ void calltap_private_set_passes(calltap_call *call, struct calltap_passes_ *passes);

/* Whether any thread has had some. */
__attribute__((visibility("default"))) extern bool calltap_private_has_passes;

/* For a provider, in place of a begin: take one. It changes general registers only. */
CALLTAP_EXPORT_ bool calltap_private_take_pass(const calltap_site *site, uint32_t site_id);

CALLTAP_EXPORT_ bool calltap_private_is_provided(const calltap_site *site);

#endif
