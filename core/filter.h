/* Filters over site names. They are applied as text, so they need no memory. */
#ifndef CT_FILTER_H
#define CT_FILTER_H

#include <stdbool.h>

/* Return 0, or -EINVAL with a sentence that names the fault. */
int ct_filter_check(const char *filter);

/* For a filter that passed the check. */
bool ct_filter_selects(const char *filter, const char *domain, const char *name);

#endif
