/* Durations in buckets of at most 1.6% width, fine enough to merge traces whose clocks differ. */
#ifndef READ_HISTOGRAM_H
#define READ_HISTOGRAM_H

#include <stdint.h>

enum {
    HISTOGRAM_ROWS = 64,    /* one for each power of two, from 1/16 ns */
    HISTOGRAM_COLUMNS = 64, /* equal steps within it */
};

/* Starts zeroed. */
struct histogram {
    uint64_t count;
    uint64_t **rows; /* NULL while the short list is enough */
    struct listed_bucket *listed;
    unsigned listed_count;
};

void histogram_add(struct histogram *histogram, double ns, uint64_t count);
void histogram_merge(struct histogram *into, const struct histogram *from);

/* Take out what an earlier reading of the same counts had. */
void histogram_subtract(struct histogram *from, const struct histogram *earlier);

/* Take @ns off each duration, and multiply the rest by @factor. */
void histogram_shrink(struct histogram *histogram, double ns, double factor);

/* The duration that @percent of the calls do not exceed, or NaN without calls. */
double histogram_percentile(const struct histogram *histogram, double percent);

/* How many durations are below @ns. */
uint64_t histogram_count_below(const struct histogram *histogram, double ns);

void histogram_clear(struct histogram *histogram);

#endif
