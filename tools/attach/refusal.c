/* Finding out, without touching a process, whether it can be attached to. */
#include "tools/attach/refusal.h"

#include "tools/attach/libraries.h"
#include "tools/attach/tracing.h"

#include <calltap/detail/attach.h>

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define YAMA "/proc/sys/kernel/yama/ptrace_scope"
#define LAUNCH_INSTEAD "start it with 'calltap record' or 'calltap run --control'"

enum yama_scope {
    YAMA_DESCENDANTS = 1,
    YAMA_ADMINISTRATOR,
    YAMA_NOBODY,
};

enum {
    START_TRIES = 200,
    START_PAUSE_US = 5000,
};

bool refuse(const struct target *process, GError **error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return attach_fail(error, "cannot attach to process %d: %s", process->pid, reason);
}

static long yama_scope(void)
{
    g_autofree char *text = NULL;

    return g_file_get_contents(YAMA, &text, NULL, NULL) ? strtol(text, NULL, 10) : 0;
}

bool refusal_explain_denial(const struct target *process, GError **error)
{
    long scope = yama_scope();

    if (scope == YAMA_NOBODY)
        return refuse(
            process, error,
            "kernel.yama.ptrace_scope is 3, which forbids it until the next boot; " LAUNCH_INSTEAD);
    if (geteuid() != 0 && process->user != geteuid())
        return refuse(process, error,
                      "it is another user's; run this command as that user, or as root");
    if (geteuid() != 0 && scope >= YAMA_DESCENDANTS)
        return refuse(process, error,
                      "Yama forbids it, since kernel.yama.ptrace_scope is %ld; run this command as "
                      "root, set that to 0 with sysctl, or " LAUNCH_INSTEAD,
                      scope);
    if (geteuid() != 0)
        return refuse(
            process, error,
            "it has changed its user or group, has more capabilities, or has made itself "
            "non-dumpable, or a security policy forbids ptrace(); run this command as root");
    return refuse(process, error,
                  "this command lacks CAP_SYS_PTRACE, or a security policy forbids ptrace(); give "
                  "a container --cap-add SYS_PTRACE, or run the command on the host");
}

static bool check_threads(const struct target *process, GError **error)
{
    g_autoptr(GArray) threads = process_threads(process);
    g_autofree char *status = proc_read(process->tid, "status", NULL);

    for (unsigned i = 0; i < threads->len; i++) {
        pid_t tracer = (pid_t)proc_status_number(g_array_index(threads, pid_t, i), "TracerPid");
        g_autofree char *name = tracer > 0 ? g_strchomp(proc_read(tracer, "comm", NULL)) : NULL;

        if (name != NULL && *name != '\0' && strcmp(name, HELPER_NAME) != 0)
            return refuse(process, error,
                          "the debugger %s (pid %d) is attached to it; detach that first", name,
                          tracer);
    }
    if (proc_state(process->tid) == 'T')
        return refuse(process, error, "it is stopped; let it go on with 'kill -CONT %d'",
                      process->pid);
    if (strstr(status, "\nx86_Thread_features:\tshstk") != NULL)
        return refuse(process, error,
                      "it has a shadow stack, which would take our call for an attack; start it "
                      "without glibc.cpu.hwcaps=SHSTK in GLIBC_TUNABLES");
    return true;
}

static bool check_class(const struct target *process, GError **error)
{
    g_autofree char *path = proc_path(process->tid, "exe");
    unsigned char ident[EI_NIDENT] = {[EI_CLASS] = ELFCLASS64};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool is_narrow = fd >= 0 && read(fd, ident, sizeof ident) > 0 && ident[EI_CLASS] != ELFCLASS64;

    if (fd >= 0)
        close(fd);
    return !is_narrow ||
           refuse(process, error, "it is a 32-bit program; calltap traces only 64-bit ones");
}

/* One that has only just been started has not loaded its libraries yet. */
static bool check_linkage(struct image *image, GError **error)
{
    const struct target *process = &image->process;

    for (int i = 0; i < START_TRIES; i++) {
        image_refresh(image);

        const struct mapping *loader = image_mapping_at(image, image->loader_start);

        if (image_module_named(image, C_LIBRARY) != NULL || loader == NULL)
            break;
        if (!image->has_interpreter && strstr(loader->path, "/ld-") == NULL)
            return refuse(process, error,
                          "it is linked statically, so it cannot load a library; link it "
                          "dynamically, or use perf or bpftrace");
        if (strstr(loader->path, "/ld-linux") == NULL && strstr(loader->path, "/ld-2.") == NULL)
            return refuse(process, error,
                          "its loader is %s, and calltap needs the GNU C library; build it against "
                          "glibc, or use perf or bpftrace",
                          loader->path);
        g_usleep(START_PAUSE_US);
    }
    return image_module_named(image, C_LIBRARY) != NULL ||
           refuse(process, error, "it has not loaded " C_LIBRARY ", or is ending");
}

const struct loaded_module *image_calltap(const struct image *image)
{
    return image_module_defining(image, "calltap_plugin_load");
}

static bool check_calltap(const struct image *image, GError **error)
{
    const struct loaded_module *calltap = image_calltap(image);
    uint32_t version = 0;

    image_read(image, image_symbol(image, calltap, "calltap_private_attach_version", NULL),
               &version, sizeof version);
    return version == CALLTAP_ATTACH_VERSION_ ||
           refuse(&image->process, error,
                  "it has %s, %s calltap that cannot be unloaded; use the command that came with "
                  "that%s, or start the process again",
                  calltap->name, version < CALLTAP_ATTACH_VERSION_ ? "an older" : "a newer",
                  version == 0 ? " and CALLTAP_CONTROL=1" : "");
}

static bool check_libraries(const struct image *image, const char *library, GError **error)
{
    const struct loaded_module *libc = image_module_named(image, C_LIBRARY);
    g_autofree char *version = library_needed_libc(library);
    g_autofree char *proc = proc_path(image->process.tid, "root/proc/version");

    if (image_module_defining(image, "__tsan_init") != NULL)
        return refuse(&image->process, error,
                      "it runs under ThreadSanitizer, which ends a program that has a thread it "
                      "does not know; " LAUNCH_INSTEAD);
    if (image_calltap(image) != NULL)
        return check_calltap(image, error);
    if (version != NULL &&
        image_search(image, libc->strings, libc->strings_size, version, strlen(version) + 1) == 0)
        return refuse(&image->process, error,
                      "its C library is older than %s, which this calltap needs; calltap runs on "
                      "glibc 2.35 and later, if it is built there",
                      version);
    if (!g_file_test(proc, G_FILE_TEST_EXISTS))
        return refuse(
            &image->process, error,
            "it has no /proc, through which it would load calltap; mount one in its root");
    return true;
}

struct image *refusal_check(const struct target *process, const char *library, GError **error)
{
    if (!tracing_is_supported()) {
        refuse(process, error, "calltap attaches only on x86-64; " LAUNCH_INSTEAD);
        return NULL;
    }
    if (process->pid == getpid()) {
        refuse(process, error, "that is this very command");
        return NULL;
    }

    struct image *image = image_open(process);

    if (image == NULL && (errno == EACCES || errno == EPERM))
        refusal_explain_denial(process, error);
    else if (image == NULL)
        refuse(process, error, "it has ended, or is a thread of the kernel");
    else if (check_threads(process, error) && check_class(process, error) &&
             check_linkage(image, error) && check_libraries(image, library, error))
        return image;
    image_free(image);
    return NULL;
}
