/*
 * Adding a stack to a tree, with its logical frames and the thread's open calls.
 *
 * An open call's handle lies in the frame that began it, an interpreter says which frame runs each
 * of its own, and the walker knows each frame's extent. So the three lists merge by address. The
 * path is added from the outermost frame in: each frame or the logical ones in its place, then the
 * calls that it began. The outer frames that have stayed since the last walk keep their nodes, as
 * far as they have neither, since those can change while the native frame does not.
 */
#include "tracers/recorder/path.h"

#include "base/compiler.h"

#include <calltap/call.h>

struct builder {
    struct ct_path *path;
    struct ct_tree *tree;
    struct ct_records *records;
    uint32_t id;
    struct ct_node_record *node;
    unsigned calls; /* these two count those that are still to be added */
    unsigned logical;
};

/* A call whose handle is on no frame, as on the heap, goes where the next older one is. */
static unsigned place_open_calls(struct ct_path *path)
{
    const struct ct_stack *stack = &path->stack;
    unsigned count = 0;
    unsigned first = 0;

    for (const calltap_call *call = calltap_call_outer(NULL); call != NULL && count < CT_MAX_FRAMES;
         call = calltap_call_outer(call)) {
        if (calltap_call_seems_left(call))
            continue;

        unsigned frame = ct_stack_frame_holding(stack, first, calltap_call_stack_address(call));

        path->calls[count++] = (struct ct_open_call){calltap_call_site(call), frame};
        first = frame < stack->count ? frame : first;
    }
    for (unsigned i = count; i-- > 1;) {
        if (path->calls[i - 1].frame == stack->count)
            path->calls[i - 1].frame = path->calls[i].frame;
    }
    return count;
}

/* An interpreter knows only the calling thread's. */
static unsigned find_logical_frames(struct ct_path *path, struct ct_records *records)
{
    ct_interpreter_set interpreters = ct_step_of(path, 0)->outer_interpreters;

    path->logical.count = 0;
    path->logical.cut_at = UINT32_MAX;
    path->logical.hiding = 0;
    if (interpreters != 0 && !path->stack.is_foreign)
        ct_interpreters_walk(interpreters, &path->stack, records, &path->logical);
    return path->logical.count;
}

static bool move_to(struct builder *builder, struct ct_node_record *node)
{
    builder->node = node;
    if (node != NULL)
        builder->id = node->id;
    return node != NULL;
}

static bool add_node(struct builder *builder, enum ct_node_kind kind, uint32_t subject,
                     uint64_t address, uint32_t function_offset)
{
    const struct ct_node_record key = {.header.site = subject,
                                       .parent = builder->id,
                                       .kind = kind,
                                       .address = address,
                                       .function_offset = function_offset};

    return move_to(builder, ct_tree_node(builder->tree, builder->records, &key));
}

static bool has_logical_at(const struct builder *builder, unsigned frame)
{
    return builder->logical > 0 &&
           builder->path->logical.frames[builder->logical - 1].native == frame;
}

/* The index after the last frame stands for those that a cut stack lacks. */
static bool add_native(struct builder *builder, unsigned index)
{
    struct ct_path *path = builder->path;

    if (index > path->logical.cut_at)
        return true;
    if (index == path->logical.cut_at || (index == path->stack.count && path->stack.is_cut))
        return add_node(builder, CT_NODE_CUT, 0, 0, 0);
    if (index == path->stack.count)
        return true;

    const struct ct_step *step = ct_step_of(path, index);
    const struct ct_frame *frame = &path->stack.frames[index];

    if (step->is_hidden || step->interpreters & path->logical.hiding ||
        has_logical_at(builder, index))
        return true;
    if (step->is_named)
        return add_node(builder, CT_NODE_LOGICAL, 0, step->address, 0);
    return add_node(builder, CT_NODE_FRAME, step->module, step->address,
                    frame->pc - frame->function);
}

static bool add_frame(struct builder *builder, unsigned frame)
{
    const struct ct_path *path = builder->path;
    bool has_room = add_native(builder, frame);

    while (has_room && has_logical_at(builder, frame)) {
        struct ct_named_place place = path->logical.frames[--builder->logical].place;

        has_room = add_node(builder, CT_NODE_LOGICAL, place.line, place.name, 0);
    }
    while (has_room && builder->calls > 0 && path->calls[builder->calls - 1].frame == frame)
        has_room = move_to(builder, ct_tree_site(builder->tree, builder->records, builder->id,
                                                 path->calls[--builder->calls].site));
    return has_room;
}

/* How many outer frames have a node that depends on nothing but them. */
static unsigned count_plain_frames(const struct builder *builder)
{
    unsigned count = builder->path->stack.count;
    unsigned outermost_call =
        builder->calls > 0 ? builder->path->calls[builder->calls - 1].frame : 0;

    if (builder->logical > 0 || (builder->calls > 0 && outermost_call == count))
        return 0;
    return builder->calls > 0 ? count - 1 - outermost_call : count;
}

static __attribute__((noinline)) bool add_fresh_frames(struct builder builder,
                                                       struct ct_node_record **node)
{
    struct ct_path *path = builder.path;
    unsigned plain = count_plain_frames(&builder);

    path->placed = path->placed < plain ? path->placed : plain;

    unsigned frame = path->stack.count - path->placed;

    if (path->placed > 0)
        move_to(&builder, ct_step_of(path, frame)->node);
    else if (!add_frame(&builder, frame))
        return false;
    while (frame-- > 0) {
        if (!add_frame(&builder, frame))
            return false;
        ct_step_of(path, frame)->node = builder.node;
        path->placed += path->placed < plain;
    }
    *node = builder.node;
    return true;
}

bool ct_path_add(struct ct_path *path, struct ct_tree *tree, struct ct_records *records,
                 struct ct_node_record **node)
{
    return add_fresh_frames((struct builder){path, tree, records, CT_TREE_ROOT, NULL,
                                             path->stack.is_foreign ? 0 : place_open_calls(path),
                                             find_logical_frames(path, records)},
                            node);
}

bool ct_path_add_frames(struct ct_path *path, struct ct_tree *tree, struct ct_records *records,
                        struct ct_node_record **node)
{
    const struct ct_step *innermost = ct_step_of(path, 0);

    if (path->placed < path->stack.count || innermost->outer_interpreters != 0)
        return add_fresh_frames((struct builder){path, tree, records, CT_TREE_ROOT, NULL, 0,
                                                 find_logical_frames(path, records)},
                                node);
    *node = innermost->node;
    return true;
}

bool ct_path_add_inside(struct ct_path *path, struct ct_tree *tree, struct ct_records *records,
                        const void *outer, uint32_t *node)
{
    struct builder builder = {
        path, tree, records, *node, NULL, 0, find_logical_frames(path, records)};
    unsigned frame = ct_stack_frame_holding(&path->stack, 0, outer);

    frame += frame == path->stack.count;
    while (builder.logical > 0 && path->logical.frames[builder.logical - 1].native >= frame)
        builder.logical--;
    while (frame-- > 0) {
        if (!add_frame(&builder, frame))
            return false;
    }
    *node = builder.id;
    return true;
}

uint64_t ct_path_hash(struct ct_path *path)
{
    const struct ct_logical_frames *logical = &path->logical;
    bool has_logical = ct_step_of(path, 0)->outer_interpreters != 0;
    uint64_t hash = CT_HASH_START + path->stack.is_cut;

    for (unsigned i = 0; i < path->stack.count; i++) {
        const uint64_t words[] = {ct_step_of(path, i)->module, ct_step_of(path, i)->address};

        hash = ct_hash(hash, words, sizeof words);
    }
    for (unsigned i = 0; has_logical && i < logical->count; i++) {
        const struct ct_logical_frame *frame = &logical->frames[i];
        const uint64_t words[] = {frame->place.name, frame->place.line, frame->native};

        hash = ct_hash(hash, words, sizeof words);
    }
    return hash;
}
