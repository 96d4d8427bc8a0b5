/* The texts that name a plug-in and its options. */
#include "tools/cli/specs.h"

#include "base/spec.h"
#include "base/text.h"

#include <string.h>

char *spec_escape(const char *text)
{
    GString *escaped = g_string_new(NULL);

    for (; *text != '\0'; text++) {
        if (strchr("\\,;:= \t\r\n", *text) != NULL)
            g_string_append_c(escaped, '\\');
        g_string_append_c(escaped, *text);
    }
    return g_string_free(escaped, FALSE);
}

/* For the caller to free, and @spec points into it. NULL if @text is malformed. */
static char *parse_spec(const char *text, struct ct_spec *spec)
{
    g_autofree char *storage = g_malloc(ct_spec_storage_size(text));

    return ct_spec_parse(text, storage, spec) == 0 ? g_steal_pointer(&storage) : NULL;
}

static void append_setting(GString *spec, const char *key, const char *value)
{
    struct ct_span all = ct_span_of(spec->str);
    g_autofree char *escaped = spec_escape(value);

    g_string_append_printf(spec, "%c%s=%s", ct_span_find(all, ":") < all.end ? ',' : ':', key,
                           escaped);
}

char *spec_anchor(const char *text)
{
    g_autofree char *here = g_get_current_dir();
    GString *anchored = g_string_new(text);
    struct ct_spec spec;
    g_autofree char *storage = parse_spec(text, &spec);

    if (storage == NULL)
        return g_string_free(anchored, FALSE);
    if (ct_spec_value(&spec, CT_BASE_FOLDER_KEY) == NULL)
        append_setting(anchored, CT_BASE_FOLDER_KEY, here);

    /* Or else each process would choose a folder of its own. */
    if (spec_writes_traces(text) && ct_spec_value(&spec, "output") == NULL) {
        g_autoptr(GDateTime) now = g_date_time_new_now_local();
        g_autofree char *folder = g_date_time_format(now, DATED_FOLDER);

        append_setting(anchored, "output", folder);
    }
    return g_string_free(anchored, FALSE);
}

char *spec_part(const char *text, const char *key)
{
    struct ct_spec spec;
    g_autofree char *storage = parse_spec(text, &spec);

    if (storage == NULL)
        return NULL;
    return g_strdup(key != NULL ? ct_spec_value(&spec, key) : spec.name);
}

char *spec_with_default(const char *text, const char *key, const char *value)
{
    g_autofree char *own = spec_part(text, key);
    GString *completed = g_string_new(text);

    if (own == NULL && value != NULL)
        append_setting(completed, key, value);
    return g_string_free(completed, FALSE);
}

char *spec_with_defaults(const char *text, const char *const (*options)[2], size_t count)
{
    char *completed = g_strdup(text);

    for (size_t i = 0; i < count; i++) {
        g_autofree char *before = completed;

        completed = spec_with_default(before, options[i][0], options[i][1]);
    }
    return completed;
}

bool spec_has_expressions(const char *text)
{
    g_autofree char *where = spec_part(text, "where");
    g_autofree char *group = spec_part(text, "group");
    g_autofree char *sum = spec_part(text, "sum");

    return where != NULL || (spec_writes_traces(text) && (group != NULL || sum != NULL));
}

bool spec_writes_traces(const char *text)
{
    g_autofree char *name = spec_part(text, NULL);

    return g_strcmp0(name, "profiler") == 0 || g_strcmp0(name, "sampler") == 0;
}

static bool spec_has_option(const char *text, const char *const *keys)
{
    for (; spec_writes_traces(text) && *keys != NULL; keys++) {
        g_autofree char *value = spec_part(text, *keys);

        if (value != NULL)
            return true;
    }
    return false;
}

bool spec_samples(const char *text)
{
    g_autofree char *name = spec_part(text, NULL);

    return g_strcmp0(name, "sampler") == 0 ||
           spec_has_option(text, (const char *[]){"sample", "sample-event", NULL});
}

bool spec_follows_heap(const char *text)
{
    return spec_has_option(text, (const char *[]){"heap", "heap-sample", "allocator", NULL});
}

bool spec_follows_holders(const char *text)
{
    return spec_follows_heap(text) || spec_has_option(text, (const char *[]){"locks", NULL});
}
