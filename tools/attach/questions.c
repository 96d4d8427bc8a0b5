/* Answering what an attached process asks for. */
#include "tools/attach/questions.h"

#include "base/descriptor.h"
#include "format/numbered.h"
#include "format/plan.h"
#include "tools/attach/files.h"
#include "tools/attach/folders.h"
#include "tools/attach/tracing.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define SNAPSHOTS "snapshots"

/* False if the asker has stopped waiting. */
static bool answer(int socket, int32_t status, const char *text, int fd)
{
    const struct iovec parts[] = {{&status, sizeof status}, {(char *)text, strlen(text) + 1}};

    return ct_send_with(socket, parts, G_N_ELEMENTS(parts), fd) >= 0;
}

/* As folder_reach(), for a @path in an allowed folder or among its snapshots. */
static char *reach(const struct services *services, const char *path, int *fd)
{
    g_autofree char *parent = g_path_get_dirname(path);

    for (unsigned i = 0; i < services->folders->len; i++) {
        const char *folder = services->folders->pdata[i];
        g_autofree char *snapshots = g_build_filename(folder, SNAPSHOTS, NULL);

        if (strcmp(parent, folder) == 0 || strcmp(parent, snapshots) == 0)
            return folder_reach(folder, strcmp(parent, folder) == 0 ? NULL : SNAPSHOTS,
                                basename(path), fd);
    }
    errno = EACCES;
    return NULL;
}

int services_remove_trace(struct services *services, const char *path)
{
    unsigned index;
    int folder;

    if (!g_ptr_array_find_with_equal_func(services->traces, path, g_str_equal, &index))
        return -EACCES;

    g_autofree char *reached = reach(services, path, &folder);
    int status = reached != NULL && unlink(reached) == 0 ? 0 : -errno;

    if (reached != NULL)
        close(folder);
    g_ptr_array_remove_index(services->traces, index);
    return status;
}

static void make_trace(struct services *services, const char *given, int socket)
{
    g_autofree char *stem = g_canonicalize_filename(given, "/");
    g_autofree char *parent = g_path_get_dirname(stem);
    char made[PATH_MAX];
    int folder;
    g_autofree char *reached = reach(services, stem, &folder);
    int fd = reached != NULL ? ct_create_numbered(reached, O_RDWR, made) : -errno;

    if (reached != NULL)
        close(folder);
    if (fd < 0) {
        answer(socket, fd, stem, -1);
        return;
    }

    char *path = g_build_filename(parent, basename(made), NULL);

    g_ptr_array_add(services->traces, path);
    if (!answer(socket, 0, path, fd))
        services_remove_trace(services, path);
    close(fd);
}

static void give_plan(const struct services *services, struct image *image, const char *domain,
                      uint64_t start, int socket)
{
    image_refresh(image);

    const struct loaded_module *module = image_module_at(image, start);
    g_autofree char *path = module != NULL ? module_reach(image, module) : NULL;
    int fd = path != NULL ? services->plan(path, domain) : -1;

    answer(socket, fd < 0 ? -ENOENT : 0, "", fd);
}

static void write_patches(struct image *image, uint64_t address, uint64_t count, int socket)
{
    g_autofree struct calltap_private_patch *patches =
        g_new(struct calltap_private_patch, MIN(count, (uint64_t)2 * CT_MAX_PLANNED));
    const char *cause = "the patches cannot be read";

    if (count <= (uint64_t)2 * CT_MAX_PLANNED &&
        image_read(image, address, patches, count * sizeof *patches))
        cause = tracing_patch(image, patches, count, socket);
    answer(socket, cause != NULL ? -EAGAIN : 0, cause ?: "", -1);
}

static uint64_t number_in(const char *word)
{
    return g_ascii_strtoull(word, NULL, 10);
}

void question_answer(struct services *services, struct image *image, const char *message,
                     size_t size, int socket)
{
    const char *words[CALLTAP_QUESTION_WORDS_];

    for (size_t i = 0, at = 0; i < G_N_ELEMENTS(words); i++) {
        words[i] = at < size && memchr(message + at, '\0', size - at) != NULL ? message + at : "";
        at += strlen(words[i]) + 1;
    }
    if (strcmp(words[0], "child") == 0 && services->on_child != NULL) {
        services->on_child(socket, image, services->data);
        return;
    }
    if (strcmp(words[0], "file") == 0)
        make_trace(services, words[1], socket);
    else if (strcmp(words[0], "remove") == 0)
        answer(socket, services_remove_trace(services, words[1]), "", -1);
    else if (strcmp(words[0], "plan") == 0)
        give_plan(services, image, words[1], number_in(words[2]), socket);
    else if (strcmp(words[0], "patch") == 0)
        write_patches(image, number_in(words[1]), number_in(words[2]), socket);
    else if (strcmp(words[0], "warning") == 0)
        services->on_warning(image->process.pid, words[1]);
    close(socket);
}
