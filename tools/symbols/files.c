/* Finding the file that a module was loaded from, or one with the same build id. */
#include "tools/symbols/files.h"

#include "tools/read/source.h"

#include <elfutils/libdwelf.h>
#include <string.h>
#include <sys/stat.h>

static bool has_build_id(int fd, const char *expected)
{
    Elf *elf = elf_version(EV_CURRENT) == EV_NONE ? NULL : elf_begin(fd, ELF_C_READ_MMAP, NULL);
    const void *bytes = NULL;
    ssize_t size = elf == NULL ? 0 : dwelf_elf_gnu_build_id(elf, &bytes);
    g_autofree char *found = build_id_text(bytes, MAX(size, 0));

    elf_end(elf);
    return strcmp(found, expected) == 0;
}

static bool is_unchanged(int fd, const struct module *module)
{
    const uint64_t ns_per_second = 1000000000;
    struct stat file;

    return fstat(fd, &file) == 0 && (uint64_t)file.st_size == module->file_size &&
           file.st_mtim.tv_sec * ns_per_second + file.st_mtim.tv_nsec == module->modified_ns;
}

static bool is_module(const char *path, const struct module *module)
{
    struct source source;

    if (!source_open(&source, path, NULL))
        return false;

    bool is_same = *module->build_id != '\0' ? has_build_id(source.fd, module->build_id)
                                             : is_unchanged(source.fd, module);

    source_close(&source);
    return is_same;
}

static void add_candidates(GPtrArray *paths, const char *folder, const struct module *module)
{
    g_autofree char *name = g_path_get_basename(module->path);
    const char *id = module->build_id;

    g_ptr_array_add(paths, g_strdup_printf("%s/%s.debug", folder, name));
    g_ptr_array_add(paths, g_strdup_printf("%s/%s", folder, name));
    if (*id != '\0')
        g_ptr_array_add(paths, g_strdup_printf("%s/.build-id/%.2s/%s.debug", folder, id, id + 2));
}

/* What the user names comes first: it may have the names that the installed file has lost. */
char *module_find_file(const struct module *module, char *const *folders, char **warning)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);

    for (; folders != NULL && *folders != NULL; folders++)
        add_candidates(paths, *folders, module);
    g_ptr_array_add(paths, g_strdup(module->path));
    if (module->trace_folder != NULL)
        g_ptr_array_add(paths, g_build_filename(module->trace_folder, COPIES_FOLDER,
                                                basename(module->path), NULL));
    add_candidates(paths, SYSTEM_DEBUG_FOLDER, module);
    for (unsigned i = 0; i < paths->len; i++) {
        if (is_module(paths->pdata[i], module))
            return g_strdup(paths->pdata[i]);
    }
    if (*module->build_id == '\0' && module->file_size == 0) {
        *warning = g_strdup_printf("%s was deleted or replaced while in use and has no build id to "
                                   "tell a copy by, so its frames are shown as offsets",
                                   module->path);
        return NULL;
    }
    *warning = g_strdup_printf(
        "%s %s since it was recorded (build id %s), so its frames are shown as offsets; "
        "--symbols DIR finds a copy",
        module->path, g_file_test(module->path, G_FILE_TEST_EXISTS) ? "has changed" : "is gone",
        *module->build_id != '\0' ? module->build_id : "none");
    return NULL;
}
