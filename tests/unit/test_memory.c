/* Allocation failure at every point. This test links the registry itself, with ct_alloc wrapped. */
#include "support.h"

void *__real_ct_alloc(size_t size);
void __real_ct_free(void *memory);

static int allocations_left = -1;
static long live_blocks;

void *__wrap_ct_alloc(size_t size)
{
    if (allocations_left == 0)
        return NULL;
    allocations_left -= allocations_left > 0;
    live_blocks++;
    return __real_ct_alloc(size);
}

void __wrap_ct_free(void *memory)
{
    live_blocks -= memory != NULL;
    __real_ct_free(memory);
}

static calltap_tracer *subject;

/* Fail the first allocation of @step, then the second, until it succeeds. Return the failures. */
static int fail_each_allocation(int (*step)(void), const char *journal_before)
{
    for (int failures = 0;; failures++) {
        int state = calltap_tracer_state(subject);

        allocations_left = failures;

        int status = step();

        allocations_left = -1;
        if (status == 0)
            return failures;
        assert_fails(status, -ENOMEM, "out of memory");
        assert_int_equal(calltap_tracer_state(subject), state);
        assert_int_equal(get_stats().retired_arrays, 0);
        demo_add(1, 2);
        demo_errno();
        assert_journal(journal_before);
    }
}

static bool select_all(const calltap_site *site, struct calltap_selection *selection, void *user)
{
    (void)site, (void)user;
    selection->site_data = calltap_selection_alloc(selection, 100);
    selection->prologue = note_prologue;
    return true;
}

static int enable(void)
{
    return calltap_tracer_enable(subject);
}

static int disable(void)
{
    return calltap_tracer_disable(subject);
}

TEST(failed_enable_and_disable_change_nothing)
{
    enum {
        SITES = 4
    };
    long blocks = live_blocks;
    calltap_tracer *other = start_noting("o", "*");

    subject = make_tracer("s", "*", NULL, NULL);
    assert_ok(calltap_tracer_select(subject, select_all));
    assert_in_range(fail_each_allocation(enable, "<o o> <o o> "), 2 * SITES, 2 * SITES + 1);
    assert_int_equal(fail_each_allocation(disable, "<o <s o> <o <s o> "), SITES);
    finish(subject);
    finish(other);
    assert_int_equal(live_blocks, blocks);
}

static void typed_note(calltap_call *call, struct demo_add_params *params, void *user)
{
    (void)params;
    note_prologue(call, user);
}

static int subscribe(void)
{
    return calltap_tracer_subscribe(subject, "demo_errno", note_prologue, NULL);
}

static int set_table(void)
{
    return demo_set_prologues(subject, &(struct demo_callbacks){.demo_add = typed_note});
}

static int create(void)
{
    return calltap_tracer_create("s", "s", &subject);
}

TEST(failed_changes_leak_nothing)
{
    long blocks = live_blocks;

    subject = NULL;
    assert_int_equal(fail_each_allocation(create, ""), 1);
    assert_int_equal(fail_each_allocation(subscribe, ""), 1);
    assert_int_equal(fail_each_allocation(set_table, ""), 2);
    finish(subject);
    assert_int_equal(live_blocks, blocks);
}

static const calltap_site *late_site;

static int create_site(void)
{
    return calltap_site_create(CALLTAP_KIND_MARK, "run", "late", &late_site);
}

TEST(site_that_failed_to_load_can_load_later)
{
    subject = start_noting("s", "run:*");
    assert_true(fail_each_allocation(create_site, "") >= 2);
    assert_ok(calltap_emit(late_site, 0, 0));
    assert_journal("<s ");
    finish(subject);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(failed_enable_and_disable_change_nothing),
        cmocka_unit_test(failed_changes_leak_nothing),
        cmocka_unit_test(site_that_failed_to_load_can_load_later),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
