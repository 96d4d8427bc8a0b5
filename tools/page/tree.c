/* Call paths as the page has them. */
#include "tools/page/tree.h"

struct tree {
    struct table *nodes;
    GHashTable *children; /* by parent and label */
};

struct tree *tree_new(struct page *page, json_t *object)
{
    struct tree *tree = g_new(struct tree, 1);

    tree->nodes = page_add_table(page, object, "nodes", "parent label");
    tree->children = g_hash_table_new(NULL, NULL);
    table_add(tree->nodes, -1);
    table_add(tree->nodes, -1);
    return tree;
}

void tree_free(struct tree *tree)
{
    g_hash_table_unref(tree->children);
    g_free(tree);
}

unsigned tree_descend(struct tree *tree, unsigned parent, unsigned label)
{
    /* GLib hashes the lower half of a key, which this prime makes depend on both. */
    const uint64_t above_any_parent = 2654435761;
    void *key = (void *)(label * above_any_parent + parent);
    unsigned node = GPOINTER_TO_UINT(g_hash_table_lookup(tree->children, key));

    if (node == 0) {
        node = tree_size(tree);
        g_hash_table_insert(tree->children, key, GUINT_TO_POINTER(node));
        table_add(tree->nodes, parent);
        table_add(tree->nodes, label);
    }
    return node;
}

unsigned tree_size(const struct tree *tree)
{
    return table_rows(tree->nodes);
}
