/* Heaps whose figures are known exactly. Usage: heap_shapes SCENARIO [NUMBER] */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define FRAME __attribute__((noinline)) static

enum {
    BIG = 1000000,
    KEPT = 1000,
    BRIEF = 10,
    BRIEF_COUNT = 5000,
    PAUSE_US = 30000,
};

static void *volatile latest;
static volatile size_t too_much = SIZE_MAX / 2;

FRAME void *make_big(void)
{
    latest = malloc(BIG);
    return latest;
}

FRAME void keep(long count)
{
    for (long i = 0; i < count; i++)
        latest = malloc(KEPT);
}

FRAME void churn(void)
{
    for (int i = 0; i < BRIEF_COUNT; i++) {
        latest = malloc(BRIEF);
        free(latest);
    }
}

FRAME void on_two_lines(void)
{
    latest = malloc(BRIEF);
    latest = malloc(KEPT);
}

static void *free_it(void *block)
{
    free(block);
    return NULL;
}

/* The peak has the big block and one kept one. The big one is freed by another thread. */
FRAME void phases(long count)
{
    pthread_t thread;

    keep(1);
    usleep(PAUSE_US);

    void *big = make_big();

    usleep(PAUSE_US);
    pthread_create(&thread, NULL, free_it, big);
    pthread_join(thread, NULL);
    usleep(PAUSE_US);
    churn();
    keep(count);
    on_two_lines();
    latest = malloc(too_much);
}

FRAME void in_child(void)
{
    free(make_big());
    keep(3);
}

int main(int argc, char **argv)
{
    long number = argc > 2 ? atol(argv[2]) : 0;

    if (strcmp(argv[1], "phases") == 0) {
        phases(number);
    } else if (strcmp(argv[1], "killed") == 0) {
        phases(number);
        raise(SIGKILL);
    } else if (strcmp(argv[1], "fork") == 0) {
        void *inherited = make_big();

        if (fork() == 0) {
            free(inherited);
            in_child();
        }
        wait(NULL);
    } else if (strcmp(argv[1], "keep") == 0) {
        keep(number);
        churn();
    }
    return 0;
}
