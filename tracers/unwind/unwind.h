/*
 * Walking the calling thread's stack by its call frame information. It takes no lock and no memory,
 * and wrong information cuts the stack short but cannot fault. It changes errno.
 */
#ifndef CT_UNWIND_H
#define CT_UNWIND_H

#include "format/layout.h"

#include <stdbool.h>
#include <ucontext.h>

struct ct_frame {
    uintptr_t pc;       /* in a caller, an address within its call instruction */
    uintptr_t function; /* where its code starts, or the pc if that is unknown */
    uintptr_t top;      /* it takes the stack from the top of the frame before it up to here */
};

/* All that the step past a frame depended on. See unchanged.h. */
struct ct_trail {
    uintptr_t stack_pointer;
    uintptr_t frame_pointer;
    uintptr_t return_at; /* where it read the return address, or 0 */
    uintptr_t return_address;
    uintptr_t frame_pointer_at; /* where it read the caller's, or 0 */
    uint32_t stamp;             /* of the module; none if the step cannot be checked this way */
    bool needs_frame_pointer;
    bool is_watched; /* its words and those of all outer frames are among the stack's watched */
    uint16_t watched_count; /* and then they are so many */
};

/*
 * One thread's stack. It starts as zeros, and each walk starts from what the last has left. The
 * outermost frame is always the last of the room, so a frame that stays keeps its place.
 */
struct ct_stack {
    uintptr_t bottom;
    struct ct_frame *frames; /* the innermost first */
    unsigned count;          /* at least 1 */
    bool is_foreign;         /* it is another thread's */
    bool is_cut;             /* its outermost frames are missing */

    /* The user sets this to how many outer frames it has dealt with; a walk lowers it to those that
     * have stayed. */
    unsigned known;

    unsigned checkable; /* how many outer frames have a trail */
    struct ct_frame room[CT_MAX_FRAMES];
    struct ct_trail trails[CT_MAX_FRAMES];
    struct ct_watched_word {
        const uintptr_t *at;
        uintptr_t value;
    } watched[2 * CT_MAX_FRAMES]; /* the outermost first */
};

/* From where a signal interrupted the thread. */
void ct_unwind_context(const ucontext_t *context, struct ct_stack *stack);

/*
 * Another thread's, which sleeps there. It is read through the kernel, since it may go away. The
 * other registers are unknown, which cuts a stack that needs a frame pointer.
 */
void ct_unwind_from(uintptr_t pc, uintptr_t stack_pointer, struct ct_stack *stack);

void ct_unwind_here(struct ct_stack *stack);

/* From now on, code without frame information is taken to keep a chain of frame pointers. */
void ct_unwind_trust_frame_pointers(void);

/* The frame from @first outwards that holds @address, or the count of frames. */
unsigned ct_stack_frame_holding(const struct ct_stack *stack, unsigned first, const void *address);

/* Return false to end the walk. */
typedef bool ct_frame_visitor(const struct ct_frame *frame, void *data);

/* From here too, for those who need few frames or have little stack. */
void ct_unwind_visit(ct_frame_visitor *visit, void *data);

#endif
