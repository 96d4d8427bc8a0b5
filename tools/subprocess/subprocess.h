/* Children of the command, which the program that it then becomes must not notice. */
#ifndef SUBPROCESS_H
#define SUBPROCESS_H

#include <stdbool.h>

/* Call @work in a child. Return what it does, or a negative errno if it did not get that far. */
int subprocess_call(int (*work)(void *data), void *data);

/*
 * Run the program @words[0] to its end, with its standard output in the descriptor @output.
 * Return its status as from wait(), or a negative errno if it could not be started.
 */
int subprocess_run(char *const *words, char *const *environment, int output, bool hides_errors);

#endif
