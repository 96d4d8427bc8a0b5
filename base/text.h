/* Text without malloc(). In the lists that users type, a backslash escapes the next character. */
#ifndef CT_TEXT_H
#define CT_TEXT_H

#include <locale.h>
#include <stdbool.h>
#include <stddef.h>

#define CT_WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* Part of a string, with its escapes still in it. */
struct ct_span {
    const char *start;
    const char *end;
};

struct ct_span ct_span_of(const char *text);

static inline size_t ct_span_length(struct ct_span span)
{
    return (size_t)(span.end - span.start);
}

/* The first of @separators that is not escaped, or the end. */
const char *ct_span_find(struct ct_span span, const char *separators);

/* Without the white space at either end that is not escaped. */
struct ct_span ct_span_trim(struct ct_span span);

/* Take the next item that is not empty off @list, trimmed. Return false if there is none. */
bool ct_span_next(struct ct_span *list, const char *separators, struct ct_span *item);

bool ct_span_ends_in_escape(struct ct_span span);

/* Whether @span is @word, in any letter case. */
bool ct_span_is_word(struct ct_span span, const char *word);

/* Copy @span to *@cursor without its escapes, move the cursor past the zero, and return the copy.
 */
char *ct_span_unescape(struct ct_span span, char **cursor);

/* A static object, so this cannot fail and needs no freeing. */
static inline locale_t ct_c_locale(void)
{
    return newlocale(LC_ALL_MASK, "C", NULL);
}

bool ct_glob_matches(const char *glob, const char *text);

/*
 * How many slips of the hand turn @meant into @typed: a letter missing, added, wrong or swapped
 * with the next. Case does not count. -1 if they are too many for it to be a misspelling.
 */
int ct_misspelling_distance(const char *typed, const char *meant);

#endif
