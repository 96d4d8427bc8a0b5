/*
 * Keeping thunks out of sight of the loader's functions, which act for whoever called them.
 *
 * dlopen() searches its caller's run path, and dlsym() starts after its caller's module. A probed
 * function that ends in a jump to one of them would hand it a thunk as the return address, and no
 * plan can foresee a jump through a pointer. So each gets a probe with no site, at which the call
 * is ended and its true return address put back.
 */
#include "probe/guards.h"

#include "probe/live.h"

#include <calltap/detail/lookup.h>

#include <gnu/libc-version.h>
#include <pthread.h>

static struct guard {
    const char *name;
    struct ct_probe probe;
    struct ct_live_patch patch;
} guards[] = {{.name = "dlopen"}, {.name = "dlmopen"}, {.name = "dlsym"}, {.name = "dlvsym"}};

#define for_each_guard(guard) \
    for (struct guard *guard = guards; guard < guards + sizeof guards / sizeof *guards; guard++)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static unsigned holders;

static void install(struct guard *guard)
{
    struct calltap_object_ c_library = calltap_object_of_(calltap_map_of_(gnu_get_libc_version()));
    uintptr_t function = (uintptr_t)calltap_find_function_(&c_library, guard->name, NULL);

    if (guard->patch.data != NULL)
        ct_live_switch(&guard->patch, true);
    else if (ct_live_patch(function, guard->name, &guard->probe, &guard->patch) == 0)
        __atomic_store_n(guard->probe.is_armed, true, __ATOMIC_RELEASE);
    else
        calltap_notice("a probed function that ends in a jump to dlopen() or dlsym() may make it "
                       "fail, since they could not be patched");
}

void ct_guards_hold(void)
{
    pthread_mutex_lock(&mutex);
    if (holders++ == 0) {
        for_each_guard(guard)
            install(guard);
    }
    pthread_mutex_unlock(&mutex);
}

/* Only one who holds them for ever can have the mutex now; in a child of fork(), for ever too. */
void ct_guards_release(void)
{
    if (pthread_mutex_trylock(&mutex) != 0)
        return;
    holders--;
    for_each_guard(guard) {
        if (holders == 0 && guard->patch.data != NULL)
            ct_live_switch(&guard->patch, false);
    }
    pthread_mutex_unlock(&mutex);
}
