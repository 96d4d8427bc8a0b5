/*
 * Whether a process's seccomp filters let calltap run in it.
 *
 * A filter may kill the process for one system call, so none is tried. Root can read the filters,
 * and they are run here on each call that calltap makes, with typical arguments. A process with as
 * many filters as this command is taken to have the same ones, as in one container.
 */
#include "tools/attach/x86_64/seccomp.h"

#include "tools/attach/refusal.h"
#include "tools/attach/tracing.h"

#include <asm/ioctls.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <linux/sockios.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define THREAD_FLAGS                                                                    \
    (CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM | \
     CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID)

#define NEEDED(name, ...)            \
    {                                \
#name, SYS_##name, 0, false, \
        {                            \
            __VA_ARGS__              \
        }                            \
    }
#define OPTIONAL(name, ...)         \
    {                               \
#name, SYS_##name, 0, true, \
        {                           \
            __VA_ARGS__             \
        }                           \
    }
#define FOR_SAMPLES(name)                       \
    {                                           \
#name, SYS_##name, INTENT_SAMPLE, true, \
        {                                       \
            0                                   \
        }                                       \
    }

static const struct call {
    const char *name;
    int number;
    unsigned intent; /* for which alone it is made, or 0 */
    bool may_fail;
    uint64_t arguments[4];
} calls[] = {
    {"mmap of code",
     SYS_mmap,
     0,
     false,
     {0, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS}},
    {"mprotect of code",
     SYS_mprotect,
     INTENT_WRITE_CODE,
     false,
     {0, 1, PROT_READ | PROT_WRITE | PROT_EXEC}},
    NEEDED(mmap, 0, 1, PROT_READ | PROT_WRITE, MAP_SHARED),
    NEEDED(mprotect, 0, 1, PROT_READ | PROT_WRITE),
    NEEDED(clone, THREAD_FLAGS),
    NEEDED(socketpair, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC),
    NEEDED(fcntl, 0, F_DUPFD_CLOEXEC),
    NEEDED(prctl, PR_SET_NAME),
    NEEDED(prctl, PR_GET_NAME),
    NEEDED(munmap, 0),
    NEEDED(rt_sigaction, 0),
    NEEDED(rt_sigprocmask, 0),
    NEEDED(rt_sigreturn, 0),
    NEEDED(restart_syscall, 0),
    NEEDED(rseq, 0),
    NEEDED(futex, 0),
    NEEDED(exit, 0),
    NEEDED(sendmsg, 0),
    NEEDED(sendto, 0),
    NEEDED(recvmsg, 0),
    NEEDED(poll, 0),
    NEEDED(ppoll, 0),
    NEEDED(openat, 0),
    NEEDED(read, 0),
    NEEDED(pread64, 0),
    NEEDED(write, 0),
    NEEDED(close, 0),
    NEEDED(newfstatat, 0),
    NEEDED(fstat, 0),
    NEEDED(getpid, 0),
    NEEDED(gettid, 0),
    NEEDED(clock_nanosleep, 0),
    OPTIONAL(socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC),
    OPTIONAL(connect, 0),
    OPTIONAL(shutdown, 0),
    OPTIONAL(clone3, 0),
    OPTIONAL(set_robust_list, 0),
    OPTIONAL(brk, 0),
    OPTIONAL(madvise, 0),
    OPTIONAL(mremap, 0),
    OPTIONAL(membarrier, 0),
    OPTIONAL(process_vm_readv, 0),
    OPTIONAL(readlink, 0),
    OPTIONAL(readlinkat, 0),
    OPTIONAL(getdents64, 0),
    OPTIONAL(ioctl, 0, SIOCOUTQ),
    OPTIONAL(getcwd, 0),
    OPTIONAL(fstatfs, 0),
    OPTIONAL(flock, 0),
    OPTIONAL(fallocate, 0),
    OPTIONAL(ftruncate, 0),
    OPTIONAL(prlimit64, 0),
    OPTIONAL(uname, 0),
    OPTIONAL(getppid, 0),
    OPTIONAL(getuid, 0),
    OPTIONAL(geteuid, 0),
    OPTIONAL(getrusage, 0),
    OPTIONAL(getrandom, 0),
    OPTIONAL(clock_gettime, 0),
    OPTIONAL(sched_yield, 0),
    OPTIONAL(sched_getaffinity, 0),
    OPTIONAL(tgkill, 0),
    FOR_SAMPLES(perf_event_open),
    FOR_SAMPLES(timer_create),
    FOR_SAMPLES(timer_settime),
    FOR_SAMPLES(timer_delete),
    FOR_SAMPLES(sigaltstack),
    FOR_SAMPLES(rt_sigpending),
    FOR_SAMPLES(rt_sigtimedwait),
    FOR_SAMPLES(rt_sigqueueinfo),
    FOR_SAMPLES(rt_tgsigqueueinfo),
};

static uint32_t calculate(unsigned operation, uint32_t left, uint32_t right)
{
    switch (operation) {
    case BPF_ADD:
        return left + right;
    case BPF_SUB:
        return left - right;
    case BPF_MUL:
        return left * right;
    case BPF_DIV:
        return right == 0 ? 0 : left / right;
    case BPF_AND:
        return left & right;
    case BPF_OR:
        return left | right;
    case BPF_XOR:
        return left ^ right;
    case BPF_LSH:
        return left << right % 32;
    case BPF_RSH:
        return left >> right % 32;
    default:
        return -left;
    }
}

static uint32_t jump_distance(const struct sock_filter *step, uint32_t left, uint32_t right)
{
    switch (BPF_OP(step->code)) {
    case BPF_JEQ:
        return left == right ? step->jt : step->jf;
    case BPF_JGT:
        return left > right ? step->jt : step->jf;
    case BPF_JGE:
        return left >= right ? step->jt : step->jf;
    case BPF_JSET:
        return left & right ? step->jt : step->jf;
    default:
        return step->k;
    }
}

static uint32_t load(const struct sock_filter *step, const struct seccomp_data *data,
                     const uint32_t *memory)
{
    uint32_t word = step->k;

    if (BPF_MODE(step->code) == BPF_ABS)
        memcpy(&word, (const char *)data + step->k, sizeof word);
    if (BPF_MODE(step->code) == BPF_MEM)
        word = memory[step->k];
    return BPF_MODE(step->code) == BPF_LEN ? sizeof *data : word;
}

/* The kernel has checked that it ends, and stays within its data. */
static uint32_t run_filter(const struct sock_filter *step, const struct seccomp_data *data)
{
    uint32_t memory[BPF_MEMWORDS] = {0};
    uint32_t accumulator = 0;
    uint32_t index = 0;

    for (; BPF_CLASS(step->code) != BPF_RET; step++) {
        uint32_t operand = BPF_SRC(step->code) == BPF_X ? index : step->k;

        switch (BPF_CLASS(step->code)) {
        case BPF_LD:
            accumulator = load(step, data, memory);
            break;
        case BPF_LDX:
            index = load(step, data, memory);
            break;
        case BPF_ST:
            memory[step->k] = accumulator;
            break;
        case BPF_STX:
            memory[step->k] = index;
            break;
        case BPF_ALU:
            accumulator = calculate(BPF_OP(step->code), accumulator, operand);
            break;
        case BPF_JMP:
            step += jump_distance(step, accumulator, operand);
            break;
        default:
            accumulator = index = BPF_MISCOP(step->code) == BPF_TAX ? accumulator : index;
        }
    }
    return BPF_RVAL(step->code) == BPF_A ? accumulator : step->k;
}

static bool permits(const struct sock_filter *filter, const struct call *call)
{
    struct seccomp_data data = {.nr = call->number, .arch = AUDIT_ARCH_X86_64};

    memcpy(data.args, call->arguments, sizeof call->arguments);

    uint32_t action = run_filter(filter, &data) & SECCOMP_RET_ACTION_FULL;

    return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG ||
           (action == SECCOMP_RET_ERRNO && call->may_fail);
}

bool seccomp_check_filters(const struct tracee *tracee, unsigned intents, GError **error)
{
    const struct target *process = &tracee->image->process;
    struct sock_filter filter[BPF_MAXINSNS];

    for (long i = 0; ptrace(PTRACE_SECCOMP_GET_FILTER, tracee->tid, i, filter) > 0; i++) {
        for (const struct call *call = calls; call < calls + G_N_ELEMENTS(calls); call++) {
            if ((call->intent & intents) == call->intent && !permits(filter, call))
                return refuse(
                    process, error,
                    "its seccomp filter forbids %s, which %s; allow that, as with systemd's "
                    "SystemCallFilter= and MemoryDenyWriteExecute=, or a container's profile",
                    call->name,
                    call->intent == INTENT_SAMPLE ? "sampling needs"
                    : call->intent != 0           ? "probes and wrappers need"
                                                  : "calltap needs");
        }
    }
    return errno == ENOENT || refuse(process, error,
                                     "it has a seccomp filter, which might kill it for a system "
                                     "call of ours, and which this command may not read: %s",
                                     g_strerror(errno));
}

bool seccomp_check_counts(const struct target *process, bool *must_read, GError **error)
{
    g_autoptr(GArray) threads = process_threads(process);
    long count = proc_status_number(process->tid, "Seccomp_filters");

    for (unsigned i = 0; i < threads->len; i++) {
        pid_t tid = g_array_index(threads, pid_t, i);
        long its_count = proc_status_number(tid, "Seccomp_filters");

        if (proc_status_number(tid, "Seccomp") == SECCOMP_MODE_STRICT)
            return refuse(
                process, error,
                "it is in seccomp's strict mode, in which any system call of ours would kill it");
        if (its_count >= 0 && its_count != count && strchr("ZX", proc_state(tid)) == NULL)
            return refuse(process, error,
                          "its threads have different seccomp filters, and one might kill it for a "
                          "system call of ours");
    }
    *must_read = count > 0 && count != proc_status_number(getpid(), "Seccomp_filters");
    if (*must_read && (geteuid() != 0 || proc_status_number(getpid(), "Seccomp") > 0))
        return refuse(
            process, error,
            "it has a seccomp filter, which might kill it for a system call of ours; run this "
            "command as root and outside any container, so that it can read the filter");
    return true;
}
