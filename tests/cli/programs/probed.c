/* A program that knows nothing of calltap, with functions to probe. */
#include "frame.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static OPAQUE int parse_header(const char *text, int length)
{
    return (int)strnlen(text, length);
}

static OPAQUE void spin(void)
{
    for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;) {
        for (volatile int i = 0; i < 100000; i++)
            continue;
    }
}

/* The compiler makes a loop of this that starts at its entry. */
static OPAQUE long collatz(long value, long steps)
{
    return value == 1 ? steps : collatz(value % 2 == 0 ? value / 2 : 3 * value + 1, steps + 1);
}

static OPAQUE int middle(void (*body)(void))
{
    body();
    return 1;
}

static OPAQUE void stop(void)
{
    raise(SIGTRAP);
}

static void note_child(int number)
{
    (void)number;
    _exit(9);
}

/* Neither a signal nor wait() may show that the planner has run. */
static int load_each(char **paths)
{
    int sum = 0;

    signal(SIGCHLD, note_child);
    for (int round = 0; round < 50; round++) {
        for (char **path = paths; *path != NULL; path++) {
            void *module = dlopen(*path, RTLD_NOW);

            sum += ((int (*)(int))dlsym(module, "work"))(round);
            dlclose(module);
        }
    }
    printf("%d %d\n", sum, (int)waitpid(-1, NULL, WNOHANG | __WALL));
    return 0;
}

int main(int argc, char **argv)
{
    const char *job = argc > 1 ? argv[1] : "";

    if (strcmp(job, "loads") == 0)
        return load_each(argv + 2);
    if (strcmp(job, "spins") == 0 || strcmp(job, "stops") == 0)
        return !middle(job[1] == 'p' ? spin : stop);
    if (strcmp(job, "forks") == 0 && fork() == 0) {
        parse_header("child", 5);
        execl(argv[0], argv[0], NULL);
    }
    wait(NULL);
    for (int i = 0; i < 4; i++)
        printf("%d ", parse_header("abc", i)); /* in the loop */
    printf("%d %ld %d\n", parse_header("last", 9), collatz(27, 0),
           dlsym(RTLD_DEFAULT, "free") == (void *)free);
    free(strdup(job));
    return 3;
}
