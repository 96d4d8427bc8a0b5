/* Finding traces, and opening them in whichever format they have. */
#ifndef TRACE_OPEN_H
#define TRACE_OPEN_H

#include "tools/trace/model.h"

/* The files that @paths name or hold; for none, those of the newest calltap-* folder here. */
GPtrArray *trace_find(char *const *paths, GError **error);

struct trace *trace_open(const char *path, GError **error);

#endif
