/* Sorted ranges of addresses, each with a value. */
#ifndef SYMBOLS_RANGES_H
#define SYMBOLS_RANGES_H

#include <glib.h>
#include <stdint.h>

struct range {
    uint64_t start;
    uint64_t end;
    uint64_t value;
    int rank; /* among those with the same start, the highest is found */
};

GArray *ranges_new(void);
void ranges_sort(GArray *ranges);

/* The last range that starts at or before @address, if it holds it; else NULL. */
const struct range *ranges_find(const GArray *ranges, uint64_t address);

#endif
