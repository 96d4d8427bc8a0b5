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

#define TWO(each, n) each(n##0) each(n##1)
#define FIVE(each, next, n) next(each, n##0) next(each, n##1) FIVE_MORE(each, next, n)
#define FIVE_MORE(each, next, n) next(each, n##2) next(each, n##3) next(each, n##4)
#define TEN(each, n) TWO(each, n##0) TWO(each, n##1) TWO(each, n##2) TWO(each, n##3) TWO(each, n##4)
#define FIFTY(each, n) FIVE(each, TEN, n)
#define HUNDRED(each) FIFTY(each, 1) FIFTY(each, 2)
#define DEFINE(n)                                               \
    __attribute__((noinline)) unsigned work_##n(unsigned value) \
    {                                                           \
        return value * 31 + (n);                                \
    }
#define CALL(n) value = work_##n(value);

HUNDRED(DEFINE)

static _Atomic int64_t longest_ns;
static volatile unsigned last_value;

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
        last_value = value;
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
