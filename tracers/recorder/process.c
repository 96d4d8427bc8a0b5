/* What a trace says about its process. */
#include "tracers/recorder/process.h"

#include "base/descriptor.h"
#include "base/notes.h"
#include "base/program.h"
#include "format/rank.h"
#include "tracers/recorder/clock.h"
#include "tracers/recorder/store.h"

#include <calltap/base.h>

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define OWN_PREFIX "libcalltap"

void ct_process_read_command(struct ct_trace_header *header)
{
    char *command = memset(header->command, 0, sizeof header->command);
    const size_t size = sizeof header->command;
    int fd = ct_open_unseen("/proc/self/cmdline", O_RDONLY);

    if (fd < 0 || syscall(SYS_read, fd, command, size - 1) <= 0)
        snprintf(command, size, "%s", program_invocation_name);
    if (fd >= 0)
        ct_close_unseen(fd);
}

uint64_t ct_process_cpu_ns(void)
{
    struct timespec used = {0};

    syscall(SYS_clock_gettime, CLOCK_PROCESS_CPUTIME_ID, &used);
    return used.tv_sec * CT_NS_PER_SECOND + used.tv_nsec;
}

/* The parent of a daemon may have ended before it can be asked for. */
static pid_t find_parent(pid_t own)
{
    static pid_t described;
    static pid_t parent;

    if (described != own)
        parent = described != 0 ? described : getppid();
    described = own;
    return parent;
}

void ct_process_describe(struct ct_trace_header *header, const struct ct_anchor *start)
{
    header->version = CT_TRACE_VERSION;
    header->header_size = sizeof *header;
    header->size = sizeof *header;
    header->machine = CT_MACHINE;
    header->clock = ct_clock_is_counter ? CT_CLOCK_COUNTER : CT_CLOCK_MONOTONIC;
    header->pid = getpid();
    header->parent_pid = find_parent(getpid());
    header->rank = ct_process_rank();
    gethostname(header->host, sizeof header->host - 1);
    snprintf(header->program, sizeof header->program, "%.*s", (int)sizeof header->program - 1,
             ct_program_name());
    ct_process_read_command(header);
    header->start = *start;
    header->start_cpu_ns = ct_process_cpu_ns();
    header->end = ct_clock_anchor();

    uint64_t magic;

    memcpy(&magic, CT_TRACE_MAGIC, sizeof magic);
    __atomic_store_n((uint64_t *)header->magic, magic, __ATOMIC_RELEASE);
}

void ct_process_store_counts(struct ct_trace_header *header, const struct calltap_stats *baseline)
{
    const struct calltap_stats before = *baseline; /* first, since a new piece raises it */
    struct calltap_stats now = {.size = sizeof now};

    calltap_get_stats(&now);
    ct_raise_to(&header->lost_calls, now.lost_calls - before.lost_calls);
    ct_raise_to(&header->too_deep_calls, now.too_deep_calls - before.too_deep_calls);
    ct_raise_to(&header->foreign_calls, now.foreign_calls - before.foreign_calls);
    ct_raise_to(&header->suppressed_calls, now.suppressed_calls - before.suppressed_calls);
    ct_raise_to(&header->abandoned_calls, now.abandoned_calls - before.abandoned_calls);
    ct_raise_to(&header->lost_sites, now.lost_sites);
}

struct list {
    char *text;
    size_t size;
};

/* The preloaded parts are layers too. */
static int add_if_wrapper(struct dl_phdr_info *module, size_t info_size, void *data)
{
    const struct list *list = data;
    const char *name = basename(module->dlpi_name);
    size_t used = strlen(list->text);

    (void)info_size;
    if (strncmp(name, OWN_PREFIX, strlen(OWN_PREFIX)) != 0 &&
        ct_notes_read(module->dlpi_addr, module->dlpi_phdr, module->dlpi_phnum).is_layer)
        snprintf(list->text + used, list->size - used, "%s%.*s", used > 0 ? "," : "",
                 (int)strcspn(name, "."), name);
    return 0;
}

void ct_process_list_wrappers(char *text, size_t size)
{
    *text = '\0';
    dl_iterate_phdr(add_if_wrapper, &(struct list){text, size});
}
