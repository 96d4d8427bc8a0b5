/* What callbacks can read and change of a call. */
#include "core/registry/error.h"
#include "core/registry/site.h"
#include "core/registry/thread.h"
#include "core/registry/tracer.h"

#include <calltap/detail/profiler.h>
#include <calltap/provider.h>

#include <errno.h>

/* Threads take ids in batches, so that they share no cache line for each call. */
#define ID_BATCH UINT64_C(65536)

static _Atomic uint64_t last_id_batch;

const calltap_site *calltap_call_site(const calltap_call *call)
{
    return call == NULL ? NULL : call->site;
}

const void *calltap_call_stack_address(const calltap_call *call)
{
    if (call == NULL || !ct_site_has_duration(call->site))
        return NULL;
    return ct_site_is_provided(call->site) ? call->stack_address : ct_load_relaxed(call->handle);
}

union calltap_slot *calltap_call_slot(calltap_call *call)
{
    return call == NULL ? NULL : &call->slots[call->entry->index];
}

void *calltap_call_site_data(const calltap_call *call)
{
    return call == NULL ? NULL : call->entry->site_data;
}

static uint64_t new_id(struct ct_thread *thread)
{
    if (thread == NULL || thread == &ct_placeholder_thread)
        return (ct_count(last_id_batch) + 1) * ID_BATCH;
    if (thread->next_call_id % ID_BATCH == 0)
        thread->next_call_id = (ct_count(last_id_batch) + 1) * ID_BATCH;
    return thread->next_call_id++;
}

uint64_t calltap_call_id(calltap_call *call)
{
    if (call == NULL)
        return 0;
    if (!call->progress.has_id)
        call->id = new_id(ct_self);
    call->progress.has_id = true;
    return call->id;
}

void *calltap_call_arg(calltap_call *call, unsigned index)
{
    if (call == NULL || index >= call->site->arg_count)
        return NULL;
    return (char *)call->params + call->site->args[index].offset;
}

void *calltap_call_result(calltap_call *call)
{
    if (call == NULL || !call->site->has_result || call->progress.detour == CT_DETOUR_UNWOUND)
        return NULL;
    return (char *)call->params + call->site->args[call->site->arg_count].offset;
}

int *calltap_call_errno(calltap_call *call)
{
    return call == NULL ? NULL : &call->progress.saved_errno;
}

int calltap_call_skip(calltap_call *call)
{
    if (call == NULL || call->site->kind != CALLTAP_KIND_FUNCTION)
        return ct_fail_unformatted(-EINVAL, "only the call of an API function can be skipped");
    if (call->site->value_types & CALLTAP_FUNCTION_UNSKIPPABLE)
        return ct_fail_unformatted(-EINVAL,
                                   "the function cannot be skipped: its result is unknown");
    if (call->progress.is_ending)
        return ct_fail_unformatted(-EINVAL, "a call can be skipped only from a prologue");
    call->progress.detour = CT_DETOUR_SKIPPED;
    return 0;
}

enum calltap_outcome calltap_call_outcome(const calltap_call *call)
{
    if (call == NULL)
        return CALLTAP_OUTCOME_PENDING;
    if (call->progress.detour == CT_DETOUR_UNWOUND)
        return CALLTAP_OUTCOME_UNWOUND;
    if (call->progress.detour == CT_DETOUR_SKIPPED)
        return CALLTAP_OUTCOME_SKIPPED;
    return call->progress.is_ending ? CALLTAP_OUTCOME_RETURNED : CALLTAP_OUTCOME_PENDING;
}

bool calltap_call_seems_left(const calltap_call *call)
{
    return call != NULL && call->progress.detour == CT_DETOUR_LEFT;
}

bool calltap_private_has_passes;

void calltap_private_set_passes(calltap_call *call, struct calltap_passes_ *passes)
{
    if (!__atomic_load_n(&calltap_private_has_passes, __ATOMIC_RELAXED))
        __atomic_store_n(&calltap_private_has_passes, true, __ATOMIC_RELAXED);
    call->thread->passes = passes;
    call->thread->passes_of = call->entry->tracer->serial;
}

bool calltap_private_is_provided(const calltap_site *site)
{
    return ct_site_is_provided(site);
}
