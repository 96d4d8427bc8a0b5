/*
 * An interval for the difference between two sets of runs.
 *
 * Where the sides took turns, each run is set against its neighbour, which the machine has treated
 * alike, and the interval is Student's at 95% for those differences. Otherwise it is Welch's, and a
 * third wider: the machine may have drifted between the sides, which no run shows. A side with one
 * run is taken to be as noisy as the other.
 *
 * One run that the machine has disturbed would drown any change in its variance, so outliers are
 * left out first. Trimming every set instead loses too much with five runs.
 */
#include "tools/analysis/estimate.h"

#include <math.h>
#include <stdlib.h>

/* An outlier is farther from the median than both of these. */
#define OUTLYING_SHARE 0.2
#define OUTLYING_DEVIATIONS 5

#define DRIFT_ALLOWANCE (4.0 / 3)

enum {
    OUTLIERS_ONE_IN = 5, /* at most */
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

static double median_of_sorted(const double *values, unsigned count)
{
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* How far from their median @values may lie. Its share is that of @scale, or else of the median. */
static double find_reach(const double *values, unsigned count, double scale, double *median)
{
    g_autofree double *sorted = g_memdup2(values, count * sizeof *values);

    qsort(sorted, count, sizeof *sorted, compare_values);
    *median = median_of_sorted(sorted, count);
    for (unsigned i = 0; i < count; i++)
        sorted[i] = fabs(values[i] - *median);
    qsort(sorted, count, sizeof *sorted, compare_values);

    double far = fmax(OUTLYING_SHARE * (isnan(scale) ? *median : scale),
                      OUTLYING_DEVIATIONS * median_of_sorted(sorted, count));

    return fmax(far, sorted[count - 1 - count / OUTLIERS_ONE_IN]);
}

static struct centre centre_of(const double *values, unsigned count, double scale)
{
    struct centre centre = {0};
    double median;
    double reach = find_reach(values, count, scale, &median);
    double squares = 0;

    /* Welford's steps, which leave no rounding error where all runs are alike. */
    for (unsigned i = 0; i < count; i++) {
        double step = values[i] - centre.mean;

        if (fabs(values[i] - median) > reach)
            continue;
        centre.mean += step / ++centre.kept;
        squares += step * (values[i] - centre.mean);
    }
    centre.variance = centre.kept > 1 ? squares / centre.kept / (centre.kept - 1) : NAN;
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

static struct estimate estimate_in_turns(double *const runs[SIDES], unsigned count, double before)
{
    g_autofree double *differences = g_new(double, count);

    for (unsigned i = 0; i < count; i++)
        differences[i] = runs[AFTER][i] - runs[BEFORE][i];

    struct centre change = centre_of(differences, count, before);

    return (struct estimate){{before, fmax(before + change.mean, 0)},
                             student_t(change.kept - 1) * sqrt(change.variance)};
}

struct estimate estimate_of(double *const runs[SIDES], const unsigned counts[SIDES],
                            bool took_turns)
{
    struct centre before = centre_of(runs[BEFORE], counts[BEFORE], NAN);
    struct centre after = centre_of(runs[AFTER], counts[AFTER], NAN);
    double margin = before.kept < after.kept ? margin_of(before, after) : margin_of(after, before);

    if (took_turns && after.mean > 0)
        return estimate_in_turns(runs, counts[BEFORE], before.mean);
    return (struct estimate){{before.mean, after.mean}, DRIFT_ALLOWANCE * margin};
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
