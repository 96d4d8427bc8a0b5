"""Attaching: how soon it records, how long it holds threads, and what it leaves."""

import json
import statistics
import struct
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from harness import Case, Plan, Target, expect_count, lacking, ratio, report_of, run
from probes import bpftrace_lack
from programs import memcached, rate_of
from workers import Workers

FUNCTIONS = 100
START_IN_HEADER = 56  # of the trace's start on CLOCK_MONOTONIC
PAIRS = 5


@cache
def watchful(workers: Workers) -> Path:
    return workers.make("watchful", "calltap", "-Wl,--as-needed")


def watch(workers: Workers, action: Callable[[str], float]) -> tuple[float, float]:
    """What the action on a fresh process gives, and the longest pause in milliseconds."""
    with subprocess.Popen([watchful(workers)], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        assert process.stdout is not None
        process.stdout.readline()
        result = action(str(process.pid))
        return result, int(process.communicate()[0]) / 1e6


def first_in_calltap(pid: str, scratch: Path) -> float:
    start = time.monotonic_ns()
    run("calltap", "record", "--pid", pid, "--for", "5ms", "-o", scratch, "-m", "stream", "--probe", "work_1000")
    (trace,) = scratch.glob("*.calltap")
    (opened,) = struct.unpack_from("Q", trace.read_bytes(), START_IN_HEADER)
    run("calltap", "export", "-o", scratch / "timeline.json", trace)
    events = json.loads((scratch / "timeline.json").read_text())["traceEvents"]
    return float(opened - start + 1000 * min(event["ts"] for event in events if event["name"] == "work_1000")) / 1e6


def first_in_bpftrace(pid: str, program: Path) -> float:
    start = time.monotonic_ns()
    output = run("bpftrace", "-p", pid, "-e", f"uprobe:{program}:work_1000 /!@first/ {{ @first = nsecs; exit(); }}")
    return (int(output.split("@first:")[1].split()[0]) - start) / 1e6


def probe_all(pid: str, scratch: Path) -> float:
    run("calltap", "record", "--pid", pid, "--for", "100ms", "-o", scratch, "--probe", "work_*")
    expect_count("calltap", sum(site["count"] > 0 for site in report_of(scratch)["sites"]), FUNCTIONS)
    return 0


def debug(pid: str) -> float:
    run("gdb", "-q", "-nx", "-batch", "-p", pid)
    return 0


def keep_busy(_: str) -> float:
    run("sh", "-c", "timeout 0.15 cat /dev/zero >/dev/null || true")
    return 0


def rate_after(workers: Workers, scratch: Path) -> float:
    """In percent of a twin's that was left alone. They take turns, since the machine drifts."""
    with ExitStack() as stack:
        (pid, port), (_, twin) = (stack.enter_context(memcached(scratch)) for _ in range(2))
        rate_of(workers, twin)
        with subprocess.Popen(["calltap", "record", "--pid", str(pid), "--for", "500ms", "-o", scratch, "-w", "posix",
                               "-w", "malloc", "--probe", "libevent*:*", "--sample", "500"]):
            rate_of(workers, port)
        expect_count("calltap", len({"posix", "libevent_core", "libevent"} & {site["domain"].split("-")[0]
                                     for site in report_of(scratch)["sites"]}), 2)
        ratios = [rate_of(workers, port) / rate_of(workers, twin) for _ in range(PAIRS)]
    return 100 * statistics.median(ratios)


def plan(workers: Workers) -> Plan:
    def first(label: str, action: Callable[[str, Path], float], missing: str = "") -> Case:
        return Case(f"Attach: {label}", lambda scratch: watch(workers, lambda pid: action(pid, scratch))[0], "ms", missing)

    def pause(label: str, action: Callable[[str, Path], float], missing: str = "") -> Case:
        return Case(f"Attach: {label}", lambda scratch: watch(workers, lambda pid: action(pid, scratch))[1], "ms", missing)

    cases = [
        own := first("from the command's start to the first call", first_in_calltap),
        theirs := first("the same for bpftrace", lambda pid, _: first_in_bpftrace(pid, watchful(workers)), bpftrace_lack()),
        held := pause("longest pause of a thread, with 100 probes", probe_all),
        debugged := pause("the same for `gdb -p`, which does nothing", lambda pid, _: debug(pid), lacking("gdb:gdb")),
        pause("the same beside any busy process", lambda pid, _: keep_busy(pid)),
        after := Case("Attach: memcached's rate afterwards", lambda scratch: rate_after(workers, scratch), "%",
                      lacking("memcached:memcached")),
    ]
    return cases, [
        Target("From `record --pid` to the first call", [own], float, 100, "ms"),
        Target("bpftrace, to that", [theirs, own], ratio, 1, is_floor=True),
        Target("Longest pause in attaching with 100 probes", [held], float, 5, "ms"),
        Target("`gdb -p`, to that", [debugged, held], ratio, None),
        Target("memcached's rate after a window, to a twin's without", [after], lambda percent: float(percent) / 100, 0.99,
               is_floor=True),
    ]
