/* The steps behind the annotation macros. Each "n" is a number that makes a site's names unique. */
#ifndef CALLTAP_DETAIL_ANNOTATE_H
#define CALLTAP_DETAIL_ANNOTATE_H

#include <calltap/detail/each.h>
#include <calltap/detail/types.h>

#define CALLTAP_MAX_VALUES_ 16

static __inline__ __attribute__((format(printf, 1, 2), unused)) void
calltap_check_format_(const char *format, ...)
{
    (void)format;
}

/* A statement, since gcc 14 and later check no format in the dead arm of a "?:". */
#define CALLTAP_CHECK_FORMAT_(...)              \
    do {                                        \
        if (0)                                  \
            calltap_check_format_(__VA_ARGS__); \
    } while (0)

#ifdef CALLTAP_DISABLE

#define CALLTAP_SCOPE_(n, name) (void)0
#define CALLTAP_METHOD_SCOPE_(n) (void)0
#define CALLTAP_CALL_(name, call) (call)
#define CALLTAP_MENTION_(context, value) (void)sizeof(CALLTAP_VALUE_(value));
#define CALLTAP_EVENT_(n, kind, name, ...)                                  \
    do {                                                                    \
        CALLTAP_QUIET_STATEMENT_                                            \
        CALLTAP_EACH_(CALLTAP_MENTION_, CALLTAP_NOTHING_, ~, ##__VA_ARGS__) \
        CALLTAP_END_QUIET_STATEMENT_                                        \
    } while (0)

#else

#include <calltap/detail/module.h>

CALLTAP_MODULE_HOOKS_(calltap_annotations)

CALLTAP_INLINE_ struct calltap_handle *calltap_open_scope_(calltap_abi_gate *gate,
                                                           struct calltap_handle *handle)
{
    if (!CALLTAP_IS_OPEN_(*gate))
        return NULL;
    CALLTAP_ABI_(enter)(gate, handle, NULL);
    return handle;
}

CALLTAP_INLINE_ void calltap_close_scope_(struct calltap_handle *const *open)
{
    if (__builtin_expect(*open != NULL, 0))
        CALLTAP_ABI_(leave)(*open);
}

/* A site with no name takes its function's. */
#define CALLTAP_DESCRIPTION_(kind, gate, name, function, types, pretty)                        \
    {                                                                                          \
        sizeof(struct calltap_abi_site), kind, __LINE__, gate, CALLTAP_DOMAIN, name, __FILE__, \
            function, NULL, types, NULL, NULL, pretty, NULL                                    \
    }

#ifdef __cplusplus

/*
 * A static variable in an inline function or a template can go in no named section, and is
 * exported in a way that stops dlclose(). So the gate is a hidden member of a template, made
 * unique by a local class, and a constructor registers it.
 */
extern "C++" {
namespace calltap_detail
{
#ifdef CALLTAP_OPTIONAL

/* Files that link the library have the same names, and may be in the same module. */
inline namespace optional_1
{
struct CALLTAP_HIDDEN_ registrar {
    calltap_abi_site site;
    const calltap_abi_site *list;
    calltap_abi_batch batch;

    registrar(calltap_abi_site description, calltap_abi_gate *gate)
        : site(description), list(&site), batch()
    {
        site.gate = gate;
        calltap_add_batch_(&batch, &list, &list + 1);
    }
};

#else

struct CALLTAP_HIDDEN_ registrar {
    registrar(calltap_abi_site description, calltap_abi_gate *gate)
    {
        const calltap_abi_site *list = &description;

        description.gate = gate;
        calltap_abi_register(&calltap_module_, &list, &list + 1);
    }
};

#endif

template <class Place> struct CALLTAP_HIDDEN_ site {
    static calltap_abi_gate gate;
    static registrar at_load;

    __attribute__((always_inline)) static calltap_abi_gate &registered_gate()
    {
        (void)&at_load;
        return gate;
    }
};
template <class Place> calltap_abi_gate site<Place>::gate;
template <class Place>
registrar site<Place>::at_load
    __attribute__((init_priority(CALLTAP_PRIORITY_))) (Place::describe(), &gate);

/*
 * In "call_scope(gate), call" the comma operator ends the scope as soon as there is a value, and
 * leaves the call's temporaries alive. After a void call or an exception the destructor does.
 */
struct CALLTAP_HIDDEN_ call_scope {
    calltap_handle handle;
    calltap_handle *open;

    __attribute__((always_inline)) explicit call_scope(calltap_abi_gate *gate)
        : handle(), open(calltap_open_scope_(gate, &handle))
    {
    }
    call_scope(const call_scope &) = delete;

    __attribute__((always_inline)) ~call_scope()
    {
        calltap_close_scope_(&open);
    }

    template <class Value> __attribute__((always_inline)) Value operator,(Value &&value)
    {
        calltap_close_scope_(&open);
        open = nullptr;
        return static_cast<Value &&>(value);
    }
};

#ifdef CALLTAP_OPTIONAL
} // namespace optional_1
#endif
} // namespace calltap_detail
}

#define CALLTAP_SITE_(n, kind, name, types) CALLTAP_PRETTY_SITE_(n, kind, name, types, NULL)
#define CALLTAP_PRETTY_SITE_(n, kind, name, types, pretty)                                         \
    constexpr const char *calltap_function_##n __attribute__((unused)) = __builtin_FUNCTION();     \
    constexpr uint64_t calltap_types_##n __attribute__((unused)) = types;                          \
    struct calltap_place_##n {                                                                     \
        __attribute__((always_inline)) static calltap_abi_site describe()                          \
        {                                                                                          \
            return CALLTAP_DESCRIPTION_(kind, NULL, name, calltap_function_##n, calltap_types_##n, \
                                        pretty);                                                   \
        }                                                                                          \
    }
#define CALLTAP_GATE_(n) ::calltap_detail::site<calltap_place_##n>::registered_gate()

#define CALLTAP_METHOD_SCOPE_(n) CALLTAP_NUMBERED_METHOD_SCOPE_(n)
#define CALLTAP_NUMBERED_METHOD_SCOPE_(n)                                                   \
    constexpr const char *calltap_pretty_##n __attribute__((unused)) = __PRETTY_FUNCTION__; \
    CALLTAP_PRETTY_SITE_(n, CALLTAP_KIND_SCOPE, NULL, 0, calltap_pretty_##n);               \
    CALLTAP_OPEN_SCOPE_(n)

#define CALLTAP_CALL_(name, call) CALLTAP_NUMBERED_CALL_(__COUNTER__, name, call)
#define CALLTAP_NUMBERED_CALL_(n, name, call)           \
    (::calltap_detail::call_scope(__extension__({       \
         CALLTAP_SITE_(n, CALLTAP_KIND_SCOPE, name, 0); \
         &CALLTAP_GATE_(n);                             \
     })),                                               \
     call)

#else

#define CALLTAP_SITE_(n, kind, name, types)                                         \
    static calltap_abi_gate calltap_gate_##n;                                       \
    static const struct calltap_abi_site calltap_site_##n =                         \
        CALLTAP_DESCRIPTION_(kind, &calltap_gate_##n, name, __func__, types, NULL); \
    static const struct calltap_abi_site *calltap_entry_##n CALLTAP_IN_SECTION_ = &calltap_site_##n
#define CALLTAP_GATE_(n) calltap_gate_##n

#define CALLTAP_CALL_(name, call)          \
    __extension__({                        \
        CALLTAP_SCOPE_(__COUNTER__, name); \
        call;                              \
    })

#endif

/* The pointer stays in a register, so a scope that nobody listens to never touches its handle. */
#define CALLTAP_SCOPE_(n, name) CALLTAP_NUMBERED_SCOPE_(n, name)
#define CALLTAP_NUMBERED_SCOPE_(n, name)           \
    CALLTAP_SITE_(n, CALLTAP_KIND_SCOPE, name, 0); \
    CALLTAP_OPEN_SCOPE_(n)
#define CALLTAP_OPEN_SCOPE_(n)                                   \
    struct calltap_handle calltap_handle_##n;                    \
    struct calltap_handle *const calltap_open_##n                \
        __attribute__((cleanup(calltap_close_scope_), unused)) = \
            calltap_open_scope_(&CALLTAP_GATE_(n), &calltap_handle_##n)

/* The types of a, b and c become type(a) | (type(b) | (type(c) | 0) << 4) << 4. */
#define CALLTAP_TYPE_HEAD_(context, value) (0ULL + CALLTAP_VALUE_TYPE_(value)) | ((
#define CALLTAP_TYPE_TAIL_(context, value) ) << CALLTAP_ABI_TYPE_BITS)
#define CALLTAP_TYPES_(first, ...)                                                             \
    (CALLTAP_EACH_(CALLTAP_TYPE_HEAD_, CALLTAP_NOTHING_, ~, ##__VA_ARGS__) 0ULL CALLTAP_EACH_( \
        CALLTAP_TYPE_TAIL_, CALLTAP_NOTHING_, ~, ##__VA_ARGS__))

#define CALLTAP_WIDEN_(context, value) CALLTAP_VALUE_(value),

#define CALLTAP_EVENT_(n, kind, name, ...) CALLTAP_NUMBERED_EVENT_(n, kind, name, ##__VA_ARGS__)
#define CALLTAP_NUMBERED_EVENT_(n, kind, name, ...)                                     \
    do {                                                                                \
        CALLTAP_QUIET_STATEMENT_                                                        \
        CALLTAP_STATIC_ASSERT_(CALLTAP_COUNT_(~, ##__VA_ARGS__) <= CALLTAP_MAX_VALUES_, \
                               "CALLTAP_LOG takes at most 16 values");                  \
        CALLTAP_SITE_(n, kind, name, CALLTAP_TYPES_(~, ##__VA_ARGS__));                 \
        if (CALLTAP_IS_OPEN_(CALLTAP_GATE_(n))) {                                       \
            __extension__ union calltap_abi_value calltap_values_##n[] = {              \
                CALLTAP_EACH_(CALLTAP_WIDEN_, CALLTAP_NOTHING_, ~, ##__VA_ARGS__){0}};  \
            CALLTAP_ABI_(emit)(&CALLTAP_GATE_(n), calltap_values_##n);                  \
        }                                                                               \
        CALLTAP_END_QUIET_STATEMENT_                                                    \
    } while (0)

#endif

#endif
