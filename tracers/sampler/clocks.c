/*
 * What sends a thread its signals.
 *
 * A CPU timer fires only at the kernel's tick, so for a higher rate a thread that proves busy also
 * gets a perf event. That counts user time alone (see counters.c). The timer, which fires on the
 * way out of the kernel, then samples the rest. A sampler of events alone has timers that never
 * run.
 *
 * The events after a thread's last sample are never seen, and a short thread would have no others.
 * So a thread starts with a finer period. Once it has proved busy it gets the one that was asked
 * for, and half of that in advance for the end.
 */
#include "tracers/sampler/state.h"

#include "tracers/recorder/clock.h"
#include "tracers/recorder/system.h"

#include <unistd.h>

/*
 * The kernel's clocks of one thread that advance by whole ticks. On these, a thread that runs for
 * less than a tick is still given its due on average.
 */
enum tick_clock {
    ALL_TICKS = 4,
    USER_TICKS = 5,
};

enum {
    LONGEST_UNSAMPLED_NS = 50000000,
    FINE_PARTS = 16,  /* of a period */
    FINE_PERIODS = 8, /* for which a thread has those */
};

static clockid_t clock_of(pid_t tid, enum tick_clock kind)
{
    return (clockid_t)(~(unsigned)tid << 3 | kind);
}

static struct timespec timespec_of(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / CT_NS_PER_SECOND), (long)(ns % CT_NS_PER_SECOND)};
}

static uint64_t own_system_ns(void)
{
    uint64_t all_ns = ct_clock_read_ns(clock_of(0, ALL_TICKS));

    return all_ns - ct_clock_read_ns(clock_of(0, USER_TICKS));
}

uint64_t ct_kernel_tick_ns(void)
{
    struct timespec tick = {0};

    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return tick.tv_nsec;
}

static bool needs_events(const struct ct_sampler *sampler)
{
    return sampler->clock == CT_SAMPLE_CPU && sampler->rate != 0 &&
           CT_NS_PER_SECOND / sampler->rate < sampler->tick_ns;
}

static void start_counters(const struct ct_sampler *sampler, struct ct_target *target, pid_t tid)
{
    for (int event = 0; event < CT_SAMPLE_EVENTS; event++) {
        if (sampler->event_periods[event] != 0 &&
            !ct_counter_start(&target->counters[event], event,
                              sampler->event_periods[event] / FINE_PARTS ?: 1, tid,
                              ct_handler_signal(), true) &&
            errno != ESRCH)
            calltap_notice("the events of some threads are missing: they got no counter, for a "
                           "seccomp filter or the limit on locked memory");
    }
}

uint64_t ct_clocks_take_events(const struct ct_sampler *sampler, struct ct_target *target,
                               int event)
{
    struct ct_counter *counter = &target->counters[event];
    struct ct_counter coarse = {0};
    uint64_t period = sampler->event_periods[event];
    uint64_t events = ct_counter_take(counter) * counter->period;

    if (events == 0 || counter->period == period ||
        ct_counter_total(counter) < FINE_PERIODS * period ||
        !ct_counter_start(&coarse, event, period, gettid(), ct_handler_signal(), true))
        return events;
    ct_counter_stop(counter);
    *counter = coarse;
    return events + period / 2;
}

bool ct_timer_start(const struct ct_sampler *sampler, struct ct_target *target, pid_t tid)
{
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID,
        .sigev_signo = ct_handler_signal(),
        .sigev_value.sival_ptr = ct_timer_start,
        ._sigev_un._tid = tid,
    };

    target->cpu_ns = 0;
    target->user_ns = ct_clock_read_ns(clock_of(tid, USER_TICKS));
    target->owed_ns = 0;
    target->has_timer =
        timer_create(sampler->clock == CT_SAMPLE_CPU ? clock_of(tid, ALL_TICKS) : CLOCK_MONOTONIC,
                     &event, &target->timer) == 0;
    if (target->has_timer)
        start_counters(sampler, target, tid);
    if (!target->has_timer || sampler->rate == 0)
        return target->has_timer;

    /* The first comes at any point of a period, so that short threads are not left out. */
    const struct itimerspec times = {timespec_of(sampler->period_ns),
                                     timespec_of(1 + ct_clock_ticks() % sampler->period_ns)};

    return timer_settime(target->timer, 0, &times, NULL) == 0;
}

bool ct_event_start(const struct ct_sampler *sampler, struct ct_target *target)
{
    if (target->has_tried_event || !needs_events(sampler))
        return false;
    target->has_tried_event = true;
    if (!ct_counter_start(&target->event, CT_EVENT_CPU_CLOCK, sampler->period_ns, gettid(),
                          ct_handler_signal(), sampler->has_events))
        return false;
    target->system_ns = own_system_ns();
    target->cpu_ns = ct_clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    return true;
}

void ct_event_stop(struct ct_target *target)
{
    ct_counter_stop(&target->event);
    target->has_tried_event = false;
}

void ct_clocks_stop(struct ct_target *target)
{
    if (target->has_timer)
        timer_delete(target->timer);
    target->has_timer = false;
    ct_event_stop(target);
    for (int event = 0; event < CT_SAMPLE_EVENTS; event++)
        ct_counter_stop(&target->counters[event]);
}

bool ct_signal_is_tick(const siginfo_t *signal)
{
    return signal->si_code == SI_TIMER && signal->si_value.sival_ptr == ct_timer_start;
}

bool ct_signal_is_sample(const siginfo_t *signal)
{
    return ct_signal_is_tick(signal) || signal->si_code == POLL_IN;
}

/* A long system call delays a tick too, but only a signal that cannot arrive lets user code run. */
bool ct_clocks_were_held_off(const struct ct_sampler *sampler, struct ct_target *target, pid_t tid)
{
    uint64_t earlier_ns = target->user_ns;
    struct timespec now;

    if (sampler->rate == 0 || clock_gettime(clock_of(tid, USER_TICKS), &now) != 0)
        return false;
    target->user_ns = now.tv_sec * CT_NS_PER_SECOND + now.tv_nsec;
    if (target->user_ns < earlier_ns + 2 * sampler->period_ns + LONGEST_UNSAMPLED_NS)
        return false;
    calltap_notice("sampling was held off: a thread ran while the sampler's signal was blocked or "
                   "ignored, as in a signal handler or after a raw system call, and that time has "
                   "no samples");
    return true;
}

static bool was_tick_in_kernel(struct ct_target *target)
{
    uint64_t earlier_ns = target->system_ns;

    target->system_ns = own_system_ns();
    return target->system_ns > earlier_ns;
}

/*
 * Ticks can fall unevenly on a thread that shares its core, so the exact clock gives the weight.
 * A thread's first sample has the timer's instead, which makes up for the time after its last.
 */
static uint64_t weigh_tick(struct ct_target *target, uint64_t timer_ns)
{
    uint64_t now_ns = ct_clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    uint64_t earlier_ns = target->cpu_ns;

    if (target->event.page != NULL && !was_tick_in_kernel(target) && now_ns > earlier_ns)
        return 0;
    target->cpu_ns = now_ns;
    if (earlier_ns == 0)
        return timer_ns;
    return now_ns > earlier_ns ? now_ns - earlier_ns : 0;
}

uint64_t ct_clocks_weigh(const struct ct_sampler *sampler, struct ct_target *target,
                         const siginfo_t *signal)
{
    if (signal->si_code != SI_TIMER) {
        if (sampler->has_events && ct_counter_take(&target->event) == 0)
            return 0;
        target->cpu_ns += target->event.page != NULL ? sampler->period_ns : 0;
        return sampler->period_ns;
    }

    /* That time was not spent where the signal has at last arrived. */
    if (ct_clocks_were_held_off(sampler, target, 0)) {
        target->cpu_ns = ct_clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
        return 0;
    }

    uint64_t timer_ns = (1 + (uint64_t)signal->si_overrun) * sampler->period_ns;

    return sampler->clock == CT_SAMPLE_WALL ? timer_ns : weigh_tick(target, timer_ns);
}
