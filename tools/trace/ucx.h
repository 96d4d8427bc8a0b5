/* The reader of UCX's profile files. */
#ifndef TRACE_UCX_H
#define TRACE_UCX_H

#include "tools/trace/model.h"
#include "tools/trace/source.h"

bool ucx_recognises(const struct source *source);

/* Takes over @source. */
struct trace *ucx_open(struct source *source, const char *path, GError **error);

#endif
