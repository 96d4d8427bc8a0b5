/* The plan of one loaded module, while it is being carried out. */
#ifndef CT_MODULE_PLAN_H
#define CT_MODULE_PLAN_H

#include "probe/probe.h"
#include "probe/request.h"

enum {
    CT_PLAN_NOTICE_SIZE = 256,
};

struct ct_module_plan {
    const struct ct_module *module;
    char domain[NAME_MAX + 1];
    struct ct_plan plan;
    unsigned failures;
    const char *first_failed;
    const char *first_cause;
};

/* False if @request wants nothing of @module, or after a notice. */
bool ct_module_plan_open(struct ct_module_plan *job, const struct ct_module *module,
                         const struct ct_request *request);

/* Give a notice of what has failed: of all, if there is a @cause. */
void ct_module_plan_close(struct ct_module_plan *job, const char *cause);

void ct_module_plan_fail(struct ct_module_plan *job, const struct ct_plan_function *function,
                         const char *cause);

/* Where the patch goes. */
uintptr_t ct_module_plan_address(const struct ct_module_plan *job,
                                 const struct ct_plan_function *function);

/* NULL if the patch and its padding lie in the module's code; else that they do not. */
const char *ct_module_plan_check_place(const struct ct_module_plan *job,
                                       const struct ct_plan_function *function);

/* The same, and that the bytes under the patch are the planned ones. */
const char *ct_module_plan_check_code(const struct ct_module_plan *job,
                                      const struct ct_plan_function *function);

/* It points at @signature, which is filled in. */
struct ct_probe_description ct_module_plan_describe(const struct ct_module_plan *job,
                                                    const struct ct_plan_function *function,
                                                    struct ct_signature *signature);

#endif
