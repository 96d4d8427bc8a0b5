/*
 * Cutting a stream into pieces, each of which is a whole trace.
 *
 * The thread that finds the piece full makes the next, while the others write on. Then the recorder
 * has a new store and a new serial, and each thread moves over at its next event. No thread ever
 * waits for another here: one that finds the lock taken leaves the work to a later event.
 *
 * A buffer holds its store. An earlier piece is sealed and unmapped when no buffer does. A thread
 * that sleeps may hold one for hours, so after a while it is sealed under that thread, which is
 * left with addresses that take neither memory nor disk space.
 */
#include "tracers/recorder/rotation.h"

#include "tracers/recorder/clock.h"
#include "tracers/recorder/file.h"
#include "tracers/recorder/open_traces.h"
#include "tracers/recorder/system.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SLACK_SHARE = 16, /* of a piece, for what threads write until they have moved over */
};

const char *ct_rotation_next_stem(struct ct_recorder *recorder)
{
    struct ct_rotation *rotation = &recorder->rotation;

    snprintf(rotation->stem, sizeof rotation->stem, "%s.%06lu", recorder->stem,
             rotation->count + 1);
    return rotation->stem;
}

/* By the name that the piece really got: the expected one may be another recording's. */
static void replace_oldest(struct ct_recorder *recorder, const char *path)
{
    struct ct_rotation *rotation = &recorder->rotation;
    char *oldest = rotation->names[rotation->count % rotation->keep];
    const char *name = strrchr(path, '/') + 1;

    if (*oldest != '\0') {
        snprintf(rotation->stem, sizeof rotation->stem, "%.*s%s", (int)(name - path), path, oldest);
        ct_remove_trace(recorder->session, rotation->stem);
    }
    snprintf(oldest, sizeof *rotation->names, "%s", name);
}

void ct_rotation_add(struct ct_recorder *recorder, struct ct_store *store)
{
    struct ct_rotation *rotation = &recorder->rotation;

    if (rotation->keep > 0 && rotation->names == NULL)
        rotation->names = ct_pages_map(rotation->keep * sizeof *rotation->names);
    if (rotation->keep > 0 && rotation->names != NULL)
        replace_oldest(recorder, ct_store_path(store));
    snprintf(rotation->path, sizeof rotation->path, "%s", ct_store_path(store));
    ct_store_header(store)->piece = ++rotation->count;
}

struct interruptions {
    uint64_t mask;
    int cancel_state;
};

static void allow_again(const struct interruptions *before)
{
    pthread_setcancelstate(before->cancel_state, NULL);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before->mask, NULL, sizeof before->mask);
}

/* A thread that never came back would keep the lock. A truncated piece needs SIGBUS, though. */
static bool try_lock(struct ct_rotation *rotation, struct interruptions *before)
{
    const uint64_t others = ~(UINT64_C(1) << (SIGBUS - 1));

    if (atomic_load(&rotation->is_locked))
        return false;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &others, &before->mask, sizeof before->mask);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before->cancel_state);
    if (!atomic_exchange(&rotation->is_locked, true))
        return true;
    allow_again(before);
    return false;
}

static void unlock(struct ct_rotation *rotation, const struct interruptions *before)
{
    atomic_store(&rotation->is_locked, false);
    allow_again(before);
}

static void sweep_piece(struct ct_recorder *recorder, _Atomic(struct ct_store *) *place)
{
    struct ct_store *store = *place;

    /* In this order: whoever found it when it was the newest has held it by now. */
    bool is_unused = atomic_load(&recorder->finders) == 0 && !ct_open_traces_are_visited() &&
                     !ct_store_is_held(store);

    if (!is_unused && ct_clock_true_ns() - ct_store_cut(store)->monotonic_ns < CT_NS_PER_SECOND)
        return;
    if (!ct_store_is_detached(store))
        ct_store_seal_if_whole(store, !is_unused);
    ct_store_leave_file(store);
    if (!is_unused)
        return;
    *place = NULL;
    if (ct_open_traces_are_visited())
        *place = store;
    else
        ct_store_close(store);
}

/* Return the first free place. */
static unsigned sweep(struct ct_recorder *recorder)
{
    unsigned first_free = recorder->earlier_count;

    for (unsigned i = recorder->earlier_count; i-- > 0;) {
        if (recorder->earlier_stores[i] != NULL)
            sweep_piece(recorder, &recorder->earlier_stores[i]);
        if (recorder->earlier_stores[i] == NULL)
            first_free = i;
    }
    return first_free;
}

void ct_rotation_sweep(struct ct_recorder *recorder)
{
    struct interruptions before;

    if (!try_lock(&recorder->rotation, &before))
        return;
    sweep(recorder);
    unlock(&recorder->rotation, &before);
}

static int cut(struct ct_recorder *recorder, struct ct_store *old)
{
    struct ct_trace_header *header = ct_store_header(old);
    unsigned place = sweep(recorder);

    if (place == CT_MAX_EARLIER_STORES)
        return calltap_fail(-ENOSPC, "threads that sleep hold on to %d earlier pieces",
                            CT_MAX_EARLIER_STORES);
    ct_recorder_stamp(recorder, header);
    *ct_store_cut(old) = (struct ct_anchor){ct_clock_ticks(), ct_clock_true_ns(), 0};
    recorder->earlier_stores[place] = old;
    recorder->earlier_count += place == recorder->earlier_count;

    int status =
        ct_recorder_open_store(recorder, ct_store_is_detached(old) ? CT_TRACE_RESTARTED : 0);

    if (status < 0) {
        recorder->earlier_stores[place] = NULL;
        return status;
    }
    ct_recorder_renew_serial(recorder);
    header->end = ct_store_header(recorder->store)->start;
    __atomic_fetch_or(&header->flags, CT_TRACE_COMPLETE | CT_TRACE_CONTINUED, __ATOMIC_RELEASE);
    return 0;
}

void ct_rotation_check(struct ct_recorder *recorder, struct ct_store *store)
{
    struct ct_rotation *rotation = &recorder->rotation;
    uint64_t full = rotation->piece_size - rotation->piece_size / SLACK_SHARE;
    struct interruptions before;

    if (full == 0 || (ct_store_size(store) < full && !ct_store_is_detached(store)))
        return;

    if (ct_clock_true_ns() < rotation->next_try_ns || !try_lock(rotation, &before))
        return;

    int status = store == recorder->store ? cut(recorder, store) : 0;

    if (status < 0) {
        rotation->next_try_ns = ct_clock_true_ns() + CT_NS_PER_SECOND;
        calltap_warn("%s; %s grows until the next piece can be made",
                     status == -ETIMEDOUT ? "the command did not answer, and may be stopped"
                                          : calltap_last_error(),
                     ct_store_path(store));
    }
    unlock(rotation, &before);
}

void ct_rotation_end(struct ct_rotation *rotation)
{
    while (atomic_exchange(&rotation->is_locked, true))
        sched_yield();
}

void ct_rotation_reset(struct ct_rotation *rotation)
{
    ct_pages_unmap(rotation->names, rotation->keep * sizeof *rotation->names);
    rotation->names = NULL;
    rotation->count = 0;
    rotation->next_try_ns = 0;
    rotation->is_locked = false;
}
