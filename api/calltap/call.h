/*
 * What a callback can read and change of its call. These functions take no lock. Unless one says
 * otherwise, use it only in the callback that was given the call.
 */
#ifndef CALLTAP_CALL_H
#define CALLTAP_CALL_H

#include <calltap/site.h>

CALLTAP_BEGIN_DECLS_

union calltap_slot {
    uint64_t u64;
    void *ptr;
    uint64_t words[2];
};

enum calltap_outcome {
    CALLTAP_OUTCOME_PENDING,  /* in a prologue, and nobody has skipped the function */
    CALLTAP_OUTCOME_RETURNED, /* also every end of a scope, which cannot tell how it was left */
    CALLTAP_OUTCOME_SKIPPED,
    CALLTAP_OUTCOME_UNWOUND, /* left by an exception, cancellation or pthread_exit(): no result */
};

/** The site that @call passes through. */
CALLTAP_EXPORT_ const calltap_site *calltap_call_site(const calltap_call *call);

/** This tracer's own storage: zero at the prologue, and kept until the epilogue. */
CALLTAP_EXPORT_ union calltap_slot *calltap_call_slot(calltap_call *call);

/** What this tracer's selector attached to the site, or NULL. */
CALLTAP_EXPORT_ void *calltap_call_site_data(const calltap_call *call);

/**
 * This tracer's state for the calling thread: see calltap_tracer_set_thread_state().
 *
 * Return: NULL if the tracer has none, or if there is no memory for it.
 */
CALLTAP_EXPORT_ void *calltap_call_thread_state(calltap_call *call);

/** The correlation id: not 0, unique in the process, and the same for every tracer of the call. */
CALLTAP_EXPORT_ uint64_t calltap_call_id(calltap_call *call);

/**
 * The address of argument @index, which calltap_site_arg() describes, or NULL past the last.
 * What a prologue stores there is what the function receives.
 */
CALLTAP_EXPORT_ void *calltap_call_arg(calltap_call *call, unsigned index);

/**
 * The address of the result, which is zero until the function returns. What an epilogue stores
 * there is what the caller receives, and so is what a prologue stores if the function is skipped.
 *
 * Return: NULL if the site has no result or the call was unwound.
 */
CALLTAP_EXPORT_ void *calltap_call_result(calltap_call *call);

/** In place of an argument's index, for the two functions that say so. */
#define CALLTAP_RESULT (~0U)

/** An argument or a result, widened so that one piece of code serves every size. */
struct calltap_value {
    enum calltap_type type; /* CALLTAP_TYPE_OTHER also for an integer of more than 64 bits */
    uint32_t size;
    void *address;
    union {
        int64_t i64;  /* signed */
        uint64_t u64; /* unsigned and bool */
        double real;
        void *pointer; /* also of a string, which may not be readable */
    } as;
};

/**
 * Read argument @index, or CALLTAP_RESULT.
 *
 * Return: 0, or -EINVAL if the call has no such value.
 */
CALLTAP_EXPORT_ int calltap_call_value(calltap_call *call, unsigned index,
                                       struct calltap_value *value);

/**
 * The address of the program's errno: as the function will find it in a prologue, and as the
 * caller will find it in an epilogue. What a callback does to errno itself is undone.
 */
CALLTAP_EXPORT_ int *calltap_call_errno(calltap_call *call);

/**
 * Do not run the function. Every prologue and epilogue still runs.
 *
 * Return: 0, or -EINVAL outside the prologue of an API function.
 */
CALLTAP_EXPORT_ int calltap_call_skip(calltap_call *call);

/** How the call has ended, as far as it has. */
CALLTAP_EXPORT_ enum calltap_outcome calltap_call_outcome(const calltap_call *call);

/**
 * How long the call had run when this tracer's prologue came. That is 0, unless a plug-in's option
 * "where" needs the call's end: then the prologue is put off until just before the epilogue.
 */
CALLTAP_EXPORT_ uint64_t calltap_call_delay_ns(const calltap_call *call);

/** Whether the hook of calltap_tracer_set_left_hook() has been due for the call. */
CALLTAP_EXPORT_ bool calltap_call_seems_left(const calltap_call *call);

/** In an epilogue: whether the result is what the site's hints call a failure. */
CALLTAP_EXPORT_ bool calltap_call_has_failed(calltap_call *call);

enum calltap_part {
    CALLTAP_PART_ARGUMENTS, /* as in: write(fd=1, buf="hi", n=2) */
    CALLTAP_PART_OUTCOME,   /* in an epilogue, as in: " = -1 ENOSPC", with what it wrote */
};

/**
 * Write one part of the call as printable text, cut to fit @size with its zero. Pointers are read
 * in a way that cannot fault, which costs a system call each.
 *
 * Return: the length of the text.
 */
CALLTAP_EXPORT_ size_t calltap_call_describe(calltap_call *call, enum calltap_part part, char *text,
                                             size_t size);

/** The same for argument @index alone, or for CALLTAP_RESULT; empty if there is no such value. */
CALLTAP_EXPORT_ size_t calltap_call_describe_value(calltap_call *call, unsigned index, char *text,
                                                   size_t size);

/**
 * Fill @addresses with at most @count return addresses of the native stack, as backtrace() would
 * have where the call was made. So for a function the first lies in its caller, and for an
 * annotation in the function that has it. This walks the stack by its call frame information, with
 * no lock and no malloc(). In an epilogue it is the stack on which the call ends.
 *
 * Return: how many it found. Code without that information ends the walk.
 */
CALLTAP_EXPORT_ unsigned calltap_call_backtrace(const calltap_call *call, void **addresses,
                                                unsigned count);

/** The first of those addresses, or NULL. */
CALLTAP_EXPORT_ void *calltap_call_caller(const calltap_call *call);

/**
 * Walk the open calls that the calling thread began, from the newest to the oldest. Pass NULL for
 * the newest, or a call for the one before it. Only calltap_call_site(),
 * calltap_call_stack_address(), calltap_call_seems_left(), this function and
 * calltap_abandon_calls() may be used on the result.
 *
 * Context: anywhere, signal handlers included.
 * Return: a call, or NULL after the oldest.
 */
CALLTAP_EXPORT_ const calltap_call *calltap_call_outer(const calltap_call *call);

/**
 * An address in the stack frame that began the call, which places it among native frames and is
 * not to be followed. After calltap_begin() it is that of the handle, wherever that lies.
 *
 * Context: anywhere, signal handlers included.
 * Return: NULL for a site without duration.
 */
CALLTAP_EXPORT_ const void *calltap_call_stack_address(const calltap_call *call);

/**
 * Give up, without epilogues, the calls that this thread began after @keep, or all its calls for
 * NULL. This releases the pins of calls that longjmp() left; take @keep from
 * calltap_call_outer(NULL) before setjmp(). Ending a call that was given up does nothing.
 *
 * Context: any thread, outside callbacks.
 * Return: 0, -EINVAL if @keep is not open on this thread, or -EBUSY from a callback.
 */
CALLTAP_EXPORT_ int calltap_abandon_calls(const calltap_call *keep);

CALLTAP_END_DECLS_

#endif
