/* What the user wants traced, and by which plug-ins. */
#include "tools/cli/choices.h"

#include "tools/cli/probing.h"
#include "tools/cli/specs.h"
#include "tools/cli/wrappers.h"

#include <calltap/plugin.h>
#include <calltap/site.h>

#include <errno.h>
#include <string.h>

struct choices choices;

/* File names, because GLib hands those over as bytes, whatever the locale. */
const GOptionEntry site_options[] = {
    {"wrap", 'w', 0, G_OPTION_ARG_FILENAME_ARRAY, &choices.wrappers,
     "Trace a library through its wrapper: a name such as zlib, or a folder; or every library "
     "call, with imports",
     "LIB"},
    {"filter", 'f', 0, G_OPTION_ARG_FILENAME, &choices.filter,
     "Trace only these sites, such as 'zlib:*,!crc32*'", "FILTER"},
    {"where", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &choices.conditions,
     "Trace only the calls for which this holds, such as 'failed && n > 4K'", "EXPR"},
    {"nested", 0, 0, G_OPTION_ARG_NONE, &choices.traces_nested,
     "Trace a wrapped library's calls to itself too", NULL},
    G_OPTION_ENTRY_NULL,
};

const GOptionEntry plugin_options[] = {
    {"plugin", 'p', 0, G_OPTION_ARG_FILENAME_ARRAY, &choices.plugins, "Load a plug-in",
     "NAME[:KEY=VALUE,...]"},
    G_OPTION_ENTRY_NULL,
};

const char *choices_where(void)
{
    if (choices.conditions == NULL || choices.conditions[1] == NULL)
        return choices.conditions != NULL ? choices.conditions[0] : NULL;

    g_autofree char *joined = g_strjoinv(") && (", choices.conditions);
    g_autofree char *enclosed = g_strconcat("(", joined, ")", NULL);

    return g_intern_string(enclosed);
}

char *choices_apply(const char *spec)
{
    g_autofree char *filtered = spec_with_default(spec, "filter", choices.filter);

    return spec_with_default(filtered, "where", choices_where());
}

/* With the filter that the program will load it with, since a plug-in's check may ask for one. */
int choices_check(void)
{
    const char *shared = choices.filter ?: g_getenv("CALLTAP_FILTER") ?: "";

    if (calltap_filter_match(choices.filter, "", "") < 0)
        return cli_say(STATUS_USAGE, "%s", calltap_last_error());
    for (char **spec = choices.plugins; spec != NULL && *spec != NULL; spec++) {
        g_autofree char *chosen = choices_apply(*spec);
        g_autofree char *filtered = spec_with_default(
            chosen, "filter", calltap_filter_match(shared, "", "") >= 0 ? shared : NULL);
        int status = calltap_plugin_check(filtered);

        if (status < 0)
            return cli_say(status == -EINVAL ? STATUS_USAGE : STATUS_FAILED, "%s",
                           calltap_last_error());
    }
    return probing_check();
}

bool choices_have_wrapper(const char *name)
{
    for (char **given = choices.wrappers; given != NULL && *given != NULL; given++) {
        g_autofree char *word = g_strdup(*given);

        if (g_ascii_strcasecmp(g_strstrip(word), name) == 0)
            return true;
    }
    return false;
}

void choices_add_wrapper(const char *name)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();

    if (choices.wrappers != NULL)
        g_strv_builder_addv(names, (const char **)choices.wrappers);
    g_strv_builder_add(names, name);
    g_strfreev(choices.wrappers);
    choices.wrappers = g_strv_builder_end(names);
}

bool choices_have_imports(void)
{
    for (char **name = choices.wrappers; name != NULL && *name != NULL; name++) {
        if (probing_means_imports(*name))
            return true;
    }
    return false;
}

bool choices_add_sites(void)
{
    return choices.wrappers != NULL || probing_is_asked_for();
}

bool choices_find_wrappers(GPtrArray *paths)
{
    for (char **name = choices.wrappers; name != NULL && *name != NULL; name++) {
        if (!probing_means_imports(*name) && !find_wrapper(*name, paths))
            return false;
    }
    for (unsigned i = 0; i < paths->len; i++) {
        for (unsigned j = 0; j < i; j++) {
            if (strcmp(basename(paths->pdata[j]), basename(paths->pdata[i])) == 0)
                return cli_say(false, "%s and %s would each trace every call; name one",
                               (char *)paths->pdata[j], (char *)paths->pdata[i]);
        }
    }
    return true;
}
