/*
 * The entry and exit of a probed call on x86-64, and the thunks between them: see probe/call.c.
 *
 * Every instruction has call frame information, so that signal handlers can walk the stack. Words
 * are handed on below the stack pointer, where the ABI keeps signal handlers out.
 */
#include "probe/thunks.h"

#define GENERAL_SIZE 96
#define REGISTERS_SIZE (GENERAL_SIZE + 16 * 16)

#define DW_CFA_def_cfa_expression 0x0f
#define DW_CFA_expression 0x10
#define DW_OP_deref 0x06
#define DW_OP_const1s 0x09
#define DW_OP_const4u 0x0c
#define DW_OP_and 0x1a
#define DW_OP_plus 0x22
#define DW_OP_plus_uconst 0x23
#define DW_OP_shl 0x24
#define DW_OP_ge 0x2a
#define DW_OP_lit(n) (0x30 + (n))
#define DW_EH_PE_pcrel_sdata4 0x1b
#define RIP 16
#define VALUE_OF_RSP 0x77, 0
#define VALUE_OF_RIP 0x80, 0
#define START_OF_THUNK VALUE_OF_RIP, DW_OP_const1s, 0x100 - CT_THUNK_SIZE, DW_OP_and

.macro function name
    .globl \name
    .hidden \name
    .type \name, @function
    .p2align 4
\name:
    .cfi_startproc
.endm

.macro end_function name
    .cfi_endproc
    .size \name, . - \name
.endm

/* Compilers call a function that they know on a stack that is not aligned. */
.macro open_frame
    push %rbp
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset %rbp, 0
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    sub $REGISTERS_SIZE, %rsp
    and $-16, %rsp
.endm

.macro close_frame above
    leave
    .cfi_def_cfa %rsp, \above
    .cfi_restore %rbp
.endm

.macro save_one register, number
    mov \register, 8 * \number(%rsp)
.endm

.macro load_one register, number
    mov 8 * \number(%rsp), \register
.endm

.macro each_general action
    \action %rax, 0
    \action %rdx, 1
    \action %rcx, 2
    \action %rsi, 4
    \action %rdi, 5
    \action %r8, 8
    \action %r9, 9
    \action %r10, 10
    \action %r11, 11
.endm

.macro save_vectors
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movaps %xmm\number, GENERAL_SIZE + 16 * \number(%rsp)
    .endr
.endm

.macro load_registers
    each_general load_one
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movaps GENERAL_SIZE + 16 * \number(%rsp), %xmm\number
    .endr
.endm

    .text

/*
 * The stack has the probe, then the return address. ct_probe_enter() replaces the first with where
 * to go on, and the second with a thunk if that is the way.
 */
function ct_entry_stub
    .cfi_def_cfa_offset 16
    open_frame
    each_general save_one
    mov calltap_private_has_passes@GOTPCREL(%rip), %rax
    cmpb $0, (%rax)
    je 2f
    mov %rsp, %rdi
    lea 24(%rbp), %rsi
    mov 8(%rbp), %rdx
    call ct_probe_pass
    test %al, %al
    jz 2f
    each_general load_one
    .cfi_remember_state
    close_frame 16
    add $8, %rsp
    .cfi_def_cfa_offset 8
    jmp *-8(%rsp)
2:
    .cfi_restore_state
    save_vectors
    mov %rsp, %rdi
    lea 24(%rbp), %rsi
    mov 8(%rbp), %rdx
    call ct_probe_enter
    test %al, %al
    load_registers
    close_frame 16
    jz 1f
    .cfi_remember_state
    add $16, %rsp
    .cfi_def_cfa_offset 0
    jmp *-8(%rsp)
1:
    .cfi_restore_state
    add $8, %rsp
    .cfi_def_cfa_offset 8
    jmp *-8(%rsp)
end_function ct_entry_stub

function ct_exit_stub
    open_frame
    each_general save_one
    save_vectors
    mov %rsp, %rdi
    lea 16(%rbp), %rsi
    call ct_probe_leave
    load_registers
    close_frame 8
    .globl ct_just_return
    .hidden ct_just_return
ct_just_return:
    ret
end_function ct_exit_stub

/* In a thunk's frame, with the exception in rax and the caller's address in rdx. */
function ct_landing_pad
    .cfi_def_cfa_offset 0
    .cfi_register RIP, %rdx
    push %rdx
    .cfi_def_cfa_offset 8
    .cfi_offset RIP, -8
    open_frame
    mov %rax, %rdi
    lea 16(%rbp), %rsi
    call ct_probe_unwind
    ud2
end_function ct_landing_pad

/*
 * Each starts 2 bytes into its 16, so that the distance in its push is the low half of an aligned
 * word. An unwinder reads the caller's address through that same distance.
 *
 *     2: call    6: push    12: jmp
 */
    .p2align 4
function ct_thunks
    .cfi_personality DW_EH_PE_pcrel_sdata4, ct_probe_personality
    .cfi_escape DW_CFA_def_cfa_expression, 11, VALUE_OF_RSP, VALUE_OF_RIP, DW_OP_lit(15), DW_OP_and, \
        DW_OP_lit(12), DW_OP_ge, DW_OP_lit(3), DW_OP_shl, DW_OP_plus
    .cfi_escape DW_CFA_expression, RIP, 22, START_OF_THUNK, DW_OP_plus_uconst, 8, DW_OP_deref, \
        DW_OP_const4u, 0xff, 0xff, 0xff, 0xff, DW_OP_and, START_OF_THUNK, DW_OP_plus, \
        DW_OP_plus_uconst, 12
    int3
    .set .Loffset, 0
    .rept CT_THUNKS
    int3
    call *-16(%rsp)
    push ct_thunk_returns + .Loffset(%rip)
    .byte 0xe9
    .long ct_exit_stub - (. + 4)
    .set .Loffset, .Loffset + 8
    .endr
end_function ct_thunks

    .section .note.GNU-stack, "", @progbits
