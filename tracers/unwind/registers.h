/* The machine's registers, by their DWARF numbers. */
#ifndef CT_REGISTERS_H
#define CT_REGISTERS_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>

#if defined(__x86_64__)

enum {
    CT_FRAME_POINTER = 6,
    CT_STACK_POINTER = 7,
    CT_REGISTERS = 17, /* the last is the instruction pointer */
};

#else

enum {
    CT_FRAME_POINTER = 29,
    CT_STACK_POINTER = 31,
    CT_REGISTERS = 32,
};

#endif

struct ct_registers {
    uintptr_t values[CT_REGISTERS];
    uintptr_t pc;
};

#if defined(__x86_64__)

static inline void ct_registers_of(const ucontext_t *context, struct ct_registers *registers)
{
    static const uint8_t order[CT_REGISTERS] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
    };

    for (int i = 0; i < CT_REGISTERS; i++)
        registers->values[i] = context->uc_mcontext.gregs[order[i]];
    registers->pc = context->uc_mcontext.gregs[REG_RIP];
}

/* Only those that a call preserves. */
static inline __attribute__((always_inline)) void ct_registers_here(struct ct_registers *registers)
{
    __asm__ volatile("movq %%rbx, 3*8(%1); movq %%rbp, 6*8(%1); movq %%rsp, 7*8(%1)\n"
                     "movq %%r12, 12*8(%1); movq %%r13, 13*8(%1)\n"
                     "movq %%r14, 14*8(%1); movq %%r15, 15*8(%1); leaq 0(%%rip), %0"
                     : "=a"(registers->pc)
                     : "D"(registers->values)
                     : "memory");
}

/* The syscall instruction leaves the address after itself in rcx. A restart steps back onto it. */
static inline bool ct_was_in_blocking_call(const ucontext_t *context)
{
    const greg_t *values = context->uc_mcontext.gregs;
    const greg_t syscall_size = 2;

    return values[REG_RCX] == values[REG_RIP] + syscall_size ||
           (values[REG_RCX] == values[REG_RIP] && values[REG_RAX] == -EINTR);
}

static inline uintptr_t ct_plain_address(uintptr_t address)
{
    return address;
}

#else

static inline void ct_registers_of(const ucontext_t *context, struct ct_registers *registers)
{
    memcpy(registers->values, context->uc_mcontext.regs, sizeof context->uc_mcontext.regs);
    registers->values[CT_STACK_POINTER] = context->uc_mcontext.sp;
    registers->pc = context->uc_mcontext.pc;
}

static inline __attribute__((always_inline)) void ct_registers_here(struct ct_registers *registers)
{
    __asm__ volatile("stp x19, x20, [%0, 19*8]; stp x21, x22, [%0, 21*8]\n"
                     "stp x23, x24, [%0, 23*8]; stp x25, x26, [%0, 25*8]\n"
                     "stp x27, x28, [%0, 27*8]; stp x29, x30, [%0, 29*8]\n"
                     "mov x9, sp; adr x10, .; stp x9, x10, [%0, 31*8]"
                     :
                     : "r"(registers)
                     : "x9", "x10", "memory");
}

static inline bool ct_was_in_blocking_call(const ucontext_t *context)
{
    const uint32_t *next = (const uint32_t *)context->uc_mcontext.pc;
    const uint32_t supervisor_call = 0xd4000001;

    return *next == supervisor_call ||
           ((int64_t)context->uc_mcontext.regs[0] == -EINTR && next[-1] == supervisor_call);
}

/* Without its pointer authentication code. On older cores the instruction does nothing. */
static inline uintptr_t ct_plain_address(uintptr_t address)
{
    register uintptr_t link __asm__("x30") = address;

    __asm__("hint 7" : "+r"(link));
    return link;
}

#endif

#endif
