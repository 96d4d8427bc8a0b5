/* Programs that do one of several things, named by their first argument. */
#ifndef TEST_SCENARIO_H
#define TEST_SCENARIO_H

#include <calltap/calltap.h>

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef SCENARIO_LAST_ERROR
#define SCENARIO_LAST_ERROR calltap_last_error()
#endif

#define REQUIRE(condition)                                                                   \
    do {                                                                                     \
        if (!(condition)) {                                                                  \
            fprintf(stderr, "line %d: %s: %s\n", __LINE__, #condition, SCENARIO_LAST_ERROR); \
            _exit(1);                                                                        \
        }                                                                                    \
    } while (0)

/* The second argument, or "". */
static const char *argument;

#define SCENARIO(name)                                                           \
    static void name(void);                                                      \
    __attribute__((constructor)) static void offer_##name(int argc, char **argv) \
    {                                                                            \
        argument = argc > 2 ? argv[2] : "";                                      \
        if (argc > 1 && strcmp(argv[1], #name) == 0)                             \
            chosen = name;                                                       \
    }                                                                            \
    static void name(void)

static void (*chosen)(void);

static inline pthread_t spawn(void *(*function)(void *), void *data)
{
    pthread_t thread;

    REQUIRE(pthread_create(&thread, NULL, function, data) == 0);
    return thread;
}

static inline long number_argument(void)
{
    return strtol(argument, NULL, 10);
}

int main(void)
{
    REQUIRE(chosen != NULL);
    chosen();
    return 0;
}

#endif
