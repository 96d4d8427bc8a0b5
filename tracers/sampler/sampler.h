/* The tracer "sampler", which records the stacks of all threads into a recorder's trace. */
#ifndef CT_SAMPLER_H
#define CT_SAMPLER_H

#include "tracers/recorder/recorder.h"

struct ct_sampler;

/*
 * Make a sampler for what the recording asks, which is still disabled. @recorder must outlive its
 * disable, and its tracer must be the older, so that a forked child has its new trace first. Return
 * 0, or an error with a message; *@out may be set either way.
 */
int ct_sampler_create(struct ct_recorder *recorder, struct ct_sampler **out);

/* NULL does nothing, and succeeds. One sampler can be enabled at a time. */
int ct_sampler_enable(struct ct_sampler *sampler);
int ct_sampler_disable(struct ct_sampler *sampler);

/* For a disabled sampler, or NULL. The first only ends its thread, while calls still drain. */
void ct_sampler_leave(struct ct_sampler *sampler);
void ct_sampler_retire(struct ct_sampler *sampler);

#endif
