/* Sizes and durations as people type them. */
#include "tracers/layout/quantity.h"

#include <calltap/base.h>

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

struct unit {
    const char *spellings; /* each followed by a bar */
    double factor;
};

static const struct unit sizes[] = {
    {"|b|", 1},
    {"k|kb|kib|", 0x1p10},
    {"m|mb|mib|", 0x1p20},
    {"g|gb|gib|", 0x1p30},
    {"t|tb|tib|", 0x1p40},
    {NULL, 0},
};

static const struct unit times[] = {
    {"ns|nsec|", 1},  {"us|usec|µs|μs|", 1e3}, {"ms|msec|", 1e6}, {"s|sec|", 1e9},
    {"m|min|", 60e9}, {"h|", 3600e9},          {NULL, 0},
};

static locale_t c_locale(void)
{
    return newlocale(LC_ALL_MASK, "C", NULL);
}

static double factor_of(const struct unit *units, const char *name)
{
    name += strspn(name, " \t");

    size_t length = strcspn(name, " \t\r\n");

    if (name[length + strspn(name + length, " \t\r\n")] != '\0')
        return 0;
    for (; units->spellings != NULL; units++) {
        for (const char *at = units->spellings; *at != '\0'; at = strchr(at, '|') + 1) {
            if (strcspn(at, "|") == length && strncasecmp_l(at, name, length, c_locale()) == 0)
                return units->factor;
        }
    }
    return 0;
}

/* Negative if @text is no quantity. */
static double parse(const struct unit *units, const char *text)
{
    const double largest = 0x1p62;
    char *unit;
    double number = strtod_l(text, &unit, c_locale());
    double factor = number == 0 && *unit == '\0' ? 1 : factor_of(units, unit);

    return unit != text && factor > 0 && number * factor <= largest ? number * factor : -1;
}

static int parse_size(const char *option, const char *text, uint64_t least, uint64_t most,
                      uint64_t *bytes)
{
    double size = parse(sizes, text);

    if (size < 0)
        return calltap_fail(-EINVAL, "%s cannot be '%s'; write a size such as 512K or 1.5G", option,
                            text);
    if (size < (double)least || size > (double)most)
        return calltap_fail(-EINVAL, "%s cannot be '%s'; it must be from %luK to %luG", option,
                            text, least >> 10, most >> 30);
    *bytes = (uint64_t)size;
    return 0;
}

int ct_parse_log_size(const char *text, uint64_t *bytes)
{
    return parse_size("log-size", text, CT_SMALLEST_RING, CT_MAX_TRACE_SIZE, bytes);
}

int ct_parse_max_size(const char *text, uint64_t *bytes)
{
    return parse_size("max-size", text, CT_SMALLEST_TRACE_LIMIT, CT_MAX_TRACE_SIZE, bytes);
}

int ct_parse_switch(const char *option, const char *text, bool *is_on)
{
    enum {
        OFF = 1,
        ON
    };
    static const struct unit words[] = {
        {"0|no|off|false|", OFF}, {"1|yes|on|true|", ON}, {NULL, 0}};
    double meaning = factor_of(words, text);

    *is_on = meaning == ON;
    return meaning != 0 ? 0
                        : calltap_fail(-EINVAL, "%s cannot be '%s'; write 1 or 0", option, text);
}

int ct_parse_duration(const char *option, const char *text, double *ns)
{
    *ns = parse(times, text);
    if (*ns < 0)
        return calltap_fail(-EINVAL,
                            "%s cannot be '%s'; write a time with its unit, such as 200us or 1.5s",
                            option, text);
    return 0;
}

int ct_parse_sample_rate(const char *text, unsigned *rate)
{
    static const struct unit rates[] = {{"|hz|", 1}, {"k|khz|", 1000}, {NULL, 0}};
    double hertz = parse(rates, text);

    if (hertz < 1 || hertz > CT_MAX_SAMPLE_RATE || hertz != (unsigned)hertz)
        return calltap_fail(-EINVAL,
                            "the sampling rate cannot be '%s'; write a whole number of samples a "
                            "second, from 1 to %d",
                            text, CT_MAX_SAMPLE_RATE);
    *rate = (unsigned)hertz;
    return 0;
}

int ct_parse_sample_clock(const char *text, enum ct_sample_clock *clock)
{
    static const struct unit words[] = {
        {"cpu|", 1 + CT_SAMPLE_CPU}, {"wall|wall-clock|", 1 + CT_SAMPLE_WALL}, {NULL, 0}};
    int meaning = (int)factor_of(words, text);

    if (meaning == 0)
        return calltap_fail(-EINVAL, "the sampling clock cannot be '%s'; write cpu or wall", text);
    *clock = meaning - 1;
    return 0;
}

double ct_unit_ns(const char *name)
{
    return factor_of(times, name);
}
