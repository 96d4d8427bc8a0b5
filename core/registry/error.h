/* Errors for callers, and warnings for when there is no caller to tell. */
#ifndef CT_ERROR_H
#define CT_ERROR_H

#include "base/descriptor.h"

#include <stdarg.h>
#include <stdbool.h>

/* Remember which file standard error is. */
void ct_errors_init(void);

/* A pipe to a command that has attached. It never blocks, so a line that does not fit is lost. */
struct ct_line_pipe {
    struct ct_descriptor end;
    atomic_ulong lost;
};

/*
 * Append one line to @path, or else to @pipe, or else to standard error. With a @prefix it is a
 * warning. Return false if @path cannot be opened.
 */
bool ct_write_line(const char *path, struct ct_line_pipe *pipe, const char *prefix,
                   const char *format, va_list arguments) __attribute__((format(printf, 4, 0)));

/* Offer each warning to @take first, which returns false to leave it to standard error. */
void ct_warnings_divert(bool (*take)(const char *text));

/* calltap_notice() with a format. */
void ct_notice(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* calltap_fail() without formatting, and so safe in a signal handler. */
int ct_fail_unformatted(int error, const char *message);

/* -ENOMEM, with a message that says what the memory was for. */
int ct_fail_memory(const char *purpose);

#endif
