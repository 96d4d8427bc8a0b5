/*
 * Where CPython keeps what a walk needs, as offsets. They come from its headers, and hold for all
 * releases of one minor version on a 64-bit processor. Debian's build has no debug data to ask.
 */
#ifndef CT_PYTHON_LAYOUT_H
#define CT_PYTHON_LAYOUT_H

#include <calltap/interpreter.h>

#include <string.h>

/* These are the same in all versions. */
enum {
    PY_OBJECT_TYPE = 8,
    PY_OBJECT_SIZE = 16, /* of bytes, of a string in characters, and of code in units */
    PY_TYPE_NAME = 24,
    PY_BYTES_DATA = 32,
    PY_STRING_HASH = 24,
    PY_STRING_STATE = 32,
    PY_CODE_FILE = 112,
    PY_CODE_NAME = 120,
    PY_CODE_QUALIFIED_NAME = 128,
    PY_CODE_LINES = 136,
    PY_CODE_UNIT = 2,
    PY_CODE_HEAD_SIZE = 200, /* the most that comes before the instructions */
    PY_FRAME_INSTRUCTION = 56,
    PY_FRAME_HEAD_SIZE = 72,
    PY_OWNED_BY_GENERATOR = 1,
    PY_OWNED_BY_C_STACK = 3,
};

struct ct_python_layout {
    uint8_t minor_version;
    uint8_t state_frame; /* the current frame; up to 3.12, the _PyCFrame that has it */
    bool has_c_frames;
    uint8_t c_frame_current;
    uint8_t c_frame_previous; /* in 3.11; later, a stretch ends at a frame on the C stack */
    uint8_t frame_code;
    uint8_t frame_previous;
    uint8_t frame_owner;
    uint8_t code_first_line;
    uint8_t code_version; /* from 3.12 on: a number that no other code has had */
    uint8_t code_first_traceable;
    uint8_t code_instructions;
    uint8_t ascii_data;
    uint8_t compact_data;
};

static inline uintptr_t ct_python_word(const char *object, size_t offset)
{
    uintptr_t word;

    memcpy(&word, object + offset, sizeof word);
    return word;
}

static inline int32_t ct_python_int(const char *object, size_t offset)
{
    int32_t number;

    memcpy(&number, object + offset, sizeof number);
    return number;
}

/* 0 if it cannot be read. */
static inline uintptr_t ct_python_read_word(calltap_walk *walk, uintptr_t address)
{
    uintptr_t word;

    return calltap_walk_read(walk, &word, (const void *)address, sizeof word) ? word : 0;
}

/* code.c: name the frame that has just been added. @code is a copy of its code's head. */
void ct_python_name_frame(calltap_walk *walk, const struct ct_python_layout *layout,
                          const char *code, int64_t instruction);

#endif
