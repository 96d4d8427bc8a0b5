/* Using CPU time in functions that keep their own frames. */
#ifndef TEST_BURN_H
#define TEST_BURN_H

#include <time.h>

#define KEPT __attribute__((noinline, used))

/* After a call, so that it is no tail call. */
#define STAY() __asm__ volatile("" ::: "memory")

static inline __attribute__((always_inline)) void spin(long rounds)
{
    for (long i = 0; i < rounds; i++)
        __asm__ volatile("");
}

static inline double ms_on(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static KEPT void burn(double ms)
{
    for (double end = ms_on(CLOCK_THREAD_CPUTIME_ID) + ms; ms_on(CLOCK_THREAD_CPUTIME_ID) < end;)
        spin(200000);
}

/* A function called @name that burns for a while. gcc would fold two that were the same. */
#define BURNER(name)                            \
    static KEPT void name(double ms)            \
    {                                           \
        burn(ms);                               \
        __asm__ volatile("" : : "r"(__func__)); \
    }

#endif
