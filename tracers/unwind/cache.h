/* The usual rules of a frame, kept for each address. Safe in a signal handler. */
#ifndef CT_UNWIND_CACHE_H
#define CT_UNWIND_CACHE_H

#include "tracers/unwind/cfi.h"

#include <dlfcn.h>

enum {
    CT_MOST_SAVED = 12,
    CT_STAMP_NONE = 0,    /* of a module whose builds cannot be told apart */
    CT_STAMP_LASTING = 1, /* of one that is never unloaded */
};

/* The frame's top is a register and an offset, and each saved register lies at an offset from it.
 */
struct ct_plain_rules {
    uintptr_t pc;
    uint32_t stamp;
    uint32_t function_offset;
    int32_t top_offset;
    uint8_t top_register;
    uint8_t return_register;
    uint8_t saved_count;
    bool is_outermost;
    int16_t return_at; /* two of saved_at, or 0 for a register that is not saved */
    int16_t frame_pointer_at;
    uint8_t saved[CT_MOST_SAVED];
    int16_t saved_at[CT_MOST_SAVED]; /* in words */
};

/* The one that a walk has looked up last. Code on the thread's stack stays loaded, so it does too.
 */
struct ct_walked_module {
    struct dl_find_object object;
    uint32_t stamp; /* tells it from any other that was at its place */
};

/* Make @module the one at @pc. Return false if there is none. */
bool ct_walked_module_find(uintptr_t pc, struct ct_walked_module *module);

static inline bool ct_stamp_holds(uint32_t stamp, uintptr_t pc, struct ct_walked_module *module)
{
    return stamp == CT_STAMP_LASTING ||
           (ct_walked_module_find(pc, module) && stamp == module->stamp);
}

/* It holds only if its stamp is lasting, or that of the module which is at @pc now. */
bool ct_plain_rules_find(uintptr_t pc, struct ct_plain_rules *plain);

/* Keep the @rules at @pc, if they are of the usual form. */
void ct_plain_rules_keep(uintptr_t pc, uint32_t stamp, const struct ct_function *function,
                         const struct ct_rules *rules);

#endif
