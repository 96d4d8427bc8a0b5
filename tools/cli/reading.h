/* What the commands that read traces share. */
#ifndef CLI_READING_H
#define CLI_READING_H

#include "tools/cli/cli.h"
#include "tools/trace/model.h"

/*
 * Give @use each trace that @paths name, one at a time, and say what could not be read.
 * Return: how many there were, with *@status set to STATUS_FAILED if any failed.
 */
unsigned read_each(char **paths, void (*use)(struct trace *trace, void *data), void *data,
                   int *status);

#endif
