/* What /proc says about another process. */
#include "tools/attach/process.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Those of "stat", counted from the one after the name. */
enum stat_field {
    STATE = 0,
    FLAGS = 6,
    START_TIME = 19,
};

enum {
    FORKED_WITHOUT_EXEC = 0x40,
};

bool attach_fail(GError **error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_propagate_error(error,
                      g_error_new_valist(G_FILE_ERROR, G_FILE_ERROR_FAILED, format, arguments));
    va_end(arguments);
    return false;
}

char *proc_path(pid_t tid, const char *name)
{
    return g_strdup_printf("/proc/%d/%s", tid, name);
}

char *proc_read(pid_t tid, const char *name, gsize *size)
{
    g_autofree char *path = proc_path(tid, name);
    char *text = NULL;

    return g_file_get_contents(path, &text, size, NULL) ? text : g_strdup("");
}

long proc_status_number(pid_t tid, const char *key)
{
    g_autofree char *status = proc_read(tid, "status", NULL);
    g_autofree char *label = g_strdup_printf("\n%s:", key);
    char *line = strstr(status, label);

    if (line == NULL)
        return -1;
    *strchrnul(++line, '\n') = '\0';
    return strtol(strrchr(line, '\t') ?: line, NULL, 10);
}

/* "" if it is gone. */
static char *stat_field(pid_t tid, enum stat_field field)
{
    g_autofree char *name = g_strdup_printf("task/%d/stat", tid);
    g_autofree char *text = proc_read(tid, name, NULL);
    const char *name_end = g_strrstr(text, ") ");
    g_auto(GStrv) fields = g_strsplit(name_end != NULL ? name_end + strlen(") ") : "", " ", -1);

    return g_strdup(field < g_strv_length(fields) ? fields[field] : "");
}

char proc_state(pid_t tid)
{
    g_autofree char *state = stat_field(tid, STATE);

    return *state;
}

bool proc_is_named(pid_t tid, const char *prefix)
{
    g_autofree char *name = proc_read(tid, "comm", NULL);

    return g_str_has_prefix(name, prefix);
}

bool proc_shares(pid_t tid, const char *name)
{
    g_autofree char *its_path = proc_path(tid, name);
    g_autofree char *own_path = g_build_filename("/proc/self", name, NULL);
    struct stat its;
    struct stat own;

    return stat(its_path, &its) == 0 && stat(own_path, &own) == 0 && its.st_dev == own.st_dev &&
           its.st_ino == own.st_ino;
}

double proc_age_seconds(pid_t pid)
{
    g_autofree char *start = stat_field(pid, START_TIME);
    struct timespec now;

    clock_gettime(CLOCK_BOOTTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9 -
           g_ascii_strtod(start, NULL) / (double)sysconf(_SC_CLK_TCK);
}

bool proc_is_fresh_fork(pid_t pid)
{
    g_autofree char *flags = stat_field(pid, FLAGS);

    return strtoul(flags, NULL, 10) & FORKED_WITHOUT_EXEC;
}

static GArray *numbers_in(const char *folder)
{
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(pid_t));

    for (const char *name; dir != NULL && (name = g_dir_read_name(dir)) != NULL;) {
        pid_t number = (pid_t)strtol(name, NULL, 10);

        if (number > 0)
            g_array_append_val(numbers, number);
    }
    return numbers;
}

GArray *process_threads(const struct target *process)
{
    g_autofree char *folder = proc_path(process->pid, "task");

    return numbers_in(folder);
}

GArray *process_list_all(void)
{
    return numbers_in("/proc");
}

GArray *process_children(pid_t pid)
{
    g_autoptr(GArray) threads = process_threads(&(struct target){.pid = pid});
    GArray *children = g_array_new(FALSE, FALSE, sizeof(pid_t));

    for (unsigned i = 0; i < threads->len; i++) {
        g_autofree char *name =
            g_strdup_printf("task/%d/children", g_array_index(threads, pid_t, i));
        g_autofree char *text = proc_read(pid, name, NULL);
        char *rest = text;

        for (pid_t child; (child = (pid_t)strtol(rest, &rest, 10)) > 0;)
            g_array_append_val(children, child);
    }
    return children;
}

unsigned process_count_threads_named(const struct target *process, const char *prefix)
{
    g_autoptr(GArray) threads = process_threads(process);
    unsigned count = 0;

    for (unsigned i = 0; i < threads->len; i++) {
        pid_t tid = g_array_index(threads, pid_t, i);

        count += tid != process->pid && proc_is_named(tid, prefix);
    }
    return count;
}

bool process_find(struct target *process, pid_t pid)
{
    *process = (struct target){.pid = (pid_t)proc_status_number(pid, "Tgid")};

    g_autoptr(GArray) threads = process_threads(process);

    for (unsigned i = 0; i < threads->len && process->tid == 0; i++) {
        pid_t tid = g_array_index(threads, pid_t, i);

        if (strchr("ZX", proc_state(tid)) == NULL)
            process->tid = tid;
    }
    process->user = (uid_t)proc_status_number(process->tid, "Uid");
    return process->tid != 0;
}

GBytes *proc_auxiliary_vector(pid_t tid)
{
    gsize size = 0;
    char *vector = proc_read(tid, "auxv", &size);

    return g_bytes_new_take(vector, size);
}
