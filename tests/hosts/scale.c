/* Programs with many threads, deep calls, many sites and many toggles. */
#include "host.h"

#include <limits.h>

enum {
    DEPTH_LIMIT = 16384,
    SITE_LIMIT = 262144
};

static struct counter counter;
static pthread_barrier_t all_inside;

static void meet(void *unused)
{
    (void)unused;
    pthread_barrier_wait(&all_inside);
}

static void *call_and_meet(void *unused)
{
    host_run(meet, NULL);
    return unused;
}

static void run_crowd(int size)
{
    static pthread_t threads[1000];
    pthread_attr_t small_stack;

    pthread_attr_init(&small_stack);
    pthread_attr_setstacksize(&small_stack, (size_t)256 * 1024);
    pthread_barrier_init(&all_inside, NULL, size);
    for (int i = 0; i < size; i++)
        REQUIRE(pthread_create(&threads[i], &small_stack, call_and_meet, NULL) == 0);
    for (int i = 0; i < size; i++)
        pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&all_inside);
}

SCENARIO(memory_follows_live_threads)
{
    need_plain_build();
    start_counting(&counter);
    for (int i = 0; i < 9000; i++)
        run_crowd(10);
    REQUIRE(get_stats().thread_records < 64);
    for (int i = 0; i < 10; i++)
        run_crowd(1000);
    REQUIRE(counter.epilogues == 100000 && get_stats().thread_records < 2100);
    stop_counting(&counter);
}

static pthread_key_t late_key;

/* Sets its key again, so that it also runs in the last round of destructors. */
static void call_in_destructor(void *value)
{
    static __thread int round;

    if (++round == PTHREAD_DESTRUCTOR_ITERATIONS)
        host_add(1, 2);
    pthread_setspecific(late_key, value);
}

static void *set_late_key(void *unused)
{
    pthread_setspecific(late_key, &late_key);
    return unused;
}

static void use_state(calltap_call *call, void *user)
{
    (void)user;
    REQUIRE(++*(int *)calltap_call_thread_state(call) == 1);
}

static void count_release(void *state, void *releases)
{
    *(atomic_int *)releases += *(int *)state;
}

SCENARIO(call_in_the_last_tls_destructor_leaks_no_record_or_state)
{
    enum {
        THREADS = 2000
    };
    static atomic_int releases;

    need_plain_build();

    calltap_tracer *tracer = start_tracer(use_state, NULL, &releases);

    REQUIRE(calltap_tracer_disable(tracer) == 0);
    REQUIRE(calltap_tracer_set_thread_state(tracer, sizeof(int), count_release) == 0);
    REQUIRE(calltap_tracer_enable(tracer) == 0);
    pthread_key_create(&late_key, call_in_destructor);
    for (int i = 0; i < THREADS; i++)
        pthread_join(spawn(set_late_key, NULL), NULL);
    REQUIRE(get_stats().thread_records < 32);
    REQUIRE(calltap_tracer_disable(tracer) == 0 && calltap_tracer_destroy(tracer) == 0);
    REQUIRE(releases == THREADS);
}

static void descend(int depth)
{
    CALLTAP_FUNCTION();
    if (depth > 1)
        descend(depth - 1);
}

SCENARIO(calls_past_the_depth_limit_are_counted)
{
    start_counting(&counter);
    descend(10000);
    REQUIRE(counter.epilogues == 10000 && get_stats().lost_calls == 0);
    descend(DEPTH_LIMIT + 5000);
    REQUIRE(counter.epilogues == 10000 + DEPTH_LIMIT && get_stats().lost_calls == 5000);
    descend(1);
    REQUIRE(counter.epilogues == 10000 + DEPTH_LIMIT + 1);
    stop_counting(&counter);
}

SCENARIO(million_toggles_leave_memory_flat)
{
    long before = 0;

    need_plain_build();
    start_counting(&counter);
    REQUIRE(calltap_tracer_disable(counter.tracer) == 0);
    REQUIRE(calltap_tracer_subscribe(counter.tracer, "!host_*", NULL, NULL) == 0);
    for (int i = 0; i < 1000000; i++) {
        if (i == 1000)
            before = resident_kib();
        REQUIRE(calltap_tracer_enable(counter.tracer) == 0);
        host_add(1, 2);
        REQUIRE(calltap_tracer_disable(counter.tracer) == 0);
    }
    REQUIRE(resident_kib() - before <= 16 && counter.epilogues == 1000000);
    stop_counting(&counter);
}

SCENARIO(site_past_the_limit_is_refused)
{
    const calltap_site *site = NULL;
    char name[32];
    int status = 0;

    need_plain_build();
    start_counting(&counter);
    for (int i = 0; status == 0; i++) {
        snprintf(name, sizeof name, "site%d", i);
        status = calltap_site_create(CALLTAP_KIND_MARK, "many", name, &site);
    }
    REQUIRE(status == -ENOSPC && calltap_site_id(site) == SITE_LIMIT - 1);
    REQUIRE(calltap_emit(site, 0, 0) == 0 && counter.prologues == 1);
    open_module("first");
    REQUIRE(get_stats().lost_sites == 1);
    stop_counting(&counter);
}
