/* A file that readers copy pieces out of. */
#include "tools/trace/source.h"

#include "tools/trace/model.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

bool source_open(struct source *source, const char *path, GError **error)
{
    struct stat file;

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

bool source_is_being_written(const struct source *source)
{
    return flock(source->fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

void source_close(struct source *source)
{
    close(source->fd);
    source->fd = -1;
}
