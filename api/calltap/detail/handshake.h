/*
 * How a module that does not link calltap, and the library, find each other.
 *
 * Neither has a symbol of the other. Each has an ELF note whose content is the distance from there
 * to one of its variables, and whichever starts second finds the first by walking the loaded
 * modules. Copies of this file are compiled into other people's libraries, so the form of the notes
 * and the members of calltap_abi_library up to "join" never change. The type of a module's note is
 * the version of all the rest, and the library serves every version up to its own.
 */
#ifndef CALLTAP_DETAIL_HANDSHAKE_H
#define CALLTAP_DETAIL_HANDSHAKE_H

#include <calltap/abi.h>

#define CALLTAP_HANDSHAKE_VERSION_ 1
#define CALLTAP_MODULE_OWNER_ "calltap-module"
#define CALLTAP_LIBRARY_OWNER_ "calltap-library"

CALLTAP_BEGIN_DECLS_

/* They are entries in front of a library's bodies, which its own calls do not pass. */
#define CALLTAP_BATCH_IS_LAYER_ 1U

/* Some of a module's sites. */
struct calltap_abi_batch {
    const struct calltap_abi_batch *next;
    const struct calltap_abi_site *const *first;
    const struct calltap_abi_site *const *end;
    uint64_t flags; /* the library ignores those that it does not know */
};

struct calltap_abi_library;

/* What a module's note leads to. It starts as zeros. */
struct calltap_abi_optional {
    /* NULL, then its own address while it waits, then its library, and NULL again as it unloads. */
    const void *state;
    const struct calltap_abi_library *library; /* set before a gate opens, and never cleared */
    const struct calltap_abi_batch *batches;   /* fixed before it waits */
    struct calltap_abi_module module;
};

/* The library's note leads to a pointer to this, which is NULL until the library has started. */
struct calltap_abi_library {
    size_t size;
    void (*meet)(const struct calltap_abi_library *other_copy);
    void (*join)(void *module, uint32_t version);

    void (*part)(struct calltap_abi_module *module);
    bool (*enter)(calltap_abi_gate *gate, struct calltap_handle *handle, void *params);
    void (*leave)(struct calltap_handle *handle);
    void (*unwind)(struct calltap_handle *handle);
    void (*emit)(calltap_abi_gate *gate, union calltap_abi_value *values);
    uint64_t (*ticks)(void);
    double (*ticks_to_ns)(uint64_t ticks);
};

/*
 * Define @variable, as @size zero bytes, and a note that leads to it. They are one group, so a
 * module has them once, and the linker keeps the note for as long as it keeps the variable.
 */
/* clang-format off */
#define CALLTAP_NOTED_VARIABLE_(variable, size, owner, type)                        \
    __asm__(".ifndef " variable "\n"                                                \
            ".pushsection .bss." variable ",\"awG\",%nobits," variable ",comdat\n"  \
            ".weak " variable "\n"                                                  \
            ".hidden " variable "\n"                                                \
            ".type " variable ",%object\n"                                          \
            ".size " variable "," size "\n"                                         \
            ".balign 8\n"                                                           \
            variable ": .zero " size "\n"                                           \
            ".popsection\n"                                                         \
            ".pushsection .note.calltap." owner ",\"aG\",%note," variable ",comdat\n" \
            ".balign 4\n"                                                           \
            ".long 8802f - 8801f, 4, " type "\n"                                    \
            "8801: .asciz \"calltap-" owner "\"\n"                                  \
            "8802: .balign 4\n"                                                     \
            ".long " variable " - .\n"                                              \
            ".popsection\n"                                                         \
            ".endif\n")
/* clang-format on */

/* The ELF structures, spelt out because <link.h> hides them from strictly standard C. */
struct calltap_segment_ {
    uint32_t type, flags;
    uint64_t offset, address, physical_address, file_size, memory_size, alignment;
};

struct calltap_loaded_ {
    uintptr_t bias;
    const char *path;
    const struct calltap_segment_ *segments;
    uint16_t segment_count;
};

struct calltap_note_ {
    uint32_t owner_size, content_size, type;
};

int calltap_each_loaded_(int (*)(struct calltap_loaded_ *, size_t, void *),
                         void *) __asm__("dl_iterate_phdr") __attribute__((visibility("default")));

struct calltap_note_search_ {
    const char *owner;
    size_t owner_size;
    int (*visit)(void *variable, uint32_t type, void *data); /* not 0 to stop */
    void *data;
};

static __inline__ int calltap_search_segment_(const struct calltap_note_search_ *search,
                                              uintptr_t at, const struct calltap_segment_ *segment)
{
    const uintptr_t end = at + segment->memory_size;
    const uintptr_t mask = segment->alignment == 8 ? 7 : 3;

    while (at + sizeof(struct calltap_note_) <= end) {
        const struct calltap_note_ *note = (const struct calltap_note_ *)at;
        const uintptr_t content = (at + sizeof *note + note->owner_size + mask) & ~mask;

        at = (content + note->content_size + mask) & ~mask;
        if (at <= end && note->owner_size == search->owner_size &&
            __builtin_memcmp(note + 1, search->owner, search->owner_size) == 0 &&
            search->visit((void *)(content + (uintptr_t)(intptr_t) * (const int32_t *)content),
                          note->type, search->data))
            return 1;
    }
    return 0;
}

/* The loader never reads most notes, so a file runs well with a header that points at nothing. */
static __inline__ bool calltap_is_readable_(const struct calltap_loaded_ *module,
                                            const struct calltap_segment_ *notes)
{
    const uint32_t load_segment = 1;
    const uint32_t read_flag = 4;
    const struct calltap_segment_ *segment = module->segments;

    for (; segment < module->segments + module->segment_count; segment++) {
        const uint64_t offset = notes->address - segment->address;

        if (segment->type == load_segment && (segment->flags & read_flag) != 0 &&
            offset <= segment->memory_size && notes->memory_size <= segment->memory_size - offset)
            return true;
    }
    return false;
}

/* For calltap_each_loaded_(), with a calltap_note_search_. */
static __inline__ int calltap_search_notes_(struct calltap_loaded_ *module, size_t size,
                                            void *search)
{
    const uint32_t note_segment = 4;
    const struct calltap_segment_ *segment = module->segments;

    (void)size;
    for (; segment < module->segments + module->segment_count; segment++) {
        if (segment->type == note_segment && calltap_is_readable_(module, segment) &&
            calltap_search_segment_((const struct calltap_note_search_ *)search,
                                    module->bias + segment->address, segment))
            return 1;
    }
    return 0;
}

CALLTAP_END_DECLS_

#endif
