/* What the unit tests share. */
#include "support.h"

#include <stdio.h>

int demo_add_runs;

static int demo_add_impl(int left, int right)
{
    demo_add_runs++;
    return left + right;
}

static int demo_fail_impl(int error)
{
    errno = error;
    return -1;
}

static int demo_errno_impl(void)
{
    return errno;
}

static void demo_run_impl(void (*body)(void *), void *argument)
{
    body(argument);
}

CALLTAP_DEFINE_API(demo, DEMO_API)

static pthread_mutex_t journal_lock = PTHREAD_MUTEX_INITIALIZER;
static char journal[8192];

void note(const char *format, ...)
{
    char text[256];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&journal_lock);
    snprintf(journal + strlen(journal), sizeof journal - strlen(journal), "%s ", text);
    pthread_mutex_unlock(&journal_lock);
}

const char *take_journal(void)
{
    static char taken[sizeof journal];

    pthread_mutex_lock(&journal_lock);
    memcpy(taken, journal, strlen(journal) + 1);
    journal[0] = '\0';
    pthread_mutex_unlock(&journal_lock);
    return taken;
}

void note_prologue(calltap_call *call, void *user)
{
    (void)call;
    note("<%s", (const char *)user);
}

void note_epilogue(calltap_call *call, void *user)
{
    (void)call;
    note("%s>", (const char *)user);
}

calltap_tracer *make_tracer(const char *name, const char *filter, calltap_callback *prologue,
                            calltap_callback *epilogue)
{
    calltap_tracer *tracer;

    assert_ok(calltap_tracer_create(name, (void *)name, &tracer));
    assert_ok(calltap_tracer_subscribe(tracer, filter, prologue, epilogue));
    return tracer;
}

calltap_tracer *start_noting(const char *name, const char *filter)
{
    calltap_tracer *tracer = make_tracer(name, filter, note_prologue, note_epilogue);

    assert_ok(calltap_tracer_enable(tracer));
    return tracer;
}

void finish(calltap_tracer *tracer)
{
    assert_ok(calltap_tracer_disable(tracer));
    assert_ok(calltap_tracer_destroy(tracer));
}

static void stay_inside(void *argument)
{
    struct blocked *blocked = argument;

    sem_post(&blocked->inside);
    sem_wait(&blocked->released);
}

static void *call_and_stay(void *blocked)
{
    demo_run(stay_inside, blocked);
    return NULL;
}

void block(struct blocked *blocked)
{
    sem_init(&blocked->inside, 0, 0);
    sem_init(&blocked->released, 0, 0);
    assert_ok(pthread_create(&blocked->thread, NULL, call_and_stay, blocked));
    sem_wait(&blocked->inside);
}

void unblock(struct blocked *blocked)
{
    sem_post(&blocked->released);
    pthread_join(blocked->thread, NULL);
}

struct calltap_stats get_stats(void)
{
    struct calltap_stats stats = {.size = sizeof stats};

    assert_ok(calltap_get_stats(&stats));
    return stats;
}

const calltap_site *find_site(const char *name)
{
    const calltap_site *site = calltap_site_next(NULL);

    while (site != NULL && strcmp(calltap_site_name(site), name) != 0)
        site = calltap_site_next(site);
    assert_non_null(site);
    return site;
}
