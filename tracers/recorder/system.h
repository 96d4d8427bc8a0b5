/* System services in the forms that are safe inside a traced call. */
#ifndef CT_SYSTEM_H
#define CT_SYSTEM_H

#include "base/descriptor.h"
#include "base/hash.h"
#include "base/pages.h"
#include "base/safe_read.h"

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* ct_create_numbered() and unlink(). For a @session that is not 0, its command does them. */
int ct_create_trace(uint64_t session, const char *stem, int flags, char path[PATH_MAX]);
void ct_remove_trace(uint64_t session, const char *path);

/* The size past which growing a file raises SIGXFSZ. */
uint64_t ct_file_size_limit(void);

/* The text of an errno, without the locale's message files. */
const char *ct_error_text(int error);

#endif
