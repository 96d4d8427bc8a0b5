/*
 * Noticing calls that longjmp() has left.
 *
 * A call's handle lies in the frame that began it, so the call is left once the stack pointer is
 * above its handle, or once a new call has the same handle. The preloaded part reports each
 * longjmp() with its target. Without it, or for a jump of the compiler's own, the next begin or end
 * notices.
 *
 * A switch to another stack can look just the same. So a call is only marked, and its tracers told.
 * It keeps its pin and its place on the chain, and may still end.
 *
 * Each link has a stack mark, which lets a begin test only the top of the chain. It starts as the
 * handle's address. Once a call is known not to matter, for being left or having its handle
 * elsewhere, its link takes the mark of the nearest outer call that does.
 */
#include "core/registry/jump.h"

#include "core/registry/condition.h"
#include "core/registry/fork.h"
#include "core/registry/reclaim.h"
#include "core/registry/site.h"
#include "core/registry/thread.h"
#include "core/registry/tracer.h"

#include <calltap/detail/preload.h>

#include <errno.h>
#include <sched.h>
#include <signal.h>

/* A handle further below the stack pointer is taken to be on another stack, or in the heap. */
#define LONGEST_UNSEEN_JUMP ((uintptr_t)1 << 20)

static bool claim(calltap_call *call)
{
    return !__atomic_exchange_n(&call->progress.is_claimed, true, __ATOMIC_ACQUIRE);
}

void ct_jump_exclude(calltap_call *call)
{
    while (!claim(call))
        sched_yield();
}

/* In the order of epilogues. */
static void run_hooks(calltap_call *call)
{
    const struct ct_array *array = ct_load_relaxed(call->pin);
    const struct ct_entry *last = call->entry;

    for (unsigned i = array->count; i-- > 0;) {
        call->entry = &array->entries[i];
        if (call->entry->tracer->left_hook != NULL && !ct_condition_hides(call))
            call->entry->tracer->left_hook(call, call->entry->user);
    }
    call->entry = last;
}

void ct_jump_mark(calltap_call *call)
{
    if (!claim(call))
        return;
    if (call->progress.detour == CT_DETOUR_NONE && !call->progress.is_ending) {
        int saved_errno = errno;

        call->progress.detour = CT_DETOUR_LEFT;
        run_hooks(call);
        if (ct_self->deferred.is_due)
            ct_deferred_pass_values(ct_self, call);
        errno = saved_errno;
    }
    __atomic_store_n(&call->progress.is_claimed, false, __ATOMIC_RELEASE);
}

/* A call of calltap_begin() may outlive the frame that began it. */
static bool is_left(calltap_call *call, uintptr_t from, uintptr_t to, uintptr_t new_handle)
{
    if (!ct_pin_is_set(call) || ct_site_is_made_at_run_time(call->site))
        return false;

    uintptr_t address = (uintptr_t)calltap_call_stack_address(call);

    return address != 0 && (address == new_handle || (address >= from && address < to));
}

/* The stack from @from up to @to is no longer in use. */
static void mark_calls(struct ct_chain *chain, uintptr_t from, uintptr_t to, uintptr_t new_handle)
{
    struct ct_link *live = chain->top;

    for (; live->stack_mark < to || live->stack_mark == new_handle; live = live->outer) {
        if (is_left((calltap_call *)live, from, to, new_handle))
            ct_jump_mark((calltap_call *)live);
    }
    for (struct ct_link *link = chain->top; link != live; link = link->outer)
        link->stack_mark = live->stack_mark;
}

static bool is_on_alternate_stack(stack_t *alternate)
{
    int saved_errno = errno;
    bool is_on = sigaltstack(NULL, alternate) == 0 && alternate->ss_flags & SS_ONSTACK;

    errno = saved_errno;
    return is_on;
}

/* A handler on an alternate stack has left nothing that lies below that. */
static uintptr_t lowest_address_left(uintptr_t stack_pointer)
{
    stack_t alternate;

    if (is_on_alternate_stack(&alternate))
        return (uintptr_t)alternate.ss_sp;
    return stack_pointer < LONGEST_UNSEEN_JUMP ? 0 : stack_pointer - LONGEST_UNSEEN_JUMP;
}

/*
 * A handler jumps down from @alternate, and leaves the stack from @from up to @to as well. Its own
 * calls have wiped the marks of all that lay below them, so this goes by handles and marks afresh.
 */
static void mark_calls_of_both(struct ct_chain *chain, const stack_t *alternate, uintptr_t from,
                               uintptr_t to)
{
    uintptr_t bottom = (uintptr_t)alternate->ss_sp;

    for (struct ct_link *link = chain->top; link != &chain->root; link = link->outer) {
        calltap_call *call = (calltap_call *)link;

        if (is_left(call, bottom, bottom + alternate->ss_size, 0) || is_left(call, from, to, 0))
            ct_jump_mark(call);
    }
    for (struct ct_link *link = &chain->root; link != chain->top; link = link->inner) {
        calltap_call *call = (calltap_call *)link->inner;
        bool matters = is_left(call, to, UINTPTR_MAX, 0) && call->progress.detour != CT_DETOUR_LEFT;

        call->link.stack_mark =
            matters ? (uintptr_t)ct_load_relaxed(call->handle) : link->stack_mark;
    }
}

void ct_jump_look_back(struct ct_chain *chain, uintptr_t stack_pointer,
                       const struct calltap_handle *handle)
{
    if (!ct_jump_is_suspected(chain, stack_pointer, handle))
        return;

    bool is_near = stack_pointer - chain->top->stack_mark <= LONGEST_UNSEEN_JUMP;

    mark_calls(chain, is_near ? lowest_address_left(stack_pointer) : stack_pointer, stack_pointer,
               (uintptr_t)handle);
}

void calltap_private_jumping(uintptr_t target)
{
    if (!ct_fork_allows_fast_path() || ct_self == NULL || ct_self->busy)
        return;

    /* Out of a handler on an alternate stack, the target may lie below us. */
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    uintptr_t near_target = target < LONGEST_UNSEEN_JUMP ? 0 : target - LONGEST_UNSEEN_JUMP;
    struct ct_chain *chain = &ct_self->chain;
    stack_t alternate;

    ct_thread_set_busy(ct_self, CT_BUSY_CALLBACK);
    if (here > target && chain->top != &chain->root && is_on_alternate_stack(&alternate))
        mark_calls_of_both(chain, &alternate, near_target, target);
    else
        mark_calls(chain, here < near_target ? here : near_target, target, 0);
    ct_thread_restore_busy(ct_self, 0);
}
