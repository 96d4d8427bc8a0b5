/* A host that is not linked with calltap: it loads it late, closes it, and lets a thread exit. */
#include <calltap/tracer.h>

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define FIND(name) ((__typeof__(name) *)dlsym(module, #name))

static void *module;
static pthread_barrier_t barrier;
static int calls;
static int releases;

static void count(calltap_call *call, void *state_of)
{
    ((void *(*)(calltap_call *))state_of)(call);
    calls++;
}

static void count_release(void *state, void *user)
{
    (void)state, (void)user;
    releases++;
}

static void *outlive_module(void *unused)
{
    pthread_barrier_wait(&barrier);
    ((void (*)(void *))dlsym(module, "module_run"))(NULL);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return unused;
}

/* The argument is how many thread keys to use up first. */
int main(int argc, char **argv)
{
    calltap_tracer *tracer;
    pthread_key_t key;
    pthread_t thread;

    for (long i = argc > 1 ? strtol(argv[1], NULL, 10) : 0; i > 0; i--)
        pthread_key_create(&key, NULL);
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&thread, NULL, outlive_module, NULL);
    module = dlopen(MODULE_DIR "/first.so", RTLD_NOW);
    if (module == NULL)
        return puts(dlerror());

    __typeof__(calltap_tracer_destroy) *destroy = FIND(calltap_tracer_destroy);

    FIND(calltap_tracer_create)("late", dlsym(module, "calltap_call_thread_state"), &tracer);
    FIND(calltap_tracer_subscribe)(tracer, "*", count, NULL);
    FIND(calltap_tracer_set_thread_state)(tracer, 1, count_release);
    FIND(calltap_tracer_enable)(tracer);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    FIND(calltap_tracer_disable)(tracer);
    dlclose(module);
    pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);
    destroy(tracer);
    printf("%d call, %d release\n", calls, releases);
    return 0;
}
