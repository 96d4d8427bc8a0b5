/*
 * Durations in buckets of at most 1.6% width.
 *
 * Most sites of a large trace have few calls. So the first buckets are a sorted list, and rows,
 * which take a kilobyte at the least, come only once that is full.
 */
#include "tools/read/histogram.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

enum {
    COLUMN_BITS = 6,
    FIRST_EXPONENT = -4,
    BUCKETS = HISTOGRAM_ROWS * HISTOGRAM_COLUMNS,
    MANTISSA_BITS = 52,
    EXPONENT_BIAS = 1023,
    MOST_LISTED = 32,
};

struct listed_bucket {
    unsigned bucket;
    uint64_t count;
};

/* The exponent and leading digits of a double are already a logarithmic scale. */
static unsigned bucket_of(double ns)
{
    const int64_t first = (int64_t)(EXPONENT_BIAS + FIRST_EXPONENT) << COLUMN_BITS;
    int64_t bits;

    memcpy(&bits, &ns, sizeof bits);
    return CLAMP((bits >> (MANTISSA_BITS - COLUMN_BITS)) - first, 0, BUCKETS - 1);
}

static double middle_of(unsigned bucket)
{
    int row = (int)(bucket / HISTOGRAM_COLUMNS);

    if (bucket == 0)
        return 0;
    return ldexp(1 + (bucket % HISTOGRAM_COLUMNS + 0.5) / HISTOGRAM_COLUMNS, row + FIRST_EXPONENT);
}

/* The index of the first listed bucket from @bucket on, or their number. */
static unsigned find_listed(const struct histogram *histogram, unsigned bucket)
{
    unsigned index = 0;

    while (index < histogram->listed_count && histogram->listed[index].bucket < bucket)
        index++;
    return index;
}

static uint64_t *counter_in_row(struct histogram *histogram, unsigned bucket)
{
    uint64_t **row = &histogram->rows[bucket / HISTOGRAM_COLUMNS];

    if (*row == NULL)
        *row = g_new0(uint64_t, HISTOGRAM_COLUMNS);
    return &(*row)[bucket % HISTOGRAM_COLUMNS];
}

static void move_to_rows(struct histogram *histogram)
{
    histogram->rows = g_new0(uint64_t *, HISTOGRAM_ROWS);
    for (unsigned i = 0; i < histogram->listed_count; i++)
        *counter_in_row(histogram, histogram->listed[i].bucket) = histogram->listed[i].count;
    g_clear_pointer(&histogram->listed, g_free);
    histogram->listed_count = 0;
}

static __attribute__((noinline)) uint64_t *counter_in_list(struct histogram *histogram,
                                                           unsigned bucket)
{
    unsigned index = find_listed(histogram, bucket);
    unsigned later = histogram->listed_count - index;

    if (index < histogram->listed_count && histogram->listed[index].bucket == bucket)
        return &histogram->listed[index].count;
    if (histogram->listed_count == MOST_LISTED) {
        move_to_rows(histogram);
        return counter_in_row(histogram, bucket);
    }
    histogram->listed = g_renew(struct listed_bucket, histogram->listed, ++histogram->listed_count);
    memmove(&histogram->listed[index + 1], &histogram->listed[index],
            later * sizeof *histogram->listed);
    histogram->listed[index] = (struct listed_bucket){bucket, 0};
    return &histogram->listed[index].count;
}

static void add_to_bucket(struct histogram *histogram, unsigned bucket, uint64_t count)
{
    if (histogram->rows != NULL)
        *counter_in_row(histogram, bucket) += count;
    else
        *counter_in_list(histogram, bucket) += count;
    histogram->count += count;
}

static uint64_t count_in(const struct histogram *histogram, unsigned bucket)
{
    if (histogram->rows != NULL) {
        const uint64_t *row = histogram->rows[bucket / HISTOGRAM_COLUMNS];

        return row != NULL ? row[bucket % HISTOGRAM_COLUMNS] : 0;
    }

    unsigned index = find_listed(histogram, bucket);
    bool is_listed = index < histogram->listed_count && histogram->listed[index].bucket == bucket;

    return is_listed ? histogram->listed[index].count : 0;
}

/* The first bucket from @bucket on that is not empty, or BUCKETS. */
static unsigned next_used(const struct histogram *histogram, unsigned bucket)
{
    for (unsigned i = find_listed(histogram, bucket); i < histogram->listed_count; i++) {
        if (histogram->listed[i].count != 0)
            return histogram->listed[i].bucket;
    }
    while (histogram->rows != NULL && bucket < BUCKETS) {
        if (histogram->rows[bucket / HISTOGRAM_COLUMNS] == NULL)
            bucket += HISTOGRAM_COLUMNS - bucket % HISTOGRAM_COLUMNS;
        else if (count_in(histogram, bucket) == 0)
            bucket++;
        else
            return bucket;
    }
    return BUCKETS;
}

void histogram_add(struct histogram *histogram, double ns, uint64_t count)
{
    if (count > 0)
        add_to_bucket(histogram, bucket_of(ns), count);
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
    for (unsigned i = next_used(from, 0); i < BUCKETS; i = next_used(from, i + 1))
        add_to_bucket(into, i, count_in(from, i));
}

void histogram_subtract(struct histogram *from, const struct histogram *earlier)
{
    for (unsigned i = next_used(from, 0); i < BUCKETS; i = next_used(from, i + 1))
        add_to_bucket(from, i, -MIN(count_in(earlier, i), count_in(from, i)));
}

void histogram_shrink(struct histogram *histogram, double ns, double factor)
{
    struct histogram shrunk = {0};

    for (unsigned i = next_used(histogram, 0); i < BUCKETS; i = next_used(histogram, i + 1))
        histogram_add(&shrunk, fdim(middle_of(i), ns) * factor, count_in(histogram, i));
    histogram_clear(histogram);
    *histogram = shrunk;
}

double histogram_percentile(const struct histogram *histogram, double percent)
{
    double rank = (double)histogram->count * percent / 100;
    uint64_t seen = 0;

    for (unsigned i = next_used(histogram, 0); i < BUCKETS; i = next_used(histogram, i + 1)) {
        seen += count_in(histogram, i);
        if ((double)seen >= rank)
            return middle_of(i);
    }
    return NAN;
}

uint64_t histogram_count_below(const struct histogram *histogram, double ns)
{
    uint64_t seen = 0;

    for (unsigned i = next_used(histogram, 0); i < BUCKETS && middle_of(i) < ns;
         i = next_used(histogram, i + 1))
        seen += count_in(histogram, i);
    return seen;
}

void histogram_clear(struct histogram *histogram)
{
    for (unsigned i = 0; histogram->rows != NULL && i < HISTOGRAM_ROWS; i++)
        g_free(histogram->rows[i]);
    g_free(histogram->rows);
    g_free(histogram->listed);
    *histogram = (struct histogram){0};
}
