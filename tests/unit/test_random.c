/* Seeded random sequences of operations, checked against a simple model of the registry. */
#include "support.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    SEEDS = 40,
    STEPS = 3000,
    TRACERS = 6,
    MODULES = 2,
    SITES = 4, /* the last is a mark */
    CALLS = 6,
    PROLOGUE = 1,
    EPILOGUE = 2,
};

struct model_tracer {
    calltap_tracer *handle; /* NULL if there is none */
    char name[2];
    bool is_enabled;
    bool is_doomed;
    int priority;
    long enable_time;
    int halves[SITES];
};

struct model_call {
    struct calltap_handle handle;
    bool is_open;
    int count;
    int tracers[TRACERS];
    int halves[TRACERS];
};

static const char *const site_names[SITES] = {"alpha", "beta", "gamma", "point"};
static calltap_abi_gate gates[SITES];
static struct calltap_abi_module modules[MODULES];
static bool is_loaded[MODULES];

static struct model_tracer tracers[TRACERS];
static struct model_call calls[CALLS];
static long clock_now;
static unsigned seed;
static char expected[256];

static int pick(int count)
{
    return rand_r(&seed) % count;
}

static void expect_note(const char *before, const struct model_tracer *tracer, const char *after)
{
    size_t used = strlen(expected);

    snprintf(expected + used, sizeof expected - used, "%s%s%s ", before, tracer->name, after);
}

static bool is_pinned(const struct model_tracer *tracer)
{
    for (int i = 0; i < CALLS; i++) {
        for (int j = 0; calls[i].is_open && j < calls[i].count; j++) {
            if (&tracers[calls[i].tracers[j]] == tracer)
                return true;
        }
    }
    return false;
}

static int status_of_change(const struct model_tracer *tracer)
{
    if (tracer->handle == NULL || tracer->is_doomed)
        return -EINVAL;
    return tracer->is_enabled || is_pinned(tracer) ? -EBUSY : 0;
}

static int status_of_wait(const struct model_tracer *tracer)
{
    if (tracer->handle == NULL)
        return -EINVAL;
    return tracer->is_enabled ? -EBUSY : is_pinned(tracer) ? -EDEADLK : 0;
}

static void create(struct model_tracer *tracer)
{
    if (tracer->handle == NULL) {
        *tracer = (struct model_tracer){.name = {(char)('a' + (tracer - tracers))}};
        assert_ok(calltap_tracer_create(tracer->name, tracer->name, &tracer->handle));
    }
}

static void subscribe(struct model_tracer *tracer)
{
    static const struct {
        const char *text;
        unsigned sites;
    } filters[] = {
        {"model:*", 15}, {"alpha", 1}, {"*a,!beta", 5}, {"!gamma", 11}, {"point,beta", 10}};
    int filter = pick(sizeof filters / sizeof *filters);
    int halves = pick(2) ? PROLOGUE | EPILOGUE : pick(3);
    int status = status_of_change(tracer);

    assert_int_equal(calltap_tracer_subscribe(tracer->handle, filters[filter].text,
                                              halves & PROLOGUE ? note_prologue : NULL,
                                              halves & EPILOGUE ? note_epilogue : NULL),
                     status);
    for (int site = 0; status == 0 && site < SITES; site++) {
        if (filters[filter].sites >> site & 1)
            tracer->halves[site] = halves;
    }
}

static void set_priority(struct model_tracer *tracer)
{
    int priority = pick(3) - 1;

    assert_int_equal(calltap_tracer_set_priority(tracer->handle, priority),
                     status_of_change(tracer));
    if (status_of_change(tracer) == 0)
        tracer->priority = priority;
}

static void enable(struct model_tracer *tracer)
{
    int status = tracer->handle == NULL || tracer->is_doomed ? -EINVAL : 0;

    assert_int_equal(calltap_tracer_enable(tracer->handle), status);
    if (status == 0 && !tracer->is_enabled) {
        tracer->is_enabled = true;
        tracer->enable_time = clock_now++;
    }
}

static void disable(struct model_tracer *tracer)
{
    assert_int_equal(calltap_tracer_disable(tracer->handle), tracer->handle == NULL ? -EINVAL : 0);
    tracer->is_enabled = false;
}

static void wait_for(struct model_tracer *tracer)
{
    assert_int_equal(calltap_tracer_wait(tracer->handle, pick(2) - 1), status_of_wait(tracer));
}

static void destroy(struct model_tracer *tracer)
{
    int status = tracer->is_doomed ? -EINVAL : status_of_wait(tracer);

    assert_int_equal(calltap_tracer_destroy(tracer->handle), status);
    if (status == 0)
        tracer->handle = NULL;
}

static int releases[TRACERS];

static void count_release(void *name)
{
    releases[*(const char *)name - 'a']++;
}

static void destroy_later(struct model_tracer *tracer)
{
    int status = tracer->handle == NULL || tracer->is_doomed ? -EINVAL
                 : tracer->is_enabled                        ? -EBUSY
                                                             : 0;

    assert_int_equal(calltap_tracer_destroy_later(tracer->handle, count_release), status);
    tracer->is_doomed |= status == 0;
}

static void toggle_module(int module)
{
    if (is_loaded[module])
        calltap_abi_unregister(&modules[module]);
    for (int site = module; !is_loaded[module] && site < SITES; site += MODULES) {
        const struct calltap_abi_site description = {sizeof description,
                                                     site == SITES - 1 ? CALLTAP_KIND_MARK
                                                                       : CALLTAP_KIND_SCOPE,
                                                     1,
                                                     &gates[site],
                                                     "model",
                                                     site_names[site],
                                                     "model.c",
                                                     "model",
                                                     NULL,
                                                     0,
                                                     NULL,
                                                     NULL,
                                                     NULL,
                                                     NULL};
        const struct calltap_abi_site *list = &description;

        calltap_abi_register(&modules[module], &list, &list + 1);
    }
    is_loaded[module] = !is_loaded[module];
}

static int compare_order(const void *left_index, const void *right_index)
{
    const struct model_tracer *left = &tracers[*(const int *)left_index];
    const struct model_tracer *right = &tracers[*(const int *)right_index];

    return right->priority - left->priority ?: (int)(left->enable_time - right->enable_time);
}

static void begin(struct model_call *call, int site)
{
    call->count = 0;
    for (int i = 0; is_loaded[site % MODULES] && i < TRACERS; i++) {
        if (tracers[i].is_enabled && tracers[i].halves[site] != 0)
            call->tracers[call->count++] = i;
    }
    qsort(call->tracers, call->count, sizeof *call->tracers, compare_order);
    for (int i = 0; i < call->count; i++) {
        call->halves[i] = tracers[call->tracers[i]].halves[site];
        if (call->halves[i] & PROLOGUE)
            expect_note("<", &tracers[call->tracers[i]], "");
    }
    call->is_open = site != SITES - 1;
    if (call->is_open)
        calltap_abi_enter(&gates[site], &call->handle, NULL);
    else
        calltap_abi_emit(&gates[site], NULL);
}

static void end(struct model_call *call)
{
    for (int i = call->count; i-- > 0;) {
        if (call->halves[i] & EPILOGUE)
            expect_note("", &tracers[call->tracers[i]], ">");
    }
    call->is_open = false;
    calltap_abi_leave(&call->handle);
}

static void check_everything(void)
{
    assert_journal(expected);
    expected[0] = '\0';
    assert_ok(calltap_collect());
    for (struct model_tracer *tracer = tracers; tracer < tracers + TRACERS; tracer++) {
        bool is_released = tracer->is_doomed && !is_pinned(tracer);

        assert_int_equal(releases[tracer - tracers], is_released);
        releases[tracer - tracers] = 0;
        if (is_released)
            *tracer = (struct model_tracer){0};
        assert_int_equal(calltap_tracer_state(tracer->handle),
                         tracer->handle == NULL ? -EINVAL
                         : tracer->is_enabled   ? CALLTAP_STATE_ENABLED
                         : is_pinned(tracer)    ? CALLTAP_STATE_DRAINING
                                                : CALLTAP_STATE_DISABLED);
    }
}

static void step(void)
{
    static void (*const operations[])(struct model_tracer *) = {
        create, create, subscribe, subscribe, subscribe, set_priority, enable,
        enable, enable, disable,   disable,   wait_for,  destroy,      destroy_later,
    };
    struct model_call *call = &calls[pick(CALLS)];
    int choice = pick(20);

    if (choice == 0)
        toggle_module(pick(MODULES));
    else if (choice < 12)
        operations[pick(sizeof operations / sizeof *operations)](&tracers[pick(TRACERS)]);
    else if (call->is_open)
        end(call);
    else
        begin(call, pick(SITES));
    check_everything();
}

TEST(registry_agrees_with_its_model)
{
    for (unsigned first = 1; first <= SEEDS; first++) {
        seed = first;
        for (int i = 0; i < STEPS; i++)
            step();
        for (int i = 0; i < CALLS; i++) {
            if (calls[i].is_open)
                end(&calls[i]);
        }
        check_everything();
        assert_int_equal(get_stats().retired_arrays, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(registry_agrees_with_its_model),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
