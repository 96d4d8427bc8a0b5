/*
 * Getting a connection to a new thread in the process, and having that load libcalltap.
 *
 * The thread connects to an abstract socket, which needs no file. Anybody can connect to that, so
 * the kernel is asked who has; and anybody can take the name once the command is gone, so each
 * message has a token that only the process's memory holds. From another network namespace the
 * name cannot be reached. The thread then makes a pair of sockets, and the command takes one end.
 */
#include "base/descriptor.h"
#include "tools/attach/libraries.h"
#include "tools/attach/refusal.h"
#include "tools/attach/tracing.h"
#include "tools/attach/x86_64/borrow.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    BACKLOG = 8,
    LOOK_INTERVAL_NS = 200000,
};

static bool find_functions(const struct image *image, struct boot_start *start, GError **error)
{
    static const char *const names[] = BOOT_FUNCTION_NAMES;
    const struct loaded_module *libc = image_module_named(image, C_LIBRARY);
    uint64_t addresses[G_N_ELEMENTS(names)];

    G_STATIC_ASSERT(sizeof addresses == sizeof start->libc);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        addresses[i] = image_symbol(image, libc, names[i], NULL);
        if (addresses[i] == 0)
            return refuse(&image->process, error, "it has ended, or its C library has no %s()",
                          names[i]);
    }
    memcpy(&start->libc, addresses, sizeof addresses);
    return true;
}

/* The kernel chooses the name. -1 if the process could not reach it. */
static int listen_for(const struct target *process, struct boot_start *start)
{
    int fd = proc_shares(process->tid, "ns/net") ? socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0)
                                                 : -1;
    socklen_t size = sizeof start->address;

    if (fd >= 0 && bind(fd, &(struct sockaddr){.sa_family = AF_UNIX}, sizeof(sa_family_t)) == 0 &&
        listen(fd, BACKLOG) == 0 && getsockname(fd, (struct sockaddr *)&start->address, &size) == 0)
        start->address_size = size;
    return fd;
}

/* Keep @fd only if the process is at its other end. */
static int if_peer(int fd, const struct target *process)
{
    struct ucred peer;
    socklen_t size = sizeof peer;

    if (fd < 0 ||
        (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.pid == process->pid))
        return fd;
    close(fd);
    return -1;
}

static int take_descriptor(const struct target *process, int number, GError **error)
{
    int pidfd = (int)syscall(SYS_pidfd_open, process->pid, 0);
    int fd = pidfd < 0 ? -1 : if_peer((int)syscall(SYS_pidfd_getfd, pidfd, number, 0), process);

    if (fd < 0 && errno == ESRCH)
        refuse(process, error, "it or its main thread has just ended; try again");
    else if (fd < 0)
        refuse(process, error,
               "it cannot reach this command's socket, and pidfd_getfd() fails: %s; run the "
               "command in its network namespace",
               g_strerror(errno));
    if (pidfd >= 0)
        close(pidfd);
    return fd;
}

static int await_connection(const struct image *image, const struct boot_start *start, int listener,
                            GError **error)
{
    int64_t deadline = g_get_monotonic_time() + (int64_t)BOOT_PATIENCE_MS * 1000;
    struct boot_start copy = {0};

    while (g_get_monotonic_time() < deadline &&
           image_read(image, (uint64_t)start->copy, &copy, sizeof copy) && copy.error == 0) {
        if (copy.commands_end >= 0)
            return take_descriptor(&image->process, copy.commands_end, error);

        bool is_ready = ppoll(&(struct pollfd){listener, POLLIN, 0}, 1,
                              &(struct timespec){0, LOOK_INTERVAL_NS}, NULL) > 0;
        int fd =
            is_ready ? if_peer(accept4(listener, NULL, NULL, SOCK_CLOEXEC), &image->process) : -1;

        if (fd >= 0)
            return fd;
    }
    if (copy.error != 0)
        refuse(&image->process, error, "it cannot make a socket: %s", g_strerror(copy.error));
    else
        refuse(&image->process, error, "it has ended, has started another program, or is stopped");
    return -1;
}

/* A failure shows in the greeting. */
static void send_libraries(int fd, const GPtrArray *libraries, uint64_t token)
{
    for (unsigned i = 0; i < libraries->len; i++) {
        const struct library *library = libraries->pdata[i];
        struct boot_library message = {.token = token, .is_last = i + 1 == libraries->len};

        g_strlcpy(message.first_try, library->first_try, sizeof message.first_try);
        g_strlcpy(message.path, library->path, sizeof message.path);
        g_strlcpy(message.fd_folder, library->fd_folder, sizeof message.fd_folder);
        ct_send_with(fd, &(struct iovec){&message, sizeof message}, 1, library->fd);
    }
}

int tracing_inject(struct image *image, const GPtrArray *libraries, unsigned intents,
                   GError **error)
{
    struct boot_start start = {.is_new = image_calltap(image) == NULL, .commands_end = -1};
    int listener = listen_for(&image->process, &start);
    int fd = -1;

    if (getrandom(&start.token, sizeof start.token, 0) != sizeof start.token)
        refuse(&image->process, error, "getrandom() fails: %s", g_strerror(errno));
    else if (find_functions(image, &start, error) && borrow_thread(image, &start, intents, error))
        fd = await_connection(image, &start, listener, error);
    if (listener >= 0)
        close(listener);
    if (fd >= 0)
        send_libraries(fd, libraries, start.token);
    return fd;
}
