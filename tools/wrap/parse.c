/* Reading function declarations out of headers, with libclang. */
#include "tools/wrap/libclang.h"
#include "tools/wrap/model.h"

#include <string.h>

/* Also C++'s, since plug-ins in that language include the generated header. */
static const char reserved_words[] =
    "result errno auto bool break case catch char class const continue default delete do double "
    "else "
    "enum explicit export extern false float for friend goto if inline int long mutable namespace "
    "new "
    "not operator or and xor private protected public register restrict return short signed sizeof "
    "static struct switch template this throw true try typedef typename typeof union unsigned "
    "using "
    "virtual void volatile while asm stdin stdout stderr";

static char *spell(CXType type)
{
    static GRegex *restrict_word;
    g_autofree char *spelling = restore_type_names(take(clang_getTypeSpelling(type)));

    restrict_word = restrict_word ?: g_regex_new(" ?\\b(__)?restrict\\b", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(restrict_word, spelling, -1, 0, "", 0, NULL);
}

bool is_array(CXType type)
{
    return type.kind == CXType_ConstantArray || type.kind == CXType_IncompleteArray ||
           type.kind == CXType_VariableArray;
}

CXType inner_type(CXType type)
{
    return is_array(type) ? clang_getArrayElementType(type) : clang_getPointeeType(type);
}

/* An array's size may name another parameter, so it is written as the pointer that it is. */
static char *spell_parameter(CXType type)
{
    CXType inner = inner_type(type);
    g_autofree char *element = is_array(type) ? spell(inner) : NULL;

    if (inner.kind == CXType_VariableArray)
        return g_strdup("void *");
    if (element == NULL)
        return spell(type);
    return g_strdup_printf(strpbrk(element, "([") != NULL ? "__typeof__(%s) *" : "%s *", element);
}

enum calltap_type classify(CXType type)
{
    if (is_stand_in(type))
        return CALLTAP_TYPE_OTHER;
    type = clang_getCanonicalType(type);
    if (type.kind == CXType_Enum)
        return classify(clang_getEnumDeclIntegerType(clang_getTypeDeclaration(type)));
    if (type.kind == CXType_Pointer)
        return CALLTAP_TYPE_POINTER;
    if (type.kind >= CXType_Bool && type.kind <= CXType_Int128)
        return type.kind == CXType_Bool    ? CALLTAP_TYPE_BOOL
               : type.kind < CXType_Char_S ? CALLTAP_TYPE_UNSIGNED
                                           : CALLTAP_TYPE_SIGNED;
    return type.kind >= CXType_Float && type.kind <= CXType_LongDouble ? CALLTAP_TYPE_FLOAT
                                                                       : CALLTAP_TYPE_OTHER;
}

static enum CXChildVisitResult add_enumerator(CXCursor cursor, CXCursor parent, CXClientData text)
{
    g_autofree char *name = take(clang_getCursorSpelling(cursor));
    bool is_signed = classify(clang_getEnumDeclIntegerType(parent)) == CALLTAP_TYPE_SIGNED;

    if (cursor.kind == CXCursor_EnumConstantDecl)
        g_string_append_printf(text, "%lld=%s ",
                               is_signed
                                   ? clang_getEnumConstantDeclValue(cursor)
                                   : (long long)clang_getEnumConstantDeclUnsignedValue(cursor),
                               name);
    return CXChildVisit_Continue;
}

char *enumerators_of(CXType type)
{
    CXType canonical = clang_getCanonicalType(type);
    GString *text = canonical.kind == CXType_Enum ? g_string_new(NULL) : NULL;

    if (text == NULL)
        return NULL;
    clang_visitChildren(clang_getCursorDefinition(clang_getTypeDeclaration(canonical)),
                        add_enumerator, text);
    return g_string_free(text, FALSE);
}

static enum CXVisitorResult find_first_pointer(CXCursor field, CXClientData data)
{
    CXType *first = data;
    bool is_pointer = classify(clang_getCursorType(field)) == CALLTAP_TYPE_POINTER;

    if (!is_pointer || first->kind == CXType_Invalid)
        *first = is_pointer ? clang_getCursorType(field) : (CXType){0};
    return is_pointer ? CXVisit_Continue : CXVisit_Break;
}

/* A union of pointers, such as glibc's for a socket address, is passed as its first member is. */
static CXType see_through_union(CXType type)
{
    CXType canonical = clang_getCanonicalType(type);
    CXType first = {0};

    if (clang_getTypeDeclaration(canonical).kind == CXCursor_UnionDecl)
        clang_Type_visitFields(canonical, find_first_pointer, &first);
    return first.kind != CXType_Invalid ? first : type;
}

static struct parameter describe(CXType type, struct function *function)
{
    CXType canonical = clang_getCanonicalType(type);
    CXType pointee = inner_type(canonical);
    struct parameter parameter = {
        .type = spell_parameter(type),
        .canonical = spell(canonical),
        .is_pointer = canonical.kind == CXType_Pointer || is_array(canonical),
        .is_integer = classify(type) <= CALLTAP_TYPE_BOOL,
        .is_signed = classify(type) == CALLTAP_TYPE_SIGNED,
        .size = MAX(clang_Type_getSizeOf(type), 0),
    };

    parameter.is_va_list =
        strstr(parameter.canonical, "__va_list") != NULL && canonical.kind != CXType_Pointer;
    if (parameter.is_pointer && clang_Type_getSizeOf(pointee) > 0) {
        parameter.pointee_type =
            is_stand_in(clang_getPointeeType(type)) ? CALLTAP_TYPE_OTHER : classify(pointee);
        parameter.pointee_size = clang_Type_getSizeOf(pointee);
    }
    parameter.hints.enumerators = enumerators_of(type);
    if (strstr(parameter.type, "(unnamed") != NULL || strstr(parameter.type, "(anonymous") != NULL)
        function->left_alone = "one of its types has no name";
    else if (canonical.kind == CXType_Record && clang_Type_getSizeOf(canonical) < 0)
        function->left_alone = "it passes a struct that the header does not define";
    return parameter;
}

void name_parameter(const struct job *job, struct function *function, unsigned index,
                    const char *wish)
{
    GString *name = g_string_new(wish + strspn(wish, "_"));

    if (!g_ascii_isalpha(*name->str))
        g_string_printf(name, "arg%u", index + 1);
    for (bool is_taken = true; is_taken;) {
        is_taken = g_hash_table_contains(job->taken_names, name->str);
        for (unsigned i = 0; i < function->parameters->len; i++)
            is_taken |= i != index && g_strcmp0(parameter_at(function, i)->name, name->str) == 0;
        if (is_taken)
            g_string_append_c(name, '_');
    }
    parameter_at(function, index)->name = g_string_free(name, FALSE);
}

static void locate(struct function *function, CXCursor cursor)
{
    CXFile file;

    clang_getExpansionLocation(clang_getCursorLocation(cursor), &file, &function->line, NULL, NULL);
    function->file = take(clang_getFileName(file)) ?: g_strdup("");
}

/* The function's type as the wrapper writes it, or NULL if it writes a parameter as another. */
static char *spell_prototype(const struct function *function, CXCursor cursor)
{
    g_autoptr(GString) list = g_string_new(function->parameters->len == 0 ? "void" : "");

    for (unsigned i = 0; i < function->parameters->len; i++) {
        CXType type = clang_getCursorType(clang_Cursor_getArgument(cursor, i));

        if (!clang_equalTypes(see_through_union(type), type) ||
            inner_type(type).kind == CXType_VariableArray)
            return NULL;
        g_string_append_printf(list, "%s__typeof__(%s)", i > 0 ? ", " : "",
                               parameter_at(function, i)->type);
    }
    return g_strdup_printf("__typeof__(%s)(%s%s)", function->result.type, list->str,
                           function->is_variadic ? ", ..." : "");
}

/* An asm label may have changed it. One that only picks a C standard keeps the plain name. */
static char *symbol_of(const struct job *job, CXCursor cursor)
{
    char *symbol = take(clang_Cursor_getMangling(cursor));
    const char *bare = without_standard_prefix(symbol);

    return g_hash_table_contains(job->library.symbols, bare) ? (char *)bare : symbol;
}

static void add_function(struct job *job, CXCursor cursor)
{
    char *symbol = symbol_of(job, cursor);
    struct function *known = g_hash_table_lookup(job->functions_by_name, symbol);

    if (known != NULL) {
        known->is_inline |= clang_Cursor_isFunctionInlined(cursor);
        return;
    }

    struct function *function = g_new0(struct function, 1);
    CXType type = clang_getCursorType(cursor);
    g_autofree char *declaration = take(clang_getCursorPrettyPrinted(cursor, NULL));

    function->name = symbol;
    function->is_inline = clang_Cursor_isFunctionInlined(cursor);
    function->is_static = clang_getCursorLinkage(cursor) != CXLinkage_External;
    function->parameters = g_array_new(FALSE, TRUE, sizeof(struct parameter));
    function->symbols = g_array_new(FALSE, FALSE, sizeof(struct symbol));
    function->result = describe(clang_getCursorResultType(cursor), function);
    function->result.hints.details = details_of(clang_getCursorResultType(cursor), true);
    function->is_variadic = clang_isFunctionTypeVariadic(type);
    function->may_not_return = g_regex_match_simple(
        "\\b(_Noreturn|noreturn)\\b[^,]*$|^[^(]*_Noreturn", declaration, G_REGEX_RAW, 0);
    locate(function, cursor);
    for (int i = 0; i < clang_Cursor_getNumArguments(cursor); i++) {
        CXCursor argument = clang_Cursor_getArgument(cursor, i);
        struct parameter parameter =
            describe(see_through_union(clang_getCursorType(argument)), function);

        parameter.hints.details =
            details_of(see_through_union(clang_getCursorType(argument)), false);
        parameter.name = take(clang_getCursorSpelling(argument));
        g_array_append_val(function->parameters, parameter);
    }
    function->fixed_count = function->parameters->len;
    function->c_name = take(clang_getCursorSpelling(cursor));
    function->prototype = spell_prototype(function, cursor);
    function->left_alone = function->left_alone ?: find_abi_obstacle(cursor, declaration);
    g_ptr_array_add(job->functions, function);
    g_hash_table_insert(job->functions_by_name, symbol, function);
}

static enum CXChildVisitResult add_other_name(CXCursor cursor, CXCursor parent, CXClientData data)
{
    struct job *job = data;
    bool is_tag = cursor.kind == CXCursor_StructDecl || cursor.kind == CXCursor_UnionDecl ||
                  cursor.kind == CXCursor_EnumDecl;

    (void)parent;
    if (is_tag)
        g_hash_table_add(job->tags, take(clang_getCursorSpelling(cursor)));
    if (is_tag || cursor.kind == CXCursor_MacroDefinition || cursor.kind == CXCursor_FieldDecl)
        g_hash_table_add(job->other_names, take(clang_getCursorSpelling(cursor)));
    return CXChildVisit_Recurse;
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData data)
{
    struct job *job = data;

    (void)parent;
    if (cursor.kind == CXCursor_FunctionDecl)
        add_function(job, cursor);
    else if (cursor.kind == CXCursor_TypedefDecl ||
             (cursor.kind == CXCursor_MacroDefinition && !clang_Cursor_isMacroFunctionLike(cursor)))
        g_hash_table_add(job->taken_names, take(clang_getCursorSpelling(cursor)));
    if (cursor.kind == CXCursor_EnumConstantDecl ||
        (cursor.kind == CXCursor_MacroDefinition && !clang_Cursor_isMacroFunctionLike(cursor)))
        g_ptr_array_add(job->constant_names, take(clang_getCursorSpelling(cursor)));
    return cursor.kind == CXCursor_EnumDecl ? CXChildVisit_Recurse : CXChildVisit_Continue;
}

char *include_lines(const struct job *job)
{
    GString *text = g_string_new(NULL);

    for (unsigned i = 0; i < job->headers->len; i++) {
        const char *header = job->headers->pdata[i];

        if (g_file_test(header, G_FILE_TEST_IS_REGULAR))
            g_string_append_printf(text, "#include \"%s\"\n",
                                   g_canonicalize_filename(header, NULL));
        else
            g_string_append_printf(text, "#include <%s>\n", header);
    }
    return g_string_free(text, FALSE);
}

bool parse_headers(struct job *job, GError **error)
{
    g_autofree char *source = include_lines(job);
    CXTranslationUnit unit = parse_source(source, job->flags);

    if (unit == NULL) {
        g_set_error(error, WRAP_ERROR, 0,
                    "the headers do not parse as C; they may need -I, -D, --pkg-config, or another "
                    "--header before them");
        return false;
    }
    job->functions = g_ptr_array_new();
    job->constant_names = g_ptr_array_new();
    job->functions_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    job->taken_names = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **word = g_strsplit(reserved_words, " ", -1); *word != NULL; word++)
        g_hash_table_add(job->taken_names, *word);
    clang_visitChildren(clang_getTranslationUnitCursor(unit), visit, job);
    job->other_names = g_hash_table_new(g_str_hash, g_str_equal);
    job->tags = g_hash_table_new(g_str_hash, g_str_equal);
    clang_visitChildren(clang_getTranslationUnitCursor(unit), add_other_name, job);
    for (unsigned i = 0; i < job->functions->len; i++) {
        struct function *function = job->functions->pdata[i];

        for (unsigned j = 0; j < function->parameters->len; j++)
            name_parameter(job, function, j, parameter_at(function, j)->name);
    }
    return true;
}
