/* The probes that --heap wants wherever the functions exist. */
#ifndef PLAN_ALLOCATORS_H
#define PLAN_ALLOCATORS_H

#include "tools/plan/resolve.h"

void allocators_add_terms(struct resolution *resolution);

#endif
