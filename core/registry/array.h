/* The tracer array: the immutable list of the enabled tracers' callbacks for one site. */
#ifndef CT_ARRAY_H
#define CT_ARRAY_H

#include <calltap/tracer.h>

/* A typed table's callback, whatever its parameter struct. */
typedef void ct_typed_callback(calltap_call *call, void *params, void *user);

union ct_callback {
    calltap_callback *plain;
    ct_typed_callback *typed;
};

struct ct_expression;

struct ct_entry {
    union ct_callback prologue;
    union ct_callback epilogue;
    void *user;
    void *site_data;
    calltap_tracer *tracer;
    uint32_t index; /* in its array, and so of its slot */
    bool is_typed;

    /* Under a condition, the callbacks above are those of condition.c, and these the tracer's. */
    bool is_guarded_typed;
    const struct ct_expression *condition;
    union ct_callback guarded_prologue;
    union ct_callback guarded_epilogue;
};

struct ct_array {
    const calltap_site *site;
    /*
     * Each runs its half of the whole array, given the first entry's user data. For a lone tracer
     * they are its own callbacks, so the usual call pays for no loop and no test.
     */
    calltap_callback *run_prologues;
    calltap_callback *run_epilogues;

    uint64_t lone_tracer; /* its serial; or one that no tracer has */
    uint32_t site_id;
    uint32_t count;

    struct ct_array *next_retired; /* under the registry lock; callers never read it */

    struct ct_entry entries[];
};

/* All of these need the registry lock. */

/* An array with room for @capacity entries, or NULL. */
struct ct_array *ct_array_create(const calltap_site *site, unsigned capacity);

/* The array counts as a reference to the entry's tracer until ct_array_free(). */
void ct_array_append(struct ct_array *array, const struct ct_entry *entry);
void ct_array_free(struct ct_array *array);

#endif
