/* Probing a module by its plan, before any of its code has run. */
#ifndef CT_PLANNED_H
#define CT_PLANNED_H

#include "probe/request.h"

struct ct_planned;

/* NULL if it gets no probes. What goes wrong becomes a notice. */
struct ct_planned *ct_planned_install(const struct ct_module *module,
                                      const struct ct_request *request);

/* Whether the code at @address leads to one of its stubs. @planned may be NULL. */
bool ct_planned_has_patch(const struct ct_planned *planned, uintptr_t address);

/* For a module that is gone, whose memory this does not touch. @planned may be NULL. */
void ct_planned_forget(struct ct_planned *planned);

#endif
