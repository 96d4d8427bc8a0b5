/* Sizes, times and words as people type them. Parsers return 0, or -EINVAL with a message. */
#ifndef CT_QUANTITY_H
#define CT_QUANTITY_H

#include <stdbool.h>
#include <stdint.h>

/* A list of them ends with NULL spellings. */
struct ct_unit {
    const char *spellings; /* each followed by a bar */
    double factor;
};

/* The factor of the unit that @name spells, in any letter case; or 0. */
double ct_unit_factor(const struct ct_unit *units, const char *name);

/* A number times its unit. Negative if @text is none. */
double ct_quantity_of(const struct ct_unit *units, const char *text);

/* Such as "4M", "512 kB" or "1.5GiB", all in powers of 1024. */
int ct_parse_size(const char *option, const char *text, uint64_t *bytes);

/* "1", "yes", "on" or "true", and their opposites. */
int ct_parse_switch(const char *option, const char *text, bool *is_on);

/* Such as "2s" or "1.5 ms". Only 0 needs no unit. */
int ct_parse_duration(const char *option, const char *text, double *ns);

/* The bytes in the unit of size that @name spells, or 0. */
double ct_unit_bytes(const char *name);

/* The nanoseconds in the unit of time that @name spells, or 0. */
double ct_unit_ns(const char *name);

#endif
