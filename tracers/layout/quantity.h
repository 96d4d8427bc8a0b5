/* Sizes and durations as people type them. Parsers return 0, or -EINVAL with a sentence. */
#ifndef CT_QUANTITY_H
#define CT_QUANTITY_H

#include "tracers/layout/layout.h"

#include <stdbool.h>
#include <stdint.h>

/* Such as "4M", "512 kB" or "1.5GiB", all in powers of 1024. */
int ct_parse_log_size(const char *text, uint64_t *bytes);
int ct_parse_max_size(const char *text, uint64_t *bytes);

/* "1", "yes", "on" or "true", and their opposites. */
int ct_parse_switch(const char *option, const char *text, bool *is_on);

/* Such as "2s" or "1.5 ms". Only 0 needs no unit. */
int ct_parse_duration(const char *option, const char *text, double *ns);

/* Such as "1000" or "2 kHz". */
int ct_parse_sample_rate(const char *text, unsigned *rate);
int ct_parse_sample_clock(const char *text, enum ct_sample_clock *clock);

/* The nanoseconds in the unit of time that @name spells, or 0. */
double ct_unit_ns(const char *name);

#endif
