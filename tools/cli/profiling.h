/* The command line's options for the profiler. */
#ifndef CLI_PROFILING_H
#define CLI_PROFILING_H

#include "tools/cli/cli.h"

extern const GOptionEntry profiling_options[];

/* Return a status, after saying what is wrong. */
int profiling_check(void);

/* Make the output folder, and return the profiler with its options; or NULL after saying why. */
char *profiling_prepare(void);

#endif
