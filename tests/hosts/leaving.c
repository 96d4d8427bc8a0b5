/* Programs that leave a traced call by another way than return, or never. */
#include "host.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <ucontext.h>

static struct counter counter;

static void exit_thread(void *unused)
{
    pthread_exit(unused);
}

static void *call_and_exit(void *unused)
{
    CALLTAP_FUNCTION();
    host_run(exit_thread, unused);
    return unused;
}

SCENARIO(pthread_exit_runs_epilogues)
{
    start_counting(&counter);
    pthread_join(spawn(call_and_exit, NULL), NULL);
    REQUIRE(counter.prologues == 2 && counter.epilogues == 2 && counter.unwound == 1);
    stop_counting(&counter);
}

static void need_cancellation(void)
{
    if (strstr(getenv("SANITIZER") ?: "", "no") == NULL)
        skip("sanitizers lose track of a cancelled thread's stack");
}

SCENARIO(cancellation_runs_epilogues)
{
    need_cancellation();
    start_counting(&counter);

    pthread_t thread = spawn_blocked();

    pthread_cancel(thread);
    pthread_join(thread, NULL);
    REQUIRE(counter.prologues == 2 && counter.epilogues == 2 && counter.unwound == 1);
    stop_counting(&counter);
}

static void cancel_self(calltap_call *call, void *user)
{
    (void)call, (void)user;
    pthread_cancel(pthread_self());
    pthread_testcancel();
}

static void *call_once(void *unused)
{
    host_add(1, 2);
    return unused;
}

SCENARIO(cancellation_inside_a_callback_keeps_pairs)
{
    need_cancellation();
    start_counting(&counter);
    for (int round = 1; round <= 2; round++) {
        calltap_tracer *inner = round == 1 ? start_tracer(cancel_self, NULL, NULL)
                                           : start_tracer(NULL, cancel_self, NULL);
        void *result;

        pthread_join(spawn(call_once, NULL), &result);
        REQUIRE(result == PTHREAD_CANCELED);
        REQUIRE(counter.prologues == round && counter.epilogues == round);
        REQUIRE(calltap_tracer_disable(inner) == 0 && calltap_tracer_destroy(inner) == 0);
    }
    stop_counting(&counter);
}

static void (*module_throw)(void *);

static void call_and_throw(void)
{
    CALLTAP_FUNCTION();
    host_run(module_throw, NULL);
}

SCENARIO(exception_runs_epilogues)
{
    if (strstr(getenv("SANITIZER") ?: "", "address") != NULL)
        skip("ASan cannot intercept throw in a C++ runtime that loads late");

    void *module = open_module("inline_sites");
    int (*module_catch)(void (*)(void)) = dlsym(module, "module_catch");

    module_throw = dlsym(module, "module_throw");
    start_counting(&counter);
    REQUIRE(module_catch(call_and_throw) == 7);
    REQUIRE(counter.prologues == 2 && counter.epilogues == 2 && counter.unwound == 1);
    stop_counting(&counter);
}

static void jump_out(void *target)
{
    longjmp(*(jmp_buf *)target, 1);
}

static void call_at_depth(int depth, jmp_buf *target)
{
    CALLTAP_FUNCTION();
    if (depth > 0)
        call_at_depth(depth - 1, target);
    else
        host_run(jump_out, target);
}

static void call_and_jump(int depth)
{
    jmp_buf target;

    if (setjmp(target) == 0)
        call_at_depth(depth, &target);
}

static void jump_a_million_times(void *unused)
{
    const calltap_call *keep = calltap_call_outer(NULL);
    long before = resident_kib();

    (void)unused;
    for (int i = 0; i < 1000000; i++)
        call_and_jump(i % 3);
    REQUIRE(resident_kib() - before < 1024 || getenv("EMULATOR") != NULL);
    REQUIRE(calltap_abandon_calls(keep) == 0);
}

SCENARIO(longjmp_a_million_times_stays_bounded)
{
    start_counting(&counter);
    host_run(jump_a_million_times, NULL);
    host_add(1, 2);
    REQUIRE(counter.epilogues == 2 && get_stats().lost_calls == 0);
    REQUIRE((long)get_stats().abandoned_calls == counter.prologues - counter.epilogues);
    stop_counting(&counter);
}

static void *jump_and_exit(void *unused)
{
    call_and_jump(1);
    return unused;
}

SCENARIO(thread_that_exits_after_longjmp_holds_no_pin)
{
    start_counting(&counter);
    pthread_join(spawn(jump_and_exit, NULL), NULL);
    REQUIRE(get_stats().abandoned_calls == 3);
    stop_counting(&counter);
}

static void end_handle(void *handle)
{
    calltap_end(handle);
}

static void *begin_until_exit(void *site)
{
    static __thread struct calltap_handle handle;
    pthread_key_t key;

    pthread_key_create(&key, end_handle);
    pthread_setspecific(key, &handle);
    calltap_begin(site, &handle);
    return NULL;
}

SCENARIO(tls_destructor_ends_a_call_that_spans_its_thread)
{
    const calltap_site *site;

    REQUIRE(calltap_site_create(CALLTAP_KIND_SCOPE, "host", "thread", &site) == 0);
    start_counting(&counter);
    pthread_join(spawn(begin_until_exit, (void *)site), NULL);
    REQUIRE(counter.epilogues == 1);
    stop_counting(&counter);
}

enum {
    FIBERS = 50,
    FIBER_STACK = 256 * 1024,
    TURNS = 100
};

static ucontext_t fibers[FIBERS];
static ucontext_t scheduler;

static void yield(void *fiber)
{
    swapcontext(fiber, &scheduler);
}

static void run_fiber(int index)
{
    for (int turn = 0; turn < TURNS; turn++)
        host_run(yield, &fibers[index]);
}

static void make_fibers(void)
{
    if (strcmp(getenv("SANITIZER") ?: "no", "no") != 0)
        skip("sanitizers must be told of each stack switch");
    for (int i = 0; i < FIBERS; i++) {
        getcontext(&fibers[i]);
        fibers[i].uc_stack = (stack_t){.ss_sp = malloc(FIBER_STACK), .ss_size = FIBER_STACK};
        fibers[i].uc_link = &scheduler;
        makecontext(&fibers[i], (void (*)(void))run_fiber, 1, i);
    }
}

/* The oldest call ends first, which is the opposite of stack order. */
static void *give_each_a_turn(void *unused)
{
    for (int i = 0; i < FIBERS; i++)
        swapcontext(&scheduler, &fibers[i]);
    return unused;
}

static void require_all_fibers_paired(void)
{
    REQUIRE(counter.prologues == (long)FIBERS * TURNS && counter.epilogues == counter.prologues);
    REQUIRE(get_stats().abandoned_calls == 0 && calltap_call_outer(NULL) == NULL);
    stop_counting(&counter);
}

SCENARIO(fibers_keep_their_pairs)
{
    make_fibers();
    start_counting(&counter);
    for (int turn = 0; turn <= TURNS; turn++)
        give_each_a_turn(NULL);
    require_all_fibers_paired();
}

static void *take_over_fibers(void *unused)
{
    host_add(1, 2);
    counter.prologues--;
    counter.epilogues--;
    REQUIRE(calltap_call_outer(NULL) == NULL);
    return give_each_a_turn(unused);
}

SCENARIO(calls_end_on_another_thread_than_began_them)
{
    make_fibers();
    start_counting(&counter);
    for (int turn = 0; turn <= TURNS; turn++) {
        if (turn % 3 == 0)
            give_each_a_turn(NULL);
        else
            pthread_join(spawn(take_over_fibers, NULL), NULL);
    }
    require_all_fibers_paired();
}

SCENARIO(call_that_blocks_for_ever_holds_only_its_arrays)
{
    static struct counter other;

    start_counting(&counter);
    pthread_detach(spawn_blocked());
    REQUIRE(calltap_tracer_disable(counter.tracer) == 0);
    for (int i = 0; i < 1000; i++) {
        start_counting(&other);
        host_add(1, 2);
        REQUIRE(calltap_tracer_disable(other.tracer) == 0 && other.epilogues == 1);
        REQUIRE(calltap_tracer_destroy(other.tracer) == 0);
    }

    /* One for the function, and one for the scope around it. */
    REQUIRE(get_stats().retired_arrays == 2);
    REQUIRE(calltap_tracer_state(counter.tracer) == CALLTAP_STATE_DRAINING);
}
