/* The details of a type of libclang's, and the values of the constants that a recipe names. */
#include "tools/details/writer.h"
#include "tools/wrap/libclang.h"
#include "tools/wrap/model.h"

#include <string.h>

#define VALUE_PREFIX "calltap_value_"

enum {
    MOST_POINTERS = 4, /* in a row */
};

struct members {
    struct details_writer *writer;
    uint64_t first_bit;
    unsigned hops;
    GString *text;
};

static void add_type(struct details_writer *writer, CXType type, unsigned hops, unsigned pointers,
                     GString *text);

/* One step towards the canonical type. */
static CXType unwrap(CXType type)
{
    if (type.kind == CXType_Typedef)
        return clang_getTypedefDeclUnderlyingType(clang_getTypeDeclaration(type));
    return type.kind == CXType_Elaborated ? clang_Type_getNamedType(type)
                                          : clang_getCanonicalType(type);
}

static bool is_wrapped(CXType type)
{
    return type.kind != clang_getCanonicalType(type).kind;
}

static bool has_typedef(CXType type, bool (*matches)(const char *name))
{
    for (; is_wrapped(type); type = unwrap(type)) {
        g_autofree char *name =
            type.kind == CXType_Typedef ? take(clang_getTypedefName(type)) : NULL;

        if (name != NULL && matches(name))
            return true;
    }
    return false;
}

static bool is_named_character(CXType type)
{
    return clang_Type_getSizeOf(type) == 1 && classify(type) <= CALLTAP_TYPE_UNSIGNED &&
           has_typedef(type, details_names_characters);
}

static bool is_character(CXType type)
{
    enum CXTypeKind kind = clang_getCanonicalType(type).kind;

    return kind == CXType_Char_S || kind == CXType_Char_U || is_named_character(type);
}

/* A plain "char *" that a function is given may be a buffer that it has yet to fill. */
static void add_pointer(struct details_writer *writer, CXType target, unsigned hops,
                        unsigned pointers, GString *text)
{
    CXType canonical = clang_getCanonicalType(target);
    bool is_const = clang_isConstQualifiedType(canonical);

    if (canonical.kind == CXType_FunctionProto || canonical.kind == CXType_FunctionNoProto) {
        g_string_append_c(text, CT_DETAIL_CODE_POINTER);
    } else if (is_character(target) && (is_const || is_named_character(target) || hops > 0)) {
        g_string_append_c(text, CT_DETAIL_STRING);
    } else if (canonical.kind == CXType_Void || pointers == MOST_POINTERS) {
        g_string_append_c(text, CT_DETAIL_OPAQUE_POINTER);
    } else {
        g_string_append_c(text, is_const ? CT_DETAIL_CONST_POINTER : CT_DETAIL_POINTER);
        add_type(writer, target, hops + 1, pointers + 1, text);
    }
}

static void add_struct(struct details_writer *writer, CXType type, unsigned hops, GString *text)
{
    g_autofree char *name = take(clang_getCursorSpelling(clang_getTypeDeclaration(type)));
    g_autofree char *identity = take(clang_getCursorUSR(clang_getTypeDeclaration(type)));
    g_autofree char *spelling = take(clang_getTypeSpelling(type));
    g_autofree char *both = g_strconcat(
        identity, spelling + (g_str_has_prefix(spelling, "const ") ? strlen("const ") : 0), NULL);

    if (details_names_socket_address(name))
        g_string_append_c(text, CT_DETAIL_SOCKET_ADDRESS);
    else if (clang_Type_getSizeOf(type) <= 0 || strstr(name, "va_list") != NULL)
        g_string_append_printf(text, "%c0", CT_DETAIL_UNKNOWN);
    else
        details_add_struct(writer, text, both, &type, hops);
}

static void add_type(struct details_writer *writer, CXType type, unsigned hops, unsigned pointers,
                     GString *text)
{
    static const enum ct_detail_kind kinds[] = {
        [CALLTAP_TYPE_SIGNED] = CT_DETAIL_SIGNED,
        [CALLTAP_TYPE_UNSIGNED] = CT_DETAIL_UNSIGNED,
        [CALLTAP_TYPE_BOOL] = CT_DETAIL_BOOL,
        [CALLTAP_TYPE_FLOAT] = CT_DETAIL_FLOAT,
    };
    enum calltap_type class = classify(type);
    bool is_mode = has_typedef(type, details_names_mode);
    CXType plain = type;

    while (is_wrapped(plain))
        plain = unwrap(plain);
    if (class <= CALLTAP_TYPE_FLOAT)
        details_add_integer(text, is_mode ? CT_DETAIL_OCTAL : kinds[class],
                            clang_Type_getSizeOf(type), enumerators_of(type));
    else if (plain.kind == CXType_Pointer || (is_array(plain) && hops == 0 && text->len == 0))
        add_pointer(writer, inner_type(plain), hops, pointers, text);
    else if (is_array(plain) && is_character(inner_type(plain)))
        g_string_append_printf(text, "%c%lld", CT_DETAIL_CHARACTERS,
                               MAX(clang_getArraySize(plain), 0));
    else if (plain.kind == CXType_Record && !is_stand_in(type))
        add_struct(writer, clang_getCanonicalType(type), hops, text);
    else
        g_string_append_printf(text, "%c0", CT_DETAIL_UNKNOWN);
}

/* The fields of a member with no name count as the struct's own. */
static enum CXVisitorResult add_member(CXCursor field, CXClientData data)
{
    const struct members *members = data;
    g_autofree char *name = take(clang_getCursorSpelling(field));
    CXType type = clang_getCursorType(field);
    uint64_t first_bit = members->first_bit + clang_Cursor_getOffsetOfField(field);
    CXType canonical = clang_getCanonicalType(type);

    if (clang_Cursor_isAnonymousRecordDecl(clang_getTypeDeclaration(canonical)))
        clang_Type_visitFields(
            canonical, add_member,
            &(struct members){members->writer, first_bit, members->hops, members->text});
    else if (details_begin_field(members->text, name, first_bit,
                                 MAX(clang_getFieldDeclBitWidth(field), 0),
                                 MAX(clang_Type_getSizeOf(type), 0)))
        add_type(members->writer, type, members->hops, 0, members->text);
    return CXVisit_Continue;
}

static void write_fields(struct details_writer *writer, void *type, unsigned hops, GString *text)
{
    g_string_append_printf(text, "%lld", clang_Type_getSizeOf(*(CXType *)type));
    clang_Type_visitFields(*(CXType *)type, add_member, &(struct members){writer, 0, hops, text});
}

const char *details_of(CXType type, bool is_result)
{
    struct details_writer *writer = details_writer_new(write_fields, sizeof type);
    g_autoptr(GString) text = g_string_new(NULL);

    if (is_result && classify(type) == CALLTAP_TYPE_POINTER &&
        is_character(inner_type(clang_getCanonicalType(type))))
        g_string_append_c(text, CT_DETAIL_STRING);
    else
        add_type(writer, type, 0, 0, text);
    return details_finish(writer, text->str);
}

static enum CXChildVisitResult read_value(CXCursor cursor, CXCursor parent, CXClientData values)
{
    g_autofree char *name =
        cursor.kind == CXCursor_VarDecl ? take(clang_getCursorSpelling(cursor)) : NULL;
    CXEvalResult result =
        name != NULL && g_str_has_prefix(name, VALUE_PREFIX) ? clang_Cursor_Evaluate(cursor) : NULL;

    (void)parent;
    if (result != NULL && clang_EvalResult_getKind(result) == CXEval_Int)
        g_hash_table_insert(values, g_strdup(name + strlen(VALUE_PREFIX)),
                            g_strdup_printf("%lld", clang_EvalResult_getAsLongLong(result)));
    if (result != NULL)
        clang_EvalResult_dispose(result);
    return CXChildVisit_Continue;
}

GHashTable *evaluate_constants(const struct job *job, GHashTable *names)
{
    g_autoptr(GString) source = g_string_new(include_lines(job));
    GHashTable *values = g_hash_table_new(g_str_hash, g_str_equal);

    for (const GList *name = g_hash_table_get_keys(names); name != NULL; name = name->next)
        g_string_append_printf(source, "const long long " VALUE_PREFIX "%s = (long long)(%s);\n",
                               (char *)name->data, (char *)name->data);

    CXTranslationUnit unit =
        g_hash_table_size(names) > 0 ? parse_source(source->str, job->flags) : NULL;

    if (unit != NULL)
        clang_visitChildren(clang_getTranslationUnitCursor(unit), read_value, values);
    return values;
}
