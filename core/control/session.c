/*
 * The thread that serves a command which has attached.
 *
 * The command starts it, and hands it a connection. All that the session puts into the process is
 * undone by this thread when that connection ends, so it does not matter how the command does.
 *
 * fork() copies a session's changes but not its thread. So a fork waits until no request is under
 * way, and the child then undoes them before it runs any of the program. If the command follows
 * children, the child instead gets a connection and a thread of its own. A fork that has waited in
 * vain may copy changes that are half made, so its child leaves them as they are.
 */
#include "core/control/session.h"

#include "base/at_fork.h"
#include "base/tasks.h"
#include "core/control/request.h"
#include "core/control/server.h"
#include "core/control/work.h"
#include "core/plugin/plugin.h"

#include <calltap/detail/attach.h>
#include <calltap/detail/channel.h>

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define GREETING "ok\t\n"

enum {
    TICK_MS = 250,
};

const uint32_t calltap_private_attach_version = CALLTAP_ATTACH_VERSION_;

struct ct_session ct_sessions[CT_MAX_SESSIONS];

#define for_each_session(session)                                                           \
    for (struct ct_session *session = ct_sessions; session < ct_sessions + CT_MAX_SESSIONS; \
         session++)

static void collect(void)
{
    ct_work_begin();
    ct_jobs_collect();
    ct_work_end();
}

/* Return whether the session goes on. */
static bool answer(struct ct_session *session, int fd, const struct ct_request *request)
{
    char *text = NULL;
    size_t size = 0;
    FILE *reply = open_memstream(&text, &size);

    if (reply != NULL) {
        ct_request_serve(request, reply, &session->client);
        fclose(reply);
    }

    bool is_sent = text != NULL && ct_reply_send(fd, text, size);

    free(text);
    return is_sent;
}

/* A request's descriptor is gone again before a fork could copy it. */
static bool take_request(struct ct_session *session, int fd)
{
    char message[CALLTAP_CHANNEL_MESSAGE_SIZE_];
    struct ct_request request;
    int brought;

    ct_work_begin();

    ssize_t size = ct_receive_with(fd, &(struct iovec){message, sizeof message}, 1, &brought);
    bool goes_on = size > 0;
    const char *fault = goes_on ? ct_request_parse(message, size, &request) : NULL;

    request.fd = brought;
    if (fault != NULL)
        ct_reply_refuse(fd, fault);
    else if (goes_on)
        goes_on = answer(session, fd, &request);
    if (brought >= 0)
        ct_close_unseen(brought);
    ct_work_end();
    return goes_on;
}

/* The program may close the connection during the wait, so it is looked up again after it. */
static bool serve_once(struct ct_session *session)
{
    struct pollfd connection = {ct_descriptor_get(&session->connection), POLLIN, 0};

    if (connection.fd < 0)
        return false;

    bool is_ready = poll(&connection, 1, TICK_MS) > 0;

    ct_descriptor_put(&session->connection);
    if (!is_ready) {
        collect();
        return !ct_tasks_have_ended();
    }
    if (ct_descriptor_get(&session->connection) < 0)
        return false;

    bool goes_on = take_request(session, connection.fd);

    ct_descriptor_put(&session->connection);
    return goes_on;
}

static void shut_down(struct ct_session *session, int how)
{
    int fd = ct_descriptor_get(&session->connection);

    if (fd >= 0) {
        shutdown(fd, how);
        ct_descriptor_put(&session->connection);
    }
}

/* The connection closes last, which tells the command that the process is as it was. */
static void serve(struct ct_session *session)
{
    session->thread = pthread_self();
    while (serve_once(session))
        ;
    ct_work_begin();

    bool awaits_unload = session->client.awaits_unload;

    ct_client_end(&session->client, false);
    session->serial = 0;
    shut_down(session, SHUT_RDWR);
    ct_descriptor_drop(&session->connection);
    ct_work_end();

    /* The program may never call calltap, and the user is waiting for what the plug-in will say. */
    while (awaits_unload && ct_plugins_are_draining() && !ct_tasks_have_ended()) {
        poll(NULL, 0, TICK_MS);
        collect();
    }
}

static void *serve_child(void *session)
{
    struct ct_guard guard;

    ct_guard_begin_unlocked(&guard);
    prctl(PR_SET_NAME, CALLTAP_ATTACH_THREAD_);
    serve(session);
    return NULL;
}

/* Under the work lock, if the forking thread has it. */
static _Atomic pthread_t forker;

static void before_fork(void)
{
    struct ct_guard guard;

    ct_guard_begin_unlocked(&guard);
    if (ct_work_begin_soon()) {
        forker = pthread_self();
        for_each_session(session)
            session->is_forking = session->serial != 0 && session->client.follows_forks &&
                                  !ct_session_seems_stopped(session);
    }
    ct_guard_end_unlocked(&guard);
}

static void in_parent(void)
{
    struct ct_guard guard;

    if (!pthread_equal(forker, pthread_self()))
        return;
    ct_guard_begin_unlocked(&guard);
    for_each_session(session)
        session->is_forking = false;
    forker = 0;
    ct_work_end();
    ct_guard_end_unlocked(&guard);
}

static bool follow(struct ct_session *session)
{
    int fd = session->is_forking ? ct_session_pose(session, (const char *[]){"child", NULL}) : -1;

    ct_descriptor_close(&session->connection);
    session->is_forking = false;
    session->unread_size = 0;
    session->pid = getpid();
    if (fd < 0)
        return false;

    bool is_kept = ct_descriptor_keep(&session->connection, fd);

    ct_close_unseen(fd);
    return is_kept && ct_control_thread_start(serve_child, session) == 0;
}

static void in_child(void)
{
    bool is_whole = pthread_equal(forker, pthread_self());
    struct ct_guard guard;

    ct_guard_begin_unlocked(&guard);
    forker = 0;
    ct_work_after_fork();
    ct_work_begin();
    for_each_session(session) {
        if (session->serial == 0 || follow(session))
            continue;
        session->serial = 0;
        ct_descriptor_close(&session->connection);
        if (is_whole)
            ct_client_end(&session->client, true);
        else
            ct_descriptor_close(&session->pipe.end);
    }
    ct_work_end();
    ct_guard_end_unlocked(&guard);
}

/* Return NULL, or why not. */
static const char *begin(int fd, struct ct_session **out)
{
    static uint64_t last_serial;

    /* Only now, after a malloc(): a host's allocator must be unlocked before our handler runs. */
    if (last_serial == 0 && ct_at_fork(before_fork, in_parent, in_child) != 0)
        return "the process is out of memory";
    last_serial++;
    for_each_session(session) {
        if (session->serial != 0 || session->connection.users != 0)
            continue;
        if (!ct_descriptor_keep(&session->connection, fd))
            return "the process has no descriptor to spare; raise its limit with prlimit --nofile";
        session->client = (struct ct_client){.session = last_serial, .pipe = &session->pipe};
        session->pid = getpid();
        session->unread_size = 0;
        session->serial = last_serial;
        *out = session;
        return NULL;
    }
    return "8 commands are attached to it already";
}

void calltap_private_serve(int fd, bool is_new)
{
    struct ct_session *session = NULL;
    struct ct_guard guard;

    ct_guard_begin_unlocked(&guard);
    ct_sessions_take_warnings(is_new);
    ct_work_begin();

    const char *refusal = begin(fd, &session);

    if (refusal != NULL)
        ct_reply_refuse(fd, refusal);
    else
        ct_reply_send(fd, GREETING, sizeof GREETING - 1);
    ct_close_unseen(fd);
    ct_jobs_collect();
    ct_work_end();
    if (session != NULL)
        serve(session);
}

void ct_sessions_end_others(uint64_t serial)
{
    for_each_session(session) {
        if (session->serial != serial)
            shut_down(session, SHUT_RD);
    }
}

bool calltap_private_is_attached(void)
{
    for_each_session(session) {
        if (session->serial != 0)
            return true;
    }
    return false;
}

uint64_t calltap_private_leasing_session(void)
{
    for_each_session(session) {
        if (session->serial != 0 && pthread_equal(session->thread, pthread_self()) &&
            session->client.is_leasing)
            return session->serial;
    }
    return 0;
}
