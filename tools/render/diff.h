/* The forms of a comparison. @top limits each list; with 0, a table has its usual length. */
#ifndef RENDER_DIFF_H
#define RENDER_DIFF_H

#include "tools/analysis/stack_comparison.h"
#include "tools/render/grid.h"

void diff_table(const struct comparison *comparison, unsigned top, const struct screen *screen);
void diff_json(const struct comparison *comparison, unsigned top, const struct screen *screen);

/* Printable, for the caller to free: the name, and "+12.5%", "new" or "gone". */
char *change_label(const struct change *change);
char *change_percent_text(const struct change *change, enum quantity quantity);
char *stack_change_label(const struct stack_comparison *stacks, const struct stack_change *change);
char *stack_change_percent_text(const struct stack_change *change, enum stack_metric metric);
char *estimate_percent_text(const struct estimate *estimate);

/* "+8.0% to +17.0%", or "-". */
char *estimate_interval_text(const struct estimate *estimate);

/* For the parts of the forms. This takes over both texts, and gives "1 -> 2". */
char *diff_from_to(char *before, char *after);

/* Those that are compared, ended by STACK_METRICS. */
const enum stack_metric *diff_stack_metrics(const struct stack_comparison *stacks);

void diff_print_stacks(const struct comparison *comparison, const struct stack_comparison *stacks,
                       unsigned top, const struct screen *screen);

#endif
