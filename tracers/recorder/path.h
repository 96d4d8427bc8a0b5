/* Turning a native stack, logical frames and the thread's open calls into one path of a tree. */
#ifndef CT_PATH_H
#define CT_PATH_H

#include "tracers/recorder/interpreters.h"
#include "tracers/recorder/tree.h"
#include "tracers/unwind/unwind.h"

/* What a native frame means for the trace. */
struct ct_step {
    uint64_t address;            /* in its module; or the name of generated code */
    struct ct_node_record *node; /* once it is placed; NULL for the root */
    uint32_t module;
    bool is_named; /* generated code */
    bool is_hidden;
    bool is_start;                   /* it comes before main(), or before a thread's function */
    bool is_under_calltap;           /* it or one of its callers is calltap's */
    ct_interpreter_set interpreters; /* of its module */
    ct_interpreter_set outer_interpreters; /* with those of its callers */
};

/* One thread's working space, which is too large for a signal handler's stack. */
struct ct_path {
    struct ct_stack stack;
    uint64_t store_serial; /* of the trace whose modules the steps have */
    unsigned interpreters_serial;
    unsigned placed; /* how many outer steps have their node; set it to 0 for another tree */
    struct ct_step steps[CT_MAX_FRAMES]; /* each in the place of its frame in the stack's room */
    struct ct_open_call {
        const calltap_site *site;
        unsigned frame;
    } calls[CT_MAX_FRAMES];
    struct ct_logical_frames logical;
};

static inline struct ct_step *ct_step_of(struct ct_path *path, unsigned frame)
{
    return &path->steps[CT_MAX_FRAMES - path->stack.count + frame];
}

/* Find the modules of the stack's frames. Return whether the stack was taken inside calltap. */
bool ct_path_locate(struct ct_path *path, struct ct_records *records);

/* The rest add the located stack with its logical frames, and return false for lack of room. */

/* With each open call below the frame that began it. *@node is the last, or NULL if all are hidden.
 */
bool ct_path_add(struct ct_path *path, struct ct_tree *tree, struct ct_records *records,
                 struct ct_node_record **node);

/* The same without the open calls. */
bool ct_path_add_frames(struct ct_path *path, struct ct_tree *tree, struct ct_records *records,
                        struct ct_node_record **node);

/*
 * Below *@node, add the frames that lie inside the one that began @outer, or all for NULL, and move
 * *@node to the last.
 */
bool ct_path_add_inside(struct ct_path *path, struct ct_tree *tree, struct ct_records *records,
                        const void *outer, uint32_t *node);

/* Of the frames that were added last. It is the same for the same stack on any thread. */
uint64_t ct_path_hash(struct ct_path *path);

#endif
