/*
 * Seeing how processes end, so that a trace can say it. One that a signal kills cannot tell, but
 * its parent learns of it when it waits.
 */
#include "tracers/preloaded/hooks.h"
#include "tracers/preloaded/next.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

CT_REPLACE(_exit, CT_FIRST_VERSION);
CT_REPLACE(_Exit, CT_FIRST_VERSION);
CT_REPLACE(wait, CT_FIRST_VERSION);
CT_REPLACE(waitpid, CT_FIRST_VERSION);
CT_REPLACE(wait3, CT_FIRST_VERSION);
CT_REPLACE(wait4, CT_FIRST_VERSION);
CT_REPLACE(waitid, CT_FIRST_VERSION);

void _exit(int status)
{
    calltap_private_ending(CT_ENDING_EXIT, status);
    CT_NEXT(_exit)(status);
    __builtin_unreachable();
}

void _Exit(int status)
{
    calltap_private_ending(CT_ENDING_EXIT, status);
    CT_NEXT(_Exit)(status);
    __builtin_unreachable();
}

static pid_t note(pid_t child, const int *status)
{
    if (child > 0 && WIFSIGNALED(*status))
        calltap_private_child_killed(child, WTERMSIG(*status));
    return child;
}

/* A caller that does not want the status is given a place for it. */
#define OR_OWN(status) ((status) = (status) ?: &(int){0})

pid_t wait(int *status)
{
    OR_OWN(status);
    return note(CT_NEXT(wait)(status), status);
}

pid_t waitpid(pid_t pid, int *status, int options)
{
    OR_OWN(status);
    return note(CT_NEXT(waitpid)(pid, status, options), status);
}

pid_t wait3(int *status, int options, struct rusage *usage)
{
    OR_OWN(status);
    return note(CT_NEXT(wait3)(status, options, usage), status);
}

pid_t wait4(pid_t pid, int *status, int options, struct rusage *usage)
{
    OR_OWN(status);
    return note(CT_NEXT(wait4)(pid, status, options, usage), status);
}

int waitid(idtype_t type, id_t id, siginfo_t *child, int options)
{
    int result = CT_NEXT(waitid)(type, id, child, options);

    if (result == 0 && child != NULL && child->si_pid > 0 &&
        (child->si_code == CLD_KILLED || child->si_code == CLD_DUMPED))
        calltap_private_child_killed(child->si_pid, child->si_status);
    return result;
}
