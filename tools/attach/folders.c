/* Files in a folder that the process may be able to change too. */
#include "tools/attach/folders.h"

#include <fcntl.h>
#include <sys/stat.h>

char *folder_reach(const char *folder, const char *subfolder, const char *name, int *fd)
{
    g_autofree char *path = g_build_filename(folder, subfolder, NULL);

    g_mkdir_with_parents(folder, S_IRWXU);
    mkdir(path, S_IRWXU);
    *fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC | (subfolder != NULL ? O_NOFOLLOW : 0));
    return *fd < 0 ? NULL : g_strdup_printf("/proc/self/fd/%d/%s", *fd, name);
}
