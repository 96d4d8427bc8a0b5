/*
 * Following the loader, so that each module is patched before any of its code has run.
 *
 * This takes the place that debuggers use: the loader calls an empty function, r_brk, whenever its
 * list has changed, and before it runs constructors. Wrapping dlopen() instead would change whose
 * run path is searched, and would miss what the C library loads by itself.
 *
 * The loader holds its lock during that call, so that lock serves for all that is kept about
 * modules: one of our own would be taken in both orders.
 */
#include "probe/loader.h"

#include "base/pages.h"
#include "probe/call.h"
#include "probe/protection.h"
#include "probe/stub_area.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>

struct ct_loaded *ct_loaded;
size_t ct_loaded_count;
bool ct_loaded_are_changing;
static size_t capacity;

static struct ct_loader_watcher *watchers;

#define for_each_watcher(watcher)                                             \
    for (const struct ct_loader_watcher *watcher = watchers; watcher != NULL; \
         watcher = watcher->next)

static void add(const struct dl_phdr_info *info)
{
    if (ct_loaded_count == capacity) {
        size_t more = 2 * capacity + 1;
        void *grown =
            ct_pages_grow(ct_loaded, capacity * sizeof *ct_loaded, more * sizeof *ct_loaded);

        if (grown == NULL)
            return;
        ct_loaded = grown;
        capacity = more;
    }
    ct_loaded[ct_loaded_count++] =
        (struct ct_loaded){.module = ct_module_of(info), .is_new = true, .is_seen = true};
}

/* *@data is where the search starts, since both lists have the same order. */
static int survey(struct dl_phdr_info *info, size_t size, void *data)
{
    size_t *first = data;

    (void)size;
    for (size_t i = *first; i < ct_loaded_count; i++) {
        if (ct_loaded[i].module.bias == info->dlpi_addr &&
            ct_loaded[i].module.segments == info->dlpi_phdr) {
            ct_loaded[i].is_seen = true;
            *first = i + 1;
            return 0;
        }
    }
    add(info);
    return 0;
}

/* The watchers come after the walk, during which other threads cannot unwind. */
static void catch_up(bool is_fresh)
{
    size_t kept = 0;

    __atomic_store_n(&ct_loaded_are_changing, true, __ATOMIC_SEQ_CST);
    dl_iterate_phdr(survey, &(size_t){0});
    ct_for_each_loaded(loaded) {
        loaded->is_fresh = loaded->is_new && is_fresh;
        if (loaded->is_seen) {
            ct_loaded[kept++] = *loaded;
            continue;
        }
        for_each_watcher(watcher)
            watcher->on_gone(loaded);
    }
    ct_loaded_count = kept;
    for_each_watcher(watcher)
        watcher->on_change();
    ct_for_each_loaded(loaded)
        loaded->is_seen = loaded->is_new = loaded->is_fresh = false;
    __atomic_store_n(&ct_loaded_are_changing, false, __ATOMIC_SEQ_CST);
}

void ct_loader_catch_up(void)
{
    catch_up(false);
}

/* The loader's own, of which a program that names it has only a copy. */
static const struct r_debug *debug_state;

static void on_loader_event(void)
{
    int saved_errno = errno;
    int cancel_state;

    ct_probe_calls_pause();
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    if (debug_state->r_state == RT_CONSISTENT)
        catch_up(true);
    pthread_setcancelstate(cancel_state, NULL);
    ct_probe_calls_resume();
    errno = saved_errno;
}

/* Return where a jump fits into the empty function at @address, or 0. */
static uintptr_t find_room(uintptr_t address)
{
    struct calltap_private_instruction first;
    unsigned length;

    if (calltap_private_decode((const uint8_t *)address, CT_MAX_DISPLACED, address, &first) &&
        first.is_landing_mark)
        address += first.length;
    if (!calltap_private_decode((const uint8_t *)address, CT_MAX_DISPLACED, address, &first) ||
        first.flow != CALLTAP_PRIVATE_STOPS ||
        calltap_private_displace((const uint8_t *)address, CT_MAX_DISPLACED,
                                 CALLTAP_PRIVATE_LONG_JUMP, &length) != NULL)
        return 0;
    return address;
}

static struct {
    struct ct_module loader;
    uintptr_t stub;
    uintptr_t address; /* 0 while it is out */
    uint8_t original[CALLTAP_PRIVATE_LONG_JUMP];
} hook;

static bool make_hook(uintptr_t address)
{
    struct ct_stub_area area;

    if (!ct_module_holding(address, &hook.loader) || !ct_stub_area_map(&area, &hook.loader, 1))
        return false;
    *area.entry = (uintptr_t)on_loader_event;
    ct_put_jump_through(&area.code, area.entry);
    if (ct_stub_area_seal(&area) < 0)
        ct_stub_area_unmap(&area);
    else
        hook.stub = area.code.address;
    return hook.stub != 0;
}

static bool hook_loader(void)
{
    struct ct_opened opened;

    debug_state = &_r_debug;
    for (const Elf64_Dyn *entry = _r_debug.r_map->l_ld; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_DEBUG && entry->d_un.d_ptr != 0)
            debug_state = (const struct r_debug *)entry->d_un.d_ptr;
    }

    uintptr_t address = find_room(debug_state->r_brk);

    if (address == 0 || (hook.stub == 0 && !make_hook(address)) ||
        !ct_module_unprotect(&hook.loader, CT_PART_CODE, &opened))
        return false;
    memcpy(hook.original, (const void *)address, sizeof hook.original);
    if (ct_patch_write(&(struct ct_patch){0}, address, hook.stub))
        hook.address = address;
    ct_module_protect(&opened);
    return hook.address != 0;
}

/* The oldest comes first, so that a launch has patched a module before a command does. */
void ct_loader_watch(struct ct_loader_watcher *watcher, bool has_program_started)
{
    struct ct_loader_watcher **link = &watchers;

    while (*link != NULL)
        link = &(*link)->next;
    watcher->next = NULL;
    *link = watcher;
    catch_up(!has_program_started);
    if (hook.address == 0 && !hook_loader())
        calltap_notice("libraries that are loaded later are not probed: a debugger watches the "
                       "loader, or its code cannot be changed");
}

void ct_loader_unwatch(struct ct_loader_watcher *watcher)
{
    struct ct_opened opened;
    struct ct_loader_watcher **link = &watchers;

    while (*link != watcher)
        link = &(*link)->next;
    *link = watcher->next;
    if (watchers != NULL)
        return;
    ct_loaded_count = 0;
    if (hook.address == 0 || !ct_module_unprotect(&hook.loader, CT_PART_CODE, &opened))
        return;
    memcpy((void *)hook.address, hook.original, sizeof hook.original);
    ct_module_protect(&opened);
    hook.address = 0;
}

/*
 * No interface takes the loader's lock, but dlsym() holds it while it asks an indirect function
 * where it leads. Requests come one at a time, so one job will do.
 */
static struct {
    void (*function)(void *data);
    void *data;
} locked_job;

static void (*run_locked_job(void))(void)
{
    locked_job.function(locked_job.data);
    return ct_loader_catch_up;
}

__attribute__((visibility("default"), ifunc("run_locked_job"))) void calltap_private_locked(void);

/* By our own handle, since a dlsym() that the program interposes searches in its scope. */
bool ct_loader_lock_for(void (*function)(void *data), void *data)
{
    struct dl_find_object own;

    locked_job.function = function;
    locked_job.data = data;
    if (_dl_find_object((void *)run_locked_job, &own) == 0 &&
        dlsym(own.dlfo_link_map, "calltap_private_locked") != NULL)
        return true;
    dlerror();
    return false;
}
