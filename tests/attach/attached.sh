# shellcheck shell=bash
# For tests that attach to the programs of tests/cli/programs/attached*.c.
# shellcheck source=tests/cli/installed.sh
source "$SOURCE_DIR/tests/cli/installed.sh"

# launch COMMAND...: sets $pid, and $job to wait for.
launch() {
    need_attaching
    rm -f pid stop go
    "$@" &
    job=$!
    own "$job"
    eventually test -e pid
    pid=$(cat pid)
    own "$pid"
}

# plain NAME [FLAG...]: build it with no trace of calltap.
plain() {
    need_attaching
    [[ -x $1 ]] || program "$1" -Wl,--as-needed "${@:2}"
}

# start SCENARIO [LAUNCHER...]
start() {
    plain attached
    launch "${@:2}" ./attached "$1"
}

# The program must not have noticed anything.
finish() {
    touch stop
    wait "$job" || fail "the program ended with status $?"
}

# window [OPTION...]: a short one, into the folder "trace".
window() {
    rm -rf trace
    timeout -s KILL 60 calltap record --pid "$pid" --for 50ms -o trace "$@"
}

is_recorded() {
    compgen -G "${1:-trace}/*.calltap"
}

# open_window [OPTION...]: sets $recorder, and waits until it records.
open_window() {
    rm -rf trace
    calltap record --pid "$pid" -o trace "$@" 2>recorder.err &
    recorder=$!
    own "$recorder"
    eventually is_recorded
    eventually status_has 'any(.tracers[]; .name == "profiler" and .state == "enabled")'
}

close_window() {
    kill -TERM "$recorder"
    wait "$recorder" || fail "the command ended with status $?: $(cat recorder.err)"
}

status_has() {
    calltap ctl "$pid" status --format json >status.json && (satisfies status.json "$1")
}

state() {
    need python3
    python3 -B "$SOURCE_DIR/tests/attach/state.py" "$pid"
}

is_as_before() {
    state | same_lines before -
}
