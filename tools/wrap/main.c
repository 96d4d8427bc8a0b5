/* calltap wrap. It is a program of its own, so that the other commands never load LLVM. */
#include "tools/cli/cli.h"
#include "tools/wrap/model.h"

#include <glib/gstdio.h>
#include <stdio.h>
#include <string.h>

#define NEEDED_OPTIONS "wrap needs --header, --library, --name and -o, and nothing else"

static char **headers;
static char **include_folders;
static char **definitions;
static char **packages;
static char *output;
static gboolean is_for_authors;
static gboolean is_optional;
static gboolean only_checks;
static gboolean stops_at_source;
static gboolean traces_nested;
static struct job job;

static const GOptionEntry options[] = {
    {"header", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &headers,
     "A header: a file, or a name as in #include <...>", "H"},
    {"library", 0, 0, G_OPTION_ARG_FILENAME, &job.library_name,
     "The shared library: a path or a soname", "SO"},
    {"name", 0, 0, G_OPTION_ARG_FILENAME, &job.domain, "The domain of its sites", "DOMAIN"},
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "The folder to write; -w DIR then uses it",
     "DIR"},
    {"include", 'I', 0, G_OPTION_ARG_FILENAME_ARRAY, &include_folders, "Look for headers here too",
     "DIR"},
    {"define", 'D', 0, G_OPTION_ARG_FILENAME_ARRAY, &definitions, "Define a macro", "NAME[=VALUE]"},
    {"pkg-config", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &packages, "Take flags from this package",
     "NAME"},
    {"recipe", 0, 0, G_OPTION_ARG_FILENAME, &job.recipe_path, "What the headers cannot say",
     "FILE"},
    {"nested", 0, 0, G_OPTION_ARG_NONE, &traces_nested,
     "Always trace the library's calls to itself too", NULL},
    {"source-only", 0, 0, G_OPTION_ARG_NONE, &is_for_authors,
     "Write only the API declaration, to compile into the library", NULL},
    {"optional", 0, 0, G_OPTION_ARG_NONE, &is_optional,
     "With --source-only: a layer that needs no edits and no calltap", NULL},
    {"check", 0, 0, G_OPTION_ARG_NONE, &only_checks,
     "With --source-only: write nothing, and fail if DIR is out of date", NULL},
    {"no-build", 0, 0, G_OPTION_ARG_NONE, &stops_at_source,
     "Write the wrapper's source, for a build system to compile", NULL},
    G_OPTION_ENTRY_NULL,
};

/* The words that a command prints. Its standard error is ours. */
static GStrv run(GPtrArray *command, GError **error)
{
    char *printed = NULL;
    GStrv words = NULL;
    int status;

    g_ptr_array_add(command, NULL);
    if (!g_spawn_sync(NULL, (char **)command->pdata, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL,
                      &printed, NULL, &status, error))
        return NULL;
    if (status != 0) {
        g_set_error(error, WRAP_ERROR, 0, "%s failed; its messages are above",
                    (char *)command->pdata[0]);
        return NULL;
    }
    return g_shell_parse_argv(printed, NULL, &words, NULL) ? words : g_new0(char *, 1);
}

static GPtrArray *add_words(GPtrArray *array, const char *prefix, char *const *words)
{
    for (; words != NULL && *words != NULL; words++)
        g_ptr_array_add(array, g_strconcat(prefix, *words, NULL));
    return array;
}

static GStrv ask_pkg_config(char *const *names, GError **error)
{
    return run(add_words(add_words(g_ptr_array_new(), "",
                                   (char *[]){"pkg-config", "--cflags", "--libs", NULL}),
                         "", names),
               error);
}

/* Those of $CC, or NULL. */
static GStrv compiler_words(GError **error)
{
    GStrv words = NULL;

    g_shell_parse_argv(g_getenv("CC") ?: "cc", NULL, &words, error);
    return words;
}

/* libclang must lay out types as the compiler will. */
static void take_layout_flags(void)
{
    g_auto(GStrv) compiler = compiler_words(NULL);

    job.enum_size = sizeof(int);
    job.most_alignment = sizeof(void *);
    for (char **word = compiler; word != NULL && *word != NULL; word++) {
        if (!g_regex_match_simple("^-f(short-|pack-struct=|(un)?signed-char)|^-mlong-double-",
                                  *word, 0, 0))
            continue;
        g_ptr_array_add(job.flags, g_strdup(*word));
        if (strcmp(*word, "-fshort-enums") == 0)
            job.enum_size = 1;
        if (g_str_has_prefix(*word, "-fpack-struct="))
            job.most_alignment = g_ascii_strtoull(strchr(*word, '=') + 1, NULL, 10);
    }
}

static bool gather_flags(GError **error)
{
    GStrv words = packages != NULL ? ask_pkg_config(packages, error) : g_new0(char *, 1);

    /* An optional layer is compiled with its project's flags, which may lack it. */
    job.flags =
        add_words(g_ptr_array_new(), "-D", (char *[]){is_optional ? NULL : "_GNU_SOURCE", NULL});
    add_words(add_words(job.flags, "-I", include_folders), "-D", definitions);
    take_layout_flags();
    job.library_folders = g_ptr_array_new();
    for (char **word = words; word != NULL && *word != NULL; word++) {
        if (g_str_has_prefix(*word, "-L"))
            g_ptr_array_add(job.library_folders, *word + strlen("-L"));
        else if (!g_str_has_prefix(*word, "-l") && !g_str_has_prefix(*word, "-Wl,"))
            g_ptr_array_add(job.flags, *word);
    }
    return words != NULL;
}

static char *path_in(const char *folder, const char *suffix)
{
    return g_strdup_printf("%s/%s%s", folder, job.domain, suffix);
}

/* $CC with the flags that decide what the headers declare, or NULL. */
static GPtrArray *compiler_command(GError **error)
{
    GStrv compiler = compiler_words(error);

    if (compiler == NULL)
        return NULL;

    GPtrArray *command = add_words(g_ptr_array_new(), "", compiler);

    add_words(command, "", (char *[]){"-O2", "-fPIC", "-fno-builtin", NULL});
    g_ptr_array_extend(command, job.flags, NULL, NULL);
    return command;
}

/* Whatever else keeps the compiler from working is left for compile() to report. */
static void check_prototypes(void)
{
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp("calltap-XXXXXX.c", &path, NULL);

    if (fd < 0)
        return;
    g_close(fd, NULL);

    /* A compiler may stop after some errors, so it is asked until it finds no more. */
    for (bool has_found = true; has_found;) {
        GPtrArray *command = compiler_command(NULL);
        g_autofree char *checks = emit_prototype_checks(&job);
        g_autofree char *messages = NULL;

        if (command == NULL || !g_file_set_contents(path, checks, -1, NULL))
            break;
        add_words(command, "", (char *[]){"-fsyntax-only", "-w", path, NULL});
        g_ptr_array_add(command, NULL);
        has_found = g_spawn_sync(NULL, (char **)command->pdata, NULL, G_SPAWN_SEARCH_PATH, NULL,
                                 NULL, NULL, &messages, NULL, NULL) &&
                    leave_mismatches_alone(&job, messages);
    }
    g_unlink(path);
}

static bool compile(const char *folder, GError **error)
{
    char *own_folder = g_path_get_dirname(g_file_read_link("/proc/self/exe", NULL));
    GStrv own_flags = ask_pkg_config(
        (char *[]){g_build_filename(own_folder, "..", "pkgconfig", "calltap.pc", NULL), NULL},
        error);
    GPtrArray *command = own_flags != NULL ? compiler_command(error) : NULL;

    if (command == NULL)
        return false;
    add_words(command, "",
              (char *[]){"-Wall", "-Wextra", "-shared", path_in(folder, "_wrapper.c"), "-o",
                         path_in(folder, ".so"), "-Xlinker", "--version-script", "-Xlinker",
                         path_in(folder, ".map"), NULL});
    return run(add_words(command, "", own_flags), error) != NULL;
}

/* @put writes a file, or checks it. */
static bool put_layer(const char *folder, bool (*put)(const char *, const char *, GError **),
                      GError **error)
{
    return put(path_in(folder, "_trace.h"), emit_layer_header(&job), error) &&
           put(path_in(folder, "_trace.c"), emit_layer_definitions(&job), error) &&
           (!is_optional || put(path_in(folder, "_rename.h"), emit_renames(&job), error));
}

static bool write_file(const char *path, const char *text, GError **error)
{
    return g_file_set_contents(path, text, -1, error);
}

static bool write_files(const char *folder, GError **error)
{
    if (is_for_authors)
        return put_layer(folder, write_file, error);
    return write_file(path_in(folder, "_trace.h"), emit_header(&job), error) &&
           write_file(path_in(folder, "_wrapper.c"), emit_wrapper(&job), error) &&
           write_file(path_in(folder, ".map"), emit_version_script(&job), error) &&
           (stops_at_source || compile(folder, error));
}

/* Everything is made in a scratch folder and moved out of it, so a failure leaves nothing half
 * built. */
static bool produce(GError **error)
{
    bool is_new = !g_file_test(output, G_FILE_TEST_EXISTS);
    char *scratch = g_build_filename(output, ".wrap-XXXXXX", NULL);

    if (g_mkdir_with_parents(output, S_IRWXU | S_IRWXG | S_IRWXO) != 0 ||
        g_mkdtemp(scratch) == NULL) {
        g_set_error(error, WRAP_ERROR, 0, "cannot write into %s: %s", output, g_strerror(errno));
        return false;
    }

    bool is_done = write_files(scratch, error);
    g_autoptr(GDir) made = g_dir_open(scratch, 0, NULL);

    for (const char *name; (name = g_dir_read_name(made)) != NULL;) {
        char *path = g_build_filename(scratch, name, NULL);

        if (is_done && g_rename(path, g_build_filename(output, name, NULL)) != 0) {
            g_set_error(error, WRAP_ERROR, 0, "cannot write %s into %s: %s", name, output,
                        g_strerror(errno));
            is_done = false;
        }
        g_unlink(path);
    }
    g_rmdir(scratch);
    if (!is_done && is_new)
        g_rmdir(output);
    return is_done;
}

/* Or the program's calls would go missing without a word. */
static void report_fortified_twin(const struct function *function)
{
    g_autofree char *twin = g_strdup_printf("__%s_chk", function->name);
    const struct function *own = g_hash_table_lookup(job.functions_by_name, twin);

    if (!g_hash_table_contains(job.library.symbols, twin) ||
        (own != NULL && own->left_alone == NULL))
        return;
    for (unsigned i = 0; i < function->symbols->len; i++) {
        if (strcmp(g_array_index(function->symbols, struct symbol, i).name, twin) == 0)
            return;
    }
    printf("not seen: %s, which _FORTIFY_SOURCE calls in place of %s\n", twin, function->name);
}

static void report(void)
{
    unsigned wrapped = 0;
    unsigned symbols = 0;
    unsigned left = 0;

    for (unsigned i = 0; i < job.functions->len; i++) {
        const struct function *function = job.functions->pdata[i];
        const char *reason = function->left_alone;

        wrapped += reason == NULL;
        symbols += reason == NULL ? function->symbols->len : 0;
        if (reason == NULL && !is_for_authors)
            report_fortified_twin(function);
        if (reason != NULL && !function->is_unlisted) {
            printf("left alone: %s: %s\n", function->name, reason);
            left++;
        }
    }
    printf("%s: %u functions of %s under %u symbols; %u left alone\n", job.domain, wrapped,
           g_path_get_basename(job.library.soname), symbols, left);
    if (is_optional && find_taken_tag(&job) != NULL)
        printf(NO_TYPED_CALLBACKS "\n", find_taken_tag(&job));
    if (is_optional)
        printf("Compile the library's sources with -include %s, and add %s\n",
               path_in(output, "_rename.h"), path_in(output, "_trace.c"));
    if (!is_for_authors && !stops_at_source)
        printf(
            "Try: calltap run -w %s -p print -- PROGRAM\n",
            g_shell_quote(strchr(output, '/') != NULL ? output : g_strconcat("./", output, NULL)));
}

/* GLib does not take a value that is joined to its letter, as compilers do. */
static GStrv separate_values(char **argv)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    g_strv_builder_add(words, "wrap");
    for (argv++; *argv != NULL; argv++) {
        if (g_regex_match_simple("^-[ID].", *argv, G_REGEX_RAW, 0))
            g_strv_builder_add_many(words, g_strndup(*argv, 2), *argv + 2, NULL);
        else
            g_strv_builder_add(words, *argv);
    }
    return g_strv_builder_end(words);
}

static const char *find_usage_fault(void)
{
    if (!is_for_authors && (is_optional || only_checks))
        return "--optional and --check need --source-only";
    if (is_optional && traces_nested)
        return "--nested cannot go with --optional, where the library's calls to itself do not "
               "pass the layer";
    if (job.headers->len > 0 && job.domain != NULL && output != NULL &&
        (job.library_name != NULL || is_optional))
        return NULL;
    return is_optional ? "wrap --optional needs --header, --name and -o" : NEEDED_OPTIONS;
}

static bool read_functions(GError **error)
{
    job.library.symbols = g_hash_table_new(g_str_hash, g_str_equal);
    if (!gather_flags(error) || (job.library_name != NULL && !library_read(&job, error)) ||
        !parse_headers(&job, error))
        return false;
    if (job.library_name == NULL)
        library_assume(&job);
    choose_candidates(&job);
    if (!is_for_authors && !stops_at_source)
        check_prototypes();
    return recipe_apply(&job, error) && choose_functions(&job, error);
}

int main(int argc, char **argv)
{
    static const struct usage usage = {
        .operands = "",
        .summary =
            "Build a tracing layer for a C library from its headers, to preload or to compile in.",
        .examples = "Examples:\n  calltap wrap --header curl/curl.h --library libcurl.so.4 --name "
                    "curl -o curl-wrapper\n"
                    "  calltap run -w ./curl-wrapper -p print -- curl --version\n"
                    "  calltap wrap --source-only --optional --header geo.h --library ./libgeo.so "
                    "--name geo -o trace\n",
    };
    GStrv operands = argc < 1 ? NULL : cli_parse(separate_values(argv), &usage, options, NULL);
    GError *error = NULL;

    if (operands == NULL)
        return STATUS_USAGE;
    job.headers = add_words(g_ptr_array_new(), "", headers);
    job.output = output;
    job.traces_nested = traces_nested;
    job.is_compiled_in = is_for_authors;
    job.is_optional = is_optional;
    if (!recipe_load(&job, &error))
        return cli_fail(error);
    if (operands[0] != NULL || find_usage_fault() != NULL)
        return cli_say(STATUS_USAGE, "%s; see 'calltap wrap --help'",
                       find_usage_fault() ?: NEEDED_OPTIONS);
    if (!g_regex_match_simple("^[A-Za-z_]\\w*$", job.domain, G_REGEX_RAW, 0))
        return cli_say(STATUS_USAGE,
                       "the name '%s' must be a C identifier, since types are named after it",
                       job.domain);
    if (!read_functions(&error))
        return cli_fail(error);
    if (only_checks)
        return put_layer(output, check_file, &error) ? STATUS_OK : cli_fail(error);
    if (!produce(&error))
        return cli_fail(error);
    report();
    return STATUS_OK;
}
