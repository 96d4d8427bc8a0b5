/* Sizes and durations as people type them. */
#include "base/quantity.h"

#include "base/text.h"

#include <calltap/base.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const struct ct_unit sizes[] = {
    {"|b|", 1},
    {"k|kb|kib|", 0x1p10},
    {"m|mb|mib|", 0x1p20},
    {"g|gb|gib|", 0x1p30},
    {"t|tb|tib|", 0x1p40},
    {NULL, 0},
};

static const struct ct_unit times[] = {
    {"ns|nsec|", 1},  {"us|usec|µs|μs|", 1e3}, {"ms|msec|", 1e6}, {"s|sec|", 1e9},
    {"m|min|", 60e9}, {"h|", 3600e9},          {NULL, 0},
};

double ct_unit_factor(const struct ct_unit *units, const char *name)
{
    name += strspn(name, " \t");

    size_t length = strcspn(name, " \t\r\n");

    if (name[length + strspn(name + length, " \t\r\n")] != '\0')
        return 0;
    for (; units->spellings != NULL; units++) {
        for (const char *at = units->spellings; *at != '\0'; at = strchr(at, '|') + 1) {
            if (strcspn(at, "|") == length && strncasecmp_l(at, name, length, ct_c_locale()) == 0)
                return units->factor;
        }
    }
    return 0;
}

double ct_quantity_of(const struct ct_unit *units, const char *text)
{
    const double largest = 0x1p62;
    char *unit;
    double number = strtod_l(text, &unit, ct_c_locale());
    double factor = number == 0 && *unit == '\0' ? 1 : ct_unit_factor(units, unit);

    return unit != text && factor > 0 && number * factor <= largest ? number * factor : -1;
}

double ct_unit_bytes(const char *name)
{
    return ct_unit_factor(sizes, name);
}

int ct_parse_size(const char *option, const char *text, uint64_t *bytes)
{
    double size = ct_quantity_of(sizes, text);

    if (size < 0)
        return calltap_fail(-EINVAL, "%s cannot be '%s'; write a size such as 512K or 1.5G", option,
                            text);
    *bytes = (uint64_t)size;
    return 0;
}

int ct_parse_switch(const char *option, const char *text, bool *is_on)
{
    enum {
        OFF = 1,
        ON
    };
    static const struct ct_unit words[] = {
        {"0|no|off|false|", OFF}, {"1|yes|on|true|", ON}, {NULL, 0}};
    double meaning = ct_unit_factor(words, text);

    *is_on = meaning == ON;
    return meaning != 0 ? 0
                        : calltap_fail(-EINVAL, "%s cannot be '%s'; write 1 or 0", option, text);
}

int ct_parse_duration(const char *option, const char *text, double *ns)
{
    *ns = ct_quantity_of(times, text);
    if (*ns < 0)
        return calltap_fail(-EINVAL,
                            "%s cannot be '%s'; write a time with its unit, such as 200us or 1.5s",
                            option, text);
    return 0;
}

double ct_unit_ns(const char *name)
{
    return ct_unit_factor(times, name);
}
