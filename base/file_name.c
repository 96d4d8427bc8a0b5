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

/* Text that is cut to fit. printf() would take more stack than a signal handler may have. */
struct writer {
    char *text;
    size_t size;
    size_t length;
};

static void put_bytes(struct writer *writer, const char *bytes, size_t most)
{
    size_t room = writer->size - 1 - writer->length;
    size_t length = strnlen(bytes, most < room ? most : room);

    memcpy(writer->text + writer->length, bytes, length);
    writer->length += length;
    writer->text[writer->length] = '\0';
}

static void put(struct writer *writer, const char *text)
{
    put_bytes(writer, text, SIZE_MAX);
}

static void put_number(struct writer *writer, const char *before, int number, unsigned base)
{
    char digits[sizeof "2147483648"] = "";
    char *first = digits + sizeof digits - 1;
    unsigned rest = number < 0 ? -(unsigned)number : (unsigned)number;

    do
        *--first = "0123456789abcdef"[rest % base];
    while ((rest /= base) > 0);
    put(writer, before);
    put(writer, number < 0 ? "-" : "");
    put(writer, first);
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

static void put_four(struct writer *writer, const uint8_t *bytes)
{
    for (size_t i = 0; i < sizeof(struct in_addr); i++)
        put_number(writer, i > 0 ? "." : "", bytes[i], 10);
}

/* The longest stretch of two or more zeros is written as "::". */
static void put_six(struct writer *writer, const struct in6_addr *host)
{
    enum {
        WORDS = 8,
        MAPPED_PREFIX = 12,
    };
    int gap = WORDS;
    int gap_length = 1;

    if (IN6_IS_ADDR_V4MAPPED(host)) {
        put(writer, "::ffff:");
        put_four(writer, host->s6_addr + MAPPED_PREFIX);
        return;
    }
    for (int i = 0, zeros = 0; i < WORDS; i++) {
        zeros = host->s6_addr16[i] == 0 ? zeros + 1 : 0;
        if (zeros > gap_length) {
            gap = i + 1 - zeros;
            gap_length = zeros;
        }
    }
    for (int i = 0; i < WORDS; i += i == gap ? gap_length : 1) {
        if (i == gap)
            put(writer, "::");
        else
            put_number(writer, i == 0 || i == gap + gap_length ? "" : ":",
                       ntohs(host->s6_addr16[i]), 16);
    }
}

static void put_host(struct writer *writer, const struct address *address)
{
    if (address->as.any.sa_family == AF_INET) {
        put_four(writer, (const uint8_t *)&address->as.four.sin_addr);
        return;
    }
    put(writer, "[");
    put_six(writer, &address->as.six.sin6_addr);
    put(writer, "]");
}

static int path_length(const struct address *address)
{
    return (int)address->length - (int)offsetof(struct sockaddr_un, sun_path);
}

static void put_address(struct writer *writer, const struct address *address)
{
    const char *path = address->as.local.sun_path;

    if (is_internet(address)) {
        put_host(writer, address);
        put_number(writer, ":", (int)port_of(address), 10);
    } else if (address->as.any.sa_family != AF_UNIX) {
        put_number(writer, "family ", address->as.any.sa_family, 10);
    } else if (path_length(address) <= 0) {
        put(writer, "unnamed");
    } else if (*path == '\0') {
        put(writer, "@");
        put_bytes(writer, path + 1, path_length(address) - 1);
    } else {
        put_bytes(writer, path, path_length(address));
    }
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
    struct writer writer = {text, size, 0};
    struct address copy;

    *text = '\0';
    if (read_address(address, length, &copy))
        put_address(&writer, &copy);
    return writer.length;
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

static int option_of(int fd, int name)
{
    int value = 0;

    syscall(SYS_getsockopt, fd, SOL_SOCKET, name, &value, &(socklen_t){sizeof value});
    return value;
}

static void put_protocol(struct writer *writer, int fd, const struct address *address)
{
    if (!is_internet(address)) {
        put(writer, address->as.any.sa_family == AF_UNIX ? "unix " : "socket ");
        return;
    }

    int type = option_of(fd, SO_TYPE);

    put(writer, type == SOCK_STREAM ? "tcp " : type == SOCK_DGRAM ? "udp " : "ip ");
}

/* An accepted socket inherits SO_REUSEADDR, which nearly every server sets. */
static bool seems_accepted(int fd, const struct address *own, const struct address *peer)
{
    return port_of(peer) >= FIRST_EPHEMERAL_PORT &&
           (port_of(own) < FIRST_EPHEMERAL_PORT || option_of(fd, SO_REUSEADDR) != 0);
}

/* A client has a new port for each connection, which would give each a row of its own. */
static void put_peer(struct writer *writer, int fd, const struct address *peer, enum ct_end end)
{
    struct address own;

    put_protocol(writer, fd, peer);
    if (is_internet(peer) && end != CT_END_CLIENT && ask_address(SYS_getsockname, fd, &own) &&
        (end == CT_END_SERVER || seems_accepted(fd, &own, peer))) {
        put_host(writer, peer);
        put_number(writer, " to port ", (int)port_of(&own), 10);
    } else {
        put_address(writer, peer);
    }
}

/* It keeps the name that it has if there is no address at either end. */
static void rename_socket(struct writer *writer, int fd, enum ct_end end)
{
    struct address address;

    if (ask_address(SYS_getpeername, fd, &address)) {
        writer->length = 0;
        put_peer(writer, fd, &address, end);
    } else if (ask_address(SYS_getsockname, fd, &address)) {
        writer->length = 0;
        put_protocol(writer, fd, &address);
        put(writer, "at ");
        put_address(writer, &address);
    }
}

static void read_link(struct writer *writer, int fd)
{
    char link[sizeof "/proc/thread-self/fd/-2147483648"] = "/proc/thread-self/cwd";

    if (fd != AT_FDCWD)
        put_number(&(struct writer){link, sizeof link, 0}, "/proc/thread-self/fd/", fd, 10);

    ssize_t length = syscall(SYS_readlinkat, AT_FDCWD, link, writer->text, writer->size - 1);

    writer->length = length > 0 ? length : 0;
    writer->text[writer->length] = '\0';
    if (length <= 0)
        put_number(writer, CT_NO_DESCRIPTOR, fd, 10);
}

size_t ct_descriptor_name(int fd, enum ct_end end, char *text, size_t size)
{
    struct writer writer = {text, size, 0};

    read_link(&writer, fd);
    if (strncmp(text, SOCKET_LINK, strlen(SOCKET_LINK)) == 0)
        rename_socket(&writer, fd, end);
    return writer.length;
}

size_t ct_peer_name(int fd, enum ct_end end, uintptr_t address, size_t length, char *text,
                    size_t size)
{
    struct writer writer = {text, size, 0};
    struct address peer;

    if (address == 0 || !read_address(address, length, &peer))
        return ct_descriptor_name(fd, end, text, size);
    put_peer(&writer, fd, &peer, end);
    return writer.length;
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
    struct writer writer = {text, size, 0};
    size_t length = ct_safe_read(text, (void *)address, size - 1);

    text[length] = '\0';
    if (length == 0 && folder == AT_FDCWD) {
        put(&writer, "a bad address");
        return writer.length;
    }
    if (*text == '\0')
        return ct_descriptor_name(folder, CT_END_UNKNOWN, text, size);
    if (*text == '/')
        return tidy(text);
    read_link(&writer, folder);
    put(&writer, "/");
    length = ct_safe_read(text + writer.length, (void *)address, size - 1 - writer.length);
    text[writer.length + length] = '\0';
    return tidy(text);
}
