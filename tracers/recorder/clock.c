/* The cycle counter where the kernel itself keeps time with it, else CLOCK_MONOTONIC. */
#include "tracers/recorder/clock.h"

#include <calltap/timetrace.h>

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(__x86_64__)
#define COUNTER_SOURCE "tsc\n"
#else
#define COUNTER_SOURCE "arch_sys_counter\n"
#endif

enum {
    ANCHOR_TRIES = 3,
};

bool ct_clock_is_counter;

/* The counter's rate comes from the span since the library was loaded, until that is long enough.
 */
static struct ct_anchor at_load;
static _Atomic double ns_per_tick;
static _Atomic uint64_t remeasure_ticks;

/* The tightest of a few tries, since an interrupt between the reads would skew every duration. */
static struct ct_anchor read_both_clocks(void)
{
    struct ct_anchor best = {0};
    uint64_t best_spread = UINT64_MAX;

    for (int i = 0; i < ANCHOR_TRIES; i++) {
        uint64_t before = ct_counter_ticks();
        uint64_t monotonic_ns = ct_clock_true_ns();
        uint64_t spread = ct_counter_ticks() - before;

        if (spread <= best_spread) {
            best_spread = spread;
            best = (struct ct_anchor){before + spread / 2, monotonic_ns, 0};
        }
    }
    return best;
}

/* At load, because calltap_ticks() may be called at any time and from any context. */
__attribute__((constructor(101))) static void choose(void)
{
    int saved_errno = errno;
    char source[sizeof COUNTER_SOURCE] = "";

    if (strcasecmp(secure_getenv("CALLTAP_CLOCK") ?: "", "monotonic") == 0)
        return;

    int fd = open("/sys/devices/system/clocksource/clocksource0/current_clocksource",
                  O_RDONLY | O_CLOEXEC);

    if (fd >= 0) {
        ct_clock_is_counter =
            read(fd, source, sizeof source - 1) > 0 && strcmp(source, COUNTER_SOURCE) == 0;
        close(fd);
    }
    if (ct_clock_is_counter)
        at_load = read_both_clocks();
    errno = saved_errno;
}

uint64_t calltap_ticks(void)
{
    return ct_clock_ticks();
}

/* Each measurement doubles the span, so the error in any duration stays that of a few reads. */
double calltap_ticks_to_ns(uint64_t ticks)
{
    uint64_t due = atomic_load(&remeasure_ticks);

    if (!ct_clock_is_counter)
        return (double)ticks;
    if (due != UINT64_MAX && ct_counter_ticks() >= due) {
        struct ct_anchor now = read_both_clocks();
        bool is_exact = now.monotonic_ns - at_load.monotonic_ns >= CT_NS_PER_SECOND;

        atomic_store(&ns_per_tick, ct_ns_per_tick(&at_load, &now));
        atomic_store(&remeasure_ticks, is_exact ? UINT64_MAX : 2 * now.ticks - at_load.ticks);
    }
    return (double)ticks * atomic_load(&ns_per_tick);
}

uint64_t ct_clock_read_ns(clockid_t clock)
{
    struct timespec now = {0};

    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * CT_NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t ct_clock_true_ns(void)
{
    struct timespec now = {0};

    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * CT_NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

struct ct_anchor ct_clock_anchor(void)
{
    struct ct_anchor anchor = {0};

    if (ct_clock_is_counter)
        anchor = read_both_clocks();
    else
        anchor.ticks = anchor.monotonic_ns = ct_clock_read_ns(CLOCK_MONOTONIC);
    anchor.realtime_ns = ct_clock_read_ns(CLOCK_REALTIME);
    return anchor;
}
