/* The intervals that diff gives. */
#include "tests/unit/property.h"
#include "tools/analysis/estimate.h"

#include <math.h>

enum {
    MOST_RUNS = 12,
    TRIALS = 2000,
};

static double random_share(void)
{
    return ((double)random_below(1 << 30) + 0.5) / (1 << 30);
}

static double random_normal(void)
{
    return sqrt(-2 * log(random_share())) * cos(2 * M_PI * random_share());
}

/* The variances are 1 and 1, so Student's t has 4 degrees of freedom. */
static void sides_apart_get_welchs_interval_and_a_third(void **state)
{
    struct estimate estimate = estimate_of(
        (double *[]){(double[]){3, 1, 2}, (double[]){11, 12, 13}}, (unsigned[]){3, 3}, false);

    (void)state;
    assert_true(estimate_change(&estimate) == 10);
    assert_true(fabs(estimate.margin - 4.0 / 3 * 2.776 * sqrt(2.0 / 3)) < 1e-6);
}

static void runs_that_are_all_alike_leave_no_doubt(void **state)
{
    struct estimate estimate =
        estimate_of((double *[]){(double[]){7, 7}, (double[]){8, 8}}, (unsigned[]){2, 2}, false);

    (void)state;
    assert_true(estimate.margin == 0);
    assert_false(estimate_is_noise(&estimate));
}

PROPERTY(in_turns_it_holds_the_true_change_19_times_in_20_despite_drift, 20)
{
    const unsigned count = 2 + random_below(MOST_RUNS - 1);
    const unsigned counts[SIDES] = {count, count};
    const double change = 25;
    double values[SIDES][MOST_RUNS];
    unsigned misses = 0;

    for (unsigned trial = 0; trial < TRIALS; trial++) {
        for (enum side side = BEFORE; side < SIDES; side++) {
            for (unsigned i = 0; i < counts[side]; i++)
                values[side][i] = 100 + 10 * i + side * change + 2 * random_normal();
        }

        struct estimate estimate =
            estimate_of((double *[]){values[BEFORE], values[AFTER]}, counts, true);

        misses += fabs(estimate_change(&estimate) - change) > estimate.margin;
    }

    assert_in_range(misses, TRIALS / 35, TRIALS / 14);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sides_apart_get_welchs_interval_and_a_third),
        cmocka_unit_test(runs_that_are_all_alike_leave_no_doubt),
        property_test(in_turns_it_holds_the_true_change_19_times_in_20_despite_drift),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
