/* Between libcalltap and libcalltap-threads.so, which are always installed together. */
#ifndef CT_PRELOAD_H
#define CT_PRELOAD_H

#include "tracers/layout/layout.h"

#include <calltap/base.h>

#include <signal.h>

/* Ignored by default, so one that is pending across exec() or a reset of handlers kills nobody. */
#define CT_SAMPLE_SIGNAL SIGURG

/* Defined by the preloaded part. */
extern const char calltap_private_preloaded __attribute__((weak, visibility("default")));

/* Return false for a thread of calltap's own, which is to be left alone. */
CALLTAP_EXPORT_ bool calltap_private_thread_creating(void *routine, struct ct_origin *origin);
CALLTAP_EXPORT_ void calltap_private_thread_started(struct ct_origin origin);

/* sigaction() for the sampler's signal, as the program sees it. */
CALLTAP_EXPORT_ int calltap_private_sigaction(const struct sigaction *action,
                                              struct sigaction *old);

/* Whether blocking @signals would keep samples out, when the program has no use for that. */
CALLTAP_EXPORT_ bool calltap_private_blocks_needlessly(const sigset_t *signals);

#endif
