/*
 * What the sampler's handler takes, on a stack of the given depth that changes only at its top.
 * The program sends itself the signal that a perf event would, and takes off the time of the same
 * with an empty handler. It prints the median in nanoseconds, and how many signals it has sent.
 */
#include "loop.h"

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    ROUNDS = 1001,
    PAUSE_NS = 100000, /* or the sampler would rest */
};

static double extra_ns[ROUNDS];

static void ignore(int number)
{
    (void)number;
}

static __attribute__((noinline)) double time_signal(int number)
{
    siginfo_t signal = {.si_signo = number, .si_code = POLL_IN};
    pid_t pid = getpid();
    double start = now_ns();

    while (now_ns() - start < PAUSE_NS)
        ;
    start = now_ns();
    syscall(SYS_rt_tgsigqueueinfo, pid, pid, number, &signal);
    return now_ns() - start;
}

/* Two tops take turns. */
static __attribute__((noinline)) void sample_often(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        if (i % 2 == 0)
            extra_ns[i] = time_signal(SIGURG) - time_signal(SIGUSR1);
        else
            extra_ns[i] = -time_signal(SIGUSR1) + time_signal(SIGURG);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static __attribute__((noinline)) void descend(long depth)
{
    if (depth > 0)
        descend(depth - 1);
    else
        sample_often();
    BARRIER();
}

int main(int argc, char **argv)
{
    const long other_frames = 5;

    signal(SIGUSR1, ignore);
    descend(argc > 1 ? strtol(argv[1], NULL, 10) - other_frames : 0);
    qsort(extra_ns, ROUNDS, sizeof *extra_ns, compare_doubles);
    printf("%f %d\n", extra_ns[ROUNDS / 2], ROUNDS);
    return 0;
}
