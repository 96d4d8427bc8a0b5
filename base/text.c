/* Cutting up the lists that users type, and comparing their words. */
#include "base/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

enum {
    LETTERS_PER_SLIP = 4,
    MOST_SLIPS = 3,
};

static const char white_space[] = " \t\r\n";

struct ct_span ct_span_of(const char *text)
{
    return (struct ct_span){text, text + strlen(text)};
}

const char *ct_span_find(struct ct_span span, const char *separators)
{
    for (const char *at = span.start; at < span.end; at++) {
        if (*at == '\\' && at + 1 < span.end)
            at++;
        else if (strchr(separators, *at) != NULL)
            return at;
    }
    return span.end;
}

bool ct_span_ends_in_escape(struct ct_span span)
{
    const char *at = span.end;

    while (at > span.start && at[-1] == '\\')
        at--;
    return (span.end - at) % 2 == 1;
}

bool ct_span_is_word(struct ct_span span, const char *word)
{
    return ct_span_length(span) == strlen(word) &&
           strncasecmp_l(span.start, word, strlen(word), ct_c_locale()) == 0;
}

struct ct_span ct_span_trim(struct ct_span span)
{
    while (span.start < span.end && strchr(white_space, *span.start) != NULL)
        span.start++;
    while (span.start < span.end && strchr(white_space, span.end[-1]) != NULL &&
           !ct_span_ends_in_escape((struct ct_span){span.start, span.end - 1}))
        span.end--;
    return span;
}

bool ct_span_next(struct ct_span *list, const char *separators, struct ct_span *item)
{
    while (list->start < list->end) {
        const char *end = ct_span_find(*list, separators);

        *item = ct_span_trim((struct ct_span){list->start, end});
        list->start = end < list->end ? end + 1 : end;
        if (ct_span_length(*item) > 0)
            return true;
    }
    return false;
}

char *ct_span_unescape(struct ct_span span, char **cursor)
{
    char *copy = *cursor;

    for (const char *at = span.start; at < span.end; at++) {
        if (*at == '\\' && at + 1 < span.end)
            at++;
        *(*cursor)++ = *at;
    }
    *(*cursor)++ = '\0';
    return copy;
}

static bool is_same_letter(char left, char right)
{
    return tolower_l((unsigned char)left, ct_c_locale()) ==
           tolower_l((unsigned char)right, ct_c_locale());
}

static bool is_within(const char *left, const char *right, int slips)
{
    for (; *left != '\0' && is_same_letter(*left, *right); left++)
        right++;
    if (*left == '\0' || *right == '\0')
        return strlen(left) + strlen(right) <= (size_t)slips;
    if (slips == 0)
        return false;
    if (is_same_letter(left[0], right[1]) && is_same_letter(left[1], right[0]) &&
        is_within(left + 2, right + 2, slips - 1))
        return true;
    return is_within(left + 1, right + 1, slips - 1) || is_within(left + 1, right, slips - 1) ||
           is_within(left, right + 1, slips - 1);
}

int ct_misspelling_distance(const char *typed, const char *meant)
{
    size_t most = strlen(meant) / LETTERS_PER_SLIP;

    for (int slips = 0; slips <= MOST_SLIPS && (size_t)slips <= most; slips++) {
        if (is_within(typed, meant, slips))
            return slips;
    }
    return -1;
}

/* In the host's locale fnmatch() may allocate and dlopen(). */
bool ct_glob_matches(const char *glob, const char *text)
{
    locale_t host_locale = uselocale(ct_c_locale());
    bool matches = fnmatch(glob, text, 0) == 0;

    uselocale(host_locale);
    return matches;
}
