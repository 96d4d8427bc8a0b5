/*
 * The library's half of the handshake in <calltap/detail/handshake.h>.
 *
 * A module and the library may start at the same time on two threads, and then both may reach
 * take_in(). The module's state goes from waiting to joined by one compare-and-swap under the
 * registry lock, so its sites register once, with one copy of the library, and never after its
 * destructor.
 *
 * The library walks the modules under the loader's list lock, which keeps them mapped. It takes the
 * registry lock first, and so keeps fork() out of the walk: glibc does not free the list lock in a
 * child, whose next dlopen() would hang. A module calls join() only after its own walk has ended.
 *
 * Of two copies of the library, the loader binds all users to the first in the global scope. The
 * other then stays out of the way. Two that were each loaded with RTLD_LOCAL cannot be joined: each
 * has its own registry, and says so once it has a tracer.
 */
#include "core/registry/optional.h"

#include "core/registry/error.h"
#include "core/registry/layer_notices.h"
#include "core/registry/lock.h"
#include "core/registry/module.h"

#include <calltap/detail/handshake.h>
#include <calltap/detail/lookup.h>
#include <calltap/timetrace.h>

#include <stdatomic.h>

enum {
    ROOM_OF_A_MODULE = 64, /* as detail/optional.h makes it */
};

_Static_assert(sizeof(struct calltap_abi_optional) <= ROOM_OF_A_MODULE, "it needs a new version");

/* No exported function has these types, so the ABI baseline does not guard them. */
#define IS_AT_WORD(type, member, index)                                       \
    _Static_assert(offsetof(struct type, member) == (index) * sizeof(void *), \
                   "modules that are built already have this offset")

IS_AT_WORD(calltap_abi_batch, next, 0);
IS_AT_WORD(calltap_abi_batch, first, 1);
IS_AT_WORD(calltap_abi_batch, end, 2);
IS_AT_WORD(calltap_abi_batch, flags, 3);
IS_AT_WORD(calltap_abi_optional, state, 0);
IS_AT_WORD(calltap_abi_optional, library, 1);
IS_AT_WORD(calltap_abi_optional, batches, 2);
IS_AT_WORD(calltap_abi_optional, module, 3);
IS_AT_WORD(calltap_abi_library, size, 0);
IS_AT_WORD(calltap_abi_library, meet, 1);
IS_AT_WORD(calltap_abi_library, join, 2);
IS_AT_WORD(calltap_abi_library, part, 3);
IS_AT_WORD(calltap_abi_library, enter, 4);
IS_AT_WORD(calltap_abi_library, leave, 5);
IS_AT_WORD(calltap_abi_library, unwind, 6);
IS_AT_WORD(calltap_abi_library, emit, 7);
IS_AT_WORD(calltap_abi_library, ticks, 8);
IS_AT_WORD(calltap_abi_library, ticks_to_ns, 9);
_Static_assert(sizeof(struct calltap_segment_) == sizeof(Elf64_Phdr), "segments are of ELF64");

/* For a core that is linked without the built-in tracers. */
#pragma weak calltap_ticks
#pragma weak calltap_ticks_to_ns

CALLTAP_NOTED_VARIABLE_("ct_started_library", "8", "library", "1");
extern const struct calltap_abi_library *ct_started_library __attribute__((visibility("hidden")));

static const struct calltap_abi_library library;

static _Atomic(const void *) other_copy; /* an address in it */
static atomic_bool has_had_tracer;
static atomic_bool has_explained;

static const char *path_of(const void *address)
{
    const struct link_map *map = calltap_map_of_(address);

    return map != NULL && *map->l_name != '\0' ? map->l_name : "the program";
}

static void explain_other_copy(void)
{
    if (other_copy == NULL || !has_had_tracer || atomic_exchange(&has_explained, true))
        return;
    ct_notice("this process has a second copy of calltap, whose sites are not seen here; preload "
              "one copy to share them. The other is %.130s",
              path_of(other_copy));
}

void ct_optional_explain_copies(void)
{
    has_had_tracer = true;
    explain_other_copy();
}

static void meet(const struct calltap_abi_library *other)
{
    other_copy = other;
    explain_other_copy();
}

static void refuse_newer(const void *module, uint32_t version)
{
    ct_notice("the sites of %.130s are not traced: they need a newer calltap (handshake %u; this "
              "one has %d)",
              path_of(module), version, CALLTAP_HANDSHAKE_VERSION_);
}

static void add_sites(struct calltap_abi_optional *optional)
{
    __atomic_store_n(&optional->library, &library, __ATOMIC_RELEASE);
    for (const struct calltap_abi_batch *batch = optional->batches; batch != NULL;
         batch = batch->next) {
        const struct ct_gate *earlier = optional->module.gates;

        ct_module_add_sites(&optional->module, batch->first, batch->end);
        if (batch->flags & CALLTAP_BATCH_IS_LAYER_)
            ct_layer_notices_add_layer(optional->module.gates, earlier);
    }
}

/* Return whether its sites were added just now. Needs the registry lock. */
static bool take_in(void *module, uint32_t version)
{
    struct calltap_abi_optional *optional = module;
    const void *waiting = optional;

    if (version > CALLTAP_HANDSHAKE_VERSION_) {
        refuse_newer(module, version);
        return false;
    }

    /* (L) pairs with (I) in calltap_load_module_(). */
    if (!__atomic_compare_exchange_n(&optional->state, &waiting, &library, false, __ATOMIC_SEQ_CST,
                                     __ATOMIC_SEQ_CST))
        return false;
    add_sites(optional);
    return true;
}

static void join(void *module, uint32_t version)
{
    struct ct_guard guard;

    if (ct_guard_begin_unasked(&guard) < 0)
        return;

    bool is_ours = take_in(module, version);

    ct_guard_end_without_jobs(&guard);
    if (is_ours)
        ct_module_tell_if_program(module);
}

/* The lock is taken first, to wait for a join() that is under way. */
static void part(struct calltap_abi_module *module)
{
    struct ct_guard guard;

    if (ct_guard_begin_unasked(&guard) < 0)
        return;
    ct_module_remove_sites(module);
    ct_guard_end_without_jobs(&guard);
}

static const struct calltap_abi_library library = {
    .size = sizeof library,
    .meet = meet,
    .join = join,
    .part = part,
    .enter = calltap_abi_enter,
    .leave = calltap_abi_leave,
    .unwind = calltap_abi_unwind,
    .emit = calltap_abi_emit,
    .ticks = calltap_ticks,
    .ticks_to_ns = calltap_ticks_to_ns,
};

static int search_notes(const char *owner, int (*visit)(void *, uint32_t, void *))
{
    struct calltap_note_search_ search = {owner, __builtin_strlen(owner) + 1, visit, NULL};

    return calltap_each_loaded_(calltap_search_notes_, &search);
}

static int visit_module(void *module, uint32_t version, void *unused)
{
    (void)unused;
    take_in(module, version);
    return 0;
}

static int visit_copy(void *variable, uint32_t type, void *unused)
{
    const struct calltap_abi_library *other =
        __atomic_load_n((const struct calltap_abi_library **)variable, __ATOMIC_ACQUIRE);

    (void)type;
    (void)unused;
    if (other != NULL && other != &library) {
        other->meet(&library);
        meet(other);
    }
    return 0;
}

/* No program takes the address of this function, which would make the answer its own stub. */
static const void *find_copy_in_front(void)
{
    struct calltap_dlerror_ saved = calltap_save_dlerror_();
    const void *symbol = dlsym(RTLD_DEFAULT, "calltap_abi_set_table");

    calltap_restore_dlerror_(saved);
    return symbol != NULL && calltap_map_of_(symbol) != calltap_map_of_(&library) ? symbol : NULL;
}

bool ct_optional_start(void)
{
    struct ct_guard guard;

    other_copy = find_copy_in_front();
    if (other_copy != NULL)
        return false;
    if (ct_guard_begin_unasked(&guard) < 0)
        return true;

    /* (K) pairs with (J) in calltap_take_library_(). */
    __atomic_store_n(&ct_started_library, &library, __ATOMIC_SEQ_CST);
    search_notes(CALLTAP_LIBRARY_OWNER_, visit_copy);
    search_notes(CALLTAP_MODULE_OWNER_, visit_module);
    ct_guard_end_without_jobs(&guard);
    return true;
}

static int is_in_program(void *module, uint32_t version, void *unused)
{
    const struct link_map *map = calltap_map_of_(module);

    (void)unused;
    return version <= CALLTAP_HANDSHAKE_VERSION_ && map != NULL && *map->l_name == '\0';
}

bool ct_optional_is_in_program(void)
{
    return search_notes(CALLTAP_MODULE_OWNER_, is_in_program);
}
