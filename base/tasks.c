/* What /proc says about the threads of this process. */
#include "base/tasks.h"

#include "base/descriptor.h"

#include <calltap/detail/attach.h>

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TASKS "/proc/self/task"
#define OWN_PREFIX "calltap-"
#define BLOCKED_LABEL "\nSigBlk:"

enum {
    BUFFER_SIZE = 4096,
    LINKS_OF_EMPTY_FOLDER = 2,
};

unsigned ct_task_count(void)
{
    struct stat folder = {.st_nlink = LINKS_OF_EMPTY_FOLDER};

    syscall(SYS_newfstatat, AT_FDCWD, TASKS, &folder, 0);
    return folder.st_nlink - LINKS_OF_EMPTY_FOLDER;
}

void ct_tasks_visit(void (*visit)(pid_t tid, void *data), void *data)
{
    _Alignas(struct dirent64) char buffer[BUFFER_SIZE];
    int fd = ct_open_unseen(TASKS, O_RDONLY | O_DIRECTORY);

    if (fd < 0)
        return;
    for (ssize_t size; (size = getdents64(fd, buffer, sizeof buffer)) > 0;) {
        for (ssize_t at = 0; at < size; at += ((struct dirent64 *)&buffer[at])->d_reclen) {
            pid_t tid = (pid_t)strtol(&buffer[at + offsetof(struct dirent64, d_name)], NULL, 10);

            if (tid > 0)
                visit(tid, data);
        }
    }
    ct_close_unseen(fd);
}

/* Empty if it cannot be read. */
static const char *read_file(pid_t tid, const char *name, char text[BUFFER_SIZE])
{
    snprintf(text, BUFFER_SIZE, TASKS "/%d/%s", tid, name);

    int fd = ct_open_unseen(text, O_RDONLY);
    ssize_t size = fd < 0 ? 0 : syscall(SYS_read, fd, text, BUFFER_SIZE - 1);

    text[size < 0 ? 0 : size] = '\0';
    if (fd >= 0)
        ct_close_unseen(fd);
    return text;
}

/* The main thread has the program's name, which may start in the same way. */
bool ct_task_has_own_name(pid_t tid, const char *name)
{
    return tid != getpid() && strncmp(name, OWN_PREFIX, strlen(OWN_PREFIX)) == 0;
}

bool ct_task_is_own(pid_t tid)
{
    char text[BUFFER_SIZE];

    return ct_task_has_own_name(tid, read_file(tid, "comm", text));
}

bool ct_task_exists(pid_t tid)
{
    char text[BUFFER_SIZE];

    return tid > 0 && *read_file(tid, "comm", text) != '\0';
}

void ct_task_name(pid_t tid, char *name, size_t size)
{
    char text[BUFFER_SIZE];

    read_file(tid, "comm", text);
    snprintf(name, size, "%.*s", (int)strcspn(text, "\n"), text);
}

bool ct_task_system_call(pid_t tid, struct ct_system_call *call)
{
    char text[BUFFER_SIZE];
    char *at;

    call->number = strtol(read_file(tid, "syscall", text), &at, 10);
    for (size_t i = 0; i < sizeof call->arguments / sizeof *call->arguments; i++)
        call->arguments[i] = strtoul(at, &at, 16);
    call->stack_pointer = strtoul(at, &at, 16);
    call->pc = strtoul(at, &at, 16);
    return call->pc != 0;
}

bool ct_task_refuses(pid_t tid, int number)
{
    char text[BUFFER_SIZE];
    const char *blocked = strstr(read_file(tid, "status", text), BLOCKED_LABEL);

    if (blocked != NULL && strtoull(blocked + strlen(BLOCKED_LABEL), NULL, 16) >> (number - 1) & 1)
        return true;
    return strtol(read_file(tid, "syscall", text), NULL, 10) == SYS_rt_sigtimedwait;
}

bool ct_task_is_asleep(pid_t tid)
{
    char text[BUFFER_SIZE];
    const char *name_end = strrchr(read_file(tid, "stat", text), ')');

    return name_end != NULL && name_end[1] == ' ' && (name_end[2] == 'S' || name_end[2] == 'Z');
}

bool ct_task_is_attaching(void)
{
    char name[sizeof CALLTAP_ATTACH_THREAD_ + 1] = "";

    return prctl(PR_GET_NAME, name) == 0 && strcmp(name, CALLTAP_ATTACH_THREAD_) == 0;
}

static void note_if_alive(pid_t tid, void *is_any_alive)
{
    *(bool *)is_any_alive = *(bool *)is_any_alive || (tid != getpid() && !ct_task_is_own(tid));
}

bool ct_tasks_have_ended(void)
{
    bool is_any_alive = false;
    char target;

    if (syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", &target, 1) > 0 || errno != ENOENT)
        return false;
    ct_tasks_visit(note_if_alive, &is_any_alive);

    /* After a chroot() there may be no /proc at all. */
    return !is_any_alive && ct_task_count() > 0;
}
