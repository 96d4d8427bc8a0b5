/*
 * The path of a traced call: pin, prologues, epilogues, unpin. No lock, no malloc().
 *
 * A begin takes the next free call from its thread's chain, pins the site's tracer array in it, and
 * runs the prologues. The end finds that call through the caller's handle. The thread is busy while
 * callbacks run, which keeps their own traced calls, and those of signal handlers, off the chain.
 *
 * The fast path is for a known thread whose calls end in stack order. It tests for that first, and
 * anything else starts again on the slow path, so that the fast one saves few registers.
 */
#include "core/registry/dispatch.h"

#include "core/registry/error.h"
#include "core/registry/fork.h"
#include "core/registry/jump.h"
#include "core/registry/passes.h"
#include "core/registry/reclaim.h"
#include "core/registry/site.h"
#include "core/registry/thread.h"

#include <calltap/provider.h>

#include <errno.h>

/* Of the function that called us. */
#define CALLERS_STACK_POINTER() ((uintptr_t)__builtin_dwarf_cfa())

/* A typed table's callbacks take a pointer to their own struct, and are given a void pointer. */
#ifdef __clang__
#define CALLS_TYPED_CALLBACKS __attribute__((no_sanitize("function")))
#else
#define CALLS_TYPED_CALLBACKS
#endif

CALLS_TYPED_CALLBACKS CT_ALWAYS_INLINE void run(calltap_call *call, const struct ct_entry *entry,
                                                union ct_callback callback)
{
    if (ct_unlikely(callback.plain == NULL))
        return;
    if (entry->is_typed)
        callback.typed(call, call->params, entry->user);
    else
        callback.plain(call, entry->user);
}

void ct_dispatch_run_guarded(calltap_call *call, union ct_callback callback)
{
    run(call,
        &(struct ct_entry){.user = call->entry->user, .is_typed = call->entry->is_guarded_typed},
        callback);
}

static void run_nothing(calltap_call *call, void *user)
{
    (void)call;
    (void)user;
}

static void run_one_prologue(calltap_call *call, void *user)
{
    (void)user;
    run(call, call->entry, call->entry->prologue);
}

static void run_one_epilogue(calltap_call *call, void *user)
{
    (void)user;
    run(call, call->entry, call->entry->epilogue);
}

static void run_all_prologues(calltap_call *call, void *user)
{
    const struct ct_array *array = ct_load_relaxed(call->pin);

    (void)user;
    for (unsigned i = 0; i < array->count; i++) {
        call->entry = &array->entries[i];
        call->slots[i] = (union calltap_slot){.words = {0, 0}};
        run(call, call->entry, call->entry->prologue);
    }
}

/* From the call's entry back to the first. */
static void run_all_epilogues(calltap_call *call, void *user)
{
    (void)user;
    for (;; call->entry--) {
        run(call, call->entry, call->entry->epilogue);
        if (call->entry->index == 0)
            return;
    }
}

void ct_dispatch_choose_runners(struct ct_array *array)
{
    const struct ct_entry *first = &array->entries[0];

    array->run_prologues = array->count > 1 ? run_all_prologues : run_one_prologue;
    array->run_epilogues = array->count > 1 ? run_all_epilogues : run_one_epilogue;
    if (array->count == 1 && !first->is_typed) {
        array->run_prologues = first->prologue.plain ?: run_nothing;
        array->run_epilogues = first->epilogue.plain ?: run_nothing;
    }
}

/* Storing only a change keeps one call from waiting for the store of the call before it. */
CT_ALWAYS_INLINE void restore_errno(const calltap_call *call, int *errno_address)
{
    if (ct_unlikely(*errno_address != call->progress.saved_errno))
        *errno_address = call->progress.saved_errno;
}

/*
 * Drop the pin of @call. It stays on its chain as a hole if that is another thread's, or if
 * whatever we have interrupted may be changing it.
 */
static void release(calltap_call *call, bool may_change_chain)
{
    if (ct_self != NULL && ct_self->deferred.is_due)
        ct_deferred_pass_values(ct_self, call);
    if (may_change_chain && call->thread == ct_self)
        ct_chain_close(&call->thread->chain, call);
    ct_store_relaxed(call->handle, NULL);
    ct_unpin(call);
}

/* The end of a begin, or with @is_over of a call, whose callbacks have left something behind. */
static CT_COLD void finish_with_deferred(struct ct_thread *thread, calltap_call *call, bool is_over)
{
    if (is_over)
        release(call, true);
    else
        ct_deferred_pass_values(thread, call);
    ct_thread_restore_busy(thread, 0);
    ct_deferred_pass_hits(thread);
}

/*
 * A callback that reaches a cancellation point can unwind the stack. These cleanups then keep the
 * callbacks paired and free the pin. On a normal return the compiler removes them.
 */

static CT_COLD void finish_unwound(calltap_call *call, const struct ct_entry *next_epilogue)
{
    if (next_epilogue != NULL) {
        call->entry = next_epilogue;
        call->progress.is_ending = true;
        run_all_epilogues(call, NULL);
    }
    release(call, true);
    if (ct_self != NULL)
        ct_thread_restore_busy(ct_self, ct_self->busy & ~CT_BUSY_CALLBACK);
}

CT_ALWAYS_INLINE void if_prologue_unwinds(calltap_call *const *unwinding)
{
    calltap_call *call = *unwinding;

    if (call != NULL) {
        call->progress.detour = CT_DETOUR_UNWOUND;
        finish_unwound(call, ct_site_has_duration(call->site) ? call->entry : NULL);
    }
}

CT_ALWAYS_INLINE void if_epilogue_unwinds(calltap_call *const *unwinding)
{
    calltap_call *call = *unwinding;

    if (call != NULL)
        finish_unwound(call, call->entry->index > 0 ? call->entry - 1 : NULL);
}

/* Pin the array, open @call and run its prologues. Return false if nobody listens, or it has a
 * pass. */
CT_ALWAYS_INLINE bool open_call(struct ct_thread *thread, calltap_call *call,
                                calltap_abi_gate *gate, struct calltap_handle *handle, void *params,
                                const void *stack_address)
{
    const struct ct_array *array = ct_pin(call, gate);

    if (ct_unlikely(array == NULL))
        return false;

    /* A provider takes its passes itself. */
    if (handle != NULL && stack_address == NULL && ct_unlikely(ct_passes_hold_for(thread, array)) &&
        ct_pass_take(thread, array->site_id)) {
        ct_unpin(call);
        return false;
    }
    call->site = array->site;
    call->params = params;
    call->entry = array->entries;
    call->progress = (struct ct_progress){.saved_errno = *thread->errno_address};
    call->slots[0] = (union calltap_slot){.words = {0, 0}};
    if (handle != NULL) {
        ct_store_relaxed(call->handle, handle);
        call->link.stack_mark = (uintptr_t)(stack_address ?: handle);
        handle->call = call;
    }
    if (stack_address != NULL)
        call->stack_address = stack_address;
    ct_signal_fence();
    thread->chain.top = &call->link;

    calltap_call *unwinding __attribute__((cleanup(if_prologue_unwinds), unused)) = call;

    array->run_prologues(call, array->entries[0].user);
    unwinding = NULL;
    restore_errno(call, thread->errno_address);
    return true;
}

static bool lose_call(struct ct_thread *thread, _Atomic uint64_t *cause)
{
    ct_count(thread->lost_calls);
    if (cause != NULL)
        ct_count(*cause);
    return false;
}

static bool lose_foreign_call(void)
{
    return lose_call(&ct_placeholder_thread, &ct_placeholder_thread.foreign_calls);
}

/* The unusual starts. Return true with the thread busy and a call free, or count the call. */
static CT_COLD bool prepare_thread(uintptr_t stack_pointer, const struct calltap_handle *handle)
{
    if (!ct_fork_admits_caller())
        return lose_foreign_call();

    struct ct_thread *thread = ct_thread_get();

    if (thread == NULL)
        return ct_process_is_known() ? lose_call(&ct_placeholder_thread, NULL)
                                     : lose_foreign_call();
    if (thread->busy) {
        ct_count(thread->suppressed_calls);
        return false;
    }
    ct_thread_set_busy(thread, CT_BUSY_CALLBACK);
    ct_jump_look_back(&thread->chain, stack_pointer, handle);
    if (ct_chain_next(&thread->chain) != NULL || ct_chain_make_room(thread) != NULL)
        return true;
    ct_thread_restore_busy(thread, 0);
    return lose_call(thread,
                     thread->chain.capacity == CT_MAX_OPEN_CALLS ? &thread->too_deep_calls : NULL);
}

/* The usual start. Return a free call with *@thread busy, or NULL. */
CT_ALWAYS_INLINE calltap_call *take_call(struct ct_thread **out, uintptr_t stack_pointer,
                                         const struct calltap_handle *handle)
{
    if (ct_unlikely(!ct_fork_allows_fast_path()))
        return NULL;

    struct ct_thread *thread = *out = ct_self;

    if (ct_unlikely(thread == NULL || thread->busy))
        return NULL;
    ct_thread_set_busy(thread, CT_BUSY_CALLBACK);

    calltap_call *call = ct_chain_next(&thread->chain);

    if (ct_likely(call != NULL && !ct_jump_is_suspected(&thread->chain, stack_pointer, handle)))
        return call;
    ct_thread_restore_busy(thread, 0);
    return NULL;
}

CT_ALWAYS_INLINE bool enter(struct ct_thread *thread, calltap_call *call, calltap_abi_gate *gate,
                            struct calltap_handle *handle, void *params, const void *stack_address)
{
    if (ct_unlikely(!open_call(thread, call, gate, handle, params, stack_address))) {
        handle->call = NULL;
        ct_thread_restore_busy(thread, 0);
        return true;
    }
    if (ct_unlikely(thread->deferred.is_due))
        finish_with_deferred(thread, call, false);
    else
        ct_thread_restore_busy(thread, 0);
    return call->progress.detour != CT_DETOUR_SKIPPED;
}

static CT_COLD bool enter_slow_path(calltap_abi_gate *gate, struct calltap_handle *handle,
                                    void *params, uintptr_t stack_pointer,
                                    const void *stack_address)
{
    handle->call = NULL;
    if (!prepare_thread(stack_pointer, handle))
        return true;
    return enter(ct_self, ct_chain_next(&ct_self->chain), gate, handle, params, stack_address);
}

__attribute__((nonnull(2))) bool calltap_abi_enter(calltap_abi_gate *gate,
                                                   struct calltap_handle *handle, void *params)
{
    struct ct_thread *thread;
    calltap_call *call = take_call(&thread, CALLERS_STACK_POINTER(), handle);

    if (ct_unlikely(call == NULL))
        return enter_slow_path(gate, handle, params, CALLERS_STACK_POINTER(), NULL);
    return enter(thread, call, gate, handle, params, NULL);
}

CT_ALWAYS_INLINE void emit(struct ct_thread *thread, calltap_call *call, calltap_abi_gate *gate,
                           union calltap_abi_value *values)
{
    if (ct_likely(open_call(thread, call, gate, NULL, values, NULL))) {
        if (ct_unlikely(thread->deferred.is_due)) {
            finish_with_deferred(thread, call, true);
            return;
        }
        thread->chain.top = call->link.outer;
        ct_unpin(call);
    }
    ct_thread_restore_busy(thread, 0);
}

static CT_COLD void emit_slow_path(calltap_abi_gate *gate, union calltap_abi_value *values,
                                   uintptr_t stack_pointer)
{
    if (prepare_thread(stack_pointer, NULL))
        emit(ct_self, ct_chain_next(&ct_self->chain), gate, values);
}

void calltap_abi_emit(calltap_abi_gate *gate, union calltap_abi_value *values)
{
    struct ct_thread *thread;
    calltap_call *call = take_call(&thread, CALLERS_STACK_POINTER(), NULL);

    if (ct_unlikely(call == NULL))
        emit_slow_path(gate, values, CALLERS_STACK_POINTER());
    else
        emit(thread, call, gate, values);
}

static CT_COLD void begin_unusual_function(const calltap_site *site, struct calltap_handle *handle,
                                           void *params)
{
    if (handle != NULL)
        handle->call = NULL;
    if (site == NULL || !ct_site_is_provided(site)) {
        ct_fail_unformatted(-EINVAL, "calltap_begin_function() needs a provider's site");
        return;
    }

    calltap_abi_gate *gate = &((calltap_site *)site)->own_gate;

    if (__atomic_load_n(gate, __ATOMIC_RELAXED) == NULL)
        return;
    if (handle == NULL)
        lose_call(&ct_placeholder_thread, NULL);
    else
        calltap_abi_emit(gate, params);
}

bool calltap_begin_function(const calltap_site *site, struct calltap_handle *handle, void *params,
                            const void *stack_address)
{
    if (ct_unlikely(handle == NULL || site == NULL || !site->has_own_gate ||
                    site->kind != CALLTAP_KIND_FUNCTION)) {
        begin_unusual_function(site, handle, params);
        return true;
    }

    calltap_abi_gate *gate = &((calltap_site *)site)->own_gate;
    uintptr_t stack_pointer =
        stack_address != NULL ? (uintptr_t)stack_address + 1 : CALLERS_STACK_POINTER();
    struct ct_thread *thread;

    handle->call = NULL;
    if (__atomic_load_n(gate, __ATOMIC_RELAXED) == NULL)
        return true;

    calltap_call *call = take_call(&thread, stack_pointer, handle);

    if (ct_unlikely(call == NULL))
        return enter_slow_path(gate, handle, params, stack_pointer, stack_address ?: handle);
    return enter(thread, call, gate, handle, params, stack_address ?: handle);
}

CT_ALWAYS_INLINE void close_call(calltap_call *call, const int *errno_address)
{
    const struct ct_array *array = ct_load_relaxed(call->pin);
    calltap_call *unwinding __attribute__((cleanup(if_epilogue_unwinds), unused)) = call;

    call->progress.saved_errno = *errno_address;
    call->progress.is_ending = true;
    array->run_epilogues(call, array->entries[0].user);
    unwinding = NULL;
}

/* For a call that is unwound, or ends out of stack order, on another thread, or inside calltap. */
static CT_COLD void leave_slow_path(calltap_call *call, uintptr_t stack_pointer, bool is_unwound)
{
    /* In a child that could not catch up, the epilogues would write into what is the parent's. */
    if (!ct_fork_admits_caller())
        return;

    struct ct_thread *thread = ct_thread_get();
    bool has_record = thread != NULL && thread != &ct_placeholder_thread;
    unsigned was_busy = has_record ? ct_thread_set_busy(thread, CT_BUSY_CALLBACK) : 0;

    if (ct_site_is_provided(call->site) && call->stack_address != ct_load_relaxed(call->handle))
        stack_pointer = (uintptr_t)call->stack_address;
    if (call->thread != thread)
        ct_jump_exclude(call);
    else if (has_record && !was_busy && thread->chain.top != &call->link)
        ct_jump_look_back(&thread->chain, stack_pointer, NULL);
    if (is_unwound)
        call->progress.detour = CT_DETOUR_UNWOUND;
    close_call(call, &errno);
    errno = call->progress.saved_errno;
    release(call, !was_busy);
    if (has_record)
        ct_thread_restore_busy(thread, was_busy);
    if (has_record && !was_busy && thread->deferred.is_due)
        ct_deferred_pass_hits(thread);
}

/* The handle's call, unless it was never traced, has ended, or was given up. */
CT_ALWAYS_INLINE calltap_call *open_call_of(const struct calltap_handle *handle)
{
    calltap_call *call = handle->call;

    return ct_likely(call != NULL && ct_load_relaxed(call->handle) == handle) ? call : NULL;
}

void calltap_abi_leave(struct calltap_handle *handle)
{
    calltap_call *call = open_call_of(handle);

    if (ct_unlikely(call == NULL))
        return;

    struct ct_thread *thread = call->thread;

    if (ct_unlikely(!ct_fork_allows_fast_path() || thread != ct_self || thread->busy ||
                    thread->chain.top != &call->link)) {
        leave_slow_path(call, CALLERS_STACK_POINTER(), false);
        return;
    }
    ct_thread_set_busy(thread, CT_BUSY_CALLBACK);
    close_call(call, thread->errno_address);
    restore_errno(call, thread->errno_address);
    if (ct_unlikely(thread->deferred.is_due)) {
        finish_with_deferred(thread, call, true);
        return;
    }

    /* A handler may have begun a call since the test. */
    if (ct_likely(thread->chain.top == &call->link))
        thread->chain.top = call->link.outer;
    else
        ct_chain_close(&thread->chain, call);
    ct_unpin(call);
    ct_thread_restore_busy(thread, 0);
}

void calltap_abi_unwind(struct calltap_handle *handle)
{
    calltap_call *call = open_call_of(handle);

    if (call != NULL)
        leave_slow_path(call, CALLERS_STACK_POINTER(), true);
}
