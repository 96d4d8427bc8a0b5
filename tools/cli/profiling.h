/* The command line's options for the profiler. */
#ifndef CLI_PROFILING_H
#define CLI_PROFILING_H

#include "tools/cli/cli.h"

#include <sys/types.h>

extern const GOptionEntry profiling_options[];

/* The value of -o, or NULL. */
const char *profiling_output(void);

bool profiling_samples(void);

/* Once, before choices_check(). Return a status, after saying what is wrong. */
int profiling_check(bool is_attaching);

/* Make the output folder for @user, and return the profiler with its options; or NULL after saying
 * why. */
char *profiling_prepare(uid_t user);

#endif
