/*
 * The time trace: each thread's newest CALLTAP_LOG events, in memory. Several can exist, each with
 * its own filter. These functions work while other threads log, and not from a signal handler.
 *
 * With CALLTAP_DISABLE defined they succeed, the trace is empty, and the library need not be
 * linked.
 */
#ifndef CALLTAP_TIMETRACE_H
#define CALLTAP_TIMETRACE_H

#include <calltap/base.h>

#include <errno.h>
#include <stdio.h>

#if defined(CALLTAP_OPTIONAL) && !defined(CALLTAP_DISABLE)
#include <calltap/detail/optional.h>
#endif

CALLTAP_BEGIN_DECLS_

typedef struct calltap_timetrace calltap_timetrace;

enum {
    /* Also the events from before the time at which every ring that has wrapped still has data. */
    CALLTAP_TIMETRACE_ALL = 1,
};

#ifndef CALLTAP_DISABLE

/**
 * Start to keep events. @options are those of the plug-in "timetrace", such as
 * "log-size=1M,filter=net:*", or NULL.
 *
 * Context: not a callback.
 * Return: 0, or an error of calltap_plugin_load().
 */
CALLTAP_EXPORT_ int calltap_timetrace_start(const char *options, calltap_timetrace **out);

/**
 * Print the events of all threads in order of time, as "%8.1f ns (+%6.1f ns): message" lines with
 * the time since the first line and since the one before.
 *
 * Return: 0, -EINVAL, -ENOMEM, or -EIO if @stream fails.
 */
CALLTAP_EXPORT_ int calltap_timetrace_print(calltap_timetrace *timetrace, FILE *stream,
                                            unsigned flags);

/** The same as a string, which the caller must free(). */
CALLTAP_EXPORT_ int calltap_timetrace_text(calltap_timetrace *timetrace, unsigned flags,
                                           char **out);

/** Forget the events so far. Return: 0, -EINVAL or -ENOMEM. */
CALLTAP_EXPORT_ int calltap_timetrace_reset(calltap_timetrace *timetrace);

/** Free @timetrace, without waiting. Return: 0, -EINVAL, or -ENOMEM with it still running. */
CALLTAP_EXPORT_ int calltap_timetrace_stop(calltap_timetrace *timetrace);

#ifndef CALLTAP_OPTIONAL
/**
 * The time in the unit of the built-in tracers' clock, for CALLTAP_LOG_AT.
 *
 * Context: anywhere.
 */
CALLTAP_EXPORT_ uint64_t calltap_ticks(void);

/**
 * The nanoseconds that pass in @ticks, the difference of two such times.
 *
 * Context: anywhere.
 */
CALLTAP_EXPORT_ double calltap_ticks_to_ns(uint64_t ticks);
#else
#define calltap_ticks() calltap_optional_ticks_()
#define calltap_ticks_to_ns(ticks) calltap_optional_ticks_to_ns_(ticks)
#endif

#else

#define calltap_timetrace_start(options, out) \
    __extension__({                           \
        (void)(options);                      \
        *(out) = NULL;                        \
        0;                                    \
    })
#define calltap_timetrace_print(timetrace, stream, flags) \
    __extension__({                                       \
        (void)(timetrace), (void)(stream), (void)(flags); \
        0;                                                \
    })
#define calltap_timetrace_text(timetrace, flags, out)                    \
    __extension__({                                                      \
        (void)(timetrace), (void)(flags);                                \
        (*(out) = (char *)__builtin_calloc(1, 1)) != NULL ? 0 : -ENOMEM; \
    })
#define calltap_timetrace_reset(timetrace) \
    __extension__({                        \
        (void)(timetrace);                 \
        0;                                 \
    })
#define calltap_timetrace_stop(timetrace) calltap_timetrace_reset(timetrace)
#define calltap_ticks() UINT64_C(0)
#define calltap_ticks_to_ns(ticks) ((double)(ticks))

#endif

CALLTAP_END_DECLS_

#endif
