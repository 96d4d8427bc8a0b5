/* The options that say what the profiler is to find out: --group, --sum and --io. */
#ifndef CLI_QUESTIONS_H
#define CLI_QUESTIONS_H

#include "tools/cli/cli.h"

extern const GOptionEntry question_options[];

bool questions_are_asked(void);

/* Ask for the probes that they need. Call it once, after the command line is parsed. */
void questions_prepare(void);

/* Append them and --where to the options of a profiler, each with a comma after it. */
void questions_append(GString *spec);

#endif
