/* What the preloaded part tells the recorders. They are always installed together. */
#ifndef CT_HOOKS_H
#define CT_HOOKS_H

#include "format/layout.h"

#include <calltap/base.h>

#include <signal.h>

/* The process is about to change its user, root or namespace. */
CALLTAP_EXPORT_ void calltap_private_losing_paths(void);

/* It is about to end in this way; or, for an unknown one, has not after all. */
CALLTAP_EXPORT_ void calltap_private_ending(enum ct_ending ending, int status);

CALLTAP_EXPORT_ void calltap_private_child_killed(pid_t child, int signal);

/* The program will not be started, so its traces would only hide the newest real ones. */
CALLTAP_EXPORT_ void calltap_private_discard_traces(void);

/* The program calls sigaction() for SIGBUS. Return true if that is dealt with, and has succeeded.
 */
CALLTAP_EXPORT_ bool calltap_private_bus_action(const struct sigaction *action,
                                                struct sigaction *old);

/* Whether the recorders' handler stands in for the program's action. */
CALLTAP_EXPORT_ bool calltap_private_guards_bus(void);

/* Whether the program takes SIGBUS to be in @mask, where the preloaded part leaves it out. */
static inline bool ct_mask_stands_for_bus(const sigset_t *mask)
{
    return sigismember(mask, SIGSEGV) && sigismember(mask, SIGFPE) && sigismember(mask, SIGILL);
}

#endif
