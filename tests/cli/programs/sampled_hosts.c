/* Programs that a sampler could harm. Each checks for itself that it was not. */
#include "burn.h"
#include "scenario.h"

#include <dirent.h>
#include <dlfcn.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

BURNER(in_parent)
BURNER(in_child)

static void wait_for_success(pid_t child)
{
    int status;

    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

SCENARIO(forks)
{
    const size_t size = (size_t)2 << 30;
    calltap_profiler *profiler;

    /* Mapped to the zero page, which gives fork() the page tables and costs no memory. */
    REQUIRE(mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) !=
            MAP_FAILED);
    REQUIRE(*argument == '\0' || calltap_profiler_start(argument, &profiler) == 0);
    in_parent(100);

    pid_t child = fork();

    if (child == 0) {
        in_child(100);
        exit(0);
    }
    wait_for_success(child);

    /* NOLINTBEGIN(cert-env33-c) */
    REQUIRE(WEXITSTATUS(system("exit 3")) == 3);

    FILE *pipe = popen("echo x", "r");
    /* NOLINTEND(cert-env33-c) */

    REQUIRE(fgetc(pipe) == 'x' && pclose(pipe) == 0);
}

/* The signal is blocked behind the C library's back, so that one is pending at the exec. */
SCENARIO(execs)
{
    char next[24];
    sigset_t ours;

    sigemptyset(&ours);
    sigaddset(&ours, SIGURG);
    syscall(SYS_rt_sigprocmask, number_argument() % 2 ? SIG_BLOCK : SIG_UNBLOCK, &ours, NULL, 8);
    burn(0.5);
    snprintf(next, sizeof next, "%ld", number_argument() - 1);
    if (number_argument() > 0)
        REQUIRE(execl("/proc/self/exe", "again", "execs", next, NULL) == 0);
}

static atomic_bool is_done;

static void *burn_until_done(void *unused)
{
    while (!is_done)
        in_child(1);
    return unused;
}

static int count_entries(const char *path)
{
    DIR *folder = opendir(path);
    int count = 0;

    while (readdir(folder) != NULL)
        count++;
    closedir(folder);
    return count;
}

SCENARIO(toggles)
{
    pthread_t threads[] = {spawn(burn_until_done, NULL), spawn(burn_until_done, NULL)};
    int descriptors = count_entries("/proc/self/fd");
    calltap_profiler *profiler;

    for (long i = 0; i < number_argument(); i++) {
        REQUIRE(calltap_profiler_start("output=trace,sample=10000", &profiler) == 0);
        for (int j = 0; j < 3; j++) {
            burn(3);
            REQUIRE(calltap_profiler_pause(profiler) == 0 &&
                    calltap_profiler_resume(profiler) == 0);
        }
        burn(5);
        REQUIRE(calltap_profiler_stop(profiler) == 0);
    }
    is_done = true;
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    REQUIRE(count_entries("/proc/self/fd") == descriptors);
    REQUIRE(signal(SIGURG, SIG_DFL) == SIG_DFL);
}

static void *write_slowly(void *pipe_ends)
{
    for (int i = 0; i < 2000; i++) {
        burn(0.1);
        REQUIRE(write(((int *)pipe_ends)[1], "x", 1) == 1);
    }
    return NULL;
}

SCENARIO(blocks)
{
    int ends[2];
    char byte;

    REQUIRE(pipe(ends) == 0);
    spawn(write_slowly, ends);
    for (int i = 0; i < 2000; i++) {
        spin(50000);
        errno = EDOM;
        REQUIRE(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, -1) == 1);
        REQUIRE(read(ends[0], &byte, 1) == 1);
        REQUIRE(nanosleep(&(struct timespec){0, 1000}, NULL) == 0);
        REQUIRE(errno == EDOM);
    }
}

static volatile sig_atomic_t received[NSIG];
static char *volatile guarded;

static void count_signal(int number)
{
    received[number]++;
    if (number == SIGSEGV)
        mprotect(guarded, 1, PROT_WRITE); /* NOLINT(bugprone-signal-handler) */
}

SCENARIO(handlers)
{
    const struct itimerval often = {{0, 10000}, {0, 10000}};

    for (int number = 1; number < SIGSYS; number++)
        signal(number, SIG_DFL);
    REQUIRE(signal(SIGURG, count_signal) == SIG_DFL);
    signal(SIGPROF, count_signal);
    signal(SIGSEGV, count_signal);
    signal(SIGINT, count_signal);
    setitimer(ITIMER_PROF, &often, NULL);
    guarded = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *(volatile char *)guarded = 1;
    in_parent(300);
    raise(SIGINT);
    raise(SIGURG);
    REQUIRE(received[SIGSEGV] == 1 && received[SIGINT] == 1 && received[SIGURG] == 1);
    REQUIRE(received[SIGPROF] >= 15 && received[SIGPROF] <= 45);
}

static void *ask_for_answers(void *asked)
{
    for (int i = 1; i <= 5000; i++) {
        pthread_kill(*(pthread_t *)asked, SIGURG);
        while (received[SIGURG] < i)
            sched_yield();
    }
    is_done = true;
    return NULL;
}

/* As Go's runtime does. Each signal waits for the answer to the last. */
SCENARIO(needs_its_signals)
{
    pthread_t self = pthread_self();

    signal(SIGURG, count_signal);
    spawn(ask_for_answers, &self);
    while (!is_done) {
        in_parent(0.1);
        sched_yield();
    }
    in_parent(50);
    __sysv_signal(SIGWINCH, count_signal);
    in_child(50);
    REQUIRE(received[SIGURG] == 5000 && received[SIGWINCH] == 0);
}

static void *wait_for_any_signal(void *unused)
{
    sigset_t all;
    int number;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    is_done = true;
    in_child(150);
    REQUIRE(sigwait(&all, &number) == 0 && number == SIGTERM);
    return unused;
}

SCENARIO(waits_for_signals)
{
    pthread_t waiter = spawn(wait_for_any_signal, NULL);
    calltap_profiler *profiler;

    while (!is_done)
        ;
    REQUIRE(*argument == '\0' || calltap_profiler_start(argument, &profiler) == 0);
    in_parent(700);
    pthread_kill(waiter, SIGTERM); /* NOLINT(*-bad-signal-to-kill-thread,cert-pos44-c) */
    pthread_join(waiter, NULL);
}

static void *outlive_main(void *unused)
{
    in_child(50);
    puts("the last thread");
    return unused;
}

SCENARIO(main_exits)
{
    REQUIRE(calltap_plugin_load("sampler:output=trace", NULL) == 0);
    spawn(outlive_main, NULL);
    pthread_exit(NULL);
}

static void *run_module(const char *path)
{
    void *module = dlopen(path, RTLD_NOW);
    void (*work)(void) = (void (*)(void))dlsym(module, "work");

    work();
    dlclose(module);
    return (void *)work;
}

SCENARIO(swaps_modules)
{
    void *first = run_module("./first.so");

    REQUIRE(run_module("./other.so") == first);
    run_module("./first.so");
}
