/* The boot code, as bytes. */

    .section .rodata
    .globl boot_code, boot_code_end
boot_code:
    .incbin "tools/attach/x86_64/boot.bin"
boot_code_end:

    .section .note.GNU-stack, "", %progbits
