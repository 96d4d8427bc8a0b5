/*
 * A second of equal pieces of work, 16 calls deep. Prints the time that they took, in percent of
 * what they would take if each were as fast as the median of its neighbours, and then the seconds.
 * Interruptions show in that figure, and the slow drift of a shared machine does not.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    DEPTH = 16,
    PIECES = 256,
    ROUNDS_IN_PIECE = 20000,
    DESCHEDULED_NS = 500000,
};

static double now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static __attribute__((noinline)) void work(int depth)
{
    unsigned long value = 1;

    if (depth > 0)
        work(depth - 1);
    for (int i = 0; depth == 0 && i < ROUNDS_IN_PIECE; i++)
        __asm__ volatile("" : "=r"(value) : "0"(value * value));
    __asm__ volatile("");
}

static int compare(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

int main(void)
{
    double start = now_ns();
    double taken = 0;
    double due = 0;

    while (now_ns() - start < 1e9) {
        double pieces[PIECES];
        double last = now_ns();

        for (int i = 0; i < PIECES; i++) {
            work(DEPTH);
            pieces[i] = now_ns() - last;
            last += pieces[i];
        }
        qsort(pieces, PIECES, sizeof *pieces, compare);
        for (int i = 0; i < PIECES && pieces[i] < DESCHEDULED_NS; i++) {
            taken += pieces[i];
            due += pieces[PIECES / 2];
        }
    }
    printf("%.3f %.3f\n", 100 * taken / due, (now_ns() - start) / 1e9);
    return 0;
}
