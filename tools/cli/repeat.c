/* record --repeat. */
#include "tools/cli/repeat.h"

#include "tools/cli/cli.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* A terminal sends its signals to the program too. Any other is passed on. */
static int await(pid_t child, const sigset_t *watched, bool *is_interrupted)
{
    siginfo_t signal;
    int status = 0;

    while (waitpid(child, &status, WNOHANG) == 0) {
        if (sigwaitinfo(watched, &signal) < 0 || signal.si_signo == SIGCHLD)
            continue;
        *is_interrupted = true;
        if (signal.si_code != SI_KERNEL)
            kill(child, signal.si_signo);
    }
    return status;
}

static int shell_status(int status)
{
    const int first_signal = 128;

    return WIFSIGNALED(status) ? first_signal + WTERMSIG(status) : WEXITSTATUS(status);
}

int repeat(unsigned count, int (*run)(void *data), void *data)
{
    static const int signals[] = {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP};
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    bool is_interrupted = false;
    sigset_t watched;
    sigset_t inherited;
    int usual = 0;

    sigemptyset(&watched);
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        struct sigaction action;

        /* One that is ignored, as under nohup, must not end the series. */
        if (sigaction(signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&watched, signals[i]);
    }
    sigprocmask(SIG_BLOCK, &watched, &inherited);
    for (unsigned done = 1; done <= count; done++) {
        lseek(STDIN_FILENO, input_start, SEEK_SET);

        pid_t child = fork();

        if (child < 0)
            return cli_say(STATUS_FAILED, "cannot start run %u: %s", done, g_strerror(errno));
        if (child == 0) {
            signal(SIGCHLD, on_child);
            sigprocmask(SIG_SETMASK, &inherited, NULL);
            _exit(run(data));
        }

        int status = await(child, &watched, &is_interrupted);

        usual = done == 1 ? status : usual;
        if (WIFSIGNALED(status) || is_interrupted)
            return cli_say(shell_status(status) ?: STATUS_FAILED,
                           "run %u of %u was ended by a signal", done, count);
        if (status != usual)
            return cli_say(
                shell_status(status) ?: shell_status(usual),
                "run %u of %u ended with status %d, and the first with %d, so they are not alike",
                done, count, shell_status(status), shell_status(usual));
    }
    return shell_status(usual);
}
