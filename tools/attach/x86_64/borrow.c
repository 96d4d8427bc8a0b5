/*
 * Finding a thread at a safe point, and having it start one of ours.
 *
 * Threads are stopped one at a time, and the others run on, since one may hold a lock that the call
 * needs. Those that a stop disturbs least come first. One that is asleep at a bad place is left
 * alone until it has moved, since each stop would start its timeout again.
 */
#include "tools/attach/x86_64/borrow.h"

#include "tools/attach/refusal.h"
#include "tools/attach/x86_64/helper.h"
#include "tools/attach/x86_64/safe_point.h"
#include "tools/attach/x86_64/seccomp.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

enum {
    PATIENCE_US = 5000000,
    ROUND_US = 20000, /* for one helper, after which the modules are read again */
    STOP_PATIENCE_US = 200000,
    PAUSE_US = 200,
    MOST_CANDIDATES = 256,
};

/* What a stop costs a thread, by what it is doing. */
enum cost {
    NONE,
    A_PAUSE,
    LONGER_TIMEOUT,
    SPLIT_TRANSFER,
};

struct candidate {
    pid_t tid;
    enum cost cost;
    char *call; /* as /proc has it, with the thread */
};

struct search {
    struct image *image;
    struct boot_start *start;
    unsigned intents;
    struct landmarks landmarks;
    struct safe_points *points;
    GHashTable *unsafe_calls;
    bool must_read_filters;
    bool has_stopped_any;
    bool is_denied;
    const char *last_place;
    bool is_done;
    GError *error;
};

static enum cost cost_of(char *call)
{
    long number = strtol(call, &call, 10);
    long fourth_argument = 0;

    if (g_str_has_prefix(call, "running"))
        return A_PAUSE;
    for (int i = 0; i < 4; i++)
        fourth_argument = (long)strtoull(call, &call, 16);
    switch (number) {
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
        return (int)fourth_argument < 0 ? NONE : LONGER_TIMEOUT;
    case SYS_epoll_pwait2:
    case SYS_rt_sigtimedwait:
    case SYS_semtimedop:
    case SYS_io_getevents:
    case SYS_io_uring_enter:
        return LONGER_TIMEOUT;
    case SYS_write:
    case SYS_writev:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendfile:
    case SYS_splice:
        return SPLIT_TRANSFER;
    case -1:
        return A_PAUSE;
    default:
        return NONE;
    }
}

/* The main thread comes last among its equals, since signals for the process go to it first. */
static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *one = left;
    const struct candidate *other = right;

    return (int)one->cost - (int)other->cost ?: other->tid - one->tid;
}

static void clear_candidate(void *candidate)
{
    g_free(((struct candidate *)candidate)->call);
}

static GArray *list_candidates(const struct search *search)
{
    g_autoptr(GArray) threads = process_threads(&search->image->process);
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));

    g_array_set_clear_func(candidates, clear_candidate);
    for (unsigned i = 0; i < threads->len && candidates->len < MOST_CANDIDATES; i++) {
        pid_t tid = g_array_index(threads, pid_t, i);
        g_autofree char *call = proc_read(tid, "syscall", NULL);
        g_autofree char *key = g_strdup_printf("%d %s", tid, call);

        if (g_hash_table_contains(search->unsafe_calls, key) ||
            strchr("ZX", proc_state(tid)) != NULL ||
            (tid != search->image->process.pid && proc_is_named(tid, "calltap-")))
            continue;

        struct candidate candidate = {tid, cost_of(call), g_steal_pointer(&key)};

        g_array_append_val(candidates, candidate);
    }
    g_array_sort(candidates, compare_candidates);
    return candidates;
}

static void start_thread(struct search *search, struct tracee *tracee)
{
    const struct target *process = &search->image->process;
    int failure = tracee_place_boot(tracee);

    search->is_done = true;
    if (failure != 0)
        refuse(process, &search->error, "it cannot be given code to run: %s", g_strerror(failure));
    else if (!tracee_call_boot(tracee, BOOT_START_THREAD, search->start, sizeof *search->start))
        refuse(process, &search->error, "it has ended, or its pthread_create() waits for a lock");
    else if (search->start->error != 0)
        refuse(process, &search->error,
               "it cannot start a thread: %s; see its limits on threads and on memory",
               g_strerror(search->start->error));
}

static void try_stopped(struct search *search, struct tracee *tracee,
                        const struct candidate *candidate)
{
    search->has_stopped_any = true;
    if (tracee->is_in_group_stop || !image_is_current(search->image) ||
        (search->must_read_filters &&
         !seccomp_check_filters(tracee, search->intents, &search->error))) {
        tracee->landmarks = NULL;
        search->is_done = search->error != NULL;
        search->last_place = "stopped";
        return;
    }
    search->must_read_filters = false;

    const char *place = safe_points_check(search->points, tracee);

    if (place == NULL) {
        start_thread(search, tracee);
        return;
    }
    search->last_place = place;
    if (candidate->cost >= LONGER_TIMEOUT && tracee_has_room(tracee))
        g_hash_table_add(search->unsafe_calls, g_strdup(candidate->call));
}

/* False if the thread is still traced, which only the helper's end can undo. */
static bool try_candidate(struct search *search, const struct candidate *candidate)
{
    struct tracee tracee = {
        .tid = candidate->tid, .image = search->image, .landmarks = &search->landmarks};
    int failure = tracee_interrupt(&tracee);

    /* Another command's helper may have it, or it is ending. */
    if (failure != 0) {
        search->is_denied = failure != ESRCH && proc_status_number(tracee.tid, "TracerPid") == 0 &&
                            strchr("ZX", proc_state(tracee.tid)) == NULL;
        return true;
    }
    if (!tracee_await_stop(&tracee, g_get_monotonic_time() + STOP_PATIENCE_US)) {
        search->last_place = "in a wait that cannot be interrupted";
        g_hash_table_add(search->unsafe_calls, g_strdup(candidate->call));
        return false;
    }
    try_stopped(search, &tracee, candidate);
    tracee_release(&tracee);
    return true;
}

static void search_for_a_while(void *data)
{
    struct search *search = data;
    int64_t deadline = g_get_monotonic_time() + ROUND_US;

    while (!search->is_done && g_get_monotonic_time() < deadline) {
        g_autoptr(GArray) candidates = list_candidates(search);

        for (unsigned i = 0; i < candidates->len && !search->is_done; i++) {
            if (!try_candidate(search, &g_array_index(candidates, struct candidate, i)))
                return;
        }
        if (!search->is_done)
            g_usleep(PAUSE_US);
    }
}

static bool run_round(struct search *search, GError **error)
{
    const struct target *process = &search->image->process;

    if (!image_is_current(search->image))
        return refuse(process, error, "it has ended, or has started another program");
    if (!landmarks_find(search->image, &search->landmarks))
        return refuse(process, error,
                      "its C library has no code for a signal handler to return to");
    search->points = safe_points_new(search->image);

    bool has_run =
        helper_run(search_for_a_while, search) ||
        refuse(process, error, "this command cannot start a process: %s", g_strerror(errno));

    safe_points_free(search->points);
    if (has_run && search->is_denied && !search->has_stopped_any)
        return refusal_explain_denial(process, error);
    return has_run;
}

bool borrow_thread(struct image *image, struct boot_start *start, unsigned intents, GError **error)
{
    g_autoptr(GHashTable) unsafe_calls =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct search search = {.image = image,
                            .start = start,
                            .intents = intents,
                            .unsafe_calls = unsafe_calls,
                            .last_place = "traced by another process"};
    int64_t deadline = g_get_monotonic_time() + PATIENCE_US;

    if (!seccomp_check_counts(&image->process, &search.must_read_filters, error))
        return false;
    while (run_round(&search, error)) {
        if (search.error != NULL)
            g_propagate_error(error, search.error);
        if (search.is_done)
            return search.error == NULL;
        if (g_get_monotonic_time() > deadline)
            return refuse(&image->process, error,
                          "for %d s no thread was at a point where it could safely start another; "
                          "the last was %s. Try again when it is doing something else",
                          PATIENCE_US / G_USEC_PER_SEC, search.last_place);
        if (image->while_waiting != NULL)
            image->while_waiting(image->waiting_data);
        image_refresh(image);
    }
    return false;
}
