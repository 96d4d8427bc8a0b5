/* Programs with one thread, which is blocked or spins while it is attached to, and must not notice.
 */
#include "attached.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>

enum {
    WAIT_MS = 1500,
    TRANSFER_SIZE = 4 << 20,
};

OPAQUE int never_called(int value)
{
    return getppid() + value;
}

static double now_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static int wait_by(const char *call)
{
    const struct timespec time = {WAIT_MS / 1000, WAIT_MS % 1000 * 1000000L};
    struct epoll_event event;
    sigset_t none;

    sigemptyset(&none);
    if (strcmp(call, "nanosleep") == 0)
        return nanosleep(&time, NULL);
    if (strcmp(call, "poll") == 0)
        return poll(NULL, 0, WAIT_MS);
    if (strcmp(call, "ppoll") == 0)
        return ppoll(NULL, 0, &time, &none);
    if (strcmp(call, "epoll_wait") == 0)
        return epoll_wait(epoll_create1(0), &event, 1, WAIT_MS);
    return sigtimedwait(&none, NULL, &time) < 0 && errno == EAGAIN ? 0 : -1;
}

/* It prints by how many milliseconds the call was late. */
SCENARIO(times_out)
{
    sigset_t mask;

    sigemptyset(&mask);
    sigaddset(&mask, SIGUSR2);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    announce();

    double start = now_ms();

    REQUIRE(wait_by(argument) == 0);
    printf("%.0f\n", now_ms() - start - WAIT_MS);
    sigprocmask(SIG_SETMASK, NULL, &mask);
    REQUIRE(sigismember(&mask, SIGUSR2) && !sigismember(&mask, SIGUSR1));
    await("stop");
}

static unsigned char bytes[TRANSFER_SIZE];

static ssize_t send_by(const char *call, int fd)
{
    struct iovec pieces[] = {{bytes, 1000},
                             {bytes + 1000, 1 << 20},
                             {bytes + 1000 + (1 << 20), sizeof bytes - 1000 - (1 << 20)}};

    if (strcmp(call, "writev") == 0)
        return writev(fd, pieces, 3);
    if (strcmp(call, "sendfile") == 0) {
        int file = fileno(tmpfile());

        REQUIRE(write(file, bytes, sizeof bytes) == sizeof bytes);
        return sendfile(fd, file, &(off_t){0}, sizeof bytes);
    }
    if (strcmp(call, "sendmsg") == 0)
        return sendmsg(fd, &(struct msghdr){.msg_iov = pieces, .msg_iovlen = 3}, 0);
    return strcmp(call, "send") == 0 ? send(fd, bytes, sizeof bytes, 0)
                                     : write(fd, bytes, sizeof bytes);
}

static void receive_all(int fd)
{
    static unsigned char copy[TRANSFER_SIZE];
    struct iovec pieces[] = {{copy, 500}, {copy + 500, sizeof copy - 500}};
    ssize_t size =
        strcmp(argument, "recvmsg") == 0
            ? recvmsg(fd, &(struct msghdr){.msg_iov = pieces, .msg_iovlen = 2}, MSG_WAITALL)
            : recv(fd, copy, sizeof copy, MSG_WAITALL);

    REQUIRE(size == sizeof copy && memcmp(copy, bytes, sizeof copy) == 0);
}

/* One call moves all the bytes. Its peer does the last of its part on "stop". */
SCENARIO(transfers)
{
    bool receives = strncmp(argument, "recv", strlen("recv")) == 0;
    int ends[2];
    int status;

    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (unsigned char)(i % 251);
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    if (fork() == 0) {
        close(ends[0]);
        REQUIRE(!receives || write(ends[1], bytes, 1000) == 1000);
        await("stop");
        if (receives)
            REQUIRE(write(ends[1], bytes + 1000, sizeof bytes - 1000) == sizeof bytes - 1000);
        else
            receive_all(ends[1]);
        _exit(0);
    }
    announce();
    if (receives)
        receive_all(ends[0]);
    else
        REQUIRE(send_by(argument, ends[0]) == sizeof bytes);
    REQUIRE(wait(&status) > 0 && status == 0);
}

static volatile sig_atomic_t is_over;

static void end(int number)
{
    is_over = number;
}

SCENARIO(writes_until_a_signal)
{
    int ends[2];

    sigaction(SIGTERM, &(struct sigaction){.sa_handler = end, .sa_flags = SA_RESTART}, NULL);
    REQUIRE(pipe(ends) == 0);
    announce();
    REQUIRE(write(ends[1], bytes, sizeof bytes) > 0 && is_over);
}

SCENARIO(reads_random_bytes)
{
    int fd = fileno(fopen("/dev/urandom", "r"));

    announce();
    while (!is_told("stop"))
        REQUIRE(read(fd, bytes, sizeof bytes) == sizeof bytes &&
                getrandom(bytes, sizeof bytes, 0) == sizeof bytes);
}

/* Return whether they were kept until is_over. The vector's upper half is only there with AVX. */
static bool spin_with_registers(void)
{
    const double vector[4] = {1, 2, 3, 4};
    double kept[4] = {0};
    const long double x87 = 0.1L;
    long double kept_x87;
    long general;

    __asm__ volatile(
        "vmovupd %[vector], %%ymm9; fldt %[x87]; mov $77, %%r11; movq $88, -120(%%rsp); std\n"
        "1: cmpl $0, %[is_over]; je 1b\n"
        "cld; add -120(%%rsp), %%r11; mov %%r11, %[general]; fstpt %[kept_x87]; vmovupd %%ymm9, "
        "%[kept]"
        : [kept] "=m"(kept), [general] "=r"(general), [kept_x87] "=m"(kept_x87)
        : [vector] "m"(vector), [x87] "m"(x87), [is_over] "m"(is_over)
        : "r11", "xmm9");
    return kept[0] == 1 && kept[3] == 4 && kept_x87 == x87 && general == 77 + 88;
}

/* Until SIGTERM. Any division by zero, or rounding, would kill it. */
SCENARIO(keeps_its_state)
{
    static char alternate[1 << 16];
    const unsigned trapping = 0x6000;
    stack_t stack = {.ss_sp = alternate, .ss_size = sizeof alternate};

    signal(SIGTERM, end);
    sigaltstack(&stack, NULL);
    announce();
    errno = EDOM;
    __builtin_ia32_ldmxcsr(trapping);
    REQUIRE(spin_with_registers() && errno == EDOM && __builtin_ia32_stmxcsr() == trapping);
    REQUIRE(sigaltstack(NULL, &stack) == 0 && stack.ss_sp == alternate && stack.ss_flags == 0);
}
