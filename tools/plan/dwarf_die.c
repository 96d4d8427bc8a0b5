/* Reads attributes and follows references. */
#include "tools/plan/dwarf_die.h"

#include <limits.h>

const char *die_text(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;

    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

uint64_t die_number(Dwarf_Die *die, unsigned name, uint64_t otherwise)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;

    if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) != 0)
        return otherwise;
    return number;
}

bool die_flag(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    bool flag;

    return dwarf_formflag(dwarf_attr_integrate(die, name, &attribute), &flag) == 0 && flag;
}

Dwarf_Die *die_type(Dwarf_Die *die, Dwarf_Die *type)
{
    Dwarf_Attribute attribute;

    if (dwarf_attr_integrate(die, DW_AT_type, &attribute) == NULL)
        return NULL;
    if (dwarf_formref_die(&attribute, type) == NULL ||
        (dwarf_attr(type, DW_AT_signature, &attribute) != NULL &&
         dwarf_formref_die(&attribute, type) == NULL))
        *type = (Dwarf_Die){.addr = attribute.valp, .cu = attribute.cu, .abbrev = DWARF_END_ABBREV};
    return type;
}

Dwarf_Die *die_plain_type(Dwarf_Die *die, Dwarf_Die *type)
{
    for (unsigned i = 0; i < DEEPEST_DIE; i++, die = type) {
        if (die_type(die, type) == NULL)
            return NULL;

        int tag = dwarf_tag(type);

        if (tag != DW_TAG_typedef && tag != DW_TAG_const_type && tag != DW_TAG_volatile_type &&
            tag != DW_TAG_restrict_type)
            break;
    }
    return type;
}

Dwarf_Die die_origin(Dwarf_Die *die)
{
    Dwarf_Die origin = *die;
    Dwarf_Attribute attribute;
    Dwarf_Die next;

    for (unsigned i = 0; i < DEEPEST_DIE; i++) {
        if (dwarf_formref_die(dwarf_attr(&origin, DW_AT_abstract_origin, &attribute), &next) ==
            NULL)
            break;
        origin = next;
    }
    return origin;
}

const char *die_symbol(Dwarf_Die *die)
{
    const char *name = die_text(die, DW_AT_linkage_name) ?: die_text(die, DW_AT_MIPS_linkage_name);

    return name ?: die_text(die, DW_AT_name);
}

uint64_t die_element_count(Dwarf_Die *subrange)
{
    return die_number(subrange, DW_AT_count, die_number(subrange, DW_AT_upper_bound, -1) + 1);
}

struct walk {
    bool (*visit)(Dwarf_Die *die, unsigned depth, void *data);
    void *data;
    const void *last; /* a damaged link to a sibling could lead to what has been visited */
};

static void walk_children(struct walk *walk, Dwarf_Die *parent, unsigned depth)
{
    Dwarf_Die die;

    FOR_EACH_CHILD(&die, parent) {
        if (die.addr <= walk->last)
            return;
        walk->last = die.addr;
        if (walk->visit(&die, depth, walk->data) && depth + 1 < DEEPEST_DIE)
            walk_children(walk, &die, depth + 1);
    }
}

void die_walk(Dwarf_Die *root, bool (*visit)(Dwarf_Die *die, unsigned depth, void *data),
              void *data)
{
    walk_children(&(struct walk){visit, data, root->addr}, root, 0);
}

/* Before DWARF 4, and in clang, it counts from the highest bit of a unit of storage. */
uint64_t die_first_bit(Dwarf_Die *member, uint64_t offset, uint64_t unit_size)
{
    if (!dwarf_hasattr(member, DW_AT_bit_offset))
        return die_number(member, DW_AT_data_bit_offset, offset * CHAR_BIT);
    return (offset + die_number(member, DW_AT_byte_size, unit_size)) * CHAR_BIT -
           die_number(member, DW_AT_bit_offset, 0) - die_number(member, DW_AT_bit_size, 0);
}
