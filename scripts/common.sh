# shellcheck shell=bash
# What the project's scripts share. Source it with the top of the tree in $top.
: "${top:?}"

# libtool is a long script that starts anew for each object, and Debian's sh reads it in half the time.
export CONFIG_SHELL=/bin/sh

say() {
    printf '\n== %s\n' "$*${CI:+ (at $(date +%T))}"
}

# An optional package may be given as "NAME|NAME", where distributions differ. Either will do.
is_installed() {
    local name

    for name in ${1//|/ }; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) != installed* ]] || return 0
    done
    return 1
}

# Print the name that this distribution has for a package, or fail.
available_name() {
    local name

    for name in ${1//|/ }; do
        # For a name that it does not know, apt lists the packages whose names contain it.
        if [[ $(LC_ALL=C apt-cache policy "$name" 2>/dev/null) == "$name:"*"Candidate: "[0-9]* ]]; then
            echo "$name"
            return
        fi
    done
    return 1
}

# missing_packages PACKAGE...: prints those that apt would have to install.
missing_packages() {
    local package

    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu. Going on, in case you have the likes of: $*" >&2
        return
    fi
    for package; do
        is_installed "$package" || echo "$package"
    done
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    else
        sudo "$@"
    fi
}

# Once a run. One unreachable source fails it, though the lists of the others are good.
update_package_lists() {
    [[ -z ${has_updated_lists-} ]] || return 0
    has_updated_lists=yes
    as_root apt-get update -qq || echo "Could not update apt's lists. Going on with the old ones." >&2
}

debian_mirror() {
    # shellcheck disable=SC2016 # apt expands it
    apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p
}

apt_install() {
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends --no-remove "$@"
}

# Install those of the named Debian packages that are missing, or fail.
install_packages() {
    local missing

    mapfile -t missing < <(missing_packages "$@")
    ((${#missing[@]} > 0)) || return 0
    say "Installing ${missing[*]}"
    update_package_lists
    if ! apt_install "${missing[@]}"; then
        echo "Could not install them. As root, run: apt-get install ${missing[*]}" >&2
        return 1
    fi
}

leave_out() {
    echo "Leaving out $1: $2. What needs it will be skipped." >&2
}

# The same for peers and test tools: one that cannot be had does not keep out the others.
install_optional_packages() {
    local package name missing available=()

    mapfile -t missing < <(missing_packages "$@")
    ((${#missing[@]} > 0)) || return 0
    if ! as_root true; then
        leave_out "${missing[*]}" "only root can install packages"
        return
    fi
    update_package_lists
    for package in "${missing[@]}"; do
        if name=$(available_name "$package"); then
            available+=("$name")
        else
            leave_out "${package//|/ or }" "this distribution has no such package"
        fi
    done
    ((${#available[@]} > 0)) || return 0
    say "Installing ${available[*]}"
    # apt installs all or nothing, and does not say in a stable form which one is to blame.
    apt_install "${available[@]}" && return
    for package in "${available[@]}"; do
        is_installed "$package" || apt_install "$package" || leave_out "$package" "it failed to install"
    done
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
