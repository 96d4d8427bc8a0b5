/* Writing the source of a wrapper. */
#include "tools/wrap/emit.h"
#include "base/details.h"

#include <string.h>

static bool is_void(const struct function *function)
{
    return strcmp(function->result.canonical, "void") == 0;
}

char *list_name(const struct job *job)
{
    return g_strconcat(g_ascii_strup(job->domain, -1), "_TRACED_API", NULL);
}

void emit_list(GString *text, const struct job *job)
{
    g_string_append_printf(text, "#define %s(FN, VOID_FN)", list_name(job));
    for_each_wrapped(function, job)
    {
        if (is_void(function))
            g_string_append_printf(text, " \\\n    VOID_FN(%s", function->name);
        else
            g_string_append_printf(text, " \\\n    FN(%s, %s", function->result.type,
                                   function->name);
        for (unsigned i = 0; i < function->parameters->len; i++)
            g_string_append_printf(text, ", (%s, %s)", parameter_at(function, i)->type,
                                   parameter_at(function, i)->name);
        g_string_append_c(text, ')');
    }
    g_string_append(text, "\n\n");
}

void emit_types(GString *text, const struct job *job)
{
    g_string_append_printf(text,
                           "#pragma GCC diagnostic push\n" QUIET_PRAGMAS
                           "CALLTAP_DECLARE_API_TYPES(%s, %s)\n#pragma GCC diagnostic pop\n",
                           job->domain, list_name(job));
}

char *emit_header(const struct job *job)
{
    GString *text = g_string_new(BANNER);
    char *guard = g_strconcat(g_ascii_strup(job->domain, -1), "_TRACE_H", NULL);

    g_string_append_printf(text, "#ifndef %s\n#define %s\n\n%s\n#include <calltap/api.h>\n\n",
                           guard, guard, include_lines(job));
    emit_list(text, job);
    emit_types(text, job);
    g_string_append(text, "\n#endif\n");
    return g_string_free(text, FALSE);
}

/* The parameters from @first up to @end, each after a comma, as declarations or as names. */
static char *join(const struct function *function, unsigned first, unsigned end, bool with_types)
{
    GString *text = g_string_new(NULL);

    for (unsigned i = first; i < end; i++) {
        if (with_types)
            g_string_append_printf(text, ", __typeof__(%s) %s", parameter_at(function, i)->type,
                                   parameter_at(function, i)->name);
        else
            g_string_append_printf(text, ", %s", parameter_at(function, i)->name);
    }
    return g_string_free(text, FALSE);
}

static const char *without_comma(const char *list, const char *if_empty)
{
    return *list != '\0' ? list + strlen(", ") : if_empty;
}

/* Many parameters share one, which may be long. Return what stands for it. */
static const char *emit_details(GString *text, const struct parameter *parameter)
{
    static GHashTable *names;
    char *details = g_strdup_printf("%.*s%s", parameter->counts_bytes, (char[]){CT_COUNTS_BYTES},
                                    parameter->hints.details ?: "");

    if (*details == '\0')
        return "NULL";
    names = names ?: g_hash_table_new(g_str_hash, g_str_equal);
    if (!g_hash_table_contains(names, details)) {
        char *name = g_strdup_printf("calltap_details_%u", g_hash_table_size(names));

        g_string_append_printf(text, "static const char %s[] = \"%s\";\n", name, details);
        g_hash_table_insert(names, details, name);
    }
    return g_strdup_printf("CALLTAP_IF_AS_READ_(%s)", (char *)g_hash_table_lookup(names, details));
}

static void emit_note(GString *text, const struct parameter *parameter, const char *details)
{
    const struct calltap_hints *hints = &parameter->hints;
    char *shape = g_strdup_printf(
        hints->shape == CALLTAP_SHAPE_OUTPUT ? "CALLTAP_IF_AS_READ_(%d)" : "%d", hints->shape);

    g_string_append_printf(
        text, "    CALLTAP_NOTE_(%d, %s, %s, %u, %d, %u, %d, %d, %" G_GINT64_FORMAT ", %s),\n",
        parameter->shown_as,
        hints->enumerators != NULL ? g_strdup_printf("\"%s\"", hints->enumerators) : "NULL", shape,
        hints->length_index, hints->output_type, hints->output_size, hints->failure,
        hints->sets_errno, hints->failure_value, details);
}

/* The parameters that are not dots, with the extra one of a fortified twin unless @at is -1. */
static const char *join_with_extra(const struct function *function, int at, const char *extra,
                                   bool with_types)
{
    unsigned split = at >= 0 ? (unsigned)at : function->fixed_count;

    return without_comma(g_strconcat(join(function, 0, split, with_types), at >= 0 ? extra : "",
                                     join(function, split, function->fixed_count, with_types),
                                     with_types && function->is_variadic ? ", ..." : "", NULL),
                         with_types ? "void" : "");
}

/* A bit for each place where a twin has its extra parameter. */
static uint32_t extra_places(const struct function *function)
{
    uint32_t places = 0;

    for (unsigned i = 0; i < function->symbols->len; i++) {
        int at = g_array_index(function->symbols, struct symbol, i).extra_at;

        if (at >= 0)
            places |= 1U << at;
    }
    return places;
}

/* Each twin goes to itself, so its checks are the library's own. */
static char *calls_of_twins(const struct function *function)
{
    GString *text = g_string_new(NULL);

    if (extra_places(function) != 0)
        g_string_append(text, "    const struct calltap_twin_ *calltap_twin = calltap_real;\n"
                              "    calltap_real = calltap_twin->address;\n");
    for (int at = 0; at <= (int)function->fixed_count; at++) {
        if (extra_places(function) & 1U << at)
            g_string_append_printf(text,
                                   "    if (calltap_twin->extra_at == %d)\n"
                                   "        return ((__typeof__(%s) (*)(%s))calltap_real)(%s);\n",
                                   at, function->result.type,
                                   join_with_extra(function, at, ", size_t", true),
                                   join_with_extra(function, at, ", calltap_twin->extra", false));
    }
    return g_string_free(text, FALSE);
}

/* Functions with the same hints share one array, which is much of a layer's size. */
static void emit_notes(GString *text, const char *name, const char *notes)
{
    static GHashTable *owners;

    owners = owners ?: g_hash_table_new(g_str_hash, g_str_equal);

    const char *owner = g_hash_table_lookup(owners, notes);

    if (owner != NULL) {
        g_string_append_printf(text, "#define calltap_notes_%s calltap_notes_%s\n", name, owner);
        return;
    }
    g_hash_table_insert(owners, g_strdup(notes), (char *)name);
    g_string_append_printf(
        text, "static const struct calltap_abi_note calltap_notes_%s[] = {\n%s};\n", name, notes);
}

void emit_layout_check(GString *text, const struct job *job)
{
    g_string_append_printf(text,
                           "\n/* Under other flags than $CC had, such as -fshort-enums, no fields "
                           "or outputs are shown. */\n"
                           "enum calltap_any_enum { calltap_any_value };\n"
                           "struct calltap_any_struct { void *member; };\n"
                           "#define CALLTAP_IF_AS_READ_(value) \\\n"
                           "    (sizeof(enum calltap_any_enum) == %u && __alignof__(struct "
                           "calltap_any_struct) == %u ? value : 0)\n",
                           job->enum_size, MIN(job->most_alignment, (unsigned)sizeof(void *)));
}

void emit_description(GString *text, const struct function *function)
{
    const char *name = function->name;
    unsigned count = function->parameters->len;
    g_autoptr(GString) notes = g_string_new(NULL);

    g_string_append_printf(text, "\nenum { calltap_kind_%s = %s, calltap_line_%s = %u };\n", name,
                           function->may_not_return ? "CALLTAP_KIND_NORETURN"
                                                    : "CALLTAP_KIND_FUNCTION",
                           name, function->line);
    g_string_append_printf(text, "#define calltap_file_%s \"%s\"\n", name,
                           g_strescape(function->file, NULL));
    for (unsigned i = 0; i <= count; i++) {
        const struct parameter *parameter =
            i < count ? parameter_at(function, i) : &function->result;

        emit_note(notes, parameter, emit_details(text, parameter));
    }
    emit_notes(text, name, notes->str);
}

static void emit_impl(GString *text, const struct function *function)
{
    const char *name = function->name;
    unsigned count = function->parameters->len;
    bool keeps_dots = function->is_variadic && function->twin == NULL;
    char *real_parameters = join(function, 0, keeps_dots ? function->fixed_count : count, true);

    emit_description(text, function);
    g_string_append_printf(text,
                           "CALLTAP_INLINE_ __typeof__(%s) %s_impl(void *calltap_real%s)\n{\n"
                           "%s%s    return ((__typeof__(%s) (*)(%s%s))calltap_real)(%s);\n}\n",
                           function->result.type, name, join(function, 0, count, true),
                           strcmp(name, "_exit") == 0 ? "    calltap_abi_exiting();\n" : "",
                           calls_of_twins(function), function->result.type,
                           without_comma(real_parameters, "void"), keeps_dots ? ", ..." : "",
                           without_comma(join(function, 0, count, false), ""));
}

struct wrapper {
    const struct job *job;
    bool has_allocator;
    GString *entries;
    GString *reals;
    unsigned count;
};

/* An expression for the library's own function. */
static char *add_real(struct wrapper *wrapper, const char *name, const char *version)
{
    g_string_append_printf(wrapper->reals, "    {\"%s\", %s, NULL},\n", name,
                           version != NULL ? g_strdup_printf("\"%s\"", version) : "NULL");
    return g_strdup_printf("calltap_real_of_(&calltap_reals[%u])", wrapper->count++);
}

static void emit_variadic_reads(GString *text, const struct function *function)
{
    const char *list = function->twin != NULL ? parameter_at(function, function->fixed_count)->name
                                              : "calltap_list";

    g_string_append_printf(text, "    va_list %s;\n    va_start(%s, %s);\n", list, list,
                           parameter_at(function, function->fixed_count - 1)->name);
    for (unsigned i = function->fixed_count;
         function->twin == NULL && i < function->parameters->len; i++) {
        const struct parameter *parameter = parameter_at(function, i);

        g_string_append_printf(text, "    %s %s = (%s) ? va_arg(%s, %s) : 0;\n", parameter->type,
                               parameter->name, function->condition ?: "1", list, parameter->type);
    }
}

/* A variadic symbol goes to the twin of its C standard, in its version if the twin has that. */
static char *add_target(struct wrapper *wrapper, const struct function *function,
                        const struct symbol *symbol)
{
    if (function->twin == NULL)
        return add_real(wrapper, symbol->name, symbol->version);

    int prefix_length = (int)(without_standard_prefix(symbol->name) - symbol->name);
    char *name = g_strdup_printf("%.*s%s", prefix_length, symbol->name,
                                 without_standard_prefix(function->twin));
    const GArray *versions = g_hash_table_lookup(wrapper->job->library.symbols, name);
    const char *version = NULL;

    for (unsigned i = 0; versions != NULL && i < versions->len; i++) {
        const struct symbol *twin = &g_array_index(versions, struct symbol, i);

        if (!symbol->is_default && g_strcmp0(twin->version, symbol->version) == 0)
            return add_real(wrapper, name, twin->version);
        if (twin->is_default)
            version = twin->version;
    }
    return add_real(wrapper, name, version);
}

/* Its C name is its own, so no macro, attribute or inline body of the library's header applies. */
static void emit_entry_head(struct wrapper *wrapper, const struct function *function,
                            const struct symbol *symbol)
{
    GString *text = wrapper->entries;
    char *own_name = g_strdup_printf("calltap_symbol_%u", wrapper->count);
    char *head = g_strdup_printf(
        "__typeof__(%s) %s(%s)", function->result.type, own_name,
        join_with_extra(function, symbol->extra_at, ", size_t calltap_extra", true));

    g_string_append_printf(text, "\n__attribute__((visibility(\"default\"))) %s", head);
    if (symbol->version == NULL)
        g_string_append_printf(text, " __asm__(\"%s\");\n", symbol->name);
    else
        g_string_append_printf(text, ";\n__asm__(\".symver %s, %s%s%s, remove\");\n", own_name,
                               symbol->name, symbol->is_default ? "@@" : "@", symbol->version);
    g_string_append_printf(text, "%s\n{\n", head);
}

static void emit_entry(struct wrapper *wrapper, const struct function *function,
                       const struct symbol *symbol)
{
    GString *text = wrapper->entries;
    char *arguments = join(function, 0, function->parameters->len, false);

    emit_entry_head(wrapper, function, symbol);
    if (function->is_variadic)
        emit_variadic_reads(text, function);
    g_string_append_printf(text, "    void *calltap_real = %s;\n",
                           add_target(wrapper, function, symbol));
    if (extra_places(function) != 0)
        g_string_append_printf(text,
                               "    struct calltap_twin_ calltap_twin = {calltap_real, %d, %s};\n"
                               "    calltap_real = &calltap_twin;\n",
                               symbol->extra_at, symbol->extra_at >= 0 ? "calltap_extra" : "0");
    if (wrapper->has_allocator && !function->is_variadic)
        g_string_append_printf(
            text, "    if (CALLTAP_STEPS_ASIDE_())\n        return %s_impl(calltap_real%s);\n",
            function->name, arguments);
    g_string_append(text, "    ");
    if (!is_void(function))
        g_string_append_printf(text, "__typeof__(%s) calltap_result = ", function->result.type);
    g_string_append_printf(text,
                           "CALLTAP_WANTS_(calltap_gate_%s)\n        ? "
                           "calltap_traced_%s(calltap_real%s) : %s_impl(calltap_real%s);\n",
                           function->name, function->name, arguments, function->name, arguments);
    if (function->is_variadic)
        g_string_append_printf(text, "    va_end(%s);\n",
                               function->twin != NULL
                                   ? parameter_at(function, function->fixed_count)->name
                                   : "calltap_list");
    g_string_append_printf(text, "    CALLTAP_NO_TAIL_CALL_();\n%s}\n",
                           is_void(function) ? "" : "    return calltap_result;\n");
}

char *emit_wrapper(const struct job *job)
{
    const struct function *allocate = g_hash_table_lookup(job->functions_by_name, "malloc");
    struct wrapper wrapper = {
        .job = job,
        .has_allocator = allocate != NULL && allocate->left_alone == NULL,
        .entries = g_string_new(NULL),
        .reals = g_string_new(NULL),
    };
    GString *text = g_string_new(BANNER);

    g_string_append_printf(
        text, "#include \"%s_trace.h\"\n\n#include <calltap/detail/wrapper.h>\n\n" QUIET_PRAGMAS,
        job->domain);
    emit_layout_check(text, job);
    for_each_wrapped(function, job)
    {
        emit_impl(text, function);
        for (unsigned i = 0; i < function->symbols->len; i++)
            emit_entry(&wrapper, function, &g_array_index(function->symbols, struct symbol, i));
    }
    g_string_append_printf(text,
                           "\nCALLTAP_DEFINE_WRAPPED_API(%s, %s)\n\nstatic struct calltap_real_ "
                           "calltap_reals[] = {\n%s};\n\n",
                           job->domain, list_name(job), wrapper.reals->str);
    g_string_append_printf(text,
                           "static struct calltap_library_ calltap_library = {\n    .soname = "
                           "\"%s\",\n    .traces_nested = %d,\n    .can_step_aside = %d,\n"
                           "    .reals = calltap_reals,\n    .real_count = %u,\n};\n%s",
                           g_strescape(job->library.soname, NULL), job->traces_nested,
                           wrapper.has_allocator, wrapper.count, wrapper.entries->str);
    g_string_append_printf(
        text,
        "\n__attribute__((visibility(\"default\"))) const struct calltap_wrapper_entry_\n"
        "    calltap_wrapper_entry = {calltap_reals, %u, %d};\n",
        wrapper.count, job->traces_nested);
    return g_string_free(text, FALSE);
}

char *emit_version_script(const struct job *job)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GString *text = g_string_new(BANNER);

    /* A program that asks for no version gets the first one, which must be as in the library. */
    const char *first = job->library.oldest_version ?: "CALLTAP_WRAPPER";

    g_hash_table_add(seen, (char *)first);
    g_string_append_printf(text, "%s {};\n", first);
    for_each_wrapped(function, job)
    {
        for (unsigned i = 0; i < function->symbols->len; i++) {
            const char *version = g_array_index(function->symbols, struct symbol, i).version;

            if (version != NULL && g_hash_table_add(seen, (char *)version))
                g_string_append_printf(text, "%s {};\n", version);
        }
    }
    return g_string_free(text, FALSE);
}
