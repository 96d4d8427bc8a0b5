/*
 * A calling-context tree in the trace, and the private hash table that finds its nodes.
 *
 * A node is a record with the id of its parent, and its counts change in place, so the trace is up
 * to date whenever the process dies. A node is committed whole and after its parent and its site's
 * record, so a reader never meets a parent or a site that it does not know. Nodes are never moved
 * or removed: the table holds pointers to them, is at most half full so that every search ends, and
 * is no part of the trace.
 */
#include "tracers/recorder/tree.h"

#include "format/samples.h"
#include "tracers/recorder/ring.h"
#include "tracers/recorder/system.h"

enum {
    FIRST_TABLE_SIZE = 512,
};

typedef struct ct_node_record *entry;

CT_ALWAYS_INLINE bool is_same(const struct ct_node_record *node, const struct ct_node_record *key)
{
    return node->parent == key->parent && node->header.site == key->header.site &&
           node->address == key->address && node->kind == key->kind;
}

CT_ALWAYS_INLINE entry *place_of(const struct ct_tree *tree, const struct ct_node_record *key)
{
    uint64_t hash = ct_hash_word((uint64_t)key->parent << 32 | key->header.site);

    for (hash = ct_hash_word(hash + key->address) >> 32;; hash++) {
        entry *place = &tree->table[hash & (tree->table_size - 1)];

        if (*place == NULL || is_same(*place, key))
            return place;
    }
}

static bool grow(struct ct_tree *tree)
{
    struct ct_tree old = *tree;
    uint32_t size = old.table_size == 0 ? FIRST_TABLE_SIZE : 2 * old.table_size;
    entry *table = ct_pages_map(size * sizeof(entry));

    if (table == NULL)
        return false;
    *tree = (struct ct_tree){table, size, old.node_count, old.has_events};
    for (uint32_t i = 0; i < old.table_size; i++) {
        if (old.table[i] != NULL)
            *place_of(tree, old.table[i]) = old.table[i];
    }
    ct_tree_forget(&old);
    return true;
}

static CT_COLD entry add(struct ct_tree *tree, struct ct_records *records,
                         const struct ct_node_record *key)
{
    if (tree->node_count == CT_MAX_NODES || !ct_store_admits(records->store, CT_SHARE_EVENTS))
        return NULL;
    if (tree->node_count >= tree->table_size / 2 && !grow(tree)) {
        ct_store_count_refused(records->store, ENOMEM, 0);
        return NULL;
    }

    entry node =
        ct_records_reserve(records, CT_RECORD_NODE, key->header.site,
                           tree->has_events ? sizeof(struct ct_event_node_record) : sizeof *node);

    if (node == NULL)
        return NULL;
    node->id = ++tree->node_count;
    node->parent = key->parent;
    node->kind = key->kind;
    node->address = key->address;
    node->function_offset = key->function_offset;
    ct_records_commit(records, &node->header);
    return *place_of(tree, key) = node;
}

CT_ALWAYS_INLINE entry find(const struct ct_tree *tree, const struct ct_node_record *key)
{
    return tree->table == NULL ? NULL : *place_of(tree, key);
}

struct ct_node_record *ct_tree_node(struct ct_tree *tree, struct ct_records *records,
                                    const struct ct_node_record *key)
{
    return find(tree, key) ?: add(tree, records, key);
}

struct ct_node_record *ct_tree_site(struct ct_tree *tree, struct ct_records *records,
                                    uint32_t parent, const calltap_site *site)
{
    const struct ct_node_record key = {
        .header.site = calltap_site_id(site), .parent = parent, .kind = CT_NODE_SITE};

    return find(tree, &key)
               ?: ct_records_describe_site(records, site) ? add(tree, records, &key)
                                                          : NULL;
}

/* Cleared first: a child that is forked meanwhile must not unmap what has taken its place. */
void ct_tree_forget(struct ct_tree *tree)
{
    struct ct_tree old = *tree;

    *tree = (struct ct_tree){0};
    ct_pages_unmap(old.table, old.table_size * sizeof(entry));
}
