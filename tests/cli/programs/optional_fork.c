/* Forks on another thread as soon as the calltap in argv[1] has taken this program's sites. */
#define CALLTAP_OPTIONAL

#include <calltap/calltap.h>

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

typedef int visitor(struct dl_phdr_info *, size_t, void *);

enum {
    PATIENCE_NS = 50000000,
    NS_PER_SECOND = 1000000000,
    HUNG_SECONDS = 10,
};

static sem_t may_fork;
static sem_t has_forked;
static visitor *callers_visitor;
static int child_status = -1;

static int visit_nothing(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)module, (void)size, (void)data;
    return 0;
}

static void *fork_when_told(void *unused)
{
    sem_wait(&may_fork);

    pid_t child = fork();

    if (child == 0) {
        alarm(HUNG_SECONDS);
        _exit(dl_iterate_phdr(visit_nothing, NULL));
    }
    sem_post(&has_forked);
    waitpid(child, &child_status, 0);
    return unused;
}

/* This runs under the loader's lock. A fork that is rightly held back cannot be waited for. */
static int visit_and_let_fork(struct dl_phdr_info *module, size_t size, void *data)
{
    static int has_told;
    int result = callers_visitor(module, size, data);
    struct timespec deadline;

    if (calltap_ticks() == 0 || has_told)
        return result;
    has_told = 1;
    sem_post(&may_fork);
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += PATIENCE_NS;
    deadline.tv_sec += deadline.tv_nsec / NS_PER_SECOND;
    deadline.tv_nsec %= NS_PER_SECOND;
    sem_timedwait(&has_forked, &deadline);
    return result;
}

int dl_iterate_phdr(visitor *callback, void *data)
{
    int (*real)(visitor *, void *) = dlsym(RTLD_NEXT, "dl_iterate_phdr");

    callers_visitor = callback;
    return real(visit_and_let_fork, data);
}

int main(int argc, char **argv)
{
    pthread_t thread;

    CALLTAP_FUNCTION();
    sem_init(&may_fork, 0, 0);
    sem_init(&has_forked, 0, 0);
    pthread_create(&thread, NULL, fork_when_told, NULL);
    if (argc != 2 || dlopen(argv[1], RTLD_NOW) == NULL || calltap_ticks() == 0)
        return 2;
    pthread_join(thread, NULL);
    return child_status != 0;
}
