/* Programs that die, fork, close descriptors and churn threads while they are recorded. */
#include "scenario.h"

#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/wait.h>

static sem_t is_blocked;

static void repeat(long count)
{
    for (long i = 0; i < count; i++) {
        CALLTAP_SCOPE("step");
    }
}

static void *work_then_block(void *unused)
{
    CALLTAP_SCOPE("worker");
    repeat(number_argument());
    CALLTAP_SCOPE("blocked");
    sem_post(&is_blocked);
    for (;;)
        pause();
    return unused;
}

static void die(const char *how)
{
    CALLTAP_SCOPE("dying");

    for (int i = 0; i < 3; i++) {
        spawn(work_then_block, NULL);
        sem_wait(&is_blocked);
    }
    if (strcmp(how, "exec") == 0)
        execle("/bin/true", "true", NULL, (char *[]){NULL});
    if (strcmp(how, "exit") == 0)
        _exit(0);
    if (strcmp(how, "abort") == 0)
        abort();
    raise(strcmp(how, "segv") == 0 ? SIGSEGV : SIGKILL);
}

SCENARIO(dies)
{
    die(getenv("DEATH") ?: "kill");
}

/* It says when it has begun, and runs until its input ends. */
SCENARIO(keeps_running)
{
    CALLTAP_FUNCTION();

    puts("running");
    fflush(stdout);
    fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK);
    for (char byte; read(STDIN_FILENO, &byte, 1) != 0; usleep(100))
        repeat(100);
}

SCENARIO(becomes_a_daemon)
{
    CALLTAP_FUNCTION();
    int done[2];

    repeat(5);
    REQUIRE(pipe(done) == 0);
    if (fork() == 0) {
        REQUIRE(daemon(0, 0) == 0);
        repeat(100000);
        return;
    }
    close(done[1]);
    REQUIRE(read(done[0], &done[1], 1) == 0);
}

SCENARIO(reuses_descriptors)
{
    closefrom(0);
    for (int fd = 0; fd < 8; fd++)
        REQUIRE(open("data", O_WRONLY | O_CREAT | O_APPEND, 0600) == fd);
    repeat(number_argument());
    for (int fd = 0; fd < 8; fd++)
        REQUIRE(write(fd, "x", 1) == 1);
    REQUIRE(open("data", O_RDONLY) == 8);
}

SCENARIO(repeats)
{
    CALLTAP_SCOPE("outer");
    CALLTAP_SCOPE("middle");

    for (long i = 1; i <= number_argument(); i++) {
        CALLTAP_SCOPE("step");
        CALLTAP_COUNTER("round", i);
    }
}

static void *work_briefly(void *unused)
{
    repeat(10);
    return unused;
}

SCENARIO(churns_threads)
{
    pthread_t threads[4];

    for (long made = 0; made < number_argument(); made += 4) {
        for (int i = 0; i < 4; i++)
            threads[i] = spawn(work_briefly, NULL);
        for (int i = 0; i < 4; i++)
            pthread_join(threads[i], NULL);
    }
}

static void descend(long depth)
{
    CALLTAP_FUNCTION();
    if (depth > 1)
        descend(depth - 1);
}

SCENARIO(nests)
{
    descend(number_argument());
}

SCENARIO(jumps)
{
    static jmp_buf target;
    CALLTAP_SCOPE("outer");

    if (setjmp(target) == 0) {
        CALLTAP_SCOPE("left");
        longjmp(target, 1);
    }
}

SCENARIO(has_odd_names)
{
    static const char *const names[] = {
        "quote\"back\\slash",
        "\033[31mred\nline",
        "=1+1",
        "a;b,<c>",
        "漢字",
        "bad\xff",
        "bad\xfe",
        "%s%n",
    };
    static char long_name[5000];
    const calltap_site *site;

    for (size_t i = 0; i < sizeof names / sizeof *names + 2; i++) {
        memset(long_name, 'n', sizeof long_name - 2);
        long_name[sizeof long_name - 2] = (char)('a' + i);
        REQUIRE(calltap_site_create(CALLTAP_KIND_MARK, "odd",
                                    i < sizeof names / sizeof *names ? names[i] : long_name,
                                    &site) == 0);
        calltap_emit(site, 0, 0);
    }
    CALLTAP_LOG("said %s", names[1]);
}
