/* Filters, selectors, typed tables, and sites that load late. */
#include "support.h"

static void typed_before(calltap_call *call, struct demo_add_params *params, void *user)
{
    (void)call;
    note("<%s(%d,%d)", (const char *)user, params->left, params->right);
    params->right *= 10;
}

static void typed_after(calltap_call *call, struct demo_add_params *params, void *user)
{
    (void)call;
    note("%s=%d>", (const char *)user, params->result++);
}

static const struct demo_callbacks prologues = {.demo_add = typed_before};
static const struct demo_callbacks epilogues = {.demo_add = typed_after};

static const char *journal_of_calls(calltap_tracer *tracer)
{
    assert_ok(calltap_tracer_enable(tracer));
    demo_add(1, 2);
    demo_errno();
    assert_ok(calltap_tracer_disable(tracer));
    return take_journal();
}

TEST(typed_tables_are_copied_and_form_one_subscription)
{
    struct demo_callbacks copied = prologues;
    calltap_tracer *tracer = make_tracer("t", "*", note_prologue, NULL);

    assert_ok(demo_set_prologues(tracer, &copied));
    memset(&copied, 0xff, sizeof copied);
    assert_ok(demo_set_epilogues(tracer, &epilogues));
    assert_string_equal(journal_of_calls(tracer), "<t(1,2) t=21> <t ");
    assert_ok(demo_set_prologues(tracer, NULL));
    assert_ok(calltap_tracer_enable(tracer));
    assert_int_equal(demo_add(1, 2), 4);
    assert_journal("t=3> ");
    finish(tracer);
}

TEST(last_matching_subscription_wins)
{
    calltap_tracer *tracer = make_tracer("t", NULL, note_prologue, note_epilogue);

    assert_ok(demo_set_prologues(tracer, &prologues));
    assert_ok(calltap_tracer_subscribe(tracer, "demo:demo_add", NULL, note_epilogue));
    assert_string_equal(journal_of_calls(tracer), "t> <t t> ");
    assert_ok(calltap_tracer_subscribe(tracer, "demo_errno", NULL, NULL));
    assert_string_equal(journal_of_calls(tracer), "t> ");
    assert_ok(calltap_tracer_subscribe(tracer, NULL, note_prologue, NULL));
    assert_string_equal(journal_of_calls(tracer), "<t <t ");
    assert_fails(calltap_tracer_subscribe(tracer, "demo_[", NULL, NULL), -EINVAL, "not closed");
    assert_string_equal(journal_of_calls(tracer), "<t <t ");
    finish(tracer);
}

static void note_site_data(calltap_call *call, void *user)
{
    (void)user;
    note("%s", (const char *)calltap_call_site_data(call));
}

static bool select_by_arity(const calltap_site *site, struct calltap_selection *selection,
                            void *user)
{
    (void)user;
    if (calltap_site_arg_count(site) != 2)
        return false;
    selection->prologue = note_site_data;
    selection->site_data = selection->site_data == NULL ? "first" : "again";
    return true;
}

TEST(selector_decides_per_site_and_gets_its_data_back)
{
    calltap_tracer *tracer = make_tracer("t", "*", note_prologue, NULL);

    assert_fails(calltap_tracer_select(tracer, NULL), -EINVAL, "selector");
    assert_ok(calltap_tracer_select(tracer, select_by_arity));
    assert_string_equal(journal_of_calls(tracer), "first <t ");
    assert_string_equal(journal_of_calls(tracer), "again <t ");
    finish(tracer);
}

TEST(sites_describe_themselves)
{
    const calltap_site *site = find_site("demo_run");

    assert_int_equal(calltap_site_kind(site), CALLTAP_KIND_FUNCTION);
    assert_string_equal(calltap_site_domain(site), "demo");
    assert_non_null(strstr(calltap_site_file(site), "support.c"));
    assert_true(calltap_site_line(site) > 0 && calltap_site_is_loaded(site));
    assert_string_equal(calltap_site_arg(site, 1)->name, "argument");
    assert_string_equal(calltap_site_arg(site, 1)->type_name, "void *");
    assert_int_equal(calltap_site_arg(site, 0)->type, CALLTAP_TYPE_POINTER);
    assert_null(calltap_site_arg(site, 2));
    assert_null(calltap_site_result(site));
    assert_int_equal(calltap_site_result(find_site("demo_add"))->size, sizeof(int));
}

/* The tables of other builds of the demo API. */

static int set_table(calltap_tracer *tracer, const char *domain, const char *signature, size_t size)
{
    const struct calltap_abi_function functions[] = {{"demo_add", signature, size, 2, NULL}};

    return calltap_abi_set_table(tracer, CALLTAP_ABI_PROLOGUES, domain, functions, &prologues,
                                 sizeof prologues.demo_add);
}

TEST(table_for_another_signature_is_refused)
{
    const size_t size = sizeof(struct demo_add_params);
    calltap_tracer *tracer = make_tracer("t", "*", NULL, NULL);

    assert_fails(set_table(tracer, "demo", "int,float,int", size), -EPROTO, "int,float,int");
    assert_fails(set_table(tracer, "demo", "int,int,int", size + 4), -EPROTO, "rebuild");
    assert_string_equal(journal_of_calls(tracer), "");
    assert_ok(set_table(tracer, "demo", "int, int ,int", size));
    assert_string_equal(journal_of_calls(tracer), "<t(1,2) ");
    finish(tracer);
}

TEST(late_site_with_another_signature_is_left_alone)
{
    static const struct calltap_abi_arg args[] = {{"result", "long", CALLTAP_TYPE_SIGNED, 8, 0}};
    static const struct calltap_abi_function function = {"demo_add", "long", 8, 0, args};
    static calltap_abi_gate gate;
    const struct calltap_abi_site site = {sizeof site, CALLTAP_KIND_FUNCTION,
                                          1,           &gate,
                                          "late",      "demo_add",
                                          "late.c",    "demo_add",
                                          &function,   0,
                                          NULL,        NULL,
                                          NULL,        NULL};
    const struct calltap_abi_site *list = &site;
    struct calltap_abi_module module = {0};
    calltap_tracer *tracer = make_tracer("t", "*", NULL, NULL);

    assert_ok(set_table(tracer, "late", "int,int,int", sizeof(struct demo_add_params)));
    assert_ok(calltap_tracer_enable(tracer));
    calltap_abi_register(&module, &list, &list + 1);
    assert_null(gate);
    assert_ok(calltap_tracer_disable(tracer));
    assert_fails(calltap_tracer_enable(tracer), -EPROTO, "late:demo_add");
    calltap_abi_unregister(&module);
    finish(tracer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(typed_tables_are_copied_and_form_one_subscription),
        cmocka_unit_test(last_matching_subscription_wins),
        cmocka_unit_test(selector_decides_per_site_and_gets_its_data_back),
        cmocka_unit_test(sites_describe_themselves),
        cmocka_unit_test(table_for_another_signature_is_refused),
        cmocka_unit_test(late_site_with_another_signature_is_left_alone),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
