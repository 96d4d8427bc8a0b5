"""The cost of probes and imports, beside uftrace, bpftrace and ltrace."""

import os
import re
import subprocess
from functools import cached_property
from pathlib import Path

from harness import (Case, Plan, Target, Word, calls_in_uftrace, excess, expect_count, in_turns, lacking, ratio,
                     report_of, run, timed)
from pacing import BATCHES
from peers import uftrace_record
from workers import Workers, run_loop

CHEAP = 1_000_000
TIMED = 100_000
SLOW = 30_000
TRAPPED = 2_000
MANY_FUNCTIONS = 10_000
MAIN = """int system(const char *command);
int main(int argc, char **argv) { return argc > 1 && system("exec grep VmHWM /proc/$PPID/status"); }
"""


class Probes:
    def __init__(self, workers: Workers) -> None:
        self.workers = workers

    @property
    def worker(self) -> Path:
        return self.workers.probed

    @cached_property
    def many(self) -> Path:
        source = self.workers.folder / "many.c"
        source.write_text("".join(f"int f{i}(int x, int *y) {{ *y = x; return x * x + {i}; }}\n"
                                  for i in range(MANY_FUNCTIONS)) + MAIN)
        run("cc", "-O1", "-g", source, "-o", source.with_suffix(""))
        return source.with_suffix("")

    def recorded(self, scratch: Path, loop: str, function: str, *options: Word) -> float:
        cost, made = run_loop("calltap", "record", "-o", scratch, *options, "--", self.worker, loop, str(TIMED))
        counts = [site["count"] for site in report_of(scratch)["sites"] if site["name"] == function]
        expect_count("calltap", sum(counts), made)
        return cost

    def idle(self, _: Path) -> float:
        return run_loop("calltap", "run", "--probe", "own_function", "--", self.worker, "own_call", str(CHEAP),
                        env={"CALLTAP_CONTROL": "0"})[0]

    def in_uftrace(self, scratch: Path, loop: str, function: str, *options: Word) -> float:
        cost, made = run_loop(*uftrace_record(scratch / "data", function), *options, self.worker, loop, str(SLOW))
        expect_count("uftrace", calls_in_uftrace(scratch / "data", function), made)
        return cost

    def under_bpftrace(self, scratch: Path, function: str, loop: str, at_entry: str, histogram: str) -> float:
        place = f"{function} /pid == cpid/"
        script = (f"uprobe:{place} {{ @start[tid] = nsecs; {at_entry} }} "
                  f"uretprobe:{place} {{ {histogram} = hist(nsecs - @start[tid]); @calls = count(); }}")
        cost, made = run_loop("bpftrace", "-o", scratch / "maps", "-e", script, "-c", f"{self.worker} {loop} {TRAPPED}")
        calls = re.search(r"@calls: (\d+)", (scratch / "maps").read_text())
        expect_count("bpftrace", int(calls[1]) if calls else 0, made)
        return cost

    def in_bpftrace(self, scratch: Path) -> float:
        return self.under_bpftrace(scratch, f"{self.worker}:own_function", "own_call", "", "@ns")

    def in_ltrace(self, scratch: Path) -> float:
        cost, made = run_loop("ltrace", "-o", scratch / "calls", self.worker, "library_call", str(TRAPPED // BATCHES))
        expect_count("ltrace", (scratch / "calls").read_text().count("subject_plain("), made)
        return cost

    def probing_all(self, scratch: Path) -> list[Word]:
        return ["calltap", "record", "-o", scratch, "--probe", "*", "--", self.many]

    def peak_mb(self, scratch: Path) -> float:
        """Of the probed process alone. The planner has ended before it starts."""
        return int(run(*self.probing_all(scratch), "memory").split()[1]) / 1024


def bpftrace_lack() -> str:
    if lacking("bpftrace:bpftrace"):
        return "bpftrace"
    works = os.geteuid() == 0 and subprocess.run(["bpftrace", "-e", "BEGIN { exit(); }"], capture_output=True,
                                                 check=False).returncode == 0
    return "" if works else "bpftrace where it can run, as root"


def plan(workers: Workers) -> Plan:
    probes = Probes(workers)
    no_uftrace = lacking("uftrace:uftrace")
    cases = [
        plain := Case("Call within a program, with no probe", lambda _: run_loop(probes.worker, "own_call", str(CHEAP))[0]),
        idle := Case("Probe that nobody listens to", probes.idle),
        probed := Case("Probed call in `accum,log` mode",
                       lambda scratch: probes.recorded(scratch, "own_call", "own_function", "--probe", "own_function")),
        patched := Case("Probed call in `uftrace -P`",
                        lambda scratch: probes.in_uftrace(scratch, "own_call", "own_function", "-P", "own_function"),
                        missing=no_uftrace),
        trapped := Case("Probed call between bpftrace's uprobe and uretprobe", probes.in_bpftrace, missing=bpftrace_lack()),
        imported := Case("Call of an import in `accum,log` mode",
                         lambda scratch: probes.recorded(scratch, "library_call", "subject_plain", "-w", "imports")),
        hooked := Case("Call of an import in uftrace",
                       lambda scratch: probes.in_uftrace(scratch, "library_call", "subject_plain"), missing=no_uftrace),
        ltraced := Case("Call of an import in ltrace", probes.in_ltrace, missing=lacking("ltrace:ltrace")),
        start := Case("Start with 10,000 probes", lambda scratch: timed(*probes.probing_all(scratch)), "ms"),
        their_start := Case("Start with 10,000 probes in `uftrace -P .`",
                            lambda scratch: timed("uftrace", "record", "--no-event", "-P", ".", "-d", scratch / "data",
                                                  probes.many), "ms", missing=no_uftrace),
        memory := Case("Start with 10,000 probes: memory", probes.peak_mb, "MB"),
    ]
    in_turns(plain, idle, probed, patched, imported, hooked)
    return cases, [
        Target("`uftrace -P`, to a probed call", [patched, probed], ratio, 3, is_floor=True),
        Target("bpftrace, to a probed call", [trapped, probed], ratio, 100, is_floor=True),
        Target("Added by a probe that nobody listens to", [idle, plain], excess, 2, "ns"),
        Target("uftrace, to `-w imports`", [hooked, imported], ratio, 3, is_floor=True),
        Target("ltrace, to `-w imports`", [ltraced, imported], ratio, None),
        Target("Start with 10,000 probes, to uftrace's", [start, their_start], ratio, 1),
        Target("Memory of that process", [memory], float, 20, "MB"),
    ]
