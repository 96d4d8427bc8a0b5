/* A profiler in another process, which lives as long as our connection to it. */
#ifndef CLI_LEASE_H
#define CLI_LEASE_H

#include "tools/cli/channel.h"

/* @profiler ends in a comma or a colon; @filter may be NULL. Return false after saying why not. */
bool lease_take(struct channel *channel, const char *profiler, const char *filter);

enum wakening {
    WAKE_TIMEOUT,
    WAKE_INPUT,
    WAKE_END, /* an interrupt, or the end of the process */
};

/* Sleep for @ns, which may be infinite, or until @input_fd (-1 for none) can be read. */
enum wakening lease_wait(const struct channel *channel, double ns, int input_fd);

#endif
