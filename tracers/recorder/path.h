/* Turning a native stack and the thread's open calls into one path of a tree. */
#ifndef CT_PATH_H
#define CT_PATH_H

#include "tracers/recorder/tree.h"
#include "tracers/unwind/unwind.h"

/* One thread's working space, which is too large for a signal handler's stack. */
struct ct_path {
    struct ct_stack stack;
    uint64_t store_serial; /* of the trace whose modules the steps have */
    unsigned placed;       /* how many outer steps have their node */
    struct ct_step {
        uint64_t address;
        uint32_t module;
        uint32_t node;
        bool is_hidden;
        bool is_start;         /* it comes before main(), or before a thread's function */
        bool is_under_calltap; /* it or one of its callers is calltap's */
    } steps[CT_MAX_FRAMES];    /* each in the place of its frame in the stack's room */
    struct ct_open_call {
        const calltap_site *site;
        unsigned frame;
    } calls[CT_MAX_FRAMES];
};

/* Find the modules of the stack's frames. Return whether the stack was taken inside calltap. */
bool ct_path_locate(struct ct_path *path, struct ct_records *records);

/* Add the located stack, with each open call below the frame that began it. NULL for no room. */
struct ct_node_record *ct_path_add(struct ct_path *path, struct ct_tree *tree,
                                   struct ct_records *records);

/*
 * Add the located frames alone, always to the same @tree. *@node is the last, or the root if all
 * are hidden. Return false for lack of room.
 */
bool ct_path_add_frames(struct ct_path *path, struct ct_tree *tree, struct ct_records *records,
                        uint32_t *node);

/*
 * Below *@node, add the located frames that lie inside the one that began @outer, or all for NULL,
 * and move *@node to the last. Return false for lack of room.
 */
bool ct_path_add_inside(const struct ct_path *path, struct ct_tree *tree,
                        struct ct_records *records, const void *outer, uint32_t *node);

#endif
