/* Users' text and our numbers as JSON values. */
#include "tools/export/json.h"

#include "tools/export/text.h"

/* Enough for a tenth of a nanosecond in a day, and few enough to print 0.1 as 0.1. */
#define DIGITS 15

json_t *json_text(const char *bytes)
{
    g_autofree char *valid = text_valid(bytes);

    return json_string(valid);
}

json_t *json_known_text(const char *bytes)
{
    return *bytes != '\0' ? json_text(bytes) : json_null();
}

json_t *json_count(uint64_t value)
{
    return json_integer((json_int_t)MIN(value, INT64_MAX));
}

json_t *json_rounded(double number, double parts)
{
    return isfinite(number * parts) ? json_real(round(number * parts) / parts) : json_null();
}

json_t *json_ns(double ns)
{
    return json_rounded(ns, 10);
}

void json_add_label(json_t *object, const struct thread_label *label)
{
    if (label->process != NULL)
        json_object_set_new(object, "pid", json_count(label->process->pid));
    if (label->number != 0) {
        json_object_set_new(object, "thread", json_count(label->number));
        json_object_set_new(object, "tid", json_count(label->tid));
        json_object_set_new(object, "thread_name", json_text(label->name));
    }
}

void json_print(json_t *value, FILE *stream)
{
    json_dumpf(value, stream, JSON_INDENT(2) | JSON_REAL_PRECISION(DIGITS));
    fputc('\n', stream);
    json_decref(value);
}
