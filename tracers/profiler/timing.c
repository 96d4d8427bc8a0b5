/* The profiler's options about timing and its cost, parsed. */
#include "tracers/profiler/settings.h"

#include "base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"

static const char *conflict_of(const char *(*get)(const void *source, const char *name),
                               const void *source, const struct ct_settings *settings)
{
    if (settings->modes != CT_MODE_ACCUM)
        return "events, call paths and stacks need the time of every call";
    if (settings->snapshot_over_ns >= 0)
        return "a snapshot of a slow call needs the time of every call";
    if (get(source, "where") != NULL || get(source, "group") != NULL ||
        get(source, "sum") != NULL || settings->has_files)
        return "where, group, sum and io look at every call";
    return NULL;
}

static int parse_time_every(const char *text, uint32_t *every)
{
    char *end;
    long number = strtol(text, &end, 10);

    if (ct_span_is_word(ct_span_trim(ct_span_of(text)), "auto"))
        *every = CT_TIME_EVERY_AUTO;
    else if (number >= 1 && number <= CT_MAX_TIME_EVERY && end[strspn(end, BLANKS)] == '\0')
        *every = number;
    else
        return calltap_fail(-EINVAL,
                            "time-every cannot be '%s'; write auto, or a whole number from 1 to %d",
                            text, CT_MAX_TIME_EVERY);
    return 0;
}

static bool take_cost(const char **text, uint16_t *cost)
{
    char *end;
    unsigned long number = strtoul(*text, &end, 10);
    bool is_number = end != *text && number <= UINT16_MAX;

    *cost = number;
    *text = end + (*end == '/');
    return is_number;
}

/* The pace, and then the three costs of each class, with slashes between. */
static int parse_costs(const char *text, struct ct_settings *settings)
{
    const char *rest = text;
    bool is_sound = text == NULL || take_cost(&rest, &settings->pace);

    for (struct ct_cost *cost = settings->costs;
         text != NULL && cost < settings->costs + CT_COST_CLASSES; cost++)
        is_sound = is_sound && take_cost(&rest, &cost->inside) &&
                   take_cost(&rest, &cost->outside) && take_cost(&rest, &cost->untimed);
    return is_sound ? 0
                    : calltap_fail(-EINVAL,
                                   "call-cost cannot be '%s'; leave it to 'calltap record'", text);
}

int ct_settings_parse_timing(const char *(*get)(const void *source, const char *name),
                             const void *source, struct ct_settings *settings)
{
    const char *every = get(source, "time-every");
    const char *conflict = every != NULL ? conflict_of(get, source, settings) : NULL;

    if (conflict != NULL)
        return calltap_fail(
            -EINVAL, "time-every keeps the totals of sites alone, and %s; leave out one of the two",
            conflict);
    return (every != NULL ? parse_time_every(every, &settings->time_every) : 0)
               ?: parse_costs(get(source, "call-cost"), settings);
}
