/*
 * Steady load on a memcached at 127.0.0.1: each of two connections sets a value and gets it back.
 * It ends after SECONDS or on SIGTERM, and prints the requests that worked and those that failed.
 *
 * Usage: load PORT SECONDS
 */
#include <arpa/inet.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    CONNECTIONS = 2,
    CONNECT_TRIES = 500,
    CONNECT_PAUSE_US = 10000
};

static atomic_bool is_done;
static atomic_long worked;
static atomic_long failed;

static void finish(int number)
{
    (void)number;
    is_done = true;
}

static int connect_to(long port)
{
    struct sockaddr_in server = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};

    for (int i = 0; i < CONNECT_TRIES; i++, usleep(CONNECT_PAUSE_US)) {
        int fd = socket(AF_INET, SOCK_STREAM, 0);

        if (connect(fd, (struct sockaddr *)&server, sizeof server) == 0)
            return fd;
        close(fd);
    }
    exit(1);
}

static bool exchange(int fd, const char *request, const char *expected)
{
    char reply[128];
    ssize_t size = (ssize_t)strlen(expected);
    bool is_right = send(fd, request, strlen(request), MSG_NOSIGNAL) > 0 &&
                    recv(fd, reply, size, MSG_WAITALL) == size &&
                    memcmp(reply, expected, size) == 0;

    ++*(is_right ? &worked : &failed);
    return is_right;
}

static void *ask(void *connection)
{
    int fd = *(int *)connection;
    char set[64];
    char get[64];
    char value[64];

    for (unsigned i = 0; !is_done; i++) {
        snprintf(set, sizeof set, "set k%d 0 0 8\r\n%08x\r\n", fd, i);
        snprintf(get, sizeof get, "get k%d\r\n", fd);
        snprintf(value, sizeof value, "VALUE k%d 0 8\r\n%08x\r\nEND\r\n", fd, i);
        if (!exchange(fd, set, "STORED\r\n") || !exchange(fd, get, value))
            break;
    }
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[CONNECTIONS];
    int connections[CONNECTIONS];

    if (argc != 3)
        return 2;
    signal(SIGTERM, finish);
    signal(SIGALRM, finish);
    for (int i = 0; i < CONNECTIONS; i++)
        connections[i] = connect_to(strtol(argv[1], NULL, 10));
    alarm(strtol(argv[2], NULL, 10));
    for (int i = 0; i < CONNECTIONS; i++)
        pthread_create(&threads[i], NULL, ask, &connections[i]);
    for (int i = 0; i < CONNECTIONS; i++)
        pthread_join(threads[i], NULL);
    printf("%ld %ld\n", worked, failed);
    return failed != 0;
}
