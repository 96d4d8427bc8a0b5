/* Making sure that no other thread stands in code that is about to change. */
#include "probe/threads.h"

#include "base/tasks.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum {
    PATCH_PATIENCE_MS = 10000,
    PAUSE_NS = 1000000,
    MOST_PAUSES = 2000,
    PROGRESS_NS = 2000000, /* far more than an interrupt or a signal handler takes */
    NS_PER_SECOND = 1000000000,
};

const char *ct_threads_patch(uint64_t session, const struct calltap_private_patch *patches,
                             size_t count)
{
    static char cause[128]; /* under the loader's lock */
    char numbers[2][sizeof "18446744073709551615"];
    struct calltap_private_question question = {
        {"patch", numbers[0], numbers[1]}, PATCH_PATIENCE_MS, cause, sizeof cause, -1};

    if (count == 0)
        return NULL;
    *cause = '\0';
    snprintf(numbers[0], sizeof *numbers, "%lu", (uintptr_t)patches);
    snprintf(numbers[1], sizeof *numbers, "%zu", count);
    if (calltap_private_ask(session, &question) == 0)
        return NULL;
    return *cause != '\0' ? cause
                          : "it is running already, and no command is there to hold the threads";
}

/* -1 once it has ended. The kernel makes the number of a thread's clock in this way. */
static int64_t cpu_ns_of(pid_t tid)
{
    const unsigned scheduled_time_of_thread = 6;
    struct timespec time;

    if (clock_gettime((clockid_t)(~(unsigned)tid << 3 | scheduled_time_of_thread), &time) != 0)
        return -1;
    return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

static void await_thread(pid_t tid, void *data)
{
    int *pauses_left = data;
    int64_t start = cpu_ns_of(tid);

    for (int64_t now = start; tid != gettid() && now >= 0 && now - start < PROGRESS_NS &&
                              !ct_task_is_asleep(tid) && --*pauses_left > 0;
         now = cpu_ns_of(tid))
        nanosleep(&(struct timespec){0, PAUSE_NS}, NULL);
}

bool ct_threads_await_progress(void)
{
    int pauses_left = MOST_PAUSES;

    ct_tasks_visit(await_thread, &pauses_left);
    return pauses_left > 0 && ct_task_count() > 0;
}
