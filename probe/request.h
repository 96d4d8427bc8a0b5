/* The probes that a command has asked for, and getting a module's plan for them. */
#ifndef CT_REQUEST_H
#define CT_REQUEST_H

#include "probe/module.h"
#include "probe/plan_reader.h"

enum {
    CT_REQUEST_VARIABLES = 4,
};

struct ct_request {
    char *settings[CT_REQUEST_VARIABLES + 1]; /* the planner's environment */
    long trusted_filters;
    uint64_t session; /* of a command that has attached, or 0 */
};

/* Copy it from the environment, which the program may change. False if it asks for no probes. */
bool ct_request_read(struct ct_request *request);

/* False for lack of memory. Free it either way. */
bool ct_request_make(struct ct_request *request, uint64_t session, const char *filter,
                     const char *prototypes);
void ct_request_free(struct ct_request *request);

/* Whether a term may select a function of @domain. */
bool ct_request_names(const struct ct_request *request, const char *domain);

/* Map the plan of @module, for the caller to unmap. Return NULL, or why there is none. */
const char *ct_request_get_plan(const struct ct_request *request, const struct ct_module *module,
                                const char *path, const char *domain, struct ct_plan *plan);

#endif
