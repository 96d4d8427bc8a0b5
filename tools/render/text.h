/* Turning users' bytes and our numbers into text. Every result is for the caller to g_free(). */
#ifndef RENDER_TEXT_H
#define RENDER_TEXT_H

#include "tools/read/model.h"

/* Valid UTF-8: a byte that is not becomes \xNN, so that names stay distinct. */
char *text_valid(const char *bytes);

/* The same, and with every character escaped that could move or reorder what a terminal shows. */
char *text_printable(const char *bytes);

/* The columns that printable text takes. */
unsigned text_width(const char *text);

/* At most @width columns of printable text, with "..." in place of its middle. */
char *text_shorten(const char *text, unsigned width);

/* Three digits and a unit, such as "1.25 ms"; "-" for an unknown time. */
char *text_duration(double ns);

/* "1,234,567". */
char *text_count(uint64_t count);

/* "12.5"; "-" for a part of nothing. */
char *text_percent(double part, double whole);

/* "1.50 MiB". */
char *text_size(double bytes);

/* "-1,234" or "0.125"; "-" for NaN. */
char *text_number(double number);

/* Printable "domain:name" and "file:line". */
char *text_site(const struct site *site);
char *text_location(const struct site *site);
char *text_file_line(const char *path, unsigned line);

#endif
