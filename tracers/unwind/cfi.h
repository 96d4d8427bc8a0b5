/* The rules that lead from a frame to its caller's, from a module's .eh_frame. */
#ifndef CT_CFI_H
#define CT_CFI_H

#include "tracers/unwind/bytes.h"
#include "tracers/unwind/registers.h"

/* What the entries of a function and of its group say, before their instructions are run. */
struct ct_function {
    uintptr_t start;
    uint64_t code_factor;
    int64_t data_factor;
    unsigned return_register;
    bool is_signal_frame;
    ct_cursor common_instructions;
    ct_cursor common_end;
    ct_cursor instructions;
    ct_cursor end;
};

/* @index is the module's .eh_frame_hdr. */
bool ct_function_find(ct_cursor index, uintptr_t pc, struct ct_function *function);

enum ct_rule_kind {
    CT_RULE_SAME,
    CT_RULE_UNDEFINED,
    CT_RULE_AT_OFFSET, /* from the frame's top, which DWARF calls the CFA */
    CT_RULE_OFFSET,
    CT_RULE_REGISTER,
    CT_RULE_AT_EXPRESSION, /* the value is its distance from the function's instructions */
    CT_RULE_EXPRESSION,
};

struct ct_rule {
    int32_t value;
    enum ct_rule_kind kind;
};

struct ct_rules {
    struct ct_rule top; /* an offset from top_register, or an expression */
    unsigned top_register;
    struct ct_rule registers[CT_REGISTERS];
};

bool ct_rules_at(const struct ct_function *function, uintptr_t pc, struct ct_rules *rules);

#endif
