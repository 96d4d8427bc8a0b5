/*
 * Serving the control channel's clients. None can stall the others for long.
 *
 * One thread polls a fixed number of sockets, none of which blocks. A connection carries one
 * request, which must come within a deadline, and its reply, which must be taken within another.
 * The worker carries requests out, one at a time, while this thread waits. Only a lease keeps its
 * connection: the plug-in is unloaded when that closes, so a client that is killed leaves no tracer
 * behind.
 *
 * The control threads must not keep a finished program alive, so at each tick the loop looks
 * whether they are the last.
 */
#include "base/tasks.h"
#include "core/control/endpoint.h"
#include "core/control/server.h"

#include <calltap/detail/channel.h>

#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_CLIENTS = 32,
    TICK_MS = 500,
    REQUEST_SECONDS = 2,
};

struct client {
    time_t deadline; /* for its request */
    calltap_plugin *lease;
};

/* The listening socket is the last. */
struct clients {
    struct pollfd sockets[MAX_CLIENTS + 1];
    struct client states[MAX_CLIENTS];
};

static time_t now_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec;
}

static void end_lease(struct client *client)
{
    calltap_plugin *lease = client->lease;

    client->lease = NULL;
    if (lease != NULL)
        ct_worker_do(&(struct ct_work_item){.lease = lease});
}

static void drop(struct clients *clients, int index)
{
    end_lease(&clients->states[index]);
    close(clients->sockets[index].fd);
    clients->sockets[index].fd = -1;
}

/* Return whether the connection stays. */
static bool serve(int fd, struct client *client)
{
    static char message[CALLTAP_CHANNEL_MESSAGE_SIZE_];
    ssize_t size = recv(fd, message, sizeof message, MSG_TRUNC);
    struct ct_request request;
    struct ct_work_item work_item = {.request = &request};

    if (size <= 0 || client->lease != NULL)
        return false;

    const char *fault = ct_request_parse(message, size, &request);

    if (fault == NULL)
        ct_worker_do(&work_item);
    if (work_item.reply == NULL) {
        ct_reply_refuse(fd, fault ?: "the process is out of memory");
        return false;
    }
    client->lease = work_item.lease;

    bool is_sent = ct_reply_send(fd, work_item.reply, work_item.reply_size);

    free(work_item.reply);
    return is_sent && client->lease != NULL;
}

static void admit(struct clients *clients)
{
    int fd = accept4(clients->sockets[MAX_CLIENTS].fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    int index = 0;

    if (fd < 0)
        return;
    while (index < MAX_CLIENTS && clients->sockets[index].fd >= 0)
        index++;
    if (!ct_endpoint_admits(fd) || index == MAX_CLIENTS) {
        ct_reply_refuse(fd, index == MAX_CLIENTS
                                ? "the process has 32 clients already"
                                : "only the process's user and root may control it");
        close(fd);
        return;
    }
    clients->sockets[index] = (struct pollfd){fd, POLLIN, 0};
    clients->states[index].deadline = now_seconds() + REQUEST_SECONDS;
}

void ct_listen(int socket_fd)
{
    struct clients clients = {0};

    for (int i = 0; i <= MAX_CLIENTS; i++)
        clients.sockets[i] = (struct pollfd){i < MAX_CLIENTS ? -1 : socket_fd, POLLIN, 0};
    while (!ct_tasks_have_ended()) {
        poll(clients.sockets, MAX_CLIENTS + 1, TICK_MS);
        for (int i = 0; i < MAX_CLIENTS; i++) {
            struct client *client = &clients.states[i];

            if (clients.sockets[i].fd < 0)
                continue;
            if (clients.sockets[i].revents != 0
                    ? !serve(clients.sockets[i].fd, client)
                    : client->lease == NULL && now_seconds() > client->deadline)
                drop(&clients, i);
        }
        if (clients.sockets[MAX_CLIENTS].revents != 0)
            admit(&clients);
    }
}
