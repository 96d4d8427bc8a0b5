/* What the parts of the expressions' compiler share with each other and with the evaluator. */
#ifndef CT_EXPRESSION_PARTS_H
#define CT_EXPRESSION_PARTS_H

#include "base/expression.h"

enum {
    CT_MAX_NODES_OF_EXPRESSION = 128,
    CT_NO_NODE = UINT8_MAX,
};

enum ct_operation {
    CT_CONSTANT,
    CT_ARGUMENT, /* or the result, for the count of arguments */
    CT_ARGUMENT_ADDRESS,
    CT_MEMORY,
    CT_ERRNO,
    CT_FAILED,
    CT_DURATION,
    CT_THREAD,
    CT_TO_REAL,
    CT_NEGATE,
    CT_COMPLEMENT,
    CT_AND,
    CT_OR,
    CT_TEXT_EQUAL,
    CT_GLOB,

    /* Those with two numbers of one class. */
    CT_EQUAL,
    CT_UNEQUAL,
    CT_LESS,
    CT_AT_MOST,
    CT_GREATER,
    CT_AT_LEAST,
    CT_ADD,
    CT_SUBTRACT,
    CT_MULTIPLY,
    CT_DIVIDE,
    CT_REMAINDER,
    CT_BIT_AND,
    CT_BIT_OR,
    CT_BIT_XOR,
    CT_SHIFT_LEFT,
    CT_SHIFT_RIGHT,

    /* Those that give text. The right node, if any, is the length. */
    CT_LITERAL,
    CT_TEXT_AT,
    CT_SOCKET_ADDRESS_AT,
    CT_SYMBOL,
    CT_PATH,
    CT_CALLER,
    CT_THREAD_NAME,
};

enum ct_token_kind {
    CT_TOKEN_END,
    CT_TOKEN_NAME,
    CT_TOKEN_NUMBER,
    CT_TOKEN_TEXT,
    CT_TOKEN_MARK,
};

struct ct_token {
    enum ct_token_kind kind;
    struct ct_span span;
    struct ct_node constant; /* of a number */
    bool is_time;
};

/* A part of an expression: a value, or a place in memory that has not been read yet. */
struct ct_operand {
    unsigned node; /* of the value, or of the place's address */
    struct ct_detail type;
    struct ct_span span;
    bool is_place;
    uint32_t offset;
    uint8_t first_bit;
    uint8_t width;
    bool is_any;                   /* a name that only a site can give a type */
    bool is_time;                  /* a duration, or a constant with a unit of time */
    const struct calltap_arg *arg; /* that it is, or NULL */
};

/* After the first fault all goes on harmlessly, with node 0, until the parser sees the end. */
struct ct_compiler {
    struct ct_compilation *job;
    bool has_failed;
    struct ct_token token;
    const char *last_end; /* of the token before */
    unsigned depth;
    unsigned node_count;
    unsigned text_size;
    struct ct_node nodes[CT_MAX_NODES_OF_EXPRESSION];
    char texts[CT_MAX_EXPRESSION];
};

/* expression_tokens.c */

void ct_compiler_fail(struct ct_compiler *compiler, const char *place, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Move on to the next token. */
void ct_compiler_advance(struct ct_compiler *compiler);

/* Add the text of the token to the texts, and return its offset there. */
unsigned ct_compiler_keep_text(struct ct_compiler *compiler);

bool ct_span_is(struct ct_span span, const char *text);

/* expression_shortcut.c */

void ct_expression_find_shortcut(struct ct_expression *expression, enum ct_purpose purpose);

/* expression_operands.c */

struct ct_operand ct_operand_make(struct ct_compiler *compiler, struct ct_node node);
struct ct_operand ct_operand_named(struct ct_compiler *compiler, struct ct_span name);

/* As "*", "[index]" and "." do. */
struct ct_operand ct_operand_target(struct ct_compiler *compiler, struct ct_operand pointer,
                                    uint32_t index);
struct ct_operand ct_operand_field(struct ct_compiler *compiler, struct ct_operand whole,
                                   struct ct_span name);

/* These give values, never places. */
struct ct_operand ct_operand_value(struct ct_compiler *compiler, struct ct_operand operand);
struct ct_operand ct_operand_number(struct ct_compiler *compiler, struct ct_operand operand);
struct ct_operand ct_operand_text(struct ct_compiler *compiler, struct ct_operand operand);

/* Whether it reads better as text than as an address. */
bool ct_operand_shows_text(const struct ct_operand *operand);

static inline enum ct_class ct_operand_class(const struct ct_compiler *compiler,
                                             const struct ct_operand *operand)
{
    return compiler->nodes[operand->node].class;
}

#define CT_SPAN(span) (int)ct_span_length(span), (span).start

#endif
