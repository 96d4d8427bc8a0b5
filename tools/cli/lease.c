/* A profiler in another process, which lives as long as our connection to it. */
#include "tools/cli/lease.h"

#include "tools/cli/launch.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>

static int interrupts = -1;

bool lease_take(struct channel *channel, const char *profiler, const char *filter)
{
    g_autofree char *escaped = launch_escape(filter ?: "*");
    g_autofree char *spec = g_strconcat(profiler, "filter=", escaped, NULL);
    g_autoptr(GPtrArray) reply = channel_ask(channel, "lease", spec);
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGPIPE);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    interrupts = signalfd(-1, &signals, SFD_CLOEXEC);
    return reply != NULL;
}

enum wakening lease_wait(const struct channel *channel, double ns, int input_fd)
{
    const double year_ns = 3e16;
    struct pollfd sources[] = {
        {channel->fd, POLLIN, 0}, {interrupts, POLLIN, 0}, {input_fd, POLLIN, 0}};
    int64_t whole_ns = (int64_t)CLAMP(ns, 0, year_ns);

    if (ppoll(sources, G_N_ELEMENTS(sources),
              &(struct timespec){whole_ns / 1000000000, whole_ns % 1000000000}, NULL) <= 0)
        return WAKE_TIMEOUT;
    return sources[0].revents != 0 || sources[1].revents != 0 ? WAKE_END : WAKE_INPUT;
}
