/* Programs that fork, and that load and unload modules. */
#include "host.h"

#include <dlfcn.h>
#include <sys/wait.h>

static struct counter counter;
static atomic_bool is_done;

static void require_success(pid_t child)
{
    int status;

    REQUIRE(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void do_nothing(calltap_call *call, void *user)
{
    (void)call, (void)user;
}

static void *call_until_done(void *unused)
{
    while (!is_done)
        host_add(1, 2);
    return unused;
}

static void *toggle_until_done(void *tracer)
{
    while (!is_done)
        REQUIRE(calltap_tracer_enable(tracer) == 0 && calltap_tracer_disable(tracer) == 0);
    return NULL;
}

static void *destroy(void *tracer)
{
    calltap_tracer_destroy(tracer);
    return NULL;
}

static void fork_inside(void *child)
{
    *(pid_t *)child = fork();
}

SCENARIO(child_of_a_busy_parent_can_destroy_any_tracer)
{
    calltap_tracer *awaited = start_tracer(do_nothing, NULL, NULL);

    start_counting(&counter);
    pthread_detach(spawn_blocked());
    REQUIRE(calltap_tracer_disable(awaited) == 0);
    pthread_detach(spawn(destroy, awaited));

    calltap_tracer *toggled = start_tracer(do_nothing, do_nothing, NULL);
    pthread_t threads[] = {spawn(call_until_done, NULL), spawn(toggle_until_done, toggled)};

    for (int i = 0; i < 200; i++) {
        pid_t child;

        host_run(fork_inside, &child);
        if (child == 0) {
            long epilogues = counter.epilogues;

            REQUIRE(calltap_tracer_destroy(awaited) == 0);
            REQUIRE(calltap_tracer_disable(toggled) == 0 && calltap_tracer_destroy(toggled) == 0);
            REQUIRE(host_add(1, 2) == 3 && counter.epilogues == epilogues + 1);
            stop_counting(&counter);
            _exit(0);
        }
        require_success(child);
    }
    is_done = true;
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
}

static void count_in_state(calltap_call *call, void *user)
{
    (void)user;
    ++*(long *)calltap_call_thread_state(call);
}

static void add_state(void *state, void *sum)
{
    *(long *)sum += *(long *)state;
}

static void multiply_own_state(void *state, void *sum)
{
    (void)sum;
    *(long *)state *= 100;
}

SCENARIO(child_keeps_only_the_forking_threads_state)
{
    const struct calltap_hooks hooks = {.size = sizeof hooks, .fork_child = multiply_own_state};
    static long sum;
    calltap_tracer *tracer = start_tracer(count_in_state, NULL, &sum);

    REQUIRE(calltap_tracer_disable(tracer) == 0 && calltap_tracer_set_hooks(tracer, &hooks) == 0);
    REQUIRE(calltap_tracer_set_thread_state(tracer, sizeof(long), add_state) == 0);
    REQUIRE(calltap_tracer_enable(tracer) == 0);
    pthread_detach(spawn_blocked());
    host_add(1, 2);

    pid_t child = fork();

    if (child == 0) {
        host_add(1, 2);
        REQUIRE(calltap_tracer_disable(tracer) == 0 && calltap_tracer_destroy(tracer) == 0);
        _exit(sum != 101);
    }
    require_success(child);
}

static void *call_first_in_vfork_child(void *unused)
{
    pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork): the subject */

    if (child == 0)
        _exit(host_add(0, 0)); /* NOLINT(clang-analyzer-unix.Vfork): as real programs do */
    require_success(child);
    host_add(1, 2);
    return unused;
}

SCENARIO(vfork_child_does_not_take_a_record_for_its_parent)
{
    need_plain_build();
    start_counting(&counter);
    pthread_join(spawn(call_first_in_vfork_child, NULL), NULL);
    REQUIRE(counter.epilogues == 1 && get_stats().lost_calls == 1);
    stop_counting(&counter);
}

/* Load the module, call it and unload it. Return the site that its call reached last. */
static const calltap_site *visit(const char *name)
{
    void *module = open_module(name);
    void (*module_run)(void (*)(void)) = dlsym(module, "module_run");
    Dl_info still_there;

    counter.last_site = NULL;
    module_run(NULL);
    REQUIRE(calltap_site_is_loaded(counter.last_site));
    REQUIRE(dlclose(module) == 0 && dladdr(module_run, &still_there) == 0);
    REQUIRE(!calltap_site_is_loaded(counter.last_site));

    /* An update would fault now, if it still had the module's gate. */
    REQUIRE(calltap_tracer_disable(counter.tracer) == 0 &&
            calltap_tracer_enable(counter.tracer) == 0);
    return counter.last_site;
}

SCENARIO(modules_come_and_go_at_one_address)
{
    start_counting(&counter);

    const calltap_site *first = visit("first");
    const calltap_site *other = visit("other");

    REQUIRE(visit("first") == first && calltap_site_id(first) != calltap_site_id(other));
    REQUIRE(strcmp(calltap_site_name(first), "first") == 0);
    REQUIRE(strcmp(calltap_site_name(other), "other") == 0);
    REQUIRE(counter.epilogues == 3);
    stop_counting(&counter);
}

SCENARIO(module_with_inline_functions_and_templates_unloads)
{
    start_counting(&counter);
    REQUIRE(strcmp(calltap_site_name(visit("inline_sites")), "template") == 0);
    REQUIRE(visit("inline_sites") != NULL && counter.epilogues == 4);
    stop_counting(&counter);
}

SCENARIO(modules_come_and_go_while_tracers_do)
{
    calltap_tracer *toggled = start_tracer(do_nothing, do_nothing, NULL);
    pthread_t thread = spawn(toggle_until_done, toggled);

    start_counting(&counter);
    for (int i = 0; i < 500; i++)
        visit(i % 2 ? "first" : "other");
    is_done = true;
    pthread_join(thread, NULL);
    stop_counting(&counter);
    REQUIRE(counter.epilogues == 500);
}
