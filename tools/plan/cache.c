/* Folders of plans, each named for the process that was launched with it. */
#include "tools/plan/cache.h"

#include "format/plan.h"
#include "tools/cli/runtime_folder.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <time.h>
#include <unistd.h>

#define FOLDER_PREFIX "plans-"

enum {
    KEPT_SECONDS = 600 /* for the children that outlive that process */
};

static void remove_folder(const char *folder)
{
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);

    for (const char *name; dir != NULL && (name = g_dir_read_name(dir)) != NULL;) {
        g_autofree char *path = g_build_filename(folder, name, NULL);

        unlink(path);
    }
    rmdir(folder);
}

static void prune(const char *parent)
{
    g_autoptr(GDir) dir = g_dir_open(parent, 0, NULL);

    for (const char *name; dir != NULL && (name = g_dir_read_name(dir)) != NULL;) {
        if (!g_str_has_prefix(name, FOLDER_PREFIX))
            continue;

        g_autofree char *folder = g_build_filename(parent, name, NULL);
        pid_t owner = (pid_t)g_ascii_strtoll(name + strlen(FOLDER_PREFIX), NULL, 10);
        struct stat status;

        if (folder_is_private(folder, &status) && time(NULL) - status.st_mtime > KEPT_SECONDS &&
            owner > 0 && kill(owner, 0) != 0 && errno == ESRCH)
            remove_folder(folder);
    }
}

char *cache_make_folder(void)
{
    g_autofree char *parent = runtime_folder_make();

    if (parent == NULL)
        return NULL;

    g_autofree char *folder = g_strdup_printf("%s/" FOLDER_PREFIX "%d-XXXXXX", parent, getppid());

    prune(parent);
    return g_mkdtemp(folder) != NULL ? g_steal_pointer(&folder) : NULL;
}

void cache_store(const char *folder, uint64_t key, GBytes *plan)
{
    struct stat status;

    if (folder == NULL || !folder_is_private(folder, &status))
        return;

    g_autofree char *path = g_strdup_printf("%s/" CT_PLAN_NAME, folder, (unsigned long long)key);

    g_file_set_contents_full(path, g_bytes_get_data(plan, NULL), (gssize)g_bytes_get_size(plan),
                             G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                             S_IRUSR | S_IWUSR, NULL);
}
