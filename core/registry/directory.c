/*
 * The directory of sites: liburcu's lock-free hash table, and a list in order of registration. Both
 * only grow, so readers need no read-side section and there is no grace period.
 *
 * Writers hold the registry lock. A site is complete before it is linked in and is never freed, so
 * a reader on any thread, or in a signal handler, sees it whole or not at all, and may keep it. Ids
 * count from 0 with no gap. The array by id is for updates, which visit every site and can fetch
 * ahead through it; it needs the lock.
 */
#include "base/hash.h"
#include "core/registry/bounds.h"
#include "core/registry/error.h"
#include "core/registry/site.h"

#include <errno.h>
#include <urcu/call-rcu.h>
#include <urcu/flavor.h>

enum {
    FETCH_DISTANCE = 8,
    TABLES = 2,
    FIRST_TABLE_SITES = 1024,
};

/*
 * Fixed, since liburcu starts a thread to resize a table by itself. It writes every bucket at once,
 * so a small table spares most processes the page faults of the large one.
 */
static const unsigned long buckets[TABLES] = {256, 16384};

static _Atomic(struct cds_lfht *) tables[TABLES];
static _Atomic(calltap_site *) first;
static calltap_site *last;
static calltap_site *by_id[CT_MAX_SITES + 1 + 2 * FETCH_DISTANCE]; /* NULL past the last */

static void do_nothing(void)
{
}

static int say_yes(void)
{
    return 1;
}

/* The stock flavours take locks, register threads and hook fork(), all of which hosts can upset. */
static const struct rcu_flavor_struct insert_only_flavor = {
    .read_lock = do_nothing,
    .read_unlock = do_nothing,
    .read_ongoing = say_yes,
    .read_quiescent_state = do_nothing,
    .update_synchronize_rcu = do_nothing,
    .thread_offline = do_nothing,
    .thread_online = do_nothing,
    .register_thread = do_nothing,
    .unregister_thread = do_nothing,
    .barrier = do_nothing,
};

static uint64_t hash_of(const struct calltap_abi_site *description)
{
    uint64_t hash = ct_hash_text(0, description->file) + description->line;

    hash = ct_hash_text(hash, description->domain);
    return ct_hash_text(hash, description->name != NULL ? description->name : "");
}

static int matches(struct cds_lfht_node *node, const void *description)
{
    calltap_site *site = caa_container_of(node, calltap_site, in_directory);

    /* (K) pairs with (J): liburcu orders this too, but in code that C11 and TSan cannot see. */
    return atomic_load_explicit(&site->is_listed, memory_order_acquire) &&
           ct_site_is(site, description);
}

calltap_site *ct_directory_find(const struct calltap_abi_site *description)
{
    uint64_t hash = hash_of(description);
    struct cds_lfht_iter found;

    for (int i = TABLES; i-- > 0;) {
        struct cds_lfht *table = atomic_load_explicit(&tables[i], memory_order_acquire);

        if (table == NULL)
            continue;
        cds_lfht_lookup(table, hash, matches, description, &found);
        if (cds_lfht_iter_get_node(&found) != NULL)
            return caa_container_of(cds_lfht_iter_get_node(&found), calltap_site, in_directory);
    }
    return NULL;
}

/* NULL for lack of memory. */
static struct cds_lfht *table_for_next_site(void)
{
    int i = ct_directory_count() >= FIRST_TABLE_SITES;

    if (ct_load_relaxed(tables[i]) == NULL)
        atomic_store_explicit(
            &tables[i],
            cds_lfht_new_flavor(buckets[i], buckets[i], buckets[i], 0, &insert_only_flavor, NULL),
            memory_order_release);
    return ct_load_relaxed(tables[i]);
}

int ct_directory_intern(const struct calltap_abi_site *description, calltap_site **out)
{
    *out = ct_directory_find(description);
    if (*out != NULL)
        return 0;
    if (ct_directory_count() == CT_MAX_SITES)
        return calltap_fail(-ENOSPC, "a process can have at most %d sites", CT_MAX_SITES);

    struct cds_lfht *table = table_for_next_site();
    calltap_site *site = table != NULL ? ct_site_copy(description) : NULL;

    if (site == NULL)
        return ct_fail_memory("a site");
    site->id = ct_directory_count();

    /* (J) pairs with (K) and (L): a reader that finds the site sees it whole. */
    atomic_store_explicit(&site->is_listed, true, memory_order_release);
    cds_lfht_add(table, hash_of(description), &site->in_directory);
    atomic_store_explicit(last == NULL ? &first : &last->next, site, memory_order_release);
    last = site;
    by_id[site->id] = site;
    *out = site;
    return 0;
}

calltap_site *ct_directory_next(const calltap_site *site)
{
    /* (L) pairs with (J). */
    return atomic_load_explicit(site == NULL ? &first : &((calltap_site *)site)->next,
                                memory_order_acquire);
}

const calltap_site *calltap_site_next(const calltap_site *site)
{
    return ct_directory_next(site);
}

calltap_site *ct_directory_visit(uint32_t id)
{
    const calltap_site *far = by_id[id + 2 * FETCH_DISTANCE];
    const calltap_site *near = by_id[id + FETCH_DISTANCE];

    if (far != NULL) {
        __builtin_prefetch(far);
        __builtin_prefetch(&far->name);
        __builtin_prefetch(near->array);
        __builtin_prefetch(near->gates.next);
        __builtin_prefetch(near->name);
        __builtin_prefetch(&near->own_gate);
    }
    return by_id[id];
}

uint32_t ct_directory_count(void)
{
    return last == NULL ? 0 : last->id + 1;
}
