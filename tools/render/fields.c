/* An event's values under their names, for the formats that programs read. */
#include "tools/render/fields.h"

#include "tools/render/describe.h"

#include <string.h>

#define LARGEST_EXACT (INT64_C(1) << 53)

static bool is_json_as_text(const struct ct_value *value, const char *text)
{
    if (value->type == CALLTAP_TYPE_FLOAT)
        return isfinite(value->real) && fabs(value->real) < 1e300;
    if (value->type == CALLTAP_TYPE_BOOL)
        return strcmp(text, "true") == 0 || strcmp(text, "false") == 0;
    return (value->type == CALLTAP_TYPE_SIGNED || value->type == CALLTAP_TYPE_UNSIGNED) &&
           g_ascii_string_to_signed(text, 10, -LARGEST_EXACT, LARGEST_EXACT, NULL, NULL);
}

static bool is_plain_integer(const char *text)
{
    const char *digits = text + (*text == '-');

    return g_ascii_isdigit(*digits) && (*digits != '0' || digits[1] == '\0') &&
           g_ascii_string_to_signed(text, 10, -LARGEST_EXACT, LARGEST_EXACT, NULL, NULL);
}

/* A description that is one text in quotes becomes that text, as a string is. Bytes stay \xNN. */
static void unquote(GString *text)
{
    static const char escapes[] = "nrt\"\\";
    static const char meanings[] = "\n\r\t\"\\";
    g_autoptr(GString) inside = *text->str == '"' ? g_string_new(NULL) : NULL;
    const char *at = text->str + 1;

    if (inside == NULL)
        return;
    for (; *at != '\0' && *at != '"'; at++) {
        const char *escape = *at == '\\' && at[1] != '\0' ? strchr(escapes, at[1]) : NULL;

        g_string_append_c(inside, *(escape != NULL ? &meanings[escape - escapes] : at));
        at += escape != NULL;
    }
    g_string_append(inside, *at == '"' ? at + 1 : "");
    g_string_assign(text, inside->str);
}

static bool is_null(const struct ct_value *value)
{
    return (value->type == CALLTAP_TYPE_POINTER || value->type == CALLTAP_TYPE_STRING) &&
           value->bits == 0 && value->text == NULL;
}

static void visit_value(const char *name, const struct site_arg *arg, const struct ct_value *value,
                        field_visitor *visit, void *data)
{
    g_autoptr(GString) text = g_string_new_len(value->text, value->text ? value->length : 0);

    if (value->text == NULL)
        describe_value(text, arg, value);
    else if (value->is_cut)
        g_string_append(text, "...");

    bool is_described = value->text == NULL && value->description != NULL;
    bool is_json = is_described ? is_plain_integer(text->str) : is_json_as_text(value, text->str);

    if (is_described)
        unquote(text);
    visit(name, is_null(value) ? NULL : text->str, is_json, data);
}

void fields_visit(const struct step *step, field_visitor *visit, void *data)
{
    const struct event *event = &step->event;
    const struct site *site = event->site;
    struct ct_value values[CT_MAX_VALUES];
    struct ct_description outputs[CT_MAX_VALUES];

    for (unsigned i = 0, count = event_get_values(event, values); i < count; i++) {
        const struct site_arg *arg = &site->args[event->kind == EVENT_END ? site->arg_count : i];

        visit_value(event->kind == EVENT_END ? "return" : arg->name, arg, &values[i], visit, data);
    }
    if (event->kind != EVENT_END)
        return;
    for (unsigned i = 0, count = event_get_outputs(event, outputs); i < count; i++) {
        g_autofree char *name = g_strconcat("*", site->args[outputs[i].index].name, NULL);
        g_autoptr(GString) text = g_string_new_len(outputs[i].text, outputs[i].length);
        bool is_number = is_plain_integer(text->str);

        unquote(text);
        visit(name, text->str, is_number, data);
    }
    if (describe_shows_errno(step))
        visit("errno", strerrorname_np(event->error) ?: "unknown", false, data);
    if (event->outcome == CALLTAP_OUTCOME_SKIPPED || event->outcome == CALLTAP_OUTCOME_UNWOUND)
        visit(event->outcome == CALLTAP_OUTCOME_SKIPPED ? "skipped" : "unwound", "true", true,
              data);
}
