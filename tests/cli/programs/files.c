/* A program with no calltap in it, which reads and writes in every way that --io must follow. */
#define SCENARIO_LAST_ERROR strerror(errno)
#include "scenario.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>

static char bytes[4096];

static int make(const char *name)
{
    int fd = open(name, O_RDWR | O_CREAT | O_TRUNC, S_IRWXU);

    REQUIRE(fd >= 0);
    return fd;
}

static void put(int fd, size_t size)
{
    REQUIRE(write(fd, bytes, size) == (ssize_t)size);
}

SCENARIO(uses_stdio)
{
    FILE *stream = fopen("text", "w+");

    for (int i = 0; i < 1000; i++)
        fprintf(stream, "%9d\n", i);
    rewind(stream);
    while (fgets(bytes, sizeof bytes, stream) != NULL)
        ;
    REQUIRE(fclose(stream) == 0 && fopen("absent", "r") == NULL);
    puts("flushed at exit");
}

SCENARIO(reuses_numbers)
{
    int fd = make("first");
    int other = make("second");

    put(fd, 1);
    put(dup(fd), 2);
    put(fcntl(fd, F_DUPFD, 100), 4);
    REQUIRE(dup2(other, fd) == fd);
    put(fd, 8);
    close(fd);
    REQUIRE(make("third") == fd);
    put(fd, 16);
    close_range(fd, fd, 0);
    REQUIRE(fcntl(100, F_DUPFD, fd) == fd);
    put(fd, 32);
    syscall(SYS_close, fd);
    REQUIRE(make("fourth") == fd);
    put(fd, 64);
}

SCENARIO(deletes_an_open_file)
{
    int fd = make("gone");

    put(fd, 1);
    REQUIRE(unlink("gone") == 0 && pread(fd, bytes, 1, 0) == 1);
    put(fd, 2);
}

/* Descriptor 9 is the shell's. */
SCENARIO(forks_and_execs)
{
    put(9, 1);
    if (fork() == 0) {
        put(9, 2);
        REQUIRE(dup2(make("child"), 9) == 9);
        execl("./files", "files", "writes_to_9", NULL);
    }
    REQUIRE(wait(NULL) > 0);
    put(9, 4);
}

SCENARIO(writes_to_9)
{
    put(9, 8);
}

SCENARIO(writes_to_9_until_stopped)
{
    while (access("stop", F_OK) != 0) {
        put(9, 10);
        usleep(1000);
    }
}

SCENARIO(copies)
{
    int from = make("from");

    put(from, 100);
    REQUIRE(sendfile(make("to"), from, &(off_t){0}, 60) == 60);
}

/* It prints the port. The reply is read after both ends have finished the connection. */
SCENARIO(serves_itself)
{
    bool is_six = *argument == '6';
    struct sockaddr_in four = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
    struct sockaddr_in6 six = {.sin6_family = AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT};
    struct sockaddr *address = is_six ? (struct sockaddr *)&six : (struct sockaddr *)&four;
    socklen_t size = is_six ? sizeof six : sizeof four;
    int listener = socket(address->sa_family, SOCK_STREAM, 0);
    int client = socket(address->sa_family, SOCK_STREAM, 0);

    REQUIRE(bind(listener, address, size) == 0 && listen(listener, 1) == 0 &&
            getsockname(listener, address, &size) == 0 && connect(client, address, size) == 0);

    int served = accept(listener, NULL, NULL);

    REQUIRE(send(client, bytes, 30, 0) == 30 && shutdown(client, SHUT_WR) == 0);
    REQUIRE(recv(served, bytes, 30, MSG_WAITALL) == 30);
    put(served, 500);
    REQUIRE(close(served) == 0 && recv(client, bytes, 500, MSG_WAITALL) == 500);
    printf("%d\n", ntohs(is_six ? six.sin6_port : four.sin_port));
}
