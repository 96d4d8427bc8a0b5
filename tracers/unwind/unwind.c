/*
 * Walking a stack, frame by frame.
 *
 * For each address, function.c finds its entry in .eh_frame, rules.c runs that entry's instructions
 * to learn where the caller's registers are, and frame.c reads them from the stack. plt.c covers
 * the stubs that have no entry, and a JIT compiler's code is passed by its frame pointer. A return
 * address is looked up one byte back, in its call, since the call may be the last instruction of
 * its function; an address that a signal interrupted is looked up as it is.
 *
 * This runs in a signal handler, on top of any code, the loader and malloc() included. So it
 * finds modules with _dl_find_object(), which takes no lock, and cache.c keeps rules without one.
 * Every walk ends: at a frame that says it is the outermost, where the stack is as the last walk
 * found it, or as cut, at a frame that makes no progress or at the limit.
 */
#include "tracers/unwind/unwind.h"

#include "base/compiler.h"
#include "tracers/unwind/cache.h"
#include "tracers/unwind/frame.h"
#include "tracers/unwind/plt.h"
#include "tracers/unwind/unchanged.h"

#include <dlfcn.h>

enum {
    LARGEST_GUESSED_FRAME = 1 << 20,
    RED_ZONE = 128, /* below the stack pointer, where a function that calls none may have locals */
};

enum progress {
    HAS_CALLER,
    IS_OUTERMOST,
    IS_STUCK,
};

static atomic_bool trusts_frame_pointers;

void ct_unwind_trust_frame_pointers(void)
{
    ct_store_relaxed(trusts_frame_pointers, true);
}

static bool find_top(struct ct_walk *walk, const struct ct_function *function,
                     const struct ct_rules *rules, uintptr_t *top)
{
    *top = walk->registers.values[rules->top_register] + rules->top.value;
    if (rules->top.kind == CT_RULE_EXPRESSION)
        return ct_walk_evaluate(walk, function->instructions + rules->top.value, top);
    return rules->top.kind == CT_RULE_OFFSET;
}

static bool apply(struct ct_walk *walk, const struct ct_function *function, struct ct_rule rule,
                  uintptr_t top, uintptr_t *value)
{
    switch (rule.kind) {
    case CT_RULE_AT_OFFSET:
        return ct_walk_read(walk, top + rule.value, value);
    case CT_RULE_OFFSET:
        *value = top + rule.value;
        return true;
    case CT_RULE_REGISTER:
        *value = walk->registers.values[(uint32_t)rule.value % CT_REGISTERS];
        return (uint32_t)rule.value < CT_REGISTERS;
    case CT_RULE_AT_EXPRESSION:
    case CT_RULE_EXPRESSION:
        *value = top;
        return ct_walk_evaluate(walk, function->instructions + rule.value, value) &&
               (rule.kind == CT_RULE_EXPRESSION || ct_walk_read(walk, *value, value));
    default:
        return true;
    }
}

CT_ALWAYS_INLINE enum progress arrive(struct ct_walk *walk, uintptr_t pc, bool has_moved)
{
    if (pc == walk->registers.pc && !has_moved)
        return IS_STUCK;
    walk->registers.pc = pc;
    return pc == 0 ? IS_OUTERMOST : HAS_CALLER;
}

static enum progress step(struct ct_walk *walk, const struct ct_function *function, uint32_t stamp,
                          struct ct_frame *frame)
{
    struct ct_registers caller = walk->registers;
    struct ct_rules rules;

    if (!ct_rules_at(function, frame->pc, &rules) || !find_top(walk, function, &rules, &frame->top))
        return IS_STUCK;
    ct_plain_rules_keep(frame->pc, stamp, function, &rules);
    if (rules.registers[function->return_register].kind == CT_RULE_UNDEFINED)
        return IS_OUTERMOST;
    caller.values[CT_STACK_POINTER] = frame->top;
    for (int i = 0; i < CT_REGISTERS; i++) {
        if (rules.registers[i].kind != CT_RULE_SAME &&
            !apply(walk, function, rules.registers[i], frame->top, &caller.values[i]))
            return IS_STUCK;
    }

    bool has_moved = frame->top != walk->registers.values[CT_STACK_POINTER];

    walk->registers = caller;
    return arrive(walk, ct_plain_address(caller.values[function->return_register]), has_moved);
}

CT_ALWAYS_INLINE void leave_trail(const struct ct_plain_rules *plain, uintptr_t top,
                                  struct ct_trail *trail)
{
    bool uses_frame_pointer = plain->top_register == CT_FRAME_POINTER;

    if ((!uses_frame_pointer && plain->top_register != CT_STACK_POINTER) ||
        (plain->return_at == 0 && !plain->is_outermost))
        return;
    trail->stamp = plain->stamp;
    trail->needs_frame_pointer = uses_frame_pointer;
    trail->return_at = plain->is_outermost ? 0 : top + plain->return_at * sizeof top;
    trail->frame_pointer_at =
        plain->frame_pointer_at == 0 ? 0 : top + plain->frame_pointer_at * sizeof top;
}

/* These rules read no register after the top, so they can work in place. */
CT_ALWAYS_INLINE enum progress step_plainly(struct ct_walk *walk,
                                            const struct ct_plain_rules *plain,
                                            struct ct_frame *frame, struct ct_trail *trail)
{
    uintptr_t *values = walk->registers.values;
    uintptr_t top = values[plain->top_register] + plain->top_offset;
    bool has_moved = top != values[CT_STACK_POINTER];

    frame->function = frame->pc - plain->function_offset;
    frame->top = top;
    leave_trail(plain, top, trail);
    if (plain->is_outermost)
        return IS_OUTERMOST;
    values[CT_STACK_POINTER] = top;
    for (unsigned i = 0; i < plain->saved_count; i++) {
        if (!ct_walk_read(walk, top + plain->saved_at[i] * sizeof top, &values[plain->saved[i]]))
            return IS_STUCK;
    }
    trail->return_address = values[plain->return_register];
    return arrive(walk, ct_plain_address(trail->return_address), has_moved);
}

/* It points at the caller's, with the return address above that. */
static enum progress step_by_frame_pointer(struct ct_walk *walk, struct ct_frame *frame)
{
    uintptr_t *values = walk->registers.values;
    uintptr_t pointer = values[CT_FRAME_POINTER];
    uintptr_t caller;

    if (!ct_load_relaxed(trusts_frame_pointers) ||
        pointer - values[CT_STACK_POINTER] > LARGEST_GUESSED_FRAME ||
        !ct_walk_read(walk, pointer + sizeof pointer, &caller) || caller == 0 ||
        !ct_walk_read(walk, pointer, &values[CT_FRAME_POINTER]))
        return IS_STUCK;
    frame->top = values[CT_STACK_POINTER] = pointer + 2 * sizeof pointer;
    walk->registers.pc = ct_plain_address(caller);
    walk->is_after_call = true;
    return HAS_CALLER;
}

static __attribute__((noinline)) enum progress step_anew(struct ct_walk *walk,
                                                         struct ct_frame *frame)
{
    struct ct_function function;

    if (ct_walked_module_find(frame->pc, &walk->module) &&
        ct_function_find(walk->module.object.dlfo_eh_frame, frame->pc, &function)) {
        frame->function = function.start;
        walk->is_after_call = !function.is_signal_frame;
        return step(walk, &function, walk->module.stamp, frame);
    }
    if (walk->is_after_call || !ct_plt_step(walk))
        return step_by_frame_pointer(walk, frame);
    frame->top = walk->registers.values[CT_STACK_POINTER];
    walk->is_after_call = true;
    return HAS_CALLER;
}

/* Fill in the frame that the walk stands in, and move on to its caller. */
CT_ALWAYS_INLINE enum progress pass_frame(struct ct_walk *walk, struct ct_frame *frame,
                                          struct ct_trail *trail)
{
    uintptr_t pc = ct_walk_pc(walk);
    struct ct_plain_rules plain;

    *frame = (struct ct_frame){pc, pc, walk->registers.values[CT_STACK_POINTER]};
    trail->stack_pointer = frame->top;
    trail->frame_pointer = walk->registers.values[CT_FRAME_POINTER];
    trail->stamp = CT_STAMP_NONE;
    if (ct_unlikely(!ct_plain_rules_find(pc, &plain) ||
                    !ct_stamp_holds(plain.stamp, pc, &walk->module)))
        return step_anew(walk, frame);
    walk->is_after_call = true;
    return step_plainly(walk, &plain, frame, trail);
}

/* New frames go to the start of the room at first, since it is not known yet how many they are. */
static __attribute__((flatten)) void walk_stack(struct ct_walk *walk, struct ct_stack *stack)
{
    unsigned candidate = CT_MAX_FRAMES - stack->checkable;
    enum progress progress = HAS_CALLER;
    unsigned count = 0;

    stack->is_foreign = walk->is_foreign;
    stack->bottom = walk->registers.values[CT_STACK_POINTER];
    for (; progress == HAS_CALLER && count < CT_MAX_FRAMES; count++) {
        candidate = candidate > count ? candidate : count;
        if (ct_unchanged_starts_here(walk, stack, &candidate)) {
            stack->is_cut = false;
            ct_unchanged_join(stack, count, CT_MAX_FRAMES - candidate);
            return;
        }
        progress = pass_frame(walk, &stack->room[count], &stack->trails[count]);
    }
    stack->is_cut = progress != IS_OUTERMOST;
    ct_unchanged_join(stack, count, 0);
}

void ct_unwind_context(const ucontext_t *context, struct ct_stack *stack)
{
    struct ct_walk walk = {0};

    ct_registers_of(context, &walk.registers);
    ct_walk_recall_stack(&walk);
    walk_stack(&walk, stack);
    ct_walk_remember_stack(&walk);
}

void ct_unwind_from(uintptr_t pc, uintptr_t stack_pointer, struct ct_stack *stack)
{
    struct ct_walk walk = {.registers.pc = pc, .is_foreign = true};

    walk.registers.values[CT_STACK_POINTER] = stack_pointer;
    walk_stack(&walk, stack);
}

/* Field by field, since clearing it whole takes as long as a walk that finds nothing changed. */
CT_ALWAYS_INLINE void start_here(struct ct_walk *walk)
{
    ct_registers_here(&walk->registers);
    walk->is_after_call = false;
    walk->is_foreign = false;
    walk->module.object.dlfo_map_start = NULL;
    walk->module.object.dlfo_map_end = NULL;
    ct_walk_recall_stack(walk);

    /* The page that it runs on needs no test. */
    walk->readable_start =
        walk->registers.values[CT_STACK_POINTER] / CT_SMALLEST_PAGE * CT_SMALLEST_PAGE;
    walk->readable_end = walk->readable_start + CT_SMALLEST_PAGE;
}

/* walk is passed by address, so this frame stays in place while it is read. */
__attribute__((noinline)) void ct_unwind_here(struct ct_stack *stack)
{
    struct ct_walk walk;

    start_here(&walk);
    walk_stack(&walk, stack);
    ct_walk_remember_stack(&walk);
}

__attribute__((noinline, flatten)) void ct_unwind_visit(ct_frame_visitor *visit, void *data)
{
    struct ct_walk walk;
    enum progress progress;
    struct ct_frame frame;
    struct ct_trail trail;

    start_here(&walk);
    do {
        progress = pass_frame(&walk, &frame, &trail);
    } while (visit(&frame, data) && progress == HAS_CALLER);
    ct_walk_remember_stack(&walk);
}

unsigned ct_stack_frame_holding(const struct ct_stack *stack, unsigned first, const void *address)
{
    for (unsigned i = first; i < stack->count; i++) {
        uintptr_t bottom = i == 0 ? stack->bottom - RED_ZONE : stack->frames[i - 1].top;

        if ((uintptr_t)address >= bottom && (uintptr_t)address < stack->frames[i].top)
            return i;
    }
    return stack->count;
}
