/* All that attaching does with ptrace(), which differs between processors. */
#ifndef ATTACH_TRACING_H
#define ATTACH_TRACING_H

#include "tools/attach/image.h"

#include <calltap/detail/attach.h>

/* The process that does it. */
#define HELPER_NAME "calltap-ptrace"

/* What a command is going to do, as far as a seccomp filter may mind. */
enum intent {
    INTENT_WRITE_CODE = 1,
    INTENT_SAMPLE = 2,
};

bool tracing_is_supported(void);

/*
 * Start a thread in the process, and have it load @libraries, of which the last is libcalltap.
 * Return the connection on which that is about to greet, or -1.
 */
int tracing_inject(struct image *image, const GPtrArray *libraries, unsigned intents,
                   GError **error);

/*
 * Write @patches while no thread runs, unless the peer of @asker has stopped waiting by then.
 * Return NULL, or why nothing was written.
 */
const char *tracing_patch(struct image *image, const struct calltap_private_patch *patches,
                          size_t count, int asker);

/* Whether this user will be able to attach to the program that this process is about to become. */
bool tracing_will_be_allowed(void);

#endif
