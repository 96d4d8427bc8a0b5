/* The function, file and line of a place in a code object. None of it is trusted. */
#include "tracers/python/layout.h"

#include <stddef.h>

enum {
    TEXT_SIZE = 512,
    LONGEST_CHARACTER = 4,
    LONGEST_LINE_TABLE = 1 << 26,
    WINDOW_SIZE = 256,

    /* The state of a string. */
    WIDTH_SHIFT = 2,
    WIDTH_MASK = 7,
    IS_COMPACT = 1 << 5,
    IS_ASCII = 1 << 6,

    /* An entry of the table of lines starts with a byte that has a mark, a form and a length. */
    STARTS_ENTRY = 0x80,
    FORM_SHIFT = 3,
    FORM_MASK = 15,
    LENGTH_MASK = 7,
    FORM_SAME_LINE = 10, /* and the next two go one and two lines on */
    FORM_NO_COLUMNS = 13,
    FORM_LONG = 14,
    DIGIT_BITS = 6,
    HAS_MORE_DIGITS = 1 << DIGIT_BITS,
};

/* wctomb() depends on the locale. A byte of a file's name that was no UTF-8 gets its value back. */
static char *put_character(char *text, uint32_t character)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    unsigned more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);

    if (character >= 0xdc80 && character <= 0xdcff)
        more = 0;
    *text++ = (char)(leads[more] | character >> 6 * more);
    while (more-- > 0)
        *text++ = (char)(0x80 | (character >> 6 * more & 0x3f));
    return text;
}

/* Of a long one, the end is kept: that tells paths and qualified names apart. */
static bool read_string(calltap_walk *walk, const struct ct_python_layout *layout, uintptr_t string,
                        char text[TEXT_SIZE])
{
    uintptr_t state = ct_python_read_word(walk, string + PY_STRING_STATE);
    size_t length = ct_python_read_word(walk, string + PY_OBJECT_SIZE);
    size_t width = state >> WIDTH_SHIFT & WIDTH_MASK;
    uintptr_t data = string + (state & IS_ASCII ? layout->ascii_data : layout->compact_data);
    size_t room = (TEXT_SIZE - sizeof "...") / (state & IS_ASCII ? 1 : LONGEST_CHARACTER);

    if (!(state & IS_COMPACT) || width == 0 || width > LONGEST_CHARACTER)
        return false;
    if (length > room) {
        data += (length - room) * width;
        length = room;
        text = stpcpy(text, "...");
    }
    text[length] = '\0';
    if (state & IS_ASCII)
        return calltap_walk_read(walk, text, (const void *)data, length);
    for (size_t i = 0; i < length; i++) {
        uint32_t character = 0;

        if (!calltap_walk_read(walk, &character, (const void *)(data + i * width), width))
            return false;
        text = put_character(text, character);
    }
    *text = '\0';
    return true;
}

struct table {
    calltap_walk *walk;
    uintptr_t next;
    uintptr_t end;
    size_t used;
    size_t size;
    uint8_t window[WINDOW_SIZE];
};

/* -1 at its end. */
static int next_byte(struct table *table)
{
    if (table->used == table->size) {
        size_t size =
            table->end - table->next < WINDOW_SIZE ? table->end - table->next : WINDOW_SIZE;

        if (size == 0 || !calltap_walk_read(table->walk, table->window, (void *)table->next, size))
            return -1;
        table->next += size;
        table->size = size;
        table->used = 0;
    }
    return table->window[table->used++];
}

static unsigned next_line_change(struct table *table, unsigned form)
{
    unsigned number = 0;
    int digit = HAS_MORE_DIGITS;

    if (form != FORM_NO_COLUMNS && form != FORM_LONG)
        return form > FORM_SAME_LINE && form < FORM_NO_COLUMNS ? form - FORM_SAME_LINE : 0;
    for (unsigned shift = 0; shift < 32 && digit >= 0 && digit & HAS_MORE_DIGITS;
         shift += DIGIT_BITS) {
        digit = next_byte(table);
        number |= (unsigned)(digit & (HAS_MORE_DIGITS - 1)) << shift;
    }
    return number & 1 ? -(number >> 1) : number >> 1;
}

/* An instruction that has no line gets that of the one before it. 0 if it cannot be found. */
static unsigned line_of(calltap_walk *walk, uintptr_t bytes, unsigned line, int64_t instruction)
{
    size_t size = ct_python_read_word(walk, bytes + PY_OBJECT_SIZE);
    struct table table = {
        .walk = walk, .next = bytes + PY_BYTES_DATA, .end = bytes + PY_BYTES_DATA + size};

    for (int byte; size <= LONGEST_LINE_TABLE && (byte = next_byte(&table)) >= 0;) {
        if (!(byte & STARTS_ENTRY))
            continue;
        line += next_line_change(&table, byte >> FORM_SHIFT & FORM_MASK);
        instruction -= (byte & LENGTH_MASK) + 1;
        if (instruction < 0)
            return line;
    }
    return 0;
}

void ct_python_name_frame(calltap_walk *walk, const struct ct_python_layout *layout,
                          const char *code, int64_t instruction)
{
    char function[TEXT_SIZE];
    char file[TEXT_SIZE];

    if (read_string(walk, layout, ct_python_word(code, PY_CODE_QUALIFIED_NAME), function) &&
        read_string(walk, layout, ct_python_word(code, PY_CODE_FILE), file))
        calltap_walk_name(walk, function, file,
                          line_of(walk, ct_python_word(code, PY_CODE_LINES),
                                  ct_python_int(code, layout->code_first_line), instruction));
}
