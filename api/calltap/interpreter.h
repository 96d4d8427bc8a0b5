/*
 * Logical frames: showing the functions of an interpreted program in place of the native frames of
 * its interpreter. They appear wherever calltap takes a stack: in samples, in the stacks of calls,
 * and in those of the heap and of locks.
 */
#ifndef CALLTAP_INTERPRETER_H
#define CALLTAP_INTERPRETER_H

#include <calltap/base.h>

CALLTAP_BEGIN_DECLS_

typedef struct calltap_interpreter calltap_interpreter;

/** One walk of one thread's stack. It is valid only in the hook that was given it. */
typedef struct calltap_walk calltap_walk;

/**
 * Give @walk the calling thread's logical frames, the innermost first.
 *
 * It runs only while the interpreter's module is on that thread's stack, and often in a signal
 * handler that may have interrupted any instruction. So it must be async-signal-safe, make no
 * traced call, use at most some kilobytes of stack, and expect frames that are half built or freed.
 */
typedef void calltap_walk_hook(calltap_walk *walk, void *user);

enum calltap_interpreter_flag {
    /* A stack that has logical frames shows no native frame of the interpreter's module at all. */
    CALLTAP_INTERPRETER_HIDES_MODULE = 1,
};

/**
 * Run @hook in each walk of a stack that has a frame of the module in which @code lies. @language
 * is 1 to 15 letters, digits and '_', which are copied; reports give it as the kind of those
 * functions. A forked child keeps it. While the module is unloaded, or loaded elsewhere, it is
 * idle.
 *
 * Context: anywhere, signal handlers included.
 * Return: 0, -EINVAL with the cause, or -ENOSPC if there are 8 interpreters.
 */
CALLTAP_EXPORT_ int calltap_interpreter_add(const char *language, const void *code, unsigned flags,
                                            calltap_walk_hook *hook, void *user,
                                            calltap_interpreter **out);

/**
 * On return its hook is not running, and will not run. A plug-in must do this when it stops. NULL
 * does nothing.
 *
 * Context: any thread, outside the hook and signal handlers.
 */
CALLTAP_EXPORT_ void calltap_interpreter_remove(calltap_interpreter *interpreter);

/**
 * Copy @size bytes from @address, which may be any number. It is for memory that no other thread
 * unmaps meanwhile, and costs a system call for each page that this walk has not read yet.
 *
 * Return: false, and no fault, if they cannot be read. Also once the walk is full, so that the
 * hook's loop ends.
 */
CALLTAP_EXPORT_ bool calltap_walk_read(calltap_walk *walk, void *copy, const void *address,
                                       size_t size);

/**
 * Add the next frame outwards. @key is any number that stands for just its function, file and line,
 * such as a hash of where the interpreter keeps those; or 0 if there is none. calltap remembers
 * keys, so one must never come to stand for another place. The walk is full at 512 frames, and the
 * stack is then shown as cut.
 *
 * Return: true if calltap does not know the key. The frame then counts only if it gets its name.
 */
CALLTAP_EXPORT_ bool calltap_walk_add(calltap_walk *walk, uint64_t key);

/** Name the frame for which that has returned true. The texts are copied, and @file may be NULL. */
CALLTAP_EXPORT_ void calltap_walk_name(calltap_walk *walk, const char *function, const char *file,
                                       unsigned line);

/**
 * Put the frames that were added since the last call of this in place of the native frame that has
 * @stack_address, such as the address of a local variable of the interpreter's loop. Frames that
 * get no place, or the place NULL, are dropped.
 */
CALLTAP_EXPORT_ void calltap_walk_place(calltap_walk *walk, const void *stack_address);

CALLTAP_END_DECLS_

#endif
