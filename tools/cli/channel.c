/* The command's end of a process's control channel. */
#include "tools/cli/channel.h"

#include "base/descriptor.h"
#include "tools/cli/cli.h"
#include "tools/cli/endpoints.h"
#include "tools/cli/specs.h"
#include "tools/render/text.h"

#include <calltap/detail/attach.h>
#include <calltap/detail/channel.h>

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    THREAD_PATIENCE_US = 250000,
    THREAD_PAUSE_US = 200,
};

struct channel *channel_new(int fd, const struct target *process, struct image *image,
                            struct services *services)
{
    struct channel *channel = g_new(struct channel, 1);

    *channel = (struct channel){.fd = fd,
                                .pid = process->pid,
                                .user = image != NULL ? geteuid() : process->user,
                                .image = image,
                                .services = services};
    return channel;
}

/* Return the size of a piece of a reply, -EAGAIN after a question, or 0 at the end. */
static ssize_t take_message(struct channel *channel, char piece[CALLTAP_CHANNEL_MESSAGE_SIZE_])
{
    int socket;
    ssize_t size = ct_receive_with(
        channel->fd, &(struct iovec){piece, CALLTAP_CHANNEL_MESSAGE_SIZE_}, 1, &socket);

    size = MIN(size, CALLTAP_CHANNEL_MESSAGE_SIZE_);
    if (socket >= 0 && channel->image != NULL)
        question_answer(channel->services, channel->image, piece, size, socket);
    else if (socket >= 0)
        close(socket);

    /* A process that refuses us closes with our request unread, and the reset precedes its reply.
     */
    return socket >= 0 || size == -ECONNRESET || size == -EAGAIN ? -EAGAIN : MAX(size, 0);
}

static bool await_message(const struct channel *channel)
{
    return poll(&(struct pollfd){channel->fd, POLLIN, 0}, 1, CHANNEL_PATIENCE_MS) > 0;
}

bool channel_serve(struct channel *channel)
{
    char piece[CALLTAP_CHANNEL_MESSAGE_SIZE_];

    return take_message(channel, piece) != 0;
}

char **line_of_kind(char **line, const char *kind, unsigned count)
{
    return g_strv_length(line) > count && strcmp(line[0], kind) == 0 ? line + 1 : NULL;
}

/* Add the whole lines of @text to @lines. Return the last line of the reply, once it has come. */
static char **take_lines(GString *text, GPtrArray *lines)
{
    char *start = text->str;
    char **last = NULL;

    for (char *end; last == NULL && (end = strchr(start, '\n')) != NULL; start = end + 1) {
        *end = '\0';

        char **line = g_strsplit(start, "\t", -1);

        if (line_of_kind(line, "ok", 1) != NULL || line_of_kind(line, "error", 1) != NULL)
            last = line;
        else
            g_ptr_array_add(lines, line);
    }
    g_string_erase(text, 0, start - text->str);
    return last;
}

GPtrArray *channel_await_reply(struct channel *channel)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_autoptr(GString) text = g_string_new(NULL);
    g_auto(GStrv) last = NULL;
    char piece[CALLTAP_CHANNEL_MESSAGE_SIZE_];

    for (ssize_t size;
         last == NULL && await_message(channel) && (size = take_message(channel, piece)) != 0;)
        last = take_lines(g_string_append_len(text, piece, MAX(size, 0)), lines);
    if (last == NULL)
        cli_say(STATUS_FAILED,
                "process %d did not answer; it may be stopped, have ended, or have closed "
                "calltap's descriptor",
                channel->pid);
    else if (*last[1] != '\0')
        cli_say(STATUS_FAILED, "process %d: %s", channel->pid, last[1]);
    return last != NULL && strcmp(last[0], "ok") == 0 ? g_steal_pointer(&lines) : NULL;
}

static GPtrArray *ask(struct channel *channel, const char *verb, const char *argument, int fd)
{
    const struct iovec parts[] = {{CALLTAP_CHANNEL_VERSION_, sizeof CALLTAP_CHANNEL_VERSION_},
                                  {(char *)verb, strlen(verb) + 1},
                                  {(char *)argument, strlen(argument) + 1}};

    if (channel->image == NULL && channel->has_asked) {
        close(channel->fd);
        channel->fd = endpoint_connect(channel->pid);
    }
    if (channel->fd < 0) {
        cli_say(STATUS_FAILED, "process %d has closed its channel", channel->pid);
        return NULL;
    }
    channel->has_asked = true;
    ct_send_with(channel->fd, parts, G_N_ELEMENTS(parts), fd);
    return channel_await_reply(channel);
}

GPtrArray *channel_ask(struct channel *channel, const char *verb, const char *argument)
{
    return ask(channel, verb, argument, -1);
}

bool channel_tell(struct channel *channel, const char *verb, const char *argument, int fd)
{
    g_autoptr(GPtrArray) reply = ask(channel, verb, argument, fd);

    return reply != NULL;
}

char *channel_join(const char *const *words)
{
    GString *argument = g_string_new(NULL);

    for (; *words != NULL; words++) {
        g_autofree char *escaped = spec_escape(*words);

        g_string_append_printf(argument, "%s\t", escaped);
    }
    return g_string_free(argument, FALSE);
}

static unsigned count_sessions(const struct channel *channel)
{
    return channel->image == NULL
               ? 0
               : process_count_threads_named(&channel->image->process, CALLTAP_ATTACH_THREAD_);
}

void channel_hang_up(struct channel *channel)
{
    if (channel->has_hung_up)
        return;
    channel->other_sessions = MAX(count_sessions(channel), 1) - 1;
    channel->has_hung_up = true;
    shutdown(channel->fd, SHUT_WR);
}

void channel_free(struct channel *channel)
{
    int64_t deadline = g_get_monotonic_time() + THREAD_PATIENCE_US;

    close(channel->fd);
    while (channel->has_hung_up && count_sessions(channel) > channel->other_sessions &&
           g_get_monotonic_time() < deadline)
        g_usleep(THREAD_PAUSE_US);
    image_free(channel->image);
    g_free(channel);
}

void channel_close(struct channel *channel)
{
    channel_hang_up(channel);
    while (await_message(channel) && channel_serve(channel))
        ;
    channel_free(channel);
}

char *command_of(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/cmdline", pid);
    g_autofree char *arguments = NULL;
    gsize size = 0;

    g_file_get_contents(path, &arguments, &size, NULL);

    g_autofree char *command = join_arguments(arguments, size);

    return text_printable(command);
}
