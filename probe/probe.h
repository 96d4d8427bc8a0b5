/* A probe: a provider's site, and how its values move between registers and its parameters. */
#ifndef CT_PROBE_H
#define CT_PROBE_H

#include "format/plan.h"

#include <calltap/provider.h>

/* One piece of a value. */
struct ct_move {
    uint8_t place; /* enum ct_place */
    bool is_word;  /* a register's low 8 bytes hold it, and its room in the parameters does too */
    bool is_signed;
    uint16_t from; /* an offset in the saved registers, or on the stack */
    uint16_t to;   /* in the parameters */
    uint16_t size;
};

/* Never freed: a call can outlast its module. */
struct ct_probe {
    const calltap_site *site; /* NULL for a guard: see guards.c */
    uintptr_t resume;         /* the code that goes on with the function, past the patch */
    uint8_t *is_armed;        /* what its stub tests */
    struct ct_move *moves;    /* the arguments', then the result's */
    uint8_t arg_moves;
    uint8_t result_moves;
    uint16_t result_offset;
    uint16_t result_words;
    uint8_t vectors; /* enum ct_vectors */
    bool loops_to_entry;
    uint32_t site_id;
};

struct ct_probe_description {
    const char *domain;
    const char *name;
    const char *file;
    unsigned line;
    uintptr_t address;
    const struct ct_signature *signature;
    bool does_not_return;
};

/* How many moves @signature takes; or -1 if its values could not be moved safely. */
int ct_probe_count_moves(const struct ct_signature *signature);

/*
 * A provider whose hooks arm probes. With its first, it gives *@notice, if that is not NULL, to
 * calltap_notice(): by then a trace is open to keep it.
 */
int ct_probe_create_provider(const char **notice, calltap_provider **out);

/* Give @probe, which has its stub and room for its moves, those moves and its site. */
int ct_probe_define(struct ct_probe *probe, calltap_provider *provider,
                    const struct ct_probe_description *description);

#endif
