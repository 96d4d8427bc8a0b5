/* Events as printable text. */
#include "tools/render/describe.h"

#include "format/log_format.h"
#include "format/value.h"
#include "tools/render/metrics.h"
#include "tools/render/text.h"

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

void describe_value(GString *line, const struct site_arg *arg, const struct ct_value *value)
{
    char text[CT_VALUE_TEXT_SIZE];
    struct ct_line formatted = {text, sizeof text, 0};

    *text = '\0';
    ct_line_add_value(&formatted, value, arg->type_name, arg->enumerators);

    /* An enumerator's name is the trace's own text. */
    append_printable(line, text);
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

/* A stale errno would mislead. Version 1 has no hints, so there a changed one is shown. */
bool describe_shows_errno(const struct step *end)
{
    const struct event *event = &end->event;
    struct ct_value values[CT_MAX_VALUES];
    bool has_result = event_get_values(event, values) > 0;

    if (event->error == 0)
        return false;
    return ct_errno_explains(event->flags, has_result ? values : NULL) ||
           (event->site->lacks_hints && event->error != end->error_at_begin);
}

/* A buffer of bytes goes by its own name, as when it is read. */
char *describe_output_name(const struct site *site, const struct ct_description *output)
{
    const struct site_arg *arg = &site->args[output->index];
    bool is_buffer = output->length > 0 && *output->text == '"' &&
                     strstr(arg->type_name, "**") == NULL &&
                     strstr(arg->type_name, "sockaddr") == NULL;

    return g_strconcat(is_buffer ? "" : "*", arg->name, NULL);
}

void describe_result(GString *line, const struct step *end)
{
    const struct event *event = &end->event;
    struct ct_description outputs[CT_MAX_VALUES];
    struct ct_value values[CT_MAX_VALUES];
    char text[CT_MAX_TEXT];
    struct ct_line ending = {text, sizeof text, 0};

    if (event_get_values(event, values) > 0) {
        g_string_append(line, " = ");
        describe_value(line, &event->site->args[event->site->arg_count], &values[0]);
    }
    if (describe_shows_errno(end))
        ct_line_add_errno(&ending, event->error);
    ct_line_add_outcome(&ending, event->outcome);
    for (unsigned i = 0, count = event_get_outputs(event, outputs); i < count; i++) {
        g_autofree char *name = describe_output_name(event->site, &outputs[i]);
        g_autofree char *value = g_strndup(outputs[i].text, outputs[i].length);

        g_string_append(line, ", ");
        append_printable(line, name);
        append_printable(g_string_append_c(line, '='), value);
    }
    g_string_append_len(line, text, (gssize)ending.length);
    metrics_describe(line, end->metrics);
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
        describe_value(line, &site->args[first], &values[first]);
    }
}
