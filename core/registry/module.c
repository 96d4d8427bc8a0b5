/* Connecting a module's gates to their sites when it loads, and parting them when it unloads. */
#include "core/registry/module.h"

#include "core/registry/error.h"
#include "core/registry/layer_notices.h"
#include "core/registry/lock.h"
#include "core/registry/memory.h"
#include "core/registry/provider.h"
#include "core/registry/qualified_name.h"
#include "core/registry/reclaim.h"
#include "core/registry/update.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <string.h>
#include <sys/param.h>

/* A description is as long as the headers of its module made it. */
#define HAS_MEMBER(description, member) \
    ((description)->size > offsetof(struct calltap_abi_site, member))

enum {
    LONGEST_QUALIFIED_NAME = 512,
};

static _Atomic uint64_t lost_sites;

int ct_module_add_site(struct calltap_abi_module *module,
                       const struct calltap_abi_site *description, calltap_site **out)
{
    calltap_site *site;
    int status = ct_directory_intern(description, &site);

    if (status < 0)
        return status;

    struct ct_gate *gate = ct_alloc(sizeof *gate);

    if (gate == NULL)
        return ct_fail_memory("a site");
    if (cds_list_empty(&site->gates))
        status = ct_update_loaded_site(site);
    if (status < 0) {
        ct_free(gate);
        return status;
    }
    gate->word = description->gate != NULL ? description->gate : &site->own_gate;
    gate->site = site;
    gate->is_wrappers = description->notes != NULL && description->gate != NULL;
    gate->next_in_module = module->gates;
    module->gates = gate;
    cds_list_add(&gate->in_site, &site->gates);
    ct_reclaim_publish(gate->word, site->array);
    atomic_store_explicit(&site->is_loaded, true, memory_order_release);
    if (HAS_MEMBER(description, address) && description->address != NULL)
        ct_store_relaxed(site->address, (const void *)description->address);
    *out = site;
    return 0;
}

/* Providers that describe the same function share the site's own word. */
static bool is_word_shared(const struct ct_gate *gate)
{
    return gate->site->has_own_gate && !cds_list_empty(&gate->site->gates);
}

static void remove_gate(struct ct_gate *gate)
{
    calltap_site *site = gate->site;

    cds_list_del(&gate->in_site);
    if (!is_word_shared(gate))
        ct_reclaim_publish(gate->word, NULL);
    ct_provider_tell(gate, site->array, NULL);
    ct_free(gate);
    if (cds_list_empty(&site->gates)) {
        ct_store_relaxed(site->is_loaded, false);
        ct_store_relaxed(site->address, NULL);
        ct_reclaim_retire(site->array);
        site->array = NULL;
    }
}

void ct_module_remove_sites(struct calltap_abi_module *module)
{
    while (module->gates != NULL) {
        struct ct_gate *gate = module->gates;

        module->gates = gate->next_in_module;
        remove_gate(gate);
    }
    ct_reclaim();
}

static void lose_site(void)
{
    if (ct_count(lost_sites) == 0)
        calltap_warn("some sites will not be traced: %s", calltap_last_error());
}

static void (*on_program)(void);

void ct_module_await_program(void (*hook)(void))
{
    on_program = hook;
}

void ct_module_tell_if_program(void *module)
{
    void (*hook)(void) = on_program;
    struct dl_find_object object;

    if (hook == NULL || _dl_find_object(module, &object) != 0 ||
        *object.dlfo_link_map->l_name != '\0')
        return;
    on_program = NULL;
    hook();
}

/* In a shared library, gold gives a missing weak variable the load address. */
static bool has_body(const struct calltap_abi_site *description)
{
    struct dl_find_object object;

    return description->body != NULL && _dl_find_object(description->gate, &object) == 0 &&
           (uintptr_t)description->body != object.dlfo_link_map->l_addr;
}

static int add_described_site(struct calltap_abi_module *module,
                              const struct calltap_abi_site *description)
{
    struct calltap_abi_site whole = {0};
    char name[LONGEST_QUALIFIED_NAME];
    calltap_site *site;

    memcpy(&whole, description, MIN(description->size, sizeof whole));
    if (whole.pretty_function != NULL &&
        ct_qualified_name(whole.pretty_function, name, sizeof name))
        whole.function = name;
    if (has_body(&whole)) {
        whole.file = whole.body->file;
        whole.line = whole.body->line;
    }
    return ct_module_add_site(module, &whole, &site);
}

void ct_module_add_sites(struct calltap_abi_module *module,
                         const struct calltap_abi_site *const *first,
                         const struct calltap_abi_site *const *end)
{
    for (; first < end; first++) {
        if (add_described_site(module, *first) < 0)
            lose_site();
    }
}

static void add_sites(struct calltap_abi_module *module,
                      const struct calltap_abi_site *const *first,
                      const struct calltap_abi_site *const *end)
{
    struct ct_guard guard;

    if (first == end)
        return;
    if (ct_guard_begin_unasked(&guard) < 0) {
        for (; first < end; first++)
            lose_site();
        return;
    }

    const struct ct_gate *earlier = module->gates;

    ct_module_add_sites(module, first, end);
    ct_layer_notices_add_wrapper(module->gates, earlier);
    ct_guard_end_without_jobs(&guard);
}

void calltap_abi_register(struct calltap_abi_module *module,
                          const struct calltap_abi_site *const *first,
                          const struct calltap_abi_site *const *end)
{
    add_sites(module, first, end);
    ct_module_tell_if_program(module);
}

/* The loader lists what dlopen() brings after the C library, and unloads nothing before that. */
static bool stays_loaded(void *address)
{
    struct dl_find_object c_library;
    struct dl_find_object object;

    if (_dl_find_object((void *)gnu_get_libc_version(), &c_library) != 0 ||
        _dl_find_object(address, &object) != 0)
        return false;
    for (struct link_map *link = c_library.dlfo_link_map; link != NULL; link = link->l_prev) {
        if (link == object.dlfo_link_map)
            return true;
    }
    return false;
}

/* At exit, a preloaded wrapper's destructors run before those of the libraries that call it. */
static bool outlives_destructors(struct calltap_abi_module *module)
{
    return ((const struct ct_gate *)module->gates)->is_wrappers && stays_loaded(module);
}

void calltap_abi_unregister(struct calltap_abi_module *module)
{
    struct ct_guard guard;

    if (module->gates == NULL || outlives_destructors(module) || ct_guard_begin_unasked(&guard) < 0)
        return;
    ct_module_remove_sites(module);
    ct_guard_end_without_jobs(&guard);
}

uint64_t ct_module_lost_sites(void)
{
    return ct_load_relaxed(lost_sites);
}
