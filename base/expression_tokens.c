/* The words, numbers, texts and marks of an expression. */
#include "base/expression_parts.h"
#include "base/quantity.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define NO_BREAK_SPACE "\xc2\xa0"

enum {
    LONGEST_NUMBER = 63,
};

void ct_compiler_fail(struct ct_compiler *compiler, const char *place, const char *format, ...)
{
    struct ct_expression_fault *fault = &compiler->job->fault;
    va_list arguments;

    if (compiler->has_failed)
        return;
    compiler->has_failed = true;
    compiler->token.kind = CT_TOKEN_END;
    fault->place = place - compiler->job->text.start;
    va_start(arguments, format);
    vsnprintf(fault->message, sizeof fault->message, format, arguments);
    va_end(arguments);
}

bool ct_span_is(struct ct_span span, const char *text)
{
    return ct_span_length(span) == strlen(text) && memcmp(span.start, text, strlen(text)) == 0;
}

static bool starts_with(struct ct_span span, const char *text)
{
    return ct_span_length(span) >= strlen(text) && memcmp(span.start, text, strlen(text)) == 0;
}

static const char *skip(struct ct_span span, const char *characters)
{
    while (span.start < span.end && strchr(characters, *span.start) != NULL)
        span.start++;
    return span.start;
}

/* "m" is a size, as in "4M". */
static double factor_of(const char *unit, bool *is_time)
{
    double factor = ct_unit_bytes(unit);

    *is_time = factor == 0;
    return *is_time ? ct_unit_ns(unit) : factor;
}

static bool convert_integer(const char *word, struct ct_token *token)
{
    char *unit;

    errno = 0;

    uint64_t number = strtoull_l(word, &unit, 0, ct_c_locale());
    bool has_suffix_of_c = unit[strspn(unit, "uUlL")] == '\0';
    double factor = errno == 0 ? factor_of(has_suffix_of_c ? "" : unit, &token->is_time) : 0;

    if (factor == 0 || __builtin_mul_overflow(number, (uint64_t)factor, &token->constant.bits))
        return false;
    token->constant.class = token->constant.bits > INT64_MAX ? CT_CLASS_UNSIGNED : CT_CLASS_SIGNED;
    return true;
}

/* With a unit it is a whole number of bytes or nanoseconds. */
static bool convert_real(const char *word, struct ct_token *token)
{
    const double largest = 0x1p63;
    char *unit;
    double number = strtod_l(word, &unit, ct_c_locale());
    double factor = factor_of(unit, &token->is_time);

    if (factor == 0 || strchr(".eE", word[strspn(word, DIGITS)] ?: ' ') == NULL ||
        (*unit != '\0' && number * factor >= largest))
        return false;
    if (*unit == '\0')
        token->constant = (struct ct_node){.class = CT_CLASS_REAL, .real = number};
    else
        token->constant = (struct ct_node){.bits = (uint64_t)(number * factor)};
    return true;
}

/* A unit may follow after a space, since no name can. */
static void take_number(struct ct_compiler *compiler, struct ct_span rest)
{
    struct ct_token *token = &compiler->token;
    char word[LONGEST_NUMBER + 1];
    const char *end = skip(rest, CT_WORD_CHARACTERS ".\xc2\xb5\xce\xbc");
    bool has_exponent = (end[-1] | ' ') == 'e' && !starts_with(rest, "0x") && end < rest.end &&
                        strchr("+-", *end) != NULL;

    end = has_exponent ? skip((struct ct_span){end + 1, rest.end}, CT_WORD_CHARACTERS) : end;

    const char *unit = skip((struct ct_span){end, rest.end}, " ");
    const char *unit_end = skip((struct ct_span){unit, rest.end}, CT_WORD_CHARACTERS);

    snprintf(word, sizeof word, "%.*s", (int)(unit_end - unit), unit);
    if (unit_end > unit && factor_of(word, &token->is_time) > 0)
        end = unit_end;
    token->kind = CT_TOKEN_NUMBER;
    token->span.end = end;
    snprintf(word, sizeof word, "%.*s", CT_SPAN(token->span));
    if (end - rest.start > LONGEST_NUMBER ||
        !(convert_integer(word, token) || convert_real(word, token)))
        ct_compiler_fail(compiler, rest.start,
                         "'%s' is no number; write one as in 12, 0x1f, 0644, 1.5ms or 4K", word);
}

static void take_text(struct ct_compiler *compiler, struct ct_span rest)
{
    const char *end =
        ct_span_find((struct ct_span){rest.start + 1, rest.end}, (char[]){*rest.start, '\0'});

    compiler->token.kind = CT_TOKEN_TEXT;
    compiler->token.span.end = end + (end < rest.end);
    if (end == rest.end)
        ct_compiler_fail(compiler, rest.start, "this quote is never closed");
}

static void take_mark(struct ct_compiler *compiler, struct ct_span rest)
{
    static const char *const pairs[] = {"->", "&&", "||", "==", "!=", "<=", ">=", "<<", ">>", "!~"};

    compiler->token.kind = CT_TOKEN_MARK;
    compiler->token.span.end = rest.start + 1;
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        compiler->token.span.end += starts_with(rest, pairs[i]);
    if (ct_span_is(compiler->token.span, "="))
        ct_compiler_fail(compiler, rest.start, "write == to compare, or ~ to match a glob");
    else if (starts_with(rest, "\xe2\x80"))
        ct_compiler_fail(compiler, rest.start,
                         "this is a typographic quote or dash; write \" or -");
    else if (strchr("()[].!~*/%+-<>&|^=", *rest.start) == NULL)
        ct_compiler_fail(compiler, rest.start, "this character has no meaning here");
}

/* An enumerator is known by its own name, so the scopes of C++ before it are passed over. */
static void take_name(struct ct_compiler *compiler, struct ct_span rest)
{
    struct ct_span after = {skip(rest, CT_WORD_CHARACTERS), rest.end};

    while (starts_with(after, "::")) {
        rest.start = after.start + strlen("::");
        after.start = skip(rest, CT_WORD_CHARACTERS);
    }
    compiler->token = (struct ct_token){.kind = CT_TOKEN_NAME, {rest.start, after.start}};
    if (rest.start == after.start)
        ct_compiler_fail(compiler, rest.start, "a name is missing here");
}

void ct_compiler_advance(struct ct_compiler *compiler)
{
    struct ct_span rest = {compiler->token.span.end, compiler->job->text.end};

    if (compiler->has_failed)
        return;
    compiler->last_end = rest.start;
    for (rest.start = skip(rest, " \t\r\n"); starts_with(rest, NO_BREAK_SPACE);
         rest.start = skip(rest, " \t\r\n"))
        rest.start += strlen(NO_BREAK_SPACE);
    compiler->token = (struct ct_token){.kind = CT_TOKEN_END, {rest.start, rest.start}};
    if (rest.start == rest.end)
        return;
    if (strchr(DIGITS, *rest.start) != NULL)
        take_number(compiler, rest);
    else if (*rest.start == '"' || *rest.start == '\'')
        take_text(compiler, rest);
    else if (skip(rest, CT_WORD_CHARACTERS) == rest.start)
        take_mark(compiler, rest);
    else
        take_name(compiler, rest);
}

/* It is shorter than in the expression, so there is room. Other escapes are left to a glob. */
unsigned ct_compiler_keep_text(struct ct_compiler *compiler)
{
    static const char escapes[] = "nrt\"'\\";
    static const char meanings[] = "\n\r\t\"'\\";
    unsigned offset = compiler->text_size;

    for (const char *at = compiler->token.span.start + 1; at < compiler->token.span.end - 1; at++) {
        const char *escape = *at == '\\' ? strchr(escapes, at[1]) : NULL;

        compiler->texts[compiler->text_size++] =
            *(escape != NULL ? &meanings[escape - escapes] : at);
        at += escape != NULL;
    }
    compiler->texts[compiler->text_size++] = '\0';
    return offset;
}

bool ct_expression_next(struct ct_span *list, struct ct_span *item)
{
    const char *at = list->start;

    if (at == NULL)
        return false;
    while ((at = ct_span_find((struct ct_span){at, list->end}, ";\"'")) < list->end && *at != ';') {
        at = ct_span_find((struct ct_span){at + 1, list->end}, (char[]){*at, '\0'});
        at += at < list->end;
    }
    *item = ct_span_trim((struct ct_span){list->start, at});
    list->start = at < list->end ? at + 1 : NULL;
    return true;
}
