/* The lock around requests. It is recursive, since a plug-in may fork as it starts. */
#include "core/control/work.h"

#include <pthread.h>
#include <time.h>

enum {
    PATIENCE_SECONDS = 2,
};

static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void ct_work_begin(void)
{
    pthread_mutex_lock(&mutex);
}

void ct_work_end(void)
{
    pthread_mutex_unlock(&mutex);
}

bool ct_work_begin_soon(void)
{
    struct timespec deadline;

    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += PATIENCE_SECONDS;
    return pthread_mutex_clocklock(&mutex, CLOCK_MONOTONIC, &deadline) == 0;
}

void ct_work_after_fork(void)
{
    mutex = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}
