/* The ELF notes of a loaded module. */
#ifndef CT_NOTES_H
#define CT_NOTES_H

#include <dlfcn.h>
#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ct_notes {
    const uint8_t *build_id; /* never NULL */
    size_t build_id_size;
    bool is_layer; /* it marks itself as calltap's own, as wrappers do */
};

/* Whether it is sure never to be unloaded, as most that the program started with, or the one that
 * asks. */
bool ct_module_is_lasting(const struct dl_find_object *object);

/* The program headers of a loaded module; none if they cannot be found. */
const Elf64_Phdr *ct_segments_of(const struct dl_find_object *object, size_t *count);

struct ct_notes ct_notes_read(uintptr_t bias, const Elf64_Phdr *segments, size_t count);

#endif
