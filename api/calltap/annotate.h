/*
 * Macros that put sites into your own code. Each costs one load and one branch while nobody
 * listens, and works from any context, signal handlers included. Names are string literals.
 *
 * With CALLTAP_OPTIONAL defined the library is not linked, and they work whenever the process has
 * it. With CALLTAP_DISABLE defined they compile to nothing, and the library need not be linked.
 */
#ifndef CALLTAP_ANNOTATE_H
#define CALLTAP_ANNOTATE_H

#include <calltap/detail/annotate.h>

/** The domain of the annotations that follow. Define it before the include, or redefine it. */
#ifndef CALLTAP_DOMAIN
#define CALLTAP_DOMAIN "app"
#endif

/**
 * A call from here to the end of the block, however the block is left. Exceptions and cancellation
 * need -fexceptions, which pkg-config supplies. In C, gcc lets a goto or a case label jump past
 * this declaration, which crashes at the end of the block: build with -Wjump-misses-init.
 */
#define CALLTAP_SCOPE(name) CALLTAP_SCOPE_(__COUNTER__, "" name)

/** A scope that is named after the enclosing function. <calltap/calltap.hpp> adds its class. */
#define CALLTAP_FUNCTION() CALLTAP_SCOPE_(__COUNTER__, NULL)

/** A scope around function(...), arguments included, with the value of that call. */
#define CALLTAP_CALL(function, ...) CALLTAP_CALL_(#function, function(__VA_ARGS__))

/*
 * The arguments below are evaluated only while someone listens. A value is an integer, a
 * floating-point number or a pointer; an id is an integer or a pointer. In C++ it can hold no
 * lambda or CALLTAP_CALL, and needs parentheses if it has a template's comma.
 */

/** A point in time. */
#define CALLTAP_MARK(name) CALLTAP_EVENT_(__COUNTER__, CALLTAP_KIND_MARK, "" name)

/** A value over time. */
#define CALLTAP_COUNTER(name, value) \
    CALLTAP_EVENT_(__COUNTER__, CALLTAP_KIND_COUNTER, "" name, value)

/** Work that crosses functions and threads. An id names one request at a time in its domain. */
#define CALLTAP_REQUEST_BEGIN(id, name, value) \
    CALLTAP_EVENT_(__COUNTER__, CALLTAP_KIND_REQUEST_BEGIN, "" name, CALLTAP_ID_(id), value)
#define CALLTAP_REQUEST_STEP(id, name, value) \
    CALLTAP_EVENT_(__COUNTER__, CALLTAP_KIND_REQUEST_STEP, "" name, CALLTAP_ID_(id), value)
#define CALLTAP_REQUEST_END(id, name) \
    CALLTAP_EVENT_(__COUNTER__, CALLTAP_KIND_REQUEST_END, "" name, CALLTAP_ID_(id))

/** A printf format and up to 16 values, which are captured and left for a tracer to format. */
#define CALLTAP_LOG(format, ...)                                                 \
    do {                                                                         \
        CALLTAP_CHECK_FORMAT_(format, ##__VA_ARGS__);                            \
        CALLTAP_EVENT_(__COUNTER__, CALLTAP_KIND_LOG, "" format, ##__VA_ARGS__); \
    } while (0)

/** The same with up to 15 values, for an event that happened at @time, from calltap_ticks(). */
#define CALLTAP_LOG_AT(time, format, ...)                                              \
    do {                                                                               \
        CALLTAP_CHECK_FORMAT_(format, ##__VA_ARGS__);                                  \
        CALLTAP_EVENT_(__COUNTER__, CALLTAP_KIND_LOG_AT, "" format, CALLTAP_ID_(time), \
                       ##__VA_ARGS__);                                                 \
    } while (0)

#endif
