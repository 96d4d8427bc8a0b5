/*
 * Finding out what each native frame of a stack is.
 *
 * Frames are stored as module and offset, which mean the same after a dlclose() and in another run;
 * generated code by the name that its compiler has given it. calltap's own frames, a wrapper's and
 * those before main() are hidden. What is known of the frames that have stayed since the last walk
 * is kept. It runs in a signal handler, in the thread's own working space.
 */
#include "tracers/recorder/path.h"

#include "format/samples.h"
#include "tracers/recorder/perf_map.h"

#include <gnu/libc-version.h>

enum {
    KNOWN_MODULES = 4,
    PERF_MAP_KEYS = 0, /* an owner of keys that no interpreter is */
};

struct known_module {
    struct ct_module module;
    ct_interpreter_set interpreters;
};

struct known_modules {
    struct known_module modules[KNOWN_MODULES];
    unsigned found;
};

static const struct known_module *module_of(struct known_modules *known, struct ct_records *records,
                                            uintptr_t pc)
{
    for (unsigned i = 0; i < KNOWN_MODULES && i < known->found; i++) {
        if (pc >= known->modules[i].module.start && pc < known->modules[i].module.end)
            return &known->modules[i];
    }

    struct known_module *next = &known->modules[known->found++ % KNOWN_MODULES];

    ct_module_at(records, pc, &next->module);
    next->interpreters =
        ct_store_has_native_frames(records->store) ? 0 : ct_interpreters_in(&next->module);
    return next;
}

/* Every whole stack starts with the entry point, and then the C library's way to main(). */
static bool is_start(struct ct_path *path, unsigned frame, const struct ct_module *module)
{
    if (frame == path->stack.count - 1)
        return !path->stack.is_cut;
    return ct_step_of(path, frame + 1)->is_start &&
           (uintptr_t)gnu_get_libc_version() - module->start < module->end - module->start;
}

/* 0 if it has none. */
static __attribute__((noinline)) uint64_t
name_generated_code(struct ct_path *path, struct ct_records *records, uintptr_t pc)
{
    ct_perf_map_update();

    uint32_t line = ct_perf_map_find(pc);
    uint64_t key = ct_name_key(records, PERF_MAP_KEYS, line);
    struct ct_cached_name *known = ct_name_entry(&path->logical.names, key);
    char name[CT_MAX_TEXT];

    if (line == 0 || (known->key != key && !ct_perf_map_name(line, name, sizeof name)))
        return 0;
    if (known->key != key)
        *known = (struct ct_cached_name){key, {ct_name_put(records, CT_JIT_LANGUAGE, name, ""), 0}};
    return known->place.name;
}

static void locate_frame(struct ct_path *path, struct ct_records *records, unsigned frame,
                         const struct known_module *known)
{
    const struct ct_module *module = &known->module;
    struct ct_step *step = ct_step_of(path, frame);
    const struct ct_step *caller = frame + 1 < path->stack.count ? step + 1 : &(struct ct_step){0};
    uintptr_t pc = path->stack.frames[frame].pc;

    /* Code with no name is one place, or else each of its addresses would take a node. */
    step->address = module->id == CT_NO_MODULE ? 0 : pc - module->bias;
    if (module->end == 0)
        step->address = name_generated_code(path, records, pc);
    step->is_named = module->end == 0 && step->address != 0;
    step->module = module->id;
    step->is_start = is_start(path, frame, module);
    step->is_hidden = module->role != CT_MODULE_PROGRAM || (step->is_start && frame > 0);
    step->is_under_calltap = module->role == CT_MODULE_CALLTAP || caller->is_under_calltap;
    step->interpreters = known->interpreters;
    step->outer_interpreters = known->interpreters | caller->outer_interpreters;
}

/* A compiler's own stubs may be in a module, and have no frame information. */
static __attribute__((noinline)) void locate_frames(struct ct_path *path,
                                                    struct ct_records *records, unsigned count)
{
    struct known_modules known;

    known.found = 0;
    if (path->stack.is_cut && path->stack.count < CT_MAX_FRAMES)
        ct_perf_map_update();
    for (unsigned frame = count; frame-- > 0;)
        locate_frame(path, records, frame,
                     module_of(&known, records, path->stack.frames[frame].pc));
}

/* A frame before main() is shown only as the innermost, so there it is never taken as known. */
bool ct_path_locate(struct ct_path *path, struct ct_records *records)
{
    struct ct_stack *stack = &path->stack;
    struct ct_step *innermost = ct_step_of(path, 0);
    unsigned serial = atomic_load_explicit(&ct_interpreters_serial, memory_order_acquire);
    bool is_current = path->store_serial == ct_store_serial(records->store) &&
                      path->interpreters_serial == serial;
    unsigned kept = is_current ? stack->known : 0;

    kept -= kept == stack->count && innermost->is_start;
    if (kept < stack->count)
        locate_frames(path, records, stack->count - kept);
    path->store_serial = ct_store_serial(records->store);
    path->interpreters_serial = serial;
    path->placed = path->placed < kept ? path->placed : kept;
    stack->known = stack->count - innermost->is_start;
    return innermost->is_under_calltap || innermost->is_hidden;
}
