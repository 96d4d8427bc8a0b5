/*
 * Passes for the calls of a provider. A probe asks before it has saved the vector registers, so
 * this file is compiled to use none, and calls nothing.
 */
#include "core/registry/passes.h"

#include "core/registry/fork.h"
#include "core/registry/reclaim.h"
#include "core/registry/site.h"

/* Unknown to the compiler, which might go on with @late, and so wait for several cache misses. */
CT_ALWAYS_INLINE bool is_same(uint32_t late, uint32_t early)
{
    __asm__("" : "+r"(early));
    return late == early;
}

bool calltap_private_take_pass(const calltap_site *site, uint32_t site_id)
{
    struct ct_thread *thread = ct_fork_allows_fast_path() ? ct_self : NULL;

    if (ct_unlikely(thread == NULL || thread->busy))
        return false;
    ct_thread_set_busy(thread, CT_BUSY_CALLBACK);

    calltap_call *call = ct_chain_next(&thread->chain);
    bool has_passed = false;

    if (ct_likely(call != NULL)) {
        const struct ct_array *array = ct_pin(call, &((calltap_site *)site)->own_gate);

        if (ct_likely(array != NULL) && ct_likely(ct_passes_hold_for(thread, array)) &&
            ct_likely(is_same(array->site_id, site_id))) {
            has_passed = ct_pass_take(thread, site_id);
        }
        ct_unpin(call);
    }
    ct_thread_restore_busy(thread, 0);
    return has_passed;
}
