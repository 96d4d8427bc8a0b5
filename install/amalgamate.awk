# Join the named headers, and all of ours that they include, into one that needs no library.
# With is_embedded, for the inside of a generated header: no comments, and no heading.

function add(header,    path, line, is_in_comment, was_blank) {
    if (header in added)
        return
    added[header] = 1
    path = root "/" header
    while ((getline line <path) > 0) {
        if (line ~ /^#include <calltap\//) {
            add(substr(line, 11, length(line) - 11))
        } else if (line == "#include <stdbool.h>") {
            continue
        } else if (is_embedded && (is_in_comment || line ~ /^ *\/\*/)) {
            is_in_comment = line !~ /\*\//
        } else if (!is_embedded || line != "") {
            print line
        }
    }
    close(path)
}

# <stdbool.h> is left out, because a project in C89 may have a bool of its own.
function for_each_word_of_bool(form,    words, i) {
    split("bool _Bool true 1 false 0", words)
    print "#ifndef __cplusplus"
    for (i = 1; i in words; i += 2) {
        printf "#pragma %s_macro(\"%s\")\n", form, words[i]
        if (form == "push")
            printf "#undef %s\n#define %s %s\n", words[i], words[i], words[i + 1]
    }
    print "#endif"
}

BEGIN {
    if (!is_embedded) {
        print "/*"
        print " * calltap's annotations and declared APIs as one file, to copy into a project. It needs no"
        print " * library. Its sites work whenever the process has calltap, of this or any later release."
        print " */"
    }
    print "/* From calltap " version ". Copyright (c) The calltap authors. SPDX-License-Identifier: MIT */"
    print "#ifndef CALLTAP_OPTIONAL\n#define CALLTAP_OPTIONAL\n#endif"
    if (!is_embedded)
        print "#if __INCLUDE_LEVEL__\n#pragma GCC system_header\n#endif"
    for_each_word_of_bool("push")
    for (i = 1; i < ARGC; i++)
        add(ARGV[i])
    for_each_word_of_bool("pop")
}
