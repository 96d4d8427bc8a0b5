/* Scopes of known lengths on a clock of its own, for use with CALLTAP_CLOCK=monotonic. */
#include <calltap/annotate.h>

#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

static __thread int64_t now_ns = 1000000000;

/* Exported, so that libcalltap gets it too. */
int clock_gettime(clockid_t clock, struct timespec *time)
{
    (void)clock;
    *time = (struct timespec){now_ns / 1000000000, now_ns % 1000000000};
    return 0;
}

/* 1,000 calls of 1 to 1,000 microseconds, inside a call with 5 ms of its own. */
static void *work(void *unused)
{
    CALLTAP_SCOPE("outer");

    for (int64_t i = 1; i <= 1000; i++) {
        CALLTAP_SCOPE("inner");
        now_ns += 1000 * i;
    }
    now_ns += 5000000;
    CALLTAP_MARK("done");
    return unused;
}

static void step_backwards(void)
{
    CALLTAP_SCOPE("around");
    now_ns += 100;
    {
        CALLTAP_SCOPE("backwards");
        now_ns -= 5000000000;
    }
    now_ns += 200;
}

int main(int argc, char **argv)
{
    pthread_t thread;

    if (argc > 1 && strcmp(argv[1], "backwards") == 0) {
        now_ns += 10000000000;
        step_backwards();
        return 0;
    }
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
    work(NULL);
    return 0;
}
