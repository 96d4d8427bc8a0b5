/*
 * The entry and exit of a probed call on AArch64, and the thunks between them: see probe/call.c.
 * Every instruction has call frame information, so that signal handlers can walk the stack.
 *
 * This file has no note that asks for BTI, and must not get one: a thunk has no landing mark.
 */
#include "probe/thunks.h"

#define LINK (19 * 8)
#define VECTORS (LINK + 8)
#define REGISTERS_SIZE (VECTORS + 32 * 16)

#define DW_CFA_expression 0x10
#define DW_OP_deref 0x06
#define DW_OP_const8u 0x0e
#define DW_OP_and 0x1a
#define DW_OP_plus 0x22
#define DW_OP_plus_uconst 0x23
#define DW_EH_PE_pcrel_sdata4 0x1b
#define X30 30
#define DW_OP_breg30 0x8e

/* An unwinder finds x30 as the function saved it, which may be with a signature above bit 47. */
#define THUNK_MASK DW_OP_const8u, 0x100 - CT_THUNK_SIZE, 0xff, 0xff, 0xff, 0xff, 0xff, 0, 0
#define WORD_OF_THUNK DW_OP_breg30, 0, THUNK_MASK, DW_OP_and, DW_OP_plus_uconst, 8

/* While x30 points into a thunk, whose last word is the distance to the caller's address. */
#define CALLER_IS_THUNKS \
    .cfi_escape DW_CFA_expression, X30, 30, WORD_OF_THUNK, DW_OP_deref, WORD_OF_THUNK, DW_OP_plus

.macro function name
    .globl \name
    .hidden \name
    .type \name, %function
    .p2align 4
\name:
    .cfi_startproc
.endm

.macro end_function name
    .cfi_endproc
    .size \name, . - \name
.endm

.macro each_pair action
    \action x0, x1, [sp, 0 * 8]
    \action x2, x3, [sp, 2 * 8]
    \action x4, x5, [sp, 4 * 8]
    \action x6, x7, [sp, 6 * 8]
    \action x8, x9, [sp, 8 * 8]
    \action x10, x11, [sp, 10 * 8]
    \action x12, x13, [sp, 12 * 8]
    \action x14, x15, [sp, 14 * 8]
    \action x16, x17, [sp, 16 * 8]
    \action x18, x30, [sp, 18 * 8]
    \action q0, q1, [sp, VECTORS + 0 * 16]
    \action q2, q3, [sp, VECTORS + 2 * 16]
    \action q4, q5, [sp, VECTORS + 4 * 16]
    \action q6, q7, [sp, VECTORS + 6 * 16]
    \action q8, q9, [sp, VECTORS + 8 * 16]
    \action q10, q11, [sp, VECTORS + 10 * 16]
    \action q12, q13, [sp, VECTORS + 12 * 16]
    \action q14, q15, [sp, VECTORS + 14 * 16]
    \action q16, q17, [sp, VECTORS + 16 * 16]
    \action q18, q19, [sp, VECTORS + 18 * 16]
    \action q20, q21, [sp, VECTORS + 20 * 16]
    \action q22, q23, [sp, VECTORS + 22 * 16]
    \action q24, q25, [sp, VECTORS + 24 * 16]
    \action q26, q27, [sp, VECTORS + 26 * 16]
    \action q28, q29, [sp, VECTORS + 28 * 16]
    \action q30, q31, [sp, VECTORS + 30 * 16]
.endm

.macro save_registers
    sub sp, sp, REGISTERS_SIZE
    .cfi_adjust_cfa_offset REGISTERS_SIZE
    each_pair stp
    .cfi_rel_offset x30, LINK
    mov x0, sp
.endm

.macro load_registers above
    each_pair ldp
    .cfi_restore x30
    add sp, sp, REGISTERS_SIZE + \above
    .cfi_def_cfa_offset 0
.endm

    .text

/* The stack has the probe. ct_probe_enter() says where to go on in x17, and through what in x30. */
function ct_entry_stub
    .cfi_def_cfa_offset 16
    save_registers
    add x1, sp, REGISTERS_SIZE + 16
    ldr x2, [sp, REGISTERS_SIZE]
    bl ct_probe_pass
    eor w0, w0, 1
    tst w0, 0xff
    b.eq 2f
    mov x0, sp
    add x1, sp, REGISTERS_SIZE + 16
    ldr x2, [sp, REGISTERS_SIZE]
    bl ct_probe_enter
2:
    tst w0, 0xff
    load_registers 16
    b.eq 1f
    br x30
1:
    br x17
end_function ct_entry_stub

function ct_exit_stub
    CALLER_IS_THUNKS
    ldr x17, [x30, 4]
    add x17, x17, x30
    ldr x30, [x17, 4]
    .cfi_restore x30
    save_registers
    add x1, sp, REGISTERS_SIZE
    bl ct_probe_leave
    load_registers 0
    .globl ct_just_return
    .hidden ct_just_return
ct_just_return:
    ret
end_function ct_exit_stub

/* In a thunk's frame, with the exception in x0 and the caller's address in x1. */
function ct_landing_pad
    .cfi_register x30, x1
    stp x29, x1, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_rel_offset x30, 8
    mov x2, x1
    add x1, sp, 16
    bl ct_probe_unwind
    brk 0
end_function ct_landing_pad

/* The first thunk is not used, so an address just before any other is still among them. */
function ct_thunks
    .cfi_personality DW_EH_PE_pcrel_sdata4, ct_probe_personality
    CALLER_IS_THUNKS
    .set .Loffset, 0
    .rept CT_THUNKS
    blr x17
    b ct_exit_stub
    .quad ct_thunk_returns + .Loffset - .
    .set .Loffset, .Loffset + 8
    .endr
end_function ct_thunks

    .section .note.GNU-stack, "", %progbits
