/* The sockets of processes that have a resident channel. */
#include "tools/cli/endpoints.h"

#include <calltap/detail/channel.h>

#include <errno.h>
#include <glob.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    CONNECT_SECONDS = 30,
};

/* Root looks in every user's folder, since a server may have changed its user. */
static GStrv find_endpoints(const char *name)
{
    const char *base = g_getenv(CALLTAP_CHANNEL_VARIABLE_) ?: "/tmp";
    g_autofree char *own = g_strdup_printf(CALLTAP_CHANNEL_FOLDER_ "/%s", base, geteuid(), name);
    g_autofree char *any = g_strdup_printf("%s/calltap-[0-9]*/%s", base, name);
    glob_t found;

    if (glob(geteuid() == 0 ? any : own, 0, NULL, &found) != 0)
        return g_new0(char *, 1);

    GStrv paths = g_strdupv(found.gl_pathv);

    globfree(&found);
    return paths;
}

/* The kernel says who listens, so nobody can stand in for the process. */
static int connect_to(const char *path, pid_t pid)
{
    const struct timeval patience = {.tv_sec = CONNECT_SECONDS};
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    struct ucred peer;
    socklen_t size = sizeof peer;

    g_strlcpy(address.sun_path, path, sizeof address.sun_path);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    if (connect(fd, (const struct sockaddr *)&address, sizeof address) == 0 &&
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.pid == pid)
        return fd;

    int error = errno;

    close(fd);
    errno = error;
    return -1;
}

int endpoint_connect(pid_t pid)
{
    g_autofree char *name = g_strdup_printf("%d", pid);
    g_auto(GStrv) paths = find_endpoints(name);
    int fd = -1;

    for (char **path = paths; fd < 0 && *path != NULL; path++)
        fd = connect_to(*path, pid);
    return fd;
}

GArray *endpoints_find_all(void)
{
    g_auto(GStrv) paths = find_endpoints("[1-9]*");
    GArray *pids = g_array_new(FALSE, FALSE, sizeof(pid_t));

    for (char **path = paths; *path != NULL; path++) {
        pid_t pid = (pid_t)strtol(strrchr(*path, '/') + 1, NULL, 10);
        int fd = connect_to(*path, pid);
        struct stat file;

        if (fd >= 0) {
            g_array_append_val(pids, pid);
            close(fd);
        } else if (errno == ECONNREFUSED && kill(pid, 0) != 0 && errno == ESRCH &&
                   lstat(*path, &file) == 0 && S_ISSOCK(file.st_mode) && file.st_uid == geteuid()) {
            unlink(*path);
        }
    }
    return pids;
}
