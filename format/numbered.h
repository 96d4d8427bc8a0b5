/* Creating a trace's file under a name that is not taken. Safe in a signal handler. */
#ifndef CT_NUMBERED_H
#define CT_NUMBERED_H

#include <limits.h>

/*
 * Create @stem.calltap, or @stem-2.calltap and so on if that exists, for this user alone; and the
 * folders above it. Return a descriptor, or a negative errno.
 */
int ct_create_numbered(const char *stem, int flags, char path[PATH_MAX]);

#endif
