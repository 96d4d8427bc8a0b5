/* What the names in an expression mean at one site, and how a place becomes a number or a text. */
#include "base/calling/signature.h"
#include "base/expression_parts.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ERRNO_LIMIT = 256,
    LIST_SIZE = 400,
};

struct ct_operand ct_operand_make(struct ct_compiler *compiler, struct ct_node node)
{
    static const enum ct_detail_kind kinds[] = {CT_DETAIL_SIGNED, CT_DETAIL_UNSIGNED,
                                                CT_DETAIL_FLOAT, CT_DETAIL_UNKNOWN};
    struct ct_operand operand = {.type = {kinds[node.class], sizeof(uint64_t)},
                                 .span = compiler->token.span};

    if (compiler->node_count == CT_MAX_NODES_OF_EXPRESSION)
        ct_compiler_fail(compiler, compiler->token.span.start, "an expression has at most %d parts",
                         CT_MAX_NODES_OF_EXPRESSION);
    if (compiler->has_failed)
        return operand;
    operand.node = compiler->node_count++;
    compiler->nodes[operand.node] = node;
    return operand;
}

static struct ct_operand make_typed(struct ct_compiler *compiler, struct ct_node node,
                                    struct ct_detail type)
{
    node.class = type.kind == CT_DETAIL_FLOAT ? CT_CLASS_REAL
                 : type.kind == CT_DETAIL_SIGNED || type.kind == CT_DETAIL_ERRNO
                     ? CT_CLASS_SIGNED
                     : CT_CLASS_UNSIGNED;
    node.size = type.size;

    struct ct_operand operand = ct_operand_make(compiler, node);

    operand.type = type;
    return operand;
}

static struct ct_operand make_any(struct ct_compiler *compiler)
{
    struct ct_operand operand = ct_operand_make(compiler, (struct ct_node){CT_CONSTANT});

    operand.is_any = true;
    return operand;
}

/* The count of arguments stands for the result. */
static const struct calltap_arg *value_of(const calltap_site *site, unsigned index)
{
    return index == calltap_site_arg_count(site) ? calltap_site_result(site)
                                                 : calltap_site_arg(site, index);
}

static struct ct_operand make_argument(struct ct_compiler *compiler, unsigned index)
{
    const calltap_site *site = compiler->job->site;
    const struct calltap_arg *arg = value_of(site, index);
    struct ct_detail type = ct_detail_of(arg);
    bool is_place = !ct_detail_is_integer(&type) && !ct_detail_is_pointer(&type) &&
                    type.kind != CT_DETAIL_FLOAT;
    struct ct_operand operand = make_typed(
        compiler, (struct ct_node){is_place ? CT_ARGUMENT_ADDRESS : CT_ARGUMENT, .left = index},
        type);

    compiler->job->traits |= arg == calltap_site_result(site) ? CT_TRAIT_LATE : 0;
    operand.is_place = is_place;
    operand.arg = arg;
    return operand;
}

static bool find_argument(const calltap_site *site, struct ct_span name, unsigned *index)
{
    char numbered[sizeof "arg4294967295"];

    for (*index = 0; *index < calltap_site_arg_count(site); ++*index) {
        if (ct_span_is(name, calltap_site_arg(site, *index)->name))
            return true;
    }
    for (*index = 0; *index < calltap_site_arg_count(site); ++*index) {
        snprintf(numbered, sizeof numbered, "arg%u", *index + 1);
        if (ct_span_is(name, numbered))
            return true;
    }
    return false;
}

static bool find_standard_constant(struct ct_span name, int64_t *value)
{
    static const char others[] = "0=NULL 0=false 1=true 11=EWOULDBLOCK 95=ENOTSUP ";
    struct ct_span signal = {name.start + strlen("SIG"), name.end};

    _Static_assert(EWOULDBLOCK == 11 && ENOTSUP == 95,
                   "as on every processor that calltap runs on");
    for (int number = 1; number < ERRNO_LIMIT; number++) {
        *value = number;
        if (ct_span_is(name, strerrorname_np(number) ?: "") ||
            (signal.start < name.end && strncmp(name.start, "SIG", strlen("SIG")) == 0 &&
             ct_span_is(signal, sigabbrev_np(number) ?: "")))
            return true;
    }
    return ct_name_find(others, name, value);
}

static bool find_constant(const calltap_site *site, struct ct_span name, int64_t *value)
{
    for (unsigned i = 0; site != NULL && value_of(site, i) != NULL; i++) {
        const struct calltap_hints *hints = &value_of(site, i)->hints;

        if (ct_name_find(hints->enumerators, name, value) ||
            ct_name_find(hints->details, name, value))
            return true;
    }
    return find_standard_constant(name, value);
}

static struct ct_operand lack(struct ct_compiler *compiler, struct ct_span name,
                              const char *message)
{
    compiler->job->fault.lacks_name |= !compiler->has_failed;
    ct_compiler_fail(compiler, name.start, "%s '%.*s'", message, CT_SPAN(name));
    return make_any(compiler);
}

static struct ct_operand make_ending(struct ct_compiler *compiler, struct ct_span name,
                                     enum ct_operation operation, enum ct_detail_kind kind)
{
    const calltap_site *site = compiler->job->site;

    if (site != NULL && calltap_site_kind(site) != CALLTAP_KIND_FUNCTION &&
        (operation != CT_DURATION || calltap_site_kind(site) != CALLTAP_KIND_SCOPE))
        return lack(compiler, name, "no site that is selected has an end with");

    struct ct_operand operand = make_typed(compiler, (struct ct_node){.operation = operation},
                                           (struct ct_detail){.kind = kind, sizeof(uint64_t)});

    operand.is_time = operation == CT_DURATION;
    compiler->job->traits |= CT_TRAIT_LATE | (operand.is_time ? CT_TRAIT_TIMED : 0);
    return operand;
}

/* As in C, a parameter hides what is outside; but not the three words that tell how a call ended.
 */
struct ct_operand ct_operand_named(struct ct_compiler *compiler, struct ct_span name)
{
    const calltap_site *site = compiler->job->site;
    unsigned index;
    int64_t value;

    if (ct_span_is(name, "errno"))
        return make_ending(compiler, name, CT_ERRNO, CT_DETAIL_ERRNO);
    if (ct_span_is(name, "failed"))
        return make_ending(compiler, name, CT_FAILED, CT_DETAIL_BOOL);
    compiler->job->traits |= ct_span_is(name, "result") ? CT_TRAIT_LATE : 0;
    if (ct_span_is(name, "result") && site != NULL && calltap_site_result(site) != NULL &&
        calltap_site_kind(site) == CALLTAP_KIND_FUNCTION)
        return make_argument(compiler, calltap_site_arg_count(site));
    if (site != NULL && find_argument(site, name, &index))
        return make_argument(compiler, index);
    if (ct_span_is(name, "duration"))
        return make_ending(compiler, name, CT_DURATION, CT_DETAIL_SIGNED);
    if (site != NULL && ct_span_is(name, "thread"))
        return ct_operand_make(compiler, (struct ct_node){.operation = CT_THREAD});
    if (site != NULL && ct_span_is(name, "caller"))
        return ct_operand_make(compiler, (struct ct_node){.operation = CT_CALLER, CT_CLASS_TEXT});
    if (find_constant(site, name, &value))
        return ct_operand_make(compiler, (struct ct_node){CT_CONSTANT, .bits = value});
    return site == NULL ? make_any(compiler) : lack(compiler, name, "no site that is selected has");
}

struct ct_operand ct_operand_target(struct ct_compiler *compiler, struct ct_operand pointer,
                                    uint32_t index)
{
    if (pointer.is_place && pointer.type.kind == CT_DETAIL_CHARACTERS) {
        pointer.type = (struct ct_detail){.kind = CT_DETAIL_UNSIGNED, .size = sizeof(char)};
        pointer.offset += index;
        return pointer;
    }
    pointer = ct_operand_value(compiler, pointer);

    struct ct_detail type = ct_detail_target(&pointer.type);

    if (pointer.is_any)
        return pointer;
    if (index == 0 && pointer.arg != NULL && ct_is_output(pointer.arg))
        compiler->job->traits |= CT_TRAIT_LATE;
    if (!ct_detail_is_pointer(&pointer.type))
        ct_compiler_fail(compiler, pointer.span.start, "'%.*s' is no pointer",
                         CT_SPAN(pointer.span));
    else if (type.kind == CT_DETAIL_UNKNOWN)
        ct_compiler_fail(compiler, pointer.span.start,
                         "what '%.*s' points at is not known: the header or the debug information "
                         "does not say, or it is too many pointers away",
                         CT_SPAN(pointer.span));
    return (struct ct_operand){.node = pointer.node, type, pointer.span, true, index * type.size};
}

static void list_fields(struct ct_detail fields, char *list, size_t size)
{
    struct ct_field field;
    size_t used = 0;

    *list = '\0';
    while (ct_field_next(&fields, &field) && used < size)
        used +=
            snprintf(list + used, size - used, "%s%.*s", used > 0 ? ", " : "", CT_SPAN(field.name));
    if (used >= size)
        stpcpy(list + size - sizeof "...", "...");
}

struct ct_operand ct_operand_field(struct ct_compiler *compiler, struct ct_operand whole,
                                   struct ct_span name)
{
    struct ct_field field;
    char list[LIST_SIZE];

    if (whole.is_any)
        return whole;

    /* As a debugger does, take a dot for an arrow. */
    if (ct_detail_is_pointer(&whole.type))
        whole = ct_operand_target(compiler, whole, 0);
    for (struct ct_detail fields = whole.type; ct_field_next(&fields, &field);) {
        if (ct_span_length(field.name) == ct_span_length(name) &&
            memcmp(field.name.start, name.start, ct_span_length(name)) == 0)
            return (struct ct_operand){.node = whole.node,
                                       field.type,
                                       whole.span,
                                       true,
                                       whole.offset + field.offset,
                                       field.first_bit,
                                       field.width};
    }
    list_fields(whole.type, list, sizeof list);
    ct_compiler_fail(compiler, name.start, "'%.*s' has no field '%.*s'%s%s", CT_SPAN(whole.span),
                     CT_SPAN(name), *list != '\0' ? "; it has: " : "", list);
    return whole;
}

static struct ct_operand make_text(struct ct_compiler *compiler, enum ct_operation operation,
                                   const struct ct_operand *from, unsigned length)
{
    struct ct_operand text =
        ct_operand_make(compiler, (struct ct_node){operation, CT_CLASS_TEXT, from->node, length,
                                                   .bits = from->is_place ? from->offset : 0});

    compiler->job->traits |=
        operation == CT_TEXT_AT || operation == CT_SOCKET_ADDRESS_AT ? CT_TRAIT_FLEETING : 0;
    text.span = from->span;
    return text;
}

struct ct_operand ct_operand_value(struct ct_compiler *compiler, struct ct_operand operand)
{
    char list[LIST_SIZE];

    if (!operand.is_place)
        return operand;
    if (operand.type.kind == CT_DETAIL_SOCKET_ADDRESS)
        return make_text(compiler, CT_SOCKET_ADDRESS_AT, &operand, CT_NO_NODE);
    if (operand.type.kind == CT_DETAIL_CHARACTERS) {
        struct ct_operand text = make_text(compiler, CT_TEXT_AT, &operand, CT_NO_NODE);

        compiler->nodes[text.node].size =
            operand.type.size <= CT_MAX_EXPRESSION_TEXT ? operand.type.size : 0;
        return text;
    }
    list_fields(operand.type, list, sizeof list);
    if (operand.type.kind == CT_DETAIL_STRUCT)
        ct_compiler_fail(compiler, operand.span.start,
                         "'%.*s' is a struct; name one of its fields: %s", CT_SPAN(operand.span),
                         list);
    if (operand.type.kind == CT_DETAIL_UNKNOWN)
        ct_compiler_fail(compiler, operand.span.start,
                         "'%.*s' is no number of up to 64 bits, pointer or text",
                         CT_SPAN(operand.span));

    struct ct_operand value =
        make_typed(compiler,
                   (struct ct_node){CT_MEMORY, .left = operand.node, .first_bit = operand.first_bit,
                                    .width = operand.width, .bits = operand.offset},
                   operand.type);

    compiler->job->traits |= CT_TRAIT_FLEETING;
    value.span = operand.span;
    return value;
}

struct ct_operand ct_operand_number(struct ct_compiler *compiler, struct ct_operand operand)
{
    operand = ct_operand_value(compiler, operand);
    if (ct_operand_class(compiler, &operand) == CT_CLASS_TEXT)
        ct_compiler_fail(compiler, operand.span.start,
                         "%.*s is text, and a number is needed here; compare it with == or ~",
                         CT_SPAN(operand.span));
    return operand;
}

static enum calltap_shape shape_of(const struct ct_operand *operand)
{
    return operand->arg != NULL ? operand->arg->hints.shape : CALLTAP_SHAPE_UNKNOWN;
}

static bool is_buffer(const struct ct_operand *operand)
{
    return shape_of(operand) == CALLTAP_SHAPE_BUFFER ||
           shape_of(operand) == CALLTAP_SHAPE_OUTPUT_BUFFER;
}

static bool points_at_bytes(const struct ct_operand *operand)
{
    struct ct_detail target = ct_detail_target(&operand->type);

    return ct_detail_is_integer(&target) && target.size == sizeof(char);
}

bool ct_operand_shows_text(const struct ct_operand *operand)
{
    return operand->type.kind == CT_DETAIL_CODE_POINTER || is_buffer(operand) ||
           points_at_bytes(operand) ||
           ct_detail_target(&operand->type).kind == CT_DETAIL_SOCKET_ADDRESS;
}

struct ct_operand ct_operand_text(struct ct_compiler *compiler, struct ct_operand operand)
{
    operand = ct_operand_value(compiler, operand);
    compiler->job->traits |= shape_of(&operand) >= CALLTAP_SHAPE_OUTPUT_BUFFER ? CT_TRAIT_LATE : 0;
    if (operand.is_any || ct_operand_class(compiler, &operand) == CT_CLASS_TEXT)
        return operand;
    if (compiler->nodes[operand.node].operation == CT_THREAD)
        return make_text(compiler, CT_THREAD_NAME, &operand, CT_NO_NODE);
    if (operand.type.kind == CT_DETAIL_CODE_POINTER)
        return make_text(compiler, CT_SYMBOL, &operand, CT_NO_NODE);
    if (ct_detail_target(&operand.type).kind == CT_DETAIL_SOCKET_ADDRESS)
        return make_text(compiler, CT_SOCKET_ADDRESS_AT, &operand, CT_NO_NODE);
    if (is_buffer(&operand) &&
        value_of(compiler->job->site, operand.arg->hints.length_index) != NULL)
        return make_text(
            compiler, CT_TEXT_AT, &operand,
            ct_operand_number(compiler, make_argument(compiler, operand.arg->hints.length_index))
                .node);

    /* What nothing is known of, such as a register or a void pointer, is taken at the user's word.
     */
    if (points_at_bytes(&operand) || operand.type.kind == CT_DETAIL_OPAQUE_POINTER ||
        (operand.arg != NULL && strcmp(operand.arg->type_name, CT_REGISTER_TYPE) == 0))
        return make_text(compiler, CT_TEXT_AT, &operand, CT_NO_NODE);
    ct_compiler_fail(compiler, operand.span.start, "'%.*s' is no text", CT_SPAN(operand.span));
    return operand;
}
