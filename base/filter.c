/*
 * Filters over site names.
 *
 * A filter is a list of terms, each a glob over a name or over a domain and a name. The last term
 * that matches decides. The text is parsed again for each site and never stored, because selectors
 * run under the registry lock, where the host's malloc() must not be called. All faults are found
 * once, by ct_filter_check(): matching relies on that, above all for the size of a glob, which it
 * copies to the stack.
 */
#include "base/filter.h"

#include <calltap/base.h>

#include <errno.h>
#include <string.h>

/* A line end counts as a comma, so that a filter can come from a file. */
static const char separators[] = ",\n";

struct rule {
    bool excludes;
    bool has_domain;
    struct ct_span domain;
    struct ct_span name;
};

/* Just past the bracket expression that starts at @open, or NULL if it is not closed. */
static const char *skip_brackets(const char *open, const char *end)
{
    const char *at = open + 1;

    if (at < end && (*at == '!' || *at == '^'))
        at++;
    if (at < end && *at == ']')
        at++;
    at = ct_span_find((struct ct_span){at, end}, "]");
    return at < end ? at + 1 : NULL;
}

/* The first colon that is alone, not escaped and not in brackets, or else the end. */
static const char *find_domain_colon(struct ct_span glob)
{
    for (;;) {
        const char *at = ct_span_find(glob, ":[");

        if (at == glob.end)
            return at;
        if (*at == '[')
            glob.start = skip_brackets(at, glob.end) ?: glob.end;
        else if (at + 1 < glob.end && at[1] == ':')
            glob.start = at + 2;
        else
            return at;
    }
}

static bool has_open_bracket(struct ct_span glob)
{
    while ((glob.start = ct_span_find(glob, "[")) < glob.end) {
        glob.start = skip_brackets(glob.start, glob.end);
        if (glob.start == NULL)
            return true;
    }
    return false;
}

static struct rule parse_rule(struct ct_span item)
{
    struct rule rule = {.excludes = *item.start == '!'};

    item.start += rule.excludes;

    const char *colon = find_domain_colon(item);

    rule.has_domain = colon < item.end;
    if (rule.has_domain) {
        rule.domain = ct_span_trim((struct ct_span){item.start, colon});
        item.start = colon + 1;
    }
    rule.name = ct_span_trim(item);
    return rule;
}

static const char *fault_of(struct ct_span item)
{
    if (ct_span_length(item) >= CT_MAX_GLOB)
        return "is longer than 1023 bytes";
    if (ct_span_ends_in_escape(item))
        return "ends in a backslash; write \\\\ for a real one";
    if (has_open_bracket(item))
        return "has a '[' that is not closed; write \\[ for a real one";

    struct rule rule = parse_rule(item);

    if (ct_span_length(rule.name) == 0)
        return "has no name; write * for every name";
    if (rule.has_domain && ct_span_length(rule.domain) == 0)
        return "has no domain before its ':'";
    if (find_domain_colon(rule.name) < rule.name.end)
        return "has more than one ':'; write \\: for one in a name";
    return NULL;
}

int ct_filter_check(const char *filter)
{
    enum {
        QUOTED_BYTES = 200
    };
    struct ct_span list = {filter, filter + strnlen(filter, CT_MAX_FILTER)};
    struct ct_span item;
    bool is_empty = true;

    if (ct_span_length(list) == CT_MAX_FILTER)
        return calltap_fail(-EINVAL, "the filter is longer than %d bytes", CT_MAX_FILTER - 1);
    for (; ct_span_next(&list, separators, &item); is_empty = false) {
        const char *fault = fault_of(item);
        size_t length = ct_span_length(item);

        if (fault != NULL)
            return calltap_fail(-EINVAL, "bad filter: '%.*s' %s",
                                length < QUOTED_BYTES ? (int)length : QUOTED_BYTES, item.start,
                                fault);
    }
    return is_empty ? calltap_fail(-EINVAL, "the filter is empty; write * for every site") : 0;
}

static bool glob_matches(struct ct_span glob, const char *text)
{
    char pattern[CT_MAX_GLOB];

    memcpy(pattern, glob.start, ct_span_length(glob));
    pattern[ct_span_length(glob)] = '\0';
    return ct_glob_matches(pattern, text);
}

static bool rule_matches(const struct rule *rule, const char *domain, const char *name)
{
    return glob_matches(rule->name, name) &&
           (!rule->has_domain || glob_matches(rule->domain, domain));
}

bool ct_filter_next_term(struct ct_span *filter, struct ct_span *term)
{
    return ct_span_next(filter, separators, term);
}

bool ct_term_matches(struct ct_span term, const char *domain, const char *name)
{
    struct rule rule = parse_rule(term);

    return rule_matches(&rule, domain, name);
}

struct ct_span ct_term_name(struct ct_span term)
{
    return parse_rule(term).name;
}

bool ct_filter_selects(const char *filter, const char *domain, const char *name)
{
    struct ct_span list = ct_span_of(filter);
    struct ct_span term;
    bool is_selected = false;

    for (bool is_first = true; ct_filter_next_term(&list, &term); is_first = false) {
        struct rule rule = parse_rule(term);

        if (is_first)
            is_selected = rule.excludes;
        if (is_selected == rule.excludes && rule_matches(&rule, domain, name))
            is_selected = !rule.excludes;
    }
    return is_selected;
}
