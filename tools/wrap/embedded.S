/* The headers that a layer carries with it, as one string. */
    .section .rodata
    .globl embedded_headers
    .hidden embedded_headers
embedded_headers:
    .incbin "install/embedded.h"
    .byte 0

    .section .note.GNU-stack, "", %progbits
