/* Copies of the modules that cannot be found by their paths, beside the traces. */
#include "tools/attach/copies.h"

#include "tools/attach/files.h"
#include "tools/attach/folders.h"
#include "tools/symbols/files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

struct copies {
    char *folder;
    GHashTable *files; /* descriptors, by their names */
};

struct copies *copies_new(const char *folder)
{
    struct copies *copies = g_new(struct copies, 1);

    *copies = (struct copies){g_strdup(folder),
                              g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return copies;
}

/* As the trace has it. The kernel tells us paths from our root, which need not be the process's. */
static const char *path_inside(const struct image *image, const struct loaded_module *module)
{
    g_autofree char *link = proc_path(image->process.tid, "root");
    g_autofree char *root = g_file_read_link(link, NULL);

    if (*module->name == '/')
        return module->name;
    if (root == NULL || !g_str_has_prefix(module->path, root) || module->path[strlen(root)] != '/')
        return module->path;
    return module->path + strlen(root);
}

void copies_note(struct copies *copies, struct image *image)
{
    image_refresh(image);
    for (unsigned i = 0; i < image->modules->len; i++) {
        const struct loaded_module *module = image->modules->pdata[i];
        g_autofree char *name = module_file_name(module);

        if (*module->path != '/' || g_hash_table_contains(copies->files, name) ||
            module_is_file(image, module, path_inside(image, module)))
            continue;

        int fd = module_open(image, module);

        if (fd >= 0)
            g_hash_table_insert(copies->files, g_steal_pointer(&name), GINT_TO_POINTER(fd));
    }
}

/* It replaces one of an earlier window. */
static bool write_copy(const char *folder, const char *name, int fd, GError **error)
{
    int parent;
    g_autofree char *path = folder_reach(folder, COPIES_FOLDER, name, &parent);
    ssize_t size = -1;
    off_t offset = 0;
    int copy = -1;

    if (path != NULL) {
        unlink(path);
        copy = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
        close(parent);
    }
    while (copy >= 0 && (size = sendfile(copy, fd, &offset, G_MAXINT)) > 0)
        ;
    if (size < 0)
        attach_fail(error,
                    "cannot write %s/" COPIES_FOLDER
                    "/%s, so its frames will be shown as offsets: %s",
                    folder, name, g_strerror(errno));
    if (copy >= 0)
        close(copy);
    return size == 0;
}

bool copies_finish(struct copies *copies, GError **error)
{
    bool is_whole = true;
    GHashTableIter each;
    void *name;
    void *fd;

    g_hash_table_iter_init(&each, copies->files);
    while (g_hash_table_iter_next(&each, &name, &fd)) {
        is_whole = is_whole && write_copy(copies->folder, name, GPOINTER_TO_INT(fd), error);
        close(GPOINTER_TO_INT(fd));
    }
    g_hash_table_unref(copies->files);
    g_free(copies->folder);
    g_free(copies);
    return is_whole;
}
