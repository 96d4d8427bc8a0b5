/* Site records and their directory. A record holds no pointer into a module but its gates. */
#ifndef CT_SITE_H
#define CT_SITE_H

#include "base/compiler.h"
#include "base/kind.h"
#include "core/registry/array.h"

#include <calltap/abi.h>

#include <urcu/list.h>
#include <urcu/rculfhash.h>

struct ct_parameter {
    struct calltap_arg described;
    uint32_t offset;
};

/* One of the words that test for a site. A template or a static inline function has several. */
struct ct_gate {
    calltap_abi_gate *word;
    calltap_site *site;
    struct cds_list_head in_site;
    struct ct_gate *next_in_module;
    const struct calltap_provider *provider; /* to tell when listeners come and go, or NULL */
    void *provider_data;
    bool is_wrappers; /* or of any other code from "calltap wrap" */
    bool is_layers;   /* of a layer, which only its library's users pass */
};

struct calltap_site {
    /* Under the registry lock. First, so that an update reads few cache lines of each site. */
    struct cds_list_head gates;
    struct ct_array *array;
    struct ct_array *next_array; /* while an update is being built */
    bool is_staged;

    _Atomic(calltap_site *) next;

    /* Fixed once the site is in the directory. */
    const char *domain;
    const char *name;
    uint32_t id;
    enum calltap_kind kind;
    unsigned line;
    unsigned arg_count;
    bool has_result;
    bool has_own_gate;
    bool is_function; /* even one that does not return */
    uint32_t params_size;
    uint64_t value_types; /* or of a provider's function, its flags */
    const char *file;
    const char *function;
    const char *signature; /* of an API function, else "" */

    struct cds_lfht_node in_directory;
    atomic_bool is_listed;
    atomic_bool is_loaded;
    _Atomic(const void *) address;
    calltap_abi_gate own_gate; /* of a site that was made at run time, and so is in no module */

    struct ct_parameter args[]; /* then the result, then the strings */
};

static inline bool ct_site_has_duration(const calltap_site *site)
{
    return ct_kind_has_duration(site->kind);
}

/* By calltap_site_create(). */
static inline bool ct_site_is_made_at_run_time(const calltap_site *site)
{
    return site->has_own_gate && !site->is_function;
}

static inline bool ct_site_is_provided(const calltap_site *site)
{
    return site->has_own_gate && site->is_function;
}

/* A record with copies of all that @description points at, or NULL. Needs the registry lock. */
calltap_site *ct_site_copy(const struct calltap_abi_site *description);

bool ct_site_is(const calltap_site *site, const struct calltap_abi_site *description);

/* The site of @description, or NULL. Takes no lock. */
calltap_site *ct_directory_find(const struct calltap_abi_site *description);

/* Find or add the site. Needs the registry lock. Return 0, -ENOMEM or -ENOSPC. */
int ct_directory_intern(const struct calltap_abi_site *description, calltap_site **out);

/* Like calltap_site_next(), for those who may change the site. */
calltap_site *ct_directory_next(const calltap_site *site);

/*
 * For a pass over all sites in order of id, under the registry lock. It fetches the later ones
 * ahead, since many sites do not fit in the cache.
 */
calltap_site *ct_directory_visit(uint32_t id);

uint32_t ct_directory_count(void);

#endif
