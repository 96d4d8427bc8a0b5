/* Running a program with libcalltap, wrappers and plug-ins, by way of its environment. */
#include "tools/cli/launch.h"

#include <calltap/plugin.h>
#include <calltap/site.h>

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

static char **wrappers;
static char **plugins;
static char *filter;

/* File names, because GLib hands those over as bytes, whatever the locale. */
const GOptionEntry launch_options[] = {
    {"wrap", 'w', 0, G_OPTION_ARG_FILENAME_ARRAY, &wrappers,
     "Trace a library through its wrapper: a name such as zlib, or a path", "LIB"},
    {"filter", 'f', 0, G_OPTION_ARG_FILENAME, &filter,
     "Trace only these sites, such as 'zlib:*,!crc32*'", "FILTER"},
    {"plugin", 'p', 0, G_OPTION_ARG_FILENAME_ARRAY, &plugins, "Load a plug-in",
     "NAME[:KEY=VALUE,...]"},
    G_OPTION_ENTRY_NULL,
};

char *launch_escape(const char *text)
{
    GString *escaped = g_string_new(NULL);

    for (; *text != '\0'; text++) {
        if (strchr("\\,;:= \t\r\n", *text) != NULL)
            g_string_append_c(escaped, '\\');
        g_string_append_c(escaped, *text);
    }
    return g_string_free(escaped, FALSE);
}

/* The libcalltap that this command runs with. */
static char *find_library(void)
{
    Dl_info library = {.dli_fname = ""};

    dladdr(dlsym(RTLD_NEXT, "calltap_plugin_check"), &library);
    return g_canonicalize_filename(library.dli_fname, NULL);
}

static char *list_wrappers(const char *folder)
{
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    GString *names = g_string_new(NULL);

    for (const char *name; dir != NULL && (name = g_dir_read_name(dir)) != NULL;) {
        if (g_str_has_suffix(name, ".so"))
            g_string_append_printf(names, "%s%.*s", names->len > 0 ? ", " : "",
                                   (int)(strlen(name) - strlen(".so")), name);
    }
    return g_string_free(names, FALSE);
}

static char *find_wrapper(const char *name)
{
    if (strchr(name, '/') != NULL) {
        if (g_file_test(name, G_FILE_TEST_IS_REGULAR))
            return g_canonicalize_filename(name, NULL);
        cli_say(STATUS_FAILED, "the wrapper %s is not a file", name);
        return NULL;
    }

    g_autofree char *library = find_library();
    g_autofree char *lib_folder = g_path_get_dirname(library);
    g_autofree char *folder = g_build_filename(lib_folder, "calltap", "wrappers", NULL);
    g_autofree char *word = g_strstrip(g_ascii_strdown(name, -1));
    g_autofree char *path = g_strdup_printf("%s/%s.so", folder, word);

    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return g_steal_pointer(&path);

    g_autofree char *known = list_wrappers(folder);

    cli_say(STATUS_FAILED, "there is no wrapper '%s' in %s; it has: %s", name, folder, known);
    return NULL;
}

static bool add_preload(GStrvBuilder *list, const char *path)
{
    if (path == NULL)
        return false;
    if (strpbrk(path, " :") != NULL)
        return cli_say(
            false, "cannot preload %s: LD_PRELOAD has no way to write a space or a colon", path);
    g_strv_builder_add(list, path);
    return true;
}

/* After what the user preloads: a sanitizer's runtime must stay first. */
static char *build_preload(void)
{
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    g_autofree char *library = find_library();

    if (g_getenv("LD_PRELOAD") != NULL)
        g_strv_builder_add(list, g_getenv("LD_PRELOAD"));
    for (char **name = wrappers; name != NULL && *name != NULL; name++) {
        g_autofree char *path = find_wrapper(*name);

        if (!add_preload(list, path))
            return NULL;
    }
    if (!add_preload(list, library))
        return NULL;

    g_auto(GStrv) paths = g_strv_builder_end(list);

    return g_strjoinv(":", paths);
}

/* As an item of CALLTAP_PLUGINS, and with an absolute path, since children may change directory. */
static void append_plugin(GString *list, const char *spec)
{
    spec += strspn(spec, " \t");
    if (*spec != '/' && memchr(spec, '/', strcspn(spec, ":")) != NULL) {
        g_autofree char *here = g_get_current_dir();
        g_autofree char *escaped = launch_escape(here);

        g_string_append_printf(list, "%s/", escaped);
    }
    for (; *spec != '\0'; spec++) {
        if (*spec == ';' || *spec == '\n')
            g_string_append_c(list, '\\');
        else if (*spec == '\\' && spec[1] != '\0')
            g_string_append_c(list, *spec++);
        g_string_append_c(list, *spec);
    }
    g_string_append_c(list, ';');
}

static char *build_plugins(const char *first_plugin)
{
    GString *list = g_string_new(g_getenv("CALLTAP_PLUGINS"));

    if (list->len > 0)
        g_string_append_c(list, ';');
    if (first_plugin != NULL)
        append_plugin(list, first_plugin);
    for (char **spec = plugins; spec != NULL && *spec != NULL; spec++)
        append_plugin(list, *spec);
    return g_string_free(list, FALSE);
}

int launch_check(char **command)
{
    if (command[0] == NULL)
        return cli_say(STATUS_USAGE, "name the program to run, as in '%s -- ./app'",
                       g_get_prgname());
    if (calltap_filter_match(filter, "", "") < 0)
        return cli_say(STATUS_USAGE, "%s", calltap_last_error());
    for (char **spec = plugins; spec != NULL && *spec != NULL; spec++) {
        int status = calltap_plugin_check(*spec);

        if (status < 0)
            return cli_say(status == -EINVAL ? STATUS_USAGE : STATUS_FAILED, "%s",
                           calltap_last_error());
    }

    g_autofree char *preload = build_preload();
    g_autofree char *program = g_find_program_in_path(command[0]);

    if (preload == NULL)
        return STATUS_FAILED;
    if (program == NULL)
        return cli_say(STATUS_FAILED, "cannot run %s: there is no such executable file",
                       command[0]);
    return STATUS_OK;
}

int launch(char **command, const char *first_plugin)
{
    g_autofree char *preload = build_preload();
    g_autofree char *plugin_list = build_plugins(first_plugin);

    g_setenv("LD_PRELOAD", preload, TRUE);
    g_setenv("CALLTAP_PLUGINS", plugin_list, TRUE);
    if (filter != NULL)
        g_setenv("CALLTAP_FILTER", filter, TRUE);

    /* No process of ours stays: the pid, the signals and the status are the program's own. */
    execvp(command[0], command);
    return cli_say(STATUS_FAILED, "cannot run %s: %s", command[0], g_strerror(errno));
}
