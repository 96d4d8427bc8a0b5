/* What the planner needs to know of the types of parameters and results, worked out once each. */
#ifndef PLAN_DWARF_TYPES_H
#define PLAN_DWARF_TYPES_H

#include "base/calling/passing.h"
#include "tools/plan/dwarf_unit.h"

struct type_facts {
    struct ct_type passing;
    enum calltap_type type;
    const char *enumerators;
    const char *name;
    const char *details;
    bool is_never_trivial; /* whichever constructors a class that contains it keeps */
};

struct dwarf_types;

struct dwarf_types *dwarf_types_new(void);
void dwarf_types_free(struct dwarf_types *types);

/* The type of a parameter, or of a function's result. It lasts as long as @types. */
const struct type_facts *dwarf_types_of(struct dwarf_types *types, Dwarf_Die *owner,
                                        enum source_language language);

#endif
