/* The interpreters that give logical frames, and asking them. Safe in a signal handler. */
#ifndef CT_INTERPRETERS_H
#define CT_INTERPRETERS_H

#include "tracers/recorder/modules.h"
#include "tracers/recorder/names.h"
#include "tracers/unwind/unwind.h"

#include <stdatomic.h>

/* A bit for each. */
typedef uint8_t ct_interpreter_set;

/* Those of one stack. */
struct ct_logical_frames {
    unsigned count;
    unsigned cut_at;           /* the native frame among whose frames the room ran out, if any */
    ct_interpreter_set hiding; /* those whose modules' native frames are not to be shown */
    struct ct_logical_frame {
        struct ct_named_place place;
        unsigned native; /* the frame that it replaces; the stack's count for one that is cut off */
    } frames[CT_MAX_FRAMES]; /* the innermost first */
    struct ct_name_cache names;
};

/* It changes whenever one is added or removed. */
extern atomic_uint ct_interpreters_serial __attribute__((visibility("hidden")));

ct_interpreter_set ct_interpreters_in(const struct ct_module *module);

/* Ask @interpreters for the frames of the calling thread, whose native ones are @stack. */
void ct_interpreters_walk(ct_interpreter_set interpreters, const struct ct_stack *stack,
                          struct ct_records *records, struct ct_logical_frames *logical);

/* In the child of fork(): forget the walks of other threads. */
void ct_interpreters_after_fork(void);

#endif
