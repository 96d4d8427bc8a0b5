/* Programs to control. Each ticks until it is killed, and writes its pid to "pid" when ready. */
#include "scenario.h"

#include <fcntl.h>
#include <signal.h>

static void announce(void)
{
    FILE *file = fopen("pid.new", "w");

    fprintf(file, "%d\n", getpid());
    fclose(file);
    rename("pid.new", "pid");
}

/* A call of "blocked" lasts for as long as the file "block" exists. */
static void tick(void)
{
    char *block = realpath(".", NULL);

    REQUIRE(asprintf(&block, "%s/block", block) > 0);
    announce();
    REQUIRE(chdir("/") == 0);
    alarm(100);
    for (;;) {
        CALLTAP_SCOPE("tick");
        usleep(1000);
        if (access(block, F_OK) == 0) {
            CALLTAP_SCOPE("blocked");
            while (access(block, F_OK) == 0)
                usleep(1000);
        }
    }
}

SCENARIO(ticks)
{
    tick();
}

SCENARIO(opts_in)
{
    REQUIRE(calltap_control_start() == 0 && calltap_control_start() == 0);
    tick();
}

SCENARIO(becomes_a_daemon)
{
    REQUIRE(daemon(1, 0) == 0);
    closefrom(0);
    for (int fd = 0; fd < 16; fd++)
        REQUIRE(open("data", O_RDWR | O_CREAT | O_APPEND, 0600) == fd);
    tick();
}

SCENARIO(forks_when_told)
{
    announce();
    alarm(100);
    while (access("fork", F_OK) != 0)
        usleep(1000);
    if (fork() == 0)
        tick();
    pause();
}

static void *finish_later(void *unused)
{
    usleep(100000);
    printf("flushed at exit");
    return unused;
}

SCENARIO(leaves_main_early)
{
    spawn(finish_later, NULL);
    pthread_exit(NULL);
}

/* Any thread that did not block the signal would die of it. */
SCENARIO(waits_for_a_signal)
{
    sigset_t signals;
    int number;

    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    kill(getpid(), SIGUSR1);
    REQUIRE(sigwait(&signals, &number) == 0);
}
