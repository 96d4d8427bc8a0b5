/* A scope around a sleep, whose length it also measures itself and prints in nanoseconds. */
#include <calltap/annotate.h>

#include <stdio.h>
#include <time.h>
#include <unistd.h>

static long long now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int main(void)
{
    long long outside = -now_ns();
    long long inside;

    {
        CALLTAP_SCOPE("sleep");
        inside = -now_ns();
        usleep(50000);
        inside += now_ns();
    }
    printf("%lld %lld\n", inside, outside + now_ns());
    return 0;
}
