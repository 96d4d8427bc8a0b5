/* The details of a type of DWARF. */
#ifndef PLAN_DWARF_DETAILS_H
#define PLAN_DWARF_DETAILS_H

#include "tools/plan/dwarf_die.h"

/* Of the type of a parameter, or of a function's result; or NULL. They are never freed. */
const char *dwarf_details_of(Dwarf_Die *owner);

#endif
