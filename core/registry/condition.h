/* A plug-in's option "where", which lets only some calls through to its tracers. */
#ifndef CT_CONDITION_H
#define CT_CONDITION_H

#include "core/registry/call.h"

/*
 * Put the tracer's condition in front of the callbacks of @entry. Needs the registry lock.
 * Return: 1, 0 if @site lacks what the condition names, or -ENOMEM.
 */
int ct_condition_apply(const calltap_site *site, struct ct_entry *entry);

void ct_conditions_free(calltap_tracer *tracer);

/* Whether the tracer of the call's entry has had no prologue for it, and so must hear nothing. */
static inline bool ct_condition_hides(const calltap_call *call)
{
    return call->entry->condition != NULL && call->hidden_from >> call->entry->index & 1;
}

#endif
