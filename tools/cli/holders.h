/* The options that ask who holds memory and locks: --heap and --locks, and what goes with them. */
#ifndef CLI_HOLDERS_H
#define CLI_HOLDERS_H

#include "tools/cli/cli.h"

extern const GOptionEntry holder_options[];

bool holders_are_asked_for(void);

/* Ask for the wrappers and probes that they need, and those for waits. Call it once, after all
 * others. */
void holders_prepare(bool wants_waits, bool is_attaching);

/* A profiler's @spec with them, for the caller to free. */
char *holders_apply(const char *spec);

#endif
