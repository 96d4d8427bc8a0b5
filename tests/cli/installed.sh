# shellcheck shell=bash
# For tests that use calltap as it is installed, from the staging folder that make check fills.
# shellcheck source=tests/tap.sh
source "$SOURCE_DIR/tests/tap.sh"

PROGRAMS=$SOURCE_DIR/tests/cli/programs

# build OUTPUT SOURCE [FLAG...]
build() {
    local flags
    read -ra flags <<<"$(pkg-config --cflags --libs calltap)"
    "${COMPILER:-cc}" -O2 -g -Wall -Wextra -Werror -D_GNU_SOURCE -pthread -o "$@" "${flags[@]}"
}

# program NAME [FLAG...]: build programs/NAME.c as ./NAME, or copy an earlier test's build of it.
# So the flags must name no file of the test's own.
program() {
    local kept compiled=$BUILD_DIR/tests/compiled
    kept=$compiled/$1.$(cksum <<<"${COMPILER-} $* $(cksum "$PROGRAMS/$1.c" "$PROGRAMS"/*.h)" | tr -d ' ')
    if [[ ! -f $kept ]]; then
        mkdir -p "$compiled"
        build "$kept.$BASHPID" "$PROGRAMS/$1.c" "${@:2}"
        mv "$kept.$BASHPID" "$kept"
    fi
    cp --remove-destination "$kept" "$1"
}

# Build the key-value sample as ./libkv.so.
build_kv() {
    build libkv.so "$SOURCE_DIR/samples/kv/kv.c" -shared -fPIC
}

# calltap wrap, for a header whose hundreds of functions would take the optimiser most of a minute.
wrap_unoptimised() {
    printf '%s\n' '#!/bin/sh' 'exec cc "$@" -O0' >quick-cc
    chmod +x quick-cc
    CC=$PWD/quick-cc calltap wrap "$@"
}

# satisfies FILE JQ-CONDITION: it has at least one result, and all are true. Here "all" is false for
# no elements. The file is read by "input", because jq -e of version 1.6 passes an empty one.
satisfies() {
    need jq
    jq -en 'def all(elements; condition): [elements | condition] | length > 0 and (any(not) | not);
        def all(condition): all(.[]; condition);
        def all: all(.);
        input | ['"$2"'] | all' "$1" >/dev/null || fail "not so: $2 in $(head -c 4000 "$1")"
}

# query PATH JQ-FILTER [REPORT-OPTION...]
query() {
    need jq
    # jq 1.7 prints 75.0 as it was written, unless it has done arithmetic on it.
    calltap report --format json "${@:3}" "$1" |
        jq -nr 'input | walk(if type == "number" then . + 0 else . end) | '"$2"
}

# field PATH SITE KEY
field() {
    query "$1" ".sites[] | select(.name == \"$2\") | .$3"
}

# holds PATH JQ-CONDITION, in which site("name") is that site's object.
holds() {
    calltap report --format json "$1" >report.json
    satisfies report.json "def site(\$name): first(.sites[] | select(.name == \$name)); $2"
}

# About 8 MB that compresses like real data, in the file "input".
make_input() {
    seq 1 1200000 >input
}

# Record a scenario of programs/events.c, whose times are exact, into the folder "trace".
# record_events SCENARIO [RECORD-OPTION...]
record_events() {
    [[ -x events ]] || program events -rdynamic
    rm -rf trace
    CALLTAP_CLOCK=monotonic calltap record -o trace "${@:2}" -- ./events "$1"
}

# Print a trace that programs/forged_stacks.c makes up.
forge() {
    [[ -x forged_stacks ]] || program forged_stacks -I"$SOURCE_DIR" -O0
    ./forged_stacks "$@"
}

# patch_file FILE OFFSET BYTES
patch_file() {
    printf '%b' "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# For a trace whose header a test has changed on purpose.
drop_checksums() {
    patch_file "$1" 2048 '\0\0\0\0'
}

# A listing without what differs from run to run, or with the source's layout.
plain_log() {
    calltap log "$@" | sed -E '1{/\(pid /d}; s/tid [0-9]+/tid N/; s/ +[a-z_]+\.c:[0-9]+$//'
}

# refused STATUS WORDS ARGUMENT...
refused() {
    ends_with "$1" calltap "${@:3}"
    has err "$2"
}

started=()

# Kill the process when the test ends.
own() {
    started+=("$1")
    trap 'kill -KILL "${started[@]}" 2>/dev/null || true' EXIT
}

eventually() {
    for _ in {1..500}; do
        ("$@") >/dev/null 2>&1 && return
        sleep 0.02
    done
    fail "never so: $*"
}

# sample SCENARIO [ARGUMENT]: of programs/$SAMPLED.c, into the folder "trace", with $OPTIONS.
sample() {
    local name=${SAMPLED:-sampled} options
    read -ra options <<<"${OPTIONS---sample 1000}"
    [[ -x $name ]] || program "$name"
    rm -rf trace
    timeout -s KILL 40 calltap record -o trace "${options[@]}" -- "./$name" "$@"
}

# profiled JQ-CONDITION [REPORT-OPTION...], in which ms("name") is that function's total time.
profiled() {
    calltap report --format json "${@:2}" trace >report.json
    # shellcheck disable=SC2016 # jq has variables too
    (satisfies report.json 'def ms($name): [.functions[] | select(.name == $name and .kind != "site") | .total_ns / 1e6] | add // 0;
        def near($value; $margin): . - $value | fabs <= $margin; '"$1") ||
        fail "the report is: $(calltap report "${@:2}" trace)"
}

# paths MEASURE [REPORT-OPTION...]: a line for each row of the tree, such as "main;[scope] 3".
paths() {
    need jq
    calltap report --format json --tree "${@:2}" trace | jq -nr --arg measure "$1" 'input.tree as $rows |
        def path: (if .parent then $rows[.parent] | path + ";" else "" end) +
            (if .kind == "site" then "[\(.name)]" else .name end);
        $rows[] | select(.measure == $measure) | "\(path) \(.self_count)"' | tee paths >/dev/null
}

# record_exactly FOLDER SCENARIO [ARGUMENT]: of programs/exported.c, with $OPTIONS.
record_exactly() {
    local options
    read -ra options <<<"${OPTIONS-}"
    [[ -x exported ]] || program exported -rdynamic
    CALLTAP_CLOCK=monotonic calltap record -o "$1" "${options[@]}" -- ./exported "${@:2}"
}

# consume SCRIPT PACKAGE ARGUMENT...: leaves what consumers/SCRIPT.mjs prints in seen.json.
consume() {
    local packages=$BUILD_DIR/node/node_modules
    need node nodejs
    [[ -d $packages/$2 ]] || skip "needs the npm package $2, which ./quickstart test installs"
    node "$SOURCE_DIR/tests/cli/consumers/$1.mjs" "$packages" "${@:3}" >seen.json
}

in_devtools() {
    consume devtools @paulirish/trace_engine "$1"
}

# in_browser FILE TABLE SEARCH
in_browser() {
    need chromium
    consume browser playwright-core "$(command -v chromium)" "$@"
    satisfies seen.json '.faults == [] and .injected == 0'
}

# To a process that is not the command's child.
need_attaching() {
    local scope
    [[ $(uname -m) == x86_64 ]] || skip "calltap attaches only on x86-64"
    scope=$(cat /proc/sys/kernel/yama/ptrace_scope 2>/dev/null || echo 0)
    ((scope == 0 || (EUID == 0 && scope < 3))) || skip "needs root, or kernel.yama.ptrace_scope=0"
}
