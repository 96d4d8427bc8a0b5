"""What sampling costs steady work, and how many samples each tool really takes."""

import re
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness import SOURCES, Case, Plan, Target, Word, expect_count, lacking, ratio, report_of, run
from workers import Workers, run_loop

# Runs the program, and gives its output and the number of samples.
Sampler = Callable[[Path, Path], tuple[str, int]]


def by_calltap(rate: int, program: Path, scratch: Path) -> tuple[str, int]:
    output = run("calltap", "record", "-o", scratch, "--sample", str(rate), "--", program)
    return output, report_of(scratch)["sampling"]["samples"]


def by_gperftools(program: Path, scratch: Path) -> tuple[str, int]:
    output = run("sh", "-c", 'LD_PRELOAD=libprofiler.so.0 "$0" 2>"$1"', program, scratch / "said",
                 env={"CPUPROFILE": str(scratch / "profile"), "CPUPROFILE_FREQUENCY": "1000"})
    return output, int(re.findall(r"\d+", (scratch / "said").read_text())[0])


def by_perf(program: Path, scratch: Path) -> tuple[str, int]:
    data = scratch / "perf.data"
    output = run("perf", "record", "-q", "-N", "-e", "cpu-clock:u", "-F", "1000", "--call-graph",
                 "dwarf", "-o", data, program)
    return output, len(run("perf", "script", "-F", "tid", "-G", "-i", data).split())


def lacking_perf() -> str:
    """Ubuntu's perf is a script, which is there even if no perf for this kernel is."""
    status, _ = subprocess.getstatusoutput("perf --version")
    return "" if status == 0 else "linux-perf, or on Ubuntu linux-tools for this kernel"


PYTHON = "/usr/bin/python3"
PY_SPY = SOURCES.parent.parent / "build/conda/py-spy/bin/py-spy"


def python_under(*launcher: Word) -> float:
    output = run("sh", "-c", '"$@" || true', "-", *launcher, PYTHON, SOURCES / "steady_python.py")
    return float(re.findall(r"^([\d.]+) [\d.]+$", output, re.MULTILINE)[0])


def python_in_calltap(scratch: Path) -> float:
    percent = python_under("calltap", "record", "-o", scratch, "--sample", "100", "--")
    work = next(function for function in report_of(scratch)["functions"] if function["name"] == "work")
    expect_count("calltap", min(work["total_count"], 80), 80)
    return percent


def python_in_py_spy(scratch: Path) -> float:
    percent = python_under(PY_SPY, "record", "--native", "--rate", "100", "--format", "raw", "-o", scratch / "stacks", "--")
    taken = sum(int(line.split()[-1]) for line in (scratch / "stacks").read_text().splitlines())
    expect_count("py-spy", min(taken, 80), 80)
    return percent


def handler(workers: Workers, depth: int, scratch: Path) -> float:
    cost, sent = run_loop("calltap", "record", "-o", scratch, "--sample", "1", "--", workers.handler, str(depth))
    expect_count("calltap", min(report_of(scratch)["sampling"]["samples"], sent * 9 // 10), sent * 9 // 10)
    return cost


def plan(workers: Workers) -> Plan:
    def sampled(label: str, sampler: Sampler, missing: str = "") -> list[Case]:
        rates = Case(f"Steady work, {label}: samples taken", None, "/s", missing)

        def measure(scratch: Path) -> float:
            output, samples = sampler(workers.steady, scratch)
            percent, seconds = map(float, output.split())
            rates.rounds.append([samples / seconds])
            return percent

        return [Case(f"Steady work, {label}", measure, "%", missing), rates]

    quiet = Case("Steady work, not sampled", lambda _: float(run(workers.steady).split()[0]), "%")
    full = sampled("`--sample 1000`", partial(by_calltap, 1000))
    tick = sampled("`--sample 250`", partial(by_calltap, 250))
    gperftools = sampled("gperftools asked for 1000 Hz", by_gperftools,
                         lacking("libgoogle-perftools-dev:libprofiler.pc"))
    perf = sampled("`perf record --call-graph dwarf` at 1000 Hz", by_perf, lacking_perf())
    python = Case("Steady Python, not sampled", lambda _: python_under(), "%")
    mixed = Case("Steady Python, `--sample 100`", python_in_calltap, "%")
    spied = Case("Steady Python, `py-spy record --native` at 100 Hz", python_in_py_spy, "%",
                 "" if PY_SPY.exists() else "py-spy, with scripts/fetch-pythons")
    shallow = Case("Sampler's handler, 10 calls deep", partial(handler, workers, 10))
    deep = Case("Sampler's handler, 100 calls deep", partial(handler, workers, 100))
    return [quiet, *full, *tick, *gperftools, *perf, python, mixed, spied, shallow, deep], [
        Target("Python with mixed stacks at 100 Hz, to none", [mixed, python], ratio, 1.01),
        Target("The same, to under `py-spy --native`", [mixed, spied], ratio, 1),
        Target("The handler 100 calls deep, to 10 deep", [deep, shallow], ratio, 2),
        Target("Sampling at 1000 Hz, to none", [full[0], quiet], ratio, 1.02),
        Target("Sampling at 1000 Hz, to perf's", [full[0], perf[0]], ratio, 1),
        Target("Sampling at 250 Hz, to none", [tick[0], quiet], ratio, None),
        Target("gperftools, which gets the tick's rate, to none", [gperftools[0], quiet], ratio, None),
    ]
