/* The clock of all built-in tracers. */
#ifndef CT_CLOCK_H
#define CT_CLOCK_H

#include "base/compiler.h"
#include "format/layout.h"

#include <stdbool.h>
#include <time.h>

#define CT_NS_PER_SECOND UINT64_C(1000000000)

extern bool ct_clock_is_counter __attribute__((visibility("hidden")));

/* 0 for the clock of a thread that has ended. */
uint64_t ct_clock_read_ns(clockid_t clock);

/* As pthread_getcpuclockid() gives it, but by the thread's id. 0 is the calling thread. */
static inline clockid_t ct_thread_cpu_clock(pid_t tid)
{
    const unsigned exact_of_thread = 6;

    return (clockid_t)(~(unsigned)tid << 3 | exact_of_thread);
}

/* CLOCK_MONOTONIC from the kernel itself, since a program may replace clock_gettime(). */
uint64_t ct_clock_true_ns(void);

/* Not serialising: a fence would cost more than the few cycles that it makes exact. */
static inline uint64_t ct_counter_ticks(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#else
    uint64_t ticks;

    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#endif
}

static inline uint64_t ct_clock_ticks(void)
{
    return ct_likely(ct_clock_is_counter) ? ct_counter_ticks() : ct_clock_read_ns(CLOCK_MONOTONIC);
}

struct ct_anchor ct_clock_anchor(void);

#endif
