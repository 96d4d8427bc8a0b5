/* The tracer "locks" from start to end, and its threads. callbacks.c sees the calls. */
#include "tracers/locks/state.h"

#include "base/tasks.h"
#include "tracers/recorder/clock.h"

#include <errno.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    SHORTEST_TIME_UNIT_NS = 4,
};

CT_COLD struct ct_locks_buffer *ct_locks_take_buffer(struct ct_locks *locks, uint32_t tid)
{
    const struct ct_locker_record locker = {.header = {CT_RECORD_LOCKER, .size = sizeof locker}};
    struct ct_locks_buffer *buffer =
        (struct ct_locks_buffer *)ct_stack_buffer_take(&locks->tracer.buffers);

    if (buffer != NULL && buffer->locker == NULL)
        buffer->locker = ct_stack_buffer_append(&buffer->stacks, &locker.header);
    if (buffer == NULL || buffer->locker == NULL) {
        if (buffer != NULL)
            ct_stack_buffer_give_back(&buffer->stacks);
        if (locks->tracer.buffers.store != NULL)
            calltap_notice("the locks lack the calls of some threads, for which there was no room");
        return NULL;
    }
    buffer->tid = tid;
    buffer->locker->tid = tid;
    if (tid == (uint32_t)gettid())
        prctl(PR_GET_NAME, buffer->locker->name);
    else
        ct_task_name((pid_t)tid, buffer->locker->name, sizeof buffer->locker->name);
    return buffer;
}

static void end_thread(struct ct_stack_tracer *tracer, struct ct_stack_buffer *stacks)
{
    struct ct_locks_buffer *buffer = (struct ct_locks_buffer *)stacks;

    (void)tracer;
    buffer->locker->tid = 0;
    buffer->locker->waiting_for = 0;
    buffer->locker->idle_since = 0;
    buffer->locker->idle_lock = 0;
    while (buffer->read_hold_count > 0)
        buffer->locker->read_holds[--buffer->read_hold_count].lock = 0;
}

static bool begin(struct ct_stack_tracer *tracer, struct ct_stack_buffer *buffer)
{
    struct ct_locks *locks = (struct ct_locks *)tracer;
    const struct ct_locks_record record = {.header = {CT_RECORD_LOCKS, .size = sizeof record}};
    double ns_per_tick = tracer->recorder->ns_per_tick;

    locks->start_ticks = ct_clock_ticks();
    for (locks->time_shift = 0; ns_per_tick > 0 && ns_per_tick < SHORTEST_TIME_UNIT_NS;
         locks->time_shift++)
        ns_per_tick *= 2;
    locks->record = ct_stack_buffer_append(buffer, &record.header);
    return locks->record != NULL;
}

static void complete(struct ct_stack_tracer *tracer, struct ct_stack_buffer *buffer)
{
    ct_stack_buffer_give_back(buffer);
    if (tracer->began_late)
        ct_locks_find_blocked((struct ct_locks *)tracer);
}

static void forget(struct ct_stack_tracer *tracer)
{
    struct ct_locks *locks = (struct ct_locks *)tracer;

    ct_directory_forget(&locks->directory);
    locks->lock_count = 0;
    locks->record = NULL;
}

static const struct ct_stack_tracer_kind locks_kind = {
    .name = "locks",
    .wrapper = CT_LOCK_WRAPPER,
    .size = sizeof(struct ct_locks),
    .buffer_size = sizeof(struct ct_locks_buffer),
    .thread_size = sizeof(struct ct_locks_buffer *),
    .select = ct_locks_select,
    .left = ct_locks_note_left,
    .follows = ct_locks_follows,
    .begin = begin,
    .complete = complete,
    .end_thread = end_thread,
    .forget = forget,
};

int ct_locks_create(struct ct_recorder *recorder, struct ct_stack_tracer **out)
{
    *out = ct_stack_tracer_new(&locks_kind, recorder);
    if (*out == NULL)
        return calltap_fail(-ENOMEM, "out of memory for following locks");
    return ct_stack_tracer_start(*out);
}
