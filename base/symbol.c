/*
 * Naming a function inside a callback.
 *
 * dladdr() takes the loader's lock and knows no static function. So the symbol table is read from
 * the module's file, or from its separate debug file, and only if that file has the headers which
 * are in memory. The file is read and never mapped, since it may be cut short meanwhile.
 *
 * That is slow, so each answer is kept. A place in the cache is claimed once, and never changes.
 */
#include "base/symbol.h"

#include "base/descriptor.h"
#include "base/hash.h"
#include "base/notes.h"
#include "base/pages.h"
#include "base/program.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DEBUG_FOLDER "/usr/lib/debug/.build-id/"

enum {
    NAME_SIZE = 240,
    CACHE_BITS = 14,
    CACHE_TRIES = 16,
    SYMBOLS_AT_ONCE = 4096,
    LONGEST_BUILD_ID = 32,
};

static struct answer {
    _Atomic uint64_t key;
    atomic_bool is_ready;
    char name[NAME_SIZE];
} cache[1 << CACHE_BITS];

struct search {
    uint64_t address; /* as in the file */
    char *name;
    int rank; /* of that name; 0 for none */
};

static bool read_at(int fd, void *into, size_t size, uint64_t offset)
{
    return syscall(SYS_pread64, fd, into, size, offset) == (ssize_t)size;
}

static bool read_section(int fd, const Elf64_Ehdr *header, unsigned index, Elf64_Shdr *section)
{
    return index < header->e_shnum &&
           read_at(fd, section, sizeof *section, header->e_shoff + index * sizeof *section);
}

/* Of several names, that with the fewest leading underscores is the one that people call. */
static void consider(int fd, const Elf64_Shdr *strings, const Elf64_Sym *symbol,
                     struct search *search)
{
    char name[NAME_SIZE] = "";

    if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF ||
        search->address - symbol->st_value >= (symbol->st_size ?: 1))
        return;
    syscall(SYS_pread64, fd, name, sizeof name - 1, strings->sh_offset + symbol->st_name);
    name[strcspn(name, "@")] = '\0';

    int rank = NAME_SIZE - (int)strspn(name, "_");

    if (*name != '\0' && rank > search->rank) {
        search->rank = rank;
        stpcpy(search->name, name);
    }
}

static void search_table(int fd, const Elf64_Shdr *table, const Elf64_Shdr *strings,
                         struct search *search)
{
    const size_t room = SYMBOLS_AT_ONCE * sizeof(Elf64_Sym);
    Elf64_Sym *symbols = ct_pages_map(room);

    for (uint64_t done = 0; symbols != NULL && done < table->sh_size; done += room) {
        size_t size = table->sh_size - done < room ? table->sh_size - done : room;

        if (!read_at(fd, symbols, size, table->sh_offset + done))
            break;
        for (size_t i = 0; i < size / sizeof *symbols; i++)
            consider(fd, strings, &symbols[i], search);
    }
    ct_pages_unmap(symbols, room);
}

static bool has_notes_of(int fd, uintptr_t bias, const Elf64_Phdr *segments, size_t count)
{
    struct ct_notes notes = ct_notes_read(bias, segments, count);
    uint8_t stored[LONGEST_BUILD_ID];
    size_t size = notes.build_id_size < sizeof stored ? notes.build_id_size : sizeof stored;

    /* It is in the first segment, where a place in memory is also one in the file. */
    for (size_t i = 0; size > 0 && i < count; i++) {
        if (segments[i].p_type == PT_LOAD)
            return read_at(fd, stored, size,
                           (uintptr_t)notes.build_id - bias - segments[i].p_vaddr) &&
                   memcmp(stored, notes.build_id, size) == 0;
    }
    return true;
}

static void search_file(int fd, struct search *search)
{
    Elf64_Shdr table;
    Elf64_Shdr strings;
    Elf64_Ehdr header;

    if (!read_at(fd, &header, sizeof header, 0) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return;
    for (unsigned i = 0; search->rank == 0 && read_section(fd, &header, i, &table); i++) {
        if ((table.sh_type == SHT_SYMTAB || table.sh_type == SHT_DYNSYM) &&
            read_section(fd, &header, table.sh_link, &strings))
            search_table(fd, &table, &strings, search);
    }
}

static int open_debug_file(struct ct_notes notes)
{
    char path[sizeof DEBUG_FOLDER "/.debug" + (size_t)2 * LONGEST_BUILD_ID];
    char *end = stpcpy(path, DEBUG_FOLDER);

    if (notes.build_id_size == 0 || notes.build_id_size > LONGEST_BUILD_ID)
        return -1;
    for (size_t i = 0; i < notes.build_id_size; i++)
        end += sprintf(end, i == 0 ? "%02x/" : "%02x", notes.build_id[i]);
    stpcpy(end, ".debug");
    return ct_open_unseen(path, O_RDONLY);
}

static void look_up(const struct dl_find_object *object, uintptr_t address, char name[NAME_SIZE])
{
    const struct link_map *link = object->dlfo_link_map;
    struct search search = {address - link->l_addr, name, 0};
    bool is_program = *link->l_name == '\0';
    size_t count;
    const Elf64_Phdr *segments = ct_segments_of(object, &count);
    int fd =
        ct_open_unseen(is_program ? "/proc/thread-self/exe" : link->l_name, O_RDONLY | O_NONBLOCK);

    if (fd >= 0 && has_notes_of(fd, link->l_addr, segments, count))
        search_file(fd, &search);
    if (fd >= 0)
        ct_close_unseen(fd);
    fd = search.rank > 0 ? -1 : open_debug_file(ct_notes_read(link->l_addr, segments, count));
    if (fd >= 0) {
        search_file(fd, &search);
        ct_close_unseen(fd);
    }
    if (search.rank == 0)
        snprintf(name, NAME_SIZE, "%.200s+0x%lx",
                 is_program ? ct_program_name() : basename(link->l_name), search.address);
}

/* NULL while another thread looks for the same, or where the cache is full. */
static const char *cached_name(const struct dl_find_object *object, uintptr_t address)
{
    const struct link_map *link = object->dlfo_link_map;
    size_t count;
    const Elf64_Phdr *segments = ct_segments_of(object, &count);
    struct ct_notes notes = ct_notes_read(link->l_addr, segments, count);

    /* Another module, or another build of this one, may have been loaded at the same place. */
    uint64_t key = ct_hash_text(ct_hash(ct_hash_word(address), notes.build_id, notes.build_id_size),
                                link->l_name) |
                   1;

    for (unsigned i = 0; i < CACHE_TRIES; i++) {
        struct answer *answer =
            &cache[((ct_hash_word(key) >> (64 - CACHE_BITS)) + i) % (1 << CACHE_BITS)];
        uint64_t found = atomic_load(&answer->key);

        if (found == 0 && atomic_compare_exchange_strong(&answer->key, &found, key)) {
            look_up(object, address, answer->name);
            atomic_store(&answer->is_ready, true);
            return answer->name;
        }
        if (found == key)
            return atomic_load(&answer->is_ready) ? answer->name : NULL;
    }
    return NULL;
}

size_t ct_symbol_name(uintptr_t address, char *text, size_t size)
{
    struct dl_find_object object;
    char own[NAME_SIZE];
    const char *name = NULL;

    if (_dl_find_object((void *)address, &object) != 0)
        snprintf(own, sizeof own, address == 0 ? "NULL" : "0x%lx", address);
    else if ((name = cached_name(&object, address)) == NULL)
        look_up(&object, address, own);
    name = name ?: own;

    size_t length = strnlen(name, size - 1);

    *(char *)mempcpy(text, name, length) = '\0';
    return length;
}
