/* The probes that a program adds to itself. */
#include <calltap/probe.h>

#include "base/at_fork.h"
#include "base/pages.h"
#include "probe/call.h"
#include "probe/guards.h"
#include "probe/live.h"
#include "probe/setup.h"
#include "probe/special.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>

/* A function with one prototype. Never freed, since open calls point at it; so it is used again. */
struct added {
    struct added *next;
    const void *function;
    calltap_provider *provider; /* NULL once it is removed */
    struct ct_live_patch patch;
    struct ct_probe probe;
    struct ct_move moves[(CT_MAX_PROBED_ARGS + 1) * CT_MAX_PIECES];
    char prototype[];
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct added *all_added;

static void lock(void)
{
    pthread_mutex_lock(&mutex);
}

static void unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

/* The registry's own handlers come first, so that a fork takes this lock before that one. */
static void init(void)
{
    calltap_collect();
    ct_at_fork(lock, unlock, unlock);
    ct_probe_set_up();
    ct_guards_hold(0);
}

struct guard {
    int saved_errno;
    int cancel_state;
};

static struct guard begin(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct guard guard = {errno, 0};

    ct_probe_calls_pause();
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guard.cancel_state);
    pthread_once(&once, init);
    lock();
    return guard;
}

static int end(struct guard guard, int status)
{
    unlock();
    pthread_setcancelstate(guard.cancel_state, NULL);
    ct_probe_calls_resume();
    errno = guard.saved_errno;
    return status;
}

static struct added *find_active(const void *function)
{
    struct added *added = all_added;

    while (added != NULL && (added->function != function || added->provider == NULL))
        added = added->next;
    return added;
}

/* Its module may have been unloaded since, and another loaded there. */
static bool is_still_patched(const struct added *added)
{
    struct ct_module module;

    return ct_module_holding(added->patch.address, &module) &&
           memcmp((const void *)added->patch.address, added->patch.jump,
                  sizeof added->patch.jump) == 0;
}

static int find_or_patch(const void *function, const char *name, const char *prototype,
                         struct added **out)
{
    const struct added *sibling = NULL;

    for (struct added *added = all_added; added != NULL; added = added->next) {
        if (added->function != function || !is_still_patched(added))
            continue;
        *out = added;
        if (strcmp(added->prototype, prototype) == 0)
            return 0;
        sibling = added;
    }

    size_t size = sizeof(struct added) + strlen(prototype) + 1;
    struct added *added = ct_pages_map(size);
    int status = 0;

    if (added == NULL)
        return calltap_fail(-ENOMEM, "out of memory for a probe");
    if (sibling != NULL)
        *added = (struct added){.patch = sibling->patch, .probe = sibling->probe};
    else
        status = ct_live_patch((uintptr_t)function, name, &added->probe, &added->patch);
    if (status < 0) {
        ct_pages_unmap(added, size);
        return status;
    }
    added->next = all_added;
    added->function = function;
    added->probe.moves = added->moves;
    added->probe.vectors = CT_VECTORS_ANY;
    stpcpy(added->prototype, prototype);
    *out = all_added = added;
    return 0;
}

static int describe(const char *prototype, char storage[CT_PROTOTYPE_STORAGE],
                    struct ct_signature *signature, struct ct_probe_description *description)
{
    Dl_info symbol = {0};
    int status = 0;

    description->name = prototype;
    if (strchr(prototype, '(') == NULL)
        ct_signature_of_registers(signature);
    else
        status = ct_signature_parse(prototype, storage, &description->name, signature);
    if (status < 0)
        return status;
    if (*description->name == '\0' || ct_probe_count_moves(signature) < 0)
        return calltap_fail(-EINVAL, "the prototype '%s' lacks a name, or its values are too large",
                            prototype);
    dladdr((const void *)description->address, &symbol);
    if (ct_speciality_of(description->name) != CT_ORDINARY ||
        ((uintptr_t)symbol.dli_saddr == description->address &&
         ct_speciality_of(symbol.dli_sname ?: "") != CT_ORDINARY))
        return calltap_fail(-ENOTSUP,
                            "cannot probe %s: it does not return once to its caller, asks who that "
                            "is, or is calltap's",
                            description->name);
    return 0;
}

static int add(const char *prototype, const struct ct_probe_description *description,
               const calltap_site **out)
{
    const void *function = (const void *)description->address;
    struct added *added = find_active(function);

    /* Its module was unloaded, and this is another function. */
    if (added != NULL && !is_still_patched(added) && calltap_provider_destroy(added->provider) == 0)
        added->provider = NULL;
    if (find_active(function) != NULL)
        return calltap_fail(-EEXIST, "%s has a probe already", description->name);

    int status = find_or_patch(function, description->name, prototype, &added);

    if (added == NULL || status < 0)
        return status;
    status = ct_probe_create_provider(NULL, &added->provider);
    if (status < 0)
        return status;
    __atomic_store_n(&added->patch.data->probe, &added->probe, __ATOMIC_RELEASE);
    status = ct_probe_define(&added->probe, added->provider, description);
    if (status == 0 && out != NULL)
        *out = added->probe.site;
    if (status < 0) {
        calltap_provider_destroy(added->provider);
        added->provider = NULL;
    }
    return status;
}

int calltap_probe_add(const void *function, const char *domain, const char *prototype,
                      const calltap_site **out)
{
    char storage[CT_PROTOTYPE_STORAGE];
    struct ct_signature signature;
    struct ct_probe_description description = {
        .domain = domain, .address = (uintptr_t)function, .signature = &signature};

    if (function == NULL || domain == NULL || *domain == '\0' || prototype == NULL)
        return calltap_fail(-EINVAL, "a probe needs a function, a domain and a prototype");

    /* Before the lock, which a constructor may want while it holds the loader's. */
    int status = describe(prototype, storage, &signature, &description);

    if (status < 0)
        return status;

    struct guard guard = begin();

    return end(guard, add(prototype, &description, out));
}

int calltap_probe_remove(const void *function)
{
    struct guard guard = begin();
    struct added *added = find_active(function);

    if (added == NULL)
        return end(guard, calltap_fail(-ENOENT, "the function at %p has no probe", function));

    int status = calltap_provider_destroy(added->provider);

    if (status == 0)
        added->provider = NULL;
    return end(guard, status);
}
