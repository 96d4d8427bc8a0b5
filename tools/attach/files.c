/* Reaching the files of another process's modules, whatever its root. */
#include "tools/attach/files.h"

#include <calltap/detail/handshake.h>

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define DELETED " (deleted)"

enum {
    HEADERS_SIZE = 1024,
    PIECE_SIZE = 65536,
};

char *module_file_name(const struct loaded_module *module)
{
    char *name = g_path_get_basename(*module->name != '\0' ? module->name : module->path);

    if (*module->name == '\0' && g_str_has_suffix(name, DELETED))
        name[strlen(name) - strlen(DELETED)] = '\0';
    return name;
}

/* The process may have put anything at the path, such as a device, which must not be opened. */
static int open_regular(const char *path, struct stat *file)
{
    return stat(path, file) == 0 && S_ISREG(file->st_mode)
               ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)
               : -1;
}

bool module_is_file(const struct image *image, const struct loaded_module *module, const char *path)
{
    char in_memory[HEADERS_SIZE];
    char in_file[HEADERS_SIZE];
    struct stat file;
    int fd = open_regular(path, &file);

    if (fd < 0)
        return false;

    bool is_read = read(fd, in_file, sizeof in_file) == sizeof in_file &&
                   image_read(image, module->start, in_memory, sizeof in_memory);

    /* A small module has its relocations there too, which may have been changed. */
    size_t compared = file.st_ino == module->inode ? sizeof(Elf64_Ehdr) : sizeof in_file;

    close(fd);
    return is_read && memcmp(in_file, in_memory, compared) == 0;
}

/* Only root may open the last, and no debug file is found beside it. */
char *module_reach(const struct image *image, const struct loaded_module *module)
{
    pid_t tid = image->process.tid;
    g_auto(GStrv) paths = g_new0(char *, 5);
    struct stat file;

    /* A link in map_files is gone with its mapping, and a library may come and go all the time. */
    if (*module->path == '/' && stat(module->path, &file) == 0 && S_ISREG(file.st_mode) &&
        file.st_ino == module->inode && image_sees_file(image, module->path))
        return g_strdup(module->path);
    paths[0] = g_strdup(module->path);
    paths[1] = g_strdup_printf("/proc/%d/root%s", tid, module->path);
    paths[2] = proc_path(tid, "exe");
    paths[3] = g_strdup_printf("/proc/%d/map_files/%" G_GINT64_MODIFIER "x-%" G_GINT64_MODIFIER "x",
                               tid, module->start, module->first_mapping_end);
    for (char **path = paths; *module->path == '/' && *path != NULL; path++) {
        if (module_is_file(image, module, *path))
            return g_strdup(*path);
    }
    return NULL;
}

static void copy_mapping(const struct image *image, const struct mapping *mapping, int fd)
{
    char piece[PIECE_SIZE];

    for (uint64_t done = 0, size;
         (size = MIN(mapping->end - mapping->start - done, sizeof piece)) > 0; done += size) {
        if (!image_read(image, mapping->start + done, piece, size) ||
            pwrite(fd, piece, size, (off_t)(mapping->offset + done)) < 0)
            return;
    }
}

/* Backwards, since the loader has changed the last mappings, which share pages with the first. */
static int copy_from_memory(const struct image *image, const struct loaded_module *module)
{
    int fd = memfd_create("module", MFD_CLOEXEC);
    Elf64_Ehdr header;

    if (fd < 0 || !image_read(image, module->start, &header, sizeof header))
        return fd;
    for (unsigned i = image->mappings->len; i-- > 0;) {
        const struct mapping *mapping = &g_array_index(image->mappings, struct mapping, i);

        if (mapping->start >= module->start && mapping->start < module->end &&
            mapping->inode == module->inode)
            copy_mapping(image, mapping, fd);
    }
    header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
    if (pwrite(fd, &header, sizeof header, 0) == sizeof header)
        return fd;
    close(fd);
    return -1;
}

int module_open(const struct image *image, const struct loaded_module *module)
{
    g_autofree char *path = module_reach(image, module);

    return path != NULL ? open_regular(path, &(struct stat){0}) : copy_from_memory(image, module);
}

bool image_is_layer(const struct image *image, const struct loaded_module *module)
{
    return g_str_has_prefix(basename(module->name), "libcalltap") ||
           image_symbol(image, module, "calltap_wrapper_entry", NULL) != 0;
}

static bool has_optional_sites(const struct image *image, const struct loaded_module *module)
{
    Elf64_Ehdr header;
    Elf64_Phdr segment;

    if (!image_read(image, module->start, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    for (unsigned i = 0; i < header.e_phnum; i++) {
        if (image_read(image, module->start + header.e_phoff + i * sizeof segment, &segment,
                       sizeof segment) &&
            segment.p_type == PT_NOTE &&
            image_search(image, module->bias + segment.p_vaddr, segment.p_memsz,
                         CALLTAP_MODULE_OWNER_, sizeof CALLTAP_MODULE_OWNER_) != 0)
            return true;
    }
    return false;
}

bool image_has_optional_sites(const struct image *image)
{
    for (unsigned i = 0; i < image->modules->len; i++) {
        if (has_optional_sites(image, image->modules->pdata[i]))
            return true;
    }
    return false;
}

bool image_sees_file(const struct image *image, const char *path)
{
    g_autofree char *rooted = g_strdup_printf("/proc/%d/root%s", image->process.tid, path);
    struct stat its;
    struct stat ours;

    return stat(rooted, &its) == 0 && stat(path, &ours) == 0 && its.st_dev == ours.st_dev &&
           its.st_ino == ours.st_ino;
}
