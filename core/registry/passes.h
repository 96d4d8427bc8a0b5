/* Calls that go by their only tracer, and are just counted: see calltap/detail/profiler.h. */
#ifndef CT_PASSES_H
#define CT_PASSES_H

#include "core/registry/thread.h"

#include <calltap/detail/profiler.h>

CT_ALWAYS_INLINE bool ct_passes_hold_for(const struct ct_thread *thread,
                                         const struct ct_array *array)
{
    return array->lone_tracer == thread->passes_of;
}

/* With @thread busy, and such an array pinned. That keeps the tracer, and all that passes point at.
 */
CT_ALWAYS_INLINE bool ct_pass_take(const struct ct_thread *thread, uint32_t site_id)
{
    struct calltap_passes_ *passes = thread->passes;

    if (ct_unlikely(site_id >= passes->count))
        return false;

    struct calltap_site_passes_ *site = &passes->sites[site_id];

    if (ct_unlikely(site->left <= 0))
        return false;
    site->left--;
    ++*site->taken;
    passes->spent += site->price;
    return true;
}

#endif
