/* What the readers of the heap's and the locks' records share. */
#ifndef READ_NATIVE_STACKS_H
#define READ_NATIVE_STACKS_H

#include "tools/read/native_index.h"
#include "tools/read/stacks.h"

struct stack_reading {
    struct native *native;
    GArray *records[CT_RECORD_LOCKER + 1]; /* copies, by kind; from CT_RECORD_HEAP on */
};

/* The context of the stack that a record names. 0 if that is unknown or missing. */
unsigned native_context_of(struct native *native, struct ct_origin stack);

/* A record names what the trace lacks. That is damage, unless it is newer than the index. */
void native_note_missing(struct native *native);

void native_read_locks(const struct stack_reading *reading, struct recorded_locks *locks);

#endif
