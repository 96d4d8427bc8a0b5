/* A resident channel, through which "calltap ctl" and "calltap top" get in without attaching. */
#ifndef CALLTAP_CONTROL_H
#define CALLTAP_CONTROL_H

#include <calltap/base.h>

CALLTAP_BEGIN_DECLS_

/**
 * Accept commands from the same user and from root, as CALLTAP_CONTROL=1 does. This starts two
 * threads that block all signals, use none of the program's descriptors, and do not keep the
 * process alive. A forked child gets its own. A second call does nothing.
 *
 * Context: not a callback or a signal handler.
 * Return: 0, or the error of making the endpoint or the threads.
 */
CALLTAP_EXPORT_ int calltap_control_start(void);

CALLTAP_END_DECLS_

#endif
