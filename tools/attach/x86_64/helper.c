/*
 * Doing what must not be cut short, whatever becomes of the command.
 *
 * A command that is stopped by Ctrl-Z while it holds a thread would hold it for ever, and one that
 * is killed between two writes would leave half a patch. The helper is in no job, blocks every
 * signal, and lives for a moment.
 */
#include "tools/attach/x86_64/helper.h"

#include "tools/attach/tracing.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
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

/*
 * In a child, since a filter may kill for it. This process is about to become the program, which
 * must find neither a signal of that child nor its usage; so the kernel is left to reap it.
 */
bool tracing_will_be_allowed(void)
{
    bool *is_allowed =
        mmap(NULL, sizeof *is_allowed, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    struct sigaction programs;

    if (is_allowed == MAP_FAILED)
        return false;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_IGN}, &programs);

    pid_t child = fork();

    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        *is_allowed = ptrace(PTRACE_SEIZE, getppid(), 0, 0) == 0;
        _exit(0);
    }
    if (child > 0)
        waitpid(child, NULL, 0);
    sigaction(SIGCHLD, &programs, NULL);

    bool answer = *is_allowed;

    munmap(is_allowed, sizeof *is_allowed);
    return answer;
}
