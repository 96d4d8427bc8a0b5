/* The functions and lines of call paths. */
#include "tools/analysis/naming.h"

#include "format/samples.h"

#include <string.h>

/* As V8 writes it: the kind, a mark for the compiler's tier, the function, and where that starts.
 */
#define V8_NAME                                                                   \
    "^(?:JS|LazyCompile|Function|InterpretedFunction|Script|Eval):[*~^+']*(.*?) " \
    "(\\S+?):(\\d+)(?::\\d+)?$"

struct named_module {
    const char *name;
    struct symbols *symbols;
    GHashTable *chains; /* by address */
};

/* A place, and the chain that has only it. */
struct kept_place {
    struct place place;
    const struct place *alone[2];
};

struct naming {
    struct symbol_options options;
    GHashTable *functions;
    GHashTable *places;
    GHashTable *modules;
    GPtrArray *warnings;
};

static unsigned hash_function(const void *data)
{
    const struct function *function = data;

    return g_direct_hash(function->name) * 31 + g_direct_hash(function->module);
}

static gboolean is_same_function(const void *left_data, const void *right_data)
{
    const struct function *left = left_data;
    const struct function *right = right_data;

    return left->name == right->name && left->module == right->module &&
           left->declared_in == right->declared_in && left->kind == right->kind;
}

static unsigned hash_place(const void *data)
{
    const struct place *place = data;

    return place->function->number * 8191 + place->line;
}

static gboolean is_same_place(const void *left_data, const void *right_data)
{
    const struct place *left = left_data;
    const struct place *right = right_data;

    return left->function == right->function && left->file == right->file &&
           left->line == right->line && left->is_inlined == right->is_inlined;
}

static void free_module(void *data)
{
    struct named_module *module = data;

    symbols_close(module->symbols);
    g_hash_table_unref(module->chains);
    g_free(module);
}

struct naming *naming_new(const struct symbol_options *options)
{
    struct naming *naming = g_new(struct naming, 1);

    *naming = (struct naming){
        .options = *options,
        .functions = g_hash_table_new_full(hash_function, is_same_function, g_free, NULL),
        .places = g_hash_table_new_full(hash_place, is_same_place, g_free, NULL),
        .modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_module),
        .warnings = g_ptr_array_new_with_free_func(g_free),
    };
    return naming;
}

void naming_free(struct naming *naming)
{
    g_hash_table_unref(naming->modules);
    g_hash_table_unref(naming->places);
    g_hash_table_unref(naming->functions);
    g_ptr_array_unref(naming->warnings);
    g_free(naming);
}

static const struct function *keep_function(struct naming *naming, struct function function)
{
    function.name = g_intern_string(function.name);
    function.module = g_intern_string(function.module);
    function.declared_in = g_intern_string(function.declared_in);
    function.number = g_hash_table_size(naming->functions);
    if (!g_hash_table_contains(naming->functions, &function))
        g_hash_table_add(naming->functions, g_memdup2(&function, sizeof function));
    return g_hash_table_lookup(naming->functions, &function);
}

static const struct place *const *keep_place(struct naming *naming, enum function_kind kind,
                                             const char *module, const struct source_frame *frame)
{
    const struct place place = {
        .function = keep_function(
            naming, (struct function){frame->name, module, frame->declared_in, kind, 0}),
        .file = g_intern_string(frame->file),
        .plain_name = g_intern_string(frame->plain_name),
        .line = frame->line,
        .is_inlined = frame->is_inlined,
        .is_hidden = kind == FUNCTION_NATIVE && g_str_has_prefix(frame->name, "calltap_") &&
                     !g_str_has_prefix(frame->name, module),
        .number = g_hash_table_size(naming->places),
    };
    struct kept_place *kept = g_hash_table_lookup(naming->places, &place);

    if (kept == NULL) {
        kept = g_new(struct kept_place, 1);
        *kept = (struct kept_place){place, {&kept->place, NULL}};
        g_hash_table_add(naming->places, kept);
    }
    return kept->alone;
}

static const struct place *const *keep_name(struct naming *naming, enum function_kind kind,
                                            const char *module, const char *name)
{
    return keep_place(naming, kind, module, &(struct source_frame){name, "", "", "", 0, false});
}

static struct named_module *module_of(struct naming *naming, const struct module *module)
{
    g_autofree char *key =
        *module->build_id != '\0'
            ? g_strconcat(module->build_id, module->path, NULL)
            : g_strdup_printf("%" G_GUINT64_FORMAT ":%s", module->modified_ns, module->path);
    struct named_module *named = g_hash_table_lookup(naming->modules, key);
    char *warning = NULL;

    if (named != NULL)
        return named;

    g_autofree char *name = g_path_get_basename(module->path);

    named = g_new(struct named_module, 1);
    *named = (struct named_module){g_intern_string(name),
                                   symbols_open(module, &naming->options, &warning),
                                   g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    g_hash_table_insert(naming->modules, g_steal_pointer(&key), named);
    if (warning != NULL)
        g_ptr_array_add(naming->warnings, warning);
    return named;
}

/* Code without a name is shown by where its function starts, so that the function is one row. */
static const struct place **look_up(struct naming *naming, const struct named_module *module,
                                    const struct context *context)
{
    g_autoptr(GArray) frames = symbols_look_up(module->symbols, context->address);
    const struct place **chain = g_new0(const struct place *, MAX(frames->len, 1) + 1);
    char *warning = symbols_take_warning(module->symbols);

    if (warning != NULL)
        g_ptr_array_add(naming->warnings, warning);
    for (unsigned i = 0; i < frames->len; i++)
        chain[i] = *keep_place(naming, FUNCTION_NATIVE, module->name,
                               &g_array_index(frames, struct source_frame, i));
    if (frames->len == 0) {
        g_autofree char *name =
            g_strdup_printf("%s+%#" G_GINT64_MODIFIER "x", module->name, context->function_address);

        chain[0] = *keep_name(naming, FUNCTION_NATIVE, module->name, name);
    }
    return chain;
}

/* One function of V8's has several names, one for each tier. */
static const struct place *const *keep_logical(struct naming *naming, const struct context *context)
{
    static GRegex *v8_name;
    const struct logical_name *logical = context->logical;
    struct source_frame frame = {logical->function, logical->function, logical->file,
                                 logical->file,     context->line,     false};
    g_auto(GStrv) parts = NULL;

    v8_name = v8_name ?: g_regex_new(V8_NAME, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    if (strcmp(logical->language, CT_JIT_LANGUAGE) == 0)
        parts = g_regex_split(v8_name, logical->function, 0);
    if (parts != NULL && g_strv_length(parts) > 3) {
        frame.line = g_ascii_strtoull(parts[3], NULL, 10);
        frame.declared_in = frame.file = parts[2];
        if (*parts[1] == '\0') {
            g_free(parts[1]);
            parts[1] = g_strdup_printf("(anonymous, line %u)", frame.line);
        }
        frame.name = frame.plain_name = parts[1];
    }
    return keep_place(naming, FUNCTION_LOGICAL, logical->language, &frame);
}

const struct place *const *naming_places(struct naming *naming, const struct context *context)
{
    const struct site *site = context->site;

    if (site != NULL)
        return keep_place(
            naming, FUNCTION_SITE, site->domain,
            &(struct source_frame){site->name, "", "", site->file, site->line, false});
    if (context->is_cut || context->is_pathless)
        return keep_name(naming, FUNCTION_CUT, "",
                         context->is_cut ? "[cut stack]" : "[path not recorded]");
    if (context->is_elsewhere)
        return keep_name(naming, FUNCTION_CUT, "", "[waiting elsewhere]");
    if (context->logical != NULL)
        return keep_logical(naming, context);
    if (context->module == NULL)
        return keep_name(naming, FUNCTION_NATIVE, "", "[unknown code]");

    if (g_str_has_prefix(context->module->path, "linux-vdso"))
        return keep_name(naming, FUNCTION_NATIVE, "", "[vdso]");

    struct named_module *module = module_of(naming, context->module);
    const struct place **chain = g_hash_table_lookup(module->chains, (void *)context->address);

    if (chain == NULL) {
        chain = look_up(naming, module, context);
        g_hash_table_insert(module->chains, (void *)context->address, chain);
    }
    return chain;
}

const struct place *naming_placeholder(struct naming *naming, const char *name)
{
    return *keep_name(naming, FUNCTION_CUT, "", name);
}

struct data_symbol naming_data(struct naming *naming, const struct module *module, uint64_t address)
{
    return symbols_look_up_data(module_of(naming, module)->symbols, address);
}

const GPtrArray *naming_warnings(const struct naming *naming)
{
    return naming->warnings;
}

bool place_is_in_cxx_library(const struct place *place)
{
    const char *headers = strstr(place->file, "/include/");

    return headers != NULL && strstr(headers, "/c++/") != NULL;
}

const char *function_kind_name(const struct function *function)
{
    static const char *const names[] = {"native", "site", "cut"};

    return function->kind == FUNCTION_LOGICAL ? function->module : names[function->kind];
}

char *function_name(const struct function *function)
{
    if (function->kind == FUNCTION_SITE)
        return g_strconcat(function->module, ":", function->name, NULL);
    return g_strdup(function->name);
}

char *function_label(const struct function *function)
{
    g_autofree char *name = function_name(function);

    return g_strdup_printf(function->kind == FUNCTION_SITE ? "[%s]" : "%s", name);
}
