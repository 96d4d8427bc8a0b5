/* Finding out, without touching a process, whether it can be attached to. */
#ifndef ATTACH_REFUSAL_H
#define ATTACH_REFUSAL_H

#include "tools/attach/image.h"

#define C_LIBRARY "libc.so.6"

/* Its image; or NULL, with the cause and the way out. @library is the libcalltap that it would get.
 */
struct image *refusal_check(const struct target *process, const char *library, GError **error);

/* The same for a thread that ptrace() has refused with EPERM. */
bool refusal_explain_denial(const struct target *process, GError **error);

/* Set *@error to @reason, as a refusal; return false. */
bool refuse(const struct target *process, GError **error, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* The libcalltap that it has, or NULL. */
const struct loaded_module *image_calltap(const struct image *image);

#endif
