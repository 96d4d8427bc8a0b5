/* A live call as text. This runs in callbacks: no malloc(), and no read that could fault. */
#include "tracers/layout/decode.h"
#include "tracers/tracefile/system.h"

#include <calltap/call.h>

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    SHOWN_TEXT = 120,
    SHOWN_BYTES = 32,
};

struct line {
    char *text;
    size_t size;
    size_t length;
};

__attribute__((format(printf, 2, 3))) static void add(struct line *line, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    line->length +=
        vsnprintf(line->text + line->length, line->size - line->length, format, arguments);
    va_end(arguments);
    if (line->length >= line->size)
        line->length = line->size - 1;
}

static struct ct_value load(enum calltap_type type, uint32_t size, const void *address,
                            uint64_t words[CT_MAX_VALUE_SIZE / sizeof(uint64_t)])
{
    struct ct_words all = {words, words + CT_MAX_VALUE_SIZE / sizeof *words};
    struct ct_value value;

    memcpy(words, address, size < CT_MAX_VALUE_SIZE ? size : CT_MAX_VALUE_SIZE);
    ct_value_next(&all, type == CALLTAP_TYPE_STRING ? CALLTAP_TYPE_POINTER : type, size, &value);
    return value;
}

static const struct calltap_arg *arg_or_result(const calltap_site *site, unsigned index)
{
    return calltap_site_arg(site, index) ?: calltap_site_result(site);
}

static void *address_of(calltap_call *call, unsigned index)
{
    return calltap_call_arg(call, index) ?: calltap_call_result(call);
}

static int64_t integer_at(calltap_call *call, unsigned index)
{
    const struct calltap_arg *arg = arg_or_result(calltap_call_site(call), index);
    uint64_t words[CT_MAX_VALUE_SIZE / sizeof(uint64_t)] = {0};

    return address_of(call, index) == NULL
               ? 0
               : (int64_t)load(arg->type, arg->size, address_of(call, index), words).bits;
}

bool calltap_call_has_failed(calltap_call *call)
{
    if (calltap_call_result(call) == NULL || calltap_call_outcome(call) == CALLTAP_OUTCOME_PENDING)
        return false;

    const calltap_site *site = calltap_call_site(call);
    const struct calltap_hints *hints = &calltap_site_result(site)->hints;
    int64_t result = integer_at(call, calltap_site_arg_count(site));

    if (hints->failure == CALLTAP_FAILURE_BELOW)
        return result < hints->failure_value;
    return hints->failure != CALLTAP_FAILURE_UNKNOWN &&
           (result == hints->failure_value) == (hints->failure == CALLTAP_FAILURE_EQUAL);
}

static void add_quoted(struct line *line, const char *bytes, size_t length, bool is_cut)
{
    add(line, "\"");
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = bytes[i];

        if (byte == '"' || byte == '\\' || byte == '\n')
            add(line, "\\%c", byte == '\n' ? 'n' : byte);
        else
            add(line, byte >= ' ' && byte <= '~' ? "%c" : "\\x%02x", byte);
    }
    add(line, is_cut ? "\"..." : "\"");
}

/* @length is negative for text that ends in a zero. */
static bool add_memory(struct line *line, uint64_t address, int64_t length, size_t limit)
{
    char bytes[SHOWN_TEXT + 1];
    size_t wanted = length < 0 || (size_t)length > limit ? limit + 1 : (size_t)length;
    size_t count = wanted == 0 ? 0 : ct_read_own_memory(bytes, (void *)(uintptr_t)address, wanted);

    if (count == 0 && wanted > 0)
        return false;
    if (length < 0)
        count = strnlen(bytes, count);
    add_quoted(line, bytes, count > limit ? limit : count, count > limit);
    return true;
}

static void add_value(struct line *line, enum calltap_type type, const struct ct_value *value,
                      const char *enumerators)
{
    size_t length;
    const char *name = ct_enumerator_of(enumerators, (int64_t)value->bits, &length);

    if (name != NULL) {
        add(line, "%.*s", (int)length, name);
    } else if (value->type == CALLTAP_TYPE_POINTER) {
        if (value->bits == 0)
            add(line, "NULL");
        else if (type != CALLTAP_TYPE_STRING || !add_memory(line, value->bits, -1, SHOWN_TEXT))
            add(line, "0x%" PRIx64, value->bits);
    } else if (type == CALLTAP_TYPE_FLOAT) {
        add(line, "%.*g", value->size == sizeof(float) ? 7 : 15, value->real);
    } else if (type == CALLTAP_TYPE_BOOL) {
        add(line, value->bits != 0 ? "true" : "false");
    } else if (type != CALLTAP_TYPE_OTHER && value->size <= sizeof value->bits) {
        add(line, type == CALLTAP_TYPE_SIGNED ? "%" PRId64 : "%" PRIu64, value->bits);
    } else {
        add(line, "{");
        for (unsigned i = 0; i < value->size && i < CT_MAX_VALUE_SIZE; i++)
            add(line, "%02x", ((const unsigned char *)value->bytes)[i]);
        add(line, value->size > CT_MAX_VALUE_SIZE ? "...}" : "}");
    }
}

static void add_arg(struct line *line, calltap_call *call, unsigned index)
{
    const struct calltap_arg *arg = arg_or_result(calltap_call_site(call), index);
    uint64_t words[CT_MAX_VALUE_SIZE / sizeof(uint64_t)] = {0};
    struct ct_value value = load(arg->type, arg->size, address_of(call, index), words);
    int64_t length =
        arg->hints.shape == CALLTAP_SHAPE_BUFFER ? integer_at(call, arg->hints.length_index) : 0;
    bool is_text = strstr(arg->type_name, "char") != NULL;

    if (arg->hints.shape != CALLTAP_SHAPE_BUFFER || value.bits == 0 ||
        !add_memory(line, value.bits, length, is_text ? SHOWN_TEXT : SHOWN_BYTES))
        add_value(line, arg->type, &value, arg->hints.enumerators);
}

static void add_output(struct line *line, calltap_call *call, unsigned index)
{
    const struct calltap_arg *arg = calltap_site_arg(calltap_call_site(call), index);
    const struct calltap_hints *hints = &arg->hints;
    uint64_t address = integer_at(call, index);
    uint64_t stored[CT_MAX_VALUE_SIZE / sizeof(uint64_t)] = {0};
    uint64_t words[CT_MAX_VALUE_SIZE / sizeof(uint64_t)] = {0};
    size_t size = hints->output_size < CT_MAX_VALUE_SIZE ? hints->output_size : CT_MAX_VALUE_SIZE;

    if (hints->shape == CALLTAP_SHAPE_OUTPUT_BUFFER && address != 0 &&
        integer_at(call, hints->length_index) > 0) {
        add(line, ", %s=", arg->name);
        add_memory(line, address, integer_at(call, hints->length_index), SHOWN_BYTES);
    } else if (hints->shape == CALLTAP_SHAPE_OUTPUT &&
               ct_read_own_memory(stored, (void *)(uintptr_t)address, size) == size) {
        struct ct_value value = load(hints->output_type, hints->output_size, stored, words);

        add(line, ", *%s=", arg->name);
        add_value(line, hints->output_type, &value, NULL);
    }
}

static void add_arguments(struct line *line, calltap_call *call)
{
    const calltap_site *site = calltap_call_site(call);
    enum calltap_kind kind = calltap_site_kind(site);
    unsigned count = calltap_site_arg_count(site);

    add(line, "%s", calltap_site_name(site));
    if (count == 0 && kind != CALLTAP_KIND_FUNCTION && kind != CALLTAP_KIND_NORETURN)
        return;
    add(line, "(");
    for (unsigned i = 0; i < count; i++) {
        add(line, "%s%s=", i > 0 ? ", " : "", calltap_site_arg(site, i)->name);
        add_arg(line, call, i);
    }
    add(line, ")");
}

static void add_outcome(struct line *line, calltap_call *call)
{
    const calltap_site *site = calltap_call_site(call);
    const struct calltap_arg *result =
        calltap_call_result(call) != NULL ? calltap_site_result(site) : NULL;
    enum calltap_outcome outcome = calltap_call_outcome(call);
    unsigned count = calltap_site_arg_count(site);
    bool has_failed = calltap_call_has_failed(call);
    int error = *calltap_call_errno(call);

    if (result != NULL) {
        add(line, " = ");
        add_arg(line, call, count);
    }

    /* Without hints, the usual sign that errno has something to say. */
    if (result != NULL && error != 0 &&
        (result->hints.failure == CALLTAP_FAILURE_UNKNOWN ? integer_at(call, count) == -1
                                                          : has_failed && result->hints.sets_errno))
        add(line, " %s (%s)", strerrorname_np(error) ?: "errno", ct_error_text(error));
    for (unsigned i = 0; outcome == CALLTAP_OUTCOME_RETURNED && !has_failed && i < count; i++)
        add_output(line, call, i);
    if (outcome == CALLTAP_OUTCOME_SKIPPED || outcome == CALLTAP_OUTCOME_UNWOUND)
        add(line, outcome == CALLTAP_OUTCOME_SKIPPED ? " (skipped)" : " (unwound)");
}

size_t calltap_call_describe(calltap_call *call, enum calltap_part part, char *text, size_t size)
{
    struct line line = {text, size, 0};

    if (text == NULL || size == 0)
        return 0;
    *text = '\0';
    if (call != NULL && part == CALLTAP_PART_ARGUMENTS)
        add_arguments(&line, call);
    else if (call != NULL && calltap_call_outcome(call) != CALLTAP_OUTCOME_PENDING)
        add_outcome(&line, call);
    return line.length;
}
