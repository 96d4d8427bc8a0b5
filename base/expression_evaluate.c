/*
 * Evaluating a compiled expression. Memory is read through the kernel, and arithmetic wraps, so no
 * value can make it fault. Where a value cannot be had, it goes on with 0 and marks the whole.
 */
#include "base/calling/signature.h"
#include "base/compiler.h"
#include "base/expression_parts.h"
#include "base/file_name.h"
#include "base/safe_read.h"
#include "base/symbol.h"

#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

/* The registry's own tests have neither. */
#pragma weak calltap_call_caller
#pragma weak calltap_call_has_failed

#define ESCAPED_ZERO "\\x00"

enum {
    TEXT_SIZE = CT_MAX_EXPRESSION_TEXT + 1,
    SHIFT_MASK = 63,
};

union number {
    uint64_t bits;
    int64_t whole;
    double real;
};

static uint64_t evaluate_any(const struct ct_node *nodes, const struct ct_node *node,
                             struct ct_evaluation *evaluation);

static uint64_t unknown(struct ct_evaluation *evaluation)
{
    evaluation->is_unknown = true;
    return 0;
}

CT_ALWAYS_INLINE uint64_t load(const struct ct_node *node, const void *bytes)
{
    float narrow;

    /* With constant sizes, these are single loads. */
    if (node->size == sizeof(uint64_t) && node->width == 0)
        return ct_integer_at(bytes, sizeof(uint64_t), false, 0, 0);
    if (node->size == sizeof(int32_t) && node->width == 0 && node->class == CT_CLASS_SIGNED)
        return ct_integer_at(bytes, sizeof(int32_t), true, 0, 0);
    if (node->class != CT_CLASS_REAL)
        return ct_integer_at(bytes, node->size, node->class == CT_CLASS_SIGNED, node->first_bit,
                             node->width);
    memcpy(&narrow, bytes, sizeof narrow);
    return (union number){.real = narrow}.bits;
}

CT_ALWAYS_INLINE const void *address_of(const struct ct_node *node, calltap_call *call)
{
    return calltap_call_arg(call, node->left) ?: calltap_call_result(call);
}

/* Most nodes are of these two kinds, which then take no call. */
CT_ALWAYS_INLINE uint64_t evaluate(const struct ct_node *nodes, unsigned index,
                                   struct ct_evaluation *evaluation)
{
    const struct ct_node *node = &nodes[index];

    if (node->operation == CT_CONSTANT)
        return node->bits;
    if (node->operation != CT_ARGUMENT)
        return evaluate_any(nodes, node, evaluation);

    const void *address = address_of(node, evaluation->call);

    return address != NULL ? load(node, address) : unknown(evaluation);
}

/* In place, from the end. What finds no room is cut. */
static size_t escape_zeros(char *text, size_t length)
{
    const size_t added = strlen(ESCAPED_ZERO) - 1;
    size_t kept = 0;
    size_t escaped = 0;

    for (; kept < length && escaped + added + 1 < TEXT_SIZE - strlen("..."); kept++)
        escaped += text[kept] == '\0' ? added + 1 : 1;

    size_t whole = stpcpy(text + escaped, kept < length ? "..." : "") - text;

    while (kept-- > 0) {
        escaped -= text[kept] == '\0' ? added + 1 : 1;
        if (text[kept] == '\0')
            memcpy(text + escaped, ESCAPED_ZERO, added + 1);
        else
            text[escaped] = text[kept];
    }
    return whole;
}

/* A buffer with a length may hold zeros. Its only one, if that comes last, just ends a text. */
static size_t read_text(uintptr_t address, uint64_t limit, bool is_buffer, char *text,
                        struct ct_evaluation *evaluation)
{
    size_t wanted = limit < TEXT_SIZE ? limit : TEXT_SIZE;
    size_t size = wanted == 0 ? 0 : ct_safe_read(text, (void *)address, wanted);
    size_t length = strnlen(text, size);

    evaluation->is_unknown |= size == 0 && wanted > 0;
    if (is_buffer && length + 1 < size)
        return escape_zeros(text, size);
    if (length == TEXT_SIZE)
        return stpcpy(text + TEXT_SIZE - sizeof "...", "...") - text;
    text[length] = '\0';
    return length;
}

static size_t evaluate_text(const struct ct_node *nodes, unsigned index,
                            struct ct_evaluation *evaluation, char *text)
{
    const struct ct_node *node = &nodes[index];

    if (node->operation == CT_LITERAL)
        return stpcpy(text, (const char *)nodes + node->bits) - text;
    if (node->operation == CT_CALLER)
        return ct_symbol_name((uintptr_t)(calltap_call_caller(evaluation->call) ?: (void *)1) - 1,
                              text, TEXT_SIZE);
    if (node->operation == CT_THREAD_NAME)
        return prctl(PR_GET_NAME, text) == 0 ? strlen(text) : (size_t)(*text = '\0');

    uint64_t value = evaluate(nodes, node->left, evaluation);

    if (node->operation == CT_SYMBOL)
        return ct_symbol_name(value, text, TEXT_SIZE);
    if (node->operation == CT_PATH)
        return ct_descriptor_name((int)value, CT_END_UNKNOWN, text, TEXT_SIZE);
    if (node->operation == CT_SOCKET_ADDRESS_AT)
        return ct_socket_address_name(value + node->bits, SIZE_MAX, text, TEXT_SIZE)
                   ?: unknown(evaluation);

    /* A negative length stands for text that ends in a zero; but a negative result for a failure.
     */
    uint64_t limit = node->right != CT_NO_NODE ? evaluate(nodes, node->right, evaluation) : node->size ?: UINT64_MAX;
    bool has_failed = node->right != CT_NO_NODE && (int64_t)limit < 0 &&
                      calltap_call_arg(evaluation->call, nodes[node->right].left) == NULL;

    if (value == 0 && node->bits == 0 && node->size == 0 && !evaluation->is_unknown) {
        evaluation->is_null = true;
        return stpcpy(text, "NULL") - text;
    }
    return read_text(value + node->bits, has_failed ? 0 : limit,
                     node->right != CT_NO_NODE && (int64_t)limit >= 0, text, evaluation);
}

/* Apart, so that only texts take this much stack. */
static __attribute__((noinline)) bool is_other_text(const struct ct_node *nodes, unsigned index,
                                                    struct ct_evaluation *evaluation,
                                                    const char *text)
{
    char other[TEXT_SIZE];

    evaluate_text(nodes, index, evaluation, other);
    return strcmp(text, other) == 0;
}

static __attribute__((noinline)) bool
matches(const struct ct_node *nodes, const struct ct_node *node, struct ct_evaluation *evaluation)
{
    const struct ct_node *right = &nodes[node->right];
    char text[TEXT_SIZE];

    evaluation->is_null = false;
    evaluate_text(nodes, node->left, evaluation, text);
    if (evaluation->is_null && right->operation == CT_LITERAL)
        return false;
    if (right->operation != CT_LITERAL)
        return is_other_text(nodes, node->right, evaluation, text);
    if (node->operation == CT_TEXT_EQUAL)
        return strcmp(text, (const char *)nodes + right->bits) == 0;
    return ct_glob_matches((const char *)nodes + right->bits, text);
}

__attribute__((noinline)) bool ct_call_has_failed(calltap_call *call)
{
    const struct calltap_arg *arg = calltap_site_result(calltap_call_site(call));
    const void *result = calltap_call_result(call);

    if (result == NULL || arg->size > sizeof(uint64_t))
        return calltap_call_outcome(call) == CALLTAP_OUTCOME_UNWOUND;
    if (arg->hints.failure != CALLTAP_FAILURE_UNKNOWN)
        return calltap_call_has_failed(call);
    if (arg->hints.failure_value == CT_RESULT_TELLS_NOTHING)
        return false;

    int64_t value = (int64_t)ct_integer_at(result, arg->size, true, 0, 0);

    if (ct_has_successes(&arg->hints))
        return !ct_is_among_successes(
            &arg->hints,
            (int64_t)ct_integer_at(result, arg->size, arg->type == CALLTAP_TYPE_SIGNED, 0, 0));
    if (arg->type == CALLTAP_TYPE_POINTER || arg->type == CALLTAP_TYPE_STRING ||
        arg->type == CALLTAP_TYPE_BOOL)
        return value == 0 || (value == -1 && arg->type != CALLTAP_TYPE_BOOL);
    if (strcmp(arg->type_name, CT_REGISTER_TYPE) == 0)
        return value == -1 || value == UINT32_MAX;
    return arg->type == CALLTAP_TYPE_SIGNED && value < 0;
}

/* 0 unless it tells why this call failed: what an earlier one left there would mislead. */
static int errno_of(calltap_call *call)
{
    const struct calltap_arg *result = calltap_site_result(calltap_call_site(call));

    if (calltap_call_result(call) == NULL ||
        (ct_defines_failure(&result->hints) && !result->hints.sets_errno))
        return 0;
    return ct_call_has_failed(call) ? *calltap_call_errno(call) : 0;
}

/* A comparison keeps its operands' class in its size. */
CT_ALWAYS_INLINE bool compare(const struct ct_node *node, union number left, union number right)
{
    bool is_equal = node->size == CT_CLASS_REAL ? left.real == right.real : left.bits == right.bits;
    bool is_less = node->size == CT_CLASS_SIGNED     ? left.whole < right.whole
                   : node->size == CT_CLASS_UNSIGNED ? left.bits < right.bits
                                                     : left.real < right.real;
    bool is_greater = node->size == CT_CLASS_REAL ? left.real > right.real : !is_less && !is_equal;

    switch (node->operation) {
    case CT_EQUAL:
        return is_equal;
    case CT_UNEQUAL:
        return !is_equal;
    case CT_LESS:
        return is_less;
    case CT_AT_MOST:
        return is_less || is_equal;
    case CT_GREATER:
        return is_greater;
    default:
        return is_greater || is_equal;
    }
}

static uint64_t divide(const struct ct_node *node, union number left, union number right,
                       struct ct_evaluation *evaluation)
{
    bool is_quotient = node->operation == CT_DIVIDE;

    if (right.bits == 0)
        return unknown(evaluation);
    if (node->class == CT_CLASS_UNSIGNED)
        return is_quotient ? left.bits / right.bits : left.bits % right.bits;

    /* The processor traps for the least number. */
    if (right.whole == -1)
        return is_quotient ? -left.bits : 0;
    return is_quotient ? left.whole / right.whole : left.whole % right.whole;
}

static double calculate_real(enum ct_operation operation, double left, double right,
                             struct ct_evaluation *evaluation)
{
    if (operation == CT_DIVIDE)
        return right == 0 ? (double)unknown(evaluation) : left / right;
    return operation == CT_ADD        ? left + right
           : operation == CT_SUBTRACT ? left - right
                                      : left * right;
}

static uint64_t calculate(const struct ct_node *node, union number left, union number right,
                          struct ct_evaluation *evaluation)
{
    if (node->class == CT_CLASS_REAL)
        return (union number){
            .real = calculate_real(node->operation, left.real, right.real, evaluation)}
            .bits;
    switch (node->operation) {
    case CT_ADD:
        return left.bits + right.bits;
    case CT_SUBTRACT:
        return left.bits - right.bits;
    case CT_MULTIPLY:
        return left.bits * right.bits;
    case CT_BIT_AND:
        return left.bits & right.bits;
    case CT_BIT_OR:
        return left.bits | right.bits;
    case CT_BIT_XOR:
        return left.bits ^ right.bits;
    case CT_SHIFT_LEFT:
        return left.bits << (right.bits & SHIFT_MASK);
    case CT_SHIFT_RIGHT:
        return node->class == CT_CLASS_SIGNED ? (uint64_t)(left.whole >> (right.bits & SHIFT_MASK))
                                              : left.bits >> (right.bits & SHIFT_MASK);
    default:
        return divide(node, left, right, evaluation);
    }
}

static uint64_t apply_unary(const struct ct_node *nodes, const struct ct_node *node,
                            struct ct_evaluation *evaluation)
{
    union number operand = {evaluate(nodes, node->left, evaluation)};
    uint64_t word = 0;

    if (node->operation == CT_MEMORY)
        return !evaluation->is_unknown && ct_safe_read(&word, (void *)(operand.bits + node->bits),
                                                       node->size) == node->size
                   ? load(node, &word)
                   : unknown(evaluation);
    if (node->operation == CT_TO_REAL)
        return (union number){.real = nodes[node->left].class == CT_CLASS_SIGNED
                                          ? (double)operand.whole
                                          : (double)operand.bits}
            .bits;
    if (node->class == CT_CLASS_REAL)
        return (union number){.real = -operand.real}.bits;
    return node->operation == CT_NEGATE ? -operand.bits : ~operand.bits;
}

/* What is unknown on one side does not matter where the other decides. */
static bool apply_logic(const struct ct_node *nodes, const struct ct_node *node,
                        struct ct_evaluation *evaluation)
{
    bool decisive = node->operation == CT_OR;
    bool was_unknown = evaluation->is_unknown;
    bool is_any_unknown = false;

    for (unsigned side = 0; side < 2; side++) {
        evaluation->is_unknown = false;
        if ((evaluate(nodes, side == 0 ? node->left : node->right, evaluation) != 0) == decisive &&
            !evaluation->is_unknown) {
            evaluation->is_unknown = was_unknown;
            return decisive;
        }
        is_any_unknown |= evaluation->is_unknown;
    }
    evaluation->is_unknown = was_unknown || is_any_unknown;
    return !decisive;
}

static uint64_t evaluate_any(const struct ct_node *nodes, const struct ct_node *node,
                             struct ct_evaluation *evaluation)
{
    if (node->operation >= CT_EQUAL) {
        union number left = {evaluate(nodes, node->left, evaluation)};
        union number right = {evaluate(nodes, node->right, evaluation)};

        return node->operation <= CT_AT_LEAST ? compare(node, left, right)
                                              : calculate(node, left, right, evaluation);
    }
    switch (node->operation) {
    case CT_ARGUMENT_ADDRESS:
        return (uintptr_t)address_of(node, evaluation->call) ?: unknown(evaluation);
    case CT_ERRNO:
        return errno_of(evaluation->call);
    case CT_FAILED:
        return ct_call_has_failed(evaluation->call);
    case CT_DURATION:
        return evaluation->duration_ns;
    case CT_THREAD:
        return gettid();
    case CT_AND:
    case CT_OR:
        return apply_logic(nodes, node, evaluation);
    case CT_TEXT_EQUAL:
    case CT_GLOB:
        return matches(nodes, node, evaluation);
    default:
        return apply_unary(nodes, node, evaluation);
    }
}

uint64_t ct_evaluate(const struct ct_expression *expression, struct ct_evaluation *evaluation)
{
    return evaluate(expression->nodes, expression->root, evaluation);
}

size_t ct_evaluate_text(const struct ct_expression *expression, struct ct_evaluation *evaluation,
                        char text[TEXT_SIZE])
{
    return evaluate_text(expression->nodes, expression->root, evaluation, text);
}
