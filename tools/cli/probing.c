/* The command's side of probes and imports. */
#include "tools/cli/probing.h"

#include "base/seccomp.h"
#include "format/plan.h"
#include "tools/attach/files.h"
#include "tools/cli/wrappers.h"
#include "tools/subprocess/subprocess.h"

#include <calltap/site.h>

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static char **filters;
static char **prototypes;
static bool wants_allocators;

/* The planner's answer. */
static char *plan_folder;
static char *resolved_filter;
static GHashTable *plans; /* descriptors, by a module's file and domain */

const GOptionEntry probing_options[] = {
    {"probe", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &filters,
     "Trace these functions of the program or a library, such as 'parse_*,libz:inflate'", "FILTER"},
    {"prototype", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &prototypes,
     "Give the types of a probed function that has no DWARF, such as 'int parse(char *text)'",
     "DECLARATION"},
    G_OPTION_ENTRY_NULL,
};

/* Takes over @text. */
static void append(char ***list, char *text)
{
    unsigned count = *list != NULL ? g_strv_length(*list) : 0;

    *list = g_renew(char *, *list, count + 2);
    (*list)[count] = text;
    (*list)[count + 1] = NULL;
}

void probing_add(char *term, const char *prototype)
{
    append(&filters, term);
    if (prototype != NULL)
        append(&prototypes, g_strdup(prototype));
}

/* Without probes, the wrapper says what it misses. */
bool probing_add_allocators(void)
{
    g_autofree char *library = probing_find_library();

    wants_allocators = library != NULL;
    return wants_allocators;
}

char *probing_filter(void)
{
    return filters != NULL ? g_strjoinv(",", filters) : g_strdup("");
}

bool probing_is_asked_for(void)
{
    return filters != NULL || wants_allocators;
}

bool probing_means_imports(const char *name)
{
    g_autofree char *word = g_strdup(name);

    return g_ascii_strcasecmp(g_strstrip(word), IMPORTS_WRAPPER) == 0;
}

char *probing_find_library(void)
{
    g_autofree char *library = find_library();
    g_autofree char *folder = g_path_get_dirname(library);
    g_autofree char *path = g_build_filename(folder, "libcalltap-probe.so.0", NULL);

    return g_file_test(path, G_FILE_TEST_EXISTS) ? g_steal_pointer(&path) : NULL;
}

int probing_say_missing(void)
{
    return cli_say(STATUS_FAILED, "this calltap was built without probes and imports; configure it "
                                  "with --enable-probes (Debian package: libzydis-dev)");
}

/* The planner links our libraries, which must not take it for the program to trace. */
static GStrv planner_environment(void)
{
    static const char *const variables[] = {"CALLTAP_PLUGINS", "CALLTAP_CONTROL", CT_PROBE_VARIABLE,
                                            CT_IMPORTS_VARIABLE};
    GStrv environment = g_get_environ();

    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        environment = g_environ_unsetenv(environment, variables[i]);
    return environment;
}

char *probing_prototypes(void)
{
    GString *joined = g_string_new(NULL);

    for (char **text = prototypes; text != NULL && *text != NULL; text++)
        g_string_append_printf(joined, "%s%s", *text, g_str_has_suffix(*text, ";") ? "" : ";");
    return g_string_free(joined, FALSE);
}

/* Return a status. Its output is in *@output, from the start. */
static int run_planner(GPtrArray *words, char **environment, int *output)
{
    g_autofree char *planner = find_installed(CT_PLANNER);

    g_ptr_array_insert(words, 0, g_strdup(planner));
    g_ptr_array_add(words, NULL);
    *output = memfd_create(CT_PLANNER, MFD_CLOEXEC | MFD_ALLOW_SEALING);

    int status =
        *output < 0 ? -errno : subprocess_run((char **)words->pdata, environment, *output, false);

    if (status < 0)
        return cli_say(STATUS_FAILED, "cannot run the planner %s: %s", planner,
                       g_strerror(-status));
    if (WIFSIGNALED(status))
        return cli_say(STATUS_FAILED, "%s failed: %s", planner, g_strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status) != STATUS_OK)
        return WEXITSTATUS(status) == STATUS_USAGE ? STATUS_USAGE : STATUS_FAILED;
    return STATUS_OK;
}

static GPtrArray *first_words(const char *mode, const char *typed)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);

    g_ptr_array_add(words, g_strdup(mode));
    g_ptr_array_add(words, g_strdup(typed));
    g_ptr_array_add(words, probing_filter());
    g_ptr_array_add(words, probing_prototypes());
    g_ptr_array_add(words, g_strdup(wants_allocators ? "allocators" : ""));
    return words;
}

/* Return a status, and in *@module_plans a plan for each module that @words name. */
static int resolve(GPtrArray *words, GVariant **module_plans)
{
    g_auto(GStrv) environment = planner_environment();
    int output;
    int status = run_planner(words, environment, &output);
    g_autoptr(GMappedFile) file =
        status == STATUS_OK ? g_mapped_file_new_from_fd(output, FALSE, NULL) : NULL;

    close(output);
    if (file == NULL)
        return status ?: STATUS_FAILED;

    g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(file);
    g_autoptr(GVariant) answer = g_variant_ref_sink(
        g_variant_new_from_bytes(G_VARIANT_TYPE(CT_PLANNER_ANSWER), bytes, FALSE));

    g_variant_get(answer, "(^ay^ay@aay)", &plan_folder, &resolved_filter, module_plans);
    if (*resolved_filter == '\0')
        return cli_say(STATUS_FAILED, CT_PLANNER " gave no answer; install calltap again");
    return STATUS_OK;
}

int probing_check(void)
{
    if (filters == NULL && prototypes != NULL)
        return cli_say(STATUS_USAGE, "--prototype describes a probed function; add --probe NAME");
    for (char **filter = filters; filter != NULL && *filter != NULL; filter++) {
        if (calltap_filter_match(*filter, "", "") < 0)
            return cli_say(STATUS_USAGE, "--probe: %s", calltap_last_error());
    }
    return STATUS_OK;
}

int probing_plan(const char *program, const char *typed)
{
    if (!probing_is_asked_for())
        return STATUS_OK;

    g_autoptr(GPtrArray) words = first_words("launch", typed);

    g_ptr_array_add(words, g_strdup(program));
    return resolve(words, NULL);
}

/* The processes of one window reach the same file by different paths. */
static char *key_of(const char *path, const char *domain)
{
    struct stat file = {0};

    stat(path, &file);
    return g_strdup_printf("%ju %ju %jd %s", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino,
                           (intmax_t)file.st_mtime, domain);
}

/* Sealed, since each process maps it. */
static int keep_plan(const char *path, const char *domain, int fd)
{
    plans = plans ?: g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW);
    g_hash_table_insert(plans, key_of(path, domain), GINT_TO_POINTER(fd));
    return fd;
}

static void keep_plans(GVariant *module_plans, char *const *modules)
{
    for (size_t i = 0; i < g_variant_n_children(module_plans) && *modules != NULL;
         i++, modules += 2) {
        g_autoptr(GVariant) plan = g_variant_get_child_value(module_plans, i);
        ssize_t size = (ssize_t)g_variant_get_size(plan);
        int fd = size > 0 ? memfd_create("plan", MFD_CLOEXEC | MFD_ALLOW_SEALING) : -1;

        if (fd >= 0 && write(fd, g_variant_get_data(plan), size) == size)
            keep_plan(modules[0], modules[1], fd);
        else if (fd >= 0)
            close(fd);
    }
}

int probing_plan_process(const struct image *image)
{
    if (!probing_is_asked_for() || resolved_filter != NULL)
        return STATUS_OK;

    g_autofree char *name = g_strchomp(proc_read(image->process.pid, "comm", NULL));
    g_autoptr(GPtrArray) words = first_words("attach", name);
    g_autoptr(GVariant) module_plans = NULL;
    unsigned first_module = words->len + 1;

    for (unsigned i = 0; i < image->modules->len; i++) {
        const struct loaded_module *module = image->modules->pdata[i];
        char *domain = module_file_name(module);

        domain[ct_domain_length(domain)] = '\0';
        if (*module->path != '/' || (i > 0 && image_is_layer(image, module))) {
            g_free(domain);
            continue;
        }
        g_ptr_array_add(words, module_reach(image, module)
                                   ?: g_strconcat(module->path, " (out of reach)", NULL));
        g_ptr_array_add(words, domain);
    }

    int status = resolve(words, &module_plans);

    if (status == STATUS_OK)
        keep_plans(module_plans, (char **)words->pdata + first_module);
    return status;
}

const char *probing_resolved_filter(void)
{
    return resolved_filter ?: "";
}

int probing_plan_module(const char *path, const char *domain)
{
    g_autofree char *key = key_of(path, domain);
    g_autofree char *declared = probing_prototypes();
    g_auto(GStrv) environment =
        g_environ_setenv(planner_environment(), CT_PROBE_VARIABLE, probing_resolved_filter(), TRUE);
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    void *kept;
    int output;

    if (plans != NULL && g_hash_table_lookup_extended(plans, key, NULL, &kept))
        return GPOINTER_TO_INT(kept);
    environment = g_environ_unsetenv(
        g_environ_setenv(environment, CT_PROTOTYPES_VARIABLE, declared, TRUE), CT_PLANS_VARIABLE);
    g_ptr_array_add(words, g_strdup("module"));
    g_ptr_array_add(words, g_strdup(path));
    g_ptr_array_add(words, g_strdup(domain));
    if (run_planner(words, environment, &output) == STATUS_OK)
        return keep_plan(path, domain, output);
    close(output);
    return -1;
}

static void set_or_unset(const char *variable, const char *value)
{
    if (*value != '\0')
        g_setenv(variable, value, TRUE);
    else
        g_unsetenv(variable);
}

void probing_export(bool has_imports)
{
    g_autofree char *filters =
        g_strdup_printf("%ld", probing_is_asked_for() ? ct_seccomp_filters() : 0);

    if (probing_is_asked_for())
        g_setenv(CT_SECCOMP_VARIABLE, filters, TRUE);
    if (has_imports)
        g_setenv(CT_IMPORTS_VARIABLE, "1", TRUE);
    if (resolved_filter == NULL)
        return;

    g_autofree char *declared = probing_prototypes();

    set_or_unset(CT_PLANS_VARIABLE, plan_folder);
    set_or_unset(CT_PROBE_VARIABLE, resolved_filter);
    set_or_unset(CT_PROTOTYPES_VARIABLE, declared);
}

int probing_list(const char *name, const char *filter)
{
    g_autofree char *planner = find_installed(CT_PLANNER);
    g_auto(GStrv) environment = planner_environment();

    execve(planner, (char *[]){planner, "list", (char *)name, (char *)filter, NULL}, environment);
    if (errno == ENOENT)
        return probing_say_missing();
    return cli_say(STATUS_FAILED, "cannot run %s: %s", planner, g_strerror(errno));
}
