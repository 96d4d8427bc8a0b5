/*
 * Writing and sending replies. A field may hold names from the program, so control characters are
 * replaced: tabs and line ends are then always the format's own.
 */
#include "core/control/request.h"

#include <calltap/detail/channel.h>

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <sys/socket.h>

enum {
    PATIENCE_MS = 1000,
    LONGEST_REFUSAL = 200,
};

void ct_reply(FILE *reply, const char *field, ...)
{
    va_list fields;

    va_start(fields, field);
    while (field != NULL) {
        for (; *field != '\0'; field++)
            fputc((unsigned char)*field < ' ' ? '?' : *field, reply);
        field = va_arg(fields, const char *);
        fputc(field != NULL ? '\t' : '\n', reply);
    }
    va_end(fields);
}

bool ct_reply_send(int fd, const char *text, size_t size)
{
    while (size > 0 && poll(&(struct pollfd){fd, POLLOUT, 0}, 1, PATIENCE_MS) != 0) {
        size_t part = size < CALLTAP_CHANNEL_MESSAGE_SIZE_ ? size : CALLTAP_CHANNEL_MESSAGE_SIZE_;
        ssize_t sent = send(fd, text, part, MSG_NOSIGNAL | MSG_DONTWAIT);

        if (sent < 0 && errno != EAGAIN)
            break;
        text += sent < 0 ? 0 : sent;
        size -= sent < 0 ? 0 : sent;
    }
    return size == 0;
}

void ct_reply_refuse(int fd, const char *reason)
{
    char line[LONGEST_REFUSAL];

    ct_reply_send(fd, line, snprintf(line, sizeof line, "error\t%s\n", reason));
}
