/* Thread records. They come from a pool that is reused and never unmapped. */
#ifndef CT_THREAD_H
#define CT_THREAD_H

#include "core/registry/call.h"
#include "core/registry/deferred.h"

#include <calltap/plugin.h>

#include <sys/types.h>

/* Why a thread's traced calls are suppressed. */
enum {
    CT_BUSY_CALLBACK = 1, /* in dispatch or a callback, so it must not wait */
    CT_BUSY_REGISTRY = 2,
    CT_BUSY_UNASKED = 4, /* with that: the program has not called calltap */
};

struct ct_thread {
    unsigned busy;
    int *errno_address;
    uint64_t passes_of; /* a tracer's serial, or 0 */
    struct calltap_passes_ *passes;
    struct ct_chain chain;
    struct ct_deferred deferred;

    /* Where each tracer keeps this thread's state. */
    unsigned state_chunk;
    size_t state_index;
    uint64_t serial; /* differs for each thread that has this record */
    bool has_states;
    bool is_exiting;

    bool holds_lock;
    unsigned nested_forks; /* by a selector, a hook or a handler, on top of the lock */
    calltap_plugin *starting_plugin;
    uint64_t next_call_id;

    _Atomic uint64_t suppressed_calls;
    _Atomic uint64_t lost_calls;
    _Atomic uint64_t too_deep_calls; /* these two are among the lost ones */
    _Atomic uint64_t foreign_calls;
    _Atomic uint64_t abandoned_calls;

    _Atomic pid_t tid; /* 0 while the record is free */
    atomic_bool has_exited;
    struct ct_thread *next;

    char last_error[CT_MAX_MESSAGE];
};

/* TLS stays at a few words: lazy TLS allocates, and a large static block makes dlopen() fail. */
extern __thread struct ct_thread *ct_self __attribute__((tls_model("initial-exec")));

/*
 * Stands in for a record while a thread looks for one, so that a handler or a traced mmap() does
 * not start a second search. It also keeps the counts of threads without a record. Threads share
 * it, so nothing but its counts may change.
 */
extern struct ct_thread ct_placeholder_thread;

void ct_threads_init(void);

/* Give the calling thread a record, or return NULL. Works from any context; keeps errno. */
struct ct_thread *ct_thread_attach(void);

static inline struct ct_thread *ct_thread_get(void)
{
    return ct_likely(ct_self != NULL) ? ct_self : ct_thread_attach();
}

/* The newest record; follow next for the rest. */
struct ct_thread *ct_threads(void);

/* False in a child that fork() did not make, which may share its parent's memory. */
bool ct_process_is_known(void);

/* Whether no other thread has a record. One that takes a record later sees all earlier stores. */
bool ct_thread_is_alone(void);

/* Have the calling thread's states released when it exits. Works from any context. */
void ct_thread_watch_exit(struct ct_thread *thread);

/* In the child of fork(): free the records of all other threads. */
void ct_threads_after_fork(void);

/* Return the former reasons, for ct_thread_restore_busy(). */
CT_ALWAYS_INLINE unsigned ct_thread_set_busy(struct ct_thread *thread, unsigned reason)
{
    unsigned was_busy = thread->busy;

    thread->busy = was_busy | reason;
    ct_signal_fence();
    return was_busy;
}

CT_ALWAYS_INLINE void ct_thread_restore_busy(struct ct_thread *thread, unsigned was_busy)
{
    ct_signal_fence();
    thread->busy = was_busy;
}

#endif
