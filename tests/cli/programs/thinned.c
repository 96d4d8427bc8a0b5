/* Calls whose true times are known: the program has its own clock, which moves only when told to.
 */
#include "frame.h"
#include "scenario.h"

#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <sys/wait.h>
#include <time.h>

#define FUNCTION static OWN_FRAME

static uint64_t now_ns = 1000000000;
static uint64_t ns_per_reading;

int clock_gettime(clockid_t clock, struct timespec *time)
{
    (void)clock;
    now_ns += ns_per_reading;
    *time = (struct timespec){(time_t)(now_ns / 1000000000), (long)(now_ns % 1000000000)};
    return 0;
}

static unsigned random_below(unsigned limit)
{
    static uint64_t state = 1;

    state = state * 6364136223846793005U + 1442695040888963407U;
    return (state >> 33) % limit;
}

#define SPEND(name, ns)      \
    do {                     \
        CALLTAP_SCOPE(name); \
        now_ns += (ns);      \
    } while (0)

/* In each, the mean is 200 ns. */
SCENARIO(has_rhythms)
{
    CALLTAP_SCOPE("outer");
    for (int i = 0; i < 640000; i++) {
        SPEND("every_2nd", i % 2 == 0 ? 400 : 0);
        SPEND("every_32nd", i % 32 == 0 ? 6400 : 0);
        SPEND("in_phases", i / 32 % 2 == 0 ? 400 : 0);
        SPEND("rarely_slow", random_below(500) == 0 ? 50100 : 100);
        now_ns += 1000;
    }
}

/* The call with the given number has all of the time. */
SCENARIO(is_slow_once)
{
    for (int i = 0; i < 1000; i++)
        SPEND("once", i == number_argument() ? 1000000000 : 1);
}

static void recurse(int depth)
{
    CALLTAP_SCOPE("recursive");
    for (int i = 0; i < 2 && depth > 0; i++)
        recurse(depth - 1);
}

/* Nearly all of its time is that of reading the clock, as in pays_for_the_clock. */
SCENARIO(recurses)
{
    ns_per_reading = 10;
    recurse(12);
}

FUNCTION double leaf(double value)
{
    now_ns += 100;
    return value + 1;
}

FUNCTION double middle(double value)
{
    now_ns += 300;
    return leaf(leaf(value));
}

FUNCTION void slow(void)
{
    now_ns += 50000;
}

static void *nest(void *unused)
{
    double sum = 0;

    CALLTAP_SCOPE("outer");
    for (int i = 0; i < 200000; i++) {
        sum = middle(sum);
        now_ns += 500;
        if (i % 100 == 0)
            slow();
    }
    REQUIRE(sum == 400000);
    return unused;
}

SCENARIO(nests)
{
    nest(NULL);
    if (strcmp(argument, "killed") == 0)
        raise(SIGKILL);
}

SCENARIO(nests_everywhere)
{
    int status;

    nest(NULL);
    if (fork() == 0) {
        nest(NULL);
        exit(0);
    }
    REQUIRE(wait(&status) > 0 && status == 0);
    pthread_join(spawn(nest, NULL), NULL);
}

SCENARIO(calls_seldom)
{
    for (int i = 0; i < 1000; i++) {
        SPEND("seldom", 100);
        now_ns += 1000000;
    }
}

/* The last two calls are a block of their own. */
SCENARIO(stops_in_the_first_block)
{
    for (int i = 0; i < 34; i++)
        SPEND("few", 100 + i);
}

static pthread_key_t late_key;

static void *call_often(void *unused)
{
    for (int i = 0; i < 5000; i++)
        SPEND("often", 100);
    pthread_setspecific(late_key, &late_key);
    return unused;
}

static void call_late(void *unused)
{
    call_often(unused);
}

/* Each thread calls as often again in each of the four rounds of its destructors. */
SCENARIO(calls_after_destructors)
{
    REQUIRE(pthread_key_create(&late_key, call_late) == 0);
    for (int i = 0; i < 40; i++)
        pthread_join(spawn(call_often, NULL), NULL);
}

SCENARIO(writes)
{
    int fd = open("/dev/null", O_WRONLY);

    for (int i = 0; i < 10000; i++)
        REQUIRE(write(i % 10 == 0 ? -1 : fd, "abc", 3) != 0);
}

static jmp_buf back;

FUNCTION void jump_out(void)
{
    CALLTAP_SCOPE("thrower");
    longjmp(back, 1);
}

FUNCTION void take_jump(void)
{
    if (setjmp(back) == 0)
        jump_out();
}

SCENARIO(jumps)
{
    for (int i = 0; i < 10000; i++) {
        CALLTAP_SCOPE("catcher");
        take_jump();
        SPEND("after", 100);
    }
}

/* Reading the clock takes 10 ns, so tracing adds 10 inside a call and 10 outside. */
SCENARIO(pays_for_the_clock)
{
    ns_per_reading = 10;
    CALLTAP_SCOPE("outer");
    for (int i = 0; i < 20000; i++) {
        CALLTAP_SCOPE("middle");
        now_ns += 200;
        SPEND("tiny", 5);
        SPEND("tiny", 5);
        CALLTAP_MARK("mark");
    }
}

static void wander(int depth, long *calls_left)
{
    while (*calls_left > 0 && (depth == 0 || random_below(40000 >> 2 * depth | 2) != 0)) {
        --*calls_left;
        now_ns += random_below(8) == 0 && random_below(50) == 0 ? 100000 : random_below(30);
        switch (depth < 7 ? random_below(depth < 3 ? 3000 : 12) : 3) {
        case 0: {
            CALLTAP_SCOPE("even");
            wander(depth + 1, calls_left);
            break;
        }
        case 1: {
            CALLTAP_SCOPE("odd");
            wander(depth + 1, calls_left);
            break;
        }
        case 2:
            CALLTAP_LOG("at depth %d", depth);
            break;
        default:
            SPEND("leaf", random_below(2000));
        }
    }
}

/* Calls that end out of order make a reader take every event one by one. */
static void cross_calls(void)
{
    struct calltap_handle *handles = calloc(2, sizeof *handles);
    const calltap_site *site;

    REQUIRE(calltap_site_create(CALLTAP_KIND_SCOPE, "other", "crossing", &site) == 0);
    calltap_begin(site, &handles[0]);
    calltap_begin(site, &handles[1]);
    calltap_end(&handles[0]);
    calltap_end(&handles[1]);
    free(handles);
}

/* So many calls at random, some of which last long and one for ever. */
SCENARIO(wanders)
{
    long calls = number_argument();

    now_ns++;
    if (getenv("CROSSES") != NULL)
        cross_calls();

    CALLTAP_SCOPE("whole");
    wander(0, &calls);
    exit(0);
}
