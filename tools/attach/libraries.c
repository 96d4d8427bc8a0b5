/*
 * The libraries that a process is to load, with those that they need.
 *
 * It tries a name first, which shares the file's pages and lets a debugger find it. But it may have
 * another root, or a user who may not read the file, so a copy in memory comes along.
 */
#include "tools/attach/libraries.h"

#include "tools/attach/files.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define OWN_PREFIX "libcalltap"
#define LIBC_VERSION_PREFIX "GLIBC_2."

enum {
    SPELLING_BITS = 32,
    DEEPEST_NEED = 16,
};

static void free_library(void *data)
{
    struct library *library = data;

    if (library->fd >= 0)
        close(library->fd);
    g_free(library->first_try);
    g_free(library->path);
    g_free(library->fd_folder);
    g_free(library);
}

GPtrArray *libraries_new(void)
{
    return g_ptr_array_new_with_free_func(free_library);
}

/* The names of the libraries that it needs, and the versions. */
static void read_needs(const char *path, GPtrArray *names, GPtrArray *versions)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    Elf *elf = elf_version(EV_CURRENT) == EV_NONE ? NULL : elf_begin(fd, ELF_C_READ_MMAP, NULL);
    GElf_Shdr header;
    GElf_Dyn entry;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) != NULL;) {
        if (gelf_getshdr(section, &header) == NULL || header.sh_type != SHT_DYNAMIC)
            continue;
        for (int i = 0; names != NULL && gelf_getdyn(elf_getdata(section, NULL), i, &entry) != NULL;
             i++) {
            if (entry.d_tag == DT_NEEDED)
                g_ptr_array_add(names,
                                g_strdup(elf_strptr(elf, header.sh_link, entry.d_un.d_val) ?: ""));
        }

        const char *text;

        for (size_t at = 0;
             versions != NULL && (text = elf_strptr(elf, header.sh_link, at)) != NULL;
             at += strlen(text) + 1) {
            if (g_str_has_prefix(text, LIBC_VERSION_PREFIX))
                g_ptr_array_add(versions, g_strdup(text));
        }
    }
    elf_end(elf);
    if (fd >= 0)
        close(fd);
}

char *library_needed_libc(const char *path)
{
    g_autoptr(GPtrArray) versions = g_ptr_array_new_with_free_func(g_free);
    const char *newest = NULL;

    read_needs(path, NULL, versions);
    for (unsigned i = 0; i < versions->len; i++) {
        if (newest == NULL || strverscmp(versions->pdata[i], newest) > 0)
            newest = versions->pdata[i];
    }
    return g_strdup(newest);
}

/* Sealed, so that one process cannot change another's code. Return it, or -1. */
static int copy_to_memory(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    int copy = file < 0 ? -1 : memfd_create(basename(path), MFD_CLOEXEC | MFD_ALLOW_SEALING);
    ssize_t size = -1;

    while (copy >= 0 && (size = sendfile(copy, file, NULL, G_MAXINT)) > 0)
        ;

    bool is_whole =
        size == 0 && fcntl(copy, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW) == 0;
    int error = errno;

    if (file >= 0)
        close(file);
    if (copy >= 0 && !is_whole)
        close(copy);
    errno = error;
    return is_whole ? copy : -1;
}

/* The loader would take a name that it has seen for the same library, and numbers are reused. */
static char *spell_anew(void)
{
    GString *folder = g_string_new("/proc/thread-self/fd/");
    uint32_t bits = g_random_int();

    for (int i = 0; i < SPELLING_BITS; i++)
        g_string_append(folder, bits >> i & 1 ? "./" : "/");
    return g_string_free(folder, FALSE);
}

static void append(GPtrArray *libraries, const char *role, const char *first_try, const char *path,
                   int fd)
{
    struct library *library = g_new(struct library, 1);

    *library = (struct library){role, g_strdup(first_try), g_strdup(path), spell_anew(), fd};
    g_ptr_array_add(libraries, library);
}

static bool is_listed(const GPtrArray *libraries, const char *name)
{
    for (unsigned i = 0; i < libraries->len; i++) {
        if (strcmp(basename(((struct library *)libraries->pdata[i])->path), name) == 0)
            return true;
    }
    return false;
}

/* These must be of the process's own C library. */
static bool is_part_of_libc(const char *name)
{
    return g_regex_match_simple("^(ld-linux|lib(c|m|dl|rt|pthread|util|resolv|mvec)\\.so)", name,
                                G_REGEX_RAW, 0);
}

/* What this command's loader does not find by its name is left to the process's. */
static void add_needs(GPtrArray *libraries, const struct image *image, const char *path,
                      unsigned depth)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

    read_needs(path, names, NULL);
    for (unsigned i = 0; i < names->len && depth < DEEPEST_NEED; i++) {
        const char *name = names->pdata[i];
        struct link_map *map;

        if (g_str_has_prefix(name, OWN_PREFIX) || is_part_of_libc(name) ||
            image_module_named(image, name) != NULL || is_listed(libraries, name))
            continue;

        void *handle = dlopen(name, RTLD_LAZY | RTLD_LOCAL);

        if (handle == NULL || dlinfo(handle, RTLD_DI_LINKMAP, &map) != 0)
            continue;
        add_needs(libraries, image, map->l_name, depth + 1);
        append(libraries, "needed", name, map->l_name, copy_to_memory(map->l_name));
    }
}

bool libraries_add(GPtrArray *libraries, const struct image *image, const char *path,
                   const char *role, GError **error)
{
    bool is_own = g_str_has_prefix(basename(path), OWN_PREFIX);
    const struct loaded_module *loaded = image_module_named(image, is_own ? basename(path) : path);

    if (loaded != NULL && !is_own && !module_is_file(image, loaded, path))
        return attach_fail(error,
                           "%s has been rebuilt, but its old code is still mapped in process %d; "
                           "%sgive the new file another name",
                           path, image->process.pid,
                           strcmp(role, "plug-in") == 0 ? "unload it, or " : "");
    if (loaded != NULL) {
        append(libraries, role, loaded->name, path, -1);
        return true;
    }

    int fd = copy_to_memory(path);

    if (fd < 0)
        return attach_fail(error, "cannot read %s: %s", path, g_strerror(errno));
    add_needs(libraries, image, path, 0);
    append(libraries, role, image_sees_file(image, path) ? path : "", path, fd);
    return true;
}
