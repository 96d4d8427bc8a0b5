/* Callbacks that fail, and callbacks that control tracers. */
#include "host.h"

#include <fcntl.h>

static void make_failing_call(calltap_call *call, void *user)
{
    (void)call, (void)user;
    REQUIRE(close(-1) != 0);
}

static void open_absent(void *unused)
{
    (void)unused;
    REQUIRE(open("/no/such/file", O_RDONLY | O_CLOEXEC) < 0);
}

static void *check_errno(void *unused)
{
    /* The first call of a thread also maps its record and pins. */
    errno = EXDEV;
    host_add(1, 2);
    REQUIRE(errno == EXDEV);
    host_run(open_absent, NULL);
    REQUIRE(errno == ENOENT);
    return unused;
}

SCENARIO(errno_survives_failing_callbacks)
{
    start_tracer(make_failing_call, make_failing_call, NULL);
    for (int i = 0; i < 30; i++)
        pthread_join(spawn(check_errno, NULL), NULL);
}

static void run_a_tracers_whole_life(calltap_call *call, void *user)
{
    struct counter *counter = user;

    (void)call;
    start_counting(counter);
    REQUIRE(calltap_tracer_state(counter->tracer) == CALLTAP_STATE_ENABLED);
    REQUIRE(calltap_tracer_disable(counter->tracer) == 0);
    REQUIRE(calltap_tracer_destroy(counter->tracer) == 0);
    REQUIRE(calltap_plugin_load("profiler", NULL) == -EDEADLK);
}

SCENARIO(callback_creates_and_destroys_a_tracer)
{
    static struct counter counter;

    start_tracer(run_a_tracers_whole_life, run_a_tracers_whole_life, &counter);
    REQUIRE(host_add(1, 2) == 3 && counter.tracer != NULL && counter.prologues == 0);
}

static calltap_tracer *rivals[2];
static pthread_barrier_t both_inside;
static atomic_int releases;

static void count_release(void *user)
{
    (void)user;
    releases++;
}

static void destroy_rival(calltap_call *call, void *rival_place)
{
    calltap_tracer *rival = *(calltap_tracer **)rival_place;

    (void)call;
    pthread_barrier_wait(&both_inside);
    REQUIRE(calltap_tracer_disable(rival) == 0);
    REQUIRE(calltap_tracer_destroy(rival) == -EDEADLK);
    REQUIRE(calltap_tracer_destroy_later(rival, count_release) == 0);
    pthread_barrier_wait(&both_inside);
}

static void *hit_mark(void *unused)
{
    CALLTAP_MARK("rival");
    return unused;
}

SCENARIO(two_callbacks_destroy_each_others_tracers)
{
    pthread_barrier_init(&both_inside, NULL, 2);
    for (int i = 0; i < 2; i++) {
        REQUIRE(calltap_tracer_create("rival", &rivals[1 - i], &rivals[i]) == 0);
        REQUIRE(calltap_tracer_subscribe(rivals[i], i ? "rival" : "host_add", destroy_rival,
                                         NULL) == 0);
        REQUIRE(calltap_tracer_enable(rivals[i]) == 0);
    }

    pthread_t thread = spawn(hit_mark, NULL);

    host_add(1, 2);
    pthread_join(thread, NULL);
    REQUIRE(calltap_collect() == 0 && releases == 2);
}
