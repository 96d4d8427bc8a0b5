/*
 * Parsing an expression, by precedence climbing, straight into nodes.
 *
 * Each node has a class from here on, so the evaluator tests no type. Without a site, a name that
 * only a site can explain passes for anything; that checks an option before any site exists.
 */
#include "base/expression_parts.h"

#include <string.h>

enum {
    DEEPEST = 16,
    LARGEST_INDEX = 65535,
};

static const struct infix {
    const char *mark;
    int precedence;
    enum ct_operation operation;
} operators[] = {
    {"||", 1, CT_OR},       {"&&", 2, CT_AND},        {"|", 3, CT_BIT_OR},
    {"^", 4, CT_BIT_XOR},   {"&", 5, CT_BIT_AND},     {"==", 6, CT_EQUAL},
    {"!=", 6, CT_UNEQUAL},  {"~", 6, CT_GLOB},        {"!~", 6, CT_GLOB},
    {"<", 7, CT_LESS},      {"<=", 7, CT_AT_MOST},    {">", 7, CT_GREATER},
    {">=", 7, CT_AT_LEAST}, {"<<", 8, CT_SHIFT_LEFT}, {">>", 8, CT_SHIFT_RIGHT},
    {"+", 9, CT_ADD},       {"-", 9, CT_SUBTRACT},    {"*", 10, CT_MULTIPLY},
    {"/", 10, CT_DIVIDE},   {"%", 10, CT_REMAINDER},
};

static struct ct_operand parse(struct ct_compiler *compiler, int precedence);

static bool accept_mark(struct ct_compiler *compiler, const char *mark)
{
    bool is_there = compiler->token.kind == CT_TOKEN_MARK && ct_span_is(compiler->token.span, mark);

    if (is_there)
        ct_compiler_advance(compiler);
    return is_there;
}

static void expect_mark(struct ct_compiler *compiler, const char *mark)
{
    if (!accept_mark(compiler, mark))
        ct_compiler_fail(compiler, compiler->token.span.start, "a '%s' is missing here", mark);
}

static struct ct_operand spanning(const struct ct_compiler *compiler, struct ct_operand operand,
                                  const char *start)
{
    operand.span = (struct ct_span){start, compiler->last_end > start ? compiler->last_end : start};
    return operand;
}

static struct ct_operand make_test(struct ct_compiler *compiler, enum ct_operation operation,
                                   unsigned left, unsigned right)
{
    struct ct_operand test =
        ct_operand_make(compiler, (struct ct_node){operation, .left = left, .right = right});

    test.type.kind = CT_DETAIL_BOOL;
    return test;
}

static struct ct_operand compare_with_zero(struct ct_compiler *compiler,
                                           enum ct_operation operation, struct ct_operand operand)
{
    operand = ct_operand_number(compiler, operand);
    return make_test(
        compiler, operation, operand.node,
        ct_operand_make(compiler, (struct ct_node){.operation = CT_CONSTANT,
                                                   ct_operand_class(compiler, &operand)})
            .node);
}

/* A number that is 0 if it is false. */
static struct ct_operand truth_of(struct ct_compiler *compiler, struct ct_operand operand)
{
    operand = ct_operand_number(compiler, operand);
    return ct_operand_class(compiler, &operand) == CT_CLASS_REAL
               ? compare_with_zero(compiler, CT_UNEQUAL, operand)
               : operand;
}

static struct ct_operand parse_function(struct ct_compiler *compiler, struct ct_span name)
{
    if (!ct_span_is(name, "path"))
        ct_compiler_fail(compiler, name.start,
                         "there is no function '%.*s'; the only one is path(fd)", CT_SPAN(name));

    struct ct_operand fd = ct_operand_number(compiler, parse(compiler, 0));

    if (!ct_detail_is_integer(&fd.type))
        ct_compiler_fail(compiler, fd.span.start, "'%.*s' is no descriptor", CT_SPAN(fd.span));
    expect_mark(compiler, ")");
    compiler->job->traits |= CT_TRAIT_FLEETING;
    return ct_operand_make(
        compiler, (struct ct_node){.operation = CT_PATH, CT_CLASS_TEXT, fd.node, CT_NO_NODE});
}

static struct ct_operand parse_primary(struct ct_compiler *compiler)
{
    struct ct_token token = compiler->token;
    struct ct_operand operand;

    if (accept_mark(compiler, "(")) {
        operand = parse(compiler, 0);
        expect_mark(compiler, ")");
        return operand;
    }
    if (token.kind == CT_TOKEN_NAME) {
        ct_compiler_advance(compiler);
        return accept_mark(compiler, "(") ? parse_function(compiler, token.span)
                                          : ct_operand_named(compiler, token.span);
    }
    if (token.kind == CT_TOKEN_TEXT)
        token.constant =
            (struct ct_node){CT_LITERAL, CT_CLASS_TEXT, .bits = ct_compiler_keep_text(compiler)};
    else if (token.kind != CT_TOKEN_NUMBER)
        ct_compiler_fail(compiler, token.span.start,
                         "a value is missing here; a text or a glob needs quotes, as in \"*.c\"");
    operand = ct_operand_make(compiler, token.constant);
    operand.is_time = token.is_time;
    ct_compiler_advance(compiler);
    return operand;
}

static struct ct_operand parse_index(struct ct_compiler *compiler, struct ct_operand pointer)
{
    struct ct_token index = compiler->token;

    if (index.kind != CT_TOKEN_NUMBER || index.constant.bits > LARGEST_INDEX)
        ct_compiler_fail(compiler, index.span.start, "an index is a number from 0 to %d",
                         LARGEST_INDEX);
    ct_compiler_advance(compiler);
    expect_mark(compiler, "]");
    return ct_operand_target(compiler, pointer, index.constant.bits);
}

static struct ct_operand parse_postfix(struct ct_compiler *compiler)
{
    const char *start = compiler->token.span.start;
    struct ct_operand operand = parse_primary(compiler);

    for (;;) {
        operand = spanning(compiler, operand, start);
        if (accept_mark(compiler, "[")) {
            operand = parse_index(compiler, operand);
            continue;
        }
        if (!accept_mark(compiler, "->") && !accept_mark(compiler, "."))
            return operand;
        if (compiler->token.kind != CT_TOKEN_NAME)
            ct_compiler_fail(compiler, compiler->token.span.start,
                             "the name of a field is missing here");
        operand = ct_operand_field(compiler, operand, compiler->token.span);
        ct_compiler_advance(compiler);
    }
}

static void need_integer(struct ct_compiler *compiler, const struct ct_operand *operand)
{
    if (ct_operand_class(compiler, operand) == CT_CLASS_REAL)
        ct_compiler_fail(compiler, operand->span.start, "'%.*s' is no integer",
                         CT_SPAN(operand->span));
}

static struct ct_operand apply_prefix(struct ct_compiler *compiler, char mark,
                                      struct ct_operand operand)
{
    if (mark == '*')
        return ct_operand_target(compiler, operand, 0);
    if (mark == '!')
        return compare_with_zero(compiler, CT_EQUAL, operand);
    operand = ct_operand_number(compiler, operand);
    if (mark == '~')
        need_integer(compiler, &operand);

    struct ct_node *node = &compiler->nodes[operand.node];
    enum ct_class class =
        node->class == CT_CLASS_UNSIGNED && mark == '-' ? CT_CLASS_SIGNED : node->class;

    if (mark == '+' || (node->operation == CT_CONSTANT && class == CT_CLASS_SIGNED)) {
        node->bits = mark == '-' ? -node->bits : mark == '~' ? ~node->bits : node->bits;
        return operand;
    }
    return ct_operand_make(
        compiler, (struct ct_node){
                      .operation = mark == '-' ? CT_NEGATE : CT_COMPLEMENT, class, operand.node});
}

static struct ct_operand parse_unary(struct ct_compiler *compiler)
{
    struct ct_span mark = compiler->token.span;

    if (++compiler->depth > DEEPEST)
        ct_compiler_fail(compiler, mark.start, "an expression nests at most %d deep", DEEPEST);

    bool has_prefix = compiler->token.kind == CT_TOKEN_MARK && ct_span_length(mark) == 1 &&
                      strchr("*!-+~", *mark.start) != NULL;

    if (has_prefix)
        ct_compiler_advance(compiler);

    struct ct_operand operand = has_prefix
                                    ? apply_prefix(compiler, *mark.start, parse_unary(compiler))
                                    : parse_postfix(compiler);

    compiler->depth--;
    return spanning(compiler, operand, mark.start);
}

static struct ct_operand compare_texts(struct ct_compiler *compiler, const struct infix *infix,
                                       struct ct_operand left, struct ct_operand right)
{
    unsigned text = ct_operand_text(compiler, left).node;
    unsigned other = ct_operand_text(compiler, right).node;
    struct ct_operand test =
        make_test(compiler, infix->operation == CT_GLOB ? CT_GLOB : CT_TEXT_EQUAL, text, other);

    if (infix->operation == CT_GLOB && compiler->nodes[other].operation != CT_LITERAL)
        ct_compiler_fail(compiler, right.span.start, "a glob is a text in quotes, as in \"*.c\"");
    return *infix->mark == '!' ? compare_with_zero(compiler, CT_EQUAL, test) : test;
}

/* Beside a single byte, 'x' is the number that it is in C. */
static void take_as_character(struct ct_compiler *compiler, const struct ct_operand *literal,
                              const struct ct_operand *other)
{
    struct ct_node *node = &compiler->nodes[literal->node];

    if (node->operation == CT_LITERAL && *literal->span.start == '\'' &&
        strlen(compiler->texts + node->bits) == 1 && ct_detail_is_integer(&other->type) &&
        other->type.size <= sizeof(int))
        *node = (struct ct_node){CT_CONSTANT, .bits = (unsigned char)compiler->texts[node->bits]};
}

static void need_unit(struct ct_compiler *compiler, const struct ct_operand *number,
                      const struct ct_operand *other)
{
    const struct ct_node *node = &compiler->nodes[number->node];

    if (compiler->nodes[other->node].operation == CT_DURATION && node->operation == CT_CONSTANT &&
        node->bits != 0 && !number->is_time)
        ct_compiler_fail(compiler, number->span.start,
                         "a time needs a unit: ns, us, ms, s, min or h");
}

/* As in C, but an unsigned number that fits is taken as signed, so that "len > -1" holds. */
static enum ct_class common_class(const struct ct_compiler *compiler, const struct ct_operand *left,
                                  const struct ct_operand *right)
{
    enum ct_class class = CT_CLASS_SIGNED;

    for (const struct ct_operand *each = left; each != NULL; each = each == left ? right : NULL) {
        enum ct_class own = ct_operand_class(compiler, each);

        if (own > class && (own == CT_CLASS_REAL || each->type.size == sizeof(uint64_t)))
            class = own;
    }
    return class;
}

static unsigned converted(struct ct_compiler *compiler, const struct ct_operand *operand,
                          enum ct_class class)
{
    if (class != CT_CLASS_REAL || ct_operand_class(compiler, operand) == CT_CLASS_REAL)
        return operand->node;
    return ct_operand_make(compiler,
                           (struct ct_node){.operation = CT_TO_REAL, CT_CLASS_REAL, operand->node})
        .node;
}

static struct ct_operand calculate(struct ct_compiler *compiler, enum ct_operation operation,
                                   struct ct_operand left, struct ct_operand right)
{
    left = ct_operand_number(compiler, left);
    right = ct_operand_number(compiler, right);
    if (operation >= CT_REMAINDER) {
        need_integer(compiler, &left);
        need_integer(compiler, &right);
    }
    if (operation <= CT_AT_LEAST) {
        need_unit(compiler, &left, &right);
        need_unit(compiler, &right, &left);
    }

    enum ct_class class = common_class(compiler, &left, &right);
    unsigned first = converted(compiler, &left, class);
    struct ct_node node = {operation, class, first, converted(compiler, &right, class),
                           .size = class};

    if (operation <= CT_AT_LEAST)
        node.class = CT_CLASS_SIGNED;

    struct ct_operand result = ct_operand_make(compiler, node);

    if (operation <= CT_AT_LEAST)
        result.type.kind = CT_DETAIL_BOOL;
    else if (operation == CT_BIT_AND && ct_detail_is_integer(&left.type) &&
             left.type.size >= sizeof(int))
        result.type = left.type;
    return result;
}

static struct ct_operand apply(struct ct_compiler *compiler, const struct infix *infix,
                               struct ct_operand left, struct ct_operand right)
{
    enum ct_operation operation = infix->operation;

    left = ct_operand_value(compiler, left);
    right = ct_operand_value(compiler, right);
    take_as_character(compiler, &right, &left);
    take_as_character(compiler, &left, &right);

    bool has_text = ct_operand_class(compiler, &left) == CT_CLASS_TEXT ||
                    ct_operand_class(compiler, &right) == CT_CLASS_TEXT;

    if (operation == CT_AND || operation == CT_OR) {
        unsigned first = truth_of(compiler, left).node;

        return make_test(compiler, operation, first, truth_of(compiler, right).node);
    }
    if (operation == CT_GLOB || (has_text && (operation == CT_EQUAL || operation == CT_UNEQUAL)))
        return compare_texts(compiler, infix, left, right);
    if (has_text && compiler->job->site == NULL && (left.is_any || right.is_any))
        return left.is_any ? left : right;
    return calculate(compiler, operation, left, right);
}

static const struct infix *next_operator(const struct ct_compiler *compiler)
{
    for (size_t i = 0;
         compiler->token.kind == CT_TOKEN_MARK && i < sizeof operators / sizeof *operators; i++) {
        if (ct_span_is(compiler->token.span, operators[i].mark))
            return &operators[i];
    }
    return NULL;
}

/* All that binds tighter than @precedence. */
static struct ct_operand parse(struct ct_compiler *compiler, int precedence)
{
    const char *start = compiler->token.span.start;
    struct ct_operand left = parse_unary(compiler);

    for (const struct infix *infix;
         (infix = next_operator(compiler)) != NULL && infix->precedence > precedence;) {
        ct_compiler_advance(compiler);
        left = spanning(compiler, apply(compiler, infix, left, parse(compiler, infix->precedence)),
                        start);
    }
    return left;
}

static struct ct_operand parse_whole(struct ct_compiler *compiler)
{
    struct ct_compilation *job = compiler->job;

    if (ct_span_length(job->text) > CT_MAX_EXPRESSION)
        ct_compiler_fail(compiler, job->text.start, "an expression has at most %d bytes",
                         CT_MAX_EXPRESSION);
    ct_compiler_advance(compiler);

    struct ct_operand root = ct_operand_value(compiler, parse(compiler, 0));

    if (compiler->token.kind != CT_TOKEN_END)
        ct_compiler_fail(compiler, compiler->token.span.start,
                         "an operator such as && is missing before '%.*s'",
                         CT_SPAN(compiler->token.span));
    if (job->purpose == CT_PURPOSE_NUMBER && ct_detail_is_pointer(&root.type))
        ct_compiler_fail(compiler, root.span.start,
                         "'%.*s' is a pointer, and a number is needed here", CT_SPAN(root.span));
    if (job->purpose == CT_PURPOSE_KEY)
        return ct_operand_shows_text(&root) ? ct_operand_text(compiler, root) : root;
    return job->purpose == CT_PURPOSE_CONDITION ? truth_of(compiler, root)
                                                : ct_operand_number(compiler, root);
}

bool ct_expression_compile(struct ct_compilation *job)
{
    struct ct_compiler compiler = {job, .token.span = {job->text.start, job->text.start},
                                   .last_end = job->text.start};

    job->traits = 0;
    job->expression = NULL;
    job->fault.lacks_name = false;

    struct ct_operand root = parse_whole(&compiler);
    size_t nodes_size = compiler.node_count * sizeof *compiler.nodes;

    if (compiler.has_failed || job->allocate == NULL)
        return !compiler.has_failed;
    job->expression =
        job->allocate(job->context, sizeof *job->expression + nodes_size + compiler.text_size);
    if (job->expression == NULL)
        return true;
    for (unsigned i = 0; i < compiler.node_count; i++)
        compiler.nodes[i].bits += compiler.nodes[i].operation == CT_LITERAL ? nodes_size : 0;
    *job->expression = (struct ct_expression){.class = ct_operand_class(&compiler, &root),
                                              .traits = job->traits,
                                              .type = root.type,
                                              .root = root.node};
    memcpy(mempcpy(job->expression->nodes, compiler.nodes, nodes_size), compiler.texts,
           compiler.text_size);
    ct_expression_find_shortcut(job->expression, job->purpose);
    return true;
}
