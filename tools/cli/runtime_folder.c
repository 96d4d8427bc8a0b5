/* The user's own folder for endpoints and for what the command keeps a while. */
#include "tools/cli/runtime_folder.h"

#include <calltap/detail/channel.h>

#include <glib.h>
#include <unistd.h>

bool folder_is_private(const char *folder, struct stat *status)
{
    return lstat(folder, status) == 0 && S_ISDIR(status->st_mode) && status->st_uid == geteuid() &&
           (status->st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

char *runtime_folder_make(void)
{
    const char *given = g_getenv(CALLTAP_CHANNEL_VARIABLE_);
    g_autofree char *base = g_canonicalize_filename(given && *given ? given : "/tmp", NULL);
    g_autofree char *folder = g_strdup_printf(CALLTAP_CHANNEL_FOLDER_, base, geteuid());
    struct stat status;

    mkdir(folder, S_IRWXU);
    return folder_is_private(folder, &status) && strchr(folder, '\n') == NULL
               ? g_steal_pointer(&folder)
               : NULL;
}
