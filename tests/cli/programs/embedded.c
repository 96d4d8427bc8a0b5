/* Programs that run the profiler and the time trace themselves. */
#include "scenario.h"

#include <inttypes.h>
#include <locale.h>

static atomic_bool is_done;
static sem_t has_started;

static void call(void)
{
    CALLTAP_SCOPE("call");
    CALLTAP_MARK("mark");
}

SCENARIO(two_profilers)
{
    calltap_profiler *all;
    calltap_profiler *marks;
    CALLTAP_SCOPE("before_start");

    REQUIRE(calltap_profiler_start("mode=fast", &all) == -EINVAL);
    REQUIRE(calltap_profiler_start("output=/dev/null/x", &all) == -ENOTDIR);
    REQUIRE(calltap_profiler_start("output=all", &all) == 0);
    REQUIRE(calltap_profiler_start("output=marks,filter=mark,mode=stream", &marks) == 0);
    REQUIRE(access(calltap_profiler_path(all), R_OK) == 0);

    CALLTAP_SCOPE("around_stop");

    call();
    REQUIRE(calltap_profiler_pause(all) == 0);
    call();
    REQUIRE(calltap_profiler_resume(all) == 0);
    REQUIRE(calltap_profiler_snapshot(all, "snapshot") == 0);
    REQUIRE(calltap_profiler_snapshot(all, "snapshot") == -EEXIST);
    call();
    REQUIRE(calltap_profiler_stop(all) == 0 && calltap_profiler_stop(NULL) == -EINVAL);
    call();
}

static void *count_up(void *unused)
{
    for (long i = 1; !is_done; i++) {
        CALLTAP_SCOPE("step");
        CALLTAP_LOG("%ld", i);
        if (i == 1)
            sem_post(&has_started);
    }
    return unused;
}

static void while_counting(void (*action)(void *), void *data)
{
    pthread_t thread = spawn(count_up, NULL);

    sem_wait(&has_started);
    for (int i = 0; i < 20; i++)
        action(data);
    is_done = true;
    pthread_join(thread, NULL);
}

static void take_snapshot(void *profiler)
{
    REQUIRE(calltap_profiler_snapshot(profiler, NULL) == 0);
}

SCENARIO(snapshots_under_load)
{
    calltap_profiler *profiler;

    REQUIRE(calltap_profiler_start("output=trace,log-size=256K", &profiler) == 0);
    while_counting(take_snapshot, profiler);
}

/* The numbers in the lines must follow each other, and exceed those before the last reset. */
static void print_and_reset(void *timetrace)
{
    static long highest;
    long previous = 0;
    char *text;

    REQUIRE(calltap_timetrace_text(timetrace, 0, &text) == 0);
    for (const char *at = text; (at = strstr(at, "): ")) != NULL; at++) {
        long number = strtol(at + 3, NULL, 10);

        REQUIRE(previous == 0 ? number > highest : number == previous + 1);
        previous = highest = number;
    }
    free(text);
    REQUIRE(calltap_timetrace_reset(timetrace) == 0);
}

SCENARIO(timetrace_under_load)
{
    calltap_timetrace *timetrace;

    REQUIRE(calltap_timetrace_start("log-size=64K", &timetrace) == 0);
    while_counting(print_and_reset, timetrace);
    REQUIRE(calltap_timetrace_stop(timetrace) == 0);
}

static void *log_once(void *unused)
{
    CALLTAP_LOG("other thread");
    return unused;
}

SCENARIO(timetrace_lines)
{
    calltap_timetrace *all;
    calltap_timetrace *some;
    uint64_t start = calltap_ticks();

    REQUIRE(setlocale(LC_ALL, "") != NULL);
    REQUIRE(calltap_timetrace_start(NULL, &all) == 0);
    REQUIRE(calltap_timetrace_start("filter=other*", &some) == 0);
    CALLTAP_LOG("forgotten");
    REQUIRE(calltap_timetrace_reset(all) == 0);
    CALLTAP_LOG("%" PRId64 " %" PRIx64 " %.2f %p [%-4s] 100%%", INT64_MIN, UINT64_MAX, 1.5,
                (void *)16, "ab");
    pthread_join(spawn(log_once, NULL), NULL);
    CALLTAP_LOG("two\nlines\n");
    CALLTAP_LOG_AT(start, "earliest %s", "of all");
    REQUIRE(calltap_timetrace_print(all, stdout, 0) == 0 &&
            calltap_timetrace_print(some, stdout, 0) == 0);
    REQUIRE(calltap_timetrace_print(all, stdin, 0) == -EIO);
}

SCENARIO(timetrace_wraps)
{
    calltap_timetrace *timetrace;

    REQUIRE(calltap_timetrace_start("log-size=4K", &timetrace) == 0);
    pthread_join(spawn(log_once, NULL), NULL);
    for (int i = 1; i <= 1000; i++)
        CALLTAP_LOG("%d", i);
    REQUIRE(calltap_timetrace_print(timetrace, stdout, number_argument()) == 0);
}
