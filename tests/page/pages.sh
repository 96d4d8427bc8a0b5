# shellcheck shell=bash
# The pages that walk.mjs uses. They are made in the current folder, with tests/cli/installed.sh.

# page_of NAME SCENARIO [ARGUMENT]
page_of() {
    record_exactly "$@"
    calltap export -o "$1.html" "$1"
}

make_pages() {
    local filter

    page_of phases has_phases
    calltap export -f '!query' -o filtered.html phases
    for filter in 'posix:*' '!posix:*,!l*' '*:[lm]?st' 'app:*, !*e*, serve' 'p*:read'; do
        calltap report --format json -f "$filter" phases |
            jq --arg filter "$filter" '{($filter): [.sites[] | .domain + ":" + .name] | sort}'
    done | jq -s add >filters.json
    OPTIONS='--log-size 2M' page_of million makes_calls 1000000
    OPTIONS='-m stream' page_of merged makes_calls 600000
    OPTIONS='-m stream --max-size 256K' page_of full makes_calls 200000
    OPTIONS='--time-every 8' page_of thinned has_phases
    record_exactly before takes_percent 100
    record_exactly after takes_percent 300
    calltap diff -o changes.html before after
    calltap diff -o gains.html after before
    record_events everything --args
    calltap export -o arguments.html trace
    calltap record -o sampled --sample 1000 --log-size 256K -w posix -- \
        dd if=/dev/zero of=/dev/null bs=1 count=500000 status=none
    calltap export -o sampled.html sampled
    calltap diff -o same.html sampled sampled
    calltap record -o files --io -- cat filters.json >/dev/null
    calltap export -o files.html files
    OPTIONS='-m stream' record_exactly killed dies || (($? == 137))
    calltap export -o killed.html killed
    calltap record -o heap --heap -- awk 'BEGIN { while (i < 100000) kept[i++] = i "x" }'
    calltap export -o heap.html heap
}
