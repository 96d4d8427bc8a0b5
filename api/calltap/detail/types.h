/* Compile-time steps that classify types and widen values, once for C and once for C++. */
#ifndef CALLTAP_DETAIL_TYPES_H
#define CALLTAP_DETAIL_TYPES_H

#include <calltap/abi.h>

#define CALLTAP_INLINE_ static __inline__ __attribute__((always_inline, unused))
#define CALLTAP_HIDDEN_ __attribute__((visibility("hidden")))

/*
 * Both languages define:
 *   CALLTAP_DECAYED_(T)       the unqualified type that a parameter declared as T has
 *   CALLTAP_TYPE_OF_(T)       the enum calltap_type of that type
 *   CALLTAP_VALUE_TYPE_(x)    the enum calltap_type of an annotation's value
 *   CALLTAP_VALUE_(x)         the value as a union calltap_abi_value
 *   CALLTAP_ID_(x)            an integer or a pointer as a uint64_t
 */

#ifdef __cplusplus
extern "C++" {
#include <atomic>
#include <type_traits>

namespace calltap_detail
{
/* Only for decltype. As a template argument, a type with attributes (va_list) draws a warning. */
template <class T> T decay(T value);
template <class T> T decay(const std::atomic<T> &value);

template <class T, bool = std::is_enum<T>::value> struct plain {
    using type = T;
};
template <class T> struct plain<T, true> : std::underlying_type<T> {
};

/* The standard library counts __float128 too, which a reader would take for a long double. */
template <class T>
struct is_real : std::integral_constant<bool, std::is_same<T, long double>::value ||
                                                  (std::is_floating_point<T>::value &&
                                                   sizeof(T) <= sizeof(double))> {
};

template <class T, class Plain = typename plain<T>::type>
struct type_of : std::integral_constant<calltap_type,
                                        std::is_same<T, bool>::value           ? CALLTAP_TYPE_BOOL
                                        : std::is_same<T, const char *>::value ? CALLTAP_TYPE_STRING
                                        : is_real<T>::value                    ? CALLTAP_TYPE_FLOAT
                                        : std::is_floating_point<T>::value     ? CALLTAP_TYPE_OTHER
                                        : std::is_signed<Plain>::value         ? CALLTAP_TYPE_SIGNED
                                        : std::is_unsigned<Plain>::value ? CALLTAP_TYPE_UNSIGNED
                                        : std::is_scalar<T>::value       ? CALLTAP_TYPE_POINTER
                                                                         : CALLTAP_TYPE_OTHER> {
};

/* As in C, a small integer counts as an int; and a char * is text here, whatever it is in an API.
 */
template <class T>
struct value_type_of
    : type_of<typename std::conditional<std::is_floating_point<T>::value, double, T>::type> {
};
template <> struct value_type_of<bool> : type_of<int> {
};
template <> struct value_type_of<char *> : type_of<const char *> {
};

template <> struct value_type_of<unsigned char *> : type_of<const char *> {
};
template <> struct value_type_of<const unsigned char *> : type_of<const char *> {
};

template <class T> type_of<T> classify(T value);

template <class T> CALLTAP_INLINE_ int64_t bits_of(T *value)
{
    return reinterpret_cast<intptr_t>(value);
}
template <class T> CALLTAP_INLINE_ int64_t bits_of(T value)
{
    return static_cast<int64_t>(value);
}
CALLTAP_INLINE_ int64_t bits_of(decltype(nullptr))
{
    return 0;
}

template <class T> CALLTAP_INLINE_ calltap_abi_value widen(T value)
{
    calltap_abi_value wide;
    wide.integer = bits_of(value);
    return wide;
}
CALLTAP_INLINE_ calltap_abi_value widen(double value)
{
    calltap_abi_value wide;
    wide.real = value;
    return wide;
}
CALLTAP_INLINE_ calltap_abi_value widen(float value)
{
    return widen(static_cast<double>(value));
}
CALLTAP_INLINE_ calltap_abi_value widen(long double value)
{
    return widen(static_cast<double>(value));
}
template <class T> CALLTAP_INLINE_ calltap_abi_value widen(const std::atomic<T> &value)
{
    return widen(value.load());
}
} // namespace calltap_detail
}

#define CALLTAP_STATIC_ASSERT_ static_assert
#define CALLTAP_SAMPLE_(T) (*static_cast<__typeof__(T) *>(nullptr))
#define CALLTAP_DECAYED_(T) decltype(::calltap_detail::decay(CALLTAP_SAMPLE_(T)))
#define CALLTAP_TYPE_OF_(T) decltype(::calltap_detail::classify(CALLTAP_SAMPLE_(T)))::value
#define CALLTAP_VALUE_TYPE_(x) \
    ::calltap_detail::value_type_of<decltype(::calltap_detail::decay(x))>::value
#define CALLTAP_VALUE_(x) ::calltap_detail::widen(x)
#define CALLTAP_ID_(x) static_cast<uint64_t>(::calltap_detail::bits_of(x))

#else

#define CALLTAP_STATIC_ASSERT_ _Static_assert
#define CALLTAP_IS_LIKE_(x, sample) (__builtin_classify_type(x) == __builtin_classify_type(sample))

/* clang-format off */
/* Other floating types, such as __float128 and _Decimal64, have these sizes but not these formats. */
#if defined(__FLT32_MANT_DIG__) && !defined(__clang__)
#define CALLTAP_ISO_REALS_ _Float32: CALLTAP_TYPE_FLOAT, _Float64: CALLTAP_TYPE_FLOAT, \
                           _Float32x: CALLTAP_TYPE_FLOAT, _Float64x: CALLTAP_TYPE_FLOAT,
#else
#define CALLTAP_ISO_REALS_
#endif
#define CALLTAP_CLASSIFY_(x)                                  \
    __extension__ _Generic((x),                               \
        _Bool: CALLTAP_TYPE_BOOL,                             \
        const char *: CALLTAP_TYPE_STRING,                    \
        char: (char)-1 < 1 ? CALLTAP_TYPE_SIGNED : CALLTAP_TYPE_UNSIGNED, \
        signed char: CALLTAP_TYPE_SIGNED,                     \
        short: CALLTAP_TYPE_SIGNED,                           \
        int: CALLTAP_TYPE_SIGNED,                             \
        long: CALLTAP_TYPE_SIGNED,                            \
        long long: CALLTAP_TYPE_SIGNED,                       \
        float: CALLTAP_TYPE_FLOAT,                            \
        double: CALLTAP_TYPE_FLOAT,                           \
        long double: CALLTAP_TYPE_FLOAT,                      \
        CALLTAP_ISO_REALS_                                    \
        default: CALLTAP_IS_LIKE_(x, 0)           ? CALLTAP_TYPE_UNSIGNED \
                 : CALLTAP_IS_LIKE_(x, (void *)0) ? CALLTAP_TYPE_POINTER  \
                                                  : CALLTAP_TYPE_OTHER)

/* The conditional operator promotes bit-fields and turns arrays into pointers. */
#define CALLTAP_PROMOTED_(x) (*(__typeof__(1 ? (x) : 0) *)0)
#define CALLTAP_VALUE_TYPE_(x) \
    _Generic(CALLTAP_PROMOTED_(x), char *: CALLTAP_TYPE_STRING, \
             unsigned char *: CALLTAP_TYPE_STRING,              \
             const unsigned char *: CALLTAP_TYPE_STRING, \
             default: CALLTAP_IS_LIKE_(CALLTAP_PROMOTED_(x), 0.0) \
                 ? CALLTAP_TYPE_FLOAT : CALLTAP_CLASSIFY_(CALLTAP_PROMOTED_(x)))
/* clang-format on */

CALLTAP_INLINE_ union calltap_abi_value calltap_widen_integer_(int64_t value)
{
    return (union calltap_abi_value){.integer = value};
}

CALLTAP_INLINE_ union calltap_abi_value calltap_widen_real_(double value)
{
    return (union calltap_abi_value){.real = value};
}

/* The comma operator drops qualifiers and turns arrays and functions into pointers. */
#define CALLTAP_DECAYED_(T) __typeof__(((void)0, *(__typeof__(T) *)0))
#define CALLTAP_TYPE_OF_(T) CALLTAP_CLASSIFY_(*(CALLTAP_DECAYED_(T) *)0)

/* Both branches must compile, so each gets the value only if it is the chosen one. */
#define CALLTAP_IF_REAL_(x, yes, no) __builtin_choose_expr(CALLTAP_IS_LIKE_(x, 0.0), yes, no)
#define CALLTAP_VALUE_(x)                                                       \
    CALLTAP_IF_REAL_(x, calltap_widen_real_((double)CALLTAP_IF_REAL_(x, x, 0)), \
                     calltap_widen_integer_((int64_t)CALLTAP_IF_REAL_(x, 0, x)))
#define CALLTAP_ID_(x) ((uint64_t)(x))

#endif

#endif
