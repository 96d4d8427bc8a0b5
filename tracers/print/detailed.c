/* What a value points at, as text. */
#include "tracers/print/detailed.h"

#include "base/file_name.h"
#include "base/safe_read.h"
#include "base/symbol.h"

#include <string.h>

enum {
    SHOWN_TEXT = 120,
    SHOWN_FIELD_TEXT = 40,
    SHOWN_BYTES = 32,
    SHOWN_FIELDS = 10,
    SHOWN_STRUCT = 160, /* after which no further field begins */
    DEEPEST_STRUCT = 2,
    COPIED_SIZE = 256,
    NAME_SIZE = 128,
};

/* The start of an object, and where it came from. */
struct copy {
    uint64_t address;
    size_t size;
    size_t line_limit;
    char bytes[COPIED_SIZE];
};

static bool add_memory(struct ct_line *line, uint64_t address, int64_t length, bool is_text,
                       size_t limit)
{
    char bytes[SHOWN_TEXT + 1];
    size_t wanted = length < 0 || (size_t)length > limit ? limit + 1 : (size_t)length;
    size_t count = wanted == 0 ? 0 : ct_safe_read(bytes, (void *)(uintptr_t)address, wanted);

    if (count == 0 && wanted > 0)
        return false;
    if (length < 0)
        count = strnlen(bytes, count);
    ct_line_add_quoted(line, bytes, count > limit ? limit : count, is_text, count > limit);
    return true;
}

bool ct_line_add_memory(struct ct_line *line, uint64_t address, int64_t length, bool is_text)
{
    return add_memory(line, address, length, is_text, is_text ? SHOWN_TEXT : SHOWN_BYTES);
}

bool ct_line_add_socket_address(struct ct_line *line, uint64_t address, size_t length)
{
    char name[NAME_SIZE];

    length = ct_socket_address_name(address, length, name, sizeof name);
    if (length > 0)
        ct_line_add_quoted(line, name, length, true, false);
    return length > 0;
}

static void add_scalar(struct ct_line *line, const struct ct_detail *type, uint64_t bits,
                       size_t text_limit)
{
    char name[NAME_SIZE];

    if (type->kind == CT_DETAIL_CODE_POINTER)
        ct_line_add_escaped(line, name, ct_symbol_name(bits, name, sizeof name), true);
    else if (type->kind != CT_DETAIL_STRING || bits == 0 ||
             !add_memory(line, bits, -1, true, text_limit))
        ct_line_add_number(line, type, bits);
}

void ct_line_add_scalar(struct ct_line *line, const struct ct_detail *type, uint64_t bits)
{
    add_scalar(line, type, bits, SHOWN_TEXT);
}

/* A library hides what is none of its users' business behind an underscore. */
static bool is_shown(const struct ct_field *field)
{
    return *field->name.start != '_' && field->type.kind != CT_DETAIL_UNKNOWN;
}

static bool has_shown_field(struct ct_detail fields)
{
    for (struct ct_field field; ct_field_next(&fields, &field);) {
        if (is_shown(&field))
            return true;
    }
    return false;
}

static void add_field(struct ct_line *line, const struct ct_field *field, const struct copy *copy,
                      size_t offset, unsigned depth);

static void add_struct(struct ct_line *line, struct ct_detail fields, const struct copy *copy,
                       size_t offset, unsigned depth)
{
    unsigned count = 0;
    bool is_cut = false;

    ct_line_add(line, "{");
    for (struct ct_field field; ct_field_next(&fields, &field);) {
        size_t place = offset + field.offset;
        bool has_parts =
            field.type.kind == CT_DETAIL_STRUCT || field.type.kind == CT_DETAIL_CHARACTERS;

        is_cut |= *field.name.start != '_' && !is_shown(&field);
        if (!is_shown(&field))
            continue;
        if (depth > DEEPEST_STRUCT || count == SHOWN_FIELDS || line->length > copy->line_limit ||
            place + (has_parts ? 1 : field.type.size) > copy->size) {
            is_cut = true;
            break;
        }
        ct_line_add(line, "%s%.*s=", count++ > 0 ? ", " : "", (int)ct_span_length(field.name),
                    field.name.start);
        add_field(line, &field, copy, place, depth);
    }
    ct_line_add(line, count == 0 ? "...}" : is_cut ? ", ...}" : "}");
}

static void add_characters(struct ct_line *line, const struct ct_detail *type,
                           const struct copy *copy, size_t offset)
{
    size_t room =
        type->size != 0 && type->size < copy->size - offset ? type->size : copy->size - offset;
    size_t length = strnlen(copy->bytes + offset, room);

    ct_line_add_quoted(line, copy->bytes + offset,
                       length < SHOWN_FIELD_TEXT ? length : SHOWN_FIELD_TEXT, true,
                       length > SHOWN_FIELD_TEXT || (length == room && room != type->size));
}

static void add_field(struct ct_line *line, const struct ct_field *field, const struct copy *copy,
                      size_t offset, unsigned depth)
{
    const struct ct_detail *type = &field->type;

    if (type->kind == CT_DETAIL_STRUCT)
        add_struct(line, *type, copy, offset, depth + 1);
    else if (type->kind == CT_DETAIL_CHARACTERS)
        add_characters(line, type, copy, offset);
    else if (type->kind == CT_DETAIL_SOCKET_ADDRESS)
        ct_line_add_socket_address(line, copy->address + offset, SIZE_MAX);
    else
        add_scalar(line, type,
                   ct_integer_at(copy->bytes + offset, type->size, type->kind == CT_DETAIL_SIGNED,
                                 field->first_bit, field->width),
                   depth > 0 ? SHOWN_FIELD_TEXT : SHOWN_TEXT);
}

bool ct_line_add_object(struct ct_line *line, const struct ct_detail *type, uint64_t address)
{
    size_t wanted = type->size < COPIED_SIZE ? type->size : COPIED_SIZE;
    struct copy copy;

    if (address == 0 || type->kind == CT_DETAIL_UNKNOWN ||
        (type->kind == CT_DETAIL_STRUCT && !has_shown_field(*type)))
        return false;
    copy.address = address;
    copy.line_limit = line->length + SHOWN_STRUCT;
    copy.size = ct_safe_read(copy.bytes, (void *)(uintptr_t)address, wanted);
    if (copy.size == 0 || copy.size < wanted)
        return false;
    add_field(line, &(struct ct_field){.type = *type}, &copy, 0, 0);
    return true;
}
