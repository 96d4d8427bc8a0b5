/* The part of a report that has call paths and samples, in each of its forms. */
#ifndef RENDER_PATHS_H
#define RENDER_PATHS_H

#include "tools/render/grid.h"
#include "tools/render/json.h"

/* Printable, for the caller to free: the file and line, or else the module. */
char *paths_location(const struct place *place);

void paths_print_profile(const struct summary *summary, const struct profile *profile,
                         const struct screen *screen);

/* Its calls and its samples. */
void paths_print_section(const struct summary *summary, const struct section *section,
                         const struct screen *screen);

/* How the samples fell, and what the paths lack. */
void paths_print_notes(const struct summary *summary, const struct screen *screen);

void paths_add_json(json_t *report, const struct summary *summary);

#endif
