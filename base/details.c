/* Reading the details of a type. They may be any provider's, so nothing is trusted but their end.
 */
#include "base/details.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* strtoull() would look at the locale, and change errno. */
static uint64_t take_number(const char **at)
{
    bool is_negative = **at == '-';
    uint64_t number = 0;

    for (*at += is_negative; **at >= '0' && **at <= '9'; ++*at)
        number = 10 * number + (**at - '0');
    return is_negative ? -number : number;
}

static bool take(const char **at, char mark)
{
    bool is_there = **at == mark;

    *at += is_there;
    return is_there;
}

static void find_struct(struct ct_detail *type, uint64_t number)
{
    const char *at = strchr(type->details, '|');

    for (; at != NULL && number > 0; number--)
        at = strchr(at + 1, '|');
    if (at == NULL) {
        type->kind = CT_DETAIL_UNKNOWN;
        return;
    }
    at++;
    type->size = take_number(&at);
    type->inner = at;
    type->kind = type->size > 0 ? CT_DETAIL_STRUCT : CT_DETAIL_UNKNOWN;
}

static void take_scalar(const char *at, struct ct_detail *type)
{
    type->size = take_number(&at);
    type->has_flags = *at == '[';
    if (take(&at, '(') || take(&at, '['))
        type->names = (struct ct_span){at, at + strcspn(at, ")]")};
    if (type->size == 0 || type->size > sizeof(uint64_t) ||
        (type->kind == CT_DETAIL_FLOAT && type->size != sizeof(float) &&
         type->size != sizeof(double)))
        type->kind = CT_DETAIL_UNKNOWN;
}

static struct ct_detail parse_type(const char *at, const char *details)
{
    struct ct_detail type = {
        .kind = (unsigned char)*at, .size = sizeof(void *), .details = details};

    if (*at == '\0' || strchr("iuobfpsckax*&#", *at++) == NULL)
        return (struct ct_detail){.kind = CT_DETAIL_UNKNOWN};
    if (type.kind == CT_DETAIL_STRUCT)
        find_struct(&type, take_number(&at));
    else if (type.kind == CT_DETAIL_CHARACTERS || type.kind == CT_DETAIL_UNKNOWN)
        type.size = take_number(&at);
    else if (type.kind == CT_DETAIL_POINTER || type.kind == CT_DETAIL_CONST_POINTER)
        type.inner = at;
    else if (ct_detail_is_integer(&type) || type.kind == CT_DETAIL_FLOAT)
        take_scalar(at, &type);
    return type;
}

struct ct_detail ct_detail_of(const struct calltap_arg *arg)
{
    static const enum ct_detail_kind kinds[] = {
        [CALLTAP_TYPE_SIGNED] = CT_DETAIL_SIGNED,
        [CALLTAP_TYPE_UNSIGNED] = CT_DETAIL_UNSIGNED,
        [CALLTAP_TYPE_BOOL] = CT_DETAIL_BOOL,
        [CALLTAP_TYPE_FLOAT] = CT_DETAIL_FLOAT,
        [CALLTAP_TYPE_POINTER] = CT_DETAIL_OPAQUE_POINTER,
        [CALLTAP_TYPE_STRING] = CT_DETAIL_STRING,
    };
    const char *details = arg->hints.details ?: "";
    struct ct_detail type = parse_type(details + ct_counts_bytes(arg), details);

    if (type.kind != CT_DETAIL_UNKNOWN && type.size == arg->size &&
        arg->type != CALLTAP_TYPE_STRING)
        return type;
    if (arg->type == 0 || arg->type >= CALLTAP_TYPE_OTHER || arg->size == 0 ||
        arg->size > sizeof(uint64_t) ||
        (arg->type == CALLTAP_TYPE_FLOAT && arg->size != sizeof(float) &&
         arg->size != sizeof(double)))
        return (struct ct_detail){.kind = CT_DETAIL_UNKNOWN, .size = arg->size};
    return (struct ct_detail){
        .kind = kinds[arg->type], arg->size, ct_span_of(arg->hints.enumerators ?: "")};
}

bool ct_detail_is_integer(const struct ct_detail *type)
{
    return type->kind == CT_DETAIL_SIGNED || type->kind == CT_DETAIL_UNSIGNED ||
           type->kind == CT_DETAIL_OCTAL || type->kind == CT_DETAIL_BOOL ||
           type->kind == CT_DETAIL_ERRNO;
}

bool ct_detail_is_pointer(const struct ct_detail *type)
{
    return type->kind == CT_DETAIL_OPAQUE_POINTER || type->kind == CT_DETAIL_STRING ||
           type->kind == CT_DETAIL_CODE_POINTER || type->kind == CT_DETAIL_POINTER ||
           type->kind == CT_DETAIL_CONST_POINTER;
}

struct ct_detail ct_detail_target(const struct ct_detail *pointer)
{
    if (pointer->kind == CT_DETAIL_STRING)
        return (struct ct_detail){.kind = CT_DETAIL_UNSIGNED, sizeof(char)};
    if (pointer->inner == NULL ||
        (pointer->kind != CT_DETAIL_POINTER && pointer->kind != CT_DETAIL_CONST_POINTER))
        return (struct ct_detail){.kind = CT_DETAIL_UNKNOWN};
    return parse_type(pointer->inner, pointer->details);
}

bool ct_field_next(struct ct_detail *fields, struct ct_field *field)
{
    const char *at = fields->inner;

    if (fields->kind != CT_DETAIL_STRUCT || !take(&at, ';'))
        return false;
    *field = (struct ct_field){.name = {at, at + strspn(at, CT_WORD_CHARACTERS)}};
    at = field->name.end;
    if (!take(&at, '@'))
        return false;
    field->offset = take_number(&at);
    if (take(&at, '.'))
        field->first_bit = take_number(&at);
    if (take(&at, '.'))
        field->width = take_number(&at);
    if (!take(&at, ':'))
        return false;
    field->type = parse_type(at, fields->details);
    if (field->width > 0 && (!ct_detail_is_integer(&field->type) ||
                             field->first_bit + field->width > CHAR_BIT * (int)field->type.size))
        field->type.kind = CT_DETAIL_UNKNOWN;
    fields->inner = at + strcspn(at, ";|");
    return true;
}

bool ct_name_next(struct ct_span *names, struct ct_name *name)
{
    const char *at = names->start;
    const char *space = at == names->end ? NULL : memchr(at, ' ', ct_span_length(*names));

    if (space == NULL)
        return false;
    name->value = take_number(&at);
    name->mask = take(&at, '/') ? take_number(&at) : name->value;
    name->name = (struct ct_span){at + 1, space};
    names->start = space + 1;
    return *at == '=';
}

bool ct_name_find(const char *text, struct ct_span name, int64_t *value)
{
    size_t length = ct_span_length(name);

    for (const char *at = text; at != NULL && (at = strchr(at, '=')) != NULL; at++) {
        if (strncmp(at + 1, name.start, length) != 0 || at[1 + length] != ' ')
            continue;
        while (at > text && strchr("0123456789-/", at[-1]) != NULL)
            at--;
        *value = (int64_t)take_number(&at);
        return true;
    }
    return false;
}

bool ct_is_output(const struct calltap_arg *arg)
{
    if (arg->hints.shape != CALLTAP_SHAPE_UNKNOWN || arg->hints.details == NULL)
        return arg->hints.shape >= CALLTAP_SHAPE_OUTPUT_BUFFER;

    struct ct_detail type = ct_detail_of(arg);
    struct ct_detail target = ct_detail_target(&type);

    return type.kind == CT_DETAIL_POINTER && target.size > sizeof(char) &&
           (ct_detail_is_integer(&target) || ct_detail_is_pointer(&target) ||
            target.kind == CT_DETAIL_FLOAT);
}
