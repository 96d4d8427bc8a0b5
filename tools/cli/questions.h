/* The options that say what the profiler is to find out: --group, --sum and --io. */
#ifndef CLI_QUESTIONS_H
#define CLI_QUESTIONS_H

#include "tools/cli/cli.h"

extern const GOptionEntry question_options[];

bool questions_are_asked(void);

/* Ask for the probes that they need. Call it once, after the command line is parsed. Return a
 * status. */
int questions_prepare(void);

/* A profiler's @spec with those and --where, for the caller to free. */
char *questions_apply(const char *spec);

#endif
