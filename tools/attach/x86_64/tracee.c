/*
 * Stopping a thread, having it run a call, and letting it go on as if nothing had happened.
 *
 * The kernel restarts most system calls after a stop, but some return EINTR, and a blocking
 * transfer returns short. Both are mended here.
 *
 * A call runs on top of a signal frame (frame.c), which one PTRACE_SETREGS makes current, so the
 * thread comes back by itself if the helper dies. But rt_sigreturn() forgets how much is left of a
 * timeout, and a signal that came meanwhile would not end the wait. So a thread that was waiting is
 * caught as it enters rt_sigreturn(), and makes its own system call in place of that one.
 */
#include "tools/attach/x86_64/tracee.h"

#include "tools/attach/refusal.h"
#include "tools/attach/x86_64/boot.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define RESTORER_CODE "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"
#define SYSCALL_AND_RET "\x0f\x05\xc3"

/* The kernel's own results, for a call that is to be made again. */
enum {
    RESTART_UNLESS_HANDLER_FORBIDS = 512,
    RESTART_UNLESS_HANDLED = 514,
    RESTART_WITH_TIME_LEFT = 516,
};

enum {
    SYSTEM_CALL_STOP = SIGTRAP | 0x80,
    SET_ID_SIGNAL = 33, /* glibc's; its sender waits for every thread, with a lock that we need */
    CALL_PATIENCE_US = 2000000,
    NEEDED_STACK = 40 << 10,
    MOST_STACK_READ = 1 << 20,
    NEARBY = 8192,
    MOST_ERRNO = 4095,
};

extern const char boot_code[], boot_code_end[];

/* Its page of variables follows it, so it is the last page of its mapping, or the last but one. */
static uint64_t find_boot(const struct image *image)
{
    size_t size = boot_code_end - boot_code;

    for (unsigned i = 0; i < image->mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(image->mappings, struct mapping, i);

        for (uint64_t pages = 1; mapping->is_code && *mapping->path == '\0' && pages <= 2;
             pages++) {
            uint64_t address = mapping->end - pages * BOOT_PAGE;

            if (address >= mapping->start &&
                image_search(image, address, size, boot_code, size) != 0)
                return address;
        }
    }
    return 0;
}

bool landmarks_find(const struct image *image, struct landmarks *landmarks)
{
    const struct loaded_module *libc = image_module_named(image, C_LIBRARY);

    *landmarks = (struct landmarks){
        image_search(image, image_symbol(image, libc, "sigaction", NULL) - NEARBY,
                     (size_t)2 * NEARBY, RESTORER_CODE, sizeof RESTORER_CODE - 1),
        image_search(image, image_symbol(image, libc, "getpid", NULL), NEARBY, SYSCALL_AND_RET,
                     sizeof SYSCALL_AND_RET - 1),
        find_boot(image),
    };
    return landmarks->restorer != 0 && landmarks->system_call != 0;
}

int tracee_interrupt(struct tracee *tracee)
{
    if (ptrace(PTRACE_SEIZE, tracee->tid, 0, PTRACE_O_TRACESYSGOOD) != 0 ||
        ptrace(PTRACE_INTERRUPT, tracee->tid, 0, 0) != 0)
        return errno;
    return 0;
}

/* False unless it has stopped. */
static bool await_event(const struct tracee *tracee, int64_t deadline, int *status)
{
    sigset_t child;
    pid_t found;

    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    while ((found = waitpid(tracee->tid, status, __WALL | WNOHANG)) == 0) {
        int64_t left = deadline - g_get_monotonic_time();

        if (left <= 0)
            return false;
        sigtimedwait(&child, NULL,
                     &(struct timespec){left / G_USEC_PER_SEC, left % G_USEC_PER_SEC * 1000});
    }
    return found > 0 && WIFSTOPPED(*status);
}

static bool is_event_stop(int status)
{
    return status >> 16 == PTRACE_EVENT_STOP;
}

bool tracee_await_stop(struct tracee *tracee, int64_t deadline)
{
    struct user_regs_struct *registers = &tracee->registers;
    bool is_stopped;
    int status;

    /* A signal's stop takes the place of ours. */
    while ((is_stopped = await_event(tracee, deadline, &status)) && !is_event_stop(status)) {
        ptrace(PTRACE_INTERRUPT, tracee->tid, 0, 0);
        ptrace(PTRACE_CONT, tracee->tid, 0, WSTOPSIG(status));
    }
    if (!is_stopped || ptrace(PTRACE_GETREGS, tracee->tid, 0, registers) != 0)
        return false;
    tracee->is_stopped = true;
    tracee->is_in_group_stop = WSTOPSIG(status) != SIGTRAP;
    if ((long)registers->orig_rax >= 0 && (long)registers->rax == -EINTR &&
        registers->orig_rax != SYS_close) {
        registers->rax = -RESTART_UNLESS_HANDLED;
        ptrace(PTRACE_SETREGS, tracee->tid, 0, registers);
    }
    return true;
}

bool tracee_was_waiting(const struct tracee *tracee)
{
    long error = -(long)tracee->registers.rax;

    return (long)tracee->registers.orig_rax >= 0 && error >= RESTART_UNLESS_HANDLER_FORBIDS &&
           error <= RESTART_WITH_TIME_LEFT;
}

/* The C library keeps a thread's control block at the top of its stack. */
static bool has_control_block(const struct tracee *tracee, const struct mapping *stack)
{
    return tracee->registers.fs_base > tracee->registers.rsp &&
           tracee->registers.fs_base < stack->end;
}

bool tracee_has_room(const struct tracee *tracee)
{
    const struct mapping *stack = image_mapping_at(tracee->image, tracee->registers.rsp);

    return stack != NULL && tracee->registers.rsp - stack->start >= NEEDED_STACK &&
           (strcmp(stack->path, "[stack]") == 0 ||
            (*stack->path != '/' && strcmp(stack->path, "[heap]") != 0 &&
             has_control_block(tracee, stack)));
}

GBytes *tracee_read_stack(const struct tracee *tracee)
{
    const struct mapping *stack = image_mapping_at(tracee->image, tracee->registers.rsp);
    uint64_t start = tracee->registers.rsp;
    uint64_t end = start + NEEDED_STACK;

    if (stack != NULL)
        end = has_control_block(tracee, stack) ? tracee->registers.fs_base : stack->end;

    size_t size = MIN(end - start, MOST_STACK_READ);
    void *bytes = g_malloc(size);
    ssize_t copied = pread(tracee->image->memory, bytes, size, (off_t)start);

    return g_bytes_new_take(bytes, MAX(copied, 0));
}

void tracee_move(struct tracee *tracee, uint64_t address)
{
    tracee->registers.rip = address;
    ptrace(PTRACE_SETREGS, tracee->tid, 0, &tracee->registers);
}

/* No handler may run on top of our call, since it might never return. */
static bool divert(struct tracee *tracee, const struct user_regs_struct *call)
{
    const uint64_t mask = ~(UINT64_C(1) << (SET_ID_SIGNAL - 1));

    if (ptrace(PTRACE_SETREGS, tracee->tid, 0, call) != 0)
        return false;
    tracee->is_diverted = true;
    return ptrace(PTRACE_SETSIGMASK, tracee->tid, sizeof mask, &mask) == 0;
}

/* Until it enters or leaves a system call with this stack pointer. */
static bool run_to_system_call(struct tracee *tracee, uint64_t stack_pointer,
                               struct user_regs_struct *now)
{
    int64_t deadline = g_get_monotonic_time() + CALL_PATIENCE_US;
    int status;

    for (int signal = 0; ptrace(PTRACE_SYSCALL, tracee->tid, 0, signal) == 0 &&
                         await_event(tracee, deadline, &status);) {
        signal =
            WSTOPSIG(status) == SYSTEM_CALL_STOP || is_event_stop(status) ? 0 : WSTOPSIG(status);
        if (WSTOPSIG(status) == SYSTEM_CALL_STOP &&
            ptrace(PTRACE_GETREGS, tracee->tid, 0, now) == 0 && now->rsp == stack_pointer)
            return true;
    }
    tracee->is_stopped = false;
    return false;
}

int tracee_place_boot(struct tracee *tracee)
{
    struct user_regs_struct call;

    if (tracee->landmarks->boot != 0)
        return 0;
    if (!frame_push(tracee, tracee->landmarks->system_call, NULL, 0, &call))
        return EFAULT;
    call.rax = SYS_mmap;
    call.rdi = 0;
    call.rsi = (uint64_t)2 * BOOT_PAGE;
    call.rdx = PROT_READ | PROT_EXEC;
    call.r10 = MAP_PRIVATE | MAP_ANONYMOUS;
    call.r8 = UINT64_MAX;
    call.r9 = 0;
    if (!divert(tracee, &call) || !run_to_system_call(tracee, tracee->frame, &call) ||
        !run_to_system_call(tracee, tracee->frame, &call))
        return ESRCH;
    if (-call.rax <= MOST_ERRNO)
        return (int)-call.rax;
    if (!image_write(tracee->image, call.rax, boot_code, boot_code_end - boot_code))
        return EACCES;
    tracee->landmarks->boot = call.rax;
    return 0;
}

static bool run_to_frame(struct tracee *tracee)
{
    struct user_regs_struct now;

    tracee->is_leaving_frame = tracee->is_leaving_frame ||
                               run_to_system_call(tracee, tracee->frame + sizeof(uint64_t), &now);
    return tracee->is_leaving_frame;
}

/* PTRACE_DETACH would interrupt the call too, and then nobody could mend its result. */
static bool wait_again(struct tracee *tracee)
{
    struct user_regs_struct call = tracee->registers;

    if ((long)call.rax == -RESTART_WITH_TIME_LEFT)
        call.orig_rax = SYS_restart_syscall;
    call.rax = -ENOSYS;
    tracee->is_diverted = tracee->is_leaving_frame = false;
    return ptrace(PTRACE_SETREGSET, tracee->tid, NT_X86_XSTATE, &tracee->xsave) == 0 &&
           ptrace(PTRACE_SETSIGMASK, tracee->tid, sizeof tracee->signal_mask,
                  &tracee->signal_mask) == 0 &&
           ptrace(PTRACE_SETREGS, tracee->tid, 0, &call) == 0 &&
           ptrace(PTRACE_INTERRUPT, tracee->tid, 0, 0) == 0 &&
           ptrace(PTRACE_CONT, tracee->tid, 0, 0) == 0 &&
           tracee_await_stop(tracee, g_get_monotonic_time() + CALL_PATIENCE_US);
}

bool tracee_call_boot(struct tracee *tracee, int job, void *data, size_t size)
{
    struct user_regs_struct call;

    transfer_finish_later(tracee);
    if (!frame_push(tracee, tracee->landmarks->boot, data, size, &call))
        return false;
    call.rdi = job;
    return divert(tracee, &call) && run_to_frame(tracee) &&
           image_read(tracee->image, frame_data_address(tracee), data, size);
}

/* Let the thread take its next signal. Return that for passing it on, or 0 for a sample. */
static int drop_sample(const struct tracee *tracee)
{
    siginfo_t signal;
    int status;

    if (ptrace(PTRACE_CONT, tracee->tid, 0, 0) != 0 ||
        !await_event(tracee, g_get_monotonic_time() + CALL_PATIENCE_US, &status) ||
        is_event_stop(status))
        return 0;
    if (ptrace(PTRACE_GETSIGINFO, tracee->tid, 0, &signal) == 0 &&
        signal_is_sample(tracee, &signal))
        return 0;
    return WSTOPSIG(status);
}

void tracee_release(struct tracee *tracee)
{
    if (tracee->is_stopped && tracee->is_diverted && tracee_was_waiting(tracee))
        tracee->is_stopped = run_to_frame(tracee) && wait_again(tracee);
    if (tracee->is_stopped && !tracee->is_leaving_frame)
        transfer_finish_later(tracee);

    bool would_fail = tracee->is_stopped && !tracee->is_in_group_stop &&
                      tracee_was_waiting(tracee) && sample_is_pending(tracee);

    ptrace(PTRACE_DETACH, tracee->tid, 0, would_fail ? drop_sample(tracee) : 0);
    tracee->is_stopped = false;
    g_clear_pointer(&tracee->xsave.iov_base, g_free);
}
