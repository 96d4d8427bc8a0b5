# shellcheck shell=bash
# What the test scripts share. A script defines functions called test_*, then calls run_tests.
# Each runs in a new folder with errexit on, and the results are printed as TAP.

: "${SOURCE_DIR:?run the tests with make check}" "${BUILD_DIR:?}"

readonly SKIPPED=77

skip() {
    echo "$*" >"$skip_note"
    exit "$SKIPPED"
}

# Not on standard output, where inside $(...) the message would be taken for a value.
fail() {
    echo "failed: $*" >&2
    exit 1
}

# need COMMAND [DEBIAN-PACKAGE]
need() {
    command -v "$1" >/dev/null || skip "needs $1 (Debian package: ${2:-$1})"
}

# No check below passes because a command printed nothing, unless that is what it asks for.

same() {
    [[ $1 == "$2" ]] || fail "got '$1', expected '$2'"
    [[ -n $1 ]] || fail "both sides are empty; to expect that, use is_empty or prints_nothing"
}

# same_lines FILE FILE, of which one may be "-"
same_lines() {
    local left right
    left=$(cat "$1" && echo .) || fail "cannot read $1"
    right=$(cat "$2" && echo .) || fail "cannot read $2"
    diff <(echo "$left") <(echo "$right") || fail "$1 and $2 differ"
    [[ $left != . ]] || fail "$1 and $2 are both empty"
}

is_empty() {
    [[ -f $1 ]] || fail "there is no file $1"
    [[ ! -s $1 ]] || fail "$1 has: $(head -c 4000 "$1")"
}

# prints_nothing COMMAND..., and succeeds
prints_nothing() {
    local output
    output=$("$@") || fail "status $?: $*"
    [[ -z $output ]] || fail "$* printed: $output"
}

# has FILE TEXT, and its opposite
has() {
    [[ -n $2 ]] || fail "there is no text to look for in $1"
    grep -qF -- "$2" "$1" || fail "no '$2' in: $(head -c 4000 "$1")"
}

# Only "err" may be empty, since a command that has no complaint leaves it so.
lacks() {
    [[ -f $1 ]] || fail "there is no file $1"
    [[ -s $1 || $1 == err ]] || fail "$1 is empty"
    ! grep -qF -- "$2" "$1" || fail "'$2' is in: $(head -c 4000 "$1")"
}

# ends_with STATUS COMMAND...: leaves the output in the files out and err.
ends_with() {
    local expected=$1 status=0
    shift
    "$@" >out 2>err || status=$?
    [[ $status == "$expected" ]] || fail "status $status, not $expected: $*: $(cat err)"
}

# Run a program of the build, under the emulator if there is one, and under a time limit.
run_built() {
    # shellcheck disable=SC2086 # the emulator comes with its options
    timeout -s KILL "${TIME_LIMIT:-60}" ${EMULATOR:-} "$BUILD_DIR/$1" "${@:2}"
}

test_count=0

# run_test NAME COMMAND..., unless $ONLY_TEST is set to words that NAME lacks
run_test() {
    local name=$1 scratch status start=$SECONDS
    shift
    [[ $name == *"${ONLY_TEST:-}"* ]] || return 0
    scratch=$(mktemp -d)
    skip_note=$scratch/skipped
    export CALLTAP_RUNTIME_DIR=$scratch
    mkdir "$scratch/work"
    (
        set -eE -o pipefail
        trap 'echo "failed at line $LINENO: $BASH_COMMAND"' ERR
        cd "$scratch/work"
        "$@"
    ) >"$scratch/log" 2>&1
    status=$?
    test_count=$((test_count + 1))
    if [[ $status == 0 && ! -f $skip_note ]]; then
        echo "ok $test_count - $name"
    elif [[ $status == "$SKIPPED" || -f $skip_note ]]; then # also by a skip in a subshell
        echo "ok $test_count - $name # SKIP $(cat "$skip_note" 2>/dev/null || head -n 1 "$scratch/log")"
    else
        echo "not ok $test_count - $name"
        sed 's/^/# /' "$scratch/log"
    fi
    ((SECONDS - start < 4)) || echo "# $name took $((SECONDS - start)) s"
    chmod -R u+rwX "$scratch"
    rm -rf "$scratch"
}

run_tests() {
    local name
    for name in $(compgen -A function test_); do
        run_test "${name#test_}" "$name"
    done
    ((test_count > 0)) || ONLY_TEST='' run_test "the script has a test to run" false
    echo "1..$test_count"
}
