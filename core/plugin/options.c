/* What the loader does for a plug-in: its options, its state and its output. */
#include "base/filter.h"
#include "base/quantity.h"
#include "core/plugin/plugin.h"
#include "core/registry/error.h"
#include "core/registry/fork.h"
#include "core/registry/memory.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* calltap_plugin_print() takes it for a path, whether or not it has a type. */
#define OUTPUT "output"

struct ct_path_option {
    struct ct_path_option *next;
    const struct calltap_option *option;
    bool is_shown; /* by calltap_plugin_option() */
    char path[];
};

static const struct calltap_option *option_of(const calltap_plugin *plugin, const char *name)
{
    return ct_option_find(plugin->file.descriptor->options, name);
}

static const struct ct_path_option *path_of(const calltap_plugin *plugin, const char *name)
{
    const struct ct_path_option *path = plugin->paths;

    while (path != NULL && path->option != option_of(plugin, name))
        path = path->next;
    return path;
}

const char *calltap_plugin_option(const calltap_plugin *plugin, const char *name)
{
    if (plugin == NULL || name == NULL)
        return NULL;
    if (strcmp(name, "filter") == 0)
        return plugin->filter;
    if (plugin->condition != NULL && strcmp(name, CT_CONDITION_KEY) == 0)
        return plugin->condition;

    const struct calltap_option *option = option_of(plugin, name);
    const struct ct_path_option *path = path_of(plugin, name);

    if (path != NULL && path->is_shown)
        return path->path;
    return option == NULL ? NULL : ct_spec_value(&plugin->spec, name) ?: option->default_value;
}

static int fail_null(void)
{
    return calltap_fail(-EINVAL, "an option needs a plug-in and a place to go");
}

int calltap_plugin_option_ns(const calltap_plugin *plugin, const char *name, double *ns)
{
    const char *text = calltap_plugin_option(plugin, name);

    if (plugin == NULL || ns == NULL)
        return fail_null();
    return text == NULL ? 0 : ct_parse_duration(name, text, ns);
}

int calltap_plugin_option_bytes(const calltap_plugin *plugin, const char *name, uint64_t *bytes)
{
    const char *text = calltap_plugin_option(plugin, name);

    if (plugin == NULL || bytes == NULL)
        return fail_null();
    return text == NULL ? 0 : ct_parse_size(name, text, bytes);
}

int calltap_plugin_option_switch(const calltap_plugin *plugin, const char *name, bool *is_on)
{
    const char *text = calltap_plugin_option(plugin, name);

    if (plugin == NULL || is_on == NULL)
        return fail_null();
    return text == NULL ? 0 : ct_parse_switch(name, text, is_on);
}

/* @base is NULL for the current folder. Return NULL with errno set if it cannot be found. */
static const char *absolute_folder(const char *base, char storage[PATH_MAX])
{
    if (base == NULL)
        return getcwd(storage, PATH_MAX);
    return *base == '/' ? base : realpath(base, storage);
}

static int locate(calltap_plugin *plugin, const char *name, bool is_typed)
{
    const char *given = calltap_plugin_option(plugin, name);
    const char *base = ct_spec_value(&plugin->spec, CT_BASE_FOLDER_KEY);
    char here[PATH_MAX];

    if (given == NULL || strcmp(given, "-") == 0 || path_of(plugin, name) != NULL)
        return 0;

    const char *folder = *given == '/' ? "" : absolute_folder(base, here);

    if (folder == NULL)
        return calltap_fail(-errno, "cannot find the folder that %s=%s starts from: %m", name,
                            given);

    struct ct_path_option *path = ct_alloc(sizeof *path + strlen(folder) + strlen(given) + 2);

    if (path == NULL)
        return ct_fail_memory("a plug-in's path");
    *path = (struct ct_path_option){plugin->paths, option_of(plugin, name), is_typed || base};
    stpcpy(stpcpy(stpcpy(path->path, folder), *given == '/' ? "" : "/"), given);
    plugin->paths = path;
    return 0;
}

int ct_plugin_locate_paths(calltap_plugin *plugin)
{
    const struct calltap_typed_option *typed = plugin->features.typed_options;
    int status = 0;

    for (; status == 0 && typed != NULL && typed->name != NULL; typed++)
        status = typed->type == CALLTAP_OPTION_PATH ? locate(plugin, typed->name, true) : 0;
    return status < 0 ? status : locate(plugin, OUTPUT, false);
}

void ct_plugin_free_paths(calltap_plugin *plugin)
{
    while (plugin->paths != NULL) {
        struct ct_path_option *path = plugin->paths;

        plugin->paths = path->next;
        ct_free(path);
    }
}

static int check_type(const calltap_plugin *plugin, const struct calltap_typed_option *typed)
{
    const char *text = calltap_plugin_option(plugin, typed->name);
    enum ct_purpose purpose;

    if (option_of(plugin, typed->name) == NULL)
        return calltap_fail(-ENOEXEC, "it gives a type to '%s', which is not among its options",
                            typed->name);
    if (text != NULL && ct_option_holds_expressions(typed, &purpose))
        return ct_expressions_check(typed->name, text, purpose, NULL, &(unsigned){0});
    switch (text == NULL ? 0 : typed->type) {
    case CALLTAP_OPTION_TIME:
        return ct_parse_duration(typed->name, text, &(double){0});
    case CALLTAP_OPTION_SIZE:
        return ct_parse_size(typed->name, text, &(uint64_t){0});
    case CALLTAP_OPTION_SWITCH:
        return ct_parse_switch(typed->name, text, &(bool){false});
    case CALLTAP_OPTION_FILTER:
        return ct_filter_check(text) == 0 ? 0
                                          : calltap_fail(-EINVAL, "%s takes a filter: %s",
                                                         typed->name, calltap_last_error());
    default:
        return 0;
    }
}

static int check_condition(const calltap_plugin *plugin)
{
    unsigned traits = 0;
    int status = ct_expressions_check(CT_CONDITION_KEY, plugin->condition, CT_PURPOSE_CONDITION,
                                      NULL, &traits);

    if (status == 0 && traits & CT_TRAIT_LATE && plugin->features.needs_begin)
        return calltap_fail(
            -EINVAL,
            "it acts before the call, so where cannot name result, errno, failed or duration");
    return status;
}

int ct_plugin_check_options(const calltap_plugin *plugin)
{
    const struct calltap_typed_option *typed = plugin->features.typed_options;
    int status = plugin->condition != NULL ? check_condition(plugin) : 0;

    for (; status == 0 && typed != NULL && typed->name != NULL; typed++)
        status = check_type(plugin, typed);
    if (status == 0 && plugin->features.check != NULL) {
        calltap_fail(0, "it refuses its options");
        status = plugin->features.check(plugin);
    }
    if (status == 0)
        return 0;
    return calltap_fail(status > 0 ? -status : status, "plug-in '%s' cannot start: %s",
                        ct_plugin_name(plugin), calltap_last_error());
}

void *calltap_plugin_data(const calltap_plugin *plugin)
{
    return plugin == NULL ? NULL : plugin->state;
}

void calltap_plugin_print(const calltap_plugin *plugin, const char *format, ...)
{
    const struct ct_path_option *output = plugin == NULL ? NULL : path_of(plugin, OUTPUT);
    const char *path = output == NULL ? NULL : output->path;
    char prefix[sizeof "[pid -2147483648] "] = "";
    va_list arguments;

    if (plugin != NULL && plugin->features.names_process && ct_is_one_of_several)
        snprintf(prefix, sizeof prefix, "[pid %d] ", getpid());
    va_start(arguments, format);
    if (!ct_write_line(path, plugin == NULL ? NULL : plugin->pipe, prefix, format, arguments) &&
        path != NULL && !atomic_exchange(&((calltap_plugin *)plugin)->has_output_failed, true))
        calltap_warn("plug-in '%s' cannot open %s, so its lines are lost", ct_plugin_name(plugin),
                     path);
    va_end(arguments);
}
