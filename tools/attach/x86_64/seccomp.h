/* Whether a process's seccomp filters let calltap run in it. */
#ifndef ATTACH_SECCOMP_H
#define ATTACH_SECCOMP_H

#include "tools/attach/x86_64/tracee.h"

/* As far as that can be told while it runs. *@must_read says that the rest needs a stopped thread.
 */
bool seccomp_check_counts(const struct target *process, bool *must_read, GError **error);

/* @intents are bits of enum intent. */
bool seccomp_check_filters(const struct tracee *tracee, unsigned intents, GError **error);

#endif
