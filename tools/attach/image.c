/*
 * Another process's memory and modules.
 *
 * The auxiliary vector tells where the loader is, and its symbol _r_debug leads to the list of
 * modules. The process runs while that is read, so a module that comes or goes just then may be
 * missing. Nothing that is read is trusted to end, or to point anywhere.
 */
#include "tools/attach/image.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_MODULES = 65536,
    MOST_SEGMENTS = 64,
    MOST_DYNAMIC_ENTRIES = 1024,
    LONGEST_CHAIN = 4096,
    LONGEST_SYMBOL = 64,
    HIDDEN_VERSION = 0x8000,
    GNU_HASH_SEED = 5381,
    GNU_HASH_FACTOR = 33,
};

bool image_read(const struct image *image, uint64_t address, void *buffer, size_t size)
{
    return pread(image->memory, buffer, size, (off_t)address) == (ssize_t)size;
}

bool image_write(const struct image *image, uint64_t address, const void *bytes, size_t size)
{
    return pwrite(image->memory, bytes, size, (off_t)address) == (ssize_t)size;
}

uint64_t image_search(const struct image *image, uint64_t address, size_t size, const void *bytes,
                      size_t length)
{
    g_autofree char *copy = g_try_malloc(size);
    ssize_t copied = copy == NULL ? 0 : pread(image->memory, copy, size, (off_t)address);
    const char *found = copied > 0 ? memmem(copy, copied, bytes, length) : NULL;

    return found != NULL ? address + (found - copy) : 0;
}

bool image_is_current(const struct image *image)
{
    return image_read(image, image->loader_start, &(char){0}, 1);
}

static void clear_mapping(void *mapping)
{
    g_free(((struct mapping *)mapping)->path);
}

static void free_module(void *data)
{
    struct loaded_module *module = data;

    g_free(module->name);
    g_free(module->path);
    g_free(module);
}

/* Without an interpreter, the program may be the loader itself. */
static void find_loader(struct image *image)
{
    gsize size = 0;
    const Elf64_auxv_t *vector = g_bytes_get_data(image->auxiliary_vector, &size);
    uint64_t headers = 0;

    for (size_t i = 0; i < size / sizeof *vector; i++) {
        if (vector[i].a_type == AT_BASE)
            image->loader_start = vector[i].a_un.a_val;
        if (vector[i].a_type == AT_PHDR)
            headers = vector[i].a_un.a_val;
    }
    image->has_interpreter = image->loader_start != 0;
    if (!image->has_interpreter)
        image->loader_start = headers / getpagesize() * getpagesize();
}

struct image *image_open(const struct target *process)
{
    g_autofree char *path = proc_path(process->tid, "mem");
    int memory = open(path, O_RDWR | O_CLOEXEC);

    if (memory < 0)
        return NULL;

    struct image *image = g_new0(struct image, 1);

    image->process = *process;
    image->memory = memory;
    image->auxiliary_vector = proc_auxiliary_vector(process->tid);
    image->mappings = g_array_new(FALSE, FALSE, sizeof(struct mapping));
    image->modules = g_ptr_array_new_with_free_func(free_module);
    g_array_set_clear_func(image->mappings, clear_mapping);
    find_loader(image);
    return image;
}

void image_free(struct image *image)
{
    if (image == NULL)
        return;
    close(image->memory);
    g_bytes_unref(image->auxiliary_vector);
    g_array_unref(image->mappings);
    g_ptr_array_unref(image->modules);
    g_free(image);
}

static char *skip_word(char *text)
{
    text += strspn(text, " ");
    return text + strcspn(text, " ");
}

/* As in "7f00-7f10 r-xp 00026000 fe:01 1234   /lib/libc.so.6". */
static struct mapping parse_mapping(char *line)
{
    struct mapping mapping = {.start = strtoull(line, &line, 16)};

    mapping.end = strtoull(line + 1, &line, 16);
    mapping.is_code = line[strlen(" rw")] == 'x';
    mapping.offset = strtoull(skip_word(line), &line, 16);
    mapping.inode = strtoull(skip_word(line), &line, 10);
    mapping.path = g_strdup(line + strspn(line, " "));
    return mapping;
}

void image_refresh_mappings(struct image *image)
{
    g_autofree char *text = proc_read(image->process.tid, "maps", NULL);

    g_array_set_size(image->mappings, 0);
    for (char *rest = text; rest != NULL && *rest != '\0';) {
        struct mapping mapping = parse_mapping(strsep(&rest, "\n"));

        g_array_append_val(image->mappings, mapping);
    }
}

static int compare_with_mapping(const void *key, const void *element)
{
    const struct mapping *mapping = element;
    uint64_t address = *(const uint64_t *)key;

    return address < mapping->start ? -1 : address >= mapping->end;
}

const struct mapping *image_mapping_at(const struct image *image, uint64_t address)
{
    if (image->mappings->len == 0)
        return NULL;
    return bsearch(&address, image->mappings->data, image->mappings->len, sizeof(struct mapping),
                   compare_with_mapping);
}

static void read_dynamic(const struct image *image, const Elf64_Phdr *segment,
                         struct loaded_module *module)
{
    Elf64_Dyn entries[MOST_DYNAMIC_ENTRIES];
    size_t count = MIN(segment->p_memsz / sizeof *entries, G_N_ELEMENTS(entries));

    if (!image_read(image, module->bias + segment->p_vaddr, entries, count * sizeof *entries))
        return;
    for (size_t i = 0; i < count && entries[i].d_tag != DT_NULL; i++) {
        uint64_t value = entries[i].d_un.d_val;
        uint64_t address = value < module->bias ? value + module->bias : value;

        if (entries[i].d_tag == DT_SYMTAB)
            module->symbols = address;
        else if (entries[i].d_tag == DT_STRTAB)
            module->strings = address;
        else if (entries[i].d_tag == DT_STRSZ)
            module->strings_size = value;
        else if (entries[i].d_tag == DT_GNU_HASH)
            module->gnu_hash = address;
        else if (entries[i].d_tag == DT_VERSYM)
            module->versions = address;
    }
}

/* The one that has @address, by its headers. NULL if they cannot be read. */
static struct loaded_module *read_module(const struct image *image, uint64_t address,
                                         const char *name)
{
    const struct mapping *inside = image_mapping_at(image, address);
    const struct mapping *first = inside;
    Elf64_Phdr segments[MOST_SEGMENTS];
    Elf64_Ehdr header;

    for (; first != NULL;
         first = first > (struct mapping *)image->mappings->data ? first - 1 : NULL) {
        if (first->inode == inside->inode && first->offset == 0 &&
            image_read(image, first->start, &header, sizeof header) &&
            memcmp(header.e_ident, ELFMAG, SELFMAG) == 0)
            break;
    }
    if (first == NULL || header.e_phnum > MOST_SEGMENTS ||
        !image_read(image, first->start + header.e_phoff, segments,
                    header.e_phnum * sizeof *segments))
        return NULL;

    struct loaded_module *module = g_new0(struct loaded_module, 1);

    *module = (struct loaded_module){.name = g_strdup(name),
                                     .path = g_strdup(first->path),
                                     .inode = first->inode,
                                     .start = first->start,
                                     .first_mapping_end = first->end};
    for (const Elf64_Phdr *segment = segments; segment < segments + header.e_phnum; segment++) {
        if (segment->p_type == PT_LOAD && module->end == 0)
            module->bias = module->start - (segment->p_vaddr - segment->p_offset);
        if (segment->p_type == PT_LOAD)
            module->end = module->bias + segment->p_vaddr + segment->p_memsz;
    }
    for (const Elf64_Phdr *segment = segments; segment < segments + header.e_phnum; segment++) {
        if (segment->p_type == PT_DYNAMIC)
            read_dynamic(image, segment, module);
    }
    return module;
}

static uint64_t find_first_map(const struct image *image)
{
    struct loaded_module *loader = read_module(image, image->loader_start, "");
    struct r_debug debug = {0};

    if (loader == NULL)
        return 0;
    image_read(image, image_symbol(image, loader, "_r_debug", NULL), &debug, sizeof debug);
    free_module(loader);
    return (uint64_t)debug.r_map;
}

void image_refresh(struct image *image)
{
    struct link_map map;

    image_refresh_mappings(image);
    g_ptr_array_set_size(image->modules, 0);

    uint64_t next = find_first_map(image);

    for (unsigned i = 0; next != 0 && i < MOST_MODULES && image_read(image, next, &map, sizeof map);
         i++) {
        char name[PATH_MAX];
        ssize_t size = pread(image->memory, name, sizeof name - 1, (off_t)map.l_name);

        name[MAX(size, 0)] = '\0';

        /* A small module's data may be mapped from the start of its file too, so its bias is asked
         * first. */
        const struct mapping *at_bias = image_mapping_at(image, map.l_addr);
        const struct mapping *at_dynamic = image_mapping_at(image, (uint64_t)map.l_ld);
        bool starts_at_bias = at_bias != NULL && at_dynamic != NULL &&
                              at_bias->inode == at_dynamic->inode && at_bias->start == map.l_addr;
        struct loaded_module *module =
            read_module(image, starts_at_bias ? map.l_addr : (uint64_t)map.l_ld, name);

        if (module != NULL)
            g_ptr_array_add(image->modules, module);
        next = (uint64_t)map.l_next;
    }
}

const struct loaded_module *image_module_at(const struct image *image, uint64_t address)
{
    for (unsigned i = 0; i < image->modules->len; i++) {
        const struct loaded_module *module = image->modules->pdata[i];

        if (address >= module->start && address < module->end)
            return module;
    }
    return NULL;
}

const struct loaded_module *image_module_named(const struct image *image, const char *file_name)
{
    for (unsigned i = 0; i < image->modules->len; i++) {
        const struct loaded_module *module = image->modules->pdata[i];

        if (strcmp(strchr(file_name, '/') != NULL ? module->name : basename(module->name),
                   file_name) == 0)
            return module;
    }
    return NULL;
}

const struct loaded_module *image_module_defining(const struct image *image, const char *name)
{
    for (unsigned i = 0; i < image->modules->len; i++) {
        if (image_symbol(image, image->modules->pdata[i], name, NULL) != 0)
            return image->modules->pdata[i];
    }
    return NULL;
}

static bool defines(const struct image *image, const struct loaded_module *module, uint32_t index,
                    const char *name, Elf64_Sym *symbol)
{
    char found[LONGEST_SYMBOL];
    size_t size = MIN(strlen(name) + 1, sizeof found);
    Elf64_Versym version = 0;

    if (module->versions != 0)
        image_read(image, module->versions + index * sizeof version, &version, sizeof version);
    return !(version & HIDDEN_VERSION) &&
           image_read(image, module->symbols + index * sizeof *symbol, symbol, sizeof *symbol) &&
           symbol->st_shndx != SHN_UNDEF &&
           image_read(image, module->strings + symbol->st_name, found, size) &&
           memcmp(found, name, size) == 0;
}

uint64_t image_symbol(const struct image *image, const struct loaded_module *module,
                      const char *name, uint64_t *size)
{
    struct {
        uint32_t bucket_count, first_symbol, bloom_size, bloom_shift;
    } table;
    uint32_t hash = GNU_HASH_SEED;
    uint32_t index = 0;
    uint32_t link = 0;
    Elf64_Sym symbol;

    if (module == NULL || module->gnu_hash == 0 ||
        !image_read(image, module->gnu_hash, &table, sizeof table) || table.bucket_count == 0)
        return 0;
    for (const char *letter = name; *letter != '\0'; letter++)
        hash = hash * GNU_HASH_FACTOR + (unsigned char)*letter;

    uint64_t buckets = module->gnu_hash + sizeof table + table.bloom_size * sizeof(uint64_t);
    uint64_t chains = buckets + table.bucket_count * sizeof index;

    image_read(image, buckets + hash % table.bucket_count * sizeof index, &index, sizeof index);
    for (unsigned i = 0; index != STN_UNDEF && !(link & 1) && i < LONGEST_CHAIN; i++, index++) {
        if (!image_read(image, chains + (index - table.first_symbol) * sizeof link, &link,
                        sizeof link))
            break;
        if ((link | 1) != (hash | 1) || !defines(image, module, index, name, &symbol))
            continue;
        if (size != NULL)
            *size = symbol.st_size;
        return module->bias + symbol.st_value;
    }
    return 0;
}
