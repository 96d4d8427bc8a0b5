/*
 * Surviving a trace that someone truncates, as logrotate's copytruncate does.
 *
 * Touching a mapping past the end of its file raises SIGBUS, and nothing can keep a file from being
 * truncated. So a handler stands in front of the program's own action for that signal. For an
 * address in a trace it detaches the store, after which the faulting instruction runs again on
 * private memory. Any other signal goes where it would have gone: our handler is installed with the
 * program's flags and mask, and calls the program's or dies in its place. Where the program ignores
 * the signal we install nothing, since exec() would turn that into the default.
 *
 * The preloaded part sends the program's sigaction() here, so that it neither sees nor replaces us.
 */
#include "tracers/preloaded/hooks.h"
#include "tracers/recorder/open_traces.h"

#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

/* The C library's own, which the preloaded part does not replace. */
int __sigaction(int number, const struct sigaction *action, struct sigaction *old);

static struct sigaction programs;
static _Atomic pid_t installer; /* a child of vfork() has its own handlers, and our memory */
static atomic_uint watchers;
static atomic_bool is_relied_on; /* by the preloaded part, for masks that threads still have */

static bool give_up_if_its(struct ct_recorder *recorder, void *address)
{
    struct ct_store *store = ct_recorder_store_at(recorder, address);

    if (store != NULL)
        ct_store_give_up(store);
    return store != NULL;
}

static void handle(int number, siginfo_t *signal, void *context);

static int install(const struct sigaction *action)
{
    struct sigaction ours = *action;

    programs = *action;
    if (action->sa_handler == SIG_IGN)
        return __sigaction(SIGBUS, action, NULL);
    if (action->sa_handler == SIG_DFL)
        ours.sa_flags = SA_RESTART;
    ours.sa_sigaction = handle;
    ours.sa_flags = (ours.sa_flags | SA_SIGINFO) & ~SA_RESETHAND;
    return __sigaction(SIGBUS, &ours, NULL);
}

/* As it came, so that a core dump tells of the fault. With our own id, the kernel allows that. */
static void send_again(siginfo_t *signal)
{
    if (signal->si_code > 0 || signal->si_code == SI_TKILL)
        syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), SIGBUS, signal);
    else
        syscall(SYS_rt_sigqueueinfo, gettid(), SIGBUS, signal);
}

static void die(siginfo_t *signal)
{
    __sigaction(SIGBUS, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    send_again(signal);
}

/* Do what the kernel does with a blocked one: a fault kills, and one that was sent waits. */
static void treat_as_blocked(siginfo_t *signal, ucontext_t *context)
{
    if (signal->si_code > 0) {
        die(signal);
        return;
    }
    sigaddset(&context->uc_sigmask, SIGBUS);
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &context->uc_sigmask, NULL, sizeof(uint64_t));
    send_again(signal);
}

static void handle(int number, siginfo_t *signal, void *context)
{
    struct sigaction action = programs;
    int saved_errno = errno;
    bool is_ours = signal->si_code > 0 && ct_open_traces_visit(give_up_if_its, signal->si_addr);

    errno = saved_errno;
    if (is_ours || action.sa_handler == SIG_IGN)
        return;
    if (ct_mask_stands_for_bus(&((ucontext_t *)context)->uc_sigmask)) {
        treat_as_blocked(signal, context);
        return;
    }
    if (action.sa_handler == SIG_DFL) {
        die(signal);
        return;
    }
    if (action.sa_flags & SA_RESETHAND)
        install(&(struct sigaction){.sa_handler = SIG_DFL});
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(number, signal, context);
    else
        action.sa_handler(number);
}

/* Once only: a program that has since replaced the handler may well chain to it. */
void ct_truncation_watch(bool is_new)
{
    struct sigaction current;

    watchers += is_new;
    if (atomic_exchange(&installer, getpid()) == 0 && __sigaction(SIGBUS, NULL, &current) == 0)
        install(&current);
}

bool ct_truncation_unwatch(void)
{
    struct sigaction current;

    if (--watchers > 0)
        return false;
    if (is_relied_on || __sigaction(SIGBUS, NULL, &current) != 0)
        return true;
    if (current.sa_sigaction == handle)
        __sigaction(SIGBUS, &programs, NULL);
    if (current.sa_sigaction == handle || current.sa_handler == SIG_IGN)
        atomic_store(&installer, 0);
    return true;
}

bool calltap_private_guards_bus(void)
{
    bool guards = atomic_load(&installer) != 0 && programs.sa_handler != SIG_IGN;

    if (guards && !is_relied_on)
        is_relied_on = true;
    return guards;
}

bool calltap_private_bus_action(const struct sigaction *action, struct sigaction *old)
{
    struct sigaction earlier;

    if (atomic_load(&installer) == 0 || __sigaction(SIGBUS, NULL, &earlier) != 0)
        return false;
    if (earlier.sa_sigaction == handle)
        earlier = programs;
    if (action != NULL && getpid() == atomic_load(&installer))
        install(action);
    else if (action != NULL)
        __sigaction(SIGBUS, action, NULL);
    if (old != NULL)
        *old = earlier;
    return true;
}
