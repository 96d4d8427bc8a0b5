/* What a trace says about its process. */
#include "tracers/tracefile/process.h"

#include "tracers/layout/rank.h"
#include "tracers/tracefile/clock.h"

#include <calltap/base.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void read_command(char *command, size_t size)
{
    int fd = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);

    if (fd < 0 || read(fd, command, size - 1) <= 0)
        snprintf(command, size, "%s", program_invocation_name);
    if (fd >= 0)
        close(fd);
}

void ct_process_describe(struct ct_trace_header *header, const struct ct_anchor *start)
{
    header->pid = getpid();
    header->parent_pid = getppid();
    header->rank = ct_process_rank();
    gethostname(header->host, sizeof header->host - 1);
    snprintf(header->program, sizeof header->program, "%s", program_invocation_short_name);
    read_command(header->command, sizeof header->command);
    header->start = *start;
    header->end = ct_clock_anchor();

    uint64_t magic;

    memcpy(&magic, CT_TRACE_MAGIC, sizeof magic);
    __atomic_store_n((uint64_t *)header->magic, magic, __ATOMIC_RELEASE);
}

/* Threads may store at once; the largest is the latest. */
static void raise_to(uint64_t *field, uint64_t value)
{
    uint64_t old = __atomic_load_n(field, __ATOMIC_RELAXED);

    while (old < value && !__atomic_compare_exchange_n(field, &old, value, true, __ATOMIC_RELAXED,
                                                       __ATOMIC_RELAXED))
        ;
}

void ct_process_store_counts(struct ct_trace_header *header, const struct calltap_stats *baseline)
{
    struct calltap_stats now = {.size = sizeof now};

    calltap_get_stats(&now);
    raise_to(&header->lost_calls, now.lost_calls - baseline->lost_calls);
    raise_to(&header->suppressed_calls, now.suppressed_calls - baseline->suppressed_calls);
    raise_to(&header->abandoned_calls, now.abandoned_calls - baseline->abandoned_calls);
    raise_to(&header->lost_sites, now.lost_sites);
}
