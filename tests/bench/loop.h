/* Timing a loop. A worker is run as "worker LOOP ITERATIONS", and prints what it measured. */
#ifndef BENCH_LOOP_H
#define BENCH_LOOP_H

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    BATCHES = 9,
    PACED_PARTS = 5, /* of such a batch */
};

/* Keeps the compiler from merging, hoisting or removing the iterations. */
#define BARRIER() __asm__ volatile("" ::: "memory")

#define LOOP(name, body)                                                \
    __attribute__((noinline, aligned(64))) static void name(long count) \
    {                                                                   \
        for (long i = 0; i < count; i++) {                              \
            body;                                                       \
            BARRIER();                                                  \
        }                                                               \
    }

struct loop {
    const char *name;
    void (*run)(long count);
    void (*prepare)(void);
};

static inline double now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* A loop may set this anew, once it has its threads running. */
static double batch_start_ns;

static inline double time_batch(const struct loop *loop, long count)
{
    batch_start_ns = now_ns();
    loop->run(count);
    return (now_ns() - batch_start_ns) / (double)count;
}

static inline int compare_doubles(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

/* Each batch when the benchmark sends a byte, so that the batches of several workers take turns. */
static inline void run_paced(const struct loop *loop, long count)
{
    puts("ready");
    while (fflush(stdout) == 0 && getchar() != EOF)
        printf("%f\n", time_batch(loop, count));
}

/* The threads that the loop starts get the other cores, or a wake-up would bring them to this one.
 */
static inline void prepare_pinned(const struct loop *loop, unsigned long cpu)
{
    cpu_set_t cpus;

    sched_getaffinity(0, sizeof cpus, &cpus);
    CPU_CLR(cpu, &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
    if (loop->prepare != NULL)
        loop->prepare();
    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
}

/* Print the nanoseconds for one iteration in the median batch, and the iterations in all. */
static inline int time_loop(const struct loop *loops, int argc, char **argv)
{
    long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    const char *cpu = getenv("BENCH_CPU");
    double batches[BATCHES];

    while (count > 0 && loops->name != NULL && strcmp(loops->name, argv[1]) != 0)
        loops++;
    if (count <= 0 || loops->name == NULL) {
        fprintf(stderr, "usage: %s LOOP ITERATIONS\n", argv[0]);
        return 2;
    }
    if (cpu != NULL)
        prepare_pinned(loops, strtoul(cpu, NULL, 10));
    else if (loops->prepare != NULL)
        loops->prepare();
    if (getenv("BENCH_PACED") != NULL) {
        run_paced(loops, count / PACED_PARTS);
        return 0;
    }
    for (int i = 0; i < BATCHES; i++)
        batches[i] = time_batch(loops, count);
    qsort(batches, BATCHES, sizeof *batches, compare_doubles);
    printf("%f %ld\n", batches[BATCHES / 2], count * BATCHES);
    return 0;
}

#endif
