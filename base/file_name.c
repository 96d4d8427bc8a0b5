/*
 * The files and peers behind descriptors, as text.
 *
 * The kernel is asked each time, so a name is right however the descriptor was made: by dup(), in a
 * parent, or before calltap came. It is asked by raw system calls, which no wrapper or probe sees.
 */
#include "base/file_name.h"

#include "base/safe_read.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#define SOCKET_LINK "socket:["

enum {
    FIRST_EPHEMERAL_PORT = 32768,
};

struct address {
    union {
        struct sockaddr any;
        struct sockaddr_in four;
        struct sockaddr_in6 six;
        struct sockaddr_un local;
    } as;
    socklen_t length;
};

__attribute__((format(printf, 3, 4))) static size_t print(char *text, size_t size,
                                                          const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    size_t length = vsnprintf(text, size, format, arguments);

    va_end(arguments);
    return length < size ? length : size - 1;
}

static bool is_internet(const struct address *address)
{
    return address->as.any.sa_family == AF_INET || address->as.any.sa_family == AF_INET6;
}

/* Both versions have it in the same place. */
static unsigned port_of(const struct address *address)
{
    return ntohs(address->as.four.sin_port);
}

static size_t print_host(const struct address *address, char *text, size_t size)
{
    bool is_six = address->as.any.sa_family == AF_INET6;
    char host[INET6_ADDRSTRLEN];

    inet_ntop(address->as.any.sa_family,
              is_six ? (const void *)&address->as.six.sin6_addr : &address->as.four.sin_addr, host,
              sizeof host);
    return print(text, size, is_six ? "[%s]" : "%s", host);
}

static int path_length(const struct address *address)
{
    return (int)address->length - (int)offsetof(struct sockaddr_un, sun_path);
}

static size_t print_address(const struct address *address, char *text, size_t size)
{
    const char *path = address->as.local.sun_path;

    if (is_internet(address)) {
        size_t length = print_host(address, text, size);

        return length + print(text + length, size - length, ":%u", port_of(address));
    }
    if (address->as.any.sa_family != AF_UNIX)
        return print(text, size, "family %d", address->as.any.sa_family);
    if (path_length(address) <= 0)
        return print(text, size, "unnamed");
    if (*path == '\0')
        return print(text, size, "@%.*s", path_length(address) - 1, path + 1);
    return print(text, size, "%.*s", path_length(address), path);
}

static bool read_address(uintptr_t from, size_t length, struct address *address)
{
    *address = (struct address){0};
    address->length =
        ct_safe_read(&address->as, (void *)from,
                     length < sizeof address->as.local ? length : sizeof address->as.local);
    return address->length >= sizeof address->as.any.sa_family;
}

size_t ct_socket_address_name(uintptr_t address, size_t length, char *text, size_t size)
{
    struct address copy;

    *text = '\0';
    return read_address(address, length, &copy) ? print_address(&copy, text, size) : 0;
}

static bool ask_address(long call, int fd, struct address *address)
{
    *address = (struct address){.length = sizeof address->as.local};
    if (syscall(call, fd, &address->as, &address->length) != 0)
        return false;
    address->length =
        address->length < sizeof address->as.local ? address->length : sizeof address->as.local;
    return is_internet(address) ? port_of(address) != 0
                                : address->as.any.sa_family == AF_UNIX && path_length(address) > 0;
}

static size_t print_protocol(int fd, const struct address *address, char *text, size_t size)
{
    int type = 0;

    if (!is_internet(address))
        return print(text, size, address->as.any.sa_family == AF_UNIX ? "unix " : "socket ");
    syscall(SYS_getsockopt, fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
    return print(text, size, type == SOCK_STREAM ? "tcp " : type == SOCK_DGRAM ? "udp " : "ip ");
}

static size_t print_peer(int fd, const struct address *peer, char *text, size_t size)
{
    size_t length = print_protocol(fd, peer, text, size);
    struct address own;

    /* A client has a new port for each connection, which would give each a row of its own. */
    if (is_internet(peer) && port_of(peer) >= FIRST_EPHEMERAL_PORT &&
        ask_address(SYS_getsockname, fd, &own) && port_of(&own) < FIRST_EPHEMERAL_PORT) {
        length += print_host(peer, text + length, size - length);
        return length + print(text + length, size - length, " to port %u", port_of(&own));
    }
    return length + print_address(peer, text + length, size - length);
}

/* Return 0 if it has no address at either end. */
static size_t print_socket(int fd, char *text, size_t size)
{
    struct address address;

    if (ask_address(SYS_getpeername, fd, &address))
        return print_peer(fd, &address, text, size);
    if (!ask_address(SYS_getsockname, fd, &address))
        return 0;

    size_t length = print_protocol(fd, &address, text, size);

    length += print(text + length, size - length, "at ");
    return length + print_address(&address, text + length, size - length);
}

static size_t read_link(int fd, char *text, size_t size)
{
    char link[sizeof "/proc/thread-self/fd/-2147483648"] = "/proc/thread-self/cwd";

    if (fd != AT_FDCWD)
        snprintf(link, sizeof link, "/proc/thread-self/fd/%d", fd);

    ssize_t length = syscall(SYS_readlinkat, AT_FDCWD, link, text, size - 1);

    if (length <= 0)
        return print(text, size, CT_NO_DESCRIPTOR "%d", fd);
    text[length] = '\0';
    return length;
}

size_t ct_descriptor_name(int fd, char *text, size_t size)
{
    size_t length = read_link(fd, text, size);

    return strncmp(text, SOCKET_LINK, strlen(SOCKET_LINK)) == 0
               ? print_socket(fd, text, size) ?: length
               : length;
}

size_t ct_peer_name(int fd, uintptr_t address, size_t length, char *text, size_t size)
{
    struct address peer;

    return address != 0 && read_address(address, length, &peer)
               ? print_peer(fd, &peer, text, size)
               : ct_descriptor_name(fd, text, size);
}

/* Without "." and empty parts. Only the file system knows where ".." leads. */
static size_t tidy(char *path)
{
    char *end = path;

    for (const char *at = path; *at != '\0'; at++) {
        if (*at == '/' && at[1] == '.' && (at[2] == '/' || at[2] == '\0'))
            at++;
        else if (*at != '/' || (at[1] != '/' && at[1] != '\0'))
            *end++ = *at;
    }
    if (end == path)
        *end++ = '/';
    *end = '\0';
    return end - path;
}

size_t ct_path_name(int folder, uintptr_t address, char *text, size_t size)
{
    size_t length = ct_safe_read(text, (void *)address, size - 1);

    text[length] = '\0';
    if (*text == '\0')
        return length == 0 && folder == AT_FDCWD ? print(text, size, "a bad address")
                                                 : ct_descriptor_name(folder, text, size);
    if (*text == '/')
        return tidy(text);
    length = read_link(folder, text, size);
    length += print(text + length, size - length, "/");
    text[length + ct_safe_read(text + length, (void *)address, size - 1 - length)] = '\0';
    return tidy(text);
}
