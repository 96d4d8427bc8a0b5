/*
 * Saving a thread's state as the kernel does for a signal handler.
 *
 * A call that is made on top of such a frame returns to the C library's restorer, whose
 * rt_sigreturn() loads every register and the signal mask. So the thread needs nobody to put it
 * back. From the red zone down, there are the call's data, the xsave area and the frame. The data
 * has a fixed size, so a second frame for the same state is the first one again.
 */
#include "tools/attach/x86_64/tracee.h"

#include <cpuid.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/ucontext.h>

enum {
    RED_ZONE = 128,
    DATA_SIZE = 512,
    XSAVE_ALIGNMENT = 64,
    CALL_ALIGNMENT = 16,
    SYSCALL_LENGTH = 2,

    XSAVE_LEAF = 0xd,
    SOFTWARE_BYTES_AT = 464,
    FEATURES_AT = 512,
    LEAST_XSAVE = 576,
    LEGACY_FEATURES = 3,
    FIRST_EXTENDED_FEATURE = 2,

    HAS_XSAVE_AND_SS = 7, /* uc_flags */
    SS_SHIFT = 48,
    TRAP_AND_DIRECTION = 0x500,
};

struct signal_frame {
    uint64_t return_address;
    ucontext_t context;
};

#define AT(name) offsetof(struct user_regs_struct, name)

/* Where ptrace() has the registers of a frame, in its order. */
static const size_t places[] = {AT(r8),  AT(r9),  AT(r10), AT(r11), AT(r12), AT(r13),
                                AT(r14), AT(r15), AT(rdi), AT(rsi), AT(rbp), AT(rbx),
                                AT(rdx), AT(rax), AT(rcx), AT(rsp), AT(rip), AT(eflags)};

bool frame_unwind(struct tracee *tracee, uint64_t frame)
{
    uint64_t registers[G_N_ELEMENTS(places)];

    if (!image_read(tracee->image, frame_register_address(frame, REG_R8), registers,
                    sizeof registers))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        G_STRUCT_MEMBER(uint64_t, &tracee->registers, places[i]) = registers[i];
    return true;
}

uint64_t frame_register_address(uint64_t frame, int number)
{
    return frame + offsetof(struct signal_frame, context.uc_mcontext.gregs) +
           number * sizeof(greg_t);
}

uint64_t frame_data_address(const struct tracee *tracee)
{
    return (tracee->registers.rsp - RED_ZONE - DATA_SIZE) / CALL_ALIGNMENT * CALL_ALIGNMENT;
}

static bool fetch_state(struct tracee *tracee)
{
    if (tracee->xsave.iov_base != NULL)
        return true;
    tracee->xsave = (struct iovec){g_malloc0(MOST_XSAVE), MOST_XSAVE};
    return ptrace(PTRACE_GETREGSET, tracee->tid, NT_X86_XSTATE, &tracee->xsave) == 0 &&
           ptrace(PTRACE_GETSIGMASK, tracee->tid, sizeof tracee->signal_mask,
                  &tracee->signal_mask) == 0;
}

/* The kernel refuses an area that is larger than the thread's own, so it ends with the last part in
 * use. */
static size_t mark_xsave(char *area)
{
    struct _fpx_sw_bytes marks = {.magic1 = FP_XSTATE_MAGIC1, .xstate_size = LEAST_XSAVE};
    unsigned size, offset, unused;

    memcpy(&marks.xstate_bv, area + FEATURES_AT, sizeof marks.xstate_bv);
    marks.xstate_bv |= LEGACY_FEATURES;
    for (unsigned feature = FIRST_EXTENDED_FEATURE; marks.xstate_bv >> feature != 0; feature++) {
        if (!(marks.xstate_bv >> feature & 1))
            continue;
        __cpuid_count(XSAVE_LEAF, feature, size, offset, unused, unused);
        marks.xstate_size = MAX(marks.xstate_size, offset + size);
    }
    marks.extended_size = marks.xstate_size + FP_XSTATE_MAGIC2_SIZE;
    memcpy(area + SOFTWARE_BYTES_AT, &marks, sizeof marks);
    memcpy(area + marks.xstate_size, &(uint32_t){FP_XSTATE_MAGIC2}, FP_XSTATE_MAGIC2_SIZE);
    return marks.extended_size;
}

/* Flags that are not valid leave the alternate signal stack as it is. */
static struct signal_frame frame_of(const struct tracee *tracee, uint64_t xsave_address)
{
    const struct user_regs_struct *saved = &tracee->registers;
    bool restarts = tracee_was_waiting(tracee);
    uint64_t registers[NGREG] = {[REG_CSGSFS] = saved->cs | saved->ss << SS_SHIFT};
    struct signal_frame frame = {
        tracee->landmarks->restorer,
        {.uc_flags = HAS_XSAVE_AND_SS,
         .uc_stack.ss_flags = SS_ONSTACK | SS_DISABLE,
         .uc_mcontext.fpregs = (fpregset_t)xsave_address},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        registers[i] = G_STRUCT_MEMBER(uint64_t, saved, places[i]);
    if (restarts) {
        registers[REG_RAX] = saved->orig_rax;
        registers[REG_RIP] -= SYSCALL_LENGTH;
    }
    memcpy(frame.context.uc_mcontext.gregs, registers, sizeof registers);
    memcpy(&frame.context.uc_sigmask, &tracee->signal_mask, sizeof tracee->signal_mask);
    return frame;
}

bool frame_push(struct tracee *tracee, uint64_t address, const void *data, size_t size,
                struct user_regs_struct *call)
{
    g_assert(size <= DATA_SIZE);
    if (!fetch_state(tracee))
        return false;

    g_autofree char *xsave = g_memdup2(tracee->xsave.iov_base, MOST_XSAVE);
    size_t xsave_size = mark_xsave(xsave);
    uint64_t xsave_address =
        (frame_data_address(tracee) - xsave_size) / XSAVE_ALIGNMENT * XSAVE_ALIGNMENT;
    const struct signal_frame frame = frame_of(tracee, xsave_address);

    tracee->frame = (xsave_address - sizeof frame) / CALL_ALIGNMENT * CALL_ALIGNMENT -
                    sizeof frame.return_address;
    *call = tracee->registers;
    call->rip = address;
    call->rsp = tracee->frame;
    call->rsi = frame_data_address(tracee);
    call->orig_rax = UINT64_MAX;
    call->eflags &= ~TRAP_AND_DIRECTION;
    return image_write(tracee->image, frame_data_address(tracee), data, size) &&
           image_write(tracee->image, xsave_address, xsave, xsave_size) &&
           image_write(tracee->image, tracee->frame, &frame, sizeof frame);
}
