/* A file that readers copy pieces out of. */
#include "tools/read/source.h"

#include "tools/read/model.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_KEPT = 500,
};

static GHashTable *kept; /* descriptors, by their paths */

void source_keep(struct source *source, const char *path)
{
    kept = kept ?: g_hash_table_new(g_str_hash, g_str_equal);
    if (g_hash_table_size(kept) < MOST_KEPT && !g_hash_table_contains(kept, path))
        g_hash_table_insert(kept, g_strdup(path), GINT_TO_POINTER(source->fd));
    else
        source_close(source);
}

bool source_open(struct source *source, const char *path, GError **error)
{
    struct stat file;
    void *fd;

    if (kept != NULL && g_hash_table_lookup_extended(kept, path, NULL, &fd))
        source->fd = fcntl(GPOINTER_TO_INT(fd), F_DUPFD_CLOEXEC, 0);
    else
        source->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (source->fd < 0) {
        g_set_error(error, TRACE_ERROR, 0, "cannot open %s: %s", path, g_strerror(errno));
        return false;
    }
    if (fstat(source->fd, &file) != 0 || !S_ISREG(file.st_mode)) {
        g_set_error(error, TRACE_ERROR, 0, "%s is not a regular file", path);
        source_close(source);
        return false;
    }
    source->size = file.st_size;
    return true;
}

bool source_read(const struct source *source, uint64_t offset, void *buffer, size_t size)
{
    return offset <= INT64_MAX && pread(source->fd, buffer, size, (off_t)offset) == (ssize_t)size;
}

bool source_is_locked(const struct source *source)
{
    return flock(source->fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

/* A process in a container has another path to the file, and the layer below it another device. */
static char *key_of(uint64_t inode, const char *path)
{
    return g_strdup_printf("%" G_GUINT64_FORMAT " %s", inode, basename(path));
}

static void add_mapped_traces(GHashTable *traces, const char *maps_path)
{
    g_autofree char *maps = NULL;
    char *rest = g_file_get_contents(maps_path, &maps, NULL, NULL) ? maps : NULL;

    for (char *line; (line = strsep(&rest, "\n")) != NULL;) {
        int inode_at = 0;

        if (g_str_has_suffix(line, CT_TRACE_SUFFIX) &&
            sscanf(line, "%*s rw-s %*s %*s %n", &inode_at) == 0 && inode_at > 0)
            g_hash_table_add(traces, key_of(g_ascii_strtoull(line + inode_at, NULL, 10), line));
    }
}

/* One look serves the many traces of a folder. */
bool source_is_mapped(const struct source *source, const char *path)
{
    static GHashTable *traces;
    static gint64 good_until;
    struct stat file = {0};
    glob_t all;

    if (g_get_monotonic_time() > good_until) {
        g_clear_pointer(&traces, g_hash_table_unref);
        traces = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        glob("/proc/[0-9]*/maps", GLOB_NOSORT, NULL, &all);
        for (size_t i = 0; i < all.gl_pathc; i++)
            add_mapped_traces(traces, all.gl_pathv[i]);
        globfree(&all);
        good_until = g_get_monotonic_time() + G_USEC_PER_SEC;
    }
    fstat(source->fd, &file);

    g_autofree char *key = key_of(file.st_ino, path);

    return g_hash_table_contains(traces, key);
}

void source_close(struct source *source)
{
    close(source->fd);
    source->fd = -1;
}
