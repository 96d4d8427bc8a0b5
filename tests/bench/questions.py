"""The cost of --io, --where, --group and --stacks, beside strace and bpftrace."""

import re
from pathlib import Path

from harness import Case, Plan, Target, Word, excess, expect_count, in_turns, lacking, ratio, report_of
from probes import CHEAP, TIMED, Probes, bpftrace_lack
from workers import Workers, run_loop

READS = 50_000
STRACED = 1_000


class Questions:
    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self.probes = Probes(workers)

    def reads(self, scratch: Path) -> float:
        cost, made = run_loop("calltap", "record", "-o", scratch, "--io", "--", self.probes.worker, "small_read", str(READS))
        expect_count("calltap", sum(file["read_bytes"] for file in report_of(scratch)["files"] if file["file"] == "/dev/zero"), made)
        return cost

    def reads_in_strace(self, scratch: Path) -> float:
        cost, made = run_loop("strace", "-fy", "-o", scratch / "calls", self.probes.worker, "small_read", str(STRACED))
        expect_count("strace", len(re.findall(r"read\(\d+</dev/zero>", (scratch / "calls").read_text())), made)
        return cost

    def counted(self, scratch: Path, calls_per_iteration: int, *options: Word) -> float:
        cost, made = run_loop("calltap", "record", "-o", scratch, "-m", "accum", *options, "--", self.workers.own,
                              "api_call", str(TIMED))
        report = report_of(scratch)
        rows = report["groups"] if "--group" in options else report["sites"]
        expect_count("calltap", sum(row["count"] for row in rows), made * calls_per_iteration)
        return cost

    def allocations(self, scratch: Path, *options: Word) -> float:
        cost, made = run_loop("calltap", "record", "-o", scratch, "-w", "malloc", "-m", "tree", *options, "--",
                              self.probes.worker, "deep_allocation", str(READS))
        calls = sum(site["count"] for site in report_of(scratch)["sites"] if site["name"] == "malloc")
        expect_count("calltap", min(calls, made), made)
        return cost

    def grouped_in_bpftrace(self, scratch: Path) -> float:
        return self.probes.under_bpftrace(scratch, f"{self.workers.libraries[0]}:subject_plain", "library_call",
                                          "@key[tid] = arg0 & 63;", "@ns[@key[tid]]")


def plan(workers: Workers) -> Plan:
    ask = Questions(workers)
    cases = [
        read := Case("Read of one byte", lambda _: run_loop(ask.probes.worker, "small_read", str(READS))[0]),
        io := Case("Read of one byte under `--io`", ask.reads),
        strace := Case("Read of one byte under `strace -fy`", ask.reads_in_strace, missing=lacking("strace:strace")),
        empty := Case("Question's floor: one empty tracer",
                      lambda _: run_loop(workers.own, "api_call_empty_tracer", str(CHEAP))[0]),
        where := Case("Question: a false `--where 'value < 0'`", lambda scratch: ask.counted(scratch, 0, "--where", "value < 0")),
        accum := Case("Question's floor: `accum`", lambda scratch: ask.counted(scratch, 1)),
        group := Case("Question: `--group 'value & 63'`", lambda scratch: ask.counted(scratch, 1, "--group", "value & 63")),
        mapped := Case("Question in bpftrace: a map by an integer", ask.grouped_in_bpftrace, missing=bpftrace_lack()),
        paths := Case("`malloc` and `free` 13 calls deep, in `tree` mode", ask.allocations),
        stacks := Case("`malloc` and `free` 13 calls deep, with `--stacks malloc`",
                       lambda scratch: ask.allocations(scratch, "--stacks", "malloc")),
    ]
    in_turns(read, io)
    in_turns(empty, where, accum, group)
    in_turns(paths, stacks)
    return cases, [
        Target("What `strace -fy` adds to a small read, to `--io`", [strace, io, read],
               lambda theirs, ours, plain: ratio(excess(theirs, plain), excess(ours, plain)), 30, is_floor=True),
        Target("A false `--where`, above an empty tracer", [where, empty], excess, 10, "ns"),
        Target("`--group` by an integer, above `accum`", [group, accum], excess, 15, "ns"),
        Target("bpftrace's map, to `--group`", [mapped, group], ratio, None),
        Target("Added by a stack 13 calls deep", [stacks, paths], excess, None, "ns"),
    ]
