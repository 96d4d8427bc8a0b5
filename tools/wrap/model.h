/* What the generator knows of a library's functions. It is a short-lived process, and frees little.
 */
#ifndef WRAP_MODEL_H
#define WRAP_MODEL_H

#include <calltap/site.h>

#include <glib.h>

#define WRAP_ERROR g_quark_from_static_string("wrap")

struct parameter {
    char *name;
    char *type;      /* as a type name */
    char *canonical; /* the same without typedefs, for comparing */
    bool is_pointer;
    bool is_integer;
    bool is_signed;
    bool is_va_list;
    bool counts_bytes;
    uint32_t size;                  /* 0 where it stands for dots */
    enum calltap_type pointee_type; /* 0 if it points at nothing of known size */
    uint32_t pointee_size;

    enum calltap_type shown_as; /* or 0 */
    struct calltap_hints hints;
};

/* A symbol that the wrapper exports. */
struct symbol {
    const char *name;
    const char *version; /* or NULL */
    bool is_default;
    uint64_t address;
    int extra_at; /* of a fortified twin: where its extra parameter stands; else -1 */
    bool is_weak;
};

struct function {
    char *name;
    char *prototype; /* as a type name, or NULL if the wrapper spells it otherwise */
    char *c_name;
    char *file;
    unsigned line;
    struct parameter result;
    GArray *parameters;
    bool is_variadic;
    bool may_not_return;
    bool is_inline;
    bool is_static;
    bool is_never_compared; /* as a pointer, the recipe says */

    /* How a variadic function is forwarded: its last parameters stand for the dots. */
    unsigned fixed_count;
    const char *twin;
    char *condition;

    GArray *symbols;
    const char *left_alone; /* why, or NULL */
    bool is_unlisted;       /* so the reason is not worth a line */
};

struct library {
    char *soname;
    const char *oldest_version; /* or NULL */
    GHashTable *symbols;        /* by name: an array with each version */
    GHashTable *pointed_at;     /* the names of the functions whose addresses it takes */
};

struct job {
    char *domain;
    char *library_name;
    GPtrArray *headers;
    GPtrArray *flags;   /* for the compiler */
    unsigned enum_size; /* these two follow from the flags */
    unsigned most_alignment;
    GPtrArray *library_folders;
    char *only;
    char *exclude;
    char *output;
    bool traces_nested;
    bool is_compiled_in;
    bool is_optional;
    GKeyFile *recipe;
    char *recipe_path;

    struct library library;
    GPtrArray *functions;
    GHashTable *functions_by_name;
    GHashTable *taken_names;   /* macros, typedefs and keywords */
    GHashTable *other_names;   /* macros, tags and members, which may be a function's too */
    GHashTable *tags;          /* of structs, unions and enums */
    GPtrArray *constant_names; /* macros and enumerators, in the headers' order */
    GHashTable *constants;     /* the values, as text, of those that the recipe names */
};

static inline struct parameter *parameter_at(const struct function *function, unsigned index)
{
    return &g_array_index(function->parameters, struct parameter, index);
}

/* library.c */
bool library_read(struct job *job, GError **error);
void library_assume(struct job *job);

/* parse.c */
char *include_lines(const struct job *job);
bool parse_headers(struct job *job, GError **error);
void name_parameter(const struct job *job, struct function *function, unsigned index,
                    const char *wish);

/* details.c: the values, as text, of those @names that are integers. */
GHashTable *evaluate_constants(const struct job *job, GHashTable *names);

/* recipe_names.c: the lists of constants in a recipe. Each function returns a fault, or NULL. */
void recipe_evaluate_names(struct job *job);
const char *recipe_write_names(const struct job *job, const char *list, bool are_flags,
                               char **names);

/* prototypes.c */
char *emit_prototype_checks(const struct job *job);
bool leave_mismatches_alone(struct job *job, const char *messages);

/* recipe.c */
bool recipe_load(struct job *job, GError **error);
bool recipe_apply(struct job *job, GError **error);

/* choose.c */
const char *without_standard_prefix(const char *symbol);
void choose_candidates(struct job *job);
bool forward_through_twin(struct job *job, struct function *function, const char *twin_name);
bool add_symbols(const struct job *job, struct function *function, const char *name, int extra_at);
bool choose_functions(struct job *job, GError **error);

/* emit.c: each returns a file's text. */
char *emit_header(const struct job *job);
char *emit_wrapper(const struct job *job);
char *emit_version_script(const struct job *job);

/* layer.c: the same for --source-only. */
char *emit_layer_header(const struct job *job);
char *emit_layer_definitions(const struct job *job);
char *emit_renames(const struct job *job);

/* A tag that the types for tracers need and the headers have, or NULL. */
const char *find_taken_tag(const struct job *job);

#define NO_TYPED_CALLBACKS "no typed callbacks: the library has a %s of its own"

/* portable.c */
char *find_header(const struct job *job, const char *header); /* NULL if it is the system's */
bool is_beside_headers(const struct job *job, const char *file);
char *portable_include_lines(const struct job *job);
char *portable_file_name(const struct job *job, const char *file);

/* check.c */
bool check_file(const char *path, const char *text, GError **error);

#endif
