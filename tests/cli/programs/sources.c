/* Programs for the sampler's other sources: page faults, phases, waits and generated code. */
#include "frame.h"
#include "scenario.h"

#include <linux/futex.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>

#define FRAME static OWN_FRAME

enum {
    PAGE = 4096,
    MS = 1000,
};

static inline __attribute__((always_inline)) void touch(size_t pages)
{
    char *memory =
        mmap(NULL, pages * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    REQUIRE(memory != MAP_FAILED);
    madvise(memory, pages * PAGE, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < pages; i++)
        ((volatile char *)memory)[i * PAGE] = 1;
    munmap(memory, pages * PAGE);
}

static inline __attribute__((always_inline)) void spin(long ms)
{
    struct timespec start;
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do {
        for (volatile int i = 0; i < 100000; i++)
            ;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while ((now.tv_sec - start.tv_sec) * MS + (now.tv_nsec - start.tv_nsec) / MS / MS < ms);
}

FRAME void many_faults(void)
{
    touch(12000);
}

FRAME void *few_faults(void *unused)
{
    touch(4000);
    return unused;
}

FRAME void first_phase(void)
{
    CALLTAP_SCOPE("first");
    spin(100);
}

FRAME void second_phase(void)
{
    CALLTAP_SCOPE("second");
    spin(100);
}

SCENARIO(faults)
{
    many_faults();
    pthread_join(spawn(few_faults, NULL), NULL);
    first_phase();
}

FRAME void *brief(void *unused)
{
    touch(5);
    return unused;
}

SCENARIO(has_brief_threads)
{
    for (int i = 0; i < 200; i++)
        pthread_join(spawn(brief, NULL), NULL);
}

SCENARIO(has_phases)
{
    first_phase();
    usleep(50 * MS);
    CALLTAP_MARK("between");
    second_phase();
}

FRAME void sleeping(void)
{
    REQUIRE(usleep(200 * MS) == 0);
}

FRAME void polling(void)
{
    REQUIRE(poll(NULL, 0, 50) == 0);
    REQUIRE(epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, 50) == 0);
}

FRAME void on_a_futex(void)
{
    const struct timespec timeout = {0, 50L * MS * MS};

    REQUIRE(syscall(SYS_futex, &(int){0}, FUTEX_WAIT_PRIVATE, 0, &timeout) < 0 &&
            errno == ETIMEDOUT);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

FRAME void *locking(void *unused)
{
    REQUIRE(pthread_mutex_lock(&mutex) == 0);
    return unused;
}

FRAME void *for_ever(void *unused)
{
    pause();
    REQUIRE(false);
    return unused;
}

static unsigned count_threads(void)
{
    struct stat folder;

    REQUIRE(stat("/proc/self/task", &folder) == 0);
    return folder.st_nlink - 2;
}

SCENARIO(waits)
{
    REQUIRE(count_threads() == 1 && pthread_mutex_lock(&mutex) == 0);

    pthread_t thread = spawn(locking, NULL);

    spawn(for_ever, NULL);
    sleeping();
    REQUIRE(pthread_mutex_unlock(&mutex) == 0 && pthread_join(thread, NULL) == 0);
    first_phase();
    polling();
    on_a_futex();
    if (strcmp(argument, "killed") == 0)
        raise(SIGKILL);
}

/* It makes no call that is known to wait. */
SCENARIO(waits_past_the_library)
{
    REQUIRE(syscall(SYS_nanosleep, &(struct timespec){0, 80L * MS * MS}, NULL) == 0);
}

/* For attaching: it naps for each byte of input, which it answers. */
SCENARIO(serves)
{
    spawn(for_ever, NULL);
    for (puts("ready"); fflush(stdout) == 0 && getchar() != EOF; puts("served"))
        sleeping();
}

FRAME void from_generated(void)
{
    spin(100);
}

/* It keeps a frame pointer, and calls its argument. */
static void generate(void *code)
{
#if defined(__x86_64__)
    static const uint8_t instructions[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
#else
    static const uint32_t instructions[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd,
                                            0xd65f03c0};
#endif
    memcpy(code, instructions, sizeof instructions);
    __builtin___clear_cache(code, (char *)code + sizeof instructions);
}

/* The same address gets a second name, in a line as another program might write it. */
SCENARIO(compiles)
{
    char path[64];
    void *code =
        mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());

    FILE *map = fopen(path, "wx");

    REQUIRE(map != NULL && code != MAP_FAILED);
    generate(code);
    fprintf(map, "no entry\n\n1000 10 never run\n%lx 20 first <name>\n", (uintptr_t)code);
    fflush(map);
    usleep(20 * MS);
    ((void (*)(void (*)(void)))code)(from_generated);
    fprintf(map, "  0X%lX\t0x20  second name\r\n%lx 20 half a li", (uintptr_t)code,
            (uintptr_t)code);
    fflush(map);
    ((void (*)(void (*)(void)))code)(from_generated);
    unlink(path);
}

static void *volatile script_frame;

static void walk_script(calltap_walk *walk, void *unreadable)
{
    char bytes[16];

    REQUIRE(!calltap_walk_read(walk, bytes, (char *)unreadable - 8, sizeof bytes));
    REQUIRE(!calltap_walk_read(walk, bytes, NULL, 1) &&
            !calltap_walk_read(walk, bytes, (void *)-1, 2));
    if (calltap_walk_add(walk, 3))
        calltap_walk_name(walk, "dropped", NULL, 0);
    calltap_walk_place(walk, unreadable);
    if (calltap_walk_add(walk, 2))
        calltap_walk_name(walk, "inner", "script", 2);
    REQUIRE(calltap_walk_add(walk, 0));
    calltap_walk_name(walk, "outer", "script", 1);
    calltap_walk_place(walk, script_frame);
    if (calltap_walk_add(walk, 3))
        calltap_walk_name(walk, "dropped", NULL, 0);
}

FRAME void run_script(void)
{
    char local;

    script_frame = &local;
    first_phase();
    script_frame = NULL;
}

SCENARIO(interprets)
{
    char *pages = mmap(NULL, 2L * getpagesize(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    calltap_interpreter *toy;

    REQUIRE(mprotect(pages, getpagesize(), PROT_READ) == 0);
    REQUIRE(calltap_interpreter_add("a toy", run_script, 0, walk_script, NULL, &toy) == -EINVAL);
    REQUIRE(calltap_interpreter_add("toy", pages, 0, walk_script, NULL, &toy) == -EINVAL);
    REQUIRE(calltap_interpreter_add("toy", run_script, 0, walk_script, pages + getpagesize(),
                                    &toy) == 0);
    run_script();
    calltap_interpreter_remove(toy);
    run_script();
}
