/*
 * Writing a layer that is compiled into its library: the output of --source-only.
 *
 * With --optional the library's sources stay untouched. DOMAIN_rename.h gives each function's body
 * another symbol by a pragma, which unlike a macro leaves __func__, debug data and the header's own
 * macros alone. The library's calls to itself thus go straight to the bodies, and whatever reaches
 * an entry comes from a user.
 *
 * DOMAIN_trace.c defines the entries, under the public symbols. It may be compiled with those
 * pragmas too, so an entry needs a C name of its own. The library's header is read with a macro
 * that puts that name in, so that the entry gets the header's export macro and attributes.
 */
#include "tools/wrap/emit.h"

#include <string.h>

extern const char embedded_headers[];

static void emit_descriptions(GString *text, const struct job *job)
{
    emit_layout_check(text, job);
    for_each_wrapped(function, job)
    {
        struct function shown = *function;

        shown.file = portable_file_name(job, function->file);
        shown.may_not_return &= job->is_optional;
        emit_description(text, &shown);
    }
}

/* For the maintainer, and so that --check sees a function that the library does not have yet. */
static void emit_left_alone(GString *text, const struct job *job)
{
    bool is_first = true;

    for (unsigned i = 0; i < job->functions->len; i++) {
        const struct function *function = job->functions->pdata[i];

        if (function->left_alone == NULL || function->is_unlisted)
            continue;
        g_string_append_printf(text, "%s * %s: %s\n", is_first ? "/*\n * Not traced:\n" : "",
                               function->name, function->left_alone);
        is_first = false;
    }
    g_string_append(text, is_first ? "" : " */\n");
}

const char *find_taken_tag(const struct job *job)
{
    char *tag = g_strconcat(job->domain, "_callbacks", NULL);

    if (g_hash_table_contains(job->tags, tag))
        return tag;
    for_each_wrapped(function, job)
    {
        tag = g_strconcat(function->name, "_params", NULL);
        if (g_hash_table_contains(job->tags, tag))
            return tag;
    }
    return NULL;
}

/* They are for tracers. The layer itself does without them, whatever names its library has. */
static void emit_optional_types(GString *text, const struct job *job, const char *prefix)
{
    const char *taken = find_taken_tag(job);

    g_string_append_printf(text, "#ifndef %s_TRACE_C\n", prefix);
    if (taken != NULL)
        g_string_append_printf(text, "#error \"" NO_TYPED_CALLBACKS "\"\n", taken);
    else
        emit_types(text, job);
    g_string_append(text, "#endif\n");
}

char *emit_layer_header(const struct job *job)
{
    GString *text = g_string_new(BANNER);
    char *prefix = g_ascii_strup(job->domain, -1);

    g_string_append_printf(text, "#ifndef %s_TRACE_H\n#define %s_TRACE_H\n\n", prefix, prefix);
    if (job->is_optional)
        g_string_append_printf(text,
                               "#ifndef %s_TRACE_C\n%s#endif\n\n"
                               "#if __INCLUDE_LEVEL__\n#pragma GCC system_header\n#endif\n\n",
                               prefix, portable_include_lines(job));
    else
        g_string_append_printf(text, "%s\n#include <calltap/api.h>\n\n",
                               portable_include_lines(job));
    emit_left_alone(text, job);
    emit_list(text, job);
    if (job->is_optional)
        g_string_append_printf(
            text,
            "/* A tracer gets calltap's own headers. The layer has this copy of them. */\n"
            "#if !defined(%s_TRACE_C) && __has_include(<calltap/api.h>)\n"
            "#include <calltap/api.h>\n#else\n" COPY_BEGINS "%s" COPY_ENDS "#endif\n\n",
            prefix, embedded_headers);
    if (job->is_optional)
        emit_optional_types(text, job, prefix);
    else
        emit_types(text, job);
    g_string_append(text, "\n#endif\n");
    return g_string_free(text, FALSE);
}

static char *emit_linked_definitions(const struct job *job)
{
    GString *text = g_string_new(BANNER);

    g_string_append_printf(
        text,
        "/* Compile this into the library, and rename each listed function's body to NAME_impl. "
        "*/\n#include \"%s_trace.h\"\n\n#include <calltap/detail/generated.h>\n\n" QUIET_PRAGMAS
        "#pragma GCC diagnostic ignored \"-Wpragmas\"\n"
        "#pragma GCC diagnostic ignored \"-Wunknown-warning-option\"\n"
        "#pragma GCC diagnostic ignored \"-Warray-parameter\"\n\n#ifndef CALLTAP_DISABLE",
        job->domain);
    emit_descriptions(text, job);
    g_string_append_printf(text, "#endif\n\nCALLTAP_DEFINE_NOTED_API_(%s, %s)\n", job->domain,
                           list_name(job));
    return g_string_free(text, FALSE);
}

/* A macro of its name would clash with the header's, or rename a struct or a member too. */
static bool shares_name(const struct job *job, const struct function *function)
{
    return g_hash_table_contains(job->other_names, function->name);
}

/* With clang, an entry that the header has not declared would build, but lack its export macro. */
static void emit_declaration_checks(GString *text, const struct job *job)
{
    g_string_append(
        text,
        "/*\n"
        " * Undeclared entries: this file must be the first to read the header, so keep it out of\n"
        " * unity builds and precompiled headers. If the header needs macros from a config.h, as "
        "the\n"
        " * other sources include it, compile this file with -include config.h.\n"
        " */\n");
    for_each_wrapped(function, job)
    {
        if (!shares_name(job, function))
            g_string_append_printf(text,
                                   "typedef __typeof__(%s_calltap_entry) calltap_type_%s; "
                                   "/* Undeclared? See the note above. */\n",
                                   function->name, function->name);
    }
}

static void emit_declarations(GString *text, const struct job *job)
{
    g_string_append(text, "\n/* The header declares each entry, with its own export macro. */\n");
    for_each_wrapped(function, job)
    {
        const char *name = function->name;

        g_string_append_printf(text, "#pragma redefine_extname %s_calltap_entry %s\n", name, name);
        if (!shares_name(job, function))
            g_string_append_printf(text, "#define %s %s_calltap_entry\n", name, name);
    }
    g_string_append_printf(text, "\n%s\n#pragma GCC system_header\n\n",
                           portable_include_lines(job));
    emit_declaration_checks(text, job);
    for_each_wrapped(function, job)
    {
        const char *name = function->name;

        if (shares_name(job, function))
            g_string_append_printf(
                text, "__attribute__((visibility(\"default\"))) __typeof__(%s) %s_calltap_entry;\n",
                name, name);
        else
            g_string_append_printf(text, "#undef %s\n", name);
    }
}

char *emit_layer_definitions(const struct job *job)
{
    if (!job->is_optional)
        return emit_linked_definitions(job);

    GString *text = g_string_new(BANNER);
    char *prefix = g_ascii_strup(job->domain, -1);

    g_string_append_printf(
        text,
        "/* Add this file to the library, and compile its others with -include %s_rename.h. */\n"
        "#include \"%s_rename.h\"\n\n"
        "#if !%s_HAS_LAYER\n\ntypedef int %s_has_no_layer;\n\n"
        "#elif !defined(%s_TRACE_C)\n\n"
        "/* Only an included file can ask to be spared the project's warnings. */\n"
        "#define %s_TRACE_C\n#include \"%s_trace.c\"\n\n#else\n",
        job->domain, job->domain, prefix, job->domain, prefix, prefix, job->domain);
    emit_declarations(text, job);
    g_string_append_printf(text, "\n#include \"%s_trace.h\"\n", job->domain);
    emit_descriptions(text, job);
    g_string_append_printf(text, "\nCALLTAP_DEFINE_LAYER_(%s, %s)\n\n#endif\n", job->domain,
                           list_name(job));
    return g_string_free(text, FALSE);
}

char *emit_renames(const struct job *job)
{
    GString *text = g_string_new(BANNER);
    char *prefix = g_ascii_strup(job->domain, -1);

    g_string_append_printf(
        text,
        "/* For -include in the library's own sources, and in no others. */\n"
        "#ifndef %s_HAS_LAYER\n\n"
        "#if defined(__GNUC__) && defined(__linux__) && defined(__LP64__) && \\\n"
        "    (defined(__x86_64__) || defined(__aarch64__)) && \\\n"
        "    !defined(__ASSEMBLER__) && !defined(CALLTAP_DISABLE)\n#define %s_HAS_LAYER 1\n\n",
        prefix, prefix);
    for_each_wrapped(function, job)
    {
        g_string_append_printf(text, "#pragma redefine_extname %s %s_calltap_body\n",
                               function->name, function->name);
    }
    g_string_append_printf(text, "\n#else\n#define %s_HAS_LAYER 0\n#endif\n\n#endif\n", prefix);
    return g_string_free(text, FALSE);
}
