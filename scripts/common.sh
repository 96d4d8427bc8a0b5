# shellcheck shell=bash
# What the project's scripts share. Source it with the top of the tree in $top.
: "${top:?}"

say() {
    printf '\n== %s\n' "$*${CI:+ (at $(date +%T))}"
}

# Install those of the named Debian packages that are missing.
install_packages() {
    local package missing=() as_root=()

    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu. Going on, in case you have the likes of: $*" >&2
        return
    fi
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    say "Installing ${missing[*]}"
    ((EUID == 0)) || as_root=(sudo)
    if ! "${as_root[@]}" apt-get update -qq ||
        ! "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
            apt-get install -y -qq --no-install-recommends "${missing[@]}"; then
        echo "Could not install them. As root, run: apt-get install ${missing[*]}" >&2
        return 1
    fi
}

# quietly LOG COMMAND...: show the output only if the command fails.
quietly() {
    "${@:2}" >"$1" 2>&1 || {
        tail -n 60 "$1" >&2
        echo "Failed: ${*:2} (all of the output is in $1)" >&2
        return 1
    }
}

# build_in FOLDER [CONFIGURE-OPTION...]
build_in() {
    local folder=$1
    shift
    mkdir -p "$folder"
    [[ -x $top/configure ]] || quietly "$folder/autoreconf.log" autoreconf --install "$top"
    if [[ ! -f $folder/Makefile || $(cat "$folder/configured" 2>/dev/null) != "$*" ]]; then
        (cd "$folder" && quietly configure.log "$top/configure" "$@")
        echo "$*" >"$folder/configured"
    fi
    quietly "$folder/make.log" make -C "$folder" -j "$(nproc)"
}

# run_tests_in FOLDER MAKE-ARGUMENT...: list the results, explain the failures, and count them.
run_tests_in() {
    local folder=$1 status=0
    shift
    find "$folder" -name '*.trs' -delete
    make -s -C "$folder" -j "$(nproc)" V=0 "$@" || status=$?
    ((status == 0)) || cat "$folder/test-suite.log"
    find "$folder" -name '*.trs' -exec cat {} + | awk '
        $1 == ":test-result:" { count[$2 == "PASS" || $2 == "SKIP" ? $2 : "FAIL"]++ }
        END { printf "%d passed, %d failed, %d skipped\n", count["PASS"], count["FAIL"], count["SKIP"] }'
    return "$status"
}
