/* Values as text, the same for a live call and for a trace. */
#include "format/value.h"

#include "base/calling/signature.h"
#include "base/text.h"

#include <float.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void ct_line_add(struct ct_line *line, const char *format, ...)
{
    locale_t host_locale = uselocale(ct_c_locale());
    va_list arguments;

    va_start(arguments, format);
    line->length +=
        vsnprintf(line->text + line->length, line->size - line->length, format, arguments);
    va_end(arguments);
    uselocale(host_locale);
    if (line->length >= line->size)
        line->length = line->size - 1;
}

/* Not a control, a surrogate, or one of those that break or reorder a line or are invisible. */
static bool is_harmless(uint32_t character)
{
    static const uint32_t harmful[][2] = {
        {0, 0x9f},        {0xad, 0xad},          {0x61c, 0x61c},   {0x200b, 0x200f},
        {0x2028, 0x202e}, {0x2060, 0x206f},      {0xd800, 0xdfff}, {0xfeff, 0xfeff},
        {0xfff9, 0xffff}, {0xe0000, UINT32_MAX},
    };

    for (size_t i = 0; i < sizeof harmful / sizeof *harmful; i++) {
        if (character >= harmful[i][0] && character <= harmful[i][1])
            return false;
    }
    return true;
}

/* The size of the harmless UTF-8 character beyond ASCII at @bytes, or 0. mbrtowc() needs a locale.
 */
static size_t character_size(const unsigned char *bytes, size_t length)
{
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    size_t size = __builtin_clz(~((unsigned)bytes[0] << 24));
    uint32_t character = bytes[0] & 0xff >> size;

    if (size < 2 || size > 4 || size > length)
        return 0;
    for (size_t i = 1; i < size; i++) {
        if (bytes[i] >> 6 != 2)
            return 0;
        character = character << 6 | (bytes[i] & 0x3f);
    }
    return character >= least[size] && is_harmless(character) ? size : 0;
}

static void add_bytes(struct ct_line *line, const void *bytes, size_t size)
{
    if (line->length + size >= line->size)
        return;
    memcpy(line->text + line->length, bytes, size);
    line->length += size;
    line->text[line->length] = '\0';
}

void ct_line_add_escaped(struct ct_line *line, const char *bytes, size_t length, bool is_text)
{
    for (size_t i = 0; i < length; i++) {
        const unsigned char *at = (const unsigned char *)&bytes[i];
        size_t size = is_text ? character_size(at, length - i) : 0;

        if (size > 0) {
            add_bytes(line, at, size);
            i += size - 1;
        } else if (*at == '"' || *at == '\\') {
            ct_line_add(line, "\\%c", *at);
        } else if (*at == '\n' || *at == '\t') {
            ct_line_add(line, *at == '\n' ? "\\n" : "\\t");
        } else if (*at >= ' ' && *at <= '~') {
            add_bytes(line, at, 1);
        } else {
            ct_line_add(line, "\\x%02x", *at);
        }
    }
}

void ct_line_add_quoted(struct ct_line *line, const char *bytes, size_t length, bool is_text,
                        bool is_cut)
{
    add_bytes(line, "\"", 1);
    ct_line_add_escaped(line, bytes, length, is_text);
    ct_line_add(line, is_cut ? "\"..." : "\"");
}

/* An enum whose names each stand for one bit is one of flags. */
static bool are_single_bits(struct ct_span names)
{
    const unsigned fewest = 3; /* 0, 1 and 2 are also how a count begins */
    unsigned count = 0;

    for (struct ct_name name; ct_name_next(&names, &name); count += name.value != 0) {
        if (name.value & (name.value - 1))
            return false;
    }
    return count >= fewest;
}

/* The first name that fits takes its bits. Those that none has are left as a number. */
static void add_flags(struct ct_line *line, struct ct_span names, uint64_t bits, uint32_t size)
{
    uint64_t open = ct_integer_at(&(uint64_t){UINT64_MAX}, size, false, 0, 0);
    bool has_any = false;

    bits &= open;
    for (struct ct_name name; ct_name_next(&names, &name);) {
        uint64_t mask = ct_integer_at(&name.mask, size, false, 0, 0);

        if (mask == 0 ? bits != 0 || has_any
                      : (mask & ~open) != 0 || (bits & mask) != (name.value & mask))
            continue;
        add_bytes(line, "|", has_any);
        add_bytes(line, name.name.start, ct_span_length(name.name));
        open &= ~mask;
        has_any = true;
    }
    if (!has_any || (bits & open) != 0)
        ct_line_add(line, "%s%#" PRIx64, has_any ? "|" : "", bits & open);
}

static bool add_by_name(struct ct_line *line, struct ct_span names, bool are_flags, uint64_t bits,
                        uint32_t size)
{
    struct ct_span rest = names;

    for (struct ct_name name; !are_flags && ct_name_next(&rest, &name);) {
        if (name.value == bits) {
            add_bytes(line, name.name.start, ct_span_length(name.name));
            return true;
        }
    }
    if (size == 0 || size > sizeof bits || !(are_flags || are_single_bits(names)))
        return false;
    add_flags(line, names, bits, size);
    return true;
}

/* The bytes in the order of memory, for what is no number that we know. */
static void add_opaque(struct ct_line *line, const struct ct_value *value)
{
    ct_line_add(line, "{");
    for (unsigned i = 0; i < value->size && i < CT_MAX_VALUE_SIZE; i++)
        ct_line_add(line, "%02x", ((const unsigned char *)value->bytes)[i]);
    ct_line_add(line, value->size > CT_MAX_VALUE_SIZE ? "...}" : "}");
}

static void add_real(struct ct_line *line, const struct ct_value *value)
{
    long double wide;

    if (value->size == sizeof(float)) {
        ct_line_add(line, "%.*g", FLT_DIG + 1, value->real);
    } else if (value->size == sizeof(double)) {
        ct_line_add(line, "%.*g", DBL_DIG, value->real);
    } else if (value->size == sizeof wide) {
        memcpy(&wide, value->bytes, sizeof wide);
        ct_line_add(line, "%.*Lg", DBL_DIG, wide);
    } else {
        add_opaque(line, value);
    }
}

/* Of a register nothing is known but its bits. Those of a large one say more in hexadecimal. */
static bool looks_like_address(const struct ct_value *value, const char *type_name)
{
    const uint64_t largest_plain = 1000000;

    return value->bits + largest_plain > 2 * largest_plain &&
           strcmp(type_name, CT_REGISTER_TYPE) == 0;
}

void ct_line_add_value(struct ct_line *line, const struct ct_value *value, const char *type_name,
                       const char *enumerators)
{
    bool is_pointer = value->type == CALLTAP_TYPE_POINTER || value->type == CALLTAP_TYPE_STRING ||
                      looks_like_address(value, type_name);
    bool is_word = value->size <= sizeof value->bits;

    if (value->description == NULL &&
        add_by_name(line, ct_span_of(enumerators ?: ""), false, value->bits, value->size))
        return;
    if (value->description != NULL)
        add_bytes(line, value->description, value->description_length);
    else if (value->text != NULL)
        ct_line_add_quoted(line, value->text, value->length, true, value->is_cut);
    else if (is_pointer && value->bits == 0)
        ct_line_add(line, "NULL");
    else if (is_pointer)
        ct_line_add(line, "0x%" PRIx64, value->bits);
    else if (value->type == CALLTAP_TYPE_FLOAT)
        add_real(line, value);
    else if (value->type == CALLTAP_TYPE_BOOL)
        ct_line_add(line, value->bits != 0 ? "true" : "false");
    else if (value->type == CALLTAP_TYPE_SIGNED && is_word)
        ct_line_add(line, "%" PRId64, (int64_t)value->bits);
    else if (value->type == CALLTAP_TYPE_UNSIGNED && is_word)
        ct_line_add(line, "%" PRIu64, value->bits);
    else
        add_opaque(line, value);
}

void ct_line_add_number(struct ct_line *line, const struct ct_detail *type, uint64_t bits)
{
    struct ct_words words = {&bits, &bits + 1};
    enum calltap_type plain = type->kind == CT_DETAIL_FLOAT      ? CALLTAP_TYPE_FLOAT
                              : type->kind == CT_DETAIL_BOOL     ? CALLTAP_TYPE_BOOL
                              : type->kind == CT_DETAIL_UNSIGNED ? CALLTAP_TYPE_UNSIGNED
                              : ct_detail_is_pointer(type)       ? CALLTAP_TYPE_POINTER
                                                                 : CALLTAP_TYPE_SIGNED;
    struct ct_value value;

    if (add_by_name(line, type->names, type->has_flags, bits, type->size))
        return;
    if (type->kind == CT_DETAIL_OCTAL)
        ct_line_add(line, "%#" PRIo64, bits);
    else if (type->kind == CT_DETAIL_ERRNO && bits != 0 && strerrorname_np((int)bits) != NULL)
        ct_line_add(line, "%s", strerrorname_np((int)bits));
    else if (ct_value_next(&words, plain, type->size, &value))
        ct_line_add_value(line, &value, "", NULL);
}

/* Without hints, -1 is the usual sign. */
bool ct_errno_explains(unsigned flags, const struct ct_value *result)
{
    if (flags & CT_PAYLOAD_KNOWS_FAILURE)
        return flags & CT_PAYLOAD_HAS_ERRNO;
    return result != NULL && result->type != CALLTAP_TYPE_FLOAT &&
           result->type != CALLTAP_TYPE_OTHER && result->bits == UINT64_MAX;
}

void ct_line_add_errno(struct ct_line *line, int error)
{
    if (strerrorname_np(error) == NULL)
        ct_line_add(line, " errno %d", error);
    else
        ct_line_add(line, " %s (%s)", strerrorname_np(error), strerrordesc_np(error));
}

void ct_line_add_outcome(struct ct_line *line, enum calltap_outcome outcome)
{
    if (outcome == CALLTAP_OUTCOME_SKIPPED)
        ct_line_add(line, " (skipped)");
    else if (outcome == CALLTAP_OUTCOME_UNWOUND)
        ct_line_add(line, " (unwound)");
}
