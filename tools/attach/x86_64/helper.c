/*
 * Doing what must not be cut short, whatever becomes of the command.
 *
 * A command that is stopped by Ctrl-Z while it holds a thread would hold it for ever, and one that
 * is killed between two writes would leave half a patch. The helper is in no job, blocks every
 * signal, and lives for a moment.
 */
#include "tools/attach/x86_64/helper.h"

#include "tools/attach/tracing.h"
#include "tools/subprocess/subprocess.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STACK_SIZE = 1 << 20,
};

struct job {
    void (*function)(void *data);
    void *data;
};

/* A thread stands still while the helper waits for a processor, so it goes first if it may. */
static int run(void *data)
{
    const struct job *job = data;

    setpgid(0, 0);
    prctl(PR_SET_NAME, HELPER_NAME);
    signal(SIGCHLD, SIG_DFL);
    sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1});
    job->function(job->data);
    return 0;
}

bool helper_run(void (*function)(void *data), void *data)
{
    g_autofree char *stack = g_malloc(STACK_SIZE);
    sigset_t all;
    sigset_t before;

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);

    pid_t helper = clone(run, stack + STACK_SIZE, CLONE_VM | CLONE_VFORK | CLONE_FILES,
                         &(struct job){function, data});
    int error = errno;

    if (helper > 0)
        waitpid(helper, NULL, __WCLONE);
    sigprocmask(SIG_SETMASK, &before, NULL);
    errno = error;
    return helper > 0;
}

bool tracing_is_supported(void)
{
    return true;
}

static int seize_parent(void *unused)
{
    (void)unused;
    prctl(PR_SET_DUMPABLE, 0);
    return (int)ptrace(PTRACE_SEIZE, getppid(), 0, 0);
}

/* In a child, since a filter may kill for it. */
bool tracing_will_be_allowed(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    return subprocess_call(seize_parent, NULL) == 0;
}
