/*
 * Wrappers that were not preloaded.
 *
 * The loader would have bound the modules' calls to such a wrapper, which would have passed them on
 * to the next definition. Here the GOT entries are led to it, and it is told the first definition.
 *
 * A wrapper has one real function for each symbol, but a module with a scope of its own may mean
 * another. So an entry is left alone unless it is bound to that very function, or could be bound to
 * no other.
 */
#include "probe/wrappers.h"

#include "probe/links.h"
#include "probe/loader.h"

#include <calltap/detail/lookup.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>

#define C_LIBRARY "libc.so.6"

enum {
    NOTICE_SIZE = 256,
};

/* A module in which the loader may find a symbol. */
struct candidate {
    const struct ct_loaded *loaded;
    struct link_map map;
    struct calltap_object_ object;
    bool is_global; /* for certain, since it comes no later than the C library */
};

struct routing {
    const struct ct_wrapper *wrappers;
    struct candidate *candidates;
    size_t candidate_count;
    const struct ct_loaded *caller;
    const char *first_missed;
};

struct definition {
    const struct candidate *owner;
    uintptr_t address; /* 0 if there is none, or it cannot be known yet */
    bool is_certain;   /* for a caller in any scope */
};

static bool is_c_library(const char *path)
{
    return strcmp(basename(path), C_LIBRARY) == 0;
}

int ct_wrapper_open(struct ct_wrapper *wrapper, void *library, bool traces_nested)
{
    struct link_map *map = NULL;

    dlinfo(library, RTLD_DI_LINKMAP, &map);
    for (const struct link_map *later = map; later != NULL; later = later->l_next) {
        if (is_c_library(later->l_name))
            return -EALREADY;
    }
    *wrapper = (struct ct_wrapper){.map = map, .entry = dlsym(library, "calltap_wrapper_entry")};
    if (wrapper->entry == NULL) {
        dlerror();
        return calltap_fail(-ENOEXEC,
                            "%s can only be preloaded; make it again with this 'calltap wrap'",
                            map != NULL ? map->l_name : "the wrapper");
    }
    wrapper->traces_nested = traces_nested || wrapper->entry->traces_nested;
    return 0;
}

/* Layers that were preloaded are in every scope. The others are in none. */
static void gather_candidates(struct routing *routing)
{
    bool is_global = true;

    ct_for_each_loaded(loaded) {
        struct candidate *candidate = &routing->candidates[routing->candidate_count];

        if (loaded->module.start == getauxval(AT_SYSINFO_EHDR) ||
            (!is_global && ct_module_is_exempt(&loaded->module)))
            continue;
        *candidate = (struct candidate){
            .loaded = loaded, .map = ct_module_map(&loaded->module), .is_global = is_global};
        candidate->object = calltap_object_of_(&candidate->map);
        routing->candidate_count++;
        is_global &= !is_c_library(loaded->module.name);
    }
}

static struct definition find_definition(const struct routing *routing, const char *name,
                                         const char *version)
{
    struct definition first = {.is_certain = true};

    for (size_t i = 0; i < routing->candidate_count && first.is_certain; i++) {
        const struct candidate *candidate = &routing->candidates[i];
        const Elf64_Sym *symbol = calltap_find_symbol_(&candidate->object, name, version);

        if (symbol == NULL)
            continue;
        first.is_certain = first.owner == NULL;
        if (first.owner != NULL)
            break;
        first.owner = candidate;
        if (!candidate->loaded->is_fresh || ELF64_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC)
            first.address = (uintptr_t)calltap_find_function_(&candidate->object, name, version);
        if (candidate->is_global)
            break;
    }
    return first;
}

static void bind_reals(const struct routing *routing, const struct calltap_wrapper_entry_ *entry)
{
    for (struct calltap_real_ *real = entry->reals; real < entry->reals + entry->real_count; real++)
        __atomic_store_n(&real->address,
                         (void *)find_definition(routing, real->name, real->version).address,
                         __ATOMIC_RELEASE);
}

static bool has_address(const struct ct_loaded *loaded, uintptr_t address)
{
    return address >= loaded->module.start && address < loaded->module.end;
}

static bool means(const struct routing *routing, const struct ct_reference *reference,
                  struct definition definition)
{
    const struct ct_loaded *caller = routing->caller;
    bool has_own = reference->symbol->st_shndx != SHN_UNDEF && definition.owner->loaded != caller;

    if (definition.address == 0)
        return false;
    if (!caller->is_fresh && !has_address(caller, reference->bound))
        return reference->bound == definition.address;
    return reference->bound == definition.address ||
           (definition.is_certain && (!has_own || is_c_library(caller->module.name)));
}

/* It is weak and missing; or it leads to the program's PLT, and so to the wrapper. */
static bool needs_no_route(const struct routing *routing, const struct ct_reference *reference,
                           struct definition definition)
{
    return !routing->caller->is_fresh &&
           (reference->bound == 0 ||
            (routing->caller != ct_loaded && definition.owner->loaded != ct_loaded &&
             has_address(ct_loaded, reference->bound)));
}

static void choose(const struct ct_reference *reference, struct ct_route *route, void *data)
{
    struct routing *routing = data;

    route->wrapper = 0;
    for (const struct ct_wrapper *wrapper = routing->wrappers;
         wrapper != NULL && route->wrapper == 0; wrapper = wrapper->next) {
        struct calltap_object_ object = calltap_object_of_(wrapper->map);
        const Elf64_Sym *symbol =
            calltap_find_symbol_(&object, reference->name, reference->version);

        if (symbol == NULL || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
            continue;

        struct definition definition =
            find_definition(routing, reference->name, reference->version);

        if (definition.owner == NULL || needs_no_route(routing, reference, definition) ||
            (definition.owner->loaded == routing->caller && !wrapper->traces_nested))
            continue;
        if (means(routing, reference, definition))
            route->wrapper = wrapper->map->l_addr + symbol->st_value;
        else
            routing->first_missed = routing->first_missed ?: reference->name;
    }
}

static void route_module(struct routing *routing, const struct ct_loaded *loaded)
{
    const char *name = *loaded->module.name != '\0' ? basename(loaded->module.name) : "the program";
    char text[NOTICE_SIZE] = "";

    routing->caller = loaded;
    routing->first_missed = NULL;

    const char *cause = ct_links_route(&loaded->module, choose, routing);

    if (cause != NULL)
        snprintf(text, sizeof text, "wrappers do not see the calls of %.64s: %s", name, cause);
    else if (routing->first_missed != NULL)
        snprintf(text, sizeof text,
                 "wrappers do not see some calls of %.64s, such as %.64s(), which may go to "
                 "another library than the other modules' do",
                 name, routing->first_missed);
    calltap_notice(text);
}

void ct_wrappers_route(const struct ct_wrapper *wrappers, bool only_new)
{
    struct routing routing = {
        .candidates = wrappers != NULL ? calloc(ct_loaded_count, sizeof(struct candidate)) : NULL};

    if (routing.candidates != NULL) {
        routing.wrappers = wrappers;
        gather_candidates(&routing);
    }
    for (const struct ct_wrapper *wrapper = routing.wrappers; wrapper != NULL;
         wrapper = wrapper->next)
        bind_reals(&routing, wrapper->entry);
    ct_for_each_loaded(loaded) {
        if ((loaded->is_new || !only_new) && !ct_module_is_exempt(&loaded->module))
            route_module(&routing, loaded);
    }
    free(routing.candidates);
}
