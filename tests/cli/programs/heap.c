/* What programs do with their heap. Each function of interest has a size of its own. */
#include "frame.h"
#include "scenario.h"

#include <malloc.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <sys/wait.h>

/* A frame of its own, whose calls are neither left out nor turned into jumps. */
#define FRAME static OWN_FRAME

static void *volatile sink;
static volatile size_t too_much = SIZE_MAX / 2;

static void *kept(void *block)
{
    REQUIRE(block != NULL);
    sink = block;
    return sink;
}

FRAME void *get(size_t size)
{
    return kept(malloc(size));
}

FRAME void passing(void)
{
    for (int i = 0; i < 100; i++)
        free(get(1000));
}

FRAME void *early(void)
{
    return get(3000000);
}

FRAME void *late(void)
{
    return get(2000000);
}

FRAME void leaking(void)
{
    for (int i = 0; i < 7; i++)
        get(100);
}

/* The peak has early and late, and neither of the others. */
SCENARIO(rises_and_falls)
{
    passing();

    void *first = early();

    usleep(20000);

    void *second = late();

    free(first);
    leaking();
    usleep(20000);
    free(second);
    usleep(20000);
    passing();
}

FRAME void aligned(void)
{
    void *block;

    REQUIRE(posix_memalign(&block, 64, 1) == 0);
    kept(block);
    kept(aligned_alloc(2, 2));
    kept(memalign(64, 4));
    kept(valloc(8));
    kept(calloc(4, 4));
}

FRAME void *resized(void *block, size_t size)
{
    return realloc(block, size); /* NOLINT(clang-analyzer-optin.portability.UnixAPI) */
}

FRAME void *first_size(void)
{
    return get(10);
}

FRAME void *stays(void)
{
    return get(33);
}

SCENARIO(uses_every_form)
{
    void *block = &block;

    aligned();
    REQUIRE(resized(kept(resized(kept(resized(first_size(), 200)), 5000)), 0) == NULL);
    kept(resized(NULL, 70));
    REQUIRE(resized(stays(), too_much) == NULL && errno == ENOMEM);
    REQUIRE((sink = malloc(too_much)) == NULL && errno == ENOMEM);
    REQUIRE((sink = calloc(too_much, 4)) == NULL);
    REQUIRE(posix_memalign(&block, 3, 8) == EINVAL && block == &block);
    free(sink);
}

enum {
    HANDED_OVER = 20000,
    WORKERS = 4,
};

static _Atomic(void *) mailbox[64];

FRAME void *exchanging(void *seed)
{
    for (uintptr_t i = 0; i < HANDED_OVER; i++)
        free(atomic_exchange(&mailbox[(i * 7 + (uintptr_t)seed) % 64], get(48)));
    return NULL;
}

SCENARIO(frees_on_other_threads)
{
    pthread_t threads[WORKERS];

    for (uintptr_t i = 0; i < WORKERS; i++)
        threads[i] = spawn(exchanging, (void *)i);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
}

FRAME void *one_after_another(void *unused)
{
    free(get(1000000));
    return unused;
}

/* Each thread has a peak of its own, and no two of those coincide. */
SCENARIO(starts_threads)
{
    for (long i = 0; i < number_argument(); i++)
        pthread_join(spawn(one_after_another, NULL), NULL);
}

FRAME void in_child(void)
{
    get(555);
}

SCENARIO(forks)
{
    void *block = early();
    int status;

    if (fork() == 0) {
        free(block);
        in_child();
        exit(0);
    }
    REQUIRE(wait(&status) > 0 && status == 0);
    leaking();
}

static void *until_destructor;
static pthread_key_t key;

__attribute__((destructor)) static void tidy(void)
{
    free(until_destructor);
}

static void *keep_for_thread(void *unused)
{
    pthread_setspecific(key, late());
    return unused;
}

SCENARIO(frees_in_destructors)
{
    until_destructor = early();
    REQUIRE(pthread_key_create(&key, free) == 0);
    pthread_join(spawn(keep_for_thread, NULL), NULL);
}

SCENARIO(is_killed)
{
    free(early());
    late();
    leaking();
    raise(SIGKILL);
}

SCENARIO(churns)
{
    for (long i = 0; i < number_argument(); i++)
        passing();
}

FRAME void tiny(void)
{
    free(get(24));
}

FRAME void medium(void)
{
    get(1000);
}

/* Each round has 1024 bytes, so a sampler with a fixed step would always hit the same place. */
SCENARIO(has_a_rhythm)
{
    for (int i = 0; i < 200000; i++) {
        tiny();
        medium();
    }
    early();
}

/* A pool whose first block is where its memory from malloc() begins. */
struct pool {
    char *next;
};

static jmp_buf out_of_room;

FRAME void *pool_get(struct pool *pool, int size)
{
    if (size > 1000)
        longjmp(out_of_room, 1);
    pool->next += size;
    return pool->next - size;
}

FRAME void pool_put(struct pool *pool, void *block)
{
    REQUIRE((char *)block < pool->next);
}

FRAME void *checked_malloc(size_t size)
{
    return kept(malloc(size));
}

FRAME void pooling(struct pool *pool)
{
    pool_put(pool, pool_get(pool, 16));
    pool_get(pool, 32);
}

FRAME void checking(void)
{
    free(checked_malloc(400));
    checked_malloc(50);
}

SCENARIO(has_a_pool)
{
    static struct pool pool;

    pool.next = early();
    if (setjmp(out_of_room) == 0)
        pool_get(&pool, 2000);
    pooling(&pool);
    checking();
    leaking();
}

enum {
    SWAPPERS = 24,
    DEPTHS = 100,
};

static void *swapped[SWAPPERS][SWAPPERS][DEPTHS];
static pthread_barrier_t all_swappers;

FRAME void descend(void **blocks, int depth)
{
    blocks[depth] = malloc(1);
    if (depth + 1 < DEPTHS)
        descend(blocks, depth + 1);
}

static void *swaps(void *own)
{
    for (int other = 0; other < SWAPPERS; other++)
        descend(swapped[(uintptr_t)own][other], 0);
    pthread_barrier_wait(&all_swappers);
    for (int i = 0; i < SWAPPERS * DEPTHS; i++)
        free(swapped[i / DEPTHS][(uintptr_t)own][i % DEPTHS]);
    return NULL;
}

/* Each thread frees blocks of every other, from every stack. */
SCENARIO(swaps_blocks)
{
    pthread_t threads[SWAPPERS];

    REQUIRE(pthread_barrier_init(&all_swappers, NULL, SWAPPERS) == 0);
    for (uintptr_t i = 0; i < SWAPPERS; i++)
        threads[i] = spawn(swaps, (void *)i);
    for (int i = 0; i < SWAPPERS; i++)
        REQUIRE(pthread_join(threads[i], NULL) == 0);
}

FRAME void through_pointers(void *(*allocate)(size_t), void (*release)(void *))
{
    free(allocate(10));
    release(malloc(20));
}

/* For attaching: a round for each byte of input, which it answers. */
SCENARIO(serves)
{
    void *old = early();
    void *(*volatile allocate)(size_t) = malloc;
    void (*volatile release)(void *) = free;

    for (puts("ready"); fflush(stdout) == 0 && getchar() != EOF; puts("served")) {
        free(old);
        old = NULL;
        passing();
        leaking();
        through_pointers(allocate, release);
    }
}
