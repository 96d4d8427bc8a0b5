/* The signal handler, which shares its signal with whatever the program wants done on it. */
#include "tracers/sampler/state.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* The C library's own, which the preloaded part does not replace. */
int __sigaction(int number, const struct sigaction *action, struct sigaction *old);

static struct sigaction programs;
static pid_t installer; /* a child of vfork() has its own handlers, and our memory */

static bool is_function(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

static void pass_on(int number, siginfo_t *signal, ucontext_t *context)
{
    struct sigaction action = programs;

    if (!is_function(&action))
        return;
    if (action.sa_flags & SA_RESETHAND)
        programs.sa_handler = SIG_DFL;
    for (int other = 1; other < NSIG; other++) {
        if (sigismember(&context->uc_sigmask, other) > 0 ||
            (other == number && !(action.sa_flags & SA_NODEFER)))
            sigaddset(&action.sa_mask, other);
    }
    pthread_sigmask(SIG_SETMASK, &action.sa_mask, NULL);
    action.sa_sigaction(number, signal, context);
}

static void handle(int number, siginfo_t *signal, void *context)
{
    int saved_errno = errno;
    bool is_ours = ct_sample_take(signal, context);

    errno = saved_errno;
    if (!is_ours)
        pass_on(number, signal, context);
}

static bool is_installed(struct sigaction *current)
{
    __sigaction(CT_SAMPLE_SIGNAL, NULL, current);
    return current->sa_sigaction == handle;
}

static int install_over(const struct sigaction *action)
{
    struct sigaction ours = {
        .sa_sigaction = handle,
        .sa_flags = SA_SIGINFO | SA_RESTART | (action->sa_flags & SA_ONSTACK),
    };

    /* Unlike sigfillset(), this includes the signal that cancels a thread. */
    memset(&ours.sa_mask, 0xff, sizeof ours.sa_mask);
    programs = *action;
    return __sigaction(CT_SAMPLE_SIGNAL, &ours, NULL);
}

bool ct_handler_install(bool may_displace)
{
    struct sigaction current;

    installer = getpid();
    if (is_installed(&current))
        return true;
    return (may_displace || !is_function(&current)) && install_over(&current) == 0;
}

/* It stays in front of a handler, which must not be given a signal that is still on its way. */
void ct_handler_remove(void)
{
    struct sigaction current;

    if (is_installed(&current) && !is_function(&programs))
        __sigaction(CT_SAMPLE_SIGNAL, &programs, NULL);
}

int calltap_private_sigaction(const struct sigaction *action, struct sigaction *old)
{
    struct sigaction earlier;
    bool is_shared = is_installed(&earlier);
    int status = 0;

    if (is_shared)
        earlier = programs;
    if (action != NULL)
        status = is_shared && getpid() == installer ? install_over(action)
                                                    : __sigaction(CT_SAMPLE_SIGNAL, action, NULL);
    if (old != NULL)
        *old = earlier;
    return status;
}

/* Nobody picks both of the other two: such a set was made by filling it. */
bool calltap_private_blocks_needlessly(const sigset_t *signals)
{
    return !is_function(&programs) && sigismember(signals, CT_SAMPLE_SIGNAL) > 0 &&
           sigismember(signals, SIGSTKFLT) > 0 && sigismember(signals, SIGVTALRM) > 0;
}
