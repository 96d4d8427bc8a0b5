/* Errors for callers, and warnings for when there is no caller to tell. */
#include "core/registry/error.h"

#include "base/text.h"
#include "core/registry/lock.h"
#include "core/registry/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define WARNING_PREFIX "calltap: "

enum {
    NOTICE_SIZE = 256,
};

/* For a core that is linked without the built-in tracers. */
#pragma weak calltap_notice

static struct stat first_stderr;
static bool (*_Atomic take_warning)(const char *text);

void ct_errors_init(void)
{
    fstat(STDERR_FILENO, &first_stderr);
}

const char *calltap_last_error(void)
{
    return ct_self == NULL ? "" : ct_self->last_error;
}

int ct_fail_unformatted(int error, const char *message)
{
    struct ct_thread *thread = ct_thread_get();

    if (thread != NULL && thread != &ct_placeholder_thread) {
        size_t length = strnlen(message, sizeof thread->last_error - 1);

        memcpy(thread->last_error, message, length);
        thread->last_error[length] = '\0';
    }
    return error;
}

int calltap_fail(int error, const char *format, ...)
{
    char message[CT_MAX_MESSAGE];
    int saved_errno = errno;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    errno = saved_errno;
    return ct_fail_unformatted(error, message);
}

int ct_fail_memory(const char *purpose)
{
    return calltap_fail(-ENOMEM, "out of memory for %s", purpose);
}

static bool stderr_is_unchanged(void)
{
    struct stat now;

    return fstat(STDERR_FILENO, &now) == 0 && now.st_dev == first_stderr.st_dev &&
           now.st_ino == first_stderr.st_ino;
}

/* A closed pipe or a file size limit would otherwise kill the program. */
static bool write_without_signal(int fd, const char *line, size_t length)
{
    const struct timespec no_wait = {0};
    sigset_t signals;
    sigset_t old_mask;
    sigset_t pending;

    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &signals, &old_mask);
    sigpending(&pending);

    bool is_written = write(fd, line, length) >= 0;

    if (!is_written && (errno == EPIPE || errno == EFBIG)) {
        int raised = errno == EPIPE ? SIGPIPE : SIGXFSZ;

        sigemptyset(&signals);
        sigaddset(&signals, raised);
        if (!sigismember(&pending, raised))
            sigtimedwait(&signals, NULL, &no_wait);
    }
    pthread_sigmask(SIG_SETMASK, &old_mask, NULL);
    return is_written;
}

static void put_in_pipe(struct ct_line_pipe *pipe, const char *line, size_t length)
{
    int fd = ct_descriptor_get(&pipe->end);

    if (fd < 0)
        return;
    if (!write_without_signal(fd, line, length))
        pipe->lost++;
    ct_descriptor_put(&pipe->end);
}

static bool put_line(const char *path, const char *line, size_t length)
{
    int fd = path == NULL
                 ? STDERR_FILENO
                 : open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);

    if (path == NULL ? stderr_is_unchanged() : fd >= 0)
        write_without_signal(fd, line, length);
    if (path != NULL && fd >= 0)
        close(fd);
    return fd >= 0;
}

bool ct_write_line(const char *path, struct ct_line_pipe *pipe, const char *prefix,
                   const char *format, va_list arguments)
{
    char line[PIPE_BUF]; /* so that a pipe takes it in one piece */
    size_t length = stpcpy(line, prefix) - line;
    bool (*take)(const char *text) = strcmp(prefix, WARNING_PREFIX) == 0 ? take_warning : NULL;
    struct ct_guard guard;

    ct_guard_begin_unlocked(&guard);

    locale_t host_locale = uselocale(ct_c_locale());

    vsnprintf(line + length, sizeof line - length, format, arguments);
    uselocale(host_locale);

    /* Names come from users' files, and must not drive their terminal. */
    for (; line[length] != '\0'; length++) {
        if ((unsigned char)line[length] < ' ' || line[length] == '\x7f')
            line[length] = '?';
    }

    bool is_out = take != NULL && take(line + strlen(prefix));

    line[length++] = '\n';
    if (path == NULL && pipe != NULL)
        put_in_pipe(pipe, line, length);
    else if (!is_out)
        is_out = put_line(path, line, length);
    ct_guard_end_unlocked(&guard);
    return is_out;
}

void ct_warnings_divert(bool (*take)(const char *text))
{
    take_warning = take;
}

void calltap_warn(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    ct_write_line(NULL, NULL, WARNING_PREFIX, format, arguments);
    va_end(arguments);
}

void ct_notice(const char *format, ...)
{
    char text[NOTICE_SIZE];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (calltap_notice != NULL)
        calltap_notice(text);
    else
        calltap_warn("%s", text);
}
