/* Calls that go by their only tracer, and are just counted: see calltap/detail/profiler.h. */
#ifndef CT_PASSES_H
#define CT_PASSES_H

#include "core/registry/thread.h"

#include <calltap/detail/profiler.h>

/* With @thread busy and @array pinned, which keeps the tracer and so all that the passes point at.
 */
CT_ALWAYS_INLINE bool ct_pass_take(const struct ct_thread *thread, const struct ct_array *array)
{
    if (ct_likely(array->lone_tracer != thread->passes_of))
        return false;

    struct calltap_passes_ *passes = thread->passes;

    if (ct_unlikely(array->site_id >= passes->count))
        return false;

    struct calltap_site_passes_ *site = &passes->sites[array->site_id];

    if (ct_unlikely(site->left <= 0))
        return false;
    site->left--;
    ++*site->taken;
    passes->spent += site->price;
    return true;
}

#endif
