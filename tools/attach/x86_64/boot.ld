/* The boot code: one page that starts with its entry, and a page of zeros for its variables. */
SECTIONS
{
    .text 0 : { *(.text.enter) *(.text .text.*) *(.rodata .rodata.*) }
    ASSERT(SIZEOF(.text) <= 4096, "the boot code does not fit in its page")
    .bss 4096 : { boot_variables = .; *(.bss .bss.*) }
    /DISCARD/ : { *(.comment .note.* .eh_frame) }
}
