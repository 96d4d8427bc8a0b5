/*
 * Yuen's interval for a difference of trimmed means.
 *
 * A run that the machine disturbs can take twice as long as the others, and would drown any change
 * in the usual variance. So a fifth of the runs at each end is left out of the mean, and counts in
 * the variance as the nearest run that is kept. Below five runs nothing is left out, which makes it
 * Welch's interval. A side with one run is taken to be as noisy as the other.
 */
#include "tools/analysis/estimate.h"

#include <math.h>
#include <stdlib.h>

enum {
    TRIMMED_ONE_IN = 5,
};

struct centre {
    double mean;
    double variance; /* of that mean */
    unsigned kept;
};

static int compare_values(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static struct centre centre_of(double *values, unsigned count)
{
    unsigned cut = count / TRIMMED_ONE_IN;
    struct centre centre = {.kept = count - 2 * cut};
    double squares = 0;
    double sum = 0;

    qsort(values, count, sizeof *values, compare_values);

    double low = values[cut];
    double high = values[count - 1 - cut];

    for (unsigned i = cut; i < count - cut; i++)
        sum += values[i];

    double clamped_mean = (sum + cut * (low + high)) / count;

    for (unsigned i = 0; i < count; i++)
        squares += pow(CLAMP(values[i], low, high) - clamped_mean, 2);
    centre.mean = sum / centre.kept;
    centre.variance = count > 1 ? squares / centre.kept / (centre.kept - 1) : NAN;
    return centre;
}

/* Student's t at 97.5%: from a table where it is steep, and then by its expansion. */
static double student_t(double freedom)
{
    static const double first[] = {12.706, 4.303, 3.182, 2.776, 2.571};
    unsigned below = MAX((unsigned)freedom, 1);

    if (below < G_N_ELEMENTS(first))
        return first[below - 1] * pow(first[below] / first[below - 1], fdim(freedom, below));
    return 1.960 + 2.372 / freedom + 2.823 / pow(freedom, 2) + 2.556 / pow(freedom, 3);
}

static double margin_of(struct centre few, struct centre many)
{
    if (few.kept == 1)
        return many.kept == 1 ? NAN
                              : student_t(many.kept - 1) * sqrt(many.variance * (many.kept + 1));

    double variance = few.variance + many.variance;

    if (!(variance > 0))
        return variance;
    return sqrt(variance) * student_t(pow(variance, 2) / (pow(few.variance, 2) / (few.kept - 1) +
                                                          pow(many.variance, 2) / (many.kept - 1)));
}

struct estimate estimate_of(double *const runs[SIDES], const unsigned counts[SIDES])
{
    struct centre before = centre_of(runs[BEFORE], counts[BEFORE]);
    struct centre after = centre_of(runs[AFTER], counts[AFTER]);

    return (struct estimate){{before.mean, after.mean},
                             before.kept < after.kept ? margin_of(before, after)
                                                      : margin_of(after, before)};
}

double estimate_change(const struct estimate *estimate)
{
    return estimate->values[AFTER] - estimate->values[BEFORE];
}

double estimate_percent(const struct estimate *estimate, double change)
{
    return 100 * change / estimate->values[BEFORE];
}

bool estimate_is_noise(const struct estimate *estimate)
{
    return estimate->margin > 0 && fabs(estimate_change(estimate)) <= estimate->margin;
}
