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
#include "probe/protection.h"
#include "probe/threads.h"

#include <calltap/detail/lookup.h>

#include <gnu/libc-version.h>
#include <pthread.h>

enum {
    GUARDS = 4,
};

static const char *const names[GUARDS] = {"dlopen", "dlmopen", "dlsym", "dlvsym"};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static unsigned holders;

/* Those that can be taken out again. */
static struct calltap_private_patch patches[GUARDS];
static uint8_t originals[GUARDS][CALLTAP_PATCH_SIZE_];
static struct ct_module guarded; /* the C library, once its code is known to be writable */

static uintptr_t function_of(unsigned guard)
{
    struct calltap_object_ c_library = calltap_object_of_(calltap_map_of_(gnu_get_libc_version()));

    return (uintptr_t)calltap_find_function_(&c_library, names[guard], NULL);
}

static bool install_for_ever(void)
{
    static struct ct_probe probes[GUARDS];
    bool has_all = true;

    for (unsigned i = 0; i < GUARDS; i++) {
        if (ct_live_patch(function_of(i), names[i], &probes[i], &(struct ct_live_patch){0}) == 0)
            __atomic_store_n(probes[i].is_armed, true, __ATOMIC_RELEASE);
        else
            has_all = false;
    }
    return has_all;
}

static bool install_through(uint64_t session)
{
    struct ct_opened opened;
    static struct ct_probe probes[GUARDS];
    struct ct_module c_library;

    for (unsigned i = 0; i < GUARDS; i++) {
        if (patches[i].size == 0 && !ct_live_prepare(function_of(i), &probes[i], &patches[i]))
            return false;
        memcpy(originals[i], (const void *)patches[i].address, patches[i].size);
        __atomic_store_n(probes[i].is_armed, true, __ATOMIC_RELEASE);
    }
    if (!ct_module_holding(patches[0].address, &c_library) ||
        !ct_module_unprotect(&c_library, CT_PART_CODE, &opened))
        return false;
    ct_module_protect(&opened);
    guarded = c_library;
    return ct_threads_patch(session, patches, GUARDS) == NULL;
}

void ct_guards_hold(uint64_t session)
{
    pthread_mutex_lock(&mutex);
    if (holders++ == 0 && !(session == 0 ? install_for_ever() : install_through(session)))
        calltap_notice("a probed function that ends in a jump to dlopen() or dlsym() may make it "
                       "fail, since they could not be patched");
    pthread_mutex_unlock(&mutex);
}

/* Only one who holds them for ever can have the mutex now; in a child of fork(), for ever too. */
void ct_guards_release(void)
{
    struct ct_opened opened;

    if (pthread_mutex_trylock(&mutex) != 0)
        return;
    if (--holders == 0 && guarded.segments != NULL &&
        ct_module_unprotect(&guarded, CT_PART_CODE, &opened)) {
        for (unsigned i = 0; i < GUARDS; i++) {
            if (memcmp((const void *)patches[i].address, patches[i].bytes, patches[i].size) == 0)
                ct_rewrite_live(patches[i].address, originals[i], patches[i].size);
        }
        ct_module_protect(&opened);
    }
    pthread_mutex_unlock(&mutex);
}
