/*
 * A calling-context tree whose nodes are records of one buffer. Only the buffer's thread may use
 * it. It takes no lock and no memory from malloc().
 */
#ifndef CT_TREE_H
#define CT_TREE_H

#include "tracers/recorder/records.h"

enum {
    CT_TREE_ROOT = 0, /* an id that has no record */
};

struct ct_tree {
    struct ct_node_record **table; /* open addressing, at most half full */
    uint32_t table_size;
    uint32_t node_count;
    bool has_events; /* its nodes are struct ct_event_node_record; set this while it is empty */
};

/*
 * Find or add the node that has the parent, kind, subject and address of @key.
 * Return: NULL if the tree or the trace is full.
 */
struct ct_node_record *ct_tree_node(struct ct_tree *tree, struct ct_records *records,
                                    const struct ct_node_record *key);

struct ct_node_record *ct_tree_site(struct ct_tree *tree, struct ct_records *records,
                                    uint32_t parent, const calltap_site *site);

/* Free its private memory, and leave the trace alone. */
void ct_tree_forget(struct ct_tree *tree);

#endif
