/* Making sure that no other thread stands in code that is about to change. */
#ifndef CT_PROBE_THREADS_H
#define CT_PROBE_THREADS_H

#include <calltap/detail/attach.h>

/* Have the command of @session write @patches while it holds all threads. Return NULL, or why not.
 */
const char *ct_threads_patch(uint64_t session, const struct calltap_private_patch *patches,
                             size_t count);

/* Wait until each has left the instruction at which it stands now. False if one does not in time.
 */
bool ct_threads_await_progress(void);

#endif
