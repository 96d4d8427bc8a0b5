/*
 * A probed call that is only counted: see calltap/detail/profiler.h. It needs no slot, no thunk and
 * no exit. The entry stub asks before it has saved the vector registers, so this file is compiled
 * to use none.
 */
#include "probe/call.h"

#include "base/tls.h"
#include "probe/inside.h"
#include "probe/setup.h"
#include "probe/thunks.h"

#include <calltap/detail/profiler.h>

/* A function that loops by its entry needs its slot to tell that from a call. */
bool ct_probe_pass(struct ct_registers *registers, uintptr_t frame, const struct ct_probe *probe)
{
    uintptr_t return_address = ct_return_address(registers, frame);

    if (ct_unlikely(probe->site == NULL || probe->loops_to_entry || ct_tls_word() == 0 ||
                    ct_inside.times != 0 ||
                    (ct_is_own_code(return_address) && !ct_is_in_thunks(return_address))))
        return false;
    if (ct_unlikely(!calltap_private_take_pass(probe->site, probe->site_id)))
        return false;
    ct_resume_at(registers, frame, probe->resume);
    return true;
}
