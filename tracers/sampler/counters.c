/*
 * Perf events that signal one thread at each period.
 *
 * They count user code alone: a signal raised inside a system call would make it fail with EINTR.
 * An event is mapped and its descriptor closed, since programs close and reuse descriptors; the
 * mapping keeps it alive, and neither fork nor exec keeps that.
 *
 * Signals that meet become one, and several events share the signal. So the signal only says when
 * to look. Each period also writes an empty record into the event's ring, which nobody reads, and
 * the position of that ring tells how many there were.
 */
#include "tracers/sampler/counters.h"

#include "format/samples.h"
#include "tracers/recorder/system.h"

#include <calltap/base.h>

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static const struct {
    uint32_t type;
    uint32_t config;
} kinds[] = {
    [CT_EVENT_PAGE_FAULTS] = {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
    [CT_EVENT_CYCLES] = {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    [CT_EVENT_INSTRUCTIONS] = {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    [CT_EVENT_CACHE_MISSES] = {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    [CT_EVENT_BRANCH_MISSES] = {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
    [CT_EVENT_CPU_CLOCK] = {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK},
};

/* A seccomp filter may answer perf_event_open() by killing the process. */
static bool has_filter(void)
{
    return prctl(PR_GET_SECCOMP) != 0;
}

static int open_event(enum ct_sample_event event, uint64_t period, pid_t tid)
{
    const struct perf_event_attr attributes = {
        .type = kinds[event].type,
        .size = PERF_ATTR_SIZE_VER0,
        .config = kinds[event].config,
        .sample_period = period,
        .exclude_kernel = true,
        .exclude_hv = true,
    };

    if (has_filter())
        return -1;
    return (int)syscall(SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

int ct_counter_check(enum ct_sample_event event, uint64_t period)
{
    static const char *const names[] = {CT_SAMPLE_EVENT_NAMES};
    int fd = open_event(event, period, 0);
    int error = errno;
    const char *cause = ct_error_text(error);

    if (fd >= 0) {
        ct_close_unseen(fd);
        return 0;
    }
    if (has_filter())
        cause =
            "the process has a seccomp filter, as in a container, which might kill it for asking";
    else if (error == EACCES || error == EPERM)
        cause = "that needs kernel.perf_event_paranoid to be at most 2, or CAP_PERFMON";
    else if (error == ENOENT || error == EOPNOTSUPP || error == ENODEV)
        cause = "this machine has no such counter, as most virtual ones; page-faults needs none";
    return calltap_fail(-ENOTSUP, "cannot sample %s: %s", names[event], cause);
}

bool ct_counter_start(struct ct_counter *counter, enum ct_sample_event event, uint64_t period,
                      pid_t tid, int signal, bool keeps_count)
{
    const struct f_owner_ex owner = {F_OWNER_TID, tid};
    size_t size = (size_t)getpagesize() * (keeps_count ? 2 : 1);
    int fd = open_event(event, period, tid);

    if (fd < 0)
        return false;

    void *page = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);

    if (page != MAP_FAILED)
        *counter = (struct ct_counter){page, size, 0, period};

    /* Last, so that its first signal finds it whole. */
    if (syscall(SYS_fcntl, fd, F_SETOWN_EX, &owner) != 0 ||
        syscall(SYS_fcntl, fd, F_SETSIG, signal) != 0 ||
        syscall(SYS_fcntl, fd, F_SETFL, O_ASYNC) != 0)
        ct_counter_stop(counter);
    ct_close_unseen(fd);
    return counter->page != NULL;
}

void ct_counter_stop(struct ct_counter *counter)
{
    struct ct_counter old = *counter;

    *counter = (struct ct_counter){0};
    if (old.page != NULL)
        munmap(old.page, old.size);
}

uint64_t ct_counter_take(struct ct_counter *counter)
{
    if (counter->page == NULL)
        return 0;

    uint64_t earlier = counter->seen;

    counter->seen = __atomic_load_n(&counter->page->data_head, __ATOMIC_RELAXED);
    return (counter->seen - earlier) / sizeof(struct perf_event_header);
}

uint64_t ct_counter_total(const struct ct_counter *counter)
{
    return counter->seen / sizeof(struct perf_event_header) * counter->period;
}
