/* The reader of calltap's own traces. */
#ifndef TRACE_NATIVE_H
#define TRACE_NATIVE_H

#include "tools/trace/model.h"
#include "tools/trace/source.h"

bool native_recognises(const struct source *source);

/* Takes over @source. */
struct trace *native_open(struct source *source, const char *path, GError **error);

#endif
