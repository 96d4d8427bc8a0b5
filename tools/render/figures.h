/* The columns that only some sites have: errors, bytes and a sum; and the keys of groups. */
#ifndef RENDER_FIGURES_H
#define RENDER_FIGURES_H

#include "tools/analysis/summary.h"
#include "tools/render/grid.h"

enum figure {
    FIGURE_ERRORS,
    FIGURE_BYTES,
    FIGURE_SUM,
    FIGURE_COUNT,
};

/* NaN if @totals does not have it. */
double figure_of(const struct totals *totals, enum figure figure);

/* A bit for each that @totals has. */
unsigned figures_of(const struct totals *totals);

/* For the caller to free. */
char *figure_text(enum figure figure, double value);

/*
 * Columns for the bits of @figures from @place on, with @suffix on their titles; and their cells. A
 * narrow screen may drop errors and bytes, unless that is the figure to be @kept.
 */
void figures_insert_columns(struct grid *grid, unsigned place, unsigned figures, const char *suffix,
                            int kept);
void figures_add(struct grid *grid, unsigned figures, const struct totals *totals);

/* What the groups' keys are called: "file" for those of --io, and then each expression. */
GStrv key_names(const struct summary *summary);

/* A text for each of those names, not yet printable. They are empty if @group is NULL. */
GStrv key_texts(const struct summary *summary, const struct group *group);

void keys_insert_columns(struct grid *grid, unsigned place, const struct summary *summary);
void keys_add(struct grid *grid, const struct summary *summary, const struct group *group);

#endif
