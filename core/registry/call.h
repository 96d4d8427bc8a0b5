/* The state of a call, which lives with its pin, and the chain that a thread keeps its calls on. */
#ifndef CT_CALL_H
#define CT_CALL_H

#include "base/compiler.h"
#include "core/registry/array.h"
#include "core/registry/bounds.h"

#include <calltap/call.h>
#include <calltap/runtime.h>

struct ct_thread;

struct ct_link {
    struct ct_link *outer;
    struct ct_link *inner;
    uintptr_t stack_mark; /* a stack pointer above this has left a call; see jump.c */
};

/* What has come between a call and its plain return. */
enum ct_detour {
    CT_DETOUR_NONE,
    CT_DETOUR_SKIPPED,
    CT_DETOUR_UNWOUND,
    CT_DETOUR_LEFT, /* so it seems; it may yet end */
};

/* Eight bytes, so that one store starts it. */
struct ct_progress {
    int saved_errno;
    bool has_id;
    uint8_t detour;
    bool is_ending;
    bool is_claimed; /* by a thread that marks it as left, or by another that ends it */
};

struct calltap_call {
    _Alignas(64) struct ct_link link; /* first, so that a link converts to its call */
    _Atomic(struct ct_array *) pin;   /* NULL while the call is free */
    _Atomic(struct calltap_handle *) handle;
    const calltap_site *site;
    void *params;
    const struct ct_entry *entry; /* whose callback runs, or ran last */
    struct ct_progress progress;
    struct ct_thread *thread; /* whose pin this is */
    union calltap_slot slots[CT_MAX_ENABLED];

    uint64_t id;
    const void *stack_address; /* of a provider's call; that of any other is its handle */

    /* Only for the entries that have a condition. */
    uint32_t hidden_from; /* a bit for each */
    uint64_t began_ns;
    uint64_t delay_ns;

    /* The sweep's hash table of handles, which may not allocate. */
    calltap_call *bucket;
    calltap_call *next_in_bucket;

    /* The scan's hash table of pins, under the registry lock. */
    const struct ct_array *scanned_pin;
    calltap_call *next_scanned;
};

struct ct_block {
    struct ct_block *next;
    unsigned count; /* a power of two */
    calltap_call calls[];
};

/*
 * Only its thread changes a chain, and only while it is busy. From outer to inner:
 *
 *     floor, calls that earlier threads left open, root, open calls up to top, free calls
 *
 * So beginning and ending calls in stack order only moves top. A call that ends on another thread
 * stays in place as a hole, with no pin, until the next sweep.
 */
struct ct_chain {
    struct ct_link *top;
    struct ct_link root;
    struct ct_link floor;
    _Atomic(struct ct_block *) blocks; /* the newest and largest first */
    unsigned capacity;
    unsigned sweep_delay; /* at the limit: calls to lose before the next sweep */
};

/* The free call that is next, or NULL when they have run out. */
static inline calltap_call *ct_chain_next(const struct ct_chain *chain)
{
    return (calltap_call *)chain->top->inner;
}

/* Sweep, and grow if that frees too little. Return the next free call, or NULL. */
calltap_call *ct_chain_make_room(struct ct_thread *thread);

/* Move @call, from anywhere at or below top, to the free calls. */
void ct_chain_close(struct ct_chain *chain, calltap_call *call);

/* Start with no calls. */
void ct_chain_init(struct ct_chain *chain);

/* Put the calls that a dead thread left open out of its successor's sight. */
void ct_chain_inherit(struct ct_chain *chain);

/* Free every call without trusting the links, for a thread that fork() left behind. */
void ct_chain_reset(struct ct_chain *chain);

/* Give up the open calls whose handles lie in a stack that has ended. */
void ct_chain_abandon_stack(struct ct_thread *thread, const void *stack, size_t size);

/* Whether one of the thread's own open calls pins @tracer. Needs the registry lock. */
bool ct_chain_pins(const struct ct_chain *chain, const calltap_tracer *tracer);

#endif
