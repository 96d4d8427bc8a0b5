/*
 * Ending a walk where the stack is still as the last walk found it.
 *
 * A step past an ordinary frame depends on little: the pc, the stack pointer, perhaps the frame
 * pointer, the module at the pc, and one or two words of the stack. Each step leaves those as its
 * trail. So if a walk comes to a frame with the same registers as last time, and every word on the
 * trail from there outwards still has its value, then walking on would give the same frames.
 * Checking that takes a load and a comparison for each, and the loads do not wait for one another.
 *
 * The words are checked from the inside out, up to the first that differs, so nothing is read that
 * a full walk would not read. The stack is never written to. A frame with other rules, such as a
 * signal's or a probe's thunk, leaves no trail, and is always walked with all that lies inside it.
 *
 * Usually the frames lie on the thread's own stack, all of which can be read, and belong to modules
 * that are never unloaded. Their words are then also kept in one list, and compared with no branch.
 */
#ifndef CT_UNCHANGED_H
#define CT_UNCHANGED_H

#include "base/compiler.h"
#include "tracers/unwind/frame.h"
#include "tracers/unwind/unwind.h"

CT_ALWAYS_INLINE bool ct_word_is(struct ct_walk *walk, uintptr_t address, uintptr_t expected)
{
    uintptr_t word;

    return address == 0 || (ct_walk_read(walk, address, &word) && word == expected);
}

/* The first place from @place on whose step would go otherwise now, or the end of the room. */
CT_ALWAYS_INLINE unsigned ct_first_changed(struct ct_walk *walk, const struct ct_stack *stack,
                                           unsigned place)
{
    for (; place < CT_MAX_FRAMES; place++) {
        const struct ct_trail *trail = &stack->trails[place];

        if (!ct_stamp_holds(trail->stamp, stack->room[place].pc, &walk->module) ||
            !ct_word_is(walk, trail->return_at, trail->return_address) ||
            (trail->frame_pointer_at != 0 &&
             !ct_word_is(walk, trail->frame_pointer_at, trail[1].frame_pointer)))
            break;
    }
    return place;
}

CT_ALWAYS_INLINE bool ct_is_own(const struct ct_walk *walk, uintptr_t address)
{
    return address - walk->own_start < walk->own_size;
}

static inline __attribute__((no_sanitize("address", "thread"))) bool
ct_watched_are_unchanged(const struct ct_walk *walk, const struct ct_stack *stack,
                         const struct ct_trail *trail)
{
    uintptr_t difference = 0;

    if (!trail->is_watched || !ct_is_own(walk, trail->stack_pointer) ||
        !ct_is_own(walk, stack->trails[CT_MAX_FRAMES - 1].stack_pointer))
        return false;
#pragma GCC unroll 4
    for (unsigned i = 0; i < trail->watched_count; i++)
        difference |= *stack->watched[i].at ^ stack->watched[i].value;
    return difference == 0;
}

/* Whether the walk stands in the last walk's frame at *@place. That moves past those ruled out. */
CT_ALWAYS_INLINE bool ct_unchanged_starts_here(struct ct_walk *walk, const struct ct_stack *stack,
                                               unsigned *place)
{
    const uintptr_t *values = walk->registers.values;

    while (*place < CT_MAX_FRAMES && stack->trails[*place].stack_pointer < values[CT_STACK_POINTER])
        ++*place;
    if (*place >= CT_MAX_FRAMES)
        return false;

    const struct ct_trail *trail = &stack->trails[*place];

    if (trail->stack_pointer != values[CT_STACK_POINTER] ||
        stack->room[*place].pc != ct_walk_pc(walk) ||
        (trail->needs_frame_pointer && trail->frame_pointer != values[CT_FRAME_POINTER]))
        return false;

    if (ct_watched_are_unchanged(walk, stack, trail))
        return true;

    unsigned changed = ct_first_changed(walk, stack, *place);

    if (changed < CT_MAX_FRAMES)
        *place = changed + 1;
    return changed == CT_MAX_FRAMES;
}

CT_ALWAYS_INLINE void ct_watch_word(struct ct_stack *stack, struct ct_trail *trail, uintptr_t at,
                                    uintptr_t value)
{
    if (at == 0)
        return;
    trail->is_watched &=
        at >= trail->stack_pointer && at < stack->trails[CT_MAX_FRAMES - 1].stack_pointer;
    stack->watched[trail->watched_count++] = (struct ct_watched_word){(uintptr_t *)at, value};
}

CT_ALWAYS_INLINE void ct_watch_trail(struct ct_stack *stack, struct ct_trail *trail)
{
    bool is_outermost = stack->checkable == 0;

    trail->is_watched = trail->stamp == CT_STAMP_LASTING && (is_outermost || trail[1].is_watched);
    trail->watched_count = is_outermost ? 0 : trail[1].watched_count;
    ct_watch_word(stack, trail, trail->return_at, trail->return_address);
    if (!is_outermost)
        ct_watch_word(stack, trail, trail->frame_pointer_at, trail[1].frame_pointer);
}

/* Put the @fresh frames at the start of the room before the @kept ones at its end. */
CT_ALWAYS_INLINE void ct_unchanged_join(struct ct_stack *stack, unsigned fresh, unsigned kept)
{
    unsigned first = CT_MAX_FRAMES - kept - fresh;
    bool is_checkable = !stack->is_cut;

    stack->frames = &stack->room[first];
    stack->count = fresh + kept;
    stack->known = stack->known < kept ? stack->known : kept;
    stack->checkable = kept;
    while (fresh-- > 0) {
        struct ct_trail *trail = &stack->trails[first + fresh];

        stack->room[first + fresh] = stack->room[fresh];
        is_checkable &= stack->trails[fresh].stamp != CT_STAMP_NONE;
        if (!is_checkable)
            continue;
        *trail = stack->trails[fresh];

        /* Most code keeps some variable in that register, which must not count as a change. */
        if (stack->checkable == 0 || !trail[1].needs_frame_pointer)
            trail->frame_pointer_at = 0;
        else if (trail->frame_pointer_at == 0)
            trail->needs_frame_pointer = true;
        ct_watch_trail(stack, trail);
        stack->checkable++;
    }
}

#endif
