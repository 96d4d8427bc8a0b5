/* Loops that call a function of the program itself, and those of libraries. It has no calltap. */
#include "loop.h"
#include "plain.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

/* It starts with instructions that every tool can move. */
__attribute__((noinline, weak)) int own_function(int left, int right)
{
    return (left * 7 + right) ^ (left >> 3);
}

static int zeros;

static void open_zeros(void)
{
    zeros = open("/dev/zero", O_RDONLY);
}

#define CALLS(name, inner)                          \
    __attribute__((noinline, weak)) void name(void) \
    {                                               \
        inner;                                      \
        BARRIER();                                  \
    }

static _Thread_local void *volatile block;
static _Thread_local pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

CALLS(depth_13, free(block = malloc(32)))
CALLS(depth_12, depth_13())
CALLS(depth_11, depth_12())
CALLS(depth_10, depth_11())
CALLS(depth_9, depth_10())
CALLS(depth_8, depth_9())
CALLS(depth_7, depth_8())
CALLS(depth_6, depth_7())
CALLS(depth_5, depth_6())
CALLS(depth_4, depth_5())
CALLS(depth_3, depth_4())

LOOP(deep_allocation, depth_3())
LOOP(lock_and_unlock, (pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex)))
LOOP(small_read, if (read(zeros, &(char){0}, 1) != 1) abort())
LOOP(own_call, own_function(1, 2))
LOOP(library_call, subject_plain(1))

struct job {
    void (*run)(long count);
    long count;
};

static void *work(void *data)
{
    const struct job *job = data;

    job->run(job->count);
    return NULL;
}

/* The C library's locks and its allocator are cheaper in a process that has never had a thread. */
static void in_threads(int count, struct job job)
{
    pthread_t threads[2];

    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, work, &job);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

#define IN_THREADS(name, threads, loop)                 \
    static void name(long count)                        \
    {                                                   \
        in_threads(threads, (struct job){loop, count}); \
    }

IN_THREADS(allocation_in_1, 1, deep_allocation)
IN_THREADS(allocation_in_2, 2, deep_allocation)
IN_THREADS(lock_in_1, 1, lock_and_unlock)
IN_THREADS(lock_in_2, 2, lock_and_unlock)

int main(int argc, char **argv)
{
    static const struct loop loops[] = {{"own_call", own_call, NULL},
                                        {"library_call", library_call, NULL},
                                        {"deep_allocation", deep_allocation, NULL},
                                        {"allocation_in_1", allocation_in_1, NULL},
                                        {"allocation_in_2", allocation_in_2, NULL},
                                        {"lock_in_1", lock_in_1, NULL},
                                        {"lock_in_2", lock_in_2, NULL},
                                        {"small_read", small_read, open_zeros},
                                        {0}};

    return time_loop(loops, argc, argv);
}
