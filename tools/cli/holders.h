/* The options that ask who holds memory and locks: --heap and --locks, and what goes with them. */
#ifndef CLI_HOLDERS_H
#define CLI_HOLDERS_H

#include "tools/cli/cli.h"

extern const GOptionEntry holder_options[];

bool holders_are_asked_for(void);

/* Ask for the wrappers and probes that they need. Call it once, before any other probe is added. */
void holders_prepare(void);

/* A profiler's @spec with them, for the caller to free. */
char *holders_apply(const char *spec);

#endif
