/* The functions and lines of call paths. Equal ones are one object, whichever trace has them. */
#ifndef ANALYSIS_NAMING_H
#define ANALYSIS_NAMING_H

#include "tools/symbols/symbols.h"

enum function_kind {
    FUNCTION_NATIVE,
    FUNCTION_SITE,
    FUNCTION_CUT,
    FUNCTION_LOGICAL,
};

/* Texts are interned by GLib, and "" if unknown. */
struct function {
    const char *name;   /* of a site, without the domain; of a nameless one, module+offset */
    const char *module; /* its file's name, a site's domain, or a logical one's language */
    const char *declared_in;
    enum function_kind kind;
    unsigned number; /* counts from 0 */
};

struct place {
    const struct function *function;
    const char *file;
    const char *plain_name;
    unsigned line;
    bool is_inlined;
    bool is_hidden; /* code that calltap's macros put into the program */
    unsigned number;
};

struct naming;

struct naming *naming_new(const struct symbol_options *options);
void naming_free(struct naming *naming);

/* The places of a context, the outermost first and ended by NULL. They last as long as @naming. */
const struct place *const *naming_places(struct naming *naming, const struct context *context);

/* The place of a frame that stands for no code, such as "[unknown stack]". */
const struct place *naming_placeholder(struct naming *naming, const char *name);

/* The variable at @address in the file of @module. */
struct data_symbol naming_data(struct naming *naming, const struct module *module,
                               uint64_t address);

/* Messages on the modules that could not be read. */
const GPtrArray *naming_warnings(const struct naming *naming);

/* Whether its source is a header of libstdc++ or libc++. */
bool place_is_in_cxx_library(const struct place *place);

/* "native", "site", "cut", or a language such as "python" or "jit". */
const char *function_kind_name(const struct function *function);

static inline bool function_is_code(const struct function *function)
{
    return function->kind == FUNCTION_NATIVE || function->kind == FUNCTION_LOGICAL;
}

/* For the caller to free. A site's name is "domain:name", and its label has that in brackets. */
char *function_name(const struct function *function);
char *function_label(const struct function *function);

#endif
