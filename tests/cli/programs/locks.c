/* What programs do with their locks. */
#include "frame.h"
#include "scenario.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>

#define FRAME static OWN_FRAME

enum {
    MS = 1000,
};

static pthread_mutex_t first_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t second_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_spinlock_t spin_lock;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static atomic_int arrivals;

/* They are blocked a moment later, and the holders' times are far longer than that. */
static void await_arrivals(int count)
{
    while (arrivals < count)
        usleep(MS);
    usleep(10 * MS);
}

static void join_all(const pthread_t *threads, int count)
{
    for (int i = 0; i < count; i++)
        REQUIRE(pthread_join(threads[i], NULL) == 0);
}

FRAME void *next_holder(void *unused)
{
    arrivals++;
    REQUIRE(pthread_mutex_lock(&first_lock) == 0);
    usleep(50 * MS);
    REQUIRE(pthread_mutex_unlock(&first_lock) == 0);
    return unused;
}

FRAME void long_holder(pthread_t threads[3])
{
    REQUIRE(pthread_mutex_lock(&first_lock) == 0);
    for (int i = 0; i < 3; i++)
        threads[i] = spawn(next_holder, NULL);
    await_arrivals(3);
    usleep(190 * MS);
    REQUIRE(pthread_mutex_unlock(&first_lock) == 0);
}

/* Three wait 200 ms for the first holder; then two wait 50 ms, and then one. */
SCENARIO(queues)
{
    pthread_t threads[3];

    long_holder(threads);
    join_all(threads, 3);
    for (int i = 0; i < 1000; i++)
        REQUIRE(pthread_mutex_lock(&second_lock) == 0 && pthread_mutex_unlock(&second_lock) == 0);
}

FRAME void *reader(void *unused)
{
    arrivals++;
    REQUIRE(pthread_rwlock_rdlock(&table_lock) == 0 && pthread_rwlock_unlock(&table_lock) == 0);
    return unused;
}

FRAME void *writer(void *unused)
{
    arrivals++;
    REQUIRE(pthread_rwlock_wrlock(&table_lock) == 0 && pthread_rwlock_unlock(&table_lock) == 0);
    return unused;
}

FRAME void slow_writer(void)
{
    REQUIRE(pthread_rwlock_wrlock(&table_lock) == 0);

    pthread_t threads[] = {spawn(reader, NULL), spawn(reader, NULL)};

    await_arrivals(2);
    usleep(90 * MS);
    REQUIRE(pthread_rwlock_unlock(&table_lock) == 0);
    join_all(threads, 2);
}

FRAME void slow_reader(void)
{
    REQUIRE(pthread_rwlock_rdlock(&table_lock) == 0);
    REQUIRE(pthread_join(spawn(reader, NULL), NULL) == 0);

    pthread_t thread = spawn(writer, NULL);

    await_arrivals(4);
    usleep(40 * MS);
    REQUIRE(pthread_rwlock_unlock(&table_lock) == 0);
    join_all(&thread, 1);
}

FRAME void *spinner(void *unused)
{
    arrivals++;
    REQUIRE(pthread_spin_trylock(&spin_lock) == EBUSY);
    REQUIRE(pthread_spin_lock(&spin_lock) == 0 && pthread_spin_unlock(&spin_lock) == 0);
    return unused;
}

FRAME void spin_holder(void)
{
    REQUIRE(pthread_spin_init(&spin_lock, 0) == 0 && pthread_spin_lock(&spin_lock) == 0);

    pthread_t thread = spawn(spinner, NULL);

    await_arrivals(5);
    usleep(30 * MS);
    REQUIRE(pthread_spin_unlock(&spin_lock) == 0);
    join_all(&thread, 1);
}

SCENARIO(has_other_kinds)
{
    slow_writer();
    slow_reader();
    spin_holder();
}

static void unlock(void *mutex)
{
    REQUIRE(pthread_mutex_unlock(mutex) == 0);
}

static void *idler(void *is_cancelled)
{
    pthread_barrier_wait(&barrier);
    REQUIRE(pthread_mutex_lock(&first_lock) == 0);
    pthread_cleanup_push(unlock, &first_lock);
    arrivals++;
    do {
        REQUIRE(pthread_cond_wait(&condition, &first_lock) == 0);
    } while (is_cancelled != NULL || arrivals > 0);
    pthread_cleanup_pop(true);
    return NULL;
}

SCENARIO(idles)
{
    for (uintptr_t is_cancelled = 0; is_cancelled < 2; is_cancelled++) {
        REQUIRE(pthread_barrier_init(&barrier, NULL, 2) == 0);

        pthread_t thread = spawn(idler, (void *)is_cancelled);

        pthread_barrier_wait(&barrier);
        await_arrivals(1);
        usleep(100 * MS);
        arrivals = 0;
        REQUIRE((is_cancelled ? pthread_cancel(thread) : pthread_cond_signal(&condition)) == 0);
        join_all(&thread, 1);
    }
}

static pthread_mutex_t recursive_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pthread_mutex_t checking_lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static pthread_mutex_t robust_lock;
static mtx_t c11_lock;

static void *dies_with_lock(void *unused)
{
    REQUIRE(pthread_mutex_lock(&robust_lock) == 0);
    return unused;
}

static struct timespec in_ms(long ms)
{
    struct timespec time;

    clock_gettime(CLOCK_REALTIME, &time);
    time.tv_nsec += ms * MS * MS;
    return (struct timespec){time.tv_sec + time.tv_nsec / 1000000000, time.tv_nsec % 1000000000};
}

FRAME void *gives_up(void *unused)
{
    struct timespec deadline = in_ms(30);

    REQUIRE(pthread_mutex_timedlock(&checking_lock, &deadline) == ETIMEDOUT);
    REQUIRE(pthread_mutex_trylock(&checking_lock) == EBUSY);
    REQUIRE(pthread_mutex_unlock(&checking_lock) == EPERM);
    REQUIRE(mtx_trylock(&c11_lock) == thrd_busy);
    return unused;
}

SCENARIO(has_special_mutexes)
{
    pthread_mutexattr_t robust;

    REQUIRE(pthread_mutex_lock(&recursive_lock) == 0 && pthread_mutex_lock(&recursive_lock) == 0);
    unlock(&recursive_lock);
    usleep(40 * MS);
    unlock(&recursive_lock);

    REQUIRE(mtx_init(&c11_lock, mtx_plain) == thrd_success && mtx_lock(&c11_lock) == thrd_success);
    REQUIRE(pthread_mutex_lock(&checking_lock) == 0);
    REQUIRE(pthread_mutex_lock(&checking_lock) == EDEADLK);
    REQUIRE(pthread_join(spawn(gives_up, NULL), NULL) == 0);
    usleep(30 * MS);
    unlock(&checking_lock);
    REQUIRE(pthread_mutex_unlock(&checking_lock) == EPERM && mtx_unlock(&c11_lock) == thrd_success);

    pthread_mutexattr_init(&robust);
    pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
    REQUIRE(pthread_mutex_init(&robust_lock, &robust) == 0);
    REQUIRE(pthread_join(spawn(dies_with_lock, NULL), NULL) == 0);
    REQUIRE(pthread_mutex_lock(&robust_lock) == EOWNERDEAD);
    REQUIRE(pthread_mutex_consistent(&robust_lock) == 0);
    unlock(&robust_lock);
}

static void use_and_destroy(pthread_mutex_t *mutex, int times)
{
    while (times-- > 0)
        REQUIRE(pthread_mutex_lock(mutex) == 0 && pthread_mutex_unlock(mutex) == 0);
    REQUIRE(pthread_mutex_destroy(mutex) == 0);
}

FRAME void make_for_cache(pthread_mutex_t *mutex)
{
    REQUIRE(pthread_mutex_init(mutex, NULL) == 0);
}

FRAME void make_for_queue(pthread_mutex_t *mutex)
{
    REQUIRE(pthread_mutex_init(mutex, NULL) == 0);
}

SCENARIO(makes_again)
{
    pthread_mutex_t mutex;

    make_for_cache(&mutex);
    use_and_destroy(&mutex, 2);
    for (long i = 0; i < number_argument(); i++) {
        make_for_queue(&mutex);
        use_and_destroy(&mutex, 3);
    }
}

static long counted;

FRAME void *counting(void *unused)
{
    for (int i = 0; i < 50000; i++) {
        REQUIRE(pthread_mutex_lock(&first_lock) == 0);
        counted++;
        unlock(&first_lock);
    }
    return unused;
}

SCENARIO(fights)
{
    pthread_t threads[4];

    for (int i = 0; i < 4; i++)
        threads[i] = spawn(counting, NULL);
    join_all(threads, 4);
    printf("%ld\n", counted);
}

SCENARIO(forks_with_a_lock)
{
    int status;

    REQUIRE(pthread_mutex_lock(&first_lock) == 0);

    pid_t child = fork();

    unlock(&first_lock);
    if (child == 0) {
        use_and_destroy(&first_lock, 5);
        exit(0);
    }
    REQUIRE(wait(&status) > 0 && status == 0);
}

static inline __attribute__((always_inline)) void take_both(pthread_mutex_t *one,
                                                            pthread_mutex_t *other)
{
    REQUIRE(pthread_mutex_lock(one) == 0);
    pthread_barrier_wait(&barrier);
    arrivals++;
    REQUIRE(pthread_mutex_lock(other) == 0);
}

FRAME void *forwards(void *unused)
{
    take_both(&first_lock, &second_lock);
    return unused;
}

FRAME void *backwards(void *unused)
{
    take_both(&second_lock, &first_lock);
    return unused;
}

/* With the argument "killed", or else until its input ends. */
SCENARIO(deadlocks)
{
    REQUIRE(pthread_barrier_init(&barrier, NULL, 2) == 0);
    spawn(forwards, NULL);
    spawn(backwards, NULL);
    await_arrivals(2);
    usleep(50 * MS);
    if (strcmp(argument, "killed") == 0)
        raise(SIGKILL);
    puts("ready");
    fflush(stdout);
    getchar();
}

/* The C library parks the thread that closes this cycle on a futex of its own. */
SCENARIO(deadlocks_with_priorities)
{
    pthread_mutexattr_t attributes;

    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    REQUIRE(pthread_mutex_init(&first_lock, &attributes) == 0);
    REQUIRE(pthread_mutex_init(&second_lock, &attributes) == 0);
    deadlocks();
}

FRAME void *idles_with_a_lock(void *unused)
{
    REQUIRE(pthread_mutex_lock(&first_lock) == 0 && pthread_mutex_lock(&second_lock) == 0);
    arrivals++;
    pthread_cond_wait(&condition, &second_lock);
    return unused;
}

FRAME void *signals_with_a_lock(void *unused)
{
    REQUIRE(pthread_mutex_lock(&second_lock) == 0 && pthread_cond_signal(&condition) == 0);
    arrivals++;
    pthread_mutex_lock(&first_lock);
    return unused;
}

SCENARIO(deadlocks_on_a_condition)
{
    spawn(idles_with_a_lock, NULL);
    await_arrivals(1);
    spawn(signals_with_a_lock, NULL);
    await_arrivals(2);
    usleep(50 * MS);
    raise(SIGKILL);
}

static void *takes_late(void *unused)
{
    REQUIRE(pthread_mutex_lock(&first_lock) == 0);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    pthread_mutex_lock(&second_lock);
    return unused;
}

static void *serves_into_a_deadlock(void *unused)
{
    REQUIRE(pthread_mutex_lock(&second_lock) == 0);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    pthread_mutex_lock(&first_lock);
    return unused;
}

static void *waits_for_the_dead(void *unused)
{
    pthread_mutex_lock(&robust_lock);
    return unused;
}

/* Both locks are taken before the window, and waited for in it. A third's holder has ended. */
SCENARIO(deadlocks_later)
{
    REQUIRE(pthread_barrier_init(&barrier, NULL, 3) == 0);
    REQUIRE(pthread_join(spawn(dies_with_lock, NULL), NULL) == 0);
    spawn(waits_for_the_dead, NULL);
    spawn(takes_late, NULL);
    spawn(serves_into_a_deadlock, NULL);
    pthread_barrier_wait(&barrier);
    for (puts("ready"); fflush(stdout) == 0 && getchar() != EOF; puts("served")) {
        pthread_barrier_wait(&barrier);
        usleep(100 * MS);
    }
}

static sigjmp_buf way_out;

static void lock_in_handler(int number)
{
    /* NOLINTNEXTLINE(bugprone-signal-handler) */
    REQUIRE(pthread_mutex_lock(&second_lock) == 0 && pthread_mutex_unlock(&second_lock) == 0);
    if (number == SIGUSR2)
        siglongjmp(way_out, 1);
}

FRAME void *interrupted(void *unused)
{
    arrivals++;
    if (sigsetjmp(way_out, true) == 0)
        pthread_mutex_lock(&first_lock);
    use_and_destroy(&checking_lock, 1);
    pause();
    return unused;
}

/* With the argument "jumps" the handler ends the wait. */
SCENARIO(interrupts_a_wait)
{
    int number = strcmp(argument, "jumps") == 0 ? SIGUSR2 : SIGUSR1;

    signal(number, lock_in_handler);
    REQUIRE(pthread_mutex_lock(&first_lock) == 0);

    pthread_t thread = spawn(interrupted, NULL);

    await_arrivals(1);
    usleep(30 * MS);
    pthread_kill(thread, number);
    usleep(50 * MS);
    raise(SIGKILL);
}

FRAME void *quick_reader(void *unused)
{
    for (; arrivals < 2; usleep(MS))
        REQUIRE(pthread_rwlock_rdlock(&table_lock) == 0 && pthread_rwlock_unlock(&table_lock) == 0);
    return unused;
}

FRAME void long_reader(void)
{
    REQUIRE(pthread_rwlock_rdlock(&table_lock) == 0);

    pthread_t threads[] = {spawn(quick_reader, NULL), spawn(writer, NULL)};

    await_arrivals(1);
    usleep(60 * MS);
    arrivals++;
    join_all(threads, 1);
    REQUIRE(pthread_rwlock_unlock(&table_lock) == 0);
    join_all(threads + 1, 1);
}

SCENARIO(reads_beside_others)
{
    long_reader();
}

SCENARIO(replaces_a_library)
{
    const char *const names[][2] = {{"./one.so", "lock_one"}, {"./two.so", "lock_two"}};

    for (int i = 0; i < 2; i++) {
        void *library = dlopen(names[i][0], RTLD_NOW);
        pthread_mutex_t *mutex = dlsym(library, names[i][1]);

        REQUIRE(pthread_mutex_lock(mutex) == 0 && pthread_mutex_unlock(mutex) == 0);
        dlclose(library);
    }
}

/* For attaching: a queue for each byte of input, which it answers. */
SCENARIO(serves)
{
    for (puts("ready"); fflush(stdout) == 0 && getchar() != EOF; puts("served")) {
        arrivals = 0;
        queues();
    }
}
