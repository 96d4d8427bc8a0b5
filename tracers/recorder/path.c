/*
 * Turning a native stack and the thread's open calls into one path of a tree.
 *
 * An open call's handle lies in the frame that began it, and the walker knows each frame's extent,
 * so the two lists merge by address. The path is added from the outermost frame in: each frame,
 * then the calls that it began. Frames are stored as module and offset, which mean the same after a
 * dlclose() and in another run. calltap's own frames, a wrapper's and those before main() are left
 * out. What is known of the frames that have stayed since the last walk is kept. It runs in a
 * signal handler, in the thread's own working space.
 */
#include "tracers/recorder/path.h"

#include "tracers/recorder/modules.h"

#include <calltap/call.h>

#include <gnu/libc-version.h>

enum {
    KNOWN_MODULES = 4,
};

struct builder {
    const struct ct_path *path;
    struct ct_tree *tree;
    struct ct_records *records;
    uint32_t id;
    struct ct_node_record *node;
};

struct known_modules {
    struct ct_module modules[KNOWN_MODULES];
    unsigned found;
};

static const struct ct_module *module_of(struct known_modules *known, struct ct_records *records,
                                         uintptr_t pc)
{
    for (unsigned i = 0; i < KNOWN_MODULES && i < known->found; i++) {
        if (pc >= known->modules[i].start && pc < known->modules[i].end)
            return &known->modules[i];
    }

    struct ct_module *module = &known->modules[known->found++ % KNOWN_MODULES];

    ct_module_at(records, pc, module);
    return module;
}

static struct ct_step *step_of(const struct ct_path *path, unsigned frame)
{
    return (struct ct_step *)&path->steps[CT_MAX_FRAMES - path->stack.count + frame];
}

/* Every whole stack starts with the entry point, and then the C library's way to main(). */
static bool is_start(const struct ct_path *path, unsigned frame, const struct ct_module *module)
{
    if (frame == path->stack.count - 1)
        return !path->stack.is_cut;
    return step_of(path, frame + 1)->is_start &&
           (uintptr_t)gnu_get_libc_version() - module->start < module->end - module->start;
}

static void locate_frame(struct ct_path *path, unsigned frame, const struct ct_module *module)
{
    struct ct_step *step = step_of(path, frame);

    /* Generated code is one place, or else each of its addresses would take a node. */
    step->address = module->id == CT_NO_MODULE ? 0 : path->stack.frames[frame].pc - module->bias;
    step->module = module->id;
    step->is_start = is_start(path, frame, module);
    step->is_hidden = module->role != CT_MODULE_PROGRAM || (step->is_start && frame > 0);
    step->is_under_calltap = module->role == CT_MODULE_CALLTAP ||
                             (frame + 1 < path->stack.count && step[1].is_under_calltap);
}

static __attribute__((noinline)) void locate_frames(struct ct_path *path,
                                                    struct ct_records *records, unsigned count)
{
    struct known_modules known;

    known.found = 0;
    for (unsigned frame = count; frame-- > 0;)
        locate_frame(path, frame, module_of(&known, records, path->stack.frames[frame].pc));
}

/* A frame before main() is shown only as the innermost, so there it is never taken as known. */
bool ct_path_locate(struct ct_path *path, struct ct_records *records)
{
    struct ct_stack *stack = &path->stack;
    unsigned kept = path->store_serial == ct_store_serial(records->store) ? stack->known : 0;

    kept -= kept == stack->count && step_of(path, 0)->is_start;
    if (kept < stack->count)
        locate_frames(path, records, stack->count - kept);
    path->store_serial = ct_store_serial(records->store);
    path->placed = path->placed < kept ? path->placed : kept;
    stack->known = stack->count - step_of(path, 0)->is_start;
    return step_of(path, 0)->is_under_calltap || step_of(path, 0)->is_hidden;
}

/* The frame from @first outwards that holds @address, or the count of frames. */
static unsigned frame_holding(const struct ct_stack *stack, unsigned first, const void *address)
{
    for (unsigned i = first; i < stack->count; i++) {
        uintptr_t bottom = i == 0 ? stack->bottom : stack->frames[i - 1].top;

        if ((uintptr_t)address >= bottom && (uintptr_t)address < stack->frames[i].top)
            return i;
    }
    return stack->count;
}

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

        unsigned frame = frame_holding(stack, first, calltap_call_stack_address(call));

        path->calls[count++] = (struct ct_open_call){calltap_call_site(call), frame};
        first = frame < stack->count ? frame : first;
    }
    for (unsigned i = count; i-- > 1;) {
        if (path->calls[i - 1].frame == stack->count)
            path->calls[i - 1].frame = path->calls[i].frame;
    }
    return count;
}

static bool move_to(struct builder *builder, struct ct_node_record *node)
{
    builder->node = node;
    if (node != NULL)
        builder->id = node->id;
    return node != NULL;
}

/* The index after the last frame stands for those that a cut stack lacks. */
static bool add_frame(struct builder *builder, unsigned index)
{
    const struct ct_path *path = builder->path;
    struct ct_node_record key = {.parent = builder->id, .kind = CT_NODE_CUT};

    if (index == path->stack.count ? !path->stack.is_cut : step_of(path, index)->is_hidden)
        return true;
    if (index < path->stack.count) {
        key.kind = CT_NODE_FRAME;
        key.header.site = step_of(path, index)->module;
        key.address = step_of(path, index)->address;
        key.function_offset = path->stack.frames[index].pc - path->stack.frames[index].function;
    }
    return move_to(builder, ct_tree_node(builder->tree, builder->records, &key));
}

struct ct_node_record *ct_path_add(struct ct_path *path, struct ct_tree *tree,
                                   struct ct_records *records)
{
    struct builder builder = {path, tree, records, CT_TREE_ROOT, NULL};
    unsigned calls = place_open_calls(path);

    for (unsigned frame = path->stack.count + 1; frame-- > 0;) {
        if (!add_frame(&builder, frame))
            return NULL;
        for (; calls > 0 && path->calls[calls - 1].frame == frame; calls--) {
            if (!move_to(&builder,
                         ct_tree_site(tree, records, builder.id, path->calls[calls - 1].site)))
                return NULL;
        }
    }
    return builder.node;
}

bool ct_path_add_frames(struct ct_path *path, struct ct_tree *tree, struct ct_records *records,
                        uint32_t *node)
{
    struct builder builder = {path, tree, records, CT_TREE_ROOT, NULL};
    unsigned frame = path->stack.count - path->placed;

    if (path->placed > 0)
        builder.id = step_of(path, frame)->node;
    else if (!add_frame(&builder, frame))
        return false;
    for (; frame-- > 0; path->placed++) {
        if (!add_frame(&builder, frame))
            return false;
        step_of(path, frame)->node = builder.id;
    }
    *node = builder.id;
    return true;
}

bool ct_path_add_inside(const struct ct_path *path, struct ct_tree *tree,
                        struct ct_records *records, const void *outer, uint32_t *node)
{
    struct builder builder = {path, tree, records, *node, NULL};
    unsigned frame = frame_holding(&path->stack, 0, outer);

    for (frame += frame == path->stack.count; frame-- > 0;) {
        if (!add_frame(&builder, frame))
            return false;
    }
    *node = builder.id;
    return true;
}
