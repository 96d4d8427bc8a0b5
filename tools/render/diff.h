/* The forms of a comparison. @top limits each list, unless it is 0. */
#ifndef RENDER_DIFF_H
#define RENDER_DIFF_H

#include "tools/analysis/comparison.h"
#include "tools/render/grid.h"

void diff_table(const struct comparison *comparison, unsigned top, const struct screen *screen);
void diff_json(const struct comparison *comparison, unsigned top, const struct screen *screen);

/* Printable, for the caller to free: the name, and "+12.5%", "new" or "gone". */
char *change_label(const struct change *change);
char *change_percent_text(const struct change *change, enum quantity quantity);

/* "+8.0% to +17.0%", or "-". */
char *change_interval_text(const struct change *change, enum quantity quantity);

#endif
