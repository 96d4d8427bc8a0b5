/*
 * The code that the command writes into a process. It has no library, and no relocations.
 *
 * A thread of the program is borrowed only to start another. That one connects to the command,
 * loads the libraries that it is sent, and then serves the session in libcalltap. If the command
 * is gone at any step, it closes what it has opened and ends.
 *
 * A child that is forked during a dlopen() inherits the loader's work half done. So a gate makes
 * fork() wait meanwhile, and the child closes the sockets of threads that it does not have. Nobody
 * waits at the gate for long, since the thread in dlopen() may need a lock that the waiter holds.
 */
#include "tools/attach/x86_64/boot.h"

#include <calltap/detail/attach.h>

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum {
    PAUSE_NS = 100000,
    GATE_PAUSES = 3000,
    LINGER_PAUSES = 1000, /* for the command to read why there is no connection */
    DEFAULT_MXCSR = 0x1f80,
    SOCKET_TYPE = SOCK_SEQPACKET | SOCK_CLOEXEC,
};

extern char boot_variables[] __attribute__((visibility("hidden")));

static atomic_bool watches_forks;
static _Atomic(void *) gate_owner;
static atomic_uint waiting_forks;
static struct boot_start *starts; /* behind the gate */

static long system_call6(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;

    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

#define SYSTEM_CALL(name, a, b, c, d) \
    system_call6(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), 0, 0)

static void close_fd(long fd)
{
    if (fd >= 0)
        SYSTEM_CALL(close, fd, 0, 0, 0);
}

/* 0 if it is not open. */
static uint64_t inode_of(long fd)
{
    struct stat file;

    file.st_ino = 0;
    SYSTEM_CALL(fstat, fd, &file, 0, 0);
    return file.st_ino;
}

/* The program may close it during a wait, and use its number for something else. Then -1. */
static int if_still_ours(int fd, uint64_t inode)
{
    return fd >= 0 && inode_of(fd) == inode ? fd : -1;
}

static void pause_briefly(void)
{
    SYSTEM_CALL(clock_nanosleep, CLOCK_MONOTONIC, 0, (&(struct timespec){0, PAUSE_NS}), 0);
}

static void *self(void)
{
    void *control_block;

    __asm__("mov %%fs:0, %0" : "=r"(control_block));
    return control_block;
}

static void shut_gate(void)
{
    for (int i = 0;
         i < GATE_PAUSES && !atomic_compare_exchange_strong(&gate_owner, &(void *){NULL}, self());
         i++)
        pause_briefly();
}

static void open_gate(void)
{
    atomic_compare_exchange_strong(&gate_owner, &(void *){self()}, NULL);
}

static void before_fork(void)
{
    waiting_forks++;
    shut_gate();
}

static void in_parent(void)
{
    open_gate();
    waiting_forks--;
}

static void in_child(void)
{
    for (const struct boot_start *start = starts; start != NULL; start = start->next) {
        close_fd(if_still_ours(start->own_end, start->own_inode));
        close_fd(if_still_ours(start->commands_end, start->commands_inode));
    }
    starts = NULL;
    gate_owner = NULL;
    waiting_forks = 0;
}

/* A security policy may forbid the one way, and then the other. */
static long connect_to_command(struct boot_start *start)
{
    long fd = start->address_size != 0 ? SYSTEM_CALL(socket, AF_UNIX, SOCKET_TYPE, 0, 0) : -1;
    int ends[2] = {-1, -1};
    long status = fd >= 0 ? SYSTEM_CALL(connect, fd, &start->address, start->address_size, 0) : fd;

    if (status == 0)
        return fd;
    close_fd(fd);

    /* Unless the command is gone. */
    if (status != -ECONNREFUSED)
        status = SYSTEM_CALL(socketpair, AF_UNIX, SOCKET_TYPE, 0, ends);
    start->commands_inode = inode_of(ends[1]);
    start->commands_end = ends[1];
    start->error = (int32_t)-status;
    return ends[0];
}

/* False unless it comes in time, and from the command. */
static bool receive(const struct boot_start *start, struct boot_library *library, int *fd)
{
    struct {
        _Alignas(struct cmsghdr) char header[sizeof(struct cmsghdr)];
        int fd;
    } control = {.fd = -1};
    struct msghdr message = {.msg_iov = &(struct iovec){library, sizeof *library},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = CMSG_LEN(sizeof control.fd)};

    library->token = ~start->token;
    *library->first_try = '\0';
    if (SYSTEM_CALL(poll, (&(struct pollfd){start->own_end, POLLIN, 0}), 1, BOOT_PATIENCE_MS, 0) !=
        0)
        SYSTEM_CALL(recvmsg, if_still_ours(start->own_end, start->own_inode), &message,
                    MSG_CMSG_CLOEXEC | MSG_DONTWAIT, 0);
    *fd = control.fd;
    return library->token == start->token;
}

static char *end_of(const char *text)
{
    while (*text != '\0')
        text++;
    return (char *)text;
}

static void append_number(char *text, unsigned number)
{
    unsigned power = 1;

    while (number / power >= 10)
        power *= 10;
    for (text = end_of(text); power > 0; power /= 10)
        *text++ = (char)('0' + number / power % 10);
    *text = '\0';
}

/* As ct_library_open() does once there is a libcalltap. */
static void *load(const struct boot_functions *libc, struct boot_library *library, int fd)
{
    struct link_map *map =
        *library->first_try != '\0' ? libc->dlopen(library->first_try, RTLD_NOW) : NULL;

    if (map != NULL || fd < 0)
        return map;
    append_number(library->fd_folder, fd);
    map = libc->dlopen(library->fd_folder, RTLD_NOW);
    if (map != NULL)
        map->l_name = libc->strdup(library->path) ?: map->l_name;
    return map;
}

static void send_text(const struct boot_start *start, const char *text)
{
    SYSTEM_CALL(sendto, if_still_ours(start->own_end, start->own_inode), text, end_of(text) - text,
                MSG_NOSIGNAL);
}

/* Return the last one, or NULL. */
static void *load_all(struct boot_start *start)
{
    struct boot_library library;
    void *handle;
    int fd;

    do {
        bool is_received = receive(start, &library, &fd);

        shut_gate();
        close_fd(if_still_ours(start->commands_end, start->commands_inode));
        start->commands_end = -1;
        if (!start->is_new)
            open_gate();
        handle = is_received ? load(&start->libc, &library, fd) : NULL;
        close_fd(fd);
        open_gate();
        if (is_received && handle == NULL) {
            send_text(start, "error\tit cannot load calltap: ");
            send_text(start, start->libc.dlerror() ?: "it is out of descriptors");
            send_text(start, "\n");
        }
    } while (handle != NULL && !library.is_last);
    return handle;
}

/* A fork that has been waiting has not seen libcalltap's handlers, so it must be over first. */
static void leave_list(const struct boot_start *start)
{
    struct boot_start **link = &starts;

    for (int i = 0; i < GATE_PAUSES && waiting_forks > 0 && start->is_new; i++)
        pause_briefly();
    shut_gate();
    while (*link != start)
        link = &(*link)->next;
    *link = start->next;
    open_gate();
}

/* It has the borrowed thread's floating-point modes. A truncated trace raises SIGBUS. */
static void settle_in(const struct boot_start *start)
{
    SYSTEM_CALL(prctl, PR_SET_NAME, CALLTAP_ATTACH_THREAD_, 0, 0);
    SYSTEM_CALL(rt_sigprocmask, SIG_UNBLOCK, &(uint64_t){1 << (SIGBUS - 1)}, 0, sizeof(uint64_t));
    SYSTEM_CALL(mprotect, boot_variables, BOOT_PAGE, PROT_READ | PROT_WRITE, 0);
    __asm__ volatile("fninit; ldmxcsr %0" : : "m"((uint32_t){DEFAULT_MXCSR}));
    start->libc.pthread_detach((pthread_t)self());
    if (!atomic_exchange(&watches_forks, true))
        start->libc.register_atfork(before_fork, in_parent, in_child, NULL);
}

static void *run(void *data)
{
    struct boot_start *start = data;

    settle_in(start);
    shut_gate();
    start->own_end = (int32_t)connect_to_command(start);
    start->own_inode = inode_of(start->own_end);
    start->next = starts;
    starts = start;
    open_gate();

    void *library = start->own_end >= 0 ? load_all(start) : NULL;
    void (*serve)(int, bool) =
        library != NULL ? start->libc.dlsym(library, "calltap_private_serve") : NULL;
    bool is_new = start->is_new;

    for (int i = 0; start->own_end < 0 && i < LINGER_PAUSES; i++)
        pause_briefly();
    leave_list(start);

    int fd = if_still_ours(start->own_end, start->own_inode);

    SYSTEM_CALL(munmap, start, sizeof *start, 0, 0);
    if (serve != NULL && fd >= 0)
        serve(fd, is_new);
    else
        close_fd(fd);
    return NULL;
}

static void start_thread(struct boot_start *start)
{
    long page = system_call6(SYS_mmap, 0, sizeof *start, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int saved_errno = *start->libc.errno_location();
    pthread_t thread;

    if (page < 0) {
        start->error = (int32_t)-page;
        return;
    }
    start->copy = (struct boot_start *)page;
    for (size_t i = 0; i < sizeof *start; i++)
        ((volatile char *)page)[i] = ((const char *)start)[i];
    start->error = start->libc.pthread_create(&thread, NULL, run, start->copy);
    if (start->error != 0)
        SYSTEM_CALL(munmap, page, sizeof *start, 0, 0);
    *start->libc.errno_location() = saved_errno;
}

/*
 * A handler would have ended the call, but restarts one that has moved nothing yet. It never
 * restarts ppoll(), or a call on a socket that has a timeout.
 */
static bool await_peer(const struct boot_transfer *transfer)
{
    struct pollfd peer = {(int)transfer->arguments[0], transfer->awaits, 0};
    struct timeval timeout = {0};
    socklen_t size = sizeof timeout;

    if (transfer->awaits == 0)
        return true;
    system_call6(SYS_getsockopt, peer.fd, SOL_SOCKET,
                 peer.events == POLLIN ? SO_RCVTIMEO : SO_SNDTIMEO, (long)&timeout, (long)&size, 0);
    return timeout.tv_sec != 0 || timeout.tv_usec != 0 || SYSTEM_CALL(ppoll, &peer, 1, 0, 0) > 0;
}

/* A command that cuts this call short too sets r8, so that its frames do not pile up. */
static long move_once(const struct boot_transfer *transfer, long address, long size, bool *goes_on)
{
    long arguments[4];
    long result = transfer->number;

    for (unsigned i = 0; i < 4; i++)
        arguments[i] = i == transfer->address_at ? address
                       : i == transfer->size_at  ? size
                                                 : transfer->arguments[i];

    register long r10 __asm__("r10") = arguments[3];
    register long r8 __asm__("r8") = 0;
    register long r9 __asm__("r9") = 0;

    __asm__ volatile("syscall"
                     : "+a"(result), "+r"(r8)
                     : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(r10), "r"(r9)
                     : "rcx", "r11", "memory");
    *goes_on = r8 != 0;
    return result > 0 ? result : 0;
}

static long move_piece(const struct boot_transfer *transfer, long address, long size)
{
    long done = 0;

    for (bool goes_on = true; goes_on && done < size && await_peer(transfer);)
        done += move_once(transfer, address + done, size - done, &goes_on);
    return done;
}

/* It ends early for whatever would have ended the call itself. */
static void finish_transfer(const struct boot_transfer *transfer)
{
    const struct iovec whole = {(void *)transfer->arguments[transfer->address_at % 4],
                                transfer->arguments[transfer->size_at]};
    const struct iovec *pieces = transfer->pieces ?: &whole;
    size_t done = *transfer->result;

    for (size_t i = 0; i < transfer->piece_count; i++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): whole is one piece */
        size_t skipped = done < pieces[i].iov_len ? done : pieces[i].iov_len;
        long left = (long)(pieces[i].iov_len - skipped);
        long size = move_piece(transfer, (long)pieces[i].iov_base + (long)skipped, left);

        done -= skipped;
        *transfer->result += size;
        if (size != left)
            return;
    }
}

__attribute__((section(".text.enter"))) void boot_enter(enum boot_job job, void *data)
{
    if (job == BOOT_START_THREAD)
        start_thread(data);
    else
        finish_transfer(data);
}
