/* Summarises the types of DWARF for the ABI's rules. Whatever is in doubt is CT_FORM_UNKNOWN. */
#include "tools/plan/dwarf_types.h"

#include "tools/plan/dwarf_classes.h"
#include "tools/plan/dwarf_details.h"
#include "tools/plan/dwarf_names.h"

#include <limits.h>
#include <string.h>

enum {
    LARGEST_TYPE = 1 << 30,
    TWO_WORDS = 2 * CT_WORD,
};

struct dwarf_types {
    GHashTable *facts; /* by the address of the type's DIE */
    struct dwarf_names *names;
    unsigned depth;
};

/* A struct while its members are added. */
struct layout {
    struct type_facts *facts;
    uint64_t end;
    bool has_hole; /* that alignment does not explain */
};

struct dwarf_types *dwarf_types_new(void)
{
    struct dwarf_types *types = g_new0(struct dwarf_types, 1);

    types->facts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    types->names = dwarf_names_new();
    return types;
}

void dwarf_types_free(struct dwarf_types *types)
{
    g_hash_table_unref(types->facts);
    dwarf_names_free(types->names);
    g_free(types);
}

static struct type_facts *facts_of(struct dwarf_types *types, Dwarf_Die *owner);

static uint32_t size_of(Dwarf_Die *type)
{
    return MIN(die_number(type, DW_AT_byte_size, 0), LARGEST_TYPE);
}

static void set_integer(struct type_facts *facts, enum calltap_type type, uint32_t size)
{
    facts->type = type;
    facts->passing = size == 0 ? ct_type_aggregate(0) : ct_type_scalar(CT_SCALAR_INTEGER, size);
}

static void set_float(struct type_facts *facts, const char *name, uint32_t size)
{
    bool is_long_double = size == sizeof(long double) &&
                          (strstr(name, "long double") != NULL ||
                           strstr(name, "_Float64x") != NULL || strstr(name, "__float80") != NULL);

    facts->passing = ct_type_scalar(is_long_double ? CT_SCALAR_LONG_DOUBLE : CT_SCALAR_FLOAT, size);
    if (is_long_double || size == sizeof(float) || size == sizeof(double))
        facts->type = CALLTAP_TYPE_FLOAT;
}

static void read_complex(struct type_facts *facts, const char *name, uint32_t size)
{
    /* clang calls them all "complex", though that of __float128 is returned in another way. */
    if (size == 2 * sizeof(long double) && strcmp(name, "complex") == 0)
        return;
    set_float(facts, name, size / 2);
    facts->passing = ct_type_complex(&facts->passing);
    facts->type = CALLTAP_TYPE_OTHER;
}

static void read_base_type(struct type_facts *facts, Dwarf_Die *type)
{
    const char *name = dwarf_diename(type) ?: "";
    uint32_t size = size_of(type);

    /* Its padding bits are undefined. */
    if (strstr(name, "_BitInt") != NULL || strstr(name, "_ExtInt") != NULL)
        return;
    switch (die_number(type, DW_AT_encoding, 0)) {
    case DW_ATE_signed:
    case DW_ATE_signed_char:
        set_integer(facts, CALLTAP_TYPE_SIGNED, size);
        break;
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char:
    case DW_ATE_UTF:
        set_integer(facts, CALLTAP_TYPE_UNSIGNED, size);
        break;
    case DW_ATE_boolean:
        set_integer(facts, CALLTAP_TYPE_BOOL, size);
        break;
    case DW_ATE_float:
        set_float(facts, name, size);
        break;
    case DW_ATE_complex_float:
        read_complex(facts, name, size);
        break;
    default:
        break;
    }
}

static void read_enumeration(struct dwarf_types *types, struct type_facts *facts, Dwarf_Die *type)
{
    const struct type_facts *base = facts_of(types, type);
    uint32_t size = size_of(type) ?: base->passing.size;
    bool is_signed = base->type != CALLTAP_TYPE_UNSIGNED && base->type != CALLTAP_TYPE_BOOL;

    if (size == 0)
        return;
    set_integer(facts, is_signed ? CALLTAP_TYPE_SIGNED : CALLTAP_TYPE_UNSIGNED, size);
    facts->enumerators = dwarf_names_of_enumerators(type, is_signed, size);
}

static bool points_at_const_char(Dwarf_Die *pointer)
{
    Dwarf_Die target = *pointer;
    bool is_const = false;

    for (unsigned i = 0; i < DEEPEST_DIE && die_type(&target, &target) != NULL; i++) {
        int tag = dwarf_tag(&target);

        if (tag == DW_TAG_base_type)
            return is_const && g_strcmp0(dwarf_diename(&target), "char") == 0;
        if (tag != DW_TAG_const_type && tag != DW_TAG_typedef)
            break;
        is_const |= tag == DW_TAG_const_type;
    }
    return false;
}

/* One to a method is a function and an adjustment of "this". */
static void read_member_pointer(struct type_facts *facts, Dwarf_Die *type)
{
    struct ct_type word = ct_type_scalar(CT_SCALAR_INTEGER, CT_WORD);
    Dwarf_Die member;

    facts->passing = word;
    if (die_plain_type(type, &member) != NULL && dwarf_tag(&member) == DW_TAG_subroutine_type) {
        facts->passing = ct_type_aggregate(TWO_WORDS);
        ct_type_add_member(&facts->passing, &word, 0);
        ct_type_add_member(&facts->passing, &word, CT_WORD);
    }
}

static void read_array(struct dwarf_types *types, struct type_facts *facts, Dwarf_Die *type)
{
    const struct type_facts *element = facts_of(types, type);
    uint64_t step = element->passing.size;
    uint64_t count = 1;
    Dwarf_Die child;

    FOR_EACH_CHILD(&child, type) {
        count = MIN(count * MIN(die_element_count(&child), LARGEST_TYPE), LARGEST_TYPE);
    }

    uint32_t size = MIN(count * step, LARGEST_TYPE);

    if (dwarf_hasattr(type, DW_AT_GNU_vector)) {
        if (count > 1)
            facts->passing = ct_type_scalar(CT_SCALAR_VECTOR, size_of(type) ?: size);
        return;
    }

    /* Compilers disagree on structs with a flexible array. */
    if (count == 0)
        return;
    facts->passing = ct_type_aggregate(size);
    facts->is_never_trivial = element->is_never_trivial;
    for (uint64_t i = 0; i < MIN(count, CT_SUMMARY_BYTES); i++)
        ct_type_add_member(&facts->passing, &element->passing, i * step);
}

static uint64_t round_up(uint64_t offset, uint64_t alignment)
{
    return alignment == 0 ? offset : (offset + alignment - 1) / alignment * alignment;
}

static uint32_t alignment_of(Dwarf_Die *die, uint32_t natural)
{
    return MAX(natural, MIN(die_number(die, DW_AT_alignment, 0), LARGEST_TYPE));
}

static void add_member(struct dwarf_types *types, struct layout *layout, Dwarf_Die *member)
{
    const struct type_facts *facts = facts_of(types, member);
    struct ct_type *whole = &layout->facts->passing;
    uint32_t alignment = alignment_of(member, facts->passing.alignment);
    uint64_t bits = die_number(member, DW_AT_bit_size, 0);
    uint64_t size = facts->passing.size;
    uint64_t offset = 0;

    if (dwarf_hasattr(member, DW_AT_data_member_location))
        offset = die_number(member, DW_AT_data_member_location, UINT32_MAX);
    if (bits > 0) {
        uint64_t first_bit = die_first_bit(member, offset, size);

        ct_type_add_bit_field(whole, first_bit, bits);
        offset = first_bit / CHAR_BIT;
        size = round_up(first_bit % CHAR_BIT + bits, CHAR_BIT) / CHAR_BIT;
    } else {
        ct_type_add_member(whole, &facts->passing, offset);
    }
    whole->alignment = MAX(whole->alignment, alignment);
    layout->facts->is_never_trivial |= facts->is_never_trivial;
    layout->has_hole |= offset > round_up(layout->end, alignment);
    layout->end = MAX(layout->end, offset + size);
}

/* A bit-field with no name is not in the DWARF, but may make its word an integer. */
static bool may_hide_integers(const struct layout *layout)
{
    const struct ct_type *type = &layout->facts->passing;
    bool has_hole = layout->has_hole || type->size > round_up(MAX(layout->end, 1), type->alignment);

    if (!has_hole || type->size > TWO_WORDS)
        return false;
    for (uint32_t offset = 0; offset < type->size; offset += CT_WORD) {
        if ((type->integer_bytes & ct_byte_mask(offset, CT_WORD)) == 0)
            return true;
    }
    return false;
}

static void add_members(struct dwarf_types *types, struct type_facts *facts, Dwarf_Die *type)
{
    struct layout layout = {.facts = facts};
    bool has_variants = false;
    Dwarf_Die child;

    FOR_EACH_CHILD(&child, type) {
        int tag = dwarf_tag(&child);

        if (tag == DW_TAG_inheritance ||
            (tag == DW_TAG_member && !dwarf_hasattr(&child, DW_AT_declaration)))
            add_member(types, &layout, &child);
        has_variants |= tag == DW_TAG_variant_part;
    }
    facts->passing.alignment = alignment_of(type, facts->passing.alignment);
    if (facts->passing.form == CT_FORM_AGGREGATE && (has_variants || may_hide_integers(&layout)))
        facts->passing.form = CT_FORM_UNKNOWN;
}

static void read_struct(struct dwarf_types *types, struct type_facts *facts, Dwarf_Die *type)
{
    if (dwarf_hasattr(type, DW_AT_declaration) || !dwarf_hasattr(type, DW_AT_byte_size))
        return;

    enum triviality triviality = class_triviality(type);
    struct ct_type *passing = &facts->passing;

    *passing = ct_type_aggregate(size_of(type));
    facts->is_never_trivial = triviality == NOT_TRIVIAL_AT_ALL;
    if (!facts->is_never_trivial)
        add_members(types, facts, type);
    if (facts->is_never_trivial || triviality == NOT_TRIVIAL_TO_COPY)
        passing->form = CT_FORM_NOT_TRIVIAL;
    else if (passing->form == CT_FORM_NOT_TRIVIAL ? triviality == TRIVIAL_IF_CHOSEN_MEMBERS_ARE
                                                  : triviality == TRIVIALITY_UNKNOWN)
        passing->form = CT_FORM_UNKNOWN;
}

static void read_alias(struct dwarf_types *types, struct type_facts *facts, Dwarf_Die *type)
{
    *facts = *facts_of(types, type);
    facts->name = NULL;
    if (dwarf_tag(type) == DW_TAG_atomic_type && facts->passing.form != CT_FORM_SCALAR)
        facts->passing.form = CT_FORM_UNKNOWN;
}

static void read_type(struct dwarf_types *types, struct type_facts *facts, Dwarf_Die *type)
{
    switch (dwarf_tag(type)) {
    case DW_TAG_base_type:
        read_base_type(facts, type);
        break;
    case DW_TAG_enumeration_type:
        read_enumeration(types, facts, type);
        break;
    case DW_TAG_pointer_type:
        set_integer(facts, points_at_const_char(type) ? CALLTAP_TYPE_STRING : CALLTAP_TYPE_POINTER,
                    sizeof(void *));
        break;
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        set_integer(facts, CALLTAP_TYPE_POINTER, sizeof(void *));
        break;
    case DW_TAG_unspecified_type:
        if (g_strcmp0(dwarf_diename(type), "decltype(nullptr)") == 0)
            set_integer(facts, CALLTAP_TYPE_POINTER, sizeof(void *));
        break;
    case DW_TAG_ptr_to_member_type:
        read_member_pointer(facts, type);
        break;
    case DW_TAG_array_type:
        read_array(types, facts, type);
        break;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        read_struct(types, facts, type);
        break;
    case DW_TAG_typedef:
    case DW_TAG_const_type:
    case DW_TAG_volatile_type:
    case DW_TAG_restrict_type:
    case DW_TAG_atomic_type:
        read_alias(types, facts, type);
        break;
    default:
        break;
    }
}

/* A type is in the table, as unknown, while it is read: one that contains itself stays so. */
static struct type_facts *facts_of(struct dwarf_types *types, Dwarf_Die *owner)
{
    static struct type_facts of_void = {.passing.form = CT_FORM_VOID, .name = "void"};
    Dwarf_Die type;

    if (die_type(owner, &type) == NULL)
        return &of_void;

    struct type_facts *kept = g_hash_table_lookup(types->facts, type.addr);
    struct type_facts facts = {.type = CALLTAP_TYPE_OTHER};

    if (kept != NULL)
        return kept;
    kept = g_memdup2(&facts, sizeof facts);
    g_hash_table_insert(types->facts, type.addr, kept);
    if (types->depth < DEEPEST_DIE) {
        types->depth++;
        read_type(types, &facts, &type);
        types->depth--;
    }
    *kept = facts;
    return kept;
}

const struct type_facts *dwarf_types_of(struct dwarf_types *types, Dwarf_Die *owner,
                                        enum source_language language)
{
    struct type_facts *facts = facts_of(types, owner);
    Dwarf_Die type;

    if (facts->name == NULL) {
        facts->name = dwarf_names_of_type(types->names, die_type(owner, &type), language);
        facts->details = dwarf_details_of(owner);
    }
    return facts;
}
