/* Cutting a stream into pieces. Safe in a signal handler. */
#ifndef CT_ROTATION_H
#define CT_ROTATION_H

#include "tracers/recorder/store.h"

#include <limits.h>
#include <stdatomic.h>

struct ct_recorder;

struct ct_rotation {
    uint64_t piece_size; /* 0 for a trace in one piece */
    unsigned keep;       /* 0 for all */

    atomic_bool is_locked;
    _Atomic uint64_t next_try_ns;
    uint64_t count;              /* of pieces so far */
    char (*names)[NAME_MAX + 1]; /* of those that are kept, as a ring */
    char stem[PATH_MAX + NAME_MAX];
    char path[PATH_MAX]; /* of the newest */
};

/* What the next piece is to be called, without the suffix. */
const char *ct_rotation_next_stem(struct ct_recorder *recorder);

/* Take in the piece that was made of that, and remove the one that is too many. */
void ct_rotation_add(struct ct_recorder *recorder, struct ct_store *store);

/* Begin the next piece, if @store is the newest and is full or truncated. The caller holds it. */
void ct_rotation_check(struct ct_recorder *recorder, struct ct_store *store);

/* Seal the earlier pieces that threads have moved on from. */
void ct_rotation_sweep(struct ct_recorder *recorder);

/* On return no piece is being made, and none will be. */
void ct_rotation_end(struct ct_rotation *rotation);

/* Free its memory, and let it count from 1 again. */
void ct_rotation_reset(struct ct_rotation *rotation);

#endif
