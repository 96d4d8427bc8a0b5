/* A file that appears whole or not at all. */
#include "tools/cli/output_file.h"

#include "tools/cli/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

static char *temporary;
static char *target; /* past any symbolic link */

static void remove_and_die(int number)
{
    unlink(temporary);
    signal(number, SIG_DFL);
    raise(number);
}

static int open_beside(const char *path)
{
    struct stat earlier;

    /* Renaming would replace a device or a pipe. */
    if (stat(path, &earlier) == 0 && !S_ISREG(earlier.st_mode))
        return open(path, O_WRONLY | O_CLOEXEC);
    target = realpath(path, NULL) ?: strdup(path);
    temporary = g_strconcat(target, ".XXXXXX", NULL);

    int fd = g_mkstemp_full(temporary, O_RDWR | O_CLOEXEC, DEFFILEMODE);
    signal(SIGINT, remove_and_die);
    signal(SIGTERM, remove_and_die);
    signal(SIGHUP, remove_and_die);
    signal(SIGXFSZ, SIG_IGN);
    return fd;
}

static ssize_t write_compressed(void *file, const char *bytes, size_t size)
{
    return (ssize_t)gzfwrite(bytes, 1, size, file);
}

static int close_compressed(void *file)
{
    return gzclose(file) == Z_OK ? 0 : EOF;
}

FILE *output_file_open(const char *path, bool is_compressed)
{
    int fd = strcmp(path, "-") == 0 ? STDOUT_FILENO : open_beside(path);

    if (fd < 0) {
        cli_say(STATUS_FAILED, "cannot write %s: %s", path, g_strerror(errno));
        return NULL;
    }
    if (!is_compressed)
        return fdopen(fd, "w");

    /* Level 3, since a timeline may have gigabytes. */
    return fopencookie(
        gzdopen(fd, "w3"), "w",
        (cookie_io_functions_t){.write = write_compressed, .close = close_compressed});
}

int output_file_close(FILE *stream, const char *path, int status)
{
    bool is_written = !ferror(stream);

    is_written &= fclose(stream) == 0;
    if (status == STATUS_OK &&
        (!is_written || (temporary != NULL && rename(temporary, target) != 0)))
        status = cli_say(STATUS_FAILED, "cannot write %s: %s", path, g_strerror(errno));
    if (status != STATUS_OK && temporary != NULL)
        unlink(temporary);
    return status;
}

bool output_file_is_among(const GPtrArray *files, const char *path)
{
    struct stat target;
    struct stat file;

    for (unsigned i = 0; stat(path, &target) == 0 && i < files->len; i++) {
        if (stat(files->pdata[i], &file) == 0 && file.st_dev == target.st_dev &&
            file.st_ino == target.st_ino)
            return true;
    }
    return false;
}
