/*
 * A host whose malloc() makes traced calls under its lock, and holds that lock across fork(). It
 * also uses liburcu itself.
 */
#include <calltap/calltap.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <urcu/rculfhash.h>
#include <urcu/urcu-bp.h>

enum {
    HEADER = 16
};

static pthread_mutex_t heap_lock = PTHREAD_MUTEX_INITIALIZER;
static _Alignas(HEADER) char heap[64 << 20];
static size_t heap_used;
static calltap_tracer *toggled;
static atomic_long traced;
static atomic_bool is_done;

static void lock_heap(void)
{
    pthread_mutex_lock(&heap_lock);
}

static void unlock_heap(void)
{
    pthread_mutex_unlock(&heap_lock);
}

static void *allocate(size_t size)
{
    char *block = NULL;

    lock_heap();
    {
        CALLTAP_SCOPE("allocate");
        if (heap_used + size + 2 * (size_t)HEADER < sizeof heap) {
            block = heap + heap_used + HEADER;
            memcpy(block - HEADER, &size, sizeof size);
            heap_used += (size + 2 * (size_t)HEADER - 1) / HEADER * HEADER;
        }
    }
    unlock_heap();
    return block;
}

void *malloc(size_t size)
{
    return allocate(size);
}

void *calloc(size_t count, size_t size)
{
    return allocate(count * size);
}

void *realloc(void *old, size_t size)
{
    char *block = allocate(size);
    size_t old_size = 0;

    if (old != NULL && block != NULL) {
        memcpy(&old_size, (char *)old - HEADER, sizeof old_size);
        memcpy(block, old, old_size < size ? old_size : size);
    }
    return block;
}

void free(void *block)
{
    (void)block;
}

static void toggle(void)
{
    if (calltap_tracer_enable(toggled) != 0 || calltap_tracer_disable(toggled) != 0)
        abort();
}

/* Under the heap's lock. */
static void control_from_callback(calltap_call *call, void *user)
{
    (void)user;
    calltap_call_thread_state(call);
    traced++;
    toggle();
}

static void do_nothing(calltap_call *call, void *user)
{
    (void)call, (void)user;
}

static void *allocate_in_rcu(void *unused)
{
    for (int i = 0; i < 2000; i++) {
        urcu_bp_read_lock();
        allocate(1);
        urcu_bp_read_unlock();
    }
    return unused;
}

static void *toggle_until_done(void *unused)
{
    while (!is_done) {
        toggle();
        urcu_bp_synchronize_rcu();
    }
    return unused;
}

int main(void)
{
    calltap_tracer *tracer;
    pthread_t threads[2];
    int failures = cds_lfht_new_flavor(1, 1, 0, 0, &urcu_bp_flavor, NULL) == NULL;

    pthread_atfork(lock_heap, unlock_heap, unlock_heap);
    pthread_atfork(urcu_bp_before_fork, urcu_bp_after_fork_parent, urcu_bp_after_fork_child);
    calltap_tracer_create("toggled", NULL, &toggled);
    calltap_tracer_subscribe(toggled, "*", do_nothing, do_nothing);
    calltap_tracer_create("controlling", NULL, &tracer);
    calltap_tracer_subscribe(tracer, "*", control_from_callback, NULL);
    calltap_tracer_set_thread_state(tracer, 1, NULL);
    calltap_tracer_enable(tracer);
    pthread_create(&threads[0], NULL, allocate_in_rcu, NULL);
    pthread_create(&threads[1], NULL, toggle_until_done, NULL);
    for (int i = 0, status; i < 20; i++) {
        if (fork() == 0)
            _exit(allocate(1) == NULL);
        failures += wait(&status) < 0 || status != 0;
    }
    pthread_join(threads[0], NULL);
    is_done = true;
    pthread_join(threads[1], NULL);
    printf("%d failures, %s\n", failures, traced >= 2000 ? "traced" : "not traced");
    return 0;
}
