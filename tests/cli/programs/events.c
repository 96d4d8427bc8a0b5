/* Every kind of event, on a clock of the program's own. For CALLTAP_CLOCK=monotonic. */
#include "scenario.h"

#include <sys/mman.h>
#include <time.h>

static _Atomic int64_t now_ns = 1000000000;

/* Exported, so that libcalltap gets it too. */
int clock_gettime(clockid_t clock, struct timespec *time)
{
    (void)clock;
    *time = (struct timespec){now_ns / 1000000000, now_ns % 1000000000};
    return 0;
}

struct pair {
    short left;
    short right;
};

#define STORE_API(FN, VOID_FN)                                                     \
    FN(int, store_put, (const char *, key), (double, weight), (struct pair, pair)) \
    VOID_FN(store_sync, (bool, is_full), (unsigned char, level))

CALLTAP_DECLARE_API(store, STORE_API)

static int store_put_impl(const char *key, double weight, struct pair pair)
{
    (void)key, (void)pair;
    now_ns += 2000;
    if (weight < 0)
        errno = ERANGE;
    return weight < 0 ? -1 : 0;
}

static void store_sync_impl(bool is_full, unsigned char level)
{
    (void)is_full, (void)level;
    now_ns += 1000;
    CALLTAP_MARK("flushed");
    now_ns += 50000;
}

CALLTAP_DEFINE_API(store, STORE_API)

static void *serve(void *unused)
{
    pthread_setname_np(pthread_self(), "server");
    for (int id = 2; id > 0; id--) {
        now_ns += 3000;
        CALLTAP_REQUEST_STEP(id, "parsed", 10 * id);
        now_ns += 1000;
        CALLTAP_REQUEST_END(id, "replied");
    }
    return unused;
}

SCENARIO(everything)
{
    CALLTAP_SCOPE("main");

    now_ns += 1000;
    store_put("a\"b", 2.5, (struct pair){1, 2});
    store_put(NULL, -1, (struct pair){0, 0});
    store_sync(true, 200);
    for (int id = 1; id <= 3; id++) {
        now_ns += 1000;
        CALLTAP_REQUEST_BEGIN(id, "get", 0);
    }
    pthread_join(spawn(serve, NULL), NULL);
    now_ns += 1000;
    CALLTAP_COUNTER("load", 0.75);
    CALLTAP_LOG("sent %u bytes to %s\n", 512U, "peer");
}

/* Neither the string that runs into a hole nor the wild pointer may fault. */
SCENARIO(hard_strings)
{
    long page = sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    memset(pages, 'x', page);
    mprotect(pages + page, page, PROT_NONE);
    store_put(pages + page - 3, 0, (struct pair){0, 0});
    store_put((const char *)16, 0, (struct pair){0, 0});
    store_put(pages, 0, (struct pair){0, 0});
    CALLTAP_LOG("%.2s|%.*s|%p", pages + page - 2, 1, pages + page - 1, (char *)16);
}

SCENARIO(interleaves)
{
    const calltap_site *site;
    struct calltap_handle handles[2];

    calltap_site_create(CALLTAP_KIND_SCOPE, "app", "fiber", &site);
    calltap_begin(site, &handles[0]);
    now_ns += 1000;
    calltap_begin(site, &handles[1]);
    now_ns += 10000;
    calltap_end(&handles[0]);
    now_ns += 100000;
    calltap_end(&handles[1]);
}

SCENARIO(runs_for_months)
{
    CALLTAP_MARK("boot");
    now_ns += INT64_C(200) * 24 * 3600 * 1000000000;

    CALLTAP_SCOPE("outer");

    for (int i = 0; i < 2; i++) {
        now_ns += 50;
        CALLTAP_SCOPE("inner");
        now_ns += 50;
    }
}

SCENARIO(has_slow_calls)
{
    for (int i = 0; i < 30; i++) {
        CALLTAP_SCOPE("call");
        now_ns += i % 2 ? 100000000 : 1000;
    }
}
