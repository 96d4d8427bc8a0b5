/*
 * Where threads wait, from the calls of the C library that can block.
 *
 * Any signal ends a sleep, so a waiting thread is never interrupted. It takes its own stack on the
 * way into such a call, and leaves that in the trace as its open wait, which a reader counts up to
 * the end if the call never returns. On the way out of a call that took a while, it compares the
 * time that has passed with its CPU clock. What it has not run for, up to the call's duration, was
 * waiting in this call. The rest was for a core, for a page, or in a system call that came past the
 * C library, and goes to a node that says so.
 *
 * The threads that exist when the recording begins get their buffers then, and take them over at
 * their first call. The stack of one that is asleep is read from where the kernel says that it
 * stands. At the end, the thread that completes the trace settles the accounts of all. Whoever
 * writes a buffer has claimed it, and that last claim is never given up.
 */
#include "tracers/sampler/waits.h"

#include "base/tasks.h"
#include "format/waits.h"
#include "tracers/locks/glibc.h"
#include "tracers/recorder/clock.h"
#include "tracers/sampler/sample_buffer.h"

#include <linux/futex.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SHORTEST_WAIT_NS = 3000,        /* a switch to another thread and back takes longer */
    SHORTEST_ELSEWHERE_NS = 100000, /* less is carried on, since the two clocks are read apart */
    LONGEST_UNSETTLED_NS =
        1000000, /* before a call, which could be blamed for waits in that time */
};

struct wait_buffer {
    struct ct_stack_buffer stacks; /* for its path */
    struct ct_sample_buffer samples;
    _Atomic pid_t made_for; /* a thread that has not taken it over yet */
    atomic_bool is_claimed;
    pid_t live_tid; /* 0 once its thread has ended */
    struct ct_node_record *open;
    uint64_t settled_ticks; /* up to when the thread's time is accounted for */
    uint64_t settled_ns;
    uint64_t settled_cpu_ns;
    uint64_t unplaced_ns;
    uint64_t uncounted_ns; /* less than a sample's worth */
};

struct wait_thread {
    struct wait_buffer *buffer;
    bool is_left_out;
};

static bool claim(struct wait_buffer *buffer)
{
    return buffer != NULL &&
           !atomic_exchange_explicit(&buffer->is_claimed, true, memory_order_acquire);
}

static void unclaim(struct wait_buffer *buffer)
{
    atomic_store_explicit(&buffer->is_claimed, false, memory_order_release);
}

static bool has_passed(const struct ct_stack_tracer *tracer, uint64_t since_ticks, uint64_t ns)
{
    return (double)(ct_clock_ticks() - since_ticks) * tracer->recorder->ns_per_tick >= (double)ns;
}

static void charge(const struct ct_stack_tracer *tracer, struct wait_buffer *buffer,
                   struct ct_node_record *node, uint64_t ns, uint64_t end_ticks)
{
    struct ct_sampling *sampling = &ct_store_header(tracer->buffers.store)->sampling;
    uint64_t period_ns = CT_NS_PER_SECOND / tracer->recorder->recording.sampling.rate;
    uint64_t samples = (buffer->uncounted_ns + ns) / period_ns;

    buffer->uncounted_ns = (buffer->uncounted_ns + ns) % period_ns;
    if (node == NULL) {
        __atomic_fetch_add(&sampling->lost_samples, samples, __ATOMIC_RELAXED);
        __atomic_fetch_add(&sampling->lost_ns, ns, __ATOMIC_RELAXED);
        return;
    }
    node->time += ns;
    node->waiting_ns += ns;
    node->count += samples;
    ct_sample_buffer_keep_time(&buffer->samples, tracer->recorder, node, CT_SOURCE_WAITING, ns,
                               end_ticks);
}

/* Account for the time up to now of thread @tid, or 0 for the calling one. Its open wait ends. */
static void settle(const struct ct_stack_tracer *tracer, struct wait_buffer *buffer, pid_t tid)
{
    struct ct_sampled_thread_record *thread = buffer->samples.thread;
    uint64_t cpu_ns = ct_clock_read_ns(ct_thread_cpu_clock(tid));
    uint64_t wall_ns = ct_clock_read_ns(CLOCK_MONOTONIC);
    uint64_t now = ct_clock_ticks();
    uint64_t since = thread->waiting_since;
    double passed_ns = (double)(wall_ns - buffer->settled_ns);
    double idle_ns = passed_ns - (double)(cpu_ns - buffer->settled_cpu_ns);
    double call_ns = since >= buffer->settled_ticks && since < now
                         ? passed_ns * (double)(now - since) / (double)(now - buffer->settled_ticks)
                         : 0;
    double waited_ns = idle_ns < call_ns ? idle_ns : call_ns;

    thread->waiting_since = 0;
    if (cpu_ns < buffer->settled_cpu_ns)
        return;
    thread->last_ticks = buffer->settled_ticks = now;
    buffer->settled_ns = wall_ns;
    buffer->settled_cpu_ns = cpu_ns;
    buffer->unplaced_ns += idle_ns > call_ns ? (uint64_t)(idle_ns - call_ns) : 0;
    if (buffer->unplaced_ns >= SHORTEST_ELSEWHERE_NS) {
        const struct ct_node_record key = {.kind = CT_NODE_ELSEWHERE};

        charge(tracer, buffer, ct_tree_node(&buffer->samples.tree, &buffer->samples.records, &key),
               buffer->unplaced_ns, since ?: now);
        buffer->unplaced_ns = 0;
    }
    if (waited_ns >= SHORTEST_WAIT_NS / 2.0)
        charge(tracer, buffer, buffer->open, (uint64_t)waited_ns, now);
}

static void open_wait(struct wait_buffer *buffer)
{
    struct ct_sample_buffer *samples = &buffer->samples;

    ct_path_locate(&buffer->stacks.path, &samples->records);
    if (!ct_path_add(&buffer->stacks.path, &samples->tree, &samples->records, &buffer->open))
        buffer->open = NULL;
    samples->thread->waiting_node = buffer->open != NULL ? buffer->open->id : 0;
    __atomic_store_n(&samples->thread->waiting_since, ct_clock_ticks(), __ATOMIC_RELEASE);
}

static struct wait_buffer *take_buffer(struct ct_stack_tracer *tracer, pid_t tid)
{
    struct wait_buffer *buffer = (struct wait_buffer *)ct_stack_buffer_take(&tracer->buffers);

    if (!claim(buffer))
        return NULL;
    if (!ct_sample_buffer_open(&buffer->samples, tracer->buffers.store, tid,
                               &buffer->stacks.path)) {
        unclaim(buffer);
        ct_stack_buffer_give_back(&buffer->stacks);
        return NULL;
    }
    buffer->samples.thread->has_waits = true;
    buffer->settled_cpu_ns = ct_clock_read_ns(ct_thread_cpu_clock(tid));
    buffer->settled_ns = ct_clock_read_ns(CLOCK_MONOTONIC);
    buffer->settled_ticks = ct_clock_ticks();
    buffer->live_tid = tid;
    unclaim(buffer);
    return buffer;
}

static CT_COLD void meet_thread(struct ct_stack_tracer *tracer, struct wait_thread *thread)
{
    pid_t tid = gettid();
    char name[CT_THREAD_NAME_SIZE] = "";

    prctl(PR_GET_NAME, name);
    thread->is_left_out = ct_task_has_own_name(tid, name);
    for (struct ct_stack_buffer *stacks = tracer->buffers.first; stacks != NULL;
         stacks = stacks->next) {
        if (atomic_compare_exchange_strong(&((struct wait_buffer *)stacks)->made_for, &(pid_t){tid},
                                           0))
            thread->buffer = (struct wait_buffer *)stacks;
    }
    if (thread->buffer == NULL && !thread->is_left_out)
        thread->buffer = take_buffer(tracer, tid);
    if (thread->buffer != NULL)
        memcpy(thread->buffer->samples.thread->name, name, sizeof name);
    else if (!thread->is_left_out && tracer->buffers.store != NULL)
        __atomic_fetch_add(&ct_store_header(tracer->buffers.store)->sampling.missed_threads, 1,
                           __ATOMIC_RELAXED);
    thread->is_left_out = thread->buffer == NULL;
}

static uintptr_t argument(calltap_call *call, unsigned index)
{
    const uintptr_t *value = calltap_call_arg(call, index);

    return value != NULL ? *value : 0;
}

static bool is_waiting_system_call(calltap_call *call)
{
    int number = (int)argument(call, 0);
    int operation = (int)argument(call, 2) & FUTEX_CMD_MASK;

    if (number == SYS_futex)
        return operation != FUTEX_WAKE && operation != FUTEX_WAKE_BITSET;
    return number == SYS_io_uring_enter || number == SYS_io_getevents || number == SYS_futex_waitv;
}

/* Most calls of some functions plainly will not, and taking their stacks would slow the program. */
static bool may_wait(calltap_call *call)
{
    const struct ct_waiting_function *function = calltap_call_site_data(call);
    void *lock = (void *)argument(call, 0);

    switch (function->test) {
    case CT_WAITS_IF_MUTEX_HELD:
        return lock != NULL && ct_mutex_looks_held(lock);
    case CT_WAITS_IF_WRITTEN:
        return lock != NULL && ct_rwlock_stops_reader(lock);
    case CT_WAITS_IF_READ_OR_WRITTEN:
        return lock != NULL && ct_rwlock_stops_writer(lock);
    case CT_WAITS_BY_NUMBER:
        return is_waiting_system_call(call);
    default:
        return true;
    }
}

/* A wait may be open already: one from before the recording, or one that a handler has interrupted.
 */
static void before_call(calltap_call *call, void *tracer)
{
    struct wait_thread *thread = may_wait(call) ? calltap_call_thread_state(call) : NULL;

    if (thread != NULL && thread->buffer == NULL && !thread->is_left_out)
        meet_thread(tracer, thread);
    if (thread == NULL || !claim(thread->buffer))
        return;
    if (thread->buffer->samples.thread->waiting_since != 0 ||
        has_passed(tracer, thread->buffer->settled_ticks, LONGEST_UNSETTLED_NS))
        settle(tracer, thread->buffer, 0);
    ct_unwind_here(&thread->buffer->stacks.path.stack);
    open_wait(thread->buffer);
    unclaim(thread->buffer);
    calltap_call_slot(call)->u64 = true;
}

static void after_call(calltap_call *call, void *user)
{
    const struct ct_stack_tracer *tracer = user;
    struct wait_thread *thread =
        calltap_call_slot(call)->u64 ? calltap_call_thread_state(call) : NULL;

    if (thread == NULL || !claim(thread->buffer))
        return;

    struct ct_sampled_thread_record *record = thread->buffer->samples.thread;

    if (has_passed(tracer, record->waiting_since, SHORTEST_WAIT_NS))
        settle(tracer, thread->buffer, 0);
    record->waiting_since = 0;
    unclaim(thread->buffer);
}

static const struct ct_waiting_function *function_of(const calltap_site *site)
{
    for (const struct ct_waiting_function *function = ct_waiting_functions;
         function->name != NULL && strcmp(calltap_site_domain(site), CT_WAITS_DOMAIN) == 0;
         function++) {
        if (strcmp(function->name, calltap_site_name(site)) == 0)
            return function;
    }
    return NULL;
}

static bool follows(const struct ct_stack_tracer *tracer, const calltap_site *site)
{
    (void)tracer;
    return function_of(site) != NULL;
}

static bool select_site(const calltap_site *site, struct calltap_selection *selection, void *user)
{
    (void)user;
    *selection = (struct calltap_selection){before_call, after_call, (void *)function_of(site)};
    return selection->site_data != NULL;
}

static void note_thread(pid_t tid, void *tracer)
{
    struct wait_buffer *buffer = ct_task_is_own(tid) ? NULL : take_buffer(tracer, tid);
    struct ct_system_call call;

    if (buffer == NULL)
        return;
    ct_task_name(tid, buffer->samples.thread->name, CT_THREAD_NAME_SIZE);
    if (tid != gettid() && ct_task_system_call(tid, &call)) {
        ct_unwind_from(call.pc, call.stack_pointer, &buffer->stacks.path.stack);
        open_wait(buffer);
    }
    buffer->made_for = tid;
}

static bool begin(struct ct_stack_tracer *tracer, struct ct_stack_buffer *buffer)
{
    (void)buffer;
    if (tracer->began_late && !tracer->recorder->is_in_forked_child)
        ct_tasks_visit(note_thread, tracer);
    else
        note_thread(gettid(), tracer);
    return true;
}

static void complete(struct ct_stack_tracer *tracer, struct ct_stack_buffer *unused)
{
    (void)unused;
    for (struct ct_stack_buffer *stacks = tracer->buffers.first; stacks != NULL;
         stacks = stacks->next) {
        struct wait_buffer *buffer = (struct wait_buffer *)stacks;

        if (claim(buffer) && buffer->live_tid != 0)
            settle(tracer, buffer, buffer->live_tid);
    }
}

static void end_thread(struct ct_stack_tracer *tracer, struct ct_stack_buffer *stacks)
{
    struct wait_buffer *buffer = (struct wait_buffer *)stacks;

    if (!claim(buffer))
        return;
    if (buffer->live_tid == gettid()) {
        settle(tracer, buffer, 0);
        prctl(PR_GET_NAME, buffer->samples.thread->name);
    }
    buffer->samples.thread->waiting_since = 0;
    buffer->live_tid = 0;
    unclaim(buffer);
}

/* A buffer that is still taken is one that a fork has caught in use. */
static void forget(struct ct_stack_tracer *tracer)
{
    for (struct ct_stack_buffer *stacks = tracer->buffers.first; stacks != NULL;
         stacks = stacks->next) {
        if (!stacks->is_taken || tracer->recorder->is_finished)
            ct_tree_forget(&((struct wait_buffer *)stacks)->samples.tree);
    }
}

static const struct ct_stack_tracer_kind waits_kind = {
    .name = "waits",
    .size = sizeof(struct ct_stack_tracer),
    .buffer_size = sizeof(struct wait_buffer),
    .thread_size = sizeof(struct wait_thread),
    .select = select_site,
    .follows = follows,
    .begin = begin,
    .complete = complete,
    .end_thread = end_thread,
    .forget = forget,
};

int ct_waits_create(struct ct_recorder *recorder, struct ct_stack_tracer **out)
{
    *out = ct_stack_tracer_new(&waits_kind, recorder);
    if (*out == NULL)
        return calltap_fail(-ENOMEM, "out of memory for following waits");
    return ct_stack_tracer_start(*out);
}
