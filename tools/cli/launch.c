/* Running a program with libcalltap, wrappers and plug-ins, by way of its environment. */
#include "tools/cli/launch.h"

#include "base/text.h"
#include "tools/attach/tracing.h"
#include "tools/cli/choices.h"
#include "tools/cli/probing.h"
#include "tools/cli/specs.h"
#include "tools/cli/wrappers.h"

#include <calltap/plugin.h>
#include <calltap/site.h>

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool has_plugin(const char *plugin_list, bool (*fits)(const char *spec))
{
    struct ct_span rest = ct_span_of(plugin_list);
    struct ct_span item;

    while (ct_span_next(&rest, ";\n", &item)) {
        g_autofree char *text = g_strndup(item.start, ct_span_length(item));

        if (fits(text))
            return true;
    }
    return false;
}

static bool is_no_profiler(const char *spec)
{
    return !spec_writes_traces(spec);
}

/* Append those of the user's own preloads that are a sanitizer's runtime, or those that are not. */
static void append_users_preloads(GString *list, bool wants_sanitizers)
{
    g_auto(GStrv) paths = g_strsplit_set(g_getenv("LD_PRELOAD") ?: "", " :", -1);

    for (char **path = paths; *path != NULL; path++) {
        bool is_sanitizer = g_regex_match_simple("(^|/)lib(clang_rt\\.)?(a|hwa|l|m|t)san[-.][^/]*$",
                                                 *path, G_REGEX_RAW, 0);

        if (**path != '\0' && is_sanitizer == wants_sanitizers)
            g_string_append_printf(list, "%s:", *path);
    }
}

/*
 * Wrappers come before what the user preloads, so that they see the calls which an allocator or
 * another interposer then serves. Only a sanitizer's runtime stays ahead of them.
 */
static char *build_preload(const char *plugin_list)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) list = g_string_new(NULL);

    if (has_plugin(plugin_list, spec_has_expressions))
        g_ptr_array_add(paths, find_installed("libcalltap-last.so"));
    if (has_plugin(plugin_list, spec_samples))
        g_ptr_array_add(paths, find_installed("libcalltap-threads.so"));
    if (has_plugin(plugin_list, spec_follows_heap) && !has_plugin(plugin_list, is_no_profiler))
        g_ptr_array_add(paths, find_installed("libcalltap-early.so"));
    if (!choices_find_wrappers(paths))
        return NULL;

    unsigned ahead_of_users = paths->len;

    append_users_preloads(list, true);
    g_ptr_array_add(paths, find_installed("libcalltap-process.so"));
    if (probing_is_asked_for() || choices_have_imports()) {
        char *library = probing_find_library();

        if (library == NULL) {
            probing_say_missing();
            return NULL;
        }
        g_ptr_array_add(paths, library);
    }
    g_ptr_array_add(paths, find_library());
    for (unsigned i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];

        if (strpbrk(path, " :") != NULL) {
            cli_say(STATUS_FAILED,
                    "cannot preload %s: LD_PRELOAD has no way to write a space or a colon", path);
            return NULL;
        }
        if (i == ahead_of_users)
            append_users_preloads(list, false);
        g_string_append_printf(list, "%s%s", path, i + 1 < paths->len ? ":" : "");
    }
    return g_strdup(list->str);
}

static bool is_static(const char *program)
{
    int fd = open(program, O_RDONLY | O_CLOEXEC);
    Elf *elf = elf_version(EV_CURRENT) == EV_NONE ? NULL : elf_begin(fd, ELF_C_READ, NULL);
    bool lacks_loader = elf_kind(elf) == ELF_K_ELF;
    GElf_Phdr segment;

    for (int i = 0; gelf_getphdr(elf, i, &segment) != NULL; i++)
        lacks_loader &= segment.p_type != PT_INTERP;
    elf_end(elf);
    close(fd);
    return lacks_loader;
}

/* It still runs: its children may be what the user wants to see. */
static void explain_if_untraceable(const char *program)
{
    struct stat file = {0};

    stat(program, &file);
    if ((file.st_mode & S_ISUID && file.st_uid != getuid()) ||
        (file.st_mode & S_ISGID && file.st_gid != getgid()))
        cli_say(STATUS_OK,
                "%s is set-uid or set-gid, so it ignores preloading and will not be traced; trace "
                "a copy without that bit",
                program);
    else if (is_static(program))
        cli_say(STATUS_OK,
                "%s is linked statically, so nothing can be preloaded and it will not be traced",
                program);
}

/* As an item of CALLTAP_PLUGINS. */
static void append_plugin(GString *list, const char *given)
{
    g_autofree char *chosen = spec_with_default(given, "where", choices_where());
    g_autofree char *anchored = spec_anchor(chosen);
    const char *spec = anchored;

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
    for (char **spec = choices.plugins; spec != NULL && *spec != NULL; spec++)
        append_plugin(list, *spec);
    return g_string_free(list, FALSE);
}

int launch_check(char **command)
{
    if (command[0] == NULL)
        return cli_say(STATUS_USAGE, "name the program to run, as in '%s -- ./app'",
                       g_get_prgname());

    int status = choices_check();

    if (status != STATUS_OK)
        return status;

    g_autofree char *preload = build_preload("");
    g_autofree char *program = g_find_program_in_path(command[0]);

    if (preload == NULL)
        return STATUS_FAILED;
    if (program == NULL)
        return cli_say(STATUS_FAILED, "cannot run %s: there is no such executable file",
                       command[0]);

    status = probing_plan(program, command[0]);
    if (status == STATUS_OK)
        explain_if_untraceable(program);
    return status;
}

/*
 * AddressSanitizer's shared runtime refuses to start behind a preloaded file, lest that hide its
 * interceptors. Ours pass every call on. Preloading the runtime instead would sanitize the
 * children.
 */
static void allow_address_sanitizer(void)
{
    const char *given = g_getenv("ASAN_OPTIONS");
    g_autofree char *options = g_strjoin(":", "verify_asan_link_order=0", given, NULL);

    g_setenv("ASAN_OPTIONS", options, TRUE);
}

/* What the user has set holds. "attach" comes from an outer calltap. */
static void export_control(enum control control)
{
    if (control == CONTROL_NONE || strcmp(g_getenv("CALLTAP_CONTROL") ?: "attach", "attach") != 0)
        return;
    g_setenv("CALLTAP_CONTROL",
             control == CONTROL_BY_ATTACHING && tracing_will_be_allowed() ? "attach" : "1", TRUE);
}

/* A program that takes no lock has given an answer too. */
static bool needs_no_site(const char *plugin_list)
{
    if (choices.filter != NULL)
        return false;
    return has_plugin(plugin_list, spec_follows_holders) ||
           (has_plugin(plugin_list, spec_samples) && !choices_add_sites());
}

int launch(char **command, const char *first_plugin, enum control control)
{
    g_autofree char *plugin_list = build_plugins(first_plugin);
    g_autofree char *preload = build_preload(plugin_list);
    g_autofree char *pid = g_strdup_printf("%d", getpid());

    export_control(control);
    if (choices.traces_nested)
        g_setenv("CALLTAP_NESTED", "1", TRUE);
    if (first_plugin != NULL || choices.plugins != NULL)
        g_setenv("CALLTAP_LAUNCHED_PID", pid, TRUE);
    if (needs_no_site(plugin_list))
        g_setenv("CALLTAP_NEEDS_NO_SITE", "1", TRUE);
    probing_export(choices_have_imports());
    allow_address_sanitizer();
    g_setenv("LD_PRELOAD", preload, TRUE);
    g_setenv("CALLTAP_PLUGINS", plugin_list, TRUE);
    if (choices.filter != NULL)
        g_setenv("CALLTAP_FILTER", choices.filter, TRUE);

    /* No process of ours stays: the pid, the signals and the status are the program's own. */
    execvp(command[0], command);
    return cli_say(STATUS_FAILED, "cannot run %s: %s", command[0], g_strerror(errno));
}
