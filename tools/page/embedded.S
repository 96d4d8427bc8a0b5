/* The files of the web page, as strings. The assembler finds them through -I. */

.macro text name, files:vararg
    .globl \name
\name:
    .irp file, \files
    .incbin "tools/page/\file"
    .endr
    .byte 0
.endm

    .section .rodata
    text page_html, page.html
    text page_style, page.css
    text page_script, common.js, summary.js, table.js, flame.js, activity.js

    .section .note.GNU-stack, "", %progbits
