/*
 * A profiler and plug-ins in running processes, which live as long as our connections to those.
 *
 * With --children, a child of fork() keeps what its parent has, and announces itself with a
 * connection of its own, so none of its calls is missed. Children that were there before, and those
 * that run another program, are found by looking, and attached to.
 */
#include "tools/cli/window.h"

#include "format/layout.h"
#include "tools/attach/copies.h"
#include "tools/cli/choices.h"
#include "tools/cli/family.h"
#include "tools/cli/profiling.h"
#include "tools/cli/specs.h"

#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

enum source {
    INTERRUPTS,
    INPUT,
    LINES,
    FIRST_CHANNEL,
};

enum {
    LOOK_INTERVAL_US = 100000,
    PIPE_SIZE = 1 << 20,
    MESSAGES_MEANWHILE = 16,
    ENDING_US = 50000,
};

struct window {
    pid_t pid;
    GBytes *program; /* its auxiliary vector, unless it has a resident channel */
    struct visit visit;
    GPtrArray *channels;
    GPtrArray *specs;
    int interrupts;
    int lines[2];          /* a pipe for what plug-ins print */
    struct family *family; /* NULL without --children */
    int64_t next_look;
    struct copies *copies; /* NULL unless the traces have stacks */
};

static gboolean takes_children;

const GOptionEntry children_options[] = {
    {"children", 0, 0, G_OPTION_ARG_NONE, &takes_children,
     "Take in a running process's children too, present and future", NULL},
    G_OPTION_ENTRY_NULL,
};

bool window_takes_children(void)
{
    return takes_children;
}

pid_t window_pid(const struct window *window)
{
    return window->pid;
}

unsigned window_size(const struct window *window)
{
    return window->channels->len;
}

static void add_spec(struct window *window, const char *given)
{
    g_autofree char *anchored = spec_anchor(given);
    g_autofree char *folder = spec_writes_traces(anchored) ? spec_part(anchored, "output") : NULL;
    g_autofree char *stacks = spec_part(anchored, "stacks");

    g_ptr_array_add(window->specs, choices_apply(anchored));
    if (folder == NULL)
        return;
    g_ptr_array_add(attaching_services()->folders, g_canonicalize_filename(folder, NULL));
    if (window->copies == NULL &&
        (spec_samples(anchored) || spec_follows_holders(anchored) || stacks != NULL))
        window->copies = copies_new(folder);
}

static void add_channel(struct window *window, struct channel *channel)
{
    g_ptr_array_add(window->channels, channel);
    if (window->family != NULL)
        family_note(window->family, channel->image);
    if (window->copies != NULL && channel->image != NULL)
        copies_note(window->copies, channel->image);
}

/* It takes over @channel. */
static bool start_in(struct window *window, struct channel *channel)
{
    bool is_started = window->lines[1] < 0 || channel_tell(channel, "output", "", window->lines[1]);

    for (unsigned i = 0; is_started && i < window->specs->len; i++)
        is_started = attaching_start_plugin(channel, "lease", window->specs->pdata[i]);

    /* Last, so that a child which announces itself has all of that. */
    is_started = is_started && (!takes_children || channel_tell(channel, "follow", "", -1));
    if (is_started)
        add_channel(window, channel);
    else
        channel_close(channel);
    return is_started;
}

static bool has_channel(const struct window *window, const struct image *image)
{
    for (unsigned i = 0; i < window->channels->len; i++) {
        const struct image *known = ((const struct channel *)window->channels->pdata[i])->image;

        if (known != NULL && known->process.pid == image->process.pid && image_is_current(known))
            return true;
    }
    return false;
}

/* The parent chooses the socket, and must not lead a command of root's to a process above it. */
static bool is_fork_of(const struct image *child, const struct image *parent)
{
    return g_bytes_equal(child->auxiliary_vector, parent->auxiliary_vector) &&
           (child->process.user == parent->process.user || parent->process.user == 0);
}

/* One that runs another program by now is left to be found. */
static void adopt_child(int fd, const struct image *parent, void *data)
{
    struct window *window = data;
    struct ucred peer = {0};
    socklen_t size = sizeof peer;
    struct target process;

    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size);

    struct image *image = process_find(&process, peer.pid) ? image_open(&process) : NULL;

    if (image != NULL && is_fork_of(image, parent) && !has_channel(window, image)) {
        add_channel(window, channel_new(fd, &process, image, attaching_services()));
        return;
    }
    image_free(image);
    close(fd);
}

static void copy_lines(const struct window *window)
{
    char lines[PIPE_BUF];

    for (ssize_t size;
         window->lines[0] >= 0 && (size = read(window->lines[0], lines, sizeof lines)) > 0;)
        fwrite(lines, 1, size, stderr);
}

static void drop_channel(struct window *window, unsigned index)
{
    struct channel *channel = g_ptr_array_steal_index(window->channels, index);

    if (window->copies != NULL && channel->image != NULL)
        copies_note(window->copies, channel->image);
    channel_free(channel);
}

/* Wait once, for at most @us, and serve the processes. */
static enum wakening serve(struct window *window, int64_t us, int input_fd)
{
    unsigned count = window->channels->len;
    g_autofree struct pollfd *sources = g_new(struct pollfd, FIRST_CHANNEL + count);
    struct signalfd_siginfo interrupt;

    sources[INTERRUPTS] = (struct pollfd){window->interrupts, POLLIN, 0};
    sources[INPUT] = (struct pollfd){input_fd, POLLIN, 0};
    sources[LINES] = (struct pollfd){window->lines[0], POLLIN, 0};
    for (unsigned i = 0; i < count; i++)
        sources[FIRST_CHANNEL + i] =
            (struct pollfd){((struct channel *)window->channels->pdata[i])->fd, POLLIN, 0};
    us = MAX(us, 0);
    if (ppoll(sources, FIRST_CHANNEL + count,
              &(struct timespec){us / G_USEC_PER_SEC, us % G_USEC_PER_SEC * 1000}, NULL) <= 0)
        return WAKE_TIMEOUT;
    copy_lines(window);
    for (unsigned i = count; i-- > 0;) {
        if (sources[FIRST_CHANNEL + i].revents != 0 && !channel_serve(window->channels->pdata[i]))
            drop_channel(window, i);
    }
    if (sources[INTERRUPTS].revents != 0 &&
        read(window->interrupts, &interrupt, sizeof interrupt) > 0)
        return WAKE_END;
    return sources[INPUT].revents != 0 ? WAKE_INPUT : WAKE_TIMEOUT;
}

/* An interrupt is left for the caller's own wait. */
static void serve_meanwhile(void *window)
{
    for (int i = 0; i < MESSAGES_MEANWHILE; i++) {
        if (serve(window, 0, -1) == WAKE_END) {
            raise(SIGINT);
            return;
        }
    }
}

/* The others are served in between, since a child may be waiting for its trace. It takes
 * @newcomers. */
static enum wakening attach_to_newcomers(struct window *window, GArray *newcomers)
{
    enum wakening cause = WAKE_TIMEOUT;

    for (unsigned i = 0; i < newcomers->len && (cause = serve(window, 0, -1)) != WAKE_END; i++) {
        struct visit visit = window->visit;
        struct channel *channel = attaching_open(g_array_index(newcomers, pid_t, i), &visit);

        if (channel != NULL && has_channel(window, channel->image))
            channel_close(channel);
        else if (channel != NULL)
            start_in(window, channel);
    }
    g_array_unref(newcomers);
    window->next_look = g_get_monotonic_time() + LOOK_INTERVAL_US;
    return cause;
}

static bool is_over(const struct window *window)
{
    return window->channels->len == 0 &&
           (window->family == NULL || !family_awaits_any(window->family));
}

enum wakening window_wait(struct window *window, double ns, int input_fd)
{
    const double year_ns = 3e16;
    int64_t deadline = g_get_monotonic_time() + (int64_t)(CLAMP(ns, 0, year_ns) / 1000);
    enum wakening cause;

    do {
        int64_t until = window->family != NULL ? MIN(deadline, window->next_look) : deadline;

        cause = serve(window, until - g_get_monotonic_time(), input_fd);
        if (cause == WAKE_TIMEOUT && window->family != NULL &&
            (g_get_monotonic_time() >= window->next_look || window->channels->len == 0)) {
            g_usleep(MAX(window->next_look - g_get_monotonic_time(), 0));
            cause = attach_to_newcomers(window, family_look(window->family));
        }
        if (is_over(window))
            cause = WAKE_END;
    } while (cause == WAKE_TIMEOUT && g_get_monotonic_time() < deadline);
    return cause;
}

static int watch_interrupts(void)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGPIPE);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

static struct window *new_window(pid_t pid, const struct visit *visit, const char *profiler)
{
    struct window *window = g_new(struct window, 1);
    struct rlimit descriptors;

    *window = (struct window){.pid = pid,
                              .visit = *visit,
                              .channels = g_ptr_array_new(),
                              .specs = g_ptr_array_new_with_free_func(g_free),
                              .interrupts = watch_interrupts(),
                              .lines = {-1, -1}};
    add_spec(window, profiler);
    for (char **spec = choices.plugins; spec != NULL && *spec != NULL; spec++)
        add_spec(window, *spec);
    if (choices.plugins != NULL && pipe2(window->lines, O_CLOEXEC | O_NONBLOCK) == 0)
        fcntl(window->lines[0], F_SETPIPE_SZ, PIPE_SIZE);
    if (takes_children && getrlimit(RLIMIT_NOFILE, &descriptors) == 0) {
        descriptors.rlim_cur = descriptors.rlim_max;
        setrlimit(RLIMIT_NOFILE, &descriptors);
    }
    attaching_services()->on_child = takes_children ? adopt_child : NULL;
    attaching_services()->data = window;
    return window;
}

static struct visit plan_visit(bool samples)
{
    struct visit visit = {.needs_session = takes_children || choices.plugins != NULL,
                          .samples = samples,
                          .wants_sites = true};

    for (char **spec = choices.plugins; spec != NULL && *spec != NULL; spec++)
        visit.samples |= spec_samples(*spec);
    if (!visit.needs_session && !visit.samples && !choices_add_sites())
        visit.without_calltap =
            "and so no sites of its own; choose some with --probe or -w, as in '-w posix'";
    return visit;
}

/* Or a report would take them for the newest recording. */
static void remove_traces(void)
{
    struct services *services = attaching_services();

    while (services->traces->len > 0)
        services_remove_trace(services, services->traces->pdata[0]);
    if (g_getenv(CT_OWN_FOLDER_VARIABLE) != NULL &&
        g_strcmp0(g_getenv(CT_OWN_FOLDER_VARIABLE), profiling_output()) == 0)
        rmdir(profiling_output());
}

struct window *window_open(const char *pid_text, bool samples,
                           char *(*make_profiler)(uid_t user, void *data), void *data, int *status)
{
    struct visit visit = plan_visit(samples);
    pid_t pid = attaching_await_start(pid_text, status);
    struct channel *channel = pid != 0 ? attaching_open(pid, &visit) : NULL;
    g_autofree char *profiler = channel != NULL ? make_profiler(channel->user, data) : NULL;

    *status = visit.status ?: *status;
    if (channel != NULL && profiler == NULL)
        channel_close(channel);
    if (profiler == NULL)
        return NULL;

    struct window *window = new_window(pid, &visit, profiler);

    /* Before it is followed, so that none of these will announce itself. */
    window->family = takes_children ? family_new(channel->image) : NULL;
    window->program = channel->image != NULL ? g_bytes_ref(channel->image->auxiliary_vector) : NULL;

    g_autoptr(GArray) descendants = takes_children ? family_look(window->family) : NULL;

    if (!start_in(window, channel)) {
        window_close(window);
        remove_traces();
        return NULL;
    }
    window->visit.is_quiet_if_gone = true;
    window->visit.while_waiting = serve_meanwhile;
    window->visit.waiting_data = window;
    if (takes_children && attach_to_newcomers(window, g_steal_pointer(&descendants)) == WAKE_END)
        raise(SIGINT);
    return window;
}

/* Children may still announce themselves. A second interrupt ends the wait. */
int window_close(struct window *window)
{
    int64_t deadline = g_get_monotonic_time() + (int64_t)CHANNEL_PATIENCE_MS * 1000;
    int status = STATUS_OK;

    do {
        for (unsigned i = 0; i < window->channels->len; i++)
            channel_hang_up(window->channels->pdata[i]);
    } while (window->channels->len > 0 && g_get_monotonic_time() < deadline &&
             serve(window, deadline - g_get_monotonic_time(), -1) != WAKE_END);
    while (window->channels->len > 0) {
        status = cli_say(
            STATUS_FAILED,
            "process %d has not finished its trace; it may be stopped, and does so when it goes on",
            ((struct channel *)window->channels->pdata[0])->pid);
        drop_channel(window, 0);
    }
    copy_lines(window);

    GError *error = NULL;

    if (window->copies != NULL && !copies_finish(window->copies, &error))
        status = cli_fail(error);
    family_free(window->family);
    g_clear_pointer(&window->program, g_bytes_unref);
    g_ptr_array_unref(window->channels);
    g_ptr_array_unref(window->specs);
    g_free(window);
    return status;
}

static char *prepare_profiler(uid_t user, void *unused)
{
    (void)unused;
    return profiling_prepare(user);
}

static void explain_early_end(const struct window *window)
{
    g_usleep(ENDING_US);

    g_autoptr(GBytes) program = proc_auxiliary_vector(window->pid);

    if (!process_find(&(struct target){0}, window->pid))
        cli_say(STATUS_OK, "process %d has ended, and so has the recording", window->pid);
    else if (window->program != NULL && g_bytes_get_size(program) > 0 &&
             !g_bytes_equal(program, window->program))
        cli_say(STATUS_OK,
                "the recording has ended early: process %d has started another program; --children "
                "follows that",
                window->pid);
    else
        cli_say(STATUS_OK,
                "the recording has ended early: 'calltap ctl %d detach' was run, or the process is "
                "ending or has closed calltap's descriptor",
                window->pid);
}

int window_record(const char *pid, const char *duration)
{
    double ns = INFINITY;

    if (!cli_parse_duration("--for", duration, &ns))
        return STATUS_USAGE;

    int status = profiling_check(true) ?: choices_check();
    struct window *window =
        status == STATUS_OK ? window_open(pid, profiling_samples(), prepare_profiler, NULL, &status)
                            : NULL;

    if (window == NULL)
        return status;
    if (duration == NULL && isatty(STDERR_FILENO))
        cli_say(STATUS_OK, "recording process %d until Ctrl-C", window->pid);
    if (window_wait(window, ns, -1) == WAKE_END && is_over(window))
        explain_early_end(window);
    return window_close(window);
}
