/* The recorders that have a trace file. A removal waits for the visits that may have seen it. */
#include "tracers/recorder/open_traces.h"

#include "base/tls.h"
#include "tracers/preloaded/hooks.h"
#include "tracers/recorder/file.h"

#include <sched.h>

static _Atomic(struct ct_recorder *) recorders[CT_MAX_OPEN_TRACES];
static atomic_uint visits;

bool ct_open_traces_add(struct ct_recorder *recorder)
{
    for (unsigned i = 0; i < CT_MAX_OPEN_TRACES; i++) {
        struct ct_recorder *none = NULL;

        if (atomic_compare_exchange_strong(&recorders[i], &none, recorder))
            return true;
    }
    return false;
}

void ct_open_traces_remove(struct ct_recorder *recorder)
{
    /* (R) pairs with (S): either this sees the visit, or the visit does not see the recorder. */
    for (unsigned i = 0; i < CT_MAX_OPEN_TRACES; i++) {
        if (atomic_load(&recorders[i]) == recorder)
            atomic_store(&recorders[i], NULL);
    }
    ct_open_traces_wait();
}

bool ct_open_traces_are_visited(void)
{
    return atomic_load(&visits) > 0;
}

void ct_open_traces_wait(void)
{
    while (ct_open_traces_are_visited())
        sched_yield();
}

bool ct_open_traces_visit(bool (*visit)(struct ct_recorder *recorder, void *data), void *data)
{
    bool is_any_true = false;

    /* (S) pairs with (R). */
    atomic_fetch_add(&visits, 1);
    for (unsigned i = 0; i < CT_MAX_OPEN_TRACES; i++) {
        struct ct_recorder *recorder = atomic_load(&recorders[i]);

        if (recorder != NULL && recorder->store != NULL)
            is_any_true |= visit(recorder, data);
    }
    atomic_fetch_sub(&visits, 1);
    return is_any_true;
}

void ct_open_traces_after_fork(void)
{
    atomic_store(&visits, 0);
}

static bool hold_file(struct ct_recorder *recorder, void *unused)
{
    (void)unused;
    ct_file_hold(ct_store_file(recorder->store));
    return true;
}

void calltap_private_losing_paths(void)
{
    if (ct_tls_word() == 0)
        return;

    int saved_errno = errno;

    ct_open_traces_visit(hold_file, NULL);
    errno = saved_errno;
}
