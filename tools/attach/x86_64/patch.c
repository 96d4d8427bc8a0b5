/*
 * Writing patches while every thread is held.
 *
 * A thread that stands within the bytes that a patch replaces is moved to where the process says.
 * So is one that a signal has interrupted there, in the frame that it will return through. A thread
 * is moved before any byte is written, and its new place is good whether or not they ever are.
 *
 * All that can be done before the threads stop is: the pause is what the program feels.
 */
#include "tools/attach/tracing.h"
#include "tools/attach/x86_64/helper.h"
#include "tools/attach/x86_64/safe_point.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/ucontext.h>
#include <unistd.h>

enum {
    STOP_PATIENCE_US = 50000, /* for which the others may be held in vain */
    TRIES = 20,
    PAUSE_US = 20000,
};

struct job {
    struct image *image;
    const struct calltap_private_patch *patches;
    size_t count;
    int asker;
    struct landmarks landmarks;
    GHashTable *moves;   /* from an address to another */
    GHashTable *tracees; /* by their tids */
    const char *failure;
};

/* Return how many were not traced yet, or -1. */
static int interrupt_new(struct job *job)
{
    g_autoptr(GArray) threads = process_threads(&job->image->process);
    int count = 0;

    for (unsigned i = 0; i < threads->len; i++) {
        struct tracee tracee = {.tid = g_array_index(threads, pid_t, i),
                                .image = job->image,
                                .landmarks = &job->landmarks};

        if (g_hash_table_contains(job->tracees, GINT_TO_POINTER(tracee.tid)))
            continue;

        int failure = tracee_interrupt(&tracee);

        if (failure != 0 && failure != ESRCH && strchr("ZX", proc_state(tracee.tid)) == NULL)
            return -1;
        if (failure == 0)
            g_hash_table_insert(job->tracees, GINT_TO_POINTER(tracee.tid),
                                g_memdup2(&tracee, sizeof tracee));
        count += failure == 0;
    }
    return count;
}

/* Each is waited for even after a failure, since its system call may need mending. */
static bool await_all(const struct job *job, int64_t deadline)
{
    GHashTableIter each;
    struct tracee *tracee;
    bool has_all = true;

    g_hash_table_iter_init(&each, job->tracees);
    while (g_hash_table_iter_next(&each, NULL, (void **)&tracee)) {
        if (!tracee->is_stopped && !tracee_await_stop(tracee, deadline))
            has_all &= strchr("ZX", proc_state(tracee->tid)) != NULL;
    }
    return has_all;
}

/* Those that were not stopped yet may have started others. */
static const char *hold_all(struct job *job)
{
    int64_t deadline = g_get_monotonic_time() + STOP_PATIENCE_US;

    for (int count; (count = interrupt_new(job)) != 0;) {
        bool has_all = await_all(job, deadline);

        if (count < 0)
            return "a thread cannot be held: a debugger has it, or ptrace() is forbidden";
        if (!has_all)
            return "a thread cannot be held: it is in a wait that cannot be interrupted";
    }
    return NULL;
}

static uint64_t moved(const struct job *job, uint64_t address)
{
    return (uint64_t)g_hash_table_lookup(job->moves, (void *)address);
}

static void move_in_frame(uint64_t frame, uint64_t rip, void *data)
{
    const struct job *job = data;
    uint64_t address = moved(job, rip);

    if (address != 0)
        image_write(job->image, frame_register_address(frame, REG_RIP), &address, sizeof address);
}

static void move_thread(void *tid, void *value, void *job)
{
    struct tracee *tracee = value;

    (void)tid;
    if (tracee->is_stopped && moved(job, tracee->registers.rip) != 0)
        tracee_move(tracee, moved(job, tracee->registers.rip));
    if (tracee->is_stopped)
        signal_frames_visit(tracee, move_in_frame, job);
}

static void release_thread(void *tracee)
{
    tracee_release(tracee);
    g_free(tracee);
}

static bool is_asker_gone(int asker)
{
    return poll(&(struct pollfd){asker, 0, 0}, 1, 0) != 0;
}

static const char *write_all(struct job *job)
{
    /* It is held too, so it cannot give up between this and the last write. */
    if (is_asker_gone(job->asker))
        return "the process has stopped waiting";
    if (g_hash_table_size(job->moves) > 0)
        g_hash_table_foreach(job->tracees, move_thread, job);
    for (size_t i = 0; i < job->count; i++) {
        if (!image_write(job->image, job->patches[i].address, job->patches[i].bytes,
                         job->patches[i].size))
            return "its code cannot be written";
    }
    return NULL;
}

static void hold_and_write(void *data)
{
    struct job *job = data;
    g_autoptr(GHashTable) tracees = g_hash_table_new_full(NULL, NULL, NULL, release_thread);

    job->tracees = tracees;
    job->failure = hold_all(job) ?: write_all(job);
}

/* Writing a byte that stays as it is has the kernel copy the page now. */
static void prepare(struct job *job)
{
    uint64_t last_page = 0;

    for (const struct calltap_private_patch *patch = job->patches;
         patch < job->patches + job->count; patch++) {
        char byte;

        for (unsigned i = 0; i < patch->size; i++) {
            if (patch->moved_to[i] != 0)
                g_hash_table_insert(job->moves, (void *)(patch->address + i),
                                    (void *)patch->moved_to[i]);
        }
        if (patch->address / getpagesize() != last_page &&
            image_read(job->image, patch->address, &byte, 1))
            image_write(job->image, patch->address, &byte, 1);
        last_page = patch->address / getpagesize();
    }
}

const char *tracing_patch(struct image *image, const struct calltap_private_patch *patches,
                          size_t count, int asker)
{
    g_autoptr(GHashTable) moves = g_hash_table_new(NULL, NULL);
    struct job job = {.image = image,
                      .patches = patches,
                      .count = count,
                      .asker = asker,
                      .moves = moves,
                      .failure = "the process has stopped waiting"};

    for (size_t i = 0; i < count; i++) {
        if (patches[i].size > sizeof patches[i].bytes)
            return "the patches are malformed";
    }
    if (is_asker_gone(asker))
        return job.failure;
    prepare(&job);
    for (int i = 0; i < TRIES && job.failure != NULL && !is_asker_gone(asker); i++) {
        if (i > 0)
            g_usleep(PAUSE_US);
        image_refresh(image);
        if (!landmarks_find(image, &job.landmarks) || !helper_run(hold_and_write, &job))
            job.failure = "the command cannot read the process, or start its helper";
    }
    return job.failure;
}
