/* Programs that are busy while they are attached to. */
#include "attached.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>

enum {
    TRAP_FLAG = 0x100,
};

/*
 * pushes(): several instructions lie under a patch. loops(): a branch lands within its first five
 * bytes, so it needs padding. straddles(): its patch lies in two words. Each adds 1.
 */
long pushes(long value), loops(long value), straddles(long value);
__asm__(
    ".text\n"
    ".macro begin name\n.globl \\name\n.type \\name, @function\n\\name: .cfi_startproc\n.endm\n"
    ".macro finish name\nret\n.cfi_endproc\n.size \\name, . - \\name\n.p2align 5\n.endm\n"
    ".p2align 5\n"
    "begin pushes\npush %rdi\npop %rax\npush %rax\npop %rax\ninc %rax\nfinish pushes\n"
    "begin loops\nxor %eax, %eax\n1: inc %eax\ncmp $1, %eax\njne 1b\nadd %rdi, %rax\nfinish loops\n"
    "begin straddles\nendbr64\npush %rdi\npop %rax\npush %rax\npop %rax\ninc %rax\nfinish "
    "straddles\n");

OPAQUE int handle_request(int id)
{
    return getppid() >= 0 ? 2 * id : 0;
}

static void serve_one(int id)
{
    REQUIRE(write(STDOUT_FILENO, "", 0) == 0);
    REQUIRE(handle_request(id) == 2 * id || is_told("faults"));
    usleep(1000);
}

static void serve(void)
{
    for (int id = 1; !is_told("stop"); id++)
        serve_one(id);
}

SCENARIO(serves)
{
    announce();
    serve();
}

/* It makes the file "failed" when a call of its own fails. */
SCENARIO(reports_faults)
{
    announce();
    while (!is_told("stop")) {
        if (handle_request(1) != 2)
            touch("failed");
        usleep(1000);
    }
}

static atomic_bool is_over;

static void *spin(void *unused)
{
    for (long value = 0; !is_over; value++)
        REQUIRE(straddles(loops(pushes(value))) == value + 3);
    return unused;
}

static void run_threads(void *(*const *functions)(void *), size_t count)
{
    pthread_t threads[8];

    for (size_t i = 0; i < count; i++)
        threads[i] = spawn(functions[i], NULL);
    announce();
    await("stop");
    is_over = true;
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

SCENARIO(spins)
{
    run_threads((void *(*[])(void *)){spin, spin, spin}, 3);
}

static void *allocate(void *unused)
{
    void *blocks[64] = {0};

    for (size_t i = 0; !is_over; i++) {
        free(blocks[i % 64]);
        blocks[i % 64] = malloc(2000 + i % 7919);
        REQUIRE(blocks[i % 64] != NULL);
    }
    for (size_t i = 0; i < 64; i++)
        free(blocks[i]);
    return unused;
}

static void *load_and_unload(void *unused)
{
    while (!is_over) {
        void *library = dlopen("libz.so.1", RTLD_NOW);
        unsigned long (*bound)(unsigned long) =
            library != NULL ? dlsym(library, "compressBound") : NULL;

        REQUIRE(bound != NULL && bound(0) == 13 && dlclose(library) == 0);
    }
    return unused;
}

/* NOLINTBEGIN(bugprone-signal-handler): they interrupt nothing that they call */
static void linger(int number)
{
    for (long value = 0; value < 20000; value++)
        REQUIRE(pushes(value + number) == value + number + 1);
}

static void *take_signals(void *unused)
{
    while (!is_over)
        raise(SIGUSR1);
    return unused;
}

static void end_when_told(int number)
{
    int saved_errno = errno;

    linger(number);
    is_over = is_told("stop");
    errno = saved_errno;
}
/* NOLINTEND(bugprone-signal-handler) */

/* No thread ever waits in a system call, and all share one arena. */
SCENARIO(is_unruly)
{
    const struct itimerval often = {{0, 500}, {0, 500}};

    signal(SIGUSR1, linger);
    signal(SIGALRM, end_when_told);

    pthread_t threads[] = {spawn(load_and_unload, NULL), spawn(take_signals, NULL)};

    announce();
    setitimer(ITIMER_REAL, &often, NULL);
    allocate(NULL);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
}

static void wait_in_handler(int number)
{
    (void)number;
    announce();
    await("stop");
}

SCENARIO(stays_in_a_handler)
{
    signal(SIGUSR1, wait_in_handler);
    raise(SIGUSR1);
}

static void step(int number, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;

    (void)number;
    (void)info;
    if (registers[REG_RIP] != (greg_t)pushes + 2)
        return;
    registers[REG_EFL] &= ~TRAP_FLAG;
    announce();
    await("go");
}

static void *step_into_pushes(void *unused)
{
    __asm__ volatile("pushfq; orq %0, (%%rsp); popfq" : : "i"(TRAP_FLAG));
    REQUIRE(pushes(41) == 42);
    touch("returned");
    return unused;
}

/* A handler waits for "go", and will return to the third byte of pushes(). */
SCENARIO(stands_in_a_patch)
{
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = step, .sa_flags = SA_SIGINFO}, NULL);
    spawn(step_into_pushes, NULL);
    await("stop");
}

/* On "go", it loads ./later.so five times, and calls it ten times each. */
SCENARIO(loads_later)
{
    announce();
    await("go");
    for (int round = 0; round < 5; round++) {
        void *library = dlopen("./later.so", round % 2 == 0 ? RTLD_LAZY : RTLD_NOW);
        int (*later)(void) = library != NULL ? dlsym(library, "later") : NULL;

        for (int i = 0; i < 10; i++)
            REQUIRE(later != NULL && later() == 13);
        if (round < 4)
            dlclose(library);
    }
    touch("loaded");
    await("stop");
}

static void fork_worker(void)
{
    if (fork() != 0)
        return;
    serve();
    exit(0);
}

/* Two workers; and on "go" a third, one that makes 7 calls and ends, and another program. */
SCENARIO(is_a_master)
{
    int status;

    fork_worker();
    fork_worker();
    announce();
    await("go");
    fork_worker();
    if (fork() == 0) {
        for (int id = 0; id < 7; id++)
            serve_one(id);
        exit(0);
    }
    REQUIRE(posix_spawn(&(pid_t){0}, "./attached", NULL, NULL,
                        (char *[]){"attached", "serves_quietly", NULL}, environ) == 0);
    touch("forked");
    while (wait(&status) > 0)
        REQUIRE(status == 0);
}

SCENARIO(forks_and_execs)
{
    announce();
    await("go");
    for (int i = 0; i < 12; i++) {
        if (fork() == 0)
            execl("./attached", "attached", "serves_quietly", NULL);
    }
    for (int status; wait(&status) > 0;)
        REQUIRE(status == 0);
}

SCENARIO(writes_its_constants)
{
    static const char constants[4096] __attribute__((aligned(4096))) = {1};
    char *volatile page = (char *)constants;

    REQUIRE(mprotect(page, sizeof constants, PROT_READ | PROT_WRITE) == 0);
    announce();
    for (int id = 1; !is_told("stop"); id++) {
        *page = (char)id;
        serve_one(id);
    }
}

static void *wait_for_vfork(void *unused)
{
    /* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork): its wait is the point */
    if (vfork() == 0) {
        await("stop"); /* NOLINT(clang-analyzer-unix.Vfork) */
        _exit(0);
    }
    return unused;
}

SCENARIO(has_a_thread_that_cannot_be_stopped)
{
    spawn(wait_for_vfork, NULL);
    usleep(20000);
    announce();
    serve();
}

SCENARIO(serves_quietly)
{
    serve();
}

/* On "go", the child takes over the file "pid". */
SCENARIO(forks_when_told)
{
    int status;

    announce();
    await("go");
    if (fork() == 0) {
        struct rusage usage;

        /* It has not been polling for a thread that only its parent has. */
        REQUIRE(getrusage(RUSAGE_SELF, &usage) == 0 && usage.ru_nvcsw < 1000);
        announce();
        touch("forked");
        serve();
        exit(0);
    }
    REQUIRE(wait(&status) > 0 && status == 0);
}

/* Its new root is its folder, which has no /proc. */
SCENARIO(changes_root_when_told)
{
    announce();
    await("go");
    REQUIRE(chroot(".") == 0);
    usleep(500000);
    serve_one(1);
    touch("served");
    await("stop");
}

static void *fork_often(void *unused)
{
    for (int status; !is_over;) {
        if (fork() == 0)
            _exit(dlopen("libz.so.1", RTLD_NOW) == NULL || straddles(loops(pushes(0))) != 3);
        REQUIRE(wait(&status) > 0 && status == 0);
    }
    return unused;
}

SCENARIO(forks_often)
{
    run_threads((void *(*[])(void *)){fork_often, spin}, 2);
}

SCENARIO(execs_when_told)
{
    announce();
    await("go");
    execl("./attached", "attached", "serves_quietly", NULL);
    abort();
}

/* On "go", it gives every number to a file of its own, which must stay empty. */
SCENARIO(reuses_descriptors)
{
    announce();
    await("go");
    closefrom(3);
    for (int fd = 3; fd < 1024; fd++)
        REQUIRE(open("data", O_RDWR | O_CREAT | O_APPEND, 0600) == fd || errno == EMFILE);
    serve();
    for (int fd = 3; fd < 1000 + 20; fd++)
        REQUIRE(lseek(fd, 0, SEEK_END) == 0);
}

static void *serve_and_exit(void *unused)
{
    announce();
    serve();
    exit(unused != NULL);
}

SCENARIO(ends_main_first)
{
    spawn(serve_and_exit, NULL);
    pthread_exit(NULL);
}

/* A fork that waits for calltap in vain gives up after 2 s. */
static void *fork_without_waiting(void *unused)
{
    announce();
    for (int status; !is_told("stop"); usleep(2000)) {
        struct timespec before;
        struct timespec after;

        clock_gettime(CLOCK_MONOTONIC, &before);
        if (fork() == 0)
            _exit(0);
        clock_gettime(CLOCK_MONOTONIC, &after);
        REQUIRE((after.tv_sec - before.tv_sec) * 1000 + (after.tv_nsec - before.tv_nsec) / 1000000 <
                1990);
        REQUIRE(wait(&status) > 0 && status == 0);
    }
    exit(unused != NULL);
}

/* Its main thread is in a long wait, until "go" ends it. */
SCENARIO(forks_beside_main)
{
    spawn(fork_without_waiting, NULL);
    while (!is_told("go"))
        usleep(300000);
    pthread_exit(NULL);
}
