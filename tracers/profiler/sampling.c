/* The profiler's options for sampling and for frames, parsed. */
#include "tracers/profiler/settings.h"

#include "base/quantity.h"
#include "base/text.h"
#include "format/samples.h"
#include "tracers/sampler/counters.h"

#include <stdio.h>
#include <string.h>

enum {
    WORD_SIZE = 64,
};

#define LONGEST_PERIOD 1e12

/* The usual ones are primes, so that they keep step with no loop. */
static const struct {
    uint64_t usual;
    uint64_t shortest;
} periods[CT_SAMPLE_EVENTS] = {
    [CT_EVENT_PAGE_FAULTS] = {11, 1},
    [CT_EVENT_CYCLES] = {3000017, 100000},
    [CT_EVENT_INSTRUCTIONS] = {3000017, 100000},
    [CT_EVENT_CACHE_MISSES] = {10007, 100},
    [CT_EVENT_BRANCH_MISSES] = {10007, 100},
};

static int parse_sample_rate(const char *text, unsigned *rate)
{
    static const struct ct_unit rates[] = {{"|hz|", 1}, {"k|khz|", 1000}, {NULL, 0}};
    double hertz = ct_quantity_of(rates, text);

    if (hertz < 1 || hertz > CT_MAX_SAMPLE_RATE || hertz != (unsigned)hertz)
        return calltap_fail(-EINVAL,
                            "the sampling rate cannot be '%s'; write a whole number of samples a "
                            "second, from 1 to %d",
                            text, CT_MAX_SAMPLE_RATE);
    *rate = (unsigned)hertz;
    return 0;
}

static int parse_sample_clock(const char *text, enum ct_sample_clock *clock)
{
    static const struct ct_unit words[] = {{"cpu|", 1 + CT_SAMPLE_CPU},
                                           {"wall|wall-clock|", 1 + CT_SAMPLE_WALL},
                                           {"waits|", 1 + CT_SAMPLE_WAITS},
                                           {NULL, 0}};
    int meaning = (int)ct_unit_factor(words, text);

    if (meaning == 0)
        return calltap_fail(-EINVAL, "the sampling clock cannot be '%s'; write cpu, waits or wall",
                            text);
    *clock = meaning - 1;
    return 0;
}

int ct_settings_parse_sampling(const char *rate, const char *clock, struct ct_settings *settings)
{
    if (rate == NULL && clock != NULL)
        return calltap_fail(-EINVAL,
                            "sample-clock needs a rate to sample at, such as --sample 100");
    if (rate == NULL)
        return 0;
    settings->has_sampler = true;
    return parse_sample_rate(rate, &settings->sample_rate)
               ?: parse_sample_clock(clock ?: "cpu", &settings->sample_clock);
}

static const char *text_of(struct ct_span span, char text[WORD_SIZE])
{
    span = ct_span_trim(span);
    snprintf(text, WORD_SIZE, "%.*s", (int)ct_span_length(span), span.start);
    return text;
}

static int parse_event(struct ct_span item, uint64_t chosen[CT_SAMPLE_EVENTS])
{
    static const char *const names[] = {CT_SAMPLE_EVENT_NAMES};
    static const struct ct_unit spellings[] = {{"page-faults|faults|", 1 + CT_EVENT_PAGE_FAULTS},
                                               {"cycles|cpu-cycles|", 1 + CT_EVENT_CYCLES},
                                               {"instructions|", 1 + CT_EVENT_INSTRUCTIONS},
                                               {"cache-misses|", 1 + CT_EVENT_CACHE_MISSES},
                                               {"branch-misses|", 1 + CT_EVENT_BRANCH_MISSES},
                                               {NULL, 0}};
    static const struct ct_unit counts[] = {
        {"|", 1}, {"k|", 1e3}, {"m|", 1e6}, {"g|", 1e9}, {NULL, 0}};
    const char *colon = ct_span_find(item, ":");
    char text[WORD_SIZE];
    int event =
        (int)ct_unit_factor(spellings, text_of((struct ct_span){item.start, colon}, text)) - 1;

    if (event < 0)
        return calltap_fail(-EINVAL, "there is no event '%s'; write %s, %s, %s, %s or %s", text,
                            names[0], names[1], names[2], names[3], names[4]);

    double period =
        colon == item.end
            ? (double)periods[event].usual
            : ct_quantity_of(counts, text_of((struct ct_span){colon + 1, item.end}, text));

    if (period < (double)periods[event].shortest || period > LONGEST_PERIOD ||
        period != (double)(uint64_t)period)
        return calltap_fail(
            -EINVAL, "the period of %s cannot be '%s'; write a whole number of events from %lu on",
            names[event], text, periods[event].shortest);
    if (chosen[event] != 0 && chosen[event] != (uint64_t)period)
        return calltap_fail(-EINVAL, "%s is given twice, with different periods", names[event]);
    chosen[event] = (uint64_t)period;
    return ct_counter_check(event, chosen[event]);
}

int ct_settings_parse_events(const char *list, struct ct_settings *settings)
{
    struct ct_span rest = ct_span_of(list ?: "");
    unsigned count = 0;
    int status = 0;

    for (struct ct_span item; status == 0 && ct_span_next(&rest, ",+", &item); count++)
        status = parse_event(item, settings->event_periods);
    if (list != NULL && count == 0)
        return calltap_fail(-EINVAL, "sample-event names no event; write one such as page-faults");
    settings->has_sampler |= count > 0;
    return status;
}

int ct_settings_parse_frames(const char *text, struct ct_settings *settings)
{
    static const struct ct_unit words[] = {{"mixed|", 1}, {"native|", 2}, {NULL, 0}};
    double meaning = ct_unit_factor(words, text);

    settings->has_native_frames = meaning > 1;
    return meaning > 0
               ? 0
               : calltap_fail(-EINVAL, "frames cannot be '%s'; write mixed or native", text);
}
