/* Between libcalltap and libcalltap-threads.so, which are always installed together. */
#ifndef CT_PRELOAD_H
#define CT_PRELOAD_H

#include "tracers/layout/layout.h"

#include <calltap/base.h>

#include <signal.h>

/* Defined by the preloaded part. */
extern const char calltap_private_preloaded __attribute__((weak, visibility("default")));

/* Return false for a thread of calltap's own, which is to be left alone. */
CALLTAP_EXPORT_ bool calltap_private_thread_creating(void *routine, struct ct_origin *origin);
CALLTAP_EXPORT_ void calltap_private_thread_started(struct ct_origin origin);

/* The program calls sigaction(). Return true if that is dealt with, and has succeeded. */
CALLTAP_EXPORT_ bool calltap_private_sigaction(int number, const struct sigaction *action,
                                               struct sigaction *old);

/* The program blocks @signals. Return the one that it should not, having no use for it; or 0. */
CALLTAP_EXPORT_ int calltap_private_blocking(const sigset_t *signals);

#endif
