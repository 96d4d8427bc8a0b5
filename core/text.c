/* Cutting up the lists that users type, in which a backslash escapes the next character. */
#include "core/text.h"

#include <string.h>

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
