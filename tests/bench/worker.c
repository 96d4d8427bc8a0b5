/* The loops that measure calltap, and the floors beside them. */
#include "bare.h"
#include "loop.h"
#include "subject.h"

#include <calltap/calltap.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

static inline void read_counter(void)
{
#if defined(__x86_64__)
    __asm__ volatile("rdtsc" ::: "rax", "rdx");
#else
    __asm__ volatile("mrs x0, cntvct_el0" ::: "x0");
#endif
}

static void check(int status)
{
    if (status < 0) {
        fprintf(stderr, "worker: %s\n", calltap_last_error());
        exit(1);
    }
}

static void do_nothing(calltap_call *call, void *user)
{
    (void)call;
    (void)user;
}

static calltap_tracer *make_empty_tracer(const char *filter)
{
    calltap_tracer *tracer;

    check(calltap_tracer_create("empty", NULL, &tracer));
    check(calltap_tracer_subscribe(tracer, filter, do_nothing, do_nothing));
    return tracer;
}

/* A scope is open only if someone listens, which shows that the tracer is at work. */
static void trace_everything(void)
{
    const calltap_site *site;
    struct calltap_handle handle;

    check(calltap_tracer_enable(make_empty_tracer("*")));
    check(calltap_site_create(CALLTAP_KIND_SCOPE, "bench", "probe", &site));
    check(calltap_begin(site, &handle));
    if (calltap_call_outer(NULL) == NULL)
        check(calltap_fail(-EINVAL, "the empty tracer does not see calls"));
    calltap_end(&handle);
}

static void ignore(void *params)
{
    (void)params;
}

static void fill_bare_layer(void)
{
    bare_prologue = ignore;
    bare_epilogue = ignore;
}

static calltap_tracer *toggled;

static void make_sites(int count)
{
    const calltap_site *site;
    char name[32];

    for (int i = 0; i < count; i++) {
        snprintf(name, sizeof name, "site%d", i);
        check(calltap_site_create(CALLTAP_KIND_SCOPE, "many", name, &site));
    }
    toggled = make_empty_tracer("many:*");
}

static void make_10000_sites(void)
{
    make_sites(10000);
}

static void make_100000_sites(void)
{
    make_sites(100000);
}

static void call_each_site(long count)
{
    struct calltap_handle handle;

    for (const calltap_site *site = NULL; (site = calltap_site_next(site)) != NULL;) {
        for (long i = 0; i < count && strcmp(calltap_site_domain(site), "many") == 0; i++) {
            check(calltap_begin(site, &handle));
            calltap_end(&handle);
        }
    }
}

static void trace_other_sites(void)
{
    make_sites(100);
    check(calltap_tracer_enable(toggled));
}

static void *toggle_each_millisecond(void *unused)
{
    const long ns_per_ms = 1000000;
    long ms = (long)(now_ns() / (double)ns_per_ms);

    for (;; ms++) {
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                        &(struct timespec){ms / 1000, ms % 1000 * ns_per_ms}, NULL);
        check(ms % 2 == 0 ? calltap_tracer_enable(toggled) : calltap_tracer_disable(toggled));
    }
    return unused;
}

static void trace_and_toggle(void)
{
    pthread_t thread;

    trace_everything();
    make_sites(100);
    check(-pthread_create(&thread, NULL, toggle_each_millisecond, NULL));
}

LOOP(toggle, check(calltap_tracer_enable(toggled)); check(calltap_tracer_disable(toggled)))
LOOP(empty_loop, (void)0)
LOOP(plain_call, subject_plain((int)i))
LOOP(bare_call, subject_bare((int)i))
LOOP(api_call, subject_traced((int)i))
LOOP(scope, CALLTAP_SCOPE("scope"))
LOOP(log_statement, CALLTAP_LOG("%ld %ld %ld %ld", i, i + 1, i + 2, i + 3))
LOOP(two_clock_reads, read_counter(); read_counter())

/*
 * Two children that take about as long as tracing them. The first keeps the processor busy. The
 * second mostly waits for its own results, and the processor does some of the tracing meanwhile.
 */
static __attribute__((noinline)) uint64_t format_number(uint64_t value)
{
    char text[8];

    CALLTAP_SCOPE("child");
    return value + snprintf(text, sizeof text, "%u", (uint16_t)value);
}

static __attribute__((noinline)) uint64_t multiply(uint64_t value)
{
    CALLTAP_SCOPE("child");
    for (int i = 0; i < 32; i++)
        value = value * value + 1;
    return value;
}

static void parent(uint64_t (*child)(uint64_t value), long count)
{
    static volatile uint64_t result;
    uint64_t value = result;

    CALLTAP_SCOPE("parent");
    for (long i = 0; i < count; i++)
        value = child(value);
    result = value;
}

static void formatting_parent(long count)
{
    parent(format_number, count);
}

static void multiplying_parent(long count)
{
    parent(multiply, count);
}

static pthread_barrier_t together;
static long shared_count;
static atomic_ulong turns_beside; /* begun, and ended */

static void *run_beside(void *unused)
{
    for (;;) {
        pthread_barrier_wait(&together);
        turns_beside++;
        scope(shared_count);
        turns_beside++;
    }
    return unused;
}

static void start_second_thread(void)
{
    pthread_t thread;

    pthread_barrier_init(&together, NULL, 2);
    check(-pthread_create(&thread, NULL, run_beside, NULL));
}

/* Waking an idle core takes a tenth of a batch, so that is not timed. */
static void scope_two_threads(long count)
{
    unsigned long before = turns_beside;

    shared_count = count;
    pthread_barrier_wait(&together);
    while (turns_beside == before)
        sched_yield();
    batch_start_ns = now_ns();
    scope(count);
    while (turns_beside != before + 2)
        sched_yield();
}

int main(int argc, char **argv)
{
    static const struct loop loops[] = {
        {"empty_loop", empty_loop, NULL},
        {"plain_call", plain_call, NULL},
        {"bare_call", bare_call, fill_bare_layer},
        {"api_call", api_call, NULL},
        {"api_call_empty_tracer", api_call, trace_everything},
        {"scope", scope, NULL},
        {"scope_beside_traced", scope, trace_other_sites},
        {"scope_two_threads", scope_two_threads, start_second_thread},
        {"api_call_toggling", api_call, trace_and_toggle},
        {"log_statement", log_statement, NULL},
        {"two_clock_reads", two_clock_reads, NULL},
        {"formatting_parent", formatting_parent, NULL},
        {"multiplying_parent", multiplying_parent, NULL},
        {"many_sites", call_each_site, make_100000_sites},
        {"toggle_10000", toggle, make_10000_sites},
        {"toggle_100000", toggle, make_100000_sites},
        {NULL, NULL, NULL},
    };

    return time_loop(loops, argc, argv);
}
