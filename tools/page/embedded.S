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

    /* Each module comes after those that it imports. */
    text page_script, script/format.js, script/filter.js, script/tree.js, script/spans.js, \
        script/state.js, script/data.js, script/dom.js, script/colors.js, \
        script/grid.js, script/details.js, script/flame.js, script/lanes.js, \
        script/timeline.js, script/overview.js, script/sites.js, script/functions.js, \
        script/lists.js, script/notable.js, script/changes.js, \
        script/findings.js, script/main.js

    .section .note.GNU-stack, "", %progbits
