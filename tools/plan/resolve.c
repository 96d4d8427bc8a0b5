/* Giving each of the user's terms a domain, and checking it against the modules that are known. */
#include "tools/plan/resolve.h"

#include "base/text.h"
#include "tools/cli/cli.h"
#include "tools/plan/absence.h"
#include "tools/plan/facts.h"
#include "tools/plan/modules.h"
#include "tools/plan/refusals.h"

static struct binary *program_of(const struct resolution *resolution)
{
    return resolution->modules->pdata[0];
}

/* A script is not a module, and the program that it starts may have the same name. */
static GPtrArray *modules_in(const struct resolution *resolution, const struct term *term)
{
    GPtrArray *modules = g_ptr_array_new();

    for (unsigned i = 0; i < resolution->modules->len; i++) {
        struct binary *binary = resolution->modules->pdata[i];

        if (!binary->is_script && term_has_domain(term, binary->domain))
            g_ptr_array_add(modules, binary);
    }
    return modules;
}

static bool is_known(const struct resolution *resolution, const char *domain)
{
    g_autoptr(GPtrArray) modules =
        modules_in(resolution, &(struct term){.domain = glob_escape(domain)});

    return modules->len > 0;
}

static bool has_match(const struct term *term, struct binary *binary)
{
    g_autoptr(GArray) found = term_find(term, binary);

    return found->len > 0;
}

static void add_term(struct resolution *resolution, struct term term, const char *domain)
{
    term.domain = glob_escape(domain);
    g_array_append_val(resolution->terms, term);
}

static bool say_absent(const struct term *term, void *modules, unsigned count)
{
    g_autofree char *message = absence_explain(term, modules, count);

    return cli_say(false, "%s", message);
}

/* The library to name, for a glob that matches nothing in the program; or NULL. */
static const struct binary *library_with_match(const struct resolution *resolution,
                                               const struct term *term)
{
    for (unsigned i = 1; *term->glob != '*' && i < resolution->modules->len; i++) {
        struct binary *library = resolution->modules->pdata[i];

        if (library->refusal == NULL && has_match(term, library))
            return library;
    }
    return NULL;
}

/* A glob then matches far less than the user expects. */
static void say_once_if_stripped(struct resolution *resolution)
{
    if (resolution->has_said_stripped || !functions_of(program_of(resolution))->is_stripped)
        return;

    g_autoptr(GString) message = g_string_new(NULL);

    absence_append_stripped(message, program_of(resolution));
    cli_say(STATUS_OK, "%s", message->str);
    resolution->has_said_stripped = true;
}

static bool resolve_in_program(struct resolution *resolution, struct term term)
{
    struct binary *program = program_of(resolution);
    const GPtrArray *modules = resolution->modules;
    unsigned count_before = resolution->terms->len;

    if (program->is_script)
        return cli_say(false,
                       "%s is a script, which has no functions to probe; name the program that it "
                       "starts, as in --probe 'NAME:%s'",
                       resolution->typed, term.glob);
    if (has_match(&term, program)) {
        if (term.exact == NULL)
            say_once_if_stripped(resolution);
        add_term(resolution, term, program->domain);
        return true;
    }
    if (term.exact == NULL) {
        const struct binary *library = library_with_match(resolution, &term);

        if (library == NULL)
            return say_absent(&term, modules->pdata, 1);
        return cli_say(false, "no function of %s matches '%s'; did you mean '%s:%s'?",
                       program->domain, term.glob, library->domain, term.glob);
    }
    for (unsigned i = 1; i < modules->len; i++) {
        struct binary *library = modules->pdata[i];

        /* The loader has private copies of some of the C library's functions. */
        if ((library->refusal == NULL || resolution->terms->len == count_before) &&
            has_match(&term, library))
            add_term(resolution, term, library->domain);
    }
    return resolution->terms->len > count_before || say_absent(&term, modules->pdata, modules->len);
}

/* That of the file which a command such as "python3" leads to; else @name itself. */
static const char *domain_on_path(const char *name)
{
    g_autofree char *program = g_find_program_in_path(name);

    return program != NULL ? domain_of_program(program) : name;
}

/* The domain that the user means by a path, a file's name or the program's name. */
static const char *domain_meant(struct resolution *resolution, const char *written)
{
    g_autofree char *typed = g_path_get_basename(resolution->typed);

    if (strchr(written, '/') != NULL && g_file_test(written, G_FILE_TEST_IS_REGULAR)) {
        struct binary *binary = module_at(written);

        if (!is_known(resolution, binary->domain))
            g_ptr_array_add(resolution->modules, binary);
        return binary->domain;
    }
    if (strcmp(written, typed) == 0 && !program_of(resolution)->is_script)
        return program_of(resolution)->domain;

    const char *domain = domain_of_library(written);
    const char *on_path = domain_on_path(written);

    return !is_known(resolution, domain) && is_known(resolution, on_path) ? on_path : domain;
}

static const char *nearest_domain(const struct resolution *resolution, const char *domain)
{
    g_autofree char *as_library = g_strconcat("lib", domain, NULL);

    for (unsigned i = 0; i < resolution->modules->len; i++) {
        const struct binary *binary = resolution->modules->pdata[i];

        if (!binary->is_script && (ct_misspelling_distance(domain, binary->domain) >= 0 ||
                                   strcmp(as_library, binary->domain) == 0))
            return binary->domain;
    }
    return NULL;
}

static bool has_term_in(const struct resolution *resolution, const char *domain)
{
    for (unsigned i = 0; i < resolution->terms->len; i++) {
        if (strcmp(g_array_index(resolution->terms, struct term, i).domain, domain) == 0)
            return true;
    }
    return false;
}

/* A script that starts "python3" may get the one on PATH, whose file has another name. */
static void await_domain(struct resolution *resolution, struct term term, const char *domain)
{
    const char *on_path = domain_on_path(domain);
    const char *nearest = nearest_domain(resolution, domain);

    /* A script's interpreter is sure to load the C library. */
    bool is_certain = program_of(resolution)->is_script && strcmp(domain, "libc") == 0;

    if (!term.excludes && !is_certain && !has_term_in(resolution, glob_escape(domain))) {
        g_autofree char *hint = nearest ? g_strdup_printf("; did you mean '%s'?", nearest) : NULL;

        cli_say(STATUS_OK, "%s is not loaded %s, and is probed if it gets loaded%s", domain,
                resolution->is_running ? "now" : "at the start", hint ?: "");
    }
    add_term(resolution, term, domain);
    if (g_strcmp0(on_path, domain) != 0)
        add_term(resolution, term, on_path);
    resolution->awaits_modules = true;
}

static bool has_match_in_any(const struct term *term, const GPtrArray *modules)
{
    for (unsigned i = 0; i < modules->len; i++) {
        if (has_match(term, modules->pdata[i]))
            return true;
    }
    return false;
}

bool resolve_term(struct resolution *resolution, struct term term)
{
    if (term.domain == NULL && !term.excludes)
        return resolve_in_program(resolution, term);
    if (term.domain == NULL)
        term.domain = "*";

    const char *written = glob_literal(term.domain);

    if (written != NULL) {
        const char *domain = domain_meant(resolution, written);

        if (!is_known(resolution, domain)) {
            await_domain(resolution, term, domain);
            return true;
        }
        term.domain = glob_escape(domain);
    }
    g_array_append_val(resolution->terms, term);
    resolution->awaits_modules |= written == NULL && !term.excludes;

    g_autoptr(GPtrArray) modules = modules_in(resolution, &term);

    if (term.excludes || has_match_in_any(&term, modules))
        return true;
    if (written != NULL)
        return say_absent(&term, modules->pdata, 1);
    return cli_say(true, "nothing matches '%s:%s' %s; what gets loaded later may", term.domain,
                   term.glob, resolution->is_running ? "now" : "at the start");
}

static bool check_exact_in(struct binary *binary, const struct term *term, bool may_stop)
{
    g_autoptr(GArray) found = term_find(term, binary);
    const struct selected *selection = (struct selected *)found->data;
    const char *reason = NULL;
    unsigned refused = 0;
    bool is_ifunc = false;

    for (unsigned i = 0; i < found->len; i++) {
        const char *refusal = refusal_of(binary, selection[i].function);

        refused += refusal != NULL;
        if (refusal != NULL && !is_ifunc)
            reason = refusal;
        is_ifunc |= selection[i].function->is_ifunc;
    }

    /* Beside an IFUNC there may be an old version of the function, which nobody calls. */
    if (refused > 0 && (refused == found->len || is_ifunc))
        return cli_say(!may_stop, "cannot probe %s:%s: %s", binary->domain, term->exact, reason);
    if (refused > 0)
        cli_say(STATUS_OK, "cannot probe %u of the %u functions called %s:%s: %s", refused,
                found->len, binary->domain, term->exact, reason);

    unsigned inlined = facts_count_inlined(binary, selection, found->len);

    if (inlined > 0)
        cli_say(STATUS_OK, "%u inlined %s of %s:%s %s not seen; -fno-inline keeps every call",
                inlined, inlined == 1 ? "copy" : "copies", binary->domain, term->exact,
                inlined == 1 ? "is" : "are");
    return true;
}

bool resolve_check(const struct resolution *resolution, const struct term *term)
{
    g_autoptr(GPtrArray) modules = modules_in(resolution, term);
    bool is_one_domain = glob_literal(term->domain) != NULL;

    for (unsigned i = 0; !term->excludes && i < modules->len; i++) {
        struct binary *binary = modules->pdata[i];

        if (is_one_domain && binary->refusal != NULL)
            return cli_say(false, "cannot probe %s: %s", binary->domain, binary->refusal);
        if (term->exact != NULL && binary->refusal == NULL &&
            !check_exact_in(binary, term, is_one_domain))
            return false;
    }
    return true;
}
