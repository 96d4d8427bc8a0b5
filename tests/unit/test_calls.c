/* What callbacks see and change of a call. */
#include "support.h"

static uint64_t ids[4];
static unsigned id_count;

static calltap_tracer *start(const char *name, const char *filter, calltap_callback *prologue,
                             calltap_callback *epilogue)
{
    calltap_tracer *tracer = make_tracer(name, filter, prologue, epilogue);

    assert_ok(calltap_tracer_enable(tracer));
    return tracer;
}

static void call_add(void *unused)
{
    (void)unused;
    demo_add(1, 2);
}

TEST(prologues_run_by_priority_then_enable_order)
{
    calltap_tracer *low = make_tracer("low", "*", note_prologue, note_epilogue);
    calltap_tracer *high = make_tracer("high", "*", note_prologue, note_epilogue);

    assert_ok(calltap_tracer_set_priority(low, -1));
    assert_ok(calltap_tracer_set_priority(high, 1));
    assert_ok(calltap_tracer_enable(low));

    calltap_tracer *first = start_noting("1", "*");
    calltap_tracer *second = start_noting("2", "*");

    assert_ok(calltap_tracer_enable(high));
    demo_add(1, 2);
    assert_journal("<high <1 <2 <low low> 2> 1> high> ");
    CALLTAP_MARK("point");
    assert_journal("<high <1 <2 <low ");
    finish(low), finish(high), finish(first), finish(second);
}

static void fill_slot(calltap_call *call, void *user)
{
    union calltap_slot *slot = calltap_call_slot(call);

    assert_true(slot->words[0] == 0 && slot->words[1] == 0);
    slot->words[0] = *(const unsigned char *)user;
    slot->words[1] =
        *calltap_site_name(calltap_call_site(call)) + calltap_site_id(calltap_call_site(call));
}

static void check_slot(calltap_call *call, void *user)
{
    const calltap_site *site = calltap_call_site(call);

    assert_int_equal(calltap_call_slot(call)->words[1],
                     *calltap_site_name(site) + calltap_site_id(site));
    note("%s:%c", (const char *)user, (char)calltap_call_slot(call)->u64);
}

TEST(each_tracer_has_a_zeroed_slot_for_each_call)
{
    calltap_tracer *first = start("a", "*", fill_slot, check_slot);
    calltap_tracer *second = start("b", "*", fill_slot, check_slot);

    demo_run(call_add, NULL);
    demo_add(1, 2);
    assert_journal("b:b a:a b:b a:a b:b a:a ");
    finish(first), finish(second);
}

static void double_first_argument(calltap_call *call, void *user)
{
    (void)user;
    *(int *)calltap_call_arg(call, 0) *= 2;
    assert_null(calltap_call_arg(call, 2));
    assert_int_equal(calltap_call_outcome(call), CALLTAP_OUTCOME_PENDING);
}

static void negate_result(calltap_call *call, void *user)
{
    (void)user;
    *(int *)calltap_call_result(call) *= -1;
    assert_int_equal(calltap_call_outcome(call), CALLTAP_OUTCOME_RETURNED);
    assert_fails(calltap_call_skip(call), -EINVAL, "prologue");
}

TEST(callbacks_change_arguments_and_result)
{
    calltap_tracer *tracer = start("a", "demo_add", double_first_argument, negate_result);

    assert_int_equal(demo_add(10, 1), -21);
    finish(tracer);
}

static void inject_failure(calltap_call *call, void *user)
{
    (void)user;
    assert_int_equal(*(int *)calltap_call_result(call), 0);
    *(int *)calltap_call_result(call) = -1;
    *calltap_call_errno(call) = ENOSPC;
    assert_ok(calltap_call_skip(call));
}

static void note_outcome(calltap_call *call, void *user)
{
    (void)user;
    note("skipped:%d,%d", calltap_call_outcome(call) == CALLTAP_OUTCOME_SKIPPED,
         *calltap_call_errno(call) == ENOSPC);
}

TEST(skipping_the_function_skips_no_callback)
{
    calltap_tracer *fault = start("f", "demo_add", inject_failure, note_outcome);
    calltap_tracer *inner = start_noting("i", "demo_add");
    int runs = demo_add_runs;

    assert_int_equal(demo_add(1, 2), -1);
    assert_int_equal(errno, ENOSPC);
    assert_int_equal(demo_add_runs, runs);
    assert_journal("<i i> skipped:1,1 ");
    finish(fault), finish(inner);
}

static void try_to_skip(calltap_call *call, void *user)
{
    (void)user;
    assert_fails(calltap_call_skip(call), -EINVAL, "API function");
    assert_null(calltap_call_result(call));
    note("refused");
}

TEST(a_scope_cannot_be_skipped)
{
    calltap_tracer *tracer = start("a", "unskippable", try_to_skip, NULL);

    {
        CALLTAP_SCOPE("unskippable");
    }
    assert_journal("refused ");
    finish(tracer);
}

static void spoil_errno(calltap_call *call, void *user)
{
    (void)call, (void)user;
    errno = EBADF;
}

static void replace_errno(calltap_call *call, void *user)
{
    (void)user;
    assert_int_equal(*calltap_call_errno(call), EDOM);
    *calltap_call_errno(call) = ERANGE;
}

TEST(errno_changes_only_on_purpose)
{
    calltap_tracer *spoiler = start("a", "*", spoil_errno, spoil_errno);

    errno = EXDEV;
    assert_int_equal(demo_errno(), EXDEV);
    CALLTAP_MARK("point");
    assert_int_equal(errno, EXDEV);
    demo_fail(EDOM);
    assert_int_equal(errno, EDOM);

    calltap_tracer *replacer = start("b", "demo_fail", NULL, replace_errno);

    demo_fail(EDOM);
    assert_int_equal(errno, ERANGE);
    finish(spoiler), finish(replacer);
}

static void keep_id(calltap_call *call, void *user)
{
    (void)user;
    ids[id_count++] = calltap_call_id(call);
}

TEST(correlation_id_is_shared_by_tracers_and_differs_between_calls)
{
    calltap_tracer *first = start("a", "*", keep_id, NULL);
    calltap_tracer *second = start("b", "*", NULL, keep_id);
    struct blocked blocked;

    demo_add(1, 2);
    block(&blocked);
    unblock(&blocked);
    assert_int_equal(id_count, 4);
    assert_true(ids[0] != 0 && ids[0] == ids[1] && ids[2] == ids[3] && ids[0] != ids[2]);
    finish(first), finish(second);
}

static void call_from_callback(calltap_call *call, void *user)
{
    note_prologue(call, user);
    assert_int_equal(demo_add(2, 3), 5);
}

TEST(calls_from_callbacks_are_suppressed_and_those_from_the_function_traced)
{
    calltap_tracer *tracer = start("a", "*", call_from_callback, NULL);
    uint64_t before = get_stats().suppressed_calls;

    demo_run(call_add, NULL);
    assert_journal("<a <a ");
    assert_int_equal(get_stats().suppressed_calls - before, 2);
    finish(tracer);
}

static void count_in_thread_state(calltap_call *call, void *user)
{
    int *count = calltap_call_thread_state(call);

    (void)user;
    *count += (uintptr_t)count % 64 == 0;
}

static void note_count(void *count, void *user)
{
    note("%s=%d", (const char *)user, *(int *)count);
}

TEST(thread_state_is_released_at_thread_exit_or_destroy)
{
    calltap_tracer *tracer = make_tracer("a", "*", count_in_thread_state, NULL);
    struct blocked blocked;

    assert_fails(calltap_tracer_set_thread_state(tracer, 65537, NULL), -EINVAL, "65536");
    assert_ok(calltap_tracer_set_thread_state(tracer, sizeof(int), note_count));
    assert_fails(calltap_tracer_set_thread_state(tracer, 8, NULL), -EEXIST, "already");
    for (int i = 0; i < 40; i++) {
        assert_ok(calltap_tracer_enable(tracer));
        demo_add(1, 2);
        block(&blocked);
        assert_ok(calltap_tracer_disable(tracer));
        unblock(&blocked);
        assert_journal("a=1 ");
    }
    finish(tracer);
    assert_journal("a=40 ");
}

static void note_open_calls(calltap_call *call, void *user)
{
    (void)user;
    assert_ptr_equal(calltap_call_outer(NULL), call);
    assert_null(calltap_call_thread_state(call));
    for (const calltap_call *open = call; open != NULL; open = calltap_call_outer(open))
        note("%s", calltap_site_name(calltap_call_site(open)));
}

TEST(open_calls_can_be_walked)
{
    calltap_tracer *outer = start("a", "demo_run", spoil_errno, NULL);
    calltap_tracer *walker = start("b", "demo_add", note_open_calls, NULL);

    demo_run(call_add, NULL);
    assert_journal("demo_add demo_run ");
    assert_null(calltap_call_outer(NULL));
    finish(outer), finish(walker);
}

static void note_name(calltap_call *call, void *user)
{
    (void)user;
    note("%s", calltap_site_name(calltap_call_site(call)));
}

TEST(explicit_calls_end_in_any_order_and_only_once)
{
    calltap_tracer *tracer = start("a", "run:*", NULL, note_name);
    const calltap_site *sites[2];
    const calltap_site *again;
    struct calltap_handle handles[2];

    assert_ok(calltap_site_create(CALLTAP_KIND_SCOPE, "run", "x", &sites[0]));
    assert_ok(calltap_site_create(CALLTAP_KIND_SCOPE, "run", "y", &sites[1]));
    assert_ok(calltap_site_create(CALLTAP_KIND_SCOPE, "run", "x", &again));
    assert_ptr_equal(again, sites[0]);
    assert_ok(calltap_begin(sites[0], &handles[0]));
    assert_ok(calltap_begin(sites[1], &handles[1]));
    calltap_end(&handles[0]);
    calltap_end(&handles[0]);
    assert_ptr_equal(calltap_call_site(calltap_call_outer(NULL)), sites[1]);
    calltap_end(&handles[1]);
    assert_journal("x y ");
    finish(tracer);
}

static void note_values(calltap_call *call, void *user)
{
    const calltap_site *site = calltap_call_site(call);

    (void)user;
    for (unsigned i = 0; i < calltap_site_arg_count(site); i++)
        note("%s=%ld", calltap_site_arg(site, i)->name, *(long *)calltap_call_arg(call, i));
}

TEST(function_form_carries_values_and_refuses_the_wrong_site)
{
    calltap_tracer *tracer = start("a", "run:*", note_values, NULL);
    const calltap_site *counter;
    const calltap_site *request;
    struct calltap_handle handle;

    assert_ok(calltap_site_create(CALLTAP_KIND_COUNTER, "run", "depth", &counter));
    assert_ok(calltap_site_create(CALLTAP_KIND_REQUEST_STEP, "run", "sent", &request));
    assert_ok(calltap_emit(counter, 0, -5));
    assert_ok(calltap_emit(request, 7, 9));
    assert_journal("value=-5 id=7 value=9 ");
    assert_fails(calltap_begin(counter, &handle), -EINVAL, "scope");
    calltap_end(&handle);
    assert_fails(calltap_emit(find_site("point"), 0, 0), -EINVAL, "calltap_site_create");
    assert_fails(calltap_site_create(CALLTAP_KIND_LOG, "run", "%d", &counter), -EINVAL, "must be");
    assert_fails(calltap_site_create(CALLTAP_KIND_MARK, "run", "", &counter), -EINVAL, "name");
    finish(tracer);
}

TEST(abandoned_calls_release_their_pins)
{
    calltap_tracer *tracer = start("a", "run:*", NULL, note_name);
    const calltap_site *site;
    struct calltap_handle kept;
    struct calltap_handle dropped;

    assert_ok(calltap_site_create(CALLTAP_KIND_SCOPE, "run", "x", &site));
    assert_ok(calltap_begin(site, &kept));

    const calltap_call *keep = calltap_call_outer(NULL);

    assert_ok(calltap_begin(site, &dropped));
    assert_ok(calltap_abandon_calls(keep));
    calltap_end(&dropped);
    assert_journal("");
    calltap_end(&kept);
    assert_journal("x ");
    assert_fails(calltap_abandon_calls(keep), -EINVAL, "not open");
    assert_int_equal(get_stats().abandoned_calls, 1);
    finish(tracer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(prologues_run_by_priority_then_enable_order),
        cmocka_unit_test(each_tracer_has_a_zeroed_slot_for_each_call),
        cmocka_unit_test(callbacks_change_arguments_and_result),
        cmocka_unit_test(skipping_the_function_skips_no_callback),
        cmocka_unit_test(a_scope_cannot_be_skipped),
        cmocka_unit_test(errno_changes_only_on_purpose),
        cmocka_unit_test(correlation_id_is_shared_by_tracers_and_differs_between_calls),
        cmocka_unit_test(calls_from_callbacks_are_suppressed_and_those_from_the_function_traced),
        cmocka_unit_test(thread_state_is_released_at_thread_exit_or_destroy),
        cmocka_unit_test(open_calls_can_be_walked),
        cmocka_unit_test(explicit_calls_end_in_any_order_and_only_once),
        cmocka_unit_test(function_form_carries_values_and_refuses_the_wrong_site),
        cmocka_unit_test(abandoned_calls_release_their_pins),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
