/* A function's arguments and result, with the registers or the stack words that each is passed in.
 */
#ifndef CT_CALLING_SIGNATURE_H
#define CT_CALLING_SIGNATURE_H

#include <calltap/site.h>

/* The name of the type of an argument about which nothing is known but its register. */
#define CT_REGISTER_TYPE "register"

enum {
    CT_MAX_PROBED_ARGS = 20,
    CT_MAX_PIECES = 4,
    CT_MAX_PARAMS_SIZE =
        224, /* of all values, each rounded up to 8 bytes, or to 16 from that size */
};

/* Where a piece is: at the function's entry for an argument, and at its return for a result. */
enum ct_place {
    CT_PLACE_GENERAL = 1, /* in the low bytes of the register with this DWARF number */
    CT_PLACE_VECTOR,      /* in the low bytes, at most 16, of xmm or v with this number */
    CT_PLACE_STACK,       /* this many bytes above the caller's stack pointer at the call */
    CT_PLACE_MEMORY,      /* where the register with this DWARF number points at the entry */
    CT_PLACE_X87,         /* on top of the x87 stack; a result alone */
};

struct ct_piece {
    uint16_t place;
    uint16_t number;
    uint16_t offset; /* in the value */
    uint16_t size;
};

struct ct_passed_value {
    const char *name;
    const char *type_name;
    const char *enumerators; /* as in struct calltap_hints, or NULL */
    enum calltap_type type;
    uint32_t size;
    unsigned piece_count;
    struct ct_piece pieces[CT_MAX_PIECES];
    const char *details; /* see base/details.h; or NULL */
};

/* It has only the values whose places are certain, and that fit. */
struct ct_signature {
    unsigned arg_count;
    bool has_result;
    bool can_be_skipped; /* its caller needs nothing back but the result that is described here */
    struct ct_passed_value values[CT_MAX_PROBED_ARGS + 1]; /* the result after the arguments */
};

/* Where a value of @size goes among a call's parameters, if those before it end at @offset. */
static inline uint32_t ct_param_offset(uint32_t offset, uint32_t size)
{
    uint32_t alignment = size >= 16 ? 16 : 8;

    return (offset + alignment - 1) / alignment * alignment;
}

/* For a function of unknown type: the integer registers as arg1 and so on, and one as the result.
 */
void ct_signature_of_registers(struct ct_signature *signature);

/* What a prototype's texts may take. */
#define CT_PROTOTYPE_STORAGE 4096

/*
 * Read a C declaration such as "long parse(const char *text, size_t length)". The texts of
 * @signature and *@name, which is "" if it has none, point into @storage. It needs no malloc().
 *
 * Return: 0, or -EINVAL with a message that names the place and the cause.
 */
int ct_signature_parse(const char *prototype, char storage[CT_PROTOTYPE_STORAGE], const char **name,
                       struct ct_signature *signature);

#endif
