/* Writing one event of the Trace Event Format. */
#include "tools/export/chrome_event.h"

#include "tools/render/fields.h"
#include "tools/render/json.h"

#include <stdlib.h>
#include <string.h>

enum {
    BUFFER_SIZE = 65536,
    FRACTION_DIGITS = 3,
};

/* Past this, JavaScript's numbers skip integers. */
static void append_quoted(GString *text, const char *bytes)
{
    json_t *string = json_text(bytes);
    char *quoted = json_dumps(string, JSON_ENCODE_ANY);

    g_string_append(text, quoted);
    free(quoted);
    json_decref(string);
}

char *chrome_names(const char *name, const char *category)
{
    GString *names = g_string_new(NULL);

    chrome_text_arg(names, "name", name);
    chrome_text_arg(names, "cat", category);
    return g_string_free(names, FALSE);
}

/* By hand, since printf() would take most of the time of an export. */
static void append_microseconds(GString *text, uint64_t ns)
{
    char digits[32];
    char *first = digits + sizeof digits;

    for (int i = 0; i <= FRACTION_DIGITS || ns > 0; i++, ns /= 10) {
        if (i == FRACTION_DIGITS)
            *--first = '.';
        *--first = (char)('0' + ns % 10);
    }
    g_string_append_len(text, first, digits + sizeof digits - first);
}

void chrome_open(struct event_writer *writer, const char *names, char phase, const char *place,
                 int64_t ns)
{
    char middle[] = ",\"ph\":\"?\",";
    GString *text = writer->text;

    *strchr(middle, '?') = phase;
    g_string_append(text, writer->count++ > 0 ? ",\n{" : "\n{");
    g_string_append(text, names);
    g_string_append(text, middle);
    g_string_append(text, place);
    g_string_append(text, ",\"ts\":");
    append_microseconds(text, ns);
}

void chrome_add_duration(struct event_writer *writer, int64_t ns)
{
    g_string_append(writer->text, ",\"dur\":");
    append_microseconds(writer->text, ns);
}

void chrome_flush(struct event_writer *writer)
{
    fwrite(writer->text->str, 1, writer->text->len, writer->stream);
    g_string_truncate(writer->text, 0);
}

void chrome_close(struct event_writer *writer, const char *args)
{
    if (*args != '\0')
        g_string_append_c(g_string_append(g_string_append(writer->text, ",\"args\":{"), args), '}');
    g_string_append_c(writer->text, '}');
    if (writer->text->len >= BUFFER_SIZE)
        chrome_flush(writer);
}

void chrome_arg(GString *args, const char *name, const char *json)
{
    if (args->len > 0)
        g_string_append_c(args, ',');
    append_quoted(args, name);
    g_string_append(g_string_append_c(args, ':'), json);
}

void chrome_text_arg(GString *args, const char *name, const char *text)
{
    chrome_arg(args, name, "");
    append_quoted(args, text);
}

static void add_field(const char *name, const char *text, bool is_json, void *args)
{
    (is_json ? chrome_arg : chrome_text_arg)(args, name, text ?: "NULL");
}

void chrome_value_args(GString *args, const struct step *step)
{
    fields_visit(step, add_field, args);
}

void chrome_metric_args(GString *args, const struct step *step)
{
    for (unsigned i = 0; i < values_count(step->metrics); i++) {
        const struct metric_value *value = values_at(step->metrics, i);
        g_autofree char *name = g_strconcat("metric:", value->metric->name, NULL);
        g_autofree char *number = g_strdup_printf("%" G_GINT64_FORMAT, value->value);

        chrome_arg(args, name, number);
    }
}
