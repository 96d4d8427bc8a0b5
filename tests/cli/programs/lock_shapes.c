/*
 * Contention and hangs whose shape is known. Usage: lock_shapes SCENARIO
 * One that hangs prints "stuck" once its threads are about to wait, and must be killed.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noinline)) static

enum {
    HOLD_US = 100000,
    BUCKETS = 20,
    QUEUES = 7,
    FAR_SECONDS = 1000,
};

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t second = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static pthread_mutex_t buckets[BUCKETS];
static struct {
    long padding[2];
    pthread_mutex_t lock;
} state = {.lock = PTHREAD_MUTEX_INITIALIZER};
static pthread_barrier_t meeting;
static volatile int after_call; /* keeps calls from becoming jumps */

static void meet(void)
{
    pthread_barrier_wait(&meeting);
}

static pthread_t start(void *(*run)(void *), void *argument)
{
    pthread_t thread;

    pthread_create(&thread, NULL, run, argument);
    return thread;
}

FRAME void touch(pthread_mutex_t *lock)
{
    pthread_mutex_lock(lock);
    pthread_mutex_unlock(lock);
    after_call++;
}

FRAME void *victim(void *lock)
{
    meet();
    touch(lock);
    return NULL;
}

FRAME void hog(pthread_mutex_t *lock, long hold_us)
{
    pthread_t thread = start(victim, lock);

    pthread_mutex_lock(lock);
    meet();
    usleep(hold_us);
    pthread_mutex_unlock(lock);
    pthread_join(thread, NULL);
}

FRAME pthread_mutex_t *make_queue(void)
{
    pthread_mutex_t *lock = malloc(sizeof *lock);

    pthread_mutex_init(lock, NULL);
    return lock;
}

static void contend(long hold_us)
{
    hog(&first, hold_us);
    touch(&state.lock);
    touch(calloc(1, sizeof(pthread_mutex_t)));
    for (int i = 0; i < BUCKETS; i++)
        touch(&buckets[i]);
    for (int i = 0; i < QUEUES; i++)
        touch(make_queue());
}

FRAME void *take_second_then_first(void *has_timeout)
{
    struct timespec far = {time(NULL) + FAR_SECONDS, 0};

    pthread_mutex_lock(&second);
    meet();
    if (has_timeout != NULL)
        pthread_mutex_timedlock(&first, &far);
    else
        pthread_mutex_lock(&first);
    return NULL;
}

FRAME void *take_second_then_write(void *unused)
{
    pthread_mutex_lock(&second);
    meet();
    pthread_rwlock_wrlock(&table);
    return unused;
}

FRAME void *leave_locked(void *unused)
{
    pthread_mutex_lock(&second);
    return unused;
}

FRAME void wait_for_second(void)
{
    puts("stuck");
    fflush(stdout);
    pthread_mutex_lock(&second);
    after_call++;
}

int main(int argc, char **argv)
{
    pthread_barrier_init(&meeting, NULL, 2);
    if (strcmp(argv[1], "contend") == 0) {
        contend(argc > 2 ? atol(argv[2]) : HOLD_US);
        return 0;
    }
    if (strcmp(argv[1], "ended") == 0) {
        pthread_join(start(leave_locked, NULL), NULL);
    } else if (strcmp(argv[1], "reading") == 0) {
        pthread_rwlock_rdlock(&table);
        start(take_second_then_write, NULL);
        meet();
    } else if (strcmp(argv[1], "itself") == 0) {
        pthread_mutex_lock(&second);
    } else {
        pthread_mutex_lock(&first);
        start(take_second_then_first, strcmp(argv[1], "timeout") == 0 ? &first : NULL);
        meet();
    }
    wait_for_second();
    return 0;
}
