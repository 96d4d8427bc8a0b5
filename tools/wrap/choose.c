/* Deciding which functions to wrap, under which symbols, and how to forward variadic ones. */
#include "tools/wrap/model.h"

#include <string.h>

enum {
    MAX_PARAMETERS = 20,
};

static const struct {
    const char *filter;
    const char *reason;
} never_wrapped[] = {
    {"dlopen,dlmopen,dlsym,dlvsym,dlerror,mcount,_mcount,__fentry__", "it depends on who calls it"},
    {"vfork,__vfork,clone,__clone,*setjmp,getcontext,swapcontext,setcontext,*longjmp,*longjmp_chk",
     "it does not return exactly once"},
    {"__errno_location,__tls_get_addr,_dl_*,dl_iterate_phdr,getauxval,_Exit",
     "the wrapper itself needs it"},
};

static bool matches(const char *filter, const struct function *function)
{
    return calltap_filter_match(filter, "", function->name) > 0;
}

static bool is_exported(const struct job *job, const struct function *function)
{
    return !function->is_static && g_hash_table_contains(job->library.symbols, function->name);
}

void choose_candidates(struct job *job)
{
    g_autoptr(GHashTable) own_files = g_hash_table_new(g_str_hash, g_str_equal);

    for (unsigned i = 0; i < job->functions->len; i++) {
        const struct function *function = job->functions->pdata[i];

        if (is_exported(job, function) ||
            (function->is_static && is_beside_headers(job, function->file)))
            g_hash_table_add(own_files, function->file);
    }
    for (unsigned i = 0; i < job->functions->len; i++) {
        struct function *function = job->functions->pdata[i];

        for (size_t j = 0; j < G_N_ELEMENTS(never_wrapped); j++) {
            if (matches(never_wrapped[j].filter, function))
                function->left_alone = never_wrapped[j].reason;
        }
        if (job->exclude != NULL && matches(job->exclude, function))
            function->left_alone = "the recipe excludes it";
        if (!is_exported(job, function))
            function->left_alone = "the library does not export it";
        if (function->is_static ||
            (function->is_inline && (job->is_optional || !is_exported(job, function))))
            function->left_alone = "it is inline, so its callers have their own copies";

        /* Such as those of the system's headers, which the library's include. */
        function->is_unlisted =
            !matches(job->only, function) || !g_hash_table_contains(own_files, function->file);
        if (function->is_unlisted)
            function->left_alone = "it is not asked for";
        function->may_not_return |= matches("exec[lv]*,fexecve", function);
    }
}

bool forward_through_twin(struct job *job, struct function *function, const char *twin_name)
{
    const struct function *twin = g_hash_table_lookup(job->functions_by_name, twin_name);
    unsigned count = function->parameters->len;

    if (twin == NULL || !g_hash_table_contains(job->library.symbols, twin_name) ||
        twin->is_variadic || twin->parameters->len != count + 1 ||
        !parameter_at(twin, count)->is_va_list ||
        strcmp(twin->result.canonical, function->result.canonical) != 0)
        return false;
    for (unsigned i = 0; i < count; i++) {
        if (strcmp(parameter_at(twin, i)->canonical, parameter_at(function, i)->canonical) != 0)
            return false;
    }
    g_array_append_vals(function->parameters, parameter_at(twin, count), 1);
    name_parameter(job, function, count, "rest");
    function->twin = twin->name;
    return true;
}

/* By convention the twin's name has one more v. */
static bool find_twin(struct job *job, struct function *function)
{
    for (size_t at = 0; at <= strlen(function->name); at++) {
        g_autofree char *name =
            g_strdup_printf("%.*sv%s", (int)at, function->name, function->name + at);

        if (forward_through_twin(job, function, name))
            return true;
    }
    return false;
}

/* Each version apart, so that one which a later build of the library adds passes the wrapper by. */
bool add_symbols(const struct job *job, struct function *function, const char *name, int extra_at)
{
    const GArray *versions = g_hash_table_lookup(job->library.symbols, name);

    for (unsigned i = 0; i < function->symbols->len; i++) {
        if (strcmp(g_array_index(function->symbols, struct symbol, i).name, name) == 0)
            return true;
    }
    for (unsigned i = 0; versions != NULL && i < versions->len; i++) {
        struct symbol symbol = g_array_index(versions, struct symbol, i);

        symbol.extra_at = extra_at;
        if (symbol.version != NULL || symbol.is_default)
            g_array_append_val(function->symbols, symbol);
    }
    return versions != NULL;
}

/* glibc has a symbol for each C standard that changed a function, such as __isoc23_strtol. */
const char *without_standard_prefix(const char *symbol)
{
    bool has_prefix = g_regex_match_simple("^__isoc\\d\\d_", symbol, G_REGEX_RAW, 0);

    return has_prefix ? symbol + strlen("__isoc99_") : symbol;
}

/* A variadic one needs the twin of the same standard. */
static struct function *find_standard_primary(const struct job *job, const char *name)
{
    const char *bare = without_standard_prefix(name);
    struct function *primary = g_hash_table_lookup(job->functions_by_name, bare);

    if (bare == name || primary == NULL || primary->left_alone != NULL)
        return NULL;

    g_autofree char *twin =
        g_strdup_printf("%.*s%s", (int)(bare - name), name, primary->twin ?: bare);

    return g_hash_table_contains(job->library.symbols, twin) ? primary : NULL;
}

static uint64_t address_of(const struct job *job, const char *name)
{
    const GArray *versions = g_hash_table_lookup(job->library.symbols, name);

    for (unsigned i = 0; i < versions->len; i++) {
        if (g_array_index(versions, struct symbol, i).is_default)
            return g_array_index(versions, struct symbol, i).address;
    }
    return 0;
}

/*
 * open64 and __open are open, and PMPI_Send is MPI_Send. A linker may also fold unrelated functions
 * with the same code, so one address is not enough.
 */
static struct function *find_primary(const struct job *job, const char *name)
{
    g_autofree char *bare = g_strdup(name + strspn(name, "_"));
    const char *candidates[] = {bare, bare + (*bare == 'P')};

    if (g_str_has_suffix(bare, "64"))
        bare[strlen(bare) - strlen("64")] = '\0';
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
        struct function *primary = g_hash_table_lookup(job->functions_by_name, candidates[i]);

        if (primary != NULL && primary->left_alone == NULL && strcmp(primary->name, name) != 0 &&
            address_of(job, name) != 0 && address_of(job, name) == address_of(job, primary->name))
            return primary;
    }
    return NULL;
}

static void group_aliases(struct job *job)
{
    g_autoptr(GList) names =
        g_list_sort(g_hash_table_get_keys(job->library.symbols), (GCompareFunc)strcmp);

    for (const GList *name = names; name != NULL; name = name->next) {
        struct function *primary =
            find_standard_primary(job, name->data) ?: find_primary(job, name->data);
        struct function *alias = g_hash_table_lookup(job->functions_by_name, name->data);

        if (primary == NULL)
            continue;
        add_symbols(job, primary, name->data, -1);
        if (alias != NULL) {
            alias->left_alone = "it is an alias";
            alias->is_unlisted = true;
        }
    }
}

static bool has_alias(const struct job *job, const char *name)
{
    uint64_t address = address_of(job, name);
    GHashTableIter each;
    void *other;

    g_hash_table_iter_init(&each, job->library.symbols);
    while (address != 0 && g_hash_table_iter_next(&each, &other, NULL)) {
        if (address_of(job, other) == address && strcmp(other, name) != 0)
            return true;
    }
    return false;
}

/* Why giving the function's body another symbol would fail, or change what the library does. */
static const char *find_renaming_obstacle(const struct job *job, const struct function *function)
{
    const GArray *versions = g_hash_table_lookup(job->library.symbols, function->name);
    const struct symbol *symbol = &g_array_index(versions, struct symbol, 0);

    if (strcmp(function->name, function->c_name) != 0)
        return "its declaration gives it another symbol";
    if (versions->len > 1 || !symbol->is_default)
        return "it has older symbol versions";
    if (symbol->is_weak)
        return "it is weak, so that a program can replace it";
    if (has_alias(job, function->name))
        return "it has an alias";
    if (function->prototype == NULL)
        return "it takes a transparent union or an array of variable arrays";
    if (g_hash_table_contains(job->library.pointed_at, function->name) &&
        !function->is_never_compared)
        return "the library takes its address, which would no longer equal its users'; if it never "
               "compares the two, a recipe can say 'compared = false'";
    return NULL;
}

bool choose_functions(struct job *job, GError **error)
{
    bool has_any = false;

    for (unsigned i = 0; i < job->functions->len; i++) {
        struct function *function = job->functions->pdata[i];

        if (function->left_alone == NULL && function->is_variadic && job->is_compiled_in)
            function->left_alone = "it is variadic";
        if (function->left_alone == NULL && job->is_optional)
            function->left_alone = find_renaming_obstacle(job, function);
        if (function->left_alone == NULL && function->is_variadic &&
            function->parameters->len == function->fixed_count && !find_twin(job, function))
            function->left_alone =
                "it is variadic and has no va_list twin; a recipe can say how to forward it";
        if (function->left_alone == NULL && function->parameters->len > MAX_PARAMETERS)
            function->left_alone = "it has more than 20 parameters";
        if (function->left_alone == NULL)
            has_any |= add_symbols(job, function, function->name, -1);
    }
    if (!job->is_optional)
        group_aliases(job);
    if (!has_any && job->library_name == NULL)
        g_set_error(error, WRAP_ERROR, 0,
                    "%s declares no function that can be wrapped; one of the system's headers "
                    "needs --library",
                    job->library.soname);
    else if (!has_any)
        g_set_error(error, WRAP_ERROR, 0,
                    "the headers and %s have no function in common that can be wrapped%s",
                    job->library.soname,
                    job->only != NULL || job->exclude != NULL
                        ? ", given the recipe's only and exclude"
                        : "");
    return has_any;
}
