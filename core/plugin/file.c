/* Finding and opening a plug-in. */
#include "core/plugin/file.h"

#include <calltap/detail/lookup.h>

#include <dlfcn.h>
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FIRST_DESCRIPTOR_SIZE offsetof(struct calltap_plugin_descriptor, features)

/* For a core that is linked without the built-in tracers. */
__attribute__((weak)) const struct calltap_plugin_descriptor *const *ct_builtin_plugins(void)
{
    static const struct calltap_plugin_descriptor *const none[] = {NULL};

    return none;
}

static bool find_in(const char *folder, size_t length, const char *name, char path[PATH_MAX])
{
    size_t name_length = strlen(name);
    bool has_suffix = name_length > 3 && strcmp(name + name_length - 3, ".so") == 0;

    return length > 0 &&
           snprintf(path, PATH_MAX, "%.*s/%s%s", (int)length, folder, name,
                    has_suffix ? "" : ".so") < PATH_MAX &&
           access(path, F_OK) == 0;
}

/* Beside the library, so that an installed tree can move. */
static void get_installed_folder(char folder[PATH_MAX])
{
    Dl_info library = {.dli_fname = ""};

    dladdr(get_installed_folder, &library);

    const char *slash = strrchr(library.dli_fname, '/') ?: library.dli_fname;

    snprintf(folder, PATH_MAX, "%.*s/calltap/plugins", (int)(slash - library.dli_fname),
             library.dli_fname);
}

static int search(const char *name, char path[PATH_MAX])
{
    const char *folders = secure_getenv("CALLTAP_PLUGIN_PATH") ?: "";
    char installed[PATH_MAX];

    for (const char *at = folders; *at != '\0'; at += *at == ':') {
        size_t length = strcspn(at, ":");

        if (find_in(at, length, name, path))
            return 0;
        at += length;
    }
    get_installed_folder(installed);
    if (find_in(installed, strlen(installed), name, path))
        return 0;
    return calltap_fail(-ENOENT,
                        "no plug-in '%s' is built in or in %s%s%s; name a file by its path, "
                        "such as ./%s, or add its folder to CALLTAP_PLUGIN_PATH",
                        name, folders, *folders != '\0' ? ":" : "", installed, name);
}

static int check_descriptor(const struct calltap_plugin_descriptor *descriptor, const char *path)
{
    if (descriptor == NULL)
        return calltap_fail(-ENOEXEC, "%s is no calltap plug-in: it lacks CALLTAP_PLUGIN()", path);
    if (descriptor->abi_version != CALLTAP_PLUGIN_ABI_VERSION)
        return calltap_fail(-EPROTO,
                            "%s was built for plug-in ABI version %u, and this calltap has "
                            "version %d; rebuild the plug-in",
                            path, descriptor->abi_version, CALLTAP_PLUGIN_ABI_VERSION);
    if (descriptor->size < FIRST_DESCRIPTOR_SIZE || descriptor->name == NULL ||
        descriptor->start == NULL)
        return calltap_fail(-ENOEXEC, "the plug-in %s has no name or no start function", path);
    return 0;
}

/* dlopen() gives back what it has mapped under a path, even if the file there is another by now. */
static int check_is_current(const char *path, const void *address)
{
    char line[PATH_MAX + 128];
    FILE *maps = fopen("/proc/self/maps", "re");
    bool is_replaced = false;

    while (maps != NULL && fgets(line, sizeof line, maps) != NULL) {
        char *dash;
        uintptr_t start = strtoul(line, &dash, 16);

        if ((uintptr_t)address >= start && (uintptr_t)address < strtoul(dash + 1, NULL, 16))
            is_replaced = strstr(line, " (deleted)\n") != NULL;
    }
    if (maps != NULL)
        fclose(maps);
    if (is_replaced)
        return calltap_fail(
            -ESTALE,
            "%s has been rebuilt, but its old code is still mapped: it is loaded, draining, or "
            "cannot be unloaded; unload it, or give the new file another name",
            path);
    return 0;
}

int ct_plugin_file_adopt(void *library, const char *path, struct ct_plugin_file *file)
{
    *file = (struct ct_plugin_file){dlsym(library, "calltap_plugin_entry"), library};
    if (file->descriptor == NULL)
        dlerror();

    int status = check_descriptor(file->descriptor, path);

    if (status < 0)
        ct_plugin_file_close(file);
    return status;
}

static int load_path(const char *path, struct ct_plugin_file *file)
{
    if (access(path, F_OK) != 0)
        return calltap_fail(-ENOENT, "cannot find the plug-in %s: %m", path);

    /* A missing symbol is then an error here, not the death of the program later. */
    void *earlier = dlopen(path, RTLD_NOW | RTLD_NOLOAD);
    void *library = earlier ?: dlopen(path, RTLD_NOW | RTLD_LOCAL);

    if (library == NULL)
        return calltap_fail(-ENOEXEC, "cannot load the plug-in: %s", dlerror());

    int status = ct_plugin_file_adopt(library, path, file);

    if (status == 0 && earlier != NULL)
        status = check_is_current(path, file->descriptor);
    if (status < 0)
        ct_plugin_file_close(file);
    return status;
}

/* The program may have a message of its own waiting in dlerror(). */
static int open_path(const char *path, struct ct_plugin_file *file)
{
    struct calltap_dlerror_ saved = calltap_save_dlerror_();
    int status = load_path(path, file);

    calltap_restore_dlerror_(saved);
    return status;
}

int ct_plugin_file_open(const char *name, struct ct_plugin_file *file)
{
    char path[PATH_MAX];

    *file = (struct ct_plugin_file){0};
    if (strchr(name, '/') != NULL)
        return open_path(name, file);
    for (size_t i = 0; ct_builtin_plugins()[i] != NULL; i++) {
        if (strcmp(ct_builtin_plugins()[i]->name, name) == 0) {
            file->descriptor = ct_builtin_plugins()[i];
            return 0;
        }
    }

    int status = search(name, path);

    return status < 0 ? status : open_path(path, file);
}

struct calltap_plugin_features ct_plugin_file_features(const struct ct_plugin_file *file)
{
    const struct calltap_plugin_features *given =
        file->descriptor->size > FIRST_DESCRIPTOR_SIZE ? file->descriptor->features : NULL;
    struct calltap_plugin_features features = {0};

    if (given != NULL)
        memcpy(&features, given, given->size < sizeof features ? given->size : sizeof features);
    return features;
}

void ct_plugin_file_close(struct ct_plugin_file *file)
{
    if (file->library != NULL)
        dlclose(file->library);
    *file = (struct ct_plugin_file){0};
}

typedef void plugin_visitor(const struct calltap_plugin_descriptor *plugin, const char *path,
                            void *user);

static void list_folder(const char *folder, size_t length, plugin_visitor *visit, void *user)
{
    char pattern[PATH_MAX];
    struct ct_plugin_file file;
    glob_t found;

    if (length == 0 ||
        snprintf(pattern, sizeof pattern, "%.*s/*.so", (int)length, folder) >= PATH_MAX ||
        glob(pattern, 0, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        if (ct_plugin_file_open(found.gl_pathv[i], &file) == 0)
            visit(file.descriptor, found.gl_pathv[i], user);
        ct_plugin_file_close(&file);
    }
    globfree(&found);
}

void calltap_plugin_list(plugin_visitor *visit, void *user)
{
    char installed[PATH_MAX];

    if (visit == NULL)
        return;
    for (size_t i = 0; ct_builtin_plugins()[i] != NULL; i++)
        visit(ct_builtin_plugins()[i], NULL, user);
    for (const char *at = secure_getenv("CALLTAP_PLUGIN_PATH") ?: ""; *at != '\0';
         at += *at == ':') {
        list_folder(at, strcspn(at, ":"), visit, user);
        at += strcspn(at, ":");
    }
    get_installed_folder(installed);
    list_folder(installed, strlen(installed), visit, user);
}
