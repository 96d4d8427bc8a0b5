/* What the path of a probed call needs before the first probe. */
#include "probe/setup.h"

#include "probe/machine.h"

#include <calltap/provider.h>

#include <dlfcn.h>
#include <pthread.h>
#include <unwind.h>

struct ct_code_range ct_own_code[CT_OWN_MODULES];

static _Unwind_Reason_Code stop_at_once(struct _Unwind_Context *context, void *unused)
{
    (void)context;
    (void)unused;
    return _URC_END_OF_STACK;
}

static void init(void)
{
    void *const addresses[] = {(void *)init, (void *)calltap_begin_function};
    struct dl_find_object object;

    for (unsigned i = 0; i < CT_OWN_MODULES; i++) {
        if (_dl_find_object(addresses[i], &object) == 0) {
            ct_own_code[i].start = (uintptr_t)object.dlfo_map_start;
            ct_own_code[i].size = (uintptr_t)object.dlfo_map_end - ct_own_code[i].start;
        }
    }
    ct_machine_init();

    /* A program may throw with an unwinder of its own. Ours must have run before it is asked. */
    _Unwind_Backtrace(stop_at_once, NULL);
}

void ct_probe_set_up(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, init);
}
