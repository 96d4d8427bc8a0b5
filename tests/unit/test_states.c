/* The tracer state machine. */
#include "support.h"

static calltap_tracer *subject;
static int status_seen;

TEST(only_an_enabled_tracer_sees_calls)
{
    calltap_tracer *tracer = make_tracer("a", "demo_add", note_prologue, note_epilogue);

    demo_add(1, 2);
    assert_int_equal(calltap_tracer_state(tracer), CALLTAP_STATE_DISABLED);
    assert_ok(calltap_tracer_enable(tracer));
    assert_ok(calltap_tracer_enable(tracer));
    assert_int_equal(calltap_tracer_state(tracer), CALLTAP_STATE_ENABLED);
    assert_int_equal(demo_add(1, 2), 3);
    assert_ok(calltap_tracer_disable(tracer));
    assert_ok(calltap_tracer_disable(tracer));
    demo_add(1, 2);
    assert_journal("<a a> ");
    assert_ok(calltap_tracer_destroy(tracer));
}

TEST(disable_during_call_still_runs_epilogue)
{
    calltap_tracer *tracer = start_noting("a", "*");
    struct blocked blocked;

    block(&blocked);
    assert_ok(calltap_tracer_disable(tracer));
    assert_int_equal(calltap_tracer_state(tracer), CALLTAP_STATE_DRAINING);
    assert_fails(calltap_tracer_wait(tracer, 0), -ETIMEDOUT, "open calls");
    assert_fails(calltap_tracer_wait(tracer, 5), -ETIMEDOUT, "5 ms");
    assert_fails(calltap_tracer_set_priority(tracer, 1), -EBUSY, "draining");
    assert_int_equal(get_stats().retired_arrays, 1);
    unblock(&blocked);
    assert_ok(calltap_tracer_wait(tracer, -1));
    assert_journal("<a a> ");
    assert_int_equal(get_stats().retired_arrays, 0);
    finish(tracer);
}

TEST(enable_during_call_runs_no_lone_epilogue)
{
    calltap_tracer *first = start_noting("a", "*");
    struct blocked blocked;

    block(&blocked);

    calltap_tracer *second = start_noting("b", "*");

    unblock(&blocked);
    assert_journal("<a a> ");
    finish(first);
    finish(second);
}

TEST(draining_tracer_can_be_enabled_again)
{
    calltap_tracer *tracer = start_noting("a", "*");
    struct blocked blocked;

    block(&blocked);
    assert_ok(calltap_tracer_disable(tracer));
    assert_ok(calltap_tracer_enable(tracer));
    demo_add(1, 2);
    unblock(&blocked);
    assert_journal("<a <a a> a> ");
    finish(tracer);
}

TEST(blocked_call_delays_only_the_tracers_in_its_array)
{
    calltap_tracer *held = start_noting("a", "*");
    calltap_tracer *elsewhere = start_noting("b", "demo_add");
    struct blocked blocked;

    block(&blocked);

    calltap_tracer *later = start_noting("c", "*");

    finish(elsewhere);
    finish(later);
    unblock(&blocked);
    finish(held);
    assert_journal("<a a> ");
}

TEST(enabled_tracer_refuses_changes_waits_and_destruction)
{
    calltap_tracer *tracer = start_noting("a", "*");
    const struct calltap_hooks hooks = {.size = sizeof hooks};

    assert_fails(calltap_tracer_subscribe(tracer, "*", NULL, NULL), -EBUSY, "'a' is enabled");
    assert_fails(calltap_tracer_set_priority(tracer, 1), -EBUSY, "disable it first");
    assert_fails(calltap_tracer_set_hooks(tracer, &hooks), -EBUSY, "enabled");
    assert_fails(calltap_tracer_set_thread_state(tracer, 8, NULL), -EBUSY, "enabled");
    assert_fails(demo_set_prologues(tracer, NULL), -EBUSY, "enabled");
    assert_fails(calltap_tracer_wait(tracer, 0), -EBUSY, "enabled");
    assert_fails(calltap_tracer_destroy(tracer), -EBUSY, "enabled");
    assert_fails(calltap_tracer_destroy_later(tracer, NULL), -EBUSY, "enabled");
    demo_add(1, 2);
    assert_journal("<a a> ");
    finish(tracer);
}

TEST(null_handles_are_refused)
{
    calltap_tracer *tracer;

    assert_fails(calltap_tracer_create(NULL, NULL, &tracer), -EINVAL, "name");
    assert_fails(calltap_tracer_create("a", NULL, NULL), -EINVAL, "handle");
    assert_fails(calltap_tracer_subscribe(NULL, "*", NULL, NULL), -EINVAL, "NULL");
    assert_fails(calltap_tracer_select(NULL, NULL), -EINVAL, "NULL");
    assert_fails(calltap_tracer_set_priority(NULL, 0), -EINVAL, "NULL");
    assert_fails(calltap_tracer_set_hooks(NULL, NULL), -EINVAL, "NULL");
    assert_fails(calltap_tracer_set_thread_state(NULL, 8, NULL), -EINVAL, "NULL");
    assert_fails(calltap_tracer_enable(NULL), -EINVAL, "NULL");
    assert_fails(calltap_tracer_disable(NULL), -EINVAL, "NULL");
    assert_fails(calltap_tracer_state(NULL), -EINVAL, "NULL");
    assert_fails(calltap_tracer_wait(NULL, 0), -EINVAL, "NULL");
    assert_fails(calltap_tracer_destroy(NULL), -EINVAL, "NULL");
    assert_fails(calltap_tracer_destroy_later(NULL, NULL), -EINVAL, "NULL");
    assert_fails(demo_set_epilogues(NULL, NULL), -EINVAL, "NULL");
    assert_fails(calltap_get_stats(NULL), -EINVAL, "size");
    assert_fails(calltap_call_skip(NULL), -EINVAL, "skipped");
    assert_null(calltap_call_slot(NULL));
    assert_null(calltap_call_arg(NULL, 0));
    assert_null(calltap_site_name(NULL));
}

static void disable_and_wait(void *unused)
{
    (void)unused;
    assert_ok(calltap_tracer_disable(subject));
    assert_fails(calltap_tracer_wait(subject, 100), -EDEADLK, "inside a call");
    assert_fails(calltap_tracer_destroy(subject), -EDEADLK, "inside a call");
}

TEST(waiting_inside_own_call_is_a_deadlock_error)
{
    subject = start_noting("a", "*");
    demo_run(disable_and_wait, NULL);
    assert_journal("<a a> ");
    assert_ok(calltap_tracer_destroy(subject));
}

static void wait_for_subject(calltap_call *call, void *user)
{
    (void)call, (void)user;
    status_seen = calltap_tracer_wait(subject, -1);
}

TEST(callback_cannot_wait_for_another_thread)
{
    calltap_tracer *waiter = make_tracer("w", "demo_add", wait_for_subject, NULL);
    struct blocked blocked;

    subject = start_noting("a", "demo_run");
    block(&blocked);
    assert_ok(calltap_tracer_disable(subject));
    assert_ok(calltap_tracer_enable(waiter));
    demo_add(1, 2);
    assert_int_equal(status_seen, -EDEADLK);
    unblock(&blocked);
    demo_add(1, 2);
    assert_ok(status_seen);
    assert_journal("<a a> ");
    finish(waiter);
    finish(subject);
}

static void note_release(void *user)
{
    note("released:%s", (const char *)user);

    /* No lock is held. */
    assert_ok(calltap_collect());
}

TEST(deferred_destruction_runs_after_the_last_epilogue)
{
    calltap_tracer *tracer = start_noting("a", "*");
    struct blocked blocked;

    block(&blocked);
    assert_ok(calltap_tracer_disable(tracer));
    assert_ok(calltap_tracer_destroy_later(tracer, note_release));
    assert_fails(calltap_tracer_enable(tracer), -EINVAL, "being destroyed");
    assert_fails(calltap_tracer_destroy(tracer), -EINVAL, "being destroyed");
    unblock(&blocked);
    assert_journal("<a a> ");
    assert_ok(calltap_collect());
    assert_journal("released:a ");
}

static void destroy_own_tracer(calltap_call *call, void *user)
{
    (void)call, (void)user;
    assert_ok(calltap_tracer_disable(subject));
    assert_ok(calltap_tracer_destroy_later(subject, note_release));
}

TEST(callback_can_retire_its_own_tracer)
{
    subject = make_tracer("a", "*", destroy_own_tracer, note_epilogue);
    assert_ok(calltap_tracer_enable(subject));
    demo_add(1, 2);
    demo_add(1, 2);
    assert_ok(calltap_collect());
    assert_journal("a> released:a ");
}

TEST(thousand_tracers_exist_and_the_33rd_enable_changes_nothing)
{
    enum {
        TRACERS = 1000,
        LIMIT = 32
    };
    static calltap_tracer *tracers[TRACERS];

    for (int i = 0; i < TRACERS; i++)
        tracers[i] = make_tracer("t", "demo_add", note_prologue, NULL);
    for (int i = 0; i < LIMIT; i++)
        assert_ok(calltap_tracer_enable(tracers[i]));
    assert_fails(calltap_tracer_enable(tracers[LIMIT]), -ENOSPC, "at most 32");
    assert_int_equal(calltap_tracer_state(tracers[LIMIT]), CALLTAP_STATE_DISABLED);
    demo_add(1, 2);
    assert_int_equal(strlen(take_journal()), LIMIT * strlen("<t "));
    assert_ok(calltap_tracer_disable(tracers[0]));
    assert_ok(calltap_tracer_enable(tracers[LIMIT]));
    for (int i = 0; i < TRACERS; i++)
        finish(tracers[i]);
}

static int enable_hook(void *user)
{
    note("enable:%s", (const char *)user);
    assert_fails(calltap_collect(), -EDEADLK, "hook");
    return status_seen == 0 ? 0 : calltap_fail(status_seen, "no timer left");
}

static void disable_hook(void *user)
{
    note("disable:%s", (const char *)user);
}

TEST(hooks_follow_the_state_and_can_refuse_an_enable)
{
    const struct calltap_hooks hooks = {sizeof hooks, enable_hook, disable_hook, NULL};
    calltap_tracer *tracer = make_tracer("a", "*", note_prologue, NULL);

    assert_ok(calltap_tracer_set_hooks(tracer, &hooks));
    status_seen = -EAGAIN;
    assert_fails(calltap_tracer_enable(tracer), -EAGAIN, "no timer left");
    demo_add(1, 2);
    assert_int_equal(calltap_tracer_state(tracer), CALLTAP_STATE_DISABLED);
    status_seen = 0;
    assert_ok(calltap_tracer_enable(tracer));
    demo_add(1, 2);
    finish(tracer);
    assert_journal("enable:a enable:a <a disable:a ");
}

TEST(hooks_of_other_sizes_are_read_as_far_as_known)
{
    struct {
        struct calltap_hooks known;
        void (*future)(void *);
    } hooks = {{sizeof hooks, NULL, disable_hook, NULL}, disable_hook};
    calltap_tracer *tracer = make_tracer("a", "*", NULL, NULL);

    assert_fails(calltap_tracer_set_hooks(tracer, &hooks.known), -E2BIG, "later calltap");
    hooks.future = NULL;
    assert_ok(calltap_tracer_set_hooks(tracer, &hooks.known));
    hooks.known.size = offsetof(struct calltap_hooks, disable);
    assert_ok(calltap_tracer_set_hooks(tracer, &hooks.known));
    hooks.known.size = 0;
    assert_fails(calltap_tracer_set_hooks(tracer, &hooks.known), -EINVAL, "size");
    assert_ok(calltap_tracer_enable(tracer));
    finish(tracer);
    assert_journal("");
}

TEST(control_functions_keep_errno)
{
    errno = EXDEV;
    finish(start_noting("a", "*"));
    calltap_plugin_load("no-such-plug-in", NULL);
    assert_int_equal(errno, EXDEV);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_an_enabled_tracer_sees_calls),
        cmocka_unit_test(disable_during_call_still_runs_epilogue),
        cmocka_unit_test(enable_during_call_runs_no_lone_epilogue),
        cmocka_unit_test(draining_tracer_can_be_enabled_again),
        cmocka_unit_test(blocked_call_delays_only_the_tracers_in_its_array),
        cmocka_unit_test(enabled_tracer_refuses_changes_waits_and_destruction),
        cmocka_unit_test(null_handles_are_refused),
        cmocka_unit_test(waiting_inside_own_call_is_a_deadlock_error),
        cmocka_unit_test(callback_cannot_wait_for_another_thread),
        cmocka_unit_test(deferred_destruction_runs_after_the_last_epilogue),
        cmocka_unit_test(callback_can_retire_its_own_tracer),
        cmocka_unit_test(thousand_tracers_exist_and_the_33rd_enable_changes_nothing),
        cmocka_unit_test(hooks_follow_the_state_and_can_refuse_an_enable),
        cmocka_unit_test(hooks_of_other_sizes_are_read_as_far_as_known),
        cmocka_unit_test(control_functions_keep_errno),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
