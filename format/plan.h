/*
 * A plan: the functions of one module that are to be probed, with all that symbols, DWARF and a
 * scan of the code have told of them. The planner writes it and the probe library reads it. They
 * are installed together, so the layout may change in any release.
 *
 * It is a header, the functions, their values, and then texts that each end in a zero. A text is
 * given by its offset among those, and offset 0 is "".
 */
#ifndef CT_PLAN_H
#define CT_PLAN_H

#include "base/calling/signature.h"
#include "base/hash.h"

#include <string.h>
#include <sys/stat.h>

#define CT_PLAN_MAGIC "CTPLAN1"

/* A filter, in which every term has a domain. */
#define CT_PROBE_VARIABLE "CALLTAP_PROBE"

/* Prototypes that the user has given, each ended by a semicolon. */
#define CT_PROTOTYPES_VARIABLE "CALLTAP_PROTOTYPES"

/* A folder of plans for that filter, each called as CT_PLAN_NAME. It is only a cache. */
#define CT_PLANS_VARIABLE "CALLTAP_PLANS"
#define CT_PLAN_NAME "%016llx.plan"

/* How many seccomp filters the command ran the planner under. With more, it is not run. */
#define CT_SECCOMP_VARIABLE "CALLTAP_SECCOMP_FILTERS"

/* "1" to make sites of the program's imports. */
#define CT_IMPORTS_VARIABLE "CALLTAP_IMPORTS"

/*
 * It is installed beside the probe library, which runs "calltap-plan module PATH DOMAIN" for a
 * module that has no plan yet, with the variables above. The plan goes to standard output.
 */
#define CT_PLANNER "calltap-plan"

/* What it gives the command, as a GVariant: the folder of plans, the filter, and plans. */
#define CT_PLANNER_ANSWER "(ayayaay)"

enum {
    CT_MAX_DISPLACED = 24,
    CT_MAX_PLANNED = 200000,
};

/* The widest vector registers that any code of a module uses. */
enum ct_vectors {
    CT_VECTORS_128,
    CT_VECTORS_256,
    CT_VECTORS_ANY,
    CT_VECTORS_OF_ARGUMENTS, /* in no plan: any that can hold an argument or a result */
};

struct ct_plan_header {
    char magic[8];
    uint64_t key;
    uint32_t vectors;
    uint32_t function_count;
    uint32_t value_count;
    uint32_t text_size;
    uint32_t notice; /* for calltap_notice(), such as how many functions were refused */
    uint32_t reserved;

    /* The code of a runtime that walks its own stack, and so cannot call through a thunk. */
    uint64_t runtime_start;
    uint64_t runtime_size;
};

/* How a function's entry is made to jump. */
struct ct_patch {
    uint8_t offset; /* of the jump in the function, which may start with a landing mark */
    uint8_t length; /* of the whole instructions that it displaces */

    /*
     * 0 for a jump that reaches the stub by itself. Else it is a short one to unused padding, which
     * is this far from the patch, and takes the long one.
     */
    int16_t padding;
    uint8_t bytes[CT_MAX_DISPLACED]; /* those instructions */
    uint8_t padding_bytes[8];        /* what the long jump covers there, and then zeros */
};

enum ct_function_flag {
    CT_FUNCTION_HAS_RESULT = 1,
    CT_FUNCTION_CAN_BE_SKIPPED = 2,
    CT_FUNCTION_IS_UNTYPED = 4,     /* it has no values here, but ct_signature_of_registers() */
    CT_FUNCTION_LOOPS_TO_ENTRY = 8, /* it jumps to its own patch, which is then no new call */
    CT_FUNCTION_DOES_NOT_RETURN = 16,
};

struct ct_plan_function {
    uint64_t address; /* as in the module's file */
    uint32_t name;
    uint32_t file;
    uint32_t line;
    uint32_t first_value; /* functions may share values */
    uint16_t arg_count;
    uint16_t flags;
    struct ct_patch patch;
};

struct ct_plan_value {
    uint32_t name;
    uint32_t type_name;
    uint32_t enumerators;
    uint32_t details;
    uint32_t size;
    uint32_t type;
    uint32_t piece_count;
    struct ct_piece pieces[CT_MAX_PIECES];
};

/* The length of the domain of a module whose file is called @name: up to ".so", if it has that. */
static inline size_t ct_domain_length(const char *name)
{
    for (const char *at = name; (at = strstr(at, ".so")) != NULL; at++) {
        if (at > name && (at[strlen(".so")] == '\0' || at[strlen(".so")] == '.'))
            return (size_t)(at - name);
    }
    return strlen(name);
}

/* What a plan is found by. @file stands in for a build id of size 0. */
static inline uint64_t ct_plan_key(const char *domain, const void *build_id, size_t size,
                                   const struct stat *file)
{
    uint64_t key = ct_hash(CT_HASH_START, domain, strlen(domain) + 1);

    if (size > 0)
        return ct_hash(key, build_id, size);

    const int64_t facts[] = {(int64_t)file->st_ino, file->st_size, file->st_mtim.tv_sec,
                             file->st_mtim.tv_nsec};

    return ct_hash(key, facts, sizeof facts);
}

#endif
