/* A file that appears whole or not at all, and replaces an earlier one only then. */
#ifndef CLI_OUTPUT_FILE_H
#define CLI_OUTPUT_FILE_H

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

/* NULL after saying why. Only one can be open. */
FILE *output_file_open(const char *path, bool is_compressed);

/* Keep the file if @status is STATUS_OK and it was written. Return a status. */
int output_file_close(FILE *stream, const char *path, int status);

/* Whether @path is one of @files, under any name. */
bool output_file_is_among(const GPtrArray *files, const char *path);

#endif
