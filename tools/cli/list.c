/* calltap list */
#include "tools/cli/attaching.h"
#include "tools/cli/cli.h"
#include "tools/cli/probing.h"
#include "tools/cli/terminal.h"
#include "tools/cli/wrappers.h"
#include "tools/render/text.h"

#include <calltap/plugin.h>

#include <dlfcn.h>

static char **wrappers;
static char *filter;
static char *functions_of;

static const GOptionEntry options[] = {
    {"wrap", 'w', 0, G_OPTION_ARG_FILENAME_ARRAY, &wrappers,
     "List this wrapper's sites with their signatures", "LIB"},
    {"filter", 'f', 0, G_OPTION_ARG_FILENAME, &filter, "Only the sites that this selects",
     "FILTER"},
    {"functions", 0, 0, G_OPTION_ARG_FILENAME, &functions_of,
     "List what --probe can trace in a program, a library or a process", "FILE|PID"},
    G_OPTION_ENTRY_NULL,
};

G_GNUC_PRINTF(1, 2) static void print_line(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *printable = text_printable(line);

    puts(printable);
}

static void print_plugin(const struct calltap_plugin_descriptor *plugin, const char *path,
                         void *unused)
{
    (void)unused;
    print_line("  %-10s %s%s", plugin->name, plugin->description ?: "",
               path == NULL ? " (built in)" : "");
    for (const struct calltap_option *option = plugin->options;
         option != NULL && option->name != NULL; option++) {
        g_autoptr(GString) setting = g_string_new(option->default_value);

        /* As it must be typed. */
        g_string_replace(setting, ",", "\\,", 0);
        g_string_prepend(g_string_prepend_c(setting, '='), option->name);

        print_line("      %-24s %s", setting->str, option->description ?: "");
    }
}

static void print_overview(void)
{
    g_autofree char *folder = find_installed("wrappers");
    g_autoptr(GPtrArray) names = list_wrappers(folder);
    g_autofree char *probe_library = probing_find_library();

    puts("Wrappers, for -w; 'calltap list -w NAME' shows the sites of one:");
    for (unsigned i = 0; i < names->len; i++)
        print_line("  %s", (char *)names->pdata[i]);
    if (probe_library != NULL)
        puts("  " IMPORTS_WRAPPER " (every call that the program makes to a library)");
    puts("\nPlug-ins, for -p NAME[:KEY=VALUE,...]; each also takes filter=:");
    calltap_plugin_list(print_plugin, NULL);
}

static void add_parameter(GString *list, const char *type, const char *name)
{
    g_string_append_printf(list, "%s%s%s%s", list->len > 0 ? ", " : "", type,
                           g_str_has_suffix(type, "*") ? "" : " ", name);
}

static void print_site(const calltap_site *site)
{
    g_autoptr(GString) parameters = g_string_new(NULL);
    const struct calltap_arg *arg;

    for (unsigned i = 0; (arg = calltap_site_arg(site, i)) != NULL; i++)
        add_parameter(parameters, arg->type_name, arg->name);
    arg = calltap_site_result(site);
    print_line("%s:%s(%s) -> %s", calltap_site_domain(site), calltap_site_name(site),
               parameters->str, arg != NULL ? arg->type_name : "void");
}

static int compare_by_name(const void *left, const void *right)
{
    return g_strcmp0(calltap_site_domain(left), calltap_site_domain(right))
               ?: g_strcmp0(calltap_site_name(left), calltap_site_name(right));
}

static int print_sites(void)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    unsigned count = 0;

    for (char **name = wrappers; *name != NULL; name++) {
        if (probing_means_imports(*name))
            return cli_say(STATUS_USAGE, "each program has its own imports; 'calltap list PID' "
                                         "shows those of one that runs with -w imports");
        if (!find_wrapper(*name, paths))
            return STATUS_FAILED;
    }
    for (unsigned i = 0; i < paths->len; i++) {
        if (dlopen(paths->pdata[i], RTLD_LAZY | RTLD_LOCAL) == NULL)
            return cli_say(STATUS_FAILED, "cannot load the wrapper: %s", dlerror());
    }

    g_autoptr(GList) sites = NULL;

    for (const calltap_site *site = NULL; (site = calltap_site_next(site)) != NULL;) {
        if (calltap_filter_match(filter, calltap_site_domain(site), calltap_site_name(site)) > 0)
            sites = g_list_prepend(sites, (void *)site);
    }
    sites = g_list_sort(sites, compare_by_name);
    for (const GList *item = sites; item != NULL; item = item->next, count++)
        print_site(item->data);
    return count > 0 ? STATUS_OK : cli_say(STATUS_FAILED, "no site matches '%s'", filter ?: "*");
}

static int print_sites_of_process(const char *pid)
{
    struct visit visit = {
        .wants_sites = true,
        .without_calltap =
            "and so no sites yet; 'calltap list --functions PID' shows what --probe can trace"};
    pid_t found = attaching_await_start(pid, &visit.status);
    struct channel *channel = found != 0 ? attaching_open(found, &visit) : NULL;

    if (channel == NULL)
        return STATUS_FAILED;

    g_autoptr(GPtrArray) lines = channel_ask(channel, "sites", "");

    channel_close(channel);
    for (unsigned i = 0; lines != NULL && i < lines->len; i++) {
        char **site = lines->pdata[i];
        g_autoptr(GString) parameters = g_string_new(NULL);

        for (char **next;
             i + 1 < lines->len && (next = line_of_kind(lines->pdata[i + 1], "parameter", 2)); i++)
            add_parameter(parameters, next[0], next[1]);
        site = line_of_kind(site, "site", 3);
        if (site == NULL || calltap_filter_match(filter, site[0], site[1]) <= 0)
            continue;
        if (*site[2] == '\0')
            print_line("%s:%s", site[0], site[1]);
        else
            print_line("%s:%s(%s) -> %s", site[0], site[1], parameters->str, site[2]);
    }
    return lines != NULL ? STATUS_OK : STATUS_FAILED;
}

static int print_functions(char **operands)
{
    if (wrappers != NULL || g_strv_length(operands) + (filter != NULL) > 1)
        return cli_say(STATUS_USAGE, "name one file and at most one filter, in quotes, as in "
                                     "\"calltap list --functions libz 'inflate*'\"");
    return probing_list(functions_of, operands[0] ?: filter ?: "*");
}

int command_list(char **argv)
{
    static const struct usage usage = {
        .operands = "[PID | --functions FILE [FILTER]]",
        .summary =
            "Show the installed wrappers and plug-ins, or the sites of a wrapper or a process.",
        .examples = "Examples:\n  calltap list -w zlib -f 'deflate*'\n"
                    "  calltap list --functions libsqlite3 'sqlite3_bind_*'\n",
    };
    g_auto(GStrv) operands = cli_parse(argv, &usage, options, NULL);
    struct screen screen = {.stream = stdout};

    if (operands == NULL)
        return STATUS_USAGE;
    if (functions_of != NULL)
        return print_functions(operands);
    if (operands[0] != NULL &&
        (!g_ascii_isdigit(*operands[0]) || operands[1] != NULL || wrappers != NULL))
        return cli_say(STATUS_USAGE, "for the sites of a wrapper, write 'calltap list -w %s'",
                       operands[0]);
    if (calltap_filter_match(filter, "", "") < 0)
        return cli_say(STATUS_USAGE, "%s", calltap_last_error());
    if (operands[0] != NULL)
        return terminal_close(&screen, print_sites_of_process(operands[0]));
    if (wrappers == NULL)
        print_overview();
    return terminal_close(&screen, wrappers == NULL ? STATUS_OK : print_sites());
}
