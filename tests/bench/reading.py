"""Reading large traces, beside uftrace."""

from functools import cache
from pathlib import Path

from harness import (Case, Plan, Target, calls_in_uftrace, expect_count, lacking, ratio, report_of,
                     run, timed)
from pacing import BATCHES
from peers import uftrace_record
from workers import Workers, run_loop

REPORTED = 10_000_000
EXPORTED = 1_000_000


@cache
def own_trace(workers: Workers, calls: int) -> Path:
    """Without totals, so that a report has to read every event."""
    folder = workers.folder / f"calltap-{calls}"
    _, made = run_loop("calltap", "record", "-o", folder, "-m", "stream", "-w", workers.wrapper, "--",
                       workers.own, "plain_call", str(calls // BATCHES))
    expect_count("calltap", report_of(folder)["sites"][0]["count"], made)
    return folder


@cache
def uftrace_trace(workers: Workers, calls: int) -> Path:
    folder = workers.folder / f"uftrace-{calls}"
    _, made = run_loop(*uftrace_record(folder, "subject_plain"), workers.own, "plain_call",
                       str(calls // BATCHES))
    expect_count("uftrace", calls_in_uftrace(folder, "subject_plain"), made)
    return folder


@cache
def trace_of_many_sites(workers: Workers) -> Path:
    folder = workers.folder / "calltap-sites"
    run("calltap", "record", "-o", folder, "--", workers.own, "many_sites", "1")
    return folder


def memory_of_report(trace: Path) -> float:
    """A process starts with the peak of the one that it was forked from, so ask a small one."""
    return int(run("sh", "-c", '/usr/bin/time -f %M calltap report "$0" 2>&1 >/dev/null', trace)) / 1024


def plan(workers: Workers) -> Plan:
    def log(*options: str) -> float:
        return timed("calltap", "log", *options, own_trace(workers, EXPORTED))

    def size_of_call(_: Path) -> float:
        return sum(path.stat().st_size for path in own_trace(workers, REPORTED).iterdir()) / REPORTED

    missing = lacking("uftrace:uftrace")
    cases = [
        size := Case("File size for each of 10 million streamed calls", size_of_call, "bytes"),
        report := Case("`report` on 10 million streamed calls",
                       lambda _: timed("calltap", "report", own_trace(workers, REPORTED)), "ms"),
        peak := Case("`report` on 10 million streamed calls: memory",
                     lambda _: memory_of_report(own_trace(workers, REPORTED)), "MB",
                     lacking("time:/usr/bin/time")),
        their_report := Case("`uftrace report` on the same",
                             lambda _: timed("uftrace", "report", "-d", uftrace_trace(workers, REPORTED)),
                             "ms", missing),
        sites := Case("`report` on 100,000 sites: memory", lambda _: memory_of_report(trace_of_many_sites(workers)), "MB",
                      lacking("time:/usr/bin/time")),
        whole := Case("`log` of a million calls", lambda _: log(), "ms"),
        last := Case("`log -n 5` of the same", lambda _: log("-n", "5"), "ms"),
        narrow := Case("`log --from 20ms --to 20.1ms` of the same", lambda _: log("--from", "20ms", "--to", "20.1ms"), "ms"),
        chrome := Case("Chrome export of a million calls",
                       lambda _: timed("calltap", "export", "--format", "chrome", "-o", "-",
                                       own_trace(workers, EXPORTED)), "ms"),
        their_chrome := Case("`uftrace dump --chrome` of the same",
                             lambda _: timed("uftrace", "dump", "--chrome", "-d",
                                             uftrace_trace(workers, EXPORTED)), "ms", missing),
    ]
    return cases, [
        Target("Size of a streamed call, to a tenth of a byte", [size],
               lambda size: round(float(size), 1), 8, "bytes"),
        Target("`uftrace report`, to `report`", [their_report, report], ratio, 20, is_floor=True),
        Target("Memory of that `report`", [peak], float, 100, "MB"),
        Target("Memory of a `report` on 100,000 sites", [sites], float, 100, "MB"),
        Target("`log -n 5`, to the whole log", [last, whole], ratio, 0.02),
        Target("A narrow `--from` and `--to`, to the whole log", [narrow, whole], ratio, 0.02),
        Target("`uftrace dump --chrome`, to the export", [their_chrome, chrome], ratio, 2, is_floor=True),
    ]
