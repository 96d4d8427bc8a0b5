/*
 * Asking a command that has attached for something, from any thread and any context.
 *
 * A question is one message, so those of several threads cannot mix, and its answer comes on a
 * socket that only the asker has. Nothing is shared, so nothing is locked. The wait has a limit,
 * since a command that is stopped must not stop the program; and after one such wait there is
 * no other until the command reads again.
 */
#include "base/tasks.h"
#include "core/control/session.h"
#include "core/registry/error.h"

#include <calltap/detail/attach.h>

#include <asm/ioctls.h>
#include <errno.h>
#include <linux/sockios.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MS_PER_SECOND = 1000,
    HEARING_PATIENCE_MS = 2000,
    NS_PER_MS = 1000000,
};

static atomic_bool is_guest; /* the program has not asked for calltap */

int ct_session_pose(struct ct_session *session, const char *const *words)
{
    struct iovec parts[CALLTAP_QUESTION_WORDS_];
    size_t count = 0;
    int ends[2];

    for (; count < CALLTAP_QUESTION_WORDS_ && words[count] != NULL; count++)
        parts[count] = (struct iovec){(char *)words[count], strlen(words[count]) + 1};
    if (syscall(SYS_socketpair, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return -errno;

    int fd = ct_descriptor_get(&session->connection);
    ssize_t status = fd < 0 ? -ENOTCONN : ct_send_with(fd, parts, count, ends[1]);

    if (fd >= 0)
        ct_descriptor_put(&session->connection);
    ct_close_unseen(ends[1]);
    if (status >= 0)
        return ends[0];
    ct_close_unseen(ends[0]);
    return status == -EPIPE ? -ENOTCONN : (int)status;
}

/* The system call itself keeps what is left of the time when a signal comes. */
static bool await(int fd, int timeout_ms)
{
    struct timespec left = {timeout_ms / MS_PER_SECOND,
                            (long)(timeout_ms % MS_PER_SECOND) * NS_PER_MS};
    long count;

    do
        count = syscall(SYS_ppoll, &(struct pollfd){fd, POLLIN, 0}, 1, &left, NULL, 0);
    while (count < 0 && errno == EINTR);
    return count > 0;
}

static int unread_size_of(struct ct_session *session)
{
    int fd = ct_descriptor_get(&session->connection);
    int size = 0;

    if (fd < 0)
        return 0;
    syscall(SYS_ioctl, fd, SIOCOUTQ, &size);
    ct_descriptor_put(&session->connection);
    return size;
}

static bool has_unread_questions(struct ct_session *session)
{
    return unread_size_of(session) > 0;
}

bool ct_session_seems_stopped(struct ct_session *session)
{
    int size = unread_size_of(session);
    struct timespec now;

    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);

    int64_t now_ms = now.tv_sec * MS_PER_SECOND + now.tv_nsec / NS_PER_MS;

    if (session->unread_size == 0 || size < session->unread_size) {
        session->unread_since_ms = now_ms;
        session->misses_children = false;
    }
    session->unread_size = size;
    if (now_ms - session->unread_since_ms < HEARING_PATIENCE_MS)
        return false;
    if (!session->misses_children)
        calltap_warn("children that were forked while the command was stopped are not recorded");
    session->misses_children = true;
    return true;
}

/* Only a command that is at work on the question gets the long wait. */
static bool await_answer(struct ct_session *session, int fd, int timeout_ms)
{
    return await(fd, HEARING_PATIENCE_MS) ||
           (timeout_ms > HEARING_PATIENCE_MS && !has_unread_questions(session) &&
            await(fd, timeout_ms - HEARING_PATIENCE_MS));
}

static int take_answer(struct ct_session *session, int fd,
                       struct calltap_private_question *question)
{
    int32_t status = 0;
    const struct iovec parts[] = {{&status, sizeof status}, {question->text, question->text_size}};

    session->was_unheard = !await_answer(session, fd, question->timeout_ms);
    if (session->was_unheard)
        return -ETIMEDOUT;
    if (ct_receive_with(fd, parts, 2, &question->fd) < (ssize_t)sizeof status)
        return -ENOTCONN;
    if (question->text_size > 0)
        question->text[question->text_size - 1] = '\0';
    return status;
}

static bool is_ours(const struct ct_session *session)
{
    return session->pid == getpid() || session->is_forking;
}

int calltap_private_ask(uint64_t serial, struct calltap_private_question *question)
{
    struct ct_session *session = ct_sessions;

    question->fd = -1;
    while (session < ct_sessions + CT_MAX_SESSIONS && session->serial != serial)
        session++;
    if (serial == 0 || session == ct_sessions + CT_MAX_SESSIONS)
        return -ENOTCONN;
    if (!is_ours(session))
        return -ECHILD;
    if (session->was_unheard && has_unread_questions(session))
        return -ETIMEDOUT;

    int fd = ct_session_pose(session, question->words);

    if (fd < 0)
        return fd;

    int status = take_answer(session, fd, question);

    ct_close_unseen(fd);
    return status;
}

/* A plug-in that a user has left in the process has standard error as its way out. */
static bool take_warning(const char *text)
{
    bool is_told = false;

    if (!is_guest && !ct_task_is_attaching())
        return false;
    for (struct ct_session *session = ct_sessions; session < ct_sessions + CT_MAX_SESSIONS;
         session++) {
        int fd = session->serial != 0 && is_ours(session)
                     ? ct_session_pose(session, (const char *[]){"warning", text, NULL})
                     : -1;

        if (fd >= 0)
            ct_close_unseen(fd);
        is_told |= fd >= 0;
    }
    return is_told || !ct_clients_have_left_plugins();
}

void ct_sessions_take_warnings(bool is_library_new)
{
    if (is_library_new)
        is_guest = true;
    ct_warnings_divert(take_warning);
}
