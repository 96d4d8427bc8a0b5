/*
 * Walking the frames of CPython 3.11 to 3.13.
 *
 * A thread's frames are a list from the innermost outwards. One native call of the evaluation loop
 * runs a whole stretch of them, and keeps a struct on the C stack that marks where the stretch
 * ends: a _PyCFrame in 3.11, and a frame of its own later. Its address is the stretch's place.
 *
 * A signal can come while a frame is linked but not filled in, or after it was freed. So every read
 * is tested, a frame counts only if it points at code and into that code's instructions, and a
 * stretch only if it ends where it should. One that does not is left out, and the sample goes to
 * its caller. The one function of Python's that is called reads a thread-specific key, as Python's
 * own handlers do.
 */
#include "tracers/python/python.h"

#include "base/hash.h"
#include "tracers/python/layout.h"

#include <calltap/detail/lookup.h>

#include <stdatomic.h>

enum {
    MOST_PYTHONS = 4,
    MOST_FRAMES = 100000, /* a list that is longer is taken for a loop */
    VERSION_SHIFT = 16,
    PYTHON_3 = 3 << 8,
};

static const struct ct_python_layout layouts[] = {
    {11, .state_frame = 56, .has_c_frames = true, .c_frame_current = 8, .c_frame_previous = 16,
     .frame_code = 32, .frame_previous = 48, .frame_owner = 69, .code_first_line = 72,
     .code_first_traceable = 168, .code_instructions = 184, .ascii_data = 48, .compact_data = 72},
    {12, .state_frame = 56, .has_c_frames = true, .frame_previous = 8, .frame_owner = 70,
     .code_first_line = 68, .code_version = 92, .code_first_traceable = 176,
     .code_instructions = 192, .ascii_data = 40, .compact_data = 56},
    {13, .state_frame = 72, .frame_previous = 8, .frame_owner = 70, .code_first_line = 68,
     .code_version = 92, .code_first_traceable = 184, .code_instructions = 200, .ascii_data = 40,
     .compact_data = 56},
};

static struct python {
    void *(*_Atomic thread_state)(void); /* set first, which claims the place */
    const struct ct_python_layout *layout;
    _Atomic uintptr_t code_type; /* once it has been seen */
} pythons[MOST_PYTHONS];

/* By its name, since a program that embeds Python may have a copy of the type. */
static bool is_code(calltap_walk *walk, struct python *python, uintptr_t type)
{
    char name[sizeof "code"];

    if (type != 0 && type == python->code_type)
        return true;
    if (python->code_type != 0 ||
        !calltap_walk_read(walk, name, (void *)ct_python_read_word(walk, type + PY_TYPE_NAME),
                           sizeof name) ||
        memcmp(name, "code", sizeof name) != 0)
        return false;
    python->code_type = type;
    return true;
}

static uint64_t mix(uint64_t key, uint64_t part)
{
    return ct_hash_word(key ^ key >> 32) + part;
}

/* The size and the last word of a string or of bytes, whose data starts at @data. */
static uint64_t mix_end(calltap_walk *walk, uint64_t key, uintptr_t object, size_t data)
{
    uint64_t size = ct_python_read_word(walk, object + PY_OBJECT_SIZE);

    return mix(mix(key, size), ct_python_read_word(walk, object + data + size - sizeof size));
}

/*
 * Other code may come to lie at the same address, and even have its strings where these are. Code
 * that has no version is told from that by some of what those hold.
 */
static uint64_t key_of(calltap_walk *walk, const struct ct_python_layout *layout, const char *code,
                       uintptr_t instruction)
{
    uintptr_t file = ct_python_word(code, PY_CODE_FILE);
    uintptr_t lines = ct_python_word(code, PY_CODE_LINES);
    uint64_t key = mix(instruction, ct_python_int(code, layout->code_first_line));

    key = mix(mix(mix(key, file), lines), ct_python_word(code, PY_CODE_QUALIFIED_NAME));
    if (layout->code_version != 0)
        return mix(key, (uint32_t)ct_python_int(code, layout->code_version));
    key = mix(key, ct_python_read_word(walk, ct_python_word(code, PY_CODE_NAME) + PY_STRING_HASH));
    key = mix(key, ct_python_read_word(walk, lines + PY_BYTES_DATA));
    return mix_end(walk, mix_end(walk, key, file, layout->ascii_data), lines, PY_BYTES_DATA);
}

/* A frame that has not reached its first real instruction is none yet, for Python too. */
static void add_frame(calltap_walk *walk, struct python *python, const char *frame)
{
    const struct ct_python_layout *layout = python->layout;
    uintptr_t address = ct_python_word(frame, layout->frame_code);
    uintptr_t instruction = ct_python_word(frame, PY_FRAME_INSTRUCTION);
    int64_t index = (int64_t)(instruction - address - layout->code_instructions) / PY_CODE_UNIT;
    char code[PY_CODE_HEAD_SIZE];

    if (!calltap_walk_read(walk, code, (void *)address, layout->code_instructions) ||
        !is_code(walk, python, ct_python_word(code, PY_OBJECT_TYPE)) || index < 0 ||
        index >= (int64_t)ct_python_word(code, PY_OBJECT_SIZE) ||
        (index < ct_python_int(code, layout->code_first_traceable) &&
         frame[layout->frame_owner] != PY_OWNED_BY_GENERATOR))
        return;
    if (calltap_walk_add(walk, key_of(walk, layout, code, instruction)))
        ct_python_name_frame(walk, layout, code, index);
}

static bool read_frame(calltap_walk *walk, uintptr_t address, char frame[PY_FRAME_HEAD_SIZE])
{
    return calltap_walk_read(walk, frame, (void *)address, PY_FRAME_HEAD_SIZE);
}

/* 3.11: each _PyCFrame has its stretch, which ends where that of the next begins. */
static void walk_c_frames(calltap_walk *walk, struct python *python, uintptr_t c_frame)
{
    const struct ct_python_layout *layout = python->layout;
    unsigned steps = 0;

    while (c_frame != 0 && steps++ < MOST_FRAMES) {
        uintptr_t next = ct_python_read_word(walk, c_frame + layout->c_frame_current);
        uintptr_t outer = ct_python_read_word(walk, c_frame + layout->c_frame_previous);
        char frame[PY_FRAME_HEAD_SIZE];
        uintptr_t end = ct_python_read_word(walk, outer + layout->c_frame_current);

        for (; next != end && steps < MOST_FRAMES && read_frame(walk, next, frame); steps++) {
            add_frame(walk, python, frame);
            next = ct_python_word(frame, layout->frame_previous);
        }
        calltap_walk_place(walk, next == end ? (void *)c_frame : NULL);
        c_frame = outer;
    }
}

static void walk_frames(calltap_walk *walk, struct python *python, uintptr_t next)
{
    char frame[PY_FRAME_HEAD_SIZE];

    for (unsigned steps = 0; steps < MOST_FRAMES && read_frame(walk, next, frame); steps++) {
        if (frame[python->layout->frame_owner] == PY_OWNED_BY_C_STACK)
            calltap_walk_place(walk, (void *)next);
        else
            add_frame(walk, python, frame);
        next = ct_python_word(frame, python->layout->frame_previous);
    }
}

static void walk_thread(calltap_walk *walk, void *user)
{
    struct python *python = user;
    const struct ct_python_layout *layout = python->layout;
    uintptr_t state = (uintptr_t)python->thread_state();
    uintptr_t first = ct_python_read_word(walk, state + layout->state_frame);

    if (layout->c_frame_previous != 0)
        walk_c_frames(walk, python, first);
    else if (layout->has_c_frames)
        walk_frames(walk, python, ct_python_read_word(walk, first + layout->c_frame_current));
    else
        walk_frames(walk, python, first);
}

static void *find(const struct calltap_object_ *object, const char *name)
{
    const ElfW(Sym) *symbol = calltap_find_symbol_(object, name, NULL);

    return symbol != NULL ? (void *)(object->map->l_addr + symbol->st_value) : NULL;
}

/* Builds without the global lock, and those that trace references, have other objects. */
static const struct ct_python_layout *layout_of(const struct calltap_object_ *object)
{
    const unsigned long *version = find(object, "Py_Version");

    if (version == NULL || find(object, "_Py_DecRefShared") != NULL ||
        find(object, "_Py_ForgetReference") != NULL)
        return NULL;
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
        if (*version >> VERSION_SHIFT == (unsigned)PYTHON_3 + layouts[i].minor_version)
            return &layouts[i];
    }
    return NULL;
}

/* A program that has Python linked into it has frames of its own there, which must stay. */
static bool is_python_alone(const char *path)
{
    return strstr(strrchr(path, '/') ?: path, "python") != NULL;
}

void ct_python_examine(const struct link_map *module, const char *path)
{
    struct calltap_object_ object = calltap_object_of_(module);
    void *(*thread_state)(void) = find(&object, "PyGILState_GetThisThreadState");

    if (thread_state == NULL || find(&object, "PyEval_EvalCode") == NULL)
        return;

    const struct ct_python_layout *layout = layout_of(&object);

    if (layout == NULL) {
        calltap_notice("this Python has only native frames: calltap knows the usual builds of "
                       "CPython 3.11 to 3.13");
        return;
    }
    for (struct python *python = pythons; python < pythons + MOST_PYTHONS; python++) {
        void *(*found)(void) = NULL;

        if (atomic_compare_exchange_strong(&python->thread_state, &found, thread_state)) {
            python->layout = layout;
            calltap_interpreter_add("python", thread_state,
                                    is_python_alone(path) ? CALLTAP_INTERPRETER_HIDES_MODULE : 0,
                                    walk_thread, python, &(calltap_interpreter *){NULL});
        }
        if (found == NULL || found == thread_state)
            return;
    }
}
