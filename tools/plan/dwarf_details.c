/* The details of a type of DWARF. Whatever is in doubt is of an unknown kind. */
#include "tools/plan/dwarf_details.h"

#include "tools/details/writer.h"
#include "tools/plan/dwarf_names.h"

enum {
    MOST_POINTERS = 4, /* in a row */
};

/* A type without its typedefs and qualifiers, and what those said. */
struct plain {
    Dwarf_Die die;
    int tag; /* 0 for void */
    bool is_const;
    bool is_mode;
    bool is_named_character;
};

static void add_type(struct details_writer *writer, Dwarf_Die *owner, unsigned hops,
                     unsigned pointers, GString *text);

static struct plain plain_type_of(Dwarf_Die *owner)
{
    struct plain plain = {.die = *owner};

    for (unsigned i = 0; i < DEEPEST_DIE && die_type(&plain.die, &plain.die) != NULL; i++) {
        int tag = dwarf_tag(&plain.die);
        const char *name = tag == DW_TAG_typedef ? dwarf_diename(&plain.die) ?: "" : "";

        plain.is_const |= tag == DW_TAG_const_type;
        plain.is_mode |= details_names_mode(name);
        plain.is_named_character |= details_names_characters(name);
        if (tag != DW_TAG_typedef && tag != DW_TAG_const_type && tag != DW_TAG_volatile_type &&
            tag != DW_TAG_restrict_type && tag != DW_TAG_atomic_type) {
            plain.tag = tag;
            break;
        }
    }
    return plain;
}

static uint64_t size_of(Dwarf_Die *type)
{
    return die_number(type, DW_AT_byte_size, 0);
}

static bool is_char(struct plain *type)
{
    return type->tag == DW_TAG_base_type && g_strcmp0(dwarf_diename(&type->die), "char") == 0;
}

static bool is_character(struct plain *type)
{
    return is_char(type) ||
           (type->tag == DW_TAG_base_type && type->is_named_character && size_of(&type->die) == 1);
}

static enum ct_detail_kind kind_of_base(Dwarf_Die *type)
{
    switch (die_number(type, DW_AT_encoding, 0)) {
    case DW_ATE_signed:
    case DW_ATE_signed_char:
        return CT_DETAIL_SIGNED;
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char:
    case DW_ATE_UTF:
        return CT_DETAIL_UNSIGNED;
    case DW_ATE_boolean:
        return CT_DETAIL_BOOL;
    case DW_ATE_float:
        return CT_DETAIL_FLOAT;
    default:
        return CT_DETAIL_UNKNOWN;
    }
}

static void add_enumeration(Dwarf_Die *type, GString *text)
{
    struct plain base = plain_type_of(type);
    bool is_signed = base.tag != DW_TAG_base_type || kind_of_base(&base.die) == CT_DETAIL_SIGNED;

    details_add_integer(text, is_signed ? CT_DETAIL_SIGNED : CT_DETAIL_UNSIGNED, size_of(type),
                        dwarf_names_of_enumerators(type, is_signed, size_of(type)));
}

/* A plain "char *" that a function is given may be a buffer that it has yet to fill. */
static void add_pointer(struct details_writer *writer, Dwarf_Die *type, unsigned hops,
                        unsigned pointers, GString *text)
{
    struct plain target = plain_type_of(type);

    if (target.tag == DW_TAG_subroutine_type) {
        g_string_append_c(text, CT_DETAIL_CODE_POINTER);
    } else if (is_character(&target) && dwarf_tag(type) == DW_TAG_pointer_type &&
               (target.is_const || target.is_named_character || hops > 0)) {
        g_string_append_c(text, CT_DETAIL_STRING);
    } else if (target.tag == 0 || pointers == MOST_POINTERS) {
        g_string_append_c(text, CT_DETAIL_OPAQUE_POINTER);
    } else {
        g_string_append_c(text, target.is_const ? CT_DETAIL_CONST_POINTER : CT_DETAIL_POINTER);
        add_type(writer, type, hops + 1, pointers + 1, text);
    }
}

static void add_array(Dwarf_Die *type, GString *text)
{
    struct plain element = plain_type_of(type);
    Dwarf_Die range;

    if (is_character(&element) && dwarf_child(type, &range) == 0)
        g_string_append_printf(text, "%c%" G_GUINT64_FORMAT, CT_DETAIL_CHARACTERS,
                               MIN(die_element_count(&range), G_MAXINT));
    else
        g_string_append_printf(text, "%c0", CT_DETAIL_UNKNOWN);
}

static void add_struct(struct details_writer *writer, Dwarf_Die *type, unsigned hops, GString *text)
{
    const char *name = dwarf_diename(type) ?: "";
    Dwarf_Die first;

    if (details_names_socket_address(name)) {
        g_string_append_c(text, CT_DETAIL_SOCKET_ADDRESS);
    } else if (dwarf_child(type, &first) != 0 || size_of(type) == 0 || size_of(type) > G_MAXINT) {
        g_string_append_printf(text, "%c0", CT_DETAIL_UNKNOWN);
    } else {
        g_autofree char *identity = g_strdup_printf(
            "%s %s %u %u;", name, dwarf_diename(&first) ?: "", (unsigned)size_of(type),
            (unsigned)die_number(type, DW_AT_decl_line, 0));

        details_add_struct(writer, text, identity, type, hops);
    }
}

static bool is_struct(int tag)
{
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static void add_type(struct details_writer *writer, Dwarf_Die *owner, unsigned hops,
                     unsigned pointers, GString *text)
{
    struct plain type = plain_type_of(owner);

    if (type.tag == DW_TAG_base_type)
        details_add_integer(text, type.is_mode ? CT_DETAIL_OCTAL : kind_of_base(&type.die),
                            size_of(&type.die), NULL);
    else if (type.tag == DW_TAG_enumeration_type)
        add_enumeration(&type.die, text);
    else if (type.tag == DW_TAG_pointer_type || type.tag == DW_TAG_reference_type ||
             type.tag == DW_TAG_rvalue_reference_type)
        add_pointer(writer, &type.die, hops, pointers, text);
    else if (type.tag == DW_TAG_array_type)
        add_array(&type.die, text);
    else if (is_struct(type.tag))
        add_struct(writer, &type.die, hops, text);
    else
        g_string_append_printf(text, "%c0", CT_DETAIL_UNKNOWN);
}

/* The fields of a base class, and of a member with no name, count as the struct's own. */
static void add_members(struct details_writer *writer, Dwarf_Die *type, uint64_t start,
                        unsigned hops, unsigned depth, GString *text)
{
    Dwarf_Die member;

    FOR_EACH_CHILD(&member, type) {
        int tag = dwarf_tag(&member);
        bool has_offset = dwarf_hasattr(&member, DW_AT_data_member_location);
        uint64_t offset =
            has_offset ? die_number(&member, DW_AT_data_member_location, UINT32_MAX) : 0;

        if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
            dwarf_hasattr(&member, DW_AT_declaration) || offset > G_MAXINT)
            continue;

        struct plain plain = plain_type_of(&member);
        const char *name = dwarf_diename(&member);

        if (name == NULL && is_struct(plain.tag) && depth < DEEPEST_DIE / 8)
            add_members(writer, &plain.die, start + offset, hops, depth + 1, text);
        else if (details_begin_field(text, name ?: "",
                                     start * CHAR_BIT +
                                         die_first_bit(&member, offset, size_of(&plain.die)),
                                     die_number(&member, DW_AT_bit_size, 0), size_of(&plain.die)))
            add_type(writer, &member, hops, 0, text);
    }
}

static void write_fields(struct details_writer *writer, void *type, unsigned hops, GString *text)
{
    g_string_append_printf(text, "%" G_GUINT64_FORMAT, size_of(type));
    add_members(writer, type, 0, hops, 0, text);
}

const char *dwarf_details_of(Dwarf_Die *owner)
{
    struct details_writer *writer = details_writer_new(write_fields, sizeof(Dwarf_Die));
    g_autoptr(GString) type = g_string_new(NULL);

    add_type(writer, owner, 0, 0, type);
    return details_finish(writer, type->str);
}
