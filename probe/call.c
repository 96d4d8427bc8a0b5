/*
 * The path of a probed call.
 *
 *     caller -> patch -> stub -> ct_probe_enter() -> thunk -> displaced instructions -> function
 *     function returns -> thunk -> ct_probe_leave() -> caller
 *
 * The stubs save every register that a callback may change, since a compiler that knows a callee
 * keeps values in all that the callee leaves alone. No register is borrowed, the function finds its
 * stack as the caller left it, and calls and returns stay balanced for the processor's predictor.
 *
 * A function that a probed one jumps to finds a thunk as its return address already. It gets a slot
 * but no thunk of its own, and both calls end when that one is reached, the later first.
 *
 * Any function can be probed, also one that calltap or a callback calls. So nothing here calls
 * another library before it has counted itself as inside.
 */
#include "probe/call.h"

#include "base/tls.h"
#include "probe/inside.h"
#include "probe/moves.h"
#include "probe/setup.h"
#include "probe/thunks.h"

#include <calltap/detail/layer.h>

CALLTAP_MARK_LAYER_();

/* The first time over, the registry traces a signal handler's call, or counts it as suppressed. */
#define DEEPEST_REENTRY 2

__thread struct ct_inside ct_inside __attribute__((tls_model("initial-exec")));

void ct_probe_calls_pause(void)
{
    ct_inside.times += DEEPEST_REENTRY;
    ct_inside.frame = UINTPTR_MAX;
}

void ct_probe_calls_resume(void)
{
    ct_inside.times -= DEEPEST_REENTRY;
}

/* Also when a callback is cancelled. */
CT_ALWAYS_INLINE void step_out(const unsigned *before)
{
    ct_inside.times = *before;
}

CT_ALWAYS_INLINE unsigned step_in(uintptr_t frame)
{
    ct_inside.frame = frame;
    return ct_inside.times++;
}

#define STEP_INSIDE(frame) \
    const unsigned times_before __attribute__((cleanup(step_out))) = step_in(frame)

/* A call from above the last one shows that a signal handler has jumped out of this library. */
CT_ALWAYS_INLINE bool is_too_far_inside(uintptr_t frame)
{
    if (ct_likely(ct_inside.times < DEEPEST_REENTRY))
        return false;
    if (frame >= ct_inside.frame)
        ct_inside.times = 0;
    return ct_inside.times != 0;
}

struct passage {
    struct ct_moment moment;
    const struct ct_probe *probe;
    struct ct_slot *slot;
    bool goes_through_thunk;
};

CT_ALWAYS_INLINE const struct ct_move *result_moves_of(const struct ct_probe *probe)
{
    return probe->moves + probe->arg_moves;
}

/* The result is what the tracers have stored, even if that is the zero which it started as. */
static CT_COLD void skip(struct ct_slot *slot, struct ct_moment moment)
{
    const struct ct_probe *probe = slot->probe;

    calltap_end(&slot->handle);
    ct_move_out(result_moves_of(probe), probe->result_moves, moment, slot->params,
                slot->result_address);
    if (slot->result_address != NULL)
        ct_return_memory(moment.registers, slot->result_address);
    ct_resume_at(moment.registers, moment.frame, (uintptr_t)ct_just_return);
}

/* Run the prologues. Return whether the call is open; if not, @slot is free again. */
CT_ALWAYS_INLINE bool begin(const struct passage *passage, struct ct_slot *slot,
                            unsigned tail_number, uintptr_t return_address)
{
    const struct ct_probe *probe = passage->probe;
    struct ct_moment moment = passage->moment;
    const struct ct_move *result = result_moves_of(probe);

    __atomic_store_n(&slot->return_address, return_address, __ATOMIC_RELAXED);
    slot->probe = probe;
    slot->tail_calls = 0;
    slot->result_address = NULL;
    ct_slot_publish(slot, ct_slot_key(moment.frame, tail_number));
    if (ct_unlikely(probe->result_moves > 0 && result->place == CT_PLACE_MEMORY))
        slot->result_address = (char *)*ct_register_of(result, moment);
    ct_move_in(probe->moves, probe->arg_moves, moment, slot->params, NULL);
    for (unsigned i = 0; i < probe->result_words; i++)
        ((volatile ct_word *)(slot->params + probe->result_offset))[i] = 0;

    /* Just below the caller's frame. A tail call is a little lower, and so inside the others. */
    bool runs = calltap_begin_function(probe->site, &slot->handle, slot->params,
                                       (char *)moment.frame - 1 - tail_number);

    ct_move_out(probe->moves, probe->arg_moves, moment, slot->params, NULL);
    if (ct_likely(runs && slot->handle.call != NULL))
        return true;
    if (!runs)
        skip(slot, moment);
    ct_slot_free(slot);
    return false;
}

static CT_COLD void lose(const struct ct_probe *probe)
{
    calltap_begin_function(probe->site, NULL, NULL, NULL);
}

static bool is_loop(const struct passage *passage, const struct ct_slot *first)
{
    const struct ct_slot *last =
        first->tail_calls == 0
            ? first
            : ct_slot_find(ct_slot_key(passage->moment.frame, first->tail_calls));

    return passage->probe->loops_to_entry && last != NULL && last->probe == passage->probe;
}

static __attribute__((noinline)) void enter_by_jump(const struct passage *passage,
                                                    uintptr_t return_address)
{
    uintptr_t frame = passage->moment.frame;
    struct ct_slot *first = ct_slot_find(frame);

    if (first != NULL && is_loop(passage, first))
        return;

    unsigned number = first == NULL ? 0 : first->tail_calls + 1;
    struct ct_slot *slot =
        number <= CT_MAX_TAIL_CALLS ? ct_slot_take(ct_slot_key(frame, number)) : NULL;

    if (slot == NULL)
        lose(passage->probe);
    else if (begin(passage, slot, number, return_address) && first != NULL)
        first->tail_calls = number;
}

CT_ALWAYS_INLINE void enter(void *data)
{
    struct passage *passage = data;
    struct ct_moment moment = passage->moment;
    uintptr_t return_address = ct_return_address(moment.registers, moment.frame);

    STEP_INSIDE(moment.frame);
    if (ct_unlikely(ct_is_in_thunks(return_address))) {
        enter_by_jump(passage, ct_thunk_return(return_address));
        return;
    }

    unsigned thunk = ct_thunk_for(return_address);
    struct ct_slot *slot = ct_likely(thunk != 0) ? ct_slot_take(moment.frame) : NULL;

    if (ct_unlikely(slot == NULL)) {
        lose(passage->probe);
    } else if (ct_likely(begin(passage, slot, 0, return_address))) {
        ct_resume_through(moment.registers, moment.frame,
                          ct_thunks + (size_t)thunk * CT_THUNK_SIZE);
        passage->goes_through_thunk = true;
    }
}

static __attribute__((noinline)) void enter_apart(void *passage)
{
    enter(passage);
}

static __attribute__((noinline)) bool enter_with_wide_save(struct passage passage)
{
    ct_with_wide_save(enter_apart, &passage);
    return passage.goes_through_thunk;
}

static CT_COLD void bypass_thunk(struct ct_moment moment, uintptr_t return_address);

bool ct_probe_enter(struct ct_registers *registers, uintptr_t frame, const struct ct_probe *probe)
{
    uintptr_t return_address = ct_return_address(registers, frame);
    struct passage passage = {{registers, frame}, probe, NULL, false};

    ct_resume_at(registers, frame, probe->resume);
    if (ct_unlikely(probe->site == NULL)) {
        bypass_thunk(passage.moment, return_address);
        return false;
    }
    if (ct_unlikely(ct_tls_word() == 0 || is_too_far_inside(frame) ||
                    (ct_is_own_code(return_address) && !ct_is_in_thunks(return_address))))
        return false;
    if (ct_unlikely(ct_needs_wide_save(probe->vectors)))
        return enter_with_wide_save(passage);
    enter(&passage);
    ct_clear_wide_state(probe->vectors);
    return passage.goes_through_thunk;
}

/* Without @moment's registers the call is being unwound. */
CT_ALWAYS_INLINE void end(struct ct_slot *slot, struct ct_moment moment)
{
    const struct ct_probe *probe = slot->probe;

    if (moment.registers == NULL) {
        calltap_end_unwound(&slot->handle);
    } else {
        ct_move_in(result_moves_of(probe), probe->result_moves, moment, slot->params,
                   slot->result_address);
        calltap_end(&slot->handle);
        ct_move_out(result_moves_of(probe), probe->result_moves, moment, slot->params,
                    slot->result_address);
    }
    ct_slot_free(slot);
}

static __attribute__((noinline)) void end_tail_calls(const struct ct_slot *first,
                                                     struct ct_moment moment)
{
    for (unsigned number = first->tail_calls; number > 0; number--) {
        struct ct_slot *slot = ct_slot_find(ct_slot_key(moment.frame, number));

        if (slot != NULL)
            end(slot, moment);
    }
}

CT_ALWAYS_INLINE void leave(void *data)
{
    const struct passage *passage = data;

    STEP_INSIDE(passage->moment.frame);
    if (ct_unlikely(passage->slot->tail_calls > 0))
        end_tail_calls(passage->slot, passage->moment);
    end(passage->slot, passage->moment);
}

static __attribute__((noinline)) void leave_apart(void *passage)
{
    leave(passage);
}

static __attribute__((noinline)) void leave_with_wide_save(struct passage passage)
{
    ct_with_wide_save(leave_apart, &passage);
}

/* None if the frame returns a second time, or its stack was moved away while another took its
 * place. */
CT_ALWAYS_INLINE struct ct_slot *slot_of(uintptr_t frame, uintptr_t return_address)
{
    struct ct_slot *slot = ct_slot_find(frame);

    return ct_likely(slot != NULL && slot->return_address == return_address) ? slot : NULL;
}

void ct_probe_leave(struct ct_registers *registers, uintptr_t frame)
{
    struct passage passage = {.moment = {registers, frame},
                              .slot = slot_of(frame, ct_return_address(registers, frame))};

    if (ct_unlikely(passage.slot == NULL))
        return;

    enum ct_vectors vectors = passage.slot->probe->vectors;

    if (ct_unlikely(ct_needs_wide_save(vectors))) {
        leave_with_wide_save(passage);
        return;
    }
    leave(&passage);
    ct_clear_wide_state(vectors);
}

/*
 * A thunk's frame takes no room, so an unwinder cannot tell it from its caller's, and may say that
 * it has the handler. Going on from a landing pad is right either way.
 */
_Unwind_Reason_Code ct_probe_personality(int version, _Unwind_Action actions,
                                         _Unwind_Exception_Class kind,
                                         struct _Unwind_Exception *exception,
                                         struct _Unwind_Context *context)
{
    uintptr_t address = _Unwind_GetIP(context);

    (void)version;
    (void)kind;
    if (!(actions & _UA_CLEANUP_PHASE) || address % CT_THUNK_SIZE != CT_THUNK_RETURN)
        return _URC_CONTINUE_UNWIND;
    _Unwind_SetGR(context, __builtin_eh_return_data_regno(0), (uintptr_t)exception);
    _Unwind_SetGR(context, __builtin_eh_return_data_regno(1), ct_thunk_return(address));
    _Unwind_SetIP(context, (uintptr_t)ct_landing_pad);
    return _URC_INSTALL_CONTEXT;
}

static __attribute__((noinline)) void end_without_result(uintptr_t frame, uintptr_t return_address)
{
    struct passage passage = {.moment = {NULL, frame}, .slot = slot_of(frame, return_address)};

    if (passage.slot != NULL)
        leave_apart(&passage);
}

/* It never returns, so it could not take a sanitizer's marks off the stack again. */
__attribute__((no_sanitize("address"))) void
ct_probe_unwind(struct _Unwind_Exception *exception, uintptr_t frame, uintptr_t return_address)
{
    end_without_result(frame, return_address);
    _Unwind_Resume(exception);
}

/* See guards.c. */
static CT_COLD void bypass_thunk(struct ct_moment moment, uintptr_t return_address)
{
    if (!ct_is_in_thunks(return_address))
        return;
    ct_set_return_address(moment.registers, moment.frame, ct_thunk_return(return_address));
    end_without_result(moment.frame, ct_thunk_return(return_address));
    calltap_notice("a probed call that ends in a jump to dlopen() or dlsym() is timed up to there, "
                   "and shown as unwound");
}
