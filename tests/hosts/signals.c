/* Programs that hit sites in signal handlers, and programs under seccomp. */
#include "host.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>

static struct counter counter;
static atomic_long handled;
static atomic_long made;
static atomic_bool is_done;

static void call_in_handler(int number)
{
    host_add(number, 1);
    for (const calltap_call *call = NULL; (call = calltap_call_outer(call)) != NULL;)
        REQUIRE(calltap_site_name(calltap_call_site(call)) != NULL);
    handled++;
}

static void handle(int flags)
{
    struct sigaction action = {.sa_handler = call_in_handler, .sa_flags = flags};

    REQUIRE(sigaction(SIGUSR1, &action, NULL) == 0);
}

static void *raise_on_alternate_stack(void *unused)
{
    static char memory[64 * 1024];
    stack_t before;

    REQUIRE(sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = sizeof memory}, &before) == 0);
    raise(SIGUSR1);
    REQUIRE(sigaltstack(&before, NULL) == 0);
    return unused;
}

SCENARIO(first_call_of_a_thread_is_in_a_handler_on_an_alternate_stack)
{
    handle(SA_ONSTACK);
    start_counting(&counter);
    pthread_join(spawn(raise_on_alternate_stack, NULL), NULL);
    REQUIRE(handled == 1 && counter.prologues == 1 && counter.epilogues == 1);
    stop_counting(&counter);
}

static void call_inner(void *unused)
{
    (void)unused;
    host_add(1, 2);
}

static void *call_and_control(void *unused)
{
    while (!is_done) {
        calltap_tracer *tracer = start_tracer(NULL, NULL, NULL);

        for (int i = 0; i < 100; i++, made += 2)
            host_run(call_inner, NULL);
        REQUIRE(calltap_tracer_disable(tracer) == 0 && calltap_tracer_destroy(tracer) == 0);
    }
    return unused;
}

SCENARIO(storm_of_signals_has_every_call_traced_or_counted)
{
    time_t deadline = time(NULL) + 2;

    handle(0);
    start_counting(&counter);
    while (time(NULL) < deadline) {
        is_done = false;

        pthread_t thread = spawn(call_and_control, NULL);

        for (int i = 0; i < 2000; i++)
            pthread_kill(thread, SIGUSR1);
        is_done = true;
        pthread_join(thread, NULL);
    }
    REQUIRE(handled > 0 && counter.prologues == counter.epilogues);
    REQUIRE(counter.prologues + (long)get_stats().suppressed_calls == made + handled);
    stop_counting(&counter);
}

static struct calltap_handle ended_in_handler;
static volatile sig_atomic_t is_armed;

static void end_in_handler(int number)
{
    (void)number;
    if (is_armed)
        calltap_end(&ended_in_handler);
    is_armed = false;
}

static void *end_calls_out_of_order(void *site)
{
    struct calltap_handle handles[2];

    while (!is_done) {
        if (!is_armed) {
            calltap_begin(site, &ended_in_handler);
            is_armed = true;
        }
        calltap_begin(site, &handles[0]);
        calltap_begin(site, &handles[1]);
        calltap_end(&handles[0]);
        calltap_end(&handles[1]);
    }
    is_armed = false;
    calltap_end(&ended_in_handler);
    REQUIRE(calltap_call_outer(NULL) == NULL);
    return NULL;
}

SCENARIO(handler_ends_a_call_while_its_thread_reorders_others)
{
    const calltap_site *site;
    time_t deadline = time(NULL) + 2;

    if (strcmp(getenv("SANITIZER") ?: "", "thread") == 0)
        skip("TSan holds signals back until a safe point");
    REQUIRE(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = end_in_handler}, NULL) == 0);
    REQUIRE(calltap_site_create(CALLTAP_KIND_SCOPE, "host", "explicit", &site) == 0);
    start_counting(&counter);

    pthread_t thread = spawn(end_calls_out_of_order, (void *)site);

    while (time(NULL) < deadline)
        pthread_kill(thread, SIGUSR1);
    is_done = true;
    pthread_join(thread, NULL);
    REQUIRE(counter.prologues == counter.epilogues);
    stop_counting(&counter);
}

static void answer_membarrier_with(unsigned action)
{
    struct sock_filter instructions[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_membarrier, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, action),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof instructions / sizeof *instructions, instructions};

    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
        skip("seccomp is not available");
}

static void *call_until_done(void *started)
{
    host_add(1, 2);
    sem_post(started);
    while (!is_done)
        host_add(1, 2);
    return NULL;
}

SCENARIO(membarrier_is_denied_while_threads_call)
{
    sem_t started;

    sem_init(&started, 0, 0);
    start_counting(&counter);

    pthread_t thread = spawn(call_until_done, &started);

    sem_wait(&started);
    answer_membarrier_with(SECCOMP_RET_ERRNO | EPERM);
    for (int i = 0; i < 1000; i++) {
        stop_counting(&counter);
        REQUIRE(counter.prologues == counter.epilogues);
        start_counting(&counter);
    }
    is_done = true;
    pthread_join(thread, NULL);
}

SCENARIO(single_thread_needs_no_membarrier_in_its_sandbox)
{
    start_counting(&counter);
    answer_membarrier_with(SECCOMP_RET_KILL_PROCESS);
    host_add(1, 2);
    stop_counting(&counter);
    REQUIRE(counter.epilogues == 1);
}
