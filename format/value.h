/* Values as text, the same for a live call and for a trace. It takes no memory from malloc(). */
#ifndef CT_VALUE_H
#define CT_VALUE_H

#include "base/details.h"
#include "format/decode.h"

#include <calltap/call.h>

/* Text that is cut to fit its buffer, and always ends in a zero. */
struct ct_line {
    char *text;
    size_t size; /* not 0 */
    size_t length;
};

/* Room for any one value. */
#define CT_VALUE_TEXT_SIZE (4 * CT_MAX_STRING + CT_MAX_TEXT)

/* Numbers get a decimal point in any locale. */
void ct_line_add(struct ct_line *line, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* In quotes, with C's escapes for all that could harm a terminal; unless @is_text, for all but
 * ASCII. */
void ct_line_add_quoted(struct ct_line *line, const char *bytes, size_t length, bool is_text,
                        bool is_cut);

/* The same without the quotes. */
void ct_line_add_escaped(struct ct_line *line, const char *bytes, size_t length, bool is_text);

/* An integer by its names, if @type has any; a real number from its bits; or an address. */
void ct_line_add_number(struct ct_line *line, const struct ct_detail *type, uint64_t bits);

/* By its name if it is among @enumerators, which may be NULL. */
void ct_line_add_value(struct ct_line *line, const struct ct_value *value, const char *type_name,
                       const char *enumerators);

/* Whether errno tells why a call failed, given the flags of its payload and its result or NULL. */
bool ct_errno_explains(unsigned flags, const struct ct_value *result);

/* Such as " ENOENT (No such file or directory)"; and " (skipped)" or " (unwound)", if it was. */
void ct_line_add_errno(struct ct_line *line, int error);
void ct_line_add_outcome(struct ct_line *line, enum calltap_outcome outcome);

#endif
