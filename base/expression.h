/*
 * Expressions over a call's values, as in --where, --group and --sum. docs/questions.md has the
 * language. One is compiled for each site, and then evaluated in callbacks: with no lock, no
 * malloc(), and no read that could fault.
 */
#ifndef CT_EXPRESSION_H
#define CT_EXPRESSION_H

#include "base/details.h"

#include <calltap/call.h>

enum {
    CT_MAX_EXPRESSION = 1024,      /* bytes */
    CT_MAX_EXPRESSION_TEXT = 1024, /* of a value that is text */
    CT_EXPRESSION_MESSAGE_SIZE = 640,

    /* Option types of the built-in plug-ins alone. The first holds a list, with semicolons. */
    CT_OPTION_KEYS = 0x100,
    CT_OPTION_NUMBER,
    CT_OPTION_CONDITION,
};

/* What an expression is for, and so what it may give. */
enum ct_purpose {
    CT_PURPOSE_KEY,
    CT_PURPOSE_NUMBER,
    CT_PURPOSE_CONDITION,
};

enum ct_class {
    CT_CLASS_SIGNED,
    CT_CLASS_UNSIGNED,
    CT_CLASS_REAL,
    CT_CLASS_TEXT,
};

enum ct_trait {
    CT_TRAIT_LATE = 1,     /* it needs the call to have ended */
    CT_TRAIT_TIMED = 2,    /* and its duration */
    CT_TRAIT_FLEETING = 4, /* it reads memory or a descriptor, which the call may change */
};

struct ct_node {
    uint8_t operation;
    uint8_t class;
    uint8_t left; /* the index of another node, or of an argument */
    uint8_t right;
    uint8_t first_bit;
    uint8_t width;
    uint16_t size;
    union {
        uint64_t bits; /* of a constant, or an offset: in memory, or of a text among the nodes */
        double real;
    };
};

/* The value is an argument under the mask. As a condition, it holds from first to first + span. */
struct ct_shortcut {
    bool exists;
    bool is_wide; /* of 8 bytes, or else of 4 */
    unsigned index;
    uint64_t mask;
    uint64_t first;
    uint64_t span;
};

struct ct_expression {
    struct ct_shortcut shortcut;
    enum ct_class class;
    unsigned traits;
    struct ct_detail type; /* for showing an integer */
    unsigned root;
    struct ct_node nodes[]; /* then its texts */
};

struct ct_expression_fault {
    unsigned place;  /* in the text */
    bool lacks_name; /* the site has no such value, so another site's fault says more */
    char message[CT_EXPRESSION_MESSAGE_SIZE];
};

struct ct_compilation {
    struct ct_span text;
    enum ct_purpose purpose;
    const calltap_site *site;                      /* or NULL, to check all that needs none */
    void *(*allocate)(void *context, size_t size); /* or NULL, to check alone */
    void *context;

    struct ct_expression *expression; /* NULL if there was no memory */
    unsigned traits;
    struct ct_expression_fault fault;
};

/* False if it is wrong, or does not fit the site. */
bool ct_expression_compile(struct ct_compilation *compilation);

/* Take the next expression off a @list with semicolons. */
bool ct_expression_next(struct ct_span *list, struct ct_span *item);

/*
 * Check each expression of the @list that @option holds, and add to *@traits. With @sites, each
 * must also fit one of the loaded sites that this filter selects, if there is any.
 *
 * Return: 0, or -EINVAL with a message that shows the place.
 */
int ct_expressions_check(const char *option, const char *list, enum ct_purpose purpose,
                         const char *sites, unsigned *traits);

struct ct_evaluation {
    calltap_call *call;
    uint64_t duration_ns;
    bool is_unknown; /* set when memory cannot be read, or for a division by zero */
    bool is_null;    /* set by a text whose pointer is NULL, which matches no other */
};

/* Of an expression that is no text. A real number is given as its bits. They change errno. */
uint64_t ct_evaluate(const struct ct_expression *expression, struct ct_evaluation *evaluation);

/* Return the length. One that is cut ends in "...". */
size_t ct_evaluate_text(const struct ct_expression *expression, struct ct_evaluation *evaluation,
                        char text[CT_MAX_EXPRESSION_TEXT + 1]);

static inline uint64_t ct_shortcut_value(const struct ct_shortcut *shortcut, const void *argument)
{
    if (shortcut->is_wide)
        return ct_integer_at(argument, sizeof(uint64_t), false, 0, 0) & shortcut->mask;
    return ct_integer_at(argument, sizeof(int32_t), true, 0, 0) & shortcut->mask;
}

static inline bool ct_shortcut_holds(const struct ct_shortcut *shortcut, const void *argument)
{
    return ct_shortcut_value(shortcut, argument) - shortcut->first <= shortcut->span;
}

/* Of a condition. One that is unknown does not hold. */
static inline bool ct_holds(const struct ct_expression *condition, calltap_call *call,
                            uint64_t duration_ns)
{
    if (condition->shortcut.exists)
        return ct_shortcut_holds(&condition->shortcut,
                                 calltap_call_arg(call, condition->shortcut.index));

    struct ct_evaluation evaluation = {.call = call, .duration_ns = duration_ns};

    return ct_evaluate(condition, &evaluation) != 0 && !evaluation.is_unknown;
}

/* In an epilogue: as the site's hints say, or else by the usual signs. */
bool ct_call_has_failed(calltap_call *call);

#endif
