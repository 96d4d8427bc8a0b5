/*
 * Children of the command, which the program that it then becomes must not notice.
 *
 * That program must find neither their signals nor their usage in times(). The kernel leaves out a
 * child that it reaps itself, which it does while SIGCHLD is ignored. It then keeps no status
 * either. So a child answers through shared memory, and a program is run by a child in between.
 */
#include "tools/subprocess/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

int subprocess_call(int (*work)(void *data), void *data)
{
    int *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (shared == MAP_FAILED)
        return -errno;
    *shared = -ECHILD;

    /* The status of a child from before must not be lost, so beside one ours is counted. */
    bool has_children = waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0;
    sighandler_t inherited = signal(SIGCHLD, has_children ? SIG_DFL : SIG_IGN);
    pid_t child = fork();

    if (child == 0) {
        *shared = work(data);
        _exit(0);
    }
    if (child < 0)
        *shared = -errno;
    else
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    signal(SIGCHLD, inherited);

    int answer = *shared;

    munmap(shared, sizeof *shared);
    return answer;
}

struct program {
    char *const *words;
    char *const *environment;
    int output;
    bool hides_errors;
};

static int run_and_wait(void *data)
{
    const struct program *program = data;
    int status = -ECHILD;
    pid_t child;

    signal(SIGCHLD, SIG_DFL);
    dup2(program->output, STDOUT_FILENO);
    fcntl(STDOUT_FILENO, F_SETFD, 0);
    if (program->hides_errors)
        dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);

    int error =
        posix_spawn(&child, program->words[0], NULL, NULL, program->words, program->environment);

    if (error != 0)
        return -error;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    return status;
}

int subprocess_run(char *const *words, char *const *environment, int output, bool hides_errors)
{
    return subprocess_call(run_and_wait,
                           &(struct program){words, environment, output, hides_errors});
}
