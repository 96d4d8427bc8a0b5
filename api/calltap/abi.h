/* What the macros compile to. Compiled programs depend on all of it; do not use it directly. */
#ifndef CALLTAP_ABI_H
#define CALLTAP_ABI_H

#include <calltap/runtime.h>
#include <calltap/site.h>

CALLTAP_BEGIN_DECLS_

/* The word in a module that a site tests: its tracer array, or NULL while nobody listens. */
typedef void *calltap_abi_gate;

/* A member of a parameter struct. */
struct calltap_abi_arg {
    const char *name;
    const char *type_name;
    uint32_t type;
    uint32_t size;
    uint32_t offset;
};

/* What a wrapper adds to an argument or the result. */
struct calltap_abi_note {
    uint32_t type; /* in place of the declared one, or 0 */
    struct calltap_hints hints;
};

/* An API function, as one compilation saw it. */
struct calltap_abi_function {
    const char *name;
    const char *signature;
    uint32_t params_size;
    uint32_t arg_count;
    const struct calltap_abi_arg *args; /* then the result, whose size is 0 if there is none */
};

#define CALLTAP_ABI_TYPE_BITS 4

struct calltap_abi_location {
    const char *file;
    uint32_t line;
};

/* No pragma overrides gcc's -fpack-struct without a number. */
typedef char calltap_cannot_be_built_with_fpack_struct_
    [__alignof__(struct calltap_abi_location) == __alignof__(void *) ? 1 : -1];

struct calltap_abi_site {
    uint16_t size;
    uint16_t kind;
    uint32_t line;
    calltap_abi_gate *gate;
    const char *domain;
    const char *name;
    const char *file;
    const char *function;
    const struct calltap_abi_function *api; /* API functions only */
    uint64_t value_types; /* annotations only: the first value's type is in the lowest bits */
    const struct calltap_abi_note *notes; /* NULL, or one for each of api->args */
    void (*address)(void);       /* of an API function, or NULL; absent if the size says so */
    const char *pretty_function; /* of C++, to name the site after; or NULL, or absent */
    const struct calltap_abi_location *body; /* in place of file and line; or NULL, or absent */
};

/* One for each executable or shared object. */
struct calltap_abi_module {
    void *gates; /* the library's */
    bool section_registered;
};

union calltap_abi_value {
    int64_t integer;
    double real;
};

/* Weak, so that a file that includes the headers but has no site need not link the library. */
CALLTAP_EXPORT_ __attribute__((weak)) void
calltap_abi_register(struct calltap_abi_module *module, const struct calltap_abi_site *const *first,
                     const struct calltap_abi_site *const *end);
CALLTAP_EXPORT_ __attribute__((weak)) void
calltap_abi_unregister(struct calltap_abi_module *module);

/* Run the prologues. Return whether the function is to run. */
CALLTAP_EXPORT_ bool calltap_abi_enter(calltap_abi_gate *gate, struct calltap_handle *handle,
                                       void *params);

/* Run the epilogues, after a return or while the stack unwinds. */
CALLTAP_EXPORT_ void calltap_abi_leave(struct calltap_handle *handle);
CALLTAP_EXPORT_ void calltap_abi_unwind(struct calltap_handle *handle);

/* Run the prologues of a site without duration. */
CALLTAP_EXPORT_ void calltap_abi_emit(calltap_abi_gate *gate, union calltap_abi_value *values);

/* From a wrapper of _exit(), which runs no exit handlers. */
CALLTAP_EXPORT_ void calltap_abi_exiting(void);

enum calltap_abi_half {
    CALLTAP_ABI_PROLOGUES,
    CALLTAP_ABI_EPILOGUES,
};

/* @table holds one function pointer for each of @functions, in @table_size bytes. */
CALLTAP_EXPORT_ int calltap_abi_set_table(calltap_tracer *tracer, enum calltap_abi_half half,
                                          const char *domain,
                                          const struct calltap_abi_function *functions,
                                          const void *table, size_t table_size);

CALLTAP_END_DECLS_

#endif
