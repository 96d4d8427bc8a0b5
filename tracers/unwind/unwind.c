/*
 * Walking a stack, frame by frame.
 *
 * For each address, function.c finds its entry in .eh_frame, rules.c runs that entry's instructions
 * to learn where the caller's registers are, and frame.c reads them from the stack. plt.c covers
 * the stubs that have no entry. A return address is looked up one byte back, in its call, since the
 * call may be the last instruction of its function; an address that a signal interrupted is looked
 * up as it is.
 *
 * This runs in a signal handler, on top of any code, the loader and malloc() included. So it
 * finds modules with _dl_find_object(), which takes no lock, and cache.c keeps rules without one.
 * Every walk ends: at a frame that says it is the outermost, or as cut, at one that makes no
 * progress or at the limit.
 */
#include "tracers/unwind/unwind.h"

#include "base/compiler.h"
#include "tracers/unwind/cache.h"
#include "tracers/unwind/frame.h"
#include "tracers/unwind/plt.h"

#include <dlfcn.h>

enum progress {
    HAS_CALLER,
    IS_OUTERMOST,
    IS_STUCK,
};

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

/* These rules read no register after the top, so they can work in place. */
CT_ALWAYS_INLINE enum progress
step_plainly(struct ct_walk *walk, const struct ct_plain_rules *plain, struct ct_frame *frame)
{
    uintptr_t *values = walk->registers.values;
    uintptr_t top = values[plain->top_register] + plain->top_offset;
    bool has_moved = top != values[CT_STACK_POINTER];

    frame->function = frame->pc - plain->function_offset;
    frame->top = top;
    if (plain->is_outermost)
        return IS_OUTERMOST;
    values[CT_STACK_POINTER] = top;
    for (unsigned i = 0; i < plain->saved_count; i++) {
        if (!ct_walk_read(walk, top + plain->saved_at[i] * sizeof top, &values[plain->saved[i]]))
            return IS_STUCK;
    }
    return arrive(walk, ct_plain_address(values[plain->return_register]), has_moved);
}

/* The one that a walk has looked up last. Code on this thread's stack stays loaded, so it does too.
 */
struct module {
    struct dl_find_object object;
    uint32_t stamp;
};

static __attribute__((noinline)) bool find_module(uintptr_t pc, struct module *module)
{
    if (pc >= (uintptr_t)module->object.dlfo_map_start &&
        pc < (uintptr_t)module->object.dlfo_map_end)
        return true;
    if (_dl_find_object((void *)pc, &module->object) != 0)
        return false;
    module->stamp = ct_module_stamp(&module->object);
    return true;
}

CT_ALWAYS_INLINE bool recall_rules(uintptr_t pc, struct module *module,
                                   struct ct_plain_rules *plain)
{
    return ct_plain_rules_find(pc, plain) &&
           (plain->stamp == CT_STAMP_LASTING ||
            (find_module(pc, module) && plain->stamp == module->stamp));
}

static __attribute__((noinline)) enum progress
step_anew(struct ct_walk *walk, struct module *module, struct ct_frame *frame, bool *is_interrupted)
{
    struct ct_function function;

    if (find_module(frame->pc, module) &&
        ct_function_find(module->object.dlfo_eh_frame, frame->pc, &function)) {
        frame->function = function.start;
        *is_interrupted = function.is_signal_frame;
        return step(walk, &function, module->stamp, frame);
    }
    if (!*is_interrupted || !ct_plt_step(walk))
        return IS_STUCK;
    frame->top = walk->registers.values[CT_STACK_POINTER];
    *is_interrupted = false;
    return HAS_CALLER;
}

/* Return whether it reached the outermost frame. */
CT_ALWAYS_INLINE bool walk_frames(struct ct_walk *walk, ct_frame_visitor *visit, void *data)
{
    struct module module = {0};
    bool is_interrupted = true; /* or else the pc is a return address, past the call */

    for (;;) {
        uintptr_t pc = walk->registers.pc - !is_interrupted;
        struct ct_frame frame = {pc, pc, walk->registers.values[CT_STACK_POINTER]};
        struct ct_plain_rules plain;
        enum progress progress;

        if (ct_likely(recall_rules(pc, &module, &plain))) {
            is_interrupted = false;
            progress = step_plainly(walk, &plain, &frame);
        } else {
            progress = step_anew(walk, &module, &frame, &is_interrupted);
        }
        if (!visit(&frame, data) || progress != HAS_CALLER)
            return progress == IS_OUTERMOST;
    }
}

static bool keep_frame(const struct ct_frame *frame, void *data)
{
    struct ct_stack *stack = data;

    stack->frames[stack->count++] = *frame;
    return stack->count < CT_MAX_FRAMES;
}

static __attribute__((flatten)) void walk_stack(struct ct_walk *walk, struct ct_stack *stack)
{
    stack->bottom = walk->registers.values[CT_STACK_POINTER];
    stack->count = 0;
    stack->is_cut = !walk_frames(walk, keep_frame, stack);
}

void ct_unwind_context(const ucontext_t *context, struct ct_stack *stack)
{
    struct ct_walk walk = {0};

    ct_registers_of(context, &walk.registers);
    walk_stack(&walk, stack);
}

/* walk is passed by address, so this frame stays in place while it is read. */
__attribute__((noinline)) void ct_unwind_here(struct ct_stack *stack)
{
    struct ct_walk walk = {0};

    ct_registers_here(&walk.registers);
    ct_walk_recall_stack(&walk);
    walk_stack(&walk, stack);
    ct_walk_remember_stack(&walk);
}

__attribute__((noinline, flatten)) void ct_unwind_visit(ct_frame_visitor *visit, void *data)
{
    struct ct_walk walk = {0};

    ct_registers_here(&walk.registers);
    ct_walk_recall_stack(&walk);
    walk_frames(&walk, visit, data);
    ct_walk_remember_stack(&walk);
}
