/* Programs for exports and comparisons, on a clock of their own. For CALLTAP_CLOCK=monotonic. */
#include "scenario.h"

#include <signal.h>
#include <time.h>

static int64_t now_ns = 1000000000;

static int64_t number_in(const char *variable)
{
    return strtoll(getenv(variable) ?: "0", NULL, 10);
}

/* These are exported, so that libcalltap gets them too. */

int clock_gettime(clockid_t clock, struct timespec *time)
{
    int64_t ns = now_ns + number_in(clock == CLOCK_REALTIME ? "WALL_SHIFT_NS" : "UPTIME_NS");

    *time = (struct timespec){ns / 1000000000, ns % 1000000000};
    return 0;
}

int gethostname(char *name, size_t size)
{
    return snprintf(name, size, "%s", getenv("HOST") ?: "here") < 0;
}

static void spend_in(const char *domain, const char *name, int64_t ns)
{
    const calltap_site *site;
    struct calltap_handle handle;

    REQUIRE(calltap_site_create(CALLTAP_KIND_SCOPE, domain, name, &site) == 0);
    calltap_begin(site, &handle);
    now_ns += ns;
    calltap_end(&handle);
}

static void spend(const char *name, int64_t ns)
{
    spend_in("app", name, ns);
}

SCENARIO(has_odd_names)
{
    spend("</script><img src=x onerror=alert(1)>", 5000);
    spend("a;b \"quoted\" \\ \n\x1b[31m \xff", 4000);
    spend("<!--<script> @DATA@ \xe6\xbc\xa2", 3000);
    CALLTAP_LOG("%s", "<marquee>\"\n");
}

SCENARIO(has_names_like_syntax)
{
    static const char *const names[] = {
        "step 1", "step 1_", "v 2.5", "v 1e3", "padded 7 ", "wide\u20038", "io_[k]", "sha256",
    };

    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        spend(names[i], 1000);
    {
        CALLTAP_SCOPE("step 1");
        spend("inner", 2000);
    }
#undef CALLTAP_DOMAIN
#define CALLTAP_DOMAIN "# lib"
    {
        CALLTAP_SCOPE("work");
        now_ns += 3000;
    }
#undef CALLTAP_DOMAIN
#define CALLTAP_DOMAIN "app"
}

SCENARIO(has_many_sites)
{
    char name[32];

    for (int i = 0; i < 10000; i++) {
        snprintf(name, sizeof name, "site %05d", i);
        spend(name, i == 7777 ? 5000000 : 100 + i);
    }
}

SCENARIO(takes_percent)
{
    argument = getenv("PERCENT") ?: argument;
    for (int i = 0; i < 100; i++) {
        spend("steady", 20000);
        spend("varies", 100 * number_argument());
        spend("tiny", number_argument() > 100 ? 30 : 10);
    }
    spend(number_argument() > 100 ? "added" : "removed", 100);
}

SCENARIO(is_a_rank)
{
    spend("MPI_Init", 1000000);
    spend("work", 1000 * number_argument());
    spend("MPI_Barrier", 1000 * (1000 - number_argument()));
}

SCENARIO(dies)
{
    for (int round = 0;; round++) {
        CALLTAP_SCOPE("doomed");
        spend("done", 7000);
        if (round == 1)
            raise(SIGKILL);
        now_ns += 1000;
    }
}

SCENARIO(has_sites)
{
    char name[32];

    for (long i = 0; i < number_argument(); i++) {
        snprintf(name, sizeof name, "site %06ld", i);
        spend(name, 100 + i * 7919 % 100003);
    }
}

/* One in the middle is slow. */
SCENARIO(makes_calls)
{
    for (long i = 0; i < number_argument(); i++) {
        CALLTAP_SCOPE("often");
        now_ns += i == number_argument() / 2 ? 7000000 : 100 + i * 7919 % 101;
    }
}

/*
 * 10 ms of loading, and 30 ms of serving in which one query is slow. In the first 100 us, "most"
 * has the most time, yet loses a majority vote to "last".
 */
SCENARIO(has_phases)
{
    {
        CALLTAP_SCOPE("load");
        spend("most", 40000);
        spend("next", 35000);
        spend("last", 25000);
        spend_in("posix", "read", 8000000);
        spend("speck", 10);
        now_ns += 1899990;
    }

    CALLTAP_SCOPE("serve");
    for (int i = 0; i < 100; i++) {
        CALLTAP_SCOPE("query");
        spend_in("posix", "write", 20000);
        now_ns += i == 50 ? 20080000 : 80000;
    }
}
