/* What a value points at, as text. This runs in callbacks: no malloc(), and no read that could
 * fault. */
#ifndef CT_DETAILED_H
#define CT_DETAILED_H

#include "base/details.h"
#include "format/value.h"

/* The text at @address, or for a @length that is not negative the bytes. False if they cannot be
 * read. */
bool ct_line_add_memory(struct ct_line *line, uint64_t address, int64_t length, bool is_text);

/* The value of @type that lies at @address. False, with nothing added, if there is nothing to show.
 */
bool ct_line_add_object(struct ct_line *line, const struct ct_detail *type, uint64_t address);

/* The same for a socket address of @length, which may be SIZE_MAX. */
bool ct_line_add_socket_address(struct ct_line *line, uint64_t address, size_t length);

/* A number or a pointer. Only text and code are looked at through it. */
void ct_line_add_scalar(struct ct_line *line, const struct ct_detail *type, uint64_t bits);

#endif
