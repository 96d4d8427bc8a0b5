/*
 * What tracing adds to a call.
 *
 * That is measured before the program starts, but the processor does not keep its speed: its clock
 * changes, and it may share its core. So a recorder now and then times a piece of work that is like
 * its own, the *pace*. The costs come with the pace at which they were measured, and are scaled by
 * it.
 */
#include "tracers/recorder/cost.h"

#include "tracers/recorder/clock.h"

#include <calltap/detail/profiler.h>

enum {
    CLOCK_ROUNDS = 3,
    CLOCK_READS = 32,
    PACE_CALLS = 4,
    PACE_WORDS = 16,
};

enum ct_cost_class ct_cost_class_of(const calltap_site *site)
{
    return ct_cost_class_for(calltap_site_kind(site), calltap_private_is_provided(site));
}

/* Any clock but the counter may be the program's replacement, which is not to be read for this. */
void ct_cost_of_clock(double ns_per_tick, struct ct_cost costs[CT_COST_CLASSES])
{
    uint64_t fastest = UINT64_MAX;

    if (!ct_clock_is_counter)
        return;
    for (int round = 0; round < CLOCK_ROUNDS; round++) {
        uint64_t start = ct_counter_ticks();
        uint64_t end = start;

        for (int i = 0; i < CLOCK_READS; i++)
            end = ct_counter_ticks();
        fastest = end - start < fastest ? end - start : fastest;
    }

    uint16_t read = ct_cost_of_ns((double)fastest * ns_per_tick / CLOCK_READS);

    for (int kind = 0; kind < CT_COST_CLASSES; kind++)
        costs[kind] = (struct ct_cost){kind == CT_COST_POINT ? 0 : read, read, 0};
}

/* Loads, stores and branches that wait for little, around a reading of the clock. */
static __attribute__((noinline)) void imitate_callback(volatile uint64_t *words)
{
    words[0] = ct_counter_ticks();
#pragma GCC unroll 16
    for (int i = 1; i < PACE_WORDS; i++) {
        uint64_t word = words[PACE_WORDS + i];

        words[i] = word * 3 + i;
        if (word == UINT64_MAX)
            return;
    }
}

uint32_t ct_cost_time_pace(void)
{
    volatile uint64_t words[2 * PACE_WORDS] = {0};
    uint64_t fastest = UINT32_MAX;

    for (int round = 0; round < CLOCK_ROUNDS; round++) {
        uint64_t start = ct_counter_ticks();

        for (int i = 0; i < 2 * PACE_CALLS; i++)
            imitate_callback(words);

        uint64_t ticks = ct_counter_ticks() - start;

        fastest = ticks < fastest ? ticks : fastest;
    }
    return fastest;
}
