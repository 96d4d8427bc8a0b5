/* Creating a trace's file under a name that is not taken. */
#include "format/numbered.h"

#include "format/layout.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum {
    NAME_TRIES = 100000,
};

static void make_folders(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
}

int ct_create_numbered(const char *stem, int flags, char path[PATH_MAX])
{
    int length = snprintf(path, PATH_MAX, "%s" CT_TRACE_SUFFIX, stem);

    make_folders(path);
    for (int number = 2; length < PATH_MAX && number < NAME_TRIES; number++) {
        int fd = open(path, flags | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);

        if (fd >= 0 || errno != EEXIST)
            return fd >= 0 ? fd : -errno;
        length = snprintf(path, PATH_MAX, "%s-%d" CT_TRACE_SUFFIX, stem, number);
    }
    return length < PATH_MAX ? -EEXIST : -ENAMETOOLONG;
}
