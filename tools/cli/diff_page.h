/* calltap diff --format html */
#ifndef CLI_DIFF_PAGE_H
#define CLI_DIFF_PAGE_H

#include "tools/analysis/comparison.h"

/* As cli_say(), for what the reader of a page must know too. */
int diff_warn(int status, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* With the warnings so far. Return a status. */
int diff_write_page(const struct comparison *comparison, const char *path);

#endif
