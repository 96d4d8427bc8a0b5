# Turn the output of "calltap COMMAND --help" into its manual page, so that the two cannot differ.
# Variables: command, version, and summary (the command's line of "calltap --help").

function roff(text) {
    gsub(/\\/, "\\\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/…/, "...", text)
    return "\\&" text
}

function section(title) {
    set_literal(0)
    if (title != current)
        print ".SH " title
    current = title
}

function set_literal(is_wanted) {
    if (is_wanted != is_literal)
        print is_wanted ? ".nf" : ".fi"
    is_literal = is_wanted
}

BEGIN {
    print ".TH CALLTAP-" toupper(command) " 1 \"\" \"calltap " version "\""
    section("NAME")
    print "calltap\\-" command " \\- " tolower(substr(summary, 1, 1)) substr(summary, 2)
}

/^Usage:/ { section("SYNOPSIS"); next }
/Options:$/ { section("OPTIONS"); next }
/^Examples?:/ { section("EXAMPLES"); next }

/^$/ {
    if (current == "SYNOPSIS")
        section("DESCRIPTION")
    is_new_paragraph = current == "DESCRIPTION" && has_described
    next
}

current == "OPTIONS" {
    sub(/^ +/, "")
    match($0, /  +/)
    print ".TP\n.B " roff(substr($0, 1, RSTART - 1))
    print roff(substr($0, RSTART + RLENGTH)) "."
    next
}

{
    if (is_new_paragraph)
        print ".PP"
    is_new_paragraph = 0
    has_described = current == "DESCRIPTION"
    set_literal(sub(/^  /, "") && current != "SYNOPSIS")
    print roff($0)
}

END {
    section("SEE ALSO")
    print ".BR calltap (1)"
}
