/*
 * A program to attach to, which notices when it is held. One thread calls 100 functions in turn,
 * and the others take short naps. At the end of its input it prints the longest that any thread
 * went without seeing the clock, in nanoseconds.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum {
    NAPPERS = 3,
    NAP_NS = 200000,
};

#define TEN(each, n)                                                                        \
    each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7) \
        each(n##8) each(n##9)
#define HUNDRED(each)                                                                   \
    TEN(each, 10)                                                                       \
    TEN(each, 11)                                                                       \
    TEN(each, 12) TEN(each, 13) TEN(each, 14) TEN(each, 15) TEN(each, 16) TEN(each, 17) \
        TEN(each, 18) TEN(each, 19)
#define DEFINE(n)                                            \
    __attribute__((noipa)) unsigned work_##n(unsigned value) \
    {                                                        \
        return value * 31 + (n);                             \
    }
#define CALL(n) value = work_##n(value);

HUNDRED(DEFINE)

static _Atomic int64_t longest_ns;

static int64_t look(int64_t last_ns)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);

    int64_t ns = now.tv_sec * 1000000000 + now.tv_nsec;

    for (int64_t known = longest_ns;
         last_ns != 0 && ns - last_ns > known &&
         !atomic_compare_exchange_weak(&longest_ns, &known, ns - last_ns);)
        ;
    return ns;
}

static void *work(void *unused)
{
    unsigned value = 0;

    for (int64_t ns = 0;; ns = look(ns)) {
        HUNDRED(CALL)
    }
    return unused;
}

static void *nap(void *unused)
{
    for (int64_t ns = 0;; ns = look(ns) + NAP_NS)
        nanosleep(&(struct timespec){0, NAP_NS}, NULL);
    return unused;
}

int main(void)
{
    pthread_t thread;

    for (int i = 0; i <= NAPPERS; i++)
        pthread_create(&thread, NULL, i == 0 ? work : nap, NULL);
    usleep(50000);
    longest_ns = 0;
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF)
        ;
    printf("%ld\n", longest_ns);
    return 0;
}
