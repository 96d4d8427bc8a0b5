/*
 * Tracers and their state machine. Every function here is a registry function (see base.h), and
 * may be called from any thread or from a callback.
 *
 *              enable                disable              last pin gone
 *   DISABLED ---------> ENABLED ---------------> DRAINING -------------> DISABLED
 *                          ^------- enable ---------'
 *
 * Functions that change a tracer need it DISABLED, and give -EBUSY otherwise. Once its destruction
 * has begun they give -EINVAL. A function that fails changes nothing.
 */
#ifndef CALLTAP_TRACER_H
#define CALLTAP_TRACER_H

#include <calltap/site.h>

CALLTAP_BEGIN_DECLS_

enum calltap_state {
    CALLTAP_STATE_DISABLED,
    CALLTAP_STATE_ENABLED,
    CALLTAP_STATE_DRAINING, /* gets no new calls, but an open call still pins it */
};

/** A prologue or an epilogue. Traced calls that it makes pass through untraced. */
typedef void calltap_callback(calltap_call *call, void *user);

/**
 * Make a disabled tracer with no subscriptions. @name is copied, and appears in messages. @user is
 * passed to all its callbacks and hooks.
 *
 * Return: 0, -EINVAL or -ENOMEM.
 */
CALLTAP_EXPORT_ int calltap_tracer_create(const char *name, void *user, calltap_tracer **out);

/**
 * Run @prologue and @epilogue at the sites that @filter selects (see calltap_filter_match()), now
 * or when they load. Either may be NULL. A tracer has one pair for each site, from the last
 * subscription that matches, so two NULLs take sites out of earlier subscriptions.
 *
 * Return: 0, -EINVAL for a malformed filter, -EBUSY or -ENOMEM.
 */
CALLTAP_EXPORT_ int calltap_tracer_subscribe(calltap_tracer *tracer, const char *filter,
                                             calltap_callback *prologue,
                                             calltap_callback *epilogue);

/** A selector's answer for one site. */
struct calltap_selection {
    calltap_callback *prologue; /* starts as NULL */
    calltap_callback *epilogue; /* starts as NULL */
    void *site_data;            /* starts as the tracer last left it for this site, at first NULL */
};

/**
 * Decides for one site, at each enable and when the site loads while the tracer is enabled. It
 * runs under the registry lock: it may inspect the site, but must not call dlopen(), dlsym() or a
 * registry function. For memory use calltap_selection_alloc(): a host's own malloc() can deadlock
 * here against fork().
 *
 * Return: true to use @selection, or false to leave the site to earlier subscriptions.
 */
typedef bool calltap_selector(const calltap_site *site, struct calltap_selection *selection,
                              void *user);

/**
 * Zeroed memory, aligned to 16, that lasts until the tracer is destroyed.
 *
 * Context: the selector that was given @selection.
 * Return: NULL for lack of memory, which makes the enable fail.
 */
CALLTAP_EXPORT_ void *calltap_selection_alloc(struct calltap_selection *selection, size_t size);

/**
 * Add @selector as the tracer's latest subscription.
 *
 * Return: 0, -EINVAL, -EBUSY or -ENOMEM.
 */
CALLTAP_EXPORT_ int calltap_tracer_select(calltap_tracer *tracer, calltap_selector *selector);

/**
 * Prologues run from the highest priority to the lowest, and in enable order within one priority.
 * Epilogues run in reverse. The default is 0.
 *
 * Return: 0, -EINVAL or -EBUSY.
 */
CALLTAP_EXPORT_ int calltap_tracer_set_priority(calltap_tracer *tracer, int priority);

/**
 * Free @tracer from the option "filter" of the plug-in that has made it. This is for one that would
 * be wrong with only some of its sites, as one that pairs allocations with frees.
 *
 * Return: 0, -EINVAL or -EBUSY.
 */
CALLTAP_EXPORT_ int calltap_tracer_ignore_filter(calltap_tracer *tracer);

/**
 * Give the tracer @size bytes (at most 65536) for each thread, zeroed and aligned to 64, which
 * calltap_call_thread_state() returns. They are kept across disable and enable.
 *
 * @release, if not NULL, runs once for each state that was used: when its thread exits, or else on
 * another thread, at the latest when the tracer is destroyed. It counts as a callback.
 *
 * Return: 0, -EINVAL, -EBUSY, or -EEXIST on a second use.
 */
CALLTAP_EXPORT_ int calltap_tracer_set_thread_state(calltap_tracer *tracer, size_t size,
                                                    void (*release)(void *state, void *user));

/** Each hook is optional, and runs under the registry lock with the limits of a selector. */
struct calltap_hooks {
    size_t size; /* sizeof(struct calltap_hooks) */

    /* Before the first call can arrive. A negative errno makes the enable fail with it. */
    int (*enable)(void *user);

    /* After the last call has been let in; epilogues may follow. */
    void (*disable)(void *user);

    /*
     * In the child of fork(), whatever the tracer's state. @thread_state is the forking thread's,
     * or NULL; those of other threads are dropped without a release.
     */
    void (*fork_child)(void *thread_state, void *user);
};

/**
 * Copy @hooks into the tracer.
 *
 * Return: 0, -EINVAL, -EBUSY, or -E2BIG if it sets a hook that this library does not know.
 */
CALLTAP_EXPORT_ int calltap_tracer_set_hooks(calltap_tracer *tracer,
                                             const struct calltap_hooks *hooks);

/**
 * Run @hook, at most once for a call and on the thread that began it, when the call seems to have
 * been left without its epilogue, as by longjmp(). A tracer that follows how calls nest should then
 * stop placing new calls inside it. A switch of stacks can look the same, so the epilogue may yet
 * come. @hook counts as a callback, but the call's arguments and result may be gone.
 *
 * Return: 0, -EINVAL or -EBUSY.
 */
CALLTAP_EXPORT_ int calltap_tracer_set_left_hook(calltap_tracer *tracer, calltap_callback *hook);

/**
 * Let @tracer see every call that starts from now on. Does nothing if it is enabled.
 *
 * Return: 0, -EINVAL, -ENOMEM, -ENOSPC if 32 tracers are enabled, -EPROTO if one of its typed
 * tables was compiled against another signature, or the enable hook's error.
 */
CALLTAP_EXPORT_ int calltap_tracer_enable(calltap_tracer *tracer);

/**
 * Stop new calls from reaching @tracer, without waiting. Calls that already ran its prologue still
 * get their epilogue. Does nothing unless it is enabled.
 *
 * Return: 0, -EINVAL, or -ENOMEM with the tracer still enabled.
 */
CALLTAP_EXPORT_ int calltap_tracer_disable(calltap_tracer *tracer);

/** Return: an enum calltap_state, or -EINVAL. */
CALLTAP_EXPORT_ int calltap_tracer_state(calltap_tracer *tracer);

/**
 * Wait until @tracer has drained, for at most @timeout_ms, or without limit if that is negative.
 *
 * Return: 0, -EINVAL, -EBUSY if it is enabled, -ETIMEDOUT, or -EDEADLK if the calling thread has
 * one of its calls open or would have to wait inside a callback.
 */
CALLTAP_EXPORT_ int calltap_tracer_wait(calltap_tracer *tracer, int timeout_ms);

/**
 * Wait until @tracer has drained, then free it. On return none of its callbacks is running or will
 * run.
 *
 * Return: 0, -EINVAL, -EBUSY if it is enabled, or -EDEADLK as for calltap_tracer_wait().
 */
CALLTAP_EXPORT_ int calltap_tracer_destroy(calltap_tracer *tracer);

/**
 * Destroy @tracer without waiting; do not use the handle again. Once it has drained, the next
 * registry function that is called outside a callback (this one included) frees it and runs
 * @release, if not NULL, with no lock held. See calltap_collect().
 *
 * Return: 0, -EINVAL, or -EBUSY if it is enabled.
 */
CALLTAP_EXPORT_ int calltap_tracer_destroy_later(calltap_tracer *tracer,
                                                 void (*release)(void *user));

CALLTAP_END_DECLS_

#endif
