/*
 * libcalltap-threads.so, which is preloaded for sampling. It tells the sampler of each new thread,
 * and keeps the program from blocking or taking the sampler's signal by accident.
 */
#include "tracers/sampler/preload.h"

#include <calltap/detail/layer.h>

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <threads.h>

CALLTAP_MARK_LAYER_();

const char calltap_private_preloaded = 1;

struct launch {
    void *routine;
    void *argument;
    struct ct_origin origin;
};

/* Constructors of other libraries may call before ours has run. */
#define NEXT(name) ((__typeof__(&name))find_next(&next_##name, #name))

static void *next_pthread_create, *next_thrd_create, *next_pthread_sigmask, *next_sigprocmask,
    *next_sigaction, *next_signal, *next___sysv_signal;

static void *find_next(void **known, const char *name)
{
    if (__atomic_load_n(known, __ATOMIC_RELAXED) == NULL)
        __atomic_store_n(known, dlsym(RTLD_NEXT, name), __ATOMIC_RELAXED);
    return __atomic_load_n(known, __ATOMIC_RELAXED);
}

/* These may first be called in a signal handler, where dlsym() is unsafe. */
__attribute__((constructor)) static void find_early(void)
{
    (void)NEXT(pthread_sigmask);
    (void)NEXT(sigprocmask);
    (void)NEXT(sigaction);
    (void)NEXT(signal);
    (void)NEXT(__sysv_signal);
}

/* Mapped, since a wrapper would show malloc() as the program's call. NULL leaves the thread be. */
static struct launch *prepare(void *routine, void *argument)
{
    int saved_errno = errno;
    struct ct_origin origin;
    struct launch *launch = MAP_FAILED;

    if (calltap_private_thread_creating(routine, &origin))
        launch =
            mmap(NULL, sizeof *launch, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    errno = saved_errno;
    if (launch == MAP_FAILED)
        return NULL;
    *launch = (struct launch){routine, argument, origin};
    return launch;
}

static struct launch arrive(struct launch *mapped)
{
    struct launch launch = *mapped;
    sigset_t inherited;

    munmap(mapped, sizeof *mapped);
    pthread_sigmask(SIG_BLOCK, NULL, &inherited);
    if (calltap_private_blocking(&inherited) != 0)
        pthread_sigmask(SIG_SETMASK, &inherited, NULL);
    calltap_private_thread_started(launch.origin);
    errno = 0;
    return launch;
}

static void *run_posix_thread(void *mapped)
{
    struct launch launch = arrive(mapped);

    return ((void *(*)(void *))launch.routine)(launch.argument);
}

static int run_c_thread(void *mapped)
{
    struct launch launch = arrive(mapped);

    return ((thrd_start_t)launch.routine)(launch.argument);
}

static int after_creating(struct launch *launch, int status)
{
    if (status != 0)
        munmap(launch, sizeof *launch);
    return status;
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                   void *argument)
{
    struct launch *launch = prepare(routine, argument);

    if (launch == NULL)
        return NEXT(pthread_create)(thread, attributes, routine, argument);
    return after_creating(launch,
                          NEXT(pthread_create)(thread, attributes, run_posix_thread, launch));
}

int thrd_create(thrd_t *thread, thrd_start_t routine, void *argument)
{
    struct launch *launch = prepare(routine, argument);

    if (launch == NULL)
        return NEXT(thrd_create)(thread, routine, argument);
    return after_creating(launch, NEXT(thrd_create)(thread, run_c_thread, launch));
}

static const sigset_t *spare_our_signal(int how, const sigset_t *signals, sigset_t *copy)
{
    int spared = signals == NULL || how == SIG_UNBLOCK ? 0 : calltap_private_blocking(signals);

    if (spared == 0)
        return signals;
    *copy = *signals;
    sigdelset(copy, spared);
    return copy;
}

int pthread_sigmask(int how, const sigset_t *signals, sigset_t *old)
{
    sigset_t copy;

    return NEXT(pthread_sigmask)(how, spare_our_signal(how, signals, &copy), old);
}

int sigprocmask(int how, const sigset_t *signals, sigset_t *old)
{
    sigset_t copy;

    return NEXT(sigprocmask)(how, spare_our_signal(how, signals, &copy), old);
}

int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    return calltap_private_sigaction(number, action, old) ? 0
                                                          : NEXT(sigaction)(number, action, old);
}

static sighandler_t set_handler(int number, sighandler_t handler, __typeof__(&signal) next)
{
    struct sigaction old;

    if (calltap_private_sigaction(number, &(struct sigaction){.sa_handler = handler}, &old))
        return old.sa_handler;
    return next(number, handler);
}

sighandler_t signal(int number, sighandler_t handler)
{
    return set_handler(number, handler, NEXT(signal));
}

/* What signal() is in strict ISO C. */
sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    return set_handler(number, handler, NEXT(__sysv_signal));
}
