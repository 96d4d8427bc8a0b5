/* kv's tracing layer, for those who write tracers with typed callbacks. */
#ifndef KV_TRACE_H
#define KV_TRACE_H

#include "kv.h"

#include <calltap/api.h>

/* Add new functions at the end, so that tables that were compiled earlier keep their meaning. */
#define KV_API(FN, VOID_FN)                                                                   \
    FN(int, kv_version)                                                                       \
    FN(struct kv *, kv_open)                                                                  \
    FN(int, kv_put, (struct kv *, db), (const char *, key), (const char *, value))            \
    FN(int, kv_get, (struct kv *, db), (const char *, key), (char *, buffer), (size_t, size)) \
    VOID_FN(kv_close, (struct kv *, db))

CALLTAP_DECLARE_API(kv, KV_API)

#endif
