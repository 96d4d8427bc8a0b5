/* Loading and unloading plug-ins. */
#include "support.h"

#include <stdlib.h>

#define PLUGIN MODULE_DIR "/plugin.so"

static calltap_plugin *plugin;

TEST(plugin_runs_from_load_to_unload)
{
    assert_ok(calltap_plugin_load(PLUGIN, &plugin));
    demo_add(1, 2);
    assert_ok(calltap_plugin_unload(plugin, -1));
    demo_add(1, 2);
    assert_journal("<p p> state stop:1 closed ");
}

TEST(plugin_is_found_on_the_search_path)
{
    setenv("CALLTAP_PLUGIN_PATH", "/no/such/folder::" MODULE_DIR, 1);
    assert_ok(calltap_plugin_check("plugin"));
    assert_ok(calltap_plugin_check("plugin.so"));
    assert_fails(calltap_plugin_load("absent", NULL), -ENOENT, "/no/such/folder");
    unsetenv("CALLTAP_PLUGIN_PATH");
    assert_fails(calltap_plugin_load("plugin", NULL), -ENOENT, "CALLTAP_PLUGIN_PATH");
    assert_journal("closed closed ");
}

TEST(options_are_read_as_people_type_them)
{
    static const char *const cases[][2] = {
        {PLUGIN ":", "p"},
        {PLUGIN ":label", "1"},
        {PLUGIN ":label=", ""},
        {" " PLUGIN " : LABEL = a b , ,\r\n", "a b"},
        {PLUGIN ":label=a,label=b=c:d", "b=c:d"},
        {PLUGIN ":label=a\\,b\\\\\\ ", "a,b\\ "},
    };

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_ok(calltap_plugin_load(cases[i][0], &plugin));
        assert_string_equal(calltap_plugin_option(plugin, "label"), cases[i][1]);
        assert_null(calltap_plugin_option(plugin, "undeclared"));
        assert_ok(calltap_plugin_unload(plugin, -1));
    }
    take_journal();
}

TEST(filter_option_confines_a_plugin)
{
    assert_ok(calltap_plugin_load(PLUGIN ":filter=demo:*\\,!demo_add", &plugin));
    demo_add(1, 2);
    assert_journal("");
    demo_errno();
    assert_journal("<p p> ");
    assert_ok(calltap_plugin_unload(plugin, -1));
    take_journal();
}

TEST(bad_plugins_get_specific_errors_and_change_nothing)
{
    static const struct {
        const char *spec;
        int error;
        const char *words;
    } cases[] = {
        {NULL, -EINVAL, "NULL"},
        {":label=a", -EINVAL, "names no plug-in"},
        {PLUGIN ":=a", -EINVAL, "no name"},
        {PLUGIN ":label=a\\", -EINVAL, "backslash"},
        {PLUGIN ":lable=a", -EINVAL, "no option 'lable'; it takes: label, fail, tidy, filter"},
        {PLUGIN ":filter=a,b", -EINVAL, "write \\, for a comma"},
        {PLUGIN ":filter=[", -EINVAL, "bad filter"},
        {"./absent.so", -ENOENT, "No such file"},
        {"/dev/null", -ENOEXEC, "cannot load"},
        {MODULE_DIR "/first.so", -ENOEXEC, "no calltap plug-in"},
        {MODULE_DIR "/other_abi.so", -EPROTO, "ABI version 99"},
        {PLUGIN ":fail=style", -EIO, "'test' did not start: told to fail with style"},
    };

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        plugin = NULL;
        assert_fails(calltap_plugin_load(cases[i].spec, &plugin), cases[i].error, cases[i].words);
        assert_null(plugin);
        assert_null(strstr(take_journal(), "stop"));
        demo_add(1, 2);
        assert_journal("");
    }
    assert_fails(calltap_plugin_unload(NULL, 0), -EINVAL, "NULL");
}

TEST(plugin_stays_mapped_until_it_has_drained)
{
    struct blocked blocked;

    assert_ok(calltap_plugin_load(PLUGIN ":tidy", &plugin));
    block(&blocked);
    assert_fails(calltap_plugin_unload(plugin, 1), -EINPROGRESS, "draining");
    demo_add(1, 2);
    assert_ok(calltap_collect());
    assert_journal("<p ");
    unblock(&blocked);

    /* A plug-in's own thread may call tracer functions, so those do not close it. */
    finish(start_noting("other", "*"));
    assert_journal("p> state ");
    assert_ok(calltap_collect());
    assert_journal("stop:1 release closed ");
}

TEST(hooks_of_a_tracer_that_retired_itself_run_before_stop)
{
    assert_ok(calltap_plugin_load(PLUGIN ":label=!", &plugin));
    demo_add(1, 2);
    assert_ok(calltap_plugin_unload(plugin, -1));
    assert_journal("<! !> state release stop:1 closed ");
}

static void unload_from_inside(void *unused)
{
    (void)unused;
    assert_fails(calltap_plugin_unload(plugin, -1), -EINPROGRESS, "draining");
}

TEST(unload_inside_own_call_does_not_wait)
{
    assert_ok(calltap_plugin_load(PLUGIN, &plugin));
    demo_run(unload_from_inside, NULL);
    assert_ok(calltap_collect());
    assert_journal("<p p> state stop:1 closed ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plugin_runs_from_load_to_unload),
        cmocka_unit_test(plugin_is_found_on_the_search_path),
        cmocka_unit_test(options_are_read_as_people_type_them),
        cmocka_unit_test(filter_option_confines_a_plugin),
        cmocka_unit_test(bad_plugins_get_specific_errors_and_change_nothing),
        cmocka_unit_test(plugin_stays_mapped_until_it_has_drained),
        cmocka_unit_test(hooks_of_a_tracer_that_retired_itself_run_before_stop),
        cmocka_unit_test(unload_inside_own_call_does_not_wait),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
