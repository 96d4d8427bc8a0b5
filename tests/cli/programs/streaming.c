/* Programs whose streams are long enough for several pieces of 1 MB. */
#include "scenario.h"

#include <glob.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum {
    CALLS = 300000,
    THREADS = 4,
    FORKS = 100,
};

static sem_t asleep;
static sem_t woken;

static void *work(void *unused)
{
    CALLTAP_SCOPE("whole");
    for (int i = 0; i < CALLS; i++) {
        CALLTAP_SCOPE("step");
    }
    return unused;
}

static void *sleep_through(void *unused)
{
    CALLTAP_SCOPE("sleep");
    sem_post(&asleep);
    sem_wait(&woken);
    return unused;
}

static pthread_t spawn_sleeper(void)
{
    pthread_t sleeper = spawn(sleep_through, NULL);

    sem_wait(&asleep);
    return sleeper;
}

static unsigned count_mappings(const char *part)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    unsigned count = 0;

    for (char line[4096]; fgets(line, sizeof line, maps) != NULL;)
        count += strstr(line, part) != NULL;
    fclose(maps);
    return count;
}

SCENARIO(alone)
{
    work(NULL);
}

SCENARIO(in_threads)
{
    pthread_t threads[THREADS];

    for (int i = 0; i < THREADS; i++)
        threads[i] = spawn(work, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

SCENARIO(beside_a_sleeper)
{
    pthread_t sleeper = spawn_sleeper();

    work(NULL);
    usleep(1100000);
    work(NULL);

    unsigned mappings = count_mappings("");

    for (int i = 0; i < 10; i++)
        work(NULL);
    REQUIRE(count_mappings("(deleted)") == 0);
    REQUIRE(count_mappings("") < mappings + 16);
    sem_post(&woken);
    pthread_join(sleeper, NULL);
}

SCENARIO(until_killed)
{
    CALLTAP_SCOPE("outer");
    spawn_sleeper();
    work(NULL);
    raise(SIGKILL);
}

static void *work_for_ever(void *unused)
{
    for (;;)
        work(unused);
    return NULL;
}

SCENARIO(forking)
{
    spawn(work_for_ever, NULL);
    for (int i = 0, status; i < FORKS; i++) {
        if (fork() == 0) {
            CALLTAP_MARK("child");
            exit(0);
        }
        REQUIRE(wait(&status) > 0 && status == 0);
    }
}

SCENARIO(truncating)
{
    glob_t found;

    spawn_sleeper();
    work(NULL);
    REQUIRE(glob("trace/*.calltap", 0, NULL, &found) == 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        REQUIRE(truncate(found.gl_pathv[i], 0) == 0);
    sem_post(&woken);
    work(NULL);
    for (size_t i = 0; i < found.gl_pathc; i++)
        unlink(found.gl_pathv[i]);
}

SCENARIO(with_a_pending_cancellation)
{
    pthread_cancel(pthread_self());
    work(NULL);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
}

SCENARIO(without_descriptors)
{
    REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}) == 0);
    work(NULL);
}
