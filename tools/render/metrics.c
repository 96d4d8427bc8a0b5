/* Metrics in tables and lines. */
#include "tools/render/metrics.h"

#include "tools/render/text.h"

#include <inttypes.h>
#include <string.h>

static char *magnitude_text(const struct metric *metric, double value, const struct screen *screen)
{
    if (strcmp(metric->unit, "ns") == 0)
        return screen_duration(screen, value);
    if (strcmp(metric->unit, "bytes") == 0)
        return text_size(value);

    g_autofree char *count = text_count(value < 0x1p64 ? (uint64_t)round(value) : UINT64_MAX);

    return g_strconcat(count, *metric->unit != '\0' ? " " : "", metric->unit, NULL);
}

char *metric_text(const struct metric *metric, double value, const struct screen *screen)
{
    g_autofree char *magnitude = magnitude_text(metric, fabs(value), screen);

    return g_strconcat(value < 0 ? "-" : "", magnitude, NULL);
}

char *metric_cell(const metric_values *values, const struct metric *metric,
                  const struct screen *screen)
{
    const struct metric_value *value = values_find(values, metric);

    return value == NULL ? g_strdup("-") : metric_text(metric, (double)value->value, screen);
}

struct column metric_column(const struct metric *metric, const char *suffix)
{
    g_autofree char *name = g_ascii_strup(metric->name, -1);
    g_autofree char *title = g_strconcat(name, suffix, NULL);

    return (struct column){g_intern_string(title), false, 1};
}

void metrics_describe(GString *line, const metric_values *values)
{
    for (unsigned i = 0; i < values_count(values); i++)
        g_string_append_printf(line, "%s%s=%" PRId64, i == 0 ? " [" : ", ",
                               values_at(values, i)->metric->name, values_at(values, i)->value);
    if (values_count(values) > 0)
        g_string_append_c(line, ']');
}
