/*
 * Encoding a call's values. No pointer is followed in a way that could fault.
 *
 * The values are written straight into the ring, before the event is committed, so
 * ct_payload_bound() must never be less than what is written; that includes the byte past a
 * string's limit. They carry no types: the reader takes those from the site's record, and
 * format/decode.c must step by the same sizes.
 *
 * A log statement's string is read directly, as far as its format promises, just as printf() would.
 * An API function's is read through the kernel, since const char * promises nothing. Bytes after a
 * string's end are cleared, so none of the program's other data reaches the trace.
 */
#include "tracers/recorder/payload.h"

#include "base/details.h"
#include "format/log_format.h"
#include "tracers/print/describe.h"
#include "tracers/recorder/system.h"

#include <string.h>

#define WORD sizeof(uint64_t)

enum {
    LONGEST_PART = 4, /* a character, which is not added in part */
};

/* How far a string argument may be read. */
enum {
    NOT_TEXT = -1, /* a log statement prints only its address */
    UNKNOWN = -2,  /* an API function's, which may point anywhere */
};

static size_t stored_size(const struct calltap_arg *arg)
{
    return arg->size < CT_MAX_VALUE_SIZE ? arg->size : CT_MAX_VALUE_SIZE;
}

static size_t description_bound(size_t string_limit)
{
    return ct_round_up(sizeof(struct ct_description_head) + string_limit + 1, WORD) / WORD;
}

static size_t bound_of(const struct calltap_arg *arg, size_t string_limit)
{
    size_t text = arg->type == CALLTAP_TYPE_STRING ? sizeof(uint16_t) + string_limit + 1 : 0;

    return (ct_round_up(stored_size(arg), WORD) + ct_round_up(text, WORD)) / WORD +
           (arg->type != CALLTAP_TYPE_STRING && ct_needs_describing(arg)
                ? description_bound(string_limit)
                : 0);
}

size_t ct_payload_bound(const calltap_site *site, bool is_result, size_t string_limit)
{
    size_t words = 1;

    if (is_result && calltap_site_result(site) != NULL)
        words += bound_of(calltap_site_result(site), string_limit);
    for (unsigned i = 0; i < calltap_site_arg_count(site); i++) {
        if (!is_result)
            words += bound_of(calltap_site_arg(site, i), string_limit);
        else if (ct_is_output(calltap_site_arg(site, i)))
            words += description_bound(string_limit);
    }
    return words;
}

static bool is_plain(const struct calltap_arg *arg)
{
    return arg->type != CALLTAP_TYPE_STRING && !ct_needs_describing(arg) && !ct_is_output(arg) &&
           (arg->size == sizeof(uint32_t) || arg->size == sizeof(uint64_t));
}

bool ct_payload_is_plain(const calltap_site *site)
{
    for (unsigned i = 0; i < calltap_site_arg_count(site); i++) {
        if (!is_plain(calltap_site_arg(site, i)))
            return false;
    }
    return calltap_site_result(site) == NULL || is_plain(calltap_site_result(site));
}

/* A format's %s promises that the string can be read up to its zero, or to the precision. */
static int reach_in_format(calltap_call *call, unsigned wanted)
{
    const calltap_site *site = calltap_call_site(call);
    const char *format = calltap_site_name(site);
    unsigned index = calltap_site_kind(site) == CALLTAP_KIND_LOG_AT;
    struct ct_conversion conversion;

    while (index <= wanted && ct_format_next(&format, &conversion)) {
        index += (conversion.width == CT_FROM_VALUE) + (conversion.precision == CT_FROM_VALUE);
        if (!ct_conversion_takes_value(&conversion) || index++ != wanted)
            continue;
        if (conversion.letter != 's')
            return NOT_TEXT;
        if (conversion.precision == CT_FROM_VALUE)
            conversion.precision = (int)*(const int64_t *)calltap_call_arg(call, wanted - 1);
        return conversion.precision < 0 ? INT_MAX : conversion.precision;
    }
    return NOT_TEXT;
}

static int reach_of(calltap_call *call, unsigned index)
{
    enum calltap_kind kind = calltap_site_kind(calltap_call_site(call));

    if (kind == CALLTAP_KIND_LOG || kind == CALLTAP_KIND_LOG_AT)
        return reach_in_format(call, index);
    return kind == CALLTAP_KIND_FUNCTION || kind == CALLTAP_KIND_NORETURN ? UNKNOWN : NOT_TEXT;
}

/* Copy the text, and return its length and flags. One byte past @limit tells whether it is cut. */
static uint16_t copy_text(char *text, const char *source, int reach, size_t limit)
{
    size_t length;

    if (source == NULL || reach == NOT_TEXT)
        return CT_STRING_UNREAD;
    if (reach == UNKNOWN) {
        size_t readable = ct_safe_read(text, source, limit + 1);

        if (readable == 0)
            return CT_STRING_UNREAD;
        length = strnlen(text, readable);
    } else {
        length = strnlen(source, (size_t)reach <= limit ? (size_t)reach : limit + 1);
        memcpy(text, source, length);
    }

    /* Whatever came after the string is none of the trace's business. */
    memset(text + length, 0, limit + 1 - length);
    return length > limit ? limit | CT_STRING_CUT : length;
}

static uint64_t *encode_value(calltap_call *call, unsigned index, const struct calltap_arg *arg,
                              const void *value, size_t string_limit, uint64_t *words)
{
    size_t count = ct_round_up(stored_size(arg), WORD) / WORD;

    memset(words, 0, count * WORD);
    memcpy(words, value, stored_size(arg));
    words += count;
    if (arg->type != CALLTAP_TYPE_STRING)
        return words;

    uint16_t head = copy_text((char *)words + sizeof head, *(const char *const *)value,
                              reach_of(call, index), string_limit);

    memcpy(words, &head, sizeof head);
    return words + ct_round_up(sizeof head + (head & CT_STRING_LENGTH_MASK), WORD) / WORD;
}

/* Of @arg, or else of what the call has written through argument @index. */
static uint64_t *encode_description(calltap_call *call, unsigned index,
                                    const struct calltap_arg *arg, size_t string_limit,
                                    uint64_t *words)
{
    struct ct_description_head head = {index, 0};
    struct ct_line line = {(char *)words + sizeof head, string_limit + 1, 0};

    if (arg == NULL)
        ct_describe_output(&line, call, index);
    else if (arg->type != CALLTAP_TYPE_STRING && ct_needs_describing(arg))
        line.length = calltap_call_describe_value(
            call, arg == calltap_site_result(calltap_call_site(call)) ? CALLTAP_RESULT : index,
            line.text, line.size);
    if (line.length == 0)
        return words;
    if (line.length + LONGEST_PART > string_limit && line.length > strlen("..."))
        stpcpy(line.text + line.length - strlen("..."), "...");
    head.length = line.length;
    memcpy(words, &head, sizeof head);

    size_t size = ct_round_up(sizeof head + head.length, WORD);

    memset(line.text + head.length, 0, size - sizeof head - head.length);
    return words + size / WORD;
}

unsigned ct_payload_flags(calltap_call *call)
{
    const struct calltap_arg *result = calltap_site_result(calltap_call_site(call));

    if (result == NULL || result->hints.failure == CALLTAP_FAILURE_UNKNOWN)
        return 0;
    return CT_PAYLOAD_KNOWS_FAILURE |
           (result->hints.sets_errno && calltap_call_has_failed(call) ? CT_PAYLOAD_HAS_ERRNO : 0);
}

/* Write the head before the values, which reach to @end. Return the size of both. */
static size_t finish(calltap_call *call, bool is_result, uint64_t *words, const uint64_t *end)
{
    struct ct_payload payload = {end - words - 1, calltap_call_outcome(call),
                                 is_result ? ct_payload_flags(call) : 0, *calltap_call_errno(call)};

    memcpy(words, &payload, sizeof payload);
    return end - words;
}

static uint64_t word_of(const struct calltap_arg *arg, const void *value)
{
    uint64_t word = 0;

    if (arg->size == sizeof(uint32_t))
        memcpy(&word, value, sizeof(uint32_t));
    else
        memcpy(&word, value, sizeof word);
    return word;
}

__attribute__((flatten)) size_t ct_payload_encode_plain(calltap_call *call, bool is_result,
                                                        uint64_t *words)
{
    const calltap_site *site = calltap_call_site(call);
    unsigned count = is_result ? 0 : calltap_site_arg_count(site);
    uint64_t *end = words + 1;

    if (is_result && calltap_call_result(call) != NULL)
        *end++ = word_of(calltap_site_result(site), calltap_call_result(call));
    for (unsigned i = 0; i < count; i++)
        *end++ = word_of(calltap_site_arg(site, i), calltap_call_arg(call, i));
    return finish(call, is_result, words, end);
}

size_t ct_payload_encode(calltap_call *call, bool is_result, size_t string_limit, uint64_t *words)
{
    const calltap_site *site = calltap_call_site(call);
    uint64_t *end = words + 1;

    if (is_result && calltap_call_result(call) != NULL)
        end = encode_value(call, 0, calltap_site_result(site), calltap_call_result(call),
                           string_limit, end);
    for (unsigned i = 0; !is_result && i < calltap_site_arg_count(site); i++)
        end = encode_value(call, i, calltap_site_arg(site, i), calltap_call_arg(call, i),
                           string_limit, end);
    if (is_result && calltap_call_result(call) != NULL)
        end = encode_description(call, calltap_site_arg_count(site), calltap_site_result(site),
                                 string_limit, end);
    for (unsigned i = 0; i < calltap_site_arg_count(site); i++)
        end = encode_description(call, i, is_result ? NULL : calltap_site_arg(site, i),
                                 string_limit, end);
    return finish(call, is_result, words, end);
}
