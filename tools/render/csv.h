/* Users' text as a field of CSV (RFC 4180). */
#ifndef RENDER_CSV_H
#define RENDER_CSV_H

#include <stdio.h>

void csv_print_text(FILE *stream, const char *bytes);

/* A JSON object, whose escapes are left alone. */
void csv_print_json(FILE *stream, const char *json);

/* A comma, and then @number unless it is NaN. */
void csv_print_number(FILE *stream, const char *format, double number);

#endif
