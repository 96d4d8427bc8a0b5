# shellcheck shell=bash
# For test files that run many scenarios of a few programs.
# shellcheck source=tests/cli/installed.sh
source "$SOURCE_DIR/tests/cli/installed.sh"

# record_scenario "PROGRAM SCENARIO [ARGUMENT]" [RECORD-OPTION...]: into the folder "trace", with
# the output in the files out and err. It must end with $STATUS, or else 0.
record_scenario() {
    local words
    read -ra words <<<"$1"
    [[ -x ${words[0]} ]] || program "${words[0]}"
    rm -rf trace
    ulimit -c 0
    ends_with "${STATUS:-0}" timeout -s KILL 40 calltap record -o trace "${@:2}" -- \
        "./${words[0]}" "${words[@]:1}"
}

# The sites of "trace", as in "inner=2 outer=1".
counts() {
    query trace '[.sites[] | "\(.name)=\(.count)"] | sort | join(" ")'
}

# says TEXT COMMAND-ARGUMENT...: calltap succeeds, with TEXT in its output or its messages.
says() {
    calltap "${@:2}" >said 2>&1 || fail "calltap ${*:2}: $(cat said)"
    has said "$1"
}

need_root() {
    ((EUID == 0)) || skip "only root can $*"
}

# need_namespace UNSHARE-OPTION...
need_namespace() {
    unshare "$@" true 2>/dev/null || skip "'unshare $*' is not allowed here"
}

# serve COMMAND...: start one that says "ready", and then "served" for each byte. Its pid is $served.
serve() {
    mkfifo requests
    "$@" <requests >answers &
    served=$!
    own "$served"
    exec {requests}>requests
    eventually grep -q ready answers
}

# in_window REQUESTS RECORD-OPTION...: record so many of its requests into the folder "trace".
in_window() {
    local recorder
    calltap record --pid "$served" -o trace "${@:2}" &
    recorder=$!
    own "$recorder"
    eventually sh -c "calltap ctl $served status | grep -q 'profiler.*enabled'"
    head -c "$1" /dev/zero >&"$requests"
    eventually awk -v wanted="$1" '/served/ { count++ } END { exit count != wanted }' answers
    kill -TERM "$recorder"
    wait "$recorder"
}
