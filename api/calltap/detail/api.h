/* The steps behind CALLTAP_DECLARE_API and CALLTAP_DEFINE_API. A "param" is (type, name). */
#ifndef CALLTAP_DETAIL_API_H
#define CALLTAP_DETAIL_API_H

#include <calltap/detail/each.h>
#include <calltap/detail/types.h>

#include <errno.h>

/* One parameter, in each of its forms. */

#define CALLTAP_TYPE_PART_(type, name) type
#define CALLTAP_NAME_PART_(type, name) name
#define CALLTAP_TYPE_TEXT_(type, name) #type
#define CALLTAP_NAME_TEXT_(type, name) #name
#define CALLTAP_DECLARATION_(type, name) __typeof__(type) name

/* Types get names of their own first, since a parameter may be called as its type is. */
#define CALLTAP_FIELD_TYPE_(tag, name) CALLTAP_PASTE_(CALLTAP_PASTE_(calltap_##tag, _), name)
#define CALLTAP_TYPEDEF_(tag, type, name) \
    typedef CALLTAP_DECAYED_(type) CALLTAP_FIELD_TYPE_(tag, name);
#define CALLTAP_FIELD_(tag, name) CALLTAP_FIELD_TYPE_(tag, name) name;

#define CALLTAP_AS_DECLARATION_(context, param) CALLTAP_DECLARATION_ param
#define CALLTAP_AS_TYPEDEF_(tag, param) \
    CALLTAP_TYPEDEF_(tag, CALLTAP_TYPE_PART_ param, CALLTAP_NAME_PART_ param)
#define CALLTAP_AS_FIELD_(tag, param) CALLTAP_FIELD_(tag, CALLTAP_NAME_PART_ param)
#define CALLTAP_AS_NAME_(context, param) CALLTAP_NAME_PART_ param
#define CALLTAP_AS_STORED_(context, param) calltap_params.CALLTAP_NAME_PART_ param
#define CALLTAP_AS_TEXT_(context, param) "," CALLTAP_TYPE_TEXT_ param
#define CALLTAP_AS_ARG_(tag, param)                                       \
    CALLTAP_ARG_(tag, CALLTAP_TYPE_PART_ param, CALLTAP_NAME_PART_ param, \
                 CALLTAP_TYPE_TEXT_ param, CALLTAP_NAME_TEXT_ param),
#define CALLTAP_ARG_(tag, type, name, type_text, name_text)                           \
    {                                                                                 \
        name_text, type_text, CALLTAP_TYPE_OF_(type), sizeof(CALLTAP_DECAYED_(type)), \
            offsetof(struct tag, name)                                                \
    }

/* All parameters of a function. */

#define CALLTAP_LIST_(STEP, ...) CALLTAP_EACH_(STEP, CALLTAP_COMMA_, ~, ##__VA_ARGS__)
#define CALLTAP_JOIN_(STEP, ...) CALLTAP_EACH_(STEP, CALLTAP_NOTHING_, ~, ##__VA_ARGS__)

/* The parentheses around the name keep a function-like macro of that name out. */
#define CALLTAP_PROTOTYPE_(type, name, ...)                        \
    __typeof__(type)(name)(CALLTAP_VOID_IF_NONE_(~, ##__VA_ARGS__) \
                               CALLTAP_LIST_(CALLTAP_AS_DECLARATION_, ##__VA_ARGS__))

#define CALLTAP_FUNCTION_ENTRY_(type_text, name_text, tag, args, ...)                            \
    {                                                                                            \
        name_text, type_text CALLTAP_JOIN_(CALLTAP_AS_TEXT_, ##__VA_ARGS__), sizeof(struct tag), \
            CALLTAP_COUNT_(~, ##__VA_ARGS__), args                                               \
    }

/* CALLTAP_DECLARE_API */

#define CALLTAP_PARAMS_(tag, last_type, last_name, ...)                        \
    CALLTAP_EACH_(CALLTAP_AS_TYPEDEF_, CALLTAP_NOTHING_, tag, ##__VA_ARGS__)   \
    CALLTAP_TYPEDEF_(tag, last_type, last_name)                                \
    struct tag {                                                               \
        CALLTAP_EACH_(CALLTAP_AS_FIELD_, CALLTAP_NOTHING_, tag, ##__VA_ARGS__) \
        CALLTAP_FIELD_(tag, last_name)                                         \
    };

#define CALLTAP_PARAMS_FN_(type, name, ...) \
    CALLTAP_PARAMS_(name##_params, type, result, ##__VA_ARGS__)
#define CALLTAP_PARAMS_VOID_FN_(name, ...) \
    CALLTAP_PARAMS_(name##_params, char, calltap_no_result, ##__VA_ARGS__)
#define CALLTAP_DECLARE_FN_(type, name, ...) CALLTAP_PROTOTYPE_(type, name, ##__VA_ARGS__);
#define CALLTAP_DECLARE_VOID_FN_(name, ...) CALLTAP_PROTOTYPE_(void, name, ##__VA_ARGS__);

#define CALLTAP_MEMBER_(name, tag) void (*name)(calltap_call *, struct tag *, void *);
#define CALLTAP_MEMBER_FN_(type, name, ...) CALLTAP_MEMBER_(name, name##_params)
#define CALLTAP_MEMBER_VOID_FN_(name, ...) CALLTAP_MEMBER_(name, name##_params)

#define CALLTAP_HALF_SETTER_(setter, table_setter, tag, half)                     \
    static __inline__ __attribute__((unused)) int setter(calltap_tracer *tracer,  \
                                                         const struct tag *table) \
    {                                                                             \
        return table_setter(tracer, half, table);                                 \
    }

#define CALLTAP_SETTER_HEAD_(setter, tag)                                            \
    static __inline__ int setter(calltap_tracer *tracer, enum calltap_abi_half half, \
                                 const struct tag *table)

#ifdef CALLTAP_DISABLE

#define CALLTAP_TABLE_SETTER_(domain_text, setter, tag, LIST) \
    CALLTAP_SETTER_HEAD_(setter, tag)                         \
    {                                                         \
        (void)tracer, (void)half, (void)table;                \
        return -ENOSYS;                                       \
    }

#define CALLTAP_DEFINE_FN_(type, name, ...)                                 \
    CALLTAP_PROTOTYPE_(type, name##_impl, ##__VA_ARGS__);                   \
    CALLTAP_PROTOTYPE_(type, name, ##__VA_ARGS__)                           \
    {                                                                       \
        return name##_impl(CALLTAP_LIST_(CALLTAP_AS_NAME_, ##__VA_ARGS__)); \
    }
#define CALLTAP_DEFINE_VOID_FN_(name, ...) CALLTAP_DEFINE_FN_(void, name, ##__VA_ARGS__)
#define CALLTAP_DEFINE_SITES_(domain_text, prefix, LIST, SITE_FN, SITE_VOID_FN)
#define CALLTAP_LOCATION_FN_(type, name, ...)
#define CALLTAP_LOCATION_VOID_FN_(name, ...)
#define CALLTAP_LOCATE_(location, tag) struct tag

#else

#include <calltap/detail/module.h>

#define CALLTAP_ARGS_(args, tag, result_entry, ...) \
    static const struct calltap_abi_arg args[] = {  \
        CALLTAP_EACH_(CALLTAP_AS_ARG_, CALLTAP_NOTHING_, tag, ##__VA_ARGS__) result_entry};
#define CALLTAP_NO_RESULT_        \
    {                             \
        "result", "void", 0, 0, 0 \
    }

#define CALLTAP_TABLE_ARGS_FN_(type, name, ...)             \
    CALLTAP_ARGS_(calltap_table_args_##name, name##_params, \
                  CALLTAP_ARG_(name##_params, type, result, #type, "result"), ##__VA_ARGS__)
#define CALLTAP_TABLE_ARGS_VOID_FN_(name, ...) \
    CALLTAP_ARGS_(calltap_table_args_##name, name##_params, CALLTAP_NO_RESULT_, ##__VA_ARGS__)
#define CALLTAP_TABLE_FN_(type, name, ...) \
    CALLTAP_FUNCTION_ENTRY_(#type, #name, name##_params, calltap_table_args_##name, ##__VA_ARGS__),
#define CALLTAP_TABLE_VOID_FN_(name, ...) \
    CALLTAP_FUNCTION_ENTRY_("void", #name, name##_params, calltap_table_args_##name, ##__VA_ARGS__),

#define CALLTAP_TABLE_SETTER_(domain_text, setter, tag, LIST)                                     \
    CALLTAP_SETTER_HEAD_(setter, tag)                                                             \
    {                                                                                             \
        LIST(CALLTAP_TABLE_ARGS_FN_, CALLTAP_TABLE_ARGS_VOID_FN_)                                 \
        static const struct calltap_abi_function functions[] = {                                  \
            LIST(CALLTAP_TABLE_FN_, CALLTAP_TABLE_VOID_FN_)};                                     \
        return calltap_abi_set_table(tracer, half, domain_text, functions, table, sizeof *table); \
    }

/* CALLTAP_DEFINE_API */

CALLTAP_INLINE_ void calltap_unwind_if_open_(struct calltap_handle *const *open)
{
    if (*open != NULL)
        CALLTAP_ABI_(unwind)(*open);
}

/* Initialised and copied, never assigned: a struct may have const members. The result starts as 0.
 */
#ifdef __cplusplus
#define CALLTAP_AS_INITIALISER_(context, param) CALLTAP_NAME_PART_ param,
#define CALLTAP_ZERO_RESULT_ \
    {                        \
    }
#else
#define CALLTAP_AS_INITIALISER_(context, param) \
    .CALLTAP_NAME_PART_ param = CALLTAP_NAME_PART_ param,
#define CALLTAP_ZERO_RESULT_
#endif

#define CALLTAP_KEEP_RESULT_(call)                           \
    __typeof__(calltap_params.result) calltap_result = call; \
    __builtin_memcpy((void *)&calltap_params.result, &calltap_result, sizeof calltap_result)
#define CALLTAP_KEEP_NOTHING_(call) call

#define CALLTAP_FILL_PARAMS_(tag, ...)          \
    __extension__ struct tag calltap_params = { \
        CALLTAP_JOIN_(CALLTAP_AS_INITIALISER_, ##__VA_ARGS__) CALLTAP_ZERO_RESULT_}

#define CALLTAP_DISPATCH_(gate, KEEP, call)                                                      \
    struct calltap_handle calltap_own_handle;                                                    \
    if (__builtin_expect(CALLTAP_ABI_(enter)(&gate, &calltap_own_handle, &calltap_params), 1)) { \
        struct calltap_handle *calltap_open                                                      \
            __attribute__((cleanup(calltap_unwind_if_open_), unused)) = &calltap_own_handle;     \
        KEEP(call);                                                                              \
        calltap_open = NULL;                                                                     \
    }                                                                                            \
    CALLTAP_ABI_(leave)(&calltap_own_handle)

/* A function of its own, so that the idle path needs no stack frame. */
#define CALLTAP_TRACED_(type, impl, traced, gate, tag, returned, KEEP, ...)                    \
    static __attribute__((noinline)) CALLTAP_PROTOTYPE_(type, traced, ##__VA_ARGS__)           \
    {                                                                                          \
        CALLTAP_FILL_PARAMS_(tag, ##__VA_ARGS__);                                              \
        CALLTAP_DISPATCH_(gate, KEEP, impl(CALLTAP_LIST_(CALLTAP_AS_STORED_, ##__VA_ARGS__))); \
        return returned;                                                                       \
    }

#define CALLTAP_DEFINE_(type, name, impl, traced, gate, tag, returned, KEEP, ...) \
    CALLTAP_PROTOTYPE_(type, impl, ##__VA_ARGS__);                                \
    static calltap_abi_gate gate;                                                 \
    CALLTAP_TRACED_(type, impl, traced, gate, tag, returned, KEEP, ##__VA_ARGS__) \
    CALLTAP_PROTOTYPE_(type, name, ##__VA_ARGS__)                                 \
    {                                                                             \
        if (CALLTAP_IS_OPEN_(gate))                                               \
            return traced(CALLTAP_LIST_(CALLTAP_AS_NAME_, ##__VA_ARGS__));        \
        return impl(CALLTAP_LIST_(CALLTAP_AS_NAME_, ##__VA_ARGS__));              \
    }

#define CALLTAP_DEFINE_FN_(type, name, ...)                                              \
    CALLTAP_DEFINE_(type, name, name##_impl, calltap_traced_##name, calltap_gate_##name, \
                    name##_params, calltap_params.result, CALLTAP_KEEP_RESULT_, ##__VA_ARGS__)
#define CALLTAP_DESCRIBE_FN_(type, name, ...)                                                \
    CALLTAP_ARGS_(calltap_args_##name, name##_params,                                        \
                  CALLTAP_ARG_(name##_params, type, result, #type, "result"), ##__VA_ARGS__) \
    static const struct calltap_abi_function calltap_function_##name =                       \
        CALLTAP_FUNCTION_ENTRY_(#type, #name, name##_params, calltap_args_##name, ##__VA_ARGS__);
#define CALLTAP_DEFINE_VOID_FN_(name, ...)                                               \
    CALLTAP_DEFINE_(void, name, name##_impl, calltap_traced_##name, calltap_gate_##name, \
                    name##_params, (void)0, CALLTAP_KEEP_NOTHING_, ##__VA_ARGS__)
#define CALLTAP_DESCRIBE_VOID_FN_(name, ...)                                             \
    CALLTAP_ARGS_(calltap_args_##name, name##_params, CALLTAP_NO_RESULT_, ##__VA_ARGS__) \
    static const struct calltap_abi_function calltap_function_##name =                   \
        CALLTAP_FUNCTION_ENTRY_("void", #name, name##_params, calltap_args_##name, ##__VA_ARGS__);

/* A struct calltap_abi_note, for generated code in C or C++. */
#define CALLTAP_NOTE_(type, enumerators, shape, length_index, output_type, output_size, failure,  \
                      sets_errno, failure_value, text)                                            \
    {                                                                                             \
        type,                                                                                     \
        {                                                                                         \
            enumerators, (enum calltap_shape)shape, length_index, (enum calltap_type)output_type, \
                output_size, (enum calltap_failure)failure, sets_errno, failure_value,            \
            {                                                                                     \
                .details = text                                                                   \
            }                                                                                     \
        }                                                                                         \
    }

/*
 * No macro can learn the line of a list's entry or of a function, so a body has to tell its own.
 * The variable is weak, which makes its address NULL for a body that does not.
 */
#define CALLTAP_LOCATION_(location)                                                          \
    CALLTAP_BEGIN_DECLS_                                                                     \
    extern const struct calltap_abi_location location CALLTAP_HIDDEN_ __attribute__((weak)); \
    CALLTAP_END_DECLS_
#define CALLTAP_LOCATION_FN_(type, name, ...) CALLTAP_LOCATION_(calltap_location_##name)
#define CALLTAP_LOCATION_VOID_FN_(name, ...) CALLTAP_LOCATION_(calltap_location_##name)

/* The size of the struct is asked only so that a misspelt name does not compile. */
#define CALLTAP_LOCATE_(location, tag) \
    CALLTAP_LOCATION_(location)        \
    const struct calltap_abi_location location = {__FILE__, __LINE__ + 1 + 0 * sizeof(struct tag)}

/* The list's macros are not given the domain, so the sites are made where it has a name. */
#define CALLTAP_DESCRIBE_SITE_(site, name_text, gate, function, kind, notes, file, line, address, \
                               body)                                                              \
    static const struct calltap_abi_site site = {sizeof(struct calltap_abi_site),                 \
                                                 kind,                                            \
                                                 line,                                            \
                                                 &gate,                                           \
                                                 calltap_domain,                                  \
                                                 name_text,                                       \
                                                 file,                                            \
                                                 name_text,                                       \
                                                 &function,                                       \
                                                 0,                                               \
                                                 notes,                                           \
                                                 address,                                         \
                                                 NULL,                                            \
                                                 body};
#define CALLTAP_API_SITE_(site, entry, name_text, gate, function, kind, notes, file, line,    \
                          address, body)                                                      \
    CALLTAP_DESCRIBE_SITE_(site, name_text, gate, function, kind, notes, file, line, address, \
                           body)                                                              \
    static const struct calltap_abi_site *entry CALLTAP_IN_SECTION_ = &site;
#define CALLTAP_SITE_FN_(type, name, ...)                                                       \
    CALLTAP_API_SITE_(calltap_site_##name, calltap_entry_##name, #name, calltap_gate_##name,    \
                      calltap_function_##name, CALLTAP_KIND_FUNCTION, NULL, __FILE__, __LINE__, \
                      (void (*)(void))(name), &calltap_location_##name)
#define CALLTAP_SITE_VOID_FN_(name, ...)                                                        \
    CALLTAP_API_SITE_(calltap_site_##name, calltap_entry_##name, #name, calltap_gate_##name,    \
                      calltap_function_##name, CALLTAP_KIND_FUNCTION, NULL, __FILE__, __LINE__, \
                      (void (*)(void))(name), &calltap_location_##name)

#define CALLTAP_DEFINE_SITES_(domain_text, prefix, LIST, SITE_FN, SITE_VOID_FN) \
    LIST(CALLTAP_DESCRIBE_FN_, CALLTAP_DESCRIBE_VOID_FN_)                       \
    __attribute__((used)) static void prefix##_sites_(void)                     \
    {                                                                           \
        static const char calltap_domain[] = domain_text;                       \
        LIST(SITE_FN, SITE_VOID_FN)                                             \
    }                                                                           \
    CALLTAP_MODULE_HOOKS_(prefix)

#endif

#endif
