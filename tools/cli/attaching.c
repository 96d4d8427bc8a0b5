/*
 * Getting into a running process, with the sites that the user has chosen.
 *
 * All that can fail without touching the process comes first: the refusals, the wrappers' files and
 * the plans. A resident channel is used if there is one, and nothing needs more.
 */
#include "tools/cli/attaching.h"

#include "base/spec.h"
#include "tools/attach/files.h"
#include "tools/attach/libraries.h"
#include "tools/attach/refusal.h"
#include "tools/attach/tracing.h"
#include "tools/cli/choices.h"
#include "tools/cli/endpoints.h"
#include "tools/cli/probing.h"
#include "tools/cli/specs.h"
#include "tools/cli/wrappers.h"

#include <string.h>
#include <unistd.h>

/* A shell has a pid to give before the program has begun. */
#define STARTING_SECONDS 0.5
#define LAUNCHING_SECONDS 60.0

enum {
    STARTING_PAUSE_US = 5000,
};

/* The workers of a server all have the same to say. */
static void say_once(pid_t pid, const char *text)
{
    static GHashTable *said;

    said = said ?: g_hash_table_new(g_str_hash, g_str_equal);
    if (!g_hash_table_contains(said, text) && g_hash_table_add(said, g_strdup(text)))
        cli_say(STATUS_OK, "process %d: %s", pid, text);
}

struct services *attaching_services(void)
{
    static struct services services = {.plan = probing_plan_module, .on_warning = say_once};

    services.folders = services.folders ?: g_ptr_array_new_with_free_func(g_free);
    services.traces = services.traces ?: g_ptr_array_new_with_free_func(g_free);
    return &services;
}

static bool is_about_to_launch(pid_t pid)
{
    gsize size = 0;
    g_autofree char *arguments = proc_read(pid, "cmdline", &size);
    const char *verb = strlen(arguments) + 1 < size ? arguments + strlen(arguments) + 1 : "";

    return pid != getpid() && proc_shares(pid, "exe") &&
           (strcmp(verb, "run") == 0 ||
            (strcmp(verb, "record") == 0 &&
             memmem(arguments, size, "--pid", strlen("--pid")) == NULL));
}

pid_t attaching_await_start(const char *text, int *status)
{
    struct target process;
    uint64_t pid;

    *status = STATUS_USAGE;
    if (!cli_parse_count("the pid", text, G_MAXINT, &pid))
        return 0;
    *status = STATUS_FAILED;
    while (process_find(&process, (pid_t)pid)) {
        double age = proc_age_seconds(process.pid);

        if (!(proc_is_fresh_fork(process.pid) && age < STARTING_SECONDS) &&
            !(is_about_to_launch(process.pid) && age < LAUNCHING_SECONDS))
            return process.pid;
        g_usleep(STARTING_PAUSE_US);
    }
    return cli_say(0, "there is no process %d", (pid_t)pid);
}

static bool send_libraries(struct channel *channel, const GPtrArray *libraries)
{
    for (unsigned i = 0; i < libraries->len; i++) {
        const struct library *library = libraries->pdata[i];
        g_autofree char *words = channel_join((const char *[]){
            library->role, library->first_try, library->path, library->fd_folder, NULL});

        if (!channel_tell(channel, "library", words, library->fd))
            return false;
    }
    return true;
}

/* Return a status. */
static int gather_instrumenters(const struct image *image, GPtrArray *libraries)
{
    g_autoptr(GPtrArray) wrappers = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *prober = probing_find_library();
    GError *error = NULL;

    if (prober == NULL)
        return probing_say_missing();
    if (!choices_find_wrappers(wrappers))
        return STATUS_FAILED;
    libraries_add(libraries, image, prober, "instrumenter", &error);
    for (unsigned i = 0; error == NULL && i < wrappers->len; i++)
        libraries_add(libraries, image, wrappers->pdata[i], "wrapper", &error);
    return error != NULL ? cli_fail(error) : probing_plan_process(image);
}

static bool instrument(struct channel *channel, const GPtrArray *libraries)
{
    g_autofree char *prototypes = probing_prototypes();
    g_autofree char *words = channel_join(
        (const char *[]){probing_resolved_filter(), prototypes, choices_have_imports() ? "1" : "0",
                         choices.traces_nested ? "1" : "0", NULL});

    return send_libraries(channel, libraries) && channel_tell(channel, "instrument", words, -1);
}

static void say_failure(pid_t pid, const struct visit *visit, const GError *error)
{
    if (!visit->is_quiet_if_gone || process_find(&(struct target){0}, pid))
        cli_say(STATUS_FAILED, "%s", error->message);
}

static int inject(struct image *image, const struct visit *visit)
{
    g_autoptr(GPtrArray) libraries = libraries_new();
    g_autofree char *calltap = find_library();
    unsigned intents =
        (choices_add_sites() ? INTENT_WRITE_CODE : 0) | (visit->samples ? INTENT_SAMPLE : 0);
    g_autoptr(GError) error = NULL;
    int fd = libraries_add(libraries, image, calltap, "calltap", &error)
                 ? tracing_inject(image, libraries, intents, &error)
                 : -1;

    if (fd < 0)
        say_failure(image->process.pid, visit, error);
    return fd;
}

/* It takes over @image. */
static struct channel *attach(struct image *image, struct visit *visit)
{
    g_autoptr(GPtrArray) instrumenters = libraries_new();
    int status = choices_add_sites() ? gather_instrumenters(image, instrumenters) : STATUS_OK;

    image->while_waiting = visit->while_waiting;
    image->waiting_data = visit->waiting_data;

    int fd = status == STATUS_OK ? inject(image, visit) : -1;

    visit->status = status ?: STATUS_FAILED;
    if (fd < 0) {
        image_free(image);
        return NULL;
    }

    struct channel *channel = channel_new(fd, &image->process, image, attaching_services());
    g_autoptr(GPtrArray) greeting = channel_await_reply(channel);

    if (greeting != NULL && (!choices_add_sites() || instrument(channel, instrumenters)))
        return channel;
    channel_close(channel);
    return NULL;
}

/* NULL with *@error set. */
static struct image *examine(const struct target *process, struct visit *visit, GError **error)
{
    g_autofree char *calltap = find_library();
    struct image *image = refusal_check(process, calltap, error);

    if (image == NULL || visit->without_calltap == NULL || image_calltap(image) != NULL ||
        (visit->wants_sites && image_has_optional_sites(image)))
        return image;
    image_free(image);
    visit->has_no_calltap = true;
    attach_fail(error, "process %d has no calltap in it, %s", process->pid, visit->without_calltap);
    return NULL;
}

/* One that has only just begun may yet open its channel, or load calltap. */
struct channel *attaching_open(pid_t pid, struct visit *visit)
{
    bool may_be_resident = !visit->needs_session && !choices_add_sites();
    struct target process;

    visit->status = STATUS_FAILED;
    while (process_find(&process, pid)) {
        bool is_starting = proc_age_seconds(pid) < 2 * STARTING_SECONDS;
        int fd = may_be_resident ? endpoint_connect(pid) : -1;
        g_autoptr(GError) error = NULL;

        if (fd >= 0)
            return channel_new(fd, &process, NULL, NULL);

        struct image *image = examine(&process, visit, &error);

        if (image != NULL)
            return attach(image, visit);
        if (!is_starting || !may_be_resident) {
            say_failure(pid, visit, error);
            return NULL;
        }
        g_usleep(STARTING_PAUSE_US);
    }
    if (!visit->is_quiet_if_gone)
        cli_say(STATUS_FAILED, "process %d has ended", pid);
    return NULL;
}

/* As the process would look for it, but among this command's files. NULL leaves it to the process.
 */
static char *find_plugin(const char *spec)
{
    g_autofree char *name = spec_part(spec, NULL);
    g_autofree char *base = spec_part(spec, CT_BASE_FOLDER_KEY);
    g_autofree char *installed = find_installed("plugins");
    g_autofree char *list = g_strjoin(":", g_getenv("CALLTAP_PLUGIN_PATH") ?: "", installed, NULL);
    g_auto(GStrv) folders = g_strsplit(list, ":", -1);

    if (name == NULL ||
        g_strv_contains((const char *[]){"profiler", "sampler", "timetrace", "print", NULL}, name))
        return NULL;
    for (char **folder = folders; *folder != NULL; folder++) {
        g_autofree char *file =
            strchr(name, '/') != NULL
                ? g_strdup(name)
                : g_strconcat(*folder, "/", name, g_str_has_suffix(name, ".so") ? "" : ".so", NULL);
        g_autofree char *path =
            g_canonicalize_filename(file, base != NULL && *base == '/' ? base : NULL);

        if (**folder != '\0' && g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return NULL;
}

bool attaching_start_plugin(struct channel *channel, const char *verb, const char *spec)
{
    g_autofree char *path = channel->image != NULL ? find_plugin(spec) : NULL;
    g_autoptr(GPtrArray) libraries = libraries_new();
    GError *error = NULL;

    if (path != NULL)
        image_refresh(channel->image);
    if (path != NULL && !libraries_add(libraries, channel->image, path, "plug-in", &error))
        return cli_fail(error) == STATUS_OK;
    return send_libraries(channel, libraries) && channel_tell(channel, verb, spec, -1);
}
