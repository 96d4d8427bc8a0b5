/* Events as printable text. */
#include "tools/export/describe.h"

#include "tools/export/text.h"
#include "tracers/layout/format.h"

#include <stdlib.h>
#include <string.h>

static void append_printable(GString *line, const char *bytes)
{
    g_autofree char *printable = text_printable(bytes);

    g_string_append(line, printable);
}

static void append_site(GString *line, const struct site *site)
{
    append_printable(line, site->domain);
    g_string_append_c(line, ':');
    append_printable(line, site->name);
}

static void append_string(GString *line, const struct ct_value *value)
{
    g_autoptr(GString) text = g_string_new_len(value->text, value->length);

    g_string_replace(text, "\\", "\\\\", 0);
    g_string_replace(text, "\"", "\\\"", 0);
    g_string_append_c(line, '"');
    append_printable(line, text->str);
    g_string_append(line, value->is_cut ? "\"..." : "\"");
}

static void append_bytes(GString *line, const struct ct_value *value)
{
    g_string_append_c(line, '{');
    for (unsigned i = 0; i < MIN(value->size, CT_MAX_VALUE_SIZE); i++)
        g_string_append_printf(line, "%02x", ((const unsigned char *)value->bytes)[i]);
    g_string_append(line, value->size > CT_MAX_VALUE_SIZE ? "...}" : "}");
}

static void append_value(GString *line, const struct ct_value *value)
{
    bool is_pointer = value->type == CALLTAP_TYPE_POINTER || value->type == CALLTAP_TYPE_STRING;
    bool is_word = value->size <= sizeof value->bits;

    if (value->text != NULL)
        append_string(line, value);
    else if (is_pointer && value->bits == 0)
        g_string_append(line, "NULL");
    else if (is_pointer)
        g_string_append_printf(line, "0x%" G_GINT64_MODIFIER "x", value->bits);
    else if (value->type == CALLTAP_TYPE_FLOAT)
        g_string_append_printf(line, "%.*g", value->size == sizeof(float) ? 7 : 15, value->real);
    else if (value->type == CALLTAP_TYPE_BOOL)
        g_string_append(line, value->bits != 0 ? "true" : "false");
    else if (value->type == CALLTAP_TYPE_SIGNED && is_word)
        g_string_append_printf(line, "%" G_GINT64_FORMAT, (int64_t)value->bits);
    else if (value->type == CALLTAP_TYPE_UNSIGNED && is_word)
        g_string_append_printf(line, "%" G_GUINT64_FORMAT, value->bits);
    else
        append_bytes(line, value);
}

void describe_value(GString *line, const struct site_arg *arg, const struct ct_value *value)
{
    size_t length;
    const char *name = ct_enumerator_of(arg->enumerators, (int64_t)value->bits, &length);
    g_autofree char *word = name == NULL ? NULL : g_strndup(name, length);

    if (word != NULL)
        append_printable(line, word);
    else
        append_value(line, value);
}

void describe_begin(GString *line, const struct event *event)
{
    struct ct_value values[CT_MAX_VALUES];
    unsigned count = event_get_values(event, values);

    append_site(line, event->site);
    if (!event->has_values || event->site->kind == CALLTAP_KIND_SCOPE)
        return;
    g_string_append_c(line, '(');
    for (unsigned i = 0; i < count; i++) {
        g_string_append(line, i > 0 ? ", " : "");
        append_printable(line, event->site->args[i].name);
        g_string_append_c(line, '=');
        describe_value(line, &event->site->args[i], &values[i]);
    }
    g_string_append_c(line, ')');
}

/* A stale errno would mislead. */
bool describe_shows_errno(const struct step *end)
{
    struct ct_value values[CT_MAX_VALUES];
    bool looks_failed = event_get_values(&end->event, values) > 0 &&
                        values[0].type == CALLTAP_TYPE_SIGNED && values[0].bits == UINT64_MAX;

    return end->event.error != 0 && (end->event.error != end->error_at_begin || looks_failed);
}

void describe_result(GString *line, const struct step *end)
{
    const struct event *event = &end->event;
    struct ct_value values[CT_MAX_VALUES];

    if (event_get_values(event, values) > 0) {
        g_string_append(line, " = ");
        describe_value(line, &event->site->args[event->site->arg_count], &values[0]);
    }
    if (describe_shows_errno(end))
        g_string_append_printf(line, ", errno %d (%s)", event->error,
                               strerrorname_np(event->error) ?: "unknown");
    if (event->outcome == CALLTAP_OUTCOME_SKIPPED)
        g_string_append(line, " (skipped)");
    else if (event->outcome == CALLTAP_OUTCOME_UNWOUND)
        g_string_append(line, " (unwound)");
}

static void append_message(GString *line, const char *format, const struct ct_value *values,
                           unsigned count)
{
    char *message = ct_format_message(format, values, count);

    append_printable(line, message ?: "");
    free(message);
}

void describe_point(GString *line, const struct event *event, uint64_t number)
{
    static const char *const verbs[] = {"begins", "reaches", "ends"};
    const struct site *site = event->site;
    struct ct_value values[CT_MAX_VALUES];
    unsigned count = event_get_values(event, values);
    unsigned first = MIN(count, site->kind == CALLTAP_KIND_LOG_AT || site_is_request(site));

    if (site->kind == CALLTAP_KIND_NORETURN) {
        describe_begin(line, event);
        return;
    }
    if (site->kind == CALLTAP_KIND_LOG || site->kind == CALLTAP_KIND_LOG_AT) {
        append_message(line, site->name, values + first, count - first);
        return;
    }
    if (site_is_request(site)) {
        g_string_append_printf(line, number != 0 ? "request #%" G_GUINT64_FORMAT : "request #?",
                               number);
        g_string_append_printf(line, " %s ", verbs[site->kind - CALLTAP_KIND_REQUEST_BEGIN]);
    }
    append_site(line, site);
    if (count > first) {
        g_string_append(line, " = ");
        append_value(line, &values[first]);
    }
}
