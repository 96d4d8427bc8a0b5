# shellcheck shell=bash
# Completion of calltap for bash. Commands, options and names come from calltap itself.

# The words that may follow the option $2 of the command $1. None means file names.
_calltap_values() {
    case $1:$2 in
    report:--format) echo table json csv ;;
    export:--format) echo chrome pprof folded html ucx ;;
    diff:--format) echo table json html ;;
    log:--format) echo text json csv ;;
    *:--format) echo table json ;;
    record:-m | ctl:-m | *:--mode) echo accum tree log stream accum,log accum,stream tree,log tree,stream ;;
    *:-s | *:--sort)
        "$_calltap_program" "$1" --sort '' 2>&1 | sed -n 's/.*use one of: //p' | tr -d ,
        ;;
    *:-t | *:--time-unit) echo s ms us ns ;;
    report:--by) echo thread process program ;;
    *:--by) echo thread process ;;
    *:--fail-on) echo time calls errors bytes peak live allocated allocations wait ;;
    diff:--metric) echo peak live allocated allocations ;;
    *:--metric) echo peak live allocated allocations blame wait ;;
    *:--group) echo errno failed result caller thread ;;
    *:--measure) echo samples calls heap locks ;;
    *:--sample-clock) echo cpu waits wall ;;
    *:--sample-event) echo page-faults cycles instructions cache-misses branch-misses ;;
    *:--frames) echo mixed native ;;
    *:-w | *:--wrap) _calltap_listed Wrappers ;;
    *:-p | *:--plugin | ctl:load | ctl:send) _calltap_listed Plug-ins ;;
    ctl:ctl | top:top | list:list) "$_calltap_program" ctl 2>/dev/null | awk 'NR > 1 { print $1 }' ;;
    ctl:[0-9]*) echo status load enable disable unload send record snapshot detach ;;
    ctl:count) [[ ${COMP_WORDS[3]} != send ]] || echo show reset ;;
    ctl:profiler) [[ ${COMP_WORDS[3]} != send ]] || echo snapshot ;;
    esac
}

_calltap_listed() {
    "$_calltap_program" list 2>/dev/null |
        awk -v title="$1" '/^[^ ]/ { is_wanted = $1 ~ title } is_wanted && /^  [^ ]/ { print $1 }'
}

_calltap() {
    local _calltap_program=$1 word=$2 previous=$3 command=${COMP_WORDS[1]} words i

    for ((i = 2; i < COMP_CWORD; i++)); do
        [[ ${COMP_WORDS[i]} == -- ]] || continue
        ((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
        return
    done

    # bash splits --format=json into three words.
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    if ((COMP_CWORD == 1)); then
        words="--help --version $("$1" --help | sed -n 's/^  \([a-z]*\)  .*/\1/p')"
    elif [[ $word == -* ]]; then
        words=$("$1" "$command" --help 2>/dev/null | sed -En 's/^  (-., )?(--[a-z-]+).*/\2/p')
    else
        words=$(_calltap_values "$command" "$previous")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _calltap calltap
