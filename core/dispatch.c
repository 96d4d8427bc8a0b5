/* The path of a traced call: pin, prologues, epilogues, unpin. No lock, no malloc(). */
#include "core/reclaim.h"
#include "core/site.h"
#include "core/thread.h"

#include <errno.h>

/* A typed table's callbacks take a pointer to their own struct, and are given a void pointer. */
#ifdef __clang__
#define CALLS_TYPED_CALLBACKS __attribute__((no_sanitize("function")))
#else
#define CALLS_TYPED_CALLBACKS
#endif

CALLS_TYPED_CALLBACKS CT_ALWAYS_INLINE void run(calltap_call *call, const struct ct_entry *entry,
                                                union ct_callback callback)
{
    call->entry = entry;
    if (callback.plain == NULL)
        return;
    if (ct_unlikely(entry->is_typed))
        callback.typed(call, call->params, entry->user);
    else
        callback.plain(call, entry->user);
}

CT_ALWAYS_INLINE void run_prologues(calltap_call *call, const struct ct_array *array)
{
    unsigned index = 0;

    do {
        call->slots[index] = (union calltap_slot){.words = {0, 0}};
        run(call, &array->entries[index], array->entries[index].prologue);
    } while (ct_unlikely(++index < array->count));
}

/* From @entry back to the first of its array. */
CT_ALWAYS_INLINE void run_epilogues(calltap_call *call, const struct ct_entry *entry)
{
    for (;; entry--) {
        run(call, entry, entry->epilogue);
        if (ct_likely(entry->index == 0))
            return;
    }
}

/* Take @call off its chain, if that is the calling thread's, and drop its pin. */
static void release(calltap_call *call)
{
    if (call->thread == ct_self)
        ct_chain_close(&call->thread->chain, call);
    ct_poke(call->handle, NULL);
    ct_unpin(call);
}

/*
 * A callback that reaches a cancellation point can unwind the stack. These cleanups then keep the
 * callbacks paired and free the pin. On a normal return the compiler removes them.
 */

static CT_COLD void finish_unwound(calltap_call *call, const struct ct_entry *next_epilogue)
{
    if (next_epilogue != NULL)
        run_epilogues(call, next_epilogue);
    release(call);
    if (ct_self != NULL)
        ct_thread_restore_busy(ct_self, ct_self->busy & ~CT_BUSY_CALLBACK);
}

CT_ALWAYS_INLINE void if_prologue_unwinds(calltap_call *const *guard)
{
    calltap_call *call = *guard;

    if (call != NULL) {
        call->outcome = CALLTAP_OUTCOME_UNWOUND;
        finish_unwound(call, ct_site_has_duration(call->site) ? call->entry : NULL);
    }
}

CT_ALWAYS_INLINE void if_epilogue_unwinds(calltap_call *const *guard)
{
    calltap_call *call = *guard;

    if (call != NULL)
        finish_unwound(call, call->entry->index > 0 ? call->entry - 1 : NULL);
}

/* Pin the array, open @call and run its prologues. Return false if nobody listens any more. */
CT_ALWAYS_INLINE bool open_call(struct ct_thread *thread, calltap_call *call,
                                calltap_abi_gate *gate, struct calltap_handle *handle, void *params)
{
    const struct ct_array *array = ct_pin(call, gate);

    if (ct_unlikely(array == NULL))
        return false;
    call->site = array->site;
    call->params = params;
    call->id = 0;
    call->outcome = CALLTAP_OUTCOME_PENDING;
    call->saved_errno = *thread->errno_address;
    if (handle != NULL) {
        ct_poke(call->handle, handle);
        handle->call = call;
    }
    ct_signal_fence();
    thread->chain.top = &call->link;

    calltap_call *guard __attribute__((cleanup(if_prologue_unwinds), unused)) = call;

    run_prologues(call, array);
    guard = NULL;
    *call->thread->errno_address = call->saved_errno;
    return true;
}

/* The unusual starts. Return true with the thread busy and a call free, or count the call. */
static CT_COLD bool prepare_thread(void)
{
    struct ct_thread *thread = ct_thread_get();

    if (thread == NULL) {
        ct_count(ct_newcomer.lost_calls);
        return false;
    }
    if (thread->busy) {
        ct_count(thread->suppressed_calls);
        return false;
    }
    ct_thread_set_busy(thread, CT_BUSY_CALLBACK);
    if (ct_chain_next(&thread->chain) != NULL || ct_chain_make_room(thread) != NULL)
        return true;
    ct_count(thread->lost_calls);
    ct_thread_restore_busy(thread, 0);
    return false;
}

/* The usual start. Return a free call with its thread busy, or NULL. */
CT_ALWAYS_INLINE calltap_call *take_call(struct ct_thread *thread)
{
    if (ct_unlikely(thread == NULL || thread->busy))
        return NULL;
    ct_thread_set_busy(thread, CT_BUSY_CALLBACK);

    calltap_call *call = ct_chain_next(&thread->chain);

    if (ct_unlikely(call == NULL))
        ct_thread_restore_busy(thread, 0);
    return call;
}

CT_ALWAYS_INLINE bool enter(struct ct_thread *thread, calltap_call *call, calltap_abi_gate *gate,
                            struct calltap_handle *handle, void *params)
{
    if (ct_unlikely(!open_call(thread, call, gate, handle, params))) {
        handle->call = NULL;
        ct_thread_restore_busy(thread, 0);
        return true;
    }
    ct_thread_restore_busy(call->thread, 0);
    return call->outcome != CALLTAP_OUTCOME_SKIPPED;
}

static CT_COLD bool enter_slowly(calltap_abi_gate *gate, struct calltap_handle *handle,
                                 void *params)
{
    handle->call = NULL;
    if (!prepare_thread())
        return true;
    return enter(ct_self, ct_chain_next(&ct_self->chain), gate, handle, params);
}

__attribute__((nonnull(2))) bool calltap_abi_enter(calltap_abi_gate *gate,
                                                   struct calltap_handle *handle, void *params)
{
    struct ct_thread *thread = ct_self;
    calltap_call *call = take_call(thread);

    if (ct_unlikely(call == NULL))
        return enter_slowly(gate, handle, params);
    return enter(thread, call, gate, handle, params);
}

CT_ALWAYS_INLINE void emit(struct ct_thread *thread, calltap_call *call, calltap_abi_gate *gate,
                           union calltap_abi_value *values)
{
    if (ct_likely(open_call(thread, call, gate, NULL, values))) {
        thread->chain.top = call->link.outer;
        ct_unpin(call);
    }
    ct_thread_restore_busy(thread, 0);
}

static CT_COLD void emit_slowly(calltap_abi_gate *gate, union calltap_abi_value *values)
{
    if (prepare_thread())
        emit(ct_self, ct_chain_next(&ct_self->chain), gate, values);
}

void calltap_abi_emit(calltap_abi_gate *gate, union calltap_abi_value *values)
{
    struct ct_thread *thread = ct_self;
    calltap_call *call = take_call(thread);

    if (ct_unlikely(call == NULL))
        emit_slowly(gate, values);
    else
        emit(thread, call, gate, values);
}

CT_ALWAYS_INLINE void close_call(calltap_call *call, const int *errno_address)
{
    calltap_call *guard __attribute__((cleanup(if_epilogue_unwinds), unused)) = call;

    call->saved_errno = *errno_address;
    if (ct_likely(call->outcome == CALLTAP_OUTCOME_PENDING))
        call->outcome = CALLTAP_OUTCOME_RETURNED;
    run_epilogues(call, call->entry);
    guard = NULL;
}

/* For a call that ends on another thread, or inside calltap. */
static CT_COLD void leave_slowly(calltap_call *call)
{
    struct ct_thread *thread = ct_thread_get();
    bool has_record = thread != NULL && thread != &ct_newcomer;
    unsigned was_busy = has_record ? ct_thread_set_busy(thread, CT_BUSY_CALLBACK) : 0;

    close_call(call, &errno);
    errno = call->saved_errno;
    release(call);
    if (has_record)
        ct_thread_restore_busy(thread, was_busy);
}

/* The handle's call, unless it was never traced, has ended, or was given up. */
CT_ALWAYS_INLINE calltap_call *open_call_of(const struct calltap_handle *handle)
{
    calltap_call *call = handle->call;

    return ct_likely(call != NULL && ct_peek(call->handle) == handle) ? call : NULL;
}

void calltap_abi_leave(struct calltap_handle *handle)
{
    calltap_call *call = open_call_of(handle);
    struct ct_thread *thread = ct_self;

    if (ct_unlikely(call == NULL))
        return;
    if (ct_unlikely(call->thread != thread || thread->busy)) {
        leave_slowly(call);
        return;
    }
    ct_thread_set_busy(thread, CT_BUSY_CALLBACK);
    close_call(call, thread->errno_address);
    *thread->errno_address = call->saved_errno;
    if (ct_likely(thread->chain.top == &call->link))
        thread->chain.top = call->link.outer;
    else
        ct_chain_close(&thread->chain, call);
    ct_poke(call->handle, NULL);
    ct_unpin(call);
    ct_thread_restore_busy(thread, 0);
}

void calltap_abi_unwind(struct calltap_handle *handle)
{
    calltap_call *call = open_call_of(handle);

    if (call != NULL) {
        call->outcome = CALLTAP_OUTCOME_UNWOUND;
        leave_slowly(call);
    }
}
