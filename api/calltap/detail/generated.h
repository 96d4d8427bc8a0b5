/*
 * What the output of "calltap wrap --source-only" builds on. For each function of the list, that
 * file defines calltap_kind_NAME, _notes_NAME, _file_NAME and _line_NAME.
 */
#ifndef CALLTAP_DETAIL_GENERATED_H
#define CALLTAP_DETAIL_GENERATED_H

#include <calltap/api.h>

#ifdef CALLTAP_DISABLE

#define CALLTAP_DEFINE_NOTED_API_(domain, LIST) CALLTAP_DEFINE_API(domain, LIST)

#else

#define CALLTAP_NOTED_SITE_(name, address)                                                      \
    CALLTAP_DESCRIBE_SITE_(calltap_site_##name, #name, calltap_gate_##name,                     \
                           calltap_function_##name, calltap_kind_##name, calltap_notes_##name,  \
                           calltap_file_##name, calltap_line_##name, (void (*)(void))(address), \
                           NULL)

/* CALLTAP_DEFINE_API, with those. */
#define CALLTAP_NOTED_VOID_FN_(name, ...)                                            \
    CALLTAP_NOTED_SITE_(name, name)                                                  \
    static const struct calltap_abi_site *calltap_entry_##name CALLTAP_IN_SECTION_ = \
        &calltap_site_##name;
#define CALLTAP_NOTED_FN_(type, name, ...) CALLTAP_NOTED_VOID_FN_(name, ~)
#define CALLTAP_DEFINE_NOTED_API_(domain, LIST)                                   \
    LIST(CALLTAP_DEFINE_FN_, CALLTAP_DEFINE_VOID_FN_)                             \
    CALLTAP_DEFINE_SITES_(#domain, calltap_api_##domain, LIST, CALLTAP_NOTED_FN_, \
                          CALLTAP_NOTED_VOID_FN_)

/*
 * A layer over untouched sources. Their function has the symbol NAME_calltap_body, and our
 * NAME_calltap_entry has the symbol NAME. The linker gives a symbol the least visibility that any
 * file asks for, so declaring the body hidden here keeps it out of the exported list. An entry
 * is aligned because its idle path costs twice as much if it crosses a cache line.
 */
#define CALLTAP_LAYER_(type, entry, body, traced, gate, kind, tag, returned, KEEP, ...)        \
    CALLTAP_BEGIN_DECLS_                                                                       \
    CALLTAP_HIDDEN_ CALLTAP_PROTOTYPE_(type, body, ##__VA_ARGS__);                             \
    CALLTAP_END_DECLS_                                                                         \
    static calltap_abi_gate gate;                                                              \
    static __attribute__((noinline)) CALLTAP_PROTOTYPE_(type, traced, ##__VA_ARGS__)           \
    {                                                                                          \
        CALLTAP_FILL_PARAMS_(tag, ##__VA_ARGS__);                                              \
        if ((int)kind == (int)CALLTAP_KIND_NORETURN) {                                         \
            CALLTAP_ABI_(emit)(&gate, (union calltap_abi_value *)(void *)&calltap_params);     \
            return body(CALLTAP_LIST_(CALLTAP_AS_STORED_, ##__VA_ARGS__));                     \
        }                                                                                      \
        CALLTAP_DISPATCH_(gate, KEEP, body(CALLTAP_LIST_(CALLTAP_AS_STORED_, ##__VA_ARGS__))); \
        return returned;                                                                       \
    }                                                                                          \
    __attribute__((aligned(32))) CALLTAP_PROTOTYPE_(type, entry, ##__VA_ARGS__)                \
    {                                                                                          \
        if (CALLTAP_IS_OPEN_(gate))                                                            \
            return traced(CALLTAP_LIST_(CALLTAP_AS_NAME_, ##__VA_ARGS__));                     \
        return body(CALLTAP_LIST_(CALLTAP_AS_NAME_, ##__VA_ARGS__));                           \
    }
#define CALLTAP_LAYER_FN_(type, name, ...)                                                 \
    CALLTAP_LAYER_(type, name##_calltap_entry, name##_calltap_body, calltap_traced_##name, \
                   calltap_gate_##name, calltap_kind_##name, name##_calltap_params,        \
                   calltap_params.result, CALLTAP_KEEP_RESULT_, ##__VA_ARGS__)
#define CALLTAP_LAYER_VOID_FN_(name, ...)                                                  \
    CALLTAP_LAYER_(void, name##_calltap_entry, name##_calltap_body, calltap_traced_##name, \
                   calltap_gate_##name, calltap_kind_##name, name##_calltap_params, ,      \
                   CALLTAP_KEEP_NOTHING_, ##__VA_ARGS__)

/* Under private tags, since the library may well have a "struct NAME_params" of its own. */
#define CALLTAP_LAYER_TYPES_FN_(type, name, ...)                                                \
    CALLTAP_PARAMS_(name##_calltap_params, type, result, ##__VA_ARGS__)                         \
    CALLTAP_ARGS_(calltap_args_##name, name##_calltap_params,                                   \
                  CALLTAP_ARG_(name##_calltap_params, type, result, #type, "result"),           \
                  ##__VA_ARGS__)                                                                \
    static const struct calltap_abi_function calltap_function_##name = CALLTAP_FUNCTION_ENTRY_( \
        #type, #name, name##_calltap_params, calltap_args_##name, ##__VA_ARGS__);
#define CALLTAP_LAYER_TYPES_VOID_FN_(name, ...)                                                  \
    CALLTAP_PARAMS_(name##_calltap_params, char, calltap_no_result, ##__VA_ARGS__)               \
    CALLTAP_ARGS_(calltap_args_##name, name##_calltap_params, CALLTAP_NO_RESULT_, ##__VA_ARGS__) \
    static const struct calltap_abi_function calltap_function_##name = CALLTAP_FUNCTION_ENTRY_(  \
        "void", #name, name##_calltap_params, calltap_args_##name, ##__VA_ARGS__);

/* The entry's address by a local name, which the loader need not look up. */
#define CALLTAP_LOCAL_VOID_FN_(name, ...) \
    static __typeof__(name##_calltap_entry) name##_calltap_local __attribute__((alias(#name)));
#define CALLTAP_LOCAL_FN_(type, name, ...) CALLTAP_LOCAL_VOID_FN_(name, ~)
#define CALLTAP_LAYER_SITE_FN_(type, name, ...) CALLTAP_NOTED_SITE_(name, name##_calltap_local)
#define CALLTAP_LAYER_SITE_VOID_FN_(name, ...) CALLTAP_NOTED_SITE_(name, name##_calltap_local)
#define CALLTAP_POINTER_FN_(type, name, ...) &calltap_site_##name,
#define CALLTAP_POINTER_VOID_FN_(name, ...) &calltap_site_##name,

/* An array and not a section, whose bounds GNU ld would put among the dynamic symbols. */
#define CALLTAP_DEFINE_LAYER_(domain, LIST)                                              \
    LIST(CALLTAP_LAYER_TYPES_FN_, CALLTAP_LAYER_TYPES_VOID_FN_)                          \
    LIST(CALLTAP_LAYER_FN_, CALLTAP_LAYER_VOID_FN_)                                      \
    LIST(CALLTAP_LOCAL_FN_, CALLTAP_LOCAL_VOID_FN_)                                      \
    __attribute__((constructor(CALLTAP_PRIORITY_))) static void calltap_add_layer_(void) \
    {                                                                                    \
        static const char calltap_domain[] = #domain;                                    \
        LIST(CALLTAP_LAYER_SITE_FN_, CALLTAP_LAYER_SITE_VOID_FN_)                        \
        static const struct calltap_abi_site *const sites[] = {                          \
            LIST(CALLTAP_POINTER_FN_, CALLTAP_POINTER_VOID_FN_)};                        \
        static struct calltap_abi_batch batch;                                           \
                                                                                         \
        batch.flags = CALLTAP_BATCH_IS_LAYER_;                                           \
        calltap_add_batch_(&batch, sites, sites + sizeof sites / sizeof *sites);         \
    }                                                                                    \
    CALLTAP_MODULE_HOOKS_(calltap_layer)

#endif

#endif
