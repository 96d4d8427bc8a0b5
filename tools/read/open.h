/* Finding traces, and opening them in whichever format they have. */
#ifndef READ_OPEN_H
#define READ_OPEN_H

#include "tools/read/model.h"

/* The files that @paths name or hold; for none, those of the newest calltap-* folder here. */
GPtrArray *trace_find(char *const *paths, GError **error);

struct trace *trace_open(const char *path, GError **error);

bool trace_is_named_as_piece(const char *path);

#endif
