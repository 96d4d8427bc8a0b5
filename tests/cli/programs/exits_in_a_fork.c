/* main() returns while another thread is between the handlers of a fork. */
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

int __register_atfork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void),
                      void *module);

static sem_t is_in_fork;

static void dawdle(void)
{
    sem_post(&is_in_fork);
    usleep(300000);
}

/* Before any library's, so that it runs after theirs. */
static void register_first(void)
{
    __register_atfork(dawdle, NULL, NULL, NULL);
}

__attribute__((section(".preinit_array"), used)) static void (*const first)(void) = register_first;

static void *fork_once(void *unused)
{
    if (fork() == 0)
        _exit(0);
    pause();
    return unused;
}

int main(void)
{
    pthread_t thread;

    sem_init(&is_in_fork, 0, 0);
    pthread_create(&thread, NULL, fork_once, NULL);
    sem_wait(&is_in_fork);
    return 42;
}
