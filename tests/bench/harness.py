"""Running commands, and measuring cases in interleaved rounds."""

import json
import math
import os
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from pacing import run_in_turns

SOURCES = Path(__file__).resolve().parent

Word = str | Path


def run(*command: Word, env: dict[str, str] | None = None) -> str:
    """The standard output of a command that must succeed."""
    merged = {**os.environ, **(env or {})}
    return subprocess.run(command, env=merged, check=True, text=True, stdout=subprocess.PIPE).stdout


def timed(*command: Word, source: Word = os.devnull, output: Word = os.devnull) -> float:
    """The milliseconds that a command takes."""
    with open(source, "rb") as stdin, open(output, "wb") as stdout:
        start = time.perf_counter()
        subprocess.run(command, stdin=stdin, stdout=stdout, check=True)
        return (time.perf_counter() - start) * 1000


def lacking(*needs: str) -> str:
    """Those Debian packages whose "PACKAGE:COMMAND" or "PACKAGE:MODULE.pc" is not there."""
    def is_there(name: str) -> bool:
        if name.endswith(".pc"):
            return subprocess.run(["pkg-config", "--exists", name[:-3]], check=False).returncode == 0
        return shutil.which(name) is not None

    return " and ".join(need.split(":")[0] for need in needs if not is_there(need.split(":")[1]))


def build(output: Path, source: str, package: str, *flags: Word) -> Path:
    package_flags = shlex.split(run("pkg-config", "--cflags", "--libs", package))
    run(os.environ.get("CC", "cc"), "-O2", "-g", "-D_GNU_SOURCE", "-pthread", f"-I{SOURCES}",
        SOURCES / source, "-o", output, *flags, *package_flags)
    return output


def expect_count(tool: str, recorded: int, made: int) -> None:
    if recorded != made:
        raise SystemExit(f"bench: {tool} recorded {recorded} of {made} events")


def report_of(folder: Path) -> Any:
    return json.loads(run("calltap", "report", "--format", "json", folder))


def calls_in_uftrace(folder: Path, function: str) -> int:
    rows = [line.split() for line in run("uftrace", "report", "-d", folder).splitlines()]
    return sum(int(row[-2]) for row in rows if row[-1:] == [function])


@dataclass
class Case:
    """One row of the table. `measure` gets a scratch folder; without it, another case fills this."""

    label: str
    measure: Callable[[Path], float] | None
    unit: str = "ns"
    missing: str = ""
    group: object = None  # the same for cases whose batches take turns
    is_pinned: bool = True  # in a group
    rounds: list[list[float]] = field(default_factory=list)  # one figure, or that of each batch


def in_turns(*cases: Case) -> list[Case]:
    for case in cases:
        case.group = cases[0].label
    return list(cases)


@dataclass
class Target:
    """A bound on `figure`, which takes one sample of each of `cases` from the same round."""

    label: str
    cases: Sequence[Case]
    figure: Callable[..., float]
    bound: float | None
    unit: str = "x"
    is_floor: bool = False


Plan = tuple[list[Case], list[Target]]


def ratio(measured: float, peer: float) -> float:
    return measured / peer


def excess(measured: float, peer: float) -> float:
    return measured - peer


def measure_once(case: Case) -> float:
    assert case.measure
    with tempfile.TemporaryDirectory() as scratch:
        return case.measure(Path(scratch))


def measure_all(cases: Sequence[Case], rounds: int) -> None:
    """Interleave the cases, so that a slow minute of the machine falls on all of them."""
    groups: dict[object, list[Case]] = {}
    for case in cases:
        if case.measure is not None and not case.missing:
            groups.setdefault(case.group or case.label, []).append(case)
    for _ in range(rounds):
        for group in groups.values():
            if group[0].group is None:
                group[0].rounds.append([measure_once(group[0])])
                continue
            jobs = [(partial(measure_once, case), case.is_pinned) for case in group]
            for case, batches in zip(group, run_in_turns(jobs)):
                case.rounds.append(batches)


def interval_of(figures: Sequence[float]) -> tuple[float, float]:
    """It has the true median 19 times in 20. With fewer than 6 figures it is only their range."""
    ordered, count = sorted(figures), len(figures)
    outside = 0
    while sum(math.comb(count, below) for below in range(outside + 2)) <= 0.025 * 2**count:
        outside += 1
    return ordered[outside], ordered[-1 - outside]


def figure_of(target: Target, batches: Sequence[list[float]]) -> float:
    """Of one round."""
    if len({case.group for case in target.cases}) > 1:
        return target.figure(*(statistics.median(figures) for figures in batches))
    return statistics.median(target.figure(*turn) for turn in zip(*batches))


def verdict_of(target: Target, low: float, high: float) -> str:
    assert target.bound is not None
    worst, best = (-low, -high) if target.is_floor else (high, low)
    bound = -target.bound if target.is_floor else target.bound
    return "met" if worst <= bound else "**missed**" if best > bound else "**unclear**"


def print_cases(cases: Sequence[Case]) -> None:
    print("| Work | Median | Range |\n|---|---:|---:|")
    for case in cases:
        if case.rounds:
            samples = [statistics.median(batches) for batches in case.rounds]
            median = statistics.median(samples)
            digits = 2 if median < 10 else 1 if median < 1000 else 0
            print(f"| {case.label} | {median:.{digits}f} {case.unit} "
                  f"| {min(samples):.{digits}f} to {max(samples):.{digits}f} |")
        else:
            print(f"| {case.label} | skipped: install {case.missing} | |")


def print_targets(targets: Sequence[Target]) -> None:
    print("| Comparison | Measured | Interval | Target | |\n|---|---:|---:|---:|---|")
    for target in targets:
        figures = [figure_of(target, batches) for batches in zip(*(case.rounds for case in target.cases))]
        if not figures:
            continue
        median = statistics.median(figures)
        digits = 3 if 0 < median < 0.1 and target.unit == "x" else 2 if median < 100 else 0
        low, high = (round(end, digits) + 0 for end in interval_of(figures))
        bound = verdict = ""
        if target.bound is not None:
            bound = f"{'at least' if target.is_floor else 'at most'} {target.bound:g} {target.unit}"
            verdict = verdict_of(target, low, high)
        print(f"| {target.label} | {round(median, digits) + 0:.{digits}f} {target.unit} "
              f"| {low:.{digits}f} to {high:.{digits}f} | {bound} | {verdict} |")
