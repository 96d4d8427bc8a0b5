/*
 * Passes for the calls of a provider. A probe asks before it has saved the vector registers, so
 * this file is compiled to use none, and calls nothing.
 */
#include "core/registry/passes.h"

#include "core/registry/fork.h"
#include "core/registry/reclaim.h"
#include "core/registry/site.h"

bool calltap_private_take_pass(const calltap_site *site)
{
    struct ct_thread *thread = ct_fork_allows_fast_path() ? ct_self : NULL;

    if (ct_unlikely(thread == NULL || thread->busy))
        return false;
    ct_thread_set_busy(thread, CT_BUSY_CALLBACK);

    calltap_call *call = ct_chain_next(&thread->chain);
    bool has_passed = false;

    if (ct_likely(call != NULL)) {
        const struct ct_array *array = ct_pin(call, &((calltap_site *)site)->own_gate);

        has_passed = ct_likely(array != NULL) && ct_pass_take(thread, array);
        ct_unpin(call);
    }
    ct_thread_restore_busy(thread, 0);
    return has_passed;
}
