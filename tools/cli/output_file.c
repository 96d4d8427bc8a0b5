/* A file that appears whole or not at all. */
#include "tools/cli/output_file.h"

#include "tools/cli/cli.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static char *temporary;

static void remove_and_die(int number)
{
    unlink(temporary);
    signal(number, SIG_DFL);
    raise(number);
}

FILE *output_file_open(const char *path)
{
    struct stat earlier;

    /* Renaming would replace a device or a pipe. */
    if (stat(path, &earlier) == 0 && !S_ISREG(earlier.st_mode)) {
        cli_say(STATUS_FAILED, "cannot write %s: it is not a regular file", path);
        return NULL;
    }
    temporary = g_strconcat(path, ".XXXXXX", NULL);

    int fd = g_mkstemp(temporary);

    if (fd < 0) {
        cli_say(STATUS_FAILED, "cannot write %s: %s", path, g_strerror(errno));
        return NULL;
    }
    signal(SIGINT, remove_and_die);
    signal(SIGTERM, remove_and_die);
    signal(SIGHUP, remove_and_die);
    signal(SIGXFSZ, SIG_IGN);
    return fdopen(fd, "w");
}

int output_file_close(FILE *stream, const char *path, int status)
{
    bool is_written = !ferror(stream);

    is_written &= fclose(stream) == 0;
    if (status == STATUS_OK && (!is_written || rename(temporary, path) != 0))
        status = cli_say(STATUS_FAILED, "cannot write %s: %s", path, g_strerror(errno));
    if (status != STATUS_OK)
        unlink(temporary);
    return status;
}
