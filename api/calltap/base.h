/*
 * The handles, error reporting and counts that every other header builds on.
 *
 * Functions return 0 or a negative errno, and leave errno itself alone. A NULL handle gives
 * -EINVAL; a getter that cannot return an error gives NULL or 0 for it.
 *
 * A "registry function" is one that takes the registry lock. It may not be called from a signal
 * handler, is no cancellation point, and gives -EDEADLK from a selector or a hook.
 */
#ifndef CALLTAP_BASE_H
#define CALLTAP_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CALLTAP_VERSION_MAJOR 0
#define CALLTAP_VERSION_MINOR 1

/* Where calltap does not run, optional sites are no sites. */
#if defined(CALLTAP_OPTIONAL) && !defined(CALLTAP_DISABLE) && \
    !(defined(__linux__) && defined(__LP64__) && (defined(__x86_64__) || defined(__aarch64__)))
#define CALLTAP_DISABLE
#endif

/* The structs between these keep their layout in a project that packs its own. */
#ifdef __cplusplus
#define CALLTAP_BEGIN_DECLS_             \
    _Pragma("pack(push, 16)") extern "C" \
    {
#define CALLTAP_END_DECLS_ \
    }                      \
    _Pragma("pack(pop)")
#else
#define CALLTAP_BEGIN_DECLS_ _Pragma("pack(push, 16)")
#define CALLTAP_END_DECLS_ _Pragma("pack(pop)")
#endif

/* Without the PLT a call is one jump shorter, and never runs the lazy binder in a handler. */
#if __has_attribute(noplt)
#define CALLTAP_EXPORT_ __attribute__((visibility("default"), noplt))
#else
#define CALLTAP_EXPORT_ __attribute__((visibility("default")))
#endif

CALLTAP_BEGIN_DECLS_

/** One traceable place. Sites are never freed, so the pointer may be kept. */
typedef struct calltap_site calltap_site;

/** One passage through a site. */
typedef struct calltap_call calltap_call;

/** A set of prologues and epilogues, with user data and a state. */
typedef struct calltap_tracer calltap_tracer;

/**
 * The cause of the calling thread's last failure, as a message. Never NULL. The text is valid
 * until the thread's next call into calltap.
 *
 * Context: anywhere.
 */
CALLTAP_EXPORT_ const char *calltap_last_error(void);

/**
 * Set the message of calltap_last_error(), as a plug-in's start function or an enable hook does
 * before it fails. The arguments may include the previous message.
 *
 * Context: not a signal handler.
 * Return: @error.
 */
CALLTAP_EXPORT_ int calltap_fail(int error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/**
 * Write "calltap: " and one line to standard error, for a fault that no caller can be told of.
 * It raises no SIGPIPE, and writes nothing if the program has put another file on descriptor 2.
 *
 * Context: wherever snprintf() is safe.
 */
CALLTAP_EXPORT_ void calltap_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

/**
 * Say what tracing cannot see in this process, as one message of at most 255 bytes. Every trace
 * that the process records, now or later, keeps it, and every view of that trace shows it. While
 * there is no trace it goes to standard error, as from calltap_warn(). A repeat is only counted.
 *
 * Context: anywhere, also a signal handler or the child of vfork().
 */
CALLTAP_EXPORT_ void calltap_notice(const char *text);

/** Counts for the whole process. */
struct calltap_stats {
    size_t size;               /* the caller sets this to sizeof(struct calltap_stats) */
    uint64_t suppressed_calls; /* made by a callback, by calltap or by a handler on top of either */
    uint64_t lost_calls;       /* untraced, for one of the causes below */
    uint64_t abandoned_calls;  /* given up without their epilogues, as after longjmp() */
    uint64_t lost_sites;       /* unregistered for lack of memory or past the site limit */
    /* For diagnosis. What they count may change. */
    uint64_t retired_arrays; /* replaced, and still pinned when calltap last looked */
    uint64_t thread_records; /* in use or pooled */
    /* Parts of lost_calls. The rest were lost for lack of memory. */
    uint64_t too_deep_calls;
    uint64_t foreign_calls; /* by a child of vfork() or clone() that shares the process's memory */
};

/**
 * Fill @stats. Takes no lock.
 *
 * Context: anywhere.
 * Return: 0, or -EINVAL if @stats->size is not set.
 */
CALLTAP_EXPORT_ int calltap_get_stats(struct calltap_stats *stats);

/**
 * Free the retired arrays that nobody pins, and finish the deferred destructions and unloads that
 * have drained. Plug-in functions do this too, and tracer functions all but the unloads.
 *
 * Context: a registry function. From a callback it frees arrays only. Not a thread that a plug-in
 * started, whose code it might unmap.
 * Return: 0.
 */
CALLTAP_EXPORT_ int calltap_collect(void);

CALLTAP_END_DECLS_

#endif
