/*
 * The details of a type: what it points at, its fields and its flags. The wrapper generator and the
 * planner write them as text, which lies in a value's hints.
 *
 *     details  ["B"] type {"|" struct}          B: the value counts the bytes that the call handles
 *     type     ("i" | "u" | "o" | "b" | "f") size ["(" names ")" | "[" names "]"]
 *              "p" | "s" | "c" | "k" | ("a" | "x") size | ("*" | "&") type | "#" number
 *     struct   size {";" name "@" offset ["." first-bit "." width] ":" type}
 *     names    {value ["/" mask] "=" name " "}
 *
 * Structs are numbered from 0, so that they can point at each other; one that was left out is
 * empty. Names in square brackets are flags. A text that breaks these rules gives types of which
 * nothing is known.
 */
#ifndef CT_DETAILS_H
#define CT_DETAILS_H

#include "base/text.h"

#include <calltap/site.h>

#include <limits.h>
#include <string.h>

#define CT_COUNTS_BYTES 'B'

/* The failure_value of an unknown failure, where not even NULL or -1 is a sign of one. */
#define CT_RESULT_TELLS_NOTHING 1

/* Or one that has in its two halves the first and the last of the results that are no failure. */
static inline int64_t ct_successes_of(uint32_t first, uint32_t last)
{
    return (int64_t)((uint64_t)last << 32 | first);
}

static inline bool ct_has_successes(const struct calltap_hints *hints)
{
    return hints->failure == CALLTAP_FAILURE_UNKNOWN && hints->failure_value >> 32 > 0;
}

static inline bool ct_is_among_successes(const struct calltap_hints *hints, int64_t result)
{
    return result >= (uint32_t)hints->failure_value && result <= hints->failure_value >> 32;
}

static inline bool ct_defines_failure(const struct calltap_hints *hints)
{
    return hints->failure != CALLTAP_FAILURE_UNKNOWN || ct_has_successes(hints);
}

enum ct_detail_kind {
    CT_DETAIL_SIGNED = 'i',
    CT_DETAIL_UNSIGNED = 'u',
    CT_DETAIL_OCTAL = 'o',
    CT_DETAIL_BOOL = 'b',
    CT_DETAIL_FLOAT = 'f',
    CT_DETAIL_OPAQUE_POINTER = 'p',
    CT_DETAIL_STRING = 's',
    CT_DETAIL_CODE_POINTER = 'c',
    CT_DETAIL_SOCKET_ADDRESS = 'k',
    CT_DETAIL_CHARACTERS = 'a',
    CT_DETAIL_UNKNOWN = 'x',
    CT_DETAIL_CONST_POINTER = '*',
    CT_DETAIL_POINTER = '&',
    CT_DETAIL_STRUCT = '#',
    CT_DETAIL_ERRNO = 'e', /* never in a text */
};

struct ct_detail {
    enum ct_detail_kind kind;
    uint32_t size;
    struct ct_span names;
    bool has_flags;
    const char *inner;   /* the type that it points at, or its first field */
    const char *details; /* all of them */
};

struct ct_field {
    struct ct_span name;
    uint32_t offset;
    uint8_t first_bit;
    uint8_t width; /* 0 unless it is a bit-field */
    struct ct_detail type;
};

struct ct_name {
    struct ct_span name;
    uint64_t value;
    uint64_t mask; /* the bits that must equal the value, if it is a flag */
};

/* From its details, or else from what is known of it without. */
struct ct_detail ct_detail_of(const struct calltap_arg *arg);

static inline bool ct_counts_bytes(const struct calltap_arg *arg)
{
    return arg != NULL && arg->hints.details != NULL && *arg->hints.details == CT_COUNTS_BYTES;
}

/* Without a recipe's word, a pointer to one number or pointer that is not const is taken for one.
 */
bool ct_is_output(const struct calltap_arg *arg);

bool ct_detail_is_integer(const struct ct_detail *type);
bool ct_detail_is_pointer(const struct ct_detail *type);

/* Of an unknown kind, unless @pointer has one. */
struct ct_detail ct_detail_target(const struct ct_detail *pointer);

/* Take the first field off @fields, which starts as a copy of a struct. */
bool ct_field_next(struct ct_detail *fields, struct ct_field *field);

bool ct_name_next(struct ct_span *names, struct ct_name *name);

/* Find the value of an enumerator or a flag anywhere in @text, which may be NULL. */
bool ct_name_find(const char *text, struct ct_span name, int64_t *value);

/* The integer of @size bytes, at most 8, at @bytes; or the bit-field in it, for a @width above 0.
 */
static inline uint64_t ct_integer_at(const void *bytes, uint32_t size, bool is_signed,
                                     unsigned first_bit, unsigned width)
{
    unsigned unused = CHAR_BIT * sizeof(uint64_t) - (width ?: CHAR_BIT * size);
    uint64_t word = 0;

    memcpy(&word, bytes, size);
    word = word >> first_bit << unused;
    return is_signed ? (uint64_t)((int64_t)word >> unused) : word >> unused;
}

#endif
