/* Small questions to a DIE. All of them end, and fail softly, on damaged DWARF. */
#ifndef PLAN_DWARF_DIE_H
#define PLAN_DWARF_DIE_H

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>

enum {
    DEEPEST_DIE = 64, /* of any nesting, or chain of references */
};

#define FOR_EACH_CHILD(child, parent) \
    for (int end_ = dwarf_child(parent, child); end_ == 0; end_ = dwarf_siblingof(child, child))

/* These also look in the DIE's abstract origin and its specification. */
const char *die_text(Dwarf_Die *die, unsigned name);
uint64_t die_number(Dwarf_Die *die, unsigned name, uint64_t otherwise);
bool die_flag(Dwarf_Die *die, unsigned name);

/* Its type, or NULL for void. A reference that leads nowhere gives a DIE with DW_TAG_invalid. */
Dwarf_Die *die_type(Dwarf_Die *die, Dwarf_Die *type);

/* The same without typedefs and qualifiers. */
Dwarf_Die *die_plain_type(Dwarf_Die *die, Dwarf_Die *type);

/* The last of its chain of abstract origins, which may be itself. */
Dwarf_Die die_origin(Dwarf_Die *die);

/* The linkage name, or else the name, or NULL. */
const char *die_symbol(Dwarf_Die *die);

/* The elements in one dimension of an array; 0 if that is not a constant. */
uint64_t die_element_count(Dwarf_Die *subrange);

/* Where a member at @offset starts, in bits. @unit_size is that of its type. */
uint64_t die_first_bit(Dwarf_Die *member, uint64_t offset, uint64_t unit_size);

/* Visit all below @root, parents first. @visit returns whether to go on to the DIE's children. */
void die_walk(Dwarf_Die *root, bool (*visit)(Dwarf_Die *die, unsigned depth, void *data),
              void *data);

#endif
