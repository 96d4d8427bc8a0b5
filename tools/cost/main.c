/*
 * calltap-cost: empty calls of each kind, for measuring what tracing adds to one. The command runs
 * it under "record", with the number of calls in a batch. For each kind it prints the nanoseconds
 * by which a call took longer than a plain one. That is at the lower quartile of the batches, since
 * a trace that is still small grows during many of them.
 */
#define CALLTAP_DOMAIN "cost"

#include <calltap/calltap.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    BATCHES = 15,
};

#define OPAQUE __attribute__((noinline, aligned(32)))

/* Keeps a call from being left out, and a function long enough for a probe. */
#define USE(value) __asm__ volatile("nop; nop; nop; nop; nop" : : "r"(value) : "memory")

#define COST_API(FN, VOID_FN) FN(long, function, (long, first), (long, second))
CALLTAP_DECLARE_API(cost, COST_API)

static long function_impl(long first, long second)
{
    USE(first);
    return second;
}

CALLTAP_DEFINE_API(cost, COST_API)

long probe(long first, long second);

OPAQUE long probe(long first, long second)
{
    return function_impl(first, second);
}

static OPAQUE long plain(long first, long second)
{
    USE(second);
    return first;
}

static OPAQUE long point(long first, long second)
{
    CALLTAP_LOG("%ld %ld", first, second);
    return function_impl(first, second);
}

static OPAQUE long scope(long first, long second)
{
    CALLTAP_SCOPE("scope");
    return function_impl(first, second);
}

static double time_batch(long (*volatile call)(long, long), long count)
{
    struct timespec start;
    struct timespec end;

    clock_gettime(CLOCK_MONOTONIC, &start);
    for (long i = 0; i < count; i++)
        call(i, count);
    clock_gettime(CLOCK_MONOTONIC, &end);
    return ((double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec)) /
           (double)count;
}

static int compare(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

int main(int argc, char **argv)
{
    /* In the order of the classes of a trace's costs. */
    long (*const kinds[])(long, long) = {point, scope, function, probe};
    long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    double added[BATCHES];

    if (count <= 0) {
        fputs("calltap-cost is run by 'calltap record'\n", stderr);
        return 2;
    }
    for (size_t kind = 0; kind < sizeof kinds / sizeof *kinds; kind++) {
        for (int batch = 0; batch < BATCHES; batch++)
            added[batch] = time_batch(kinds[kind], count) - time_batch(plain, count);
        qsort(added, BATCHES, sizeof *added, compare);
        printf("%f ", added[BATCHES / 4]);
    }
    putchar('\n');
    return 0;
}
