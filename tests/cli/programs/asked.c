/* A program with no calltap in it, whose functions are probed and asked about. */
#define SCENARIO_LAST_ERROR strerror(errno)
#include "frame.h"
#include "scenario.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* With room for a probe, however little the function does. */
#define WORK() REQUIRE(getppid() >= 0)

typedef unsigned char xml_char;

enum method {
    METHOD_GET,
    METHOD_PUT = 5,
};

struct header {
    unsigned short len;
    unsigned flag : 1;
    int level : 4;
};

struct request {
    struct header hdr;
    size_t len;
    enum method method;
    const char *path;
    char tag[4];
    double weight;
    struct request *next;
};

OPAQUE int lookup(const struct request *req, int id)
{
    WORK();
    if (req != NULL && id % 10 == 9)
        errno = id == 99 ? EAGAIN : ENOENT;
    return id % 10 == 9 ? -1 : id;
}

OPAQUE long take(long number)
{
    WORK();
    return number;
}

OPAQUE int greet(const char *name)
{
    WORK();
    return name != NULL;
}

OPAQUE void release(struct request *req)
{
    WORK();
    req->len = 0;
}

OPAQUE int nap(int ms)
{
    return usleep(1000 * ms);
}

OPAQUE int parse(const xml_char *text, long (*then)(long), int *count)
{
    WORK();
    *count = 3;
    return text != NULL && then != NULL;
}

OPAQUE int descend(struct request *req, int depth)
{
    if (depth > 1)
        descend(&(struct request){.len = 7}, depth - 1);
    else
        nap(100);
    req->len = 0;
    return 0;
}

OPAQUE int store(uint64_t key, uint64_t hash)
{
    WORK();
    return key == hash;
}

/* Request i has the length 100 * i. Every tenth lookup fails. */
static void look_up_100(void)
{
    struct request last = {.len = 7};

    for (int i = 0; i < 100; i++)
        lookup(&(struct request){{i, i % 2, i % 4 - 2},
                                 100UL * i,
                                 i < 30 ? METHOD_PUT : METHOD_GET,
                                 i % 2 ? "/a.html" : "/b.c",
                                 "abcd",
                                 i / 4.0,
                                 i < 5 ? &last : NULL},
               i);
}

SCENARIO(looks_up)
{
    look_up_100();
}

SCENARIO(looks_up_and_is_killed)
{
    look_up_100();
    raise(SIGKILL);
}

static void *look_up_as(void *name)
{
    prctl(PR_SET_NAME, name);
    look_up_100();
    return NULL;
}

SCENARIO(looks_up_everywhere)
{
    pid_t child = fork();

    pthread_join(spawn(look_up_as, "helper"), NULL);
    look_up_100();
    REQUIRE(child == 0 || waitpid(child, NULL, 0) == child);
}

SCENARIO(looks_up_until_stopped)
{
    REQUIRE(creat("started", S_IRWXU) >= 0);
    while (access("stop", F_OK) != 0) {
        look_up_100();
        usleep(1000);
    }
}

SCENARIO(passes_bad_pointers)
{
    static const uintptr_t addresses[] = {0, 8, UINTPTR_MAX - 3};

    for (int i = 0; i < 3; i++) {
        errno = EDOM;
        lookup((const struct request *)addresses[i], i);
        greet((const char *)addresses[i]);
        REQUIRE(errno == EDOM);
    }
    take(LONG_MIN);
}

/* Each of that many keys, three times. */
SCENARIO(takes_keys)
{
    for (long i = 0; i < 3 * number_argument(); i++)
        take(i % number_argument());
}

SCENARIO(takes_four_keys)
{
    for (long i = 0; i < number_argument(); i++)
        take(i % 4);
}

SCENARIO(greets_oddly)
{
    greet("=cmd|\"a,b\"");
    greet("\033[2J\xff<b>");
    greet("");
    greet(NULL);
}

SCENARIO(releases)
{
    release(&(struct request){.len = 42});
}

SCENARIO(descends)
{
    descend(&(struct request){.len = 7}, (int)number_argument());
    usleep(100000);
}

SCENARIO(stores_hashes)
{
    for (uint64_t key = 0; key < 1000; key++)
        store(key, key * 0x9e3779b97f4a7c15);
}

SCENARIO(writes_zeros)
{
    int fd = open("/dev/null", O_WRONLY);

    REQUIRE(write(fd, "\0a", 2) + write(fd, "\0b", 2) + write(fd, "text", 5) == 9);
}

SCENARIO(naps)
{
    nap(0);
    nap(200);
    nap(0);
}

SCENARIO(shows_values)
{
    struct sockaddr_in address = {AF_INET, htons(0), {htonl(INADDR_LOOPBACK)}, {0}};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct stat file;
    int count = 0;

    parse((const xml_char *)"<a/>", take, &count);
    lookup(&(struct request){{1, 1, -2}, 2, METHOD_PUT, "/x", "ab", 0.5, NULL}, 1);
    REQUIRE(bind(fd, (struct sockaddr *)&address, sizeof address) == 0);
    fd = open("made", O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
    REQUIRE(write(fd, "hello", 5) == 5 && stat("made", &file) == 0);
    REQUIRE(open("absent", O_RDONLY) < 0);
}

SCENARIO(lists_a_folder)
{
    DIR *folder = opendir(".");

    while (readdir(folder) != NULL)
        ;
    REQUIRE(opendir("absent") == NULL);
}
