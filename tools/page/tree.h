/* Call paths as the page has them: numbered nodes, each with its parent and a label. */
#ifndef PAGE_TREE_H
#define PAGE_TREE_H

#include "tools/page/parts.h"

struct tree;

/* Its nodes go into a table under "nodes" of @object. Node 0 is the root. */
struct tree *tree_new(struct page *page, json_t *object);
void tree_free(struct tree *tree);

/* The node below @parent that has @label, the index of a function or of a site. It may be new. */
unsigned tree_descend(struct tree *tree, unsigned parent, unsigned label);

unsigned tree_size(const struct tree *tree);

#endif
