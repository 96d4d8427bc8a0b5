/* The ELF notes of a loaded module. */
#include "base/notes.h"

#include <calltap/detail/layer.h>

#include <gnu/libc-version.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>

static uintptr_t round_up(uintptr_t address, size_t alignment)
{
    return (address + alignment - 1) / alignment * alignment;
}

static bool is_owned_by(const Elf64_Nhdr *note, const char *owner)
{
    return note->n_namesz == strlen(owner) + 1 && strcmp((const char *)(note + 1), owner) == 0;
}

static void read_notes(uintptr_t bias, const Elf64_Phdr *segment, struct ct_notes *notes)
{
    uintptr_t at = bias + segment->p_vaddr;
    uintptr_t end = at + segment->p_memsz;
    size_t alignment = segment->p_align == sizeof(uint64_t) ? sizeof(uint64_t) : sizeof(uint32_t);

    while (at + sizeof(Elf64_Nhdr) <= end) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)at;
        uintptr_t content = round_up(at + sizeof *note + note->n_namesz, alignment);

        at = round_up(content + note->n_descsz, alignment);
        if (at > end)
            return;
        notes->is_layer |= is_owned_by(note, CALLTAP_LAYER_OWNER_);
        if (note->n_type == NT_GNU_BUILD_ID && is_owned_by(note, ELF_NOTE_GNU)) {
            notes->build_id = (const uint8_t *)content;
            notes->build_id_size = note->n_descsz;
        }
    }
}

static bool contains(const struct dl_find_object *object, const void *address)
{
    return address >= object->dlfo_map_start && address < object->dlfo_map_end;
}

/*
 * The loader lists the modules that the program started with before any other, and never unloads
 * them. It is one of those itself, so the list can be read up to it without a lock.
 */
static bool is_listed_before_loader(const struct link_map *wanted)
{
    for (const struct link_map *map = _r_debug.r_map; map != NULL; map = map->l_next) {
        if (map == wanted)
            return true;
        if (map->l_addr == _r_debug.r_ldbase)
            break;
    }
    return false;
}

bool ct_module_is_lasting(const struct dl_find_object *object)
{
    return *object->dlfo_link_map->l_name == '\0' || contains(object, (const void *)contains) ||
           contains(object, gnu_get_libc_version()) ||
           is_listed_before_loader(object->dlfo_link_map);
}

/* The program itself may be mapped in pieces, and then its piece need not start with a header. */
const Elf64_Phdr *ct_segments_of(const struct dl_find_object *object, size_t *count)
{
    const Elf64_Ehdr *header = object->dlfo_map_start;

    if (*object->dlfo_link_map->l_name == '\0') {
        *count = getauxval(AT_PHNUM);
        return (const Elf64_Phdr *)getauxval(AT_PHDR);
    }

    bool has_header =
        memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_phoff == sizeof *header;

    *count = has_header ? header->e_phnum : 0;
    return (const Elf64_Phdr *)(header + 1);
}

struct ct_notes ct_notes_read(uintptr_t bias, const Elf64_Phdr *segments, size_t count)
{
    struct ct_notes notes = {.build_id = (const uint8_t *)""};

    for (size_t i = 0; i < count; i++) {
        if (segments[i].p_type == PT_NOTE)
            read_notes(bias, &segments[i], &notes);
    }
    return notes;
}
