/*
 * The text that names a plug-in and its options.
 *
 * Parsing undoes the escapes once, into storage that the caller gives, so it allocates nothing. The
 * result is the name, then keys and values in turn, each ending in a zero. An empty key ends that
 * list, which is why an option without a name is refused. A key may come twice; the last counts.
 */
#include "base/spec.h"

#include "base/filter.h"
#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum {
    KNOWN_SIZE = 512,
};

size_t ct_spec_storage_size(const char *text)
{
    /* At worst "k," becomes "k\0" "1\0". */
    return 2 * strnlen(text, CT_MAX_SPEC) + sizeof "k\0"
                                                   "1\0";
}

static int parse_setting(struct ct_span item, const char *plugin, char **cursor)
{
    const char *equals = ct_span_find(item, "=");
    const char *key = ct_span_unescape(ct_span_trim((struct ct_span){item.start, equals}), cursor);
    struct ct_span value =
        equals < item.end ? (struct ct_span){equals + 1, item.end} : ct_span_of("1");

    ct_span_unescape(ct_span_trim(value), cursor);
    if (*key == '\0')
        return calltap_fail(-EINVAL, "plug-in '%s' is given an option with no name before its '='",
                            plugin);
    return 0;
}

int ct_spec_parse(const char *text, char *storage, struct ct_spec *spec)
{
    struct ct_span rest = {text, text + strnlen(text, CT_MAX_SPEC)};
    struct ct_span item;

    if (ct_span_length(rest) == CT_MAX_SPEC)
        return calltap_fail(-EINVAL, "a plug-in and its options take at most %d bytes",
                            CT_MAX_SPEC - 1);
    if (ct_span_ends_in_escape(rest))
        return calltap_fail(-EINVAL, "'%.200s' ends in a backslash; write \\\\ for a real one",
                            text);

    const char *colon = ct_span_find(rest, ":");

    spec->name = ct_span_unescape(ct_span_trim((struct ct_span){text, colon}), &storage);
    spec->settings = storage;
    if (*spec->name == '\0')
        return calltap_fail(-EINVAL, "'%.200s' names no plug-in; write NAME[:KEY=VALUE,...]", text);
    rest.start = colon < rest.end ? colon + 1 : colon;
    while (ct_span_next(&rest, ",", &item)) {
        int status = parse_setting(item, spec->name, &storage);

        if (status < 0)
            return status;
    }
    *storage = '\0';
    return 0;
}

static const char *after(const char *text)
{
    return text + strlen(text) + 1;
}

/* Whatever the host's locale does with a capital I. */
static bool is_same_key(const char *left, const char *right)
{
    return strcasecmp_l(left, right, ct_c_locale()) == 0;
}

const char *ct_spec_value(const struct ct_spec *spec, const char *key)
{
    const char *value = NULL;

    for (const char *given = spec->settings; *given != '\0'; given = after(after(given))) {
        if (is_same_key(given, key))
            value = after(given);
    }
    return value;
}

const struct calltap_option *ct_option_find(const struct calltap_option *options, const char *key)
{
    for (; options != NULL && options->name != NULL; options++) {
        if (is_same_key(options->name, key))
            return options;
    }
    return NULL;
}

static int fail_unknown(const struct ct_spec *spec, const struct calltap_option *options,
                        const char *key, bool follows_filter)
{
    const struct calltap_option *first = options;
    char known[KNOWN_SIZE] = "";

    for (; options != NULL && options->name != NULL; options++) {
        size_t used = strlen(known);

        snprintf(known + used, sizeof known - used, "%s, ", options->name);
    }
    return calltap_fail(
        -EINVAL, "plug-in '%s' has no option '%.200s'; it takes: %sfilter%s%s", spec->name, key,
        known, ct_option_find(first, CT_CONDITION_KEY) == NULL ? ", " CT_CONDITION_KEY : "",
        follows_filter ? " (write \\, for a comma in a value)" : "");
}

int ct_spec_check(const struct ct_spec *spec, const struct calltap_option *options)
{
    const char *filter = NULL;

    for (const char *key = spec->settings; *key != '\0'; key = after(after(key))) {
        if (is_same_key(key, "filter"))
            filter = after(key);
        else if (ct_option_find(options, key) == NULL && !is_same_key(key, CT_BASE_FOLDER_KEY) &&
                 !is_same_key(key, CT_CONDITION_KEY))
            return fail_unknown(spec, options, key, filter != NULL);
    }
    return filter == NULL ? 0 : ct_filter_check(filter);
}
