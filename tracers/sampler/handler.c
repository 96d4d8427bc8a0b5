/* The signal handler, and the choice of a signal that the program has no use for. */
#include "tracers/sampler/state.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* The C library's own, which the preloaded part does not replace. */
int __sigaction(int number, const struct sigaction *action, struct sigaction *old);

enum {
    STANDARD_SIGNALS = 31,
};

/* Ignored by default, so one that is pending across exec() or a reset of handlers kills nobody. */
static const int candidates[] = {SIGURG, SIGWINCH, 0};

static atomic_uint choice;
static struct sigaction programs; /* the default or to ignore, while ours is in its place */
static pid_t installer;           /* a child of vfork() has its own handlers, and our memory */

int ct_handler_signal(void)
{
    return candidates[choice];
}

static bool is_function(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

static void handle(int number, siginfo_t *signal, void *context)
{
    int saved_errno = errno;

    (void)number;
    ct_sample_take(signal, context);
    errno = saved_errno;
}

static bool is_installed(int number, struct sigaction *current)
{
    __sigaction(number, NULL, current);
    return current->sa_sigaction == handle;
}

bool ct_handler_install(void)
{
    struct sigaction ours = {.sa_sigaction = handle, .sa_flags = SA_SIGINFO | SA_RESTART};
    struct sigaction current;

    /* Unlike sigfillset(), this includes the signal that cancels a thread. */
    memset(&ours.sa_mask, 0xff, sizeof ours.sa_mask);
    installer = getpid();
    for (; ct_handler_signal() != 0; choice++) {
        if (is_installed(ct_handler_signal(), &current))
            return true;
        if (!is_function(&current))
            return __sigaction(ct_handler_signal(), &ours, &programs) == 0;
    }
    return false;
}

void ct_handler_remove(void)
{
    struct sigaction current;

    if (ct_handler_signal() != 0 && is_installed(ct_handler_signal(), &current))
        __sigaction(ct_handler_signal(), &programs, NULL);
}

/* Sharing would not do: a signal of the program's is lost when it meets a pending one of ours. */
static bool give_way(struct ct_sampler *sampler)
{
    if (sampler != NULL) {
        ct_sampler_publish(NULL);
        ct_targets_stop(sampler);
    }
    ct_handler_remove();
    choice++;
    if (sampler == NULL || !ct_handler_install())
        return sampler == NULL;
    ct_sampler_publish(sampler);
    ct_targets_update(sampler);
    return true;
}

static void give_up(int number)
{
    int saved_errno = errno;
    struct ct_sampler *sampler = ct_sampler_lock();
    bool goes_on = number != ct_handler_signal() || give_way(sampler);

    ct_sampler_unlock();
    if (!goes_on)
        calltap_warn("sampling has stopped: " CT_NO_SIGNAL_LEFT);
    errno = saved_errno;
}

void ct_handler_check(void)
{
    struct ct_sampler *sampler = ct_sampler_lock();
    int number = ct_handler_signal();
    struct sigaction current;
    bool is_gone = sampler != NULL && !is_installed(number, &current);

    if (is_gone && !is_function(&current))
        ct_handler_install();
    ct_sampler_unlock();
    if (is_gone && is_function(&current))
        give_up(number);
}

bool calltap_private_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    struct sigaction earlier;

    if (number == 0 || number != ct_handler_signal() || getpid() != installer ||
        !is_installed(number, &earlier))
        return false;
    if (action != NULL && is_function(action)) {
        give_up(number);
        return false;
    }
    earlier = programs;
    if (action != NULL)
        programs = *action;
    if (old != NULL)
        *old = earlier;
    return true;
}

int calltap_private_blocking(const sigset_t *signals)
{
    int number = ct_handler_signal();
    int count = 0;

    if (number == 0 || sigismember(signals, number) <= 0)
        return 0;
    for (int other = 1; other <= STANDARD_SIGNALS; other++)
        count += sigismember(signals, other) > 0;
    if (count > STANDARD_SIGNALS / 2)
        return number;

    /* It picked this one, so it may well read it from a signalfd(), as PostgreSQL does. */
    if (getpid() == installer)
        give_up(number);
    return 0;
}
