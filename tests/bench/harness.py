"""Running commands, and measuring cases in interleaved rounds."""

import json
import os
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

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
    samples: list[float] = field(default_factory=list)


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


def measure_all(cases: Sequence[Case], rounds: int) -> None:
    """Interleave the cases, so that a slow minute of the machine falls on all of them."""
    for _ in range(rounds):
        for case in cases:
            if case.measure is not None and not case.missing:
                with tempfile.TemporaryDirectory() as scratch:
                    case.samples.append(case.measure(Path(scratch)))


def print_cases(cases: Sequence[Case]) -> None:
    print("| Work | Median | Range |\n|---|---:|---:|")
    for case in cases:
        if case.samples:
            median = statistics.median(case.samples)
            digits = 2 if median < 10 else 1 if median < 1000 else 0
            print(f"| {case.label} | {median:.{digits}f} {case.unit} "
                  f"| {min(case.samples):.{digits}f} to {max(case.samples):.{digits}f} |")
        else:
            print(f"| {case.label} | skipped: install {case.missing} | |")


def print_targets(targets: Sequence[Target]) -> None:
    print("| Comparison | Measured | Target | |\n|---|---:|---:|---|")
    for target in targets:
        figures = [target.figure(*row) for row in zip(*(case.samples for case in target.cases))]
        if not figures:
            continue
        figure = round(statistics.median(figures), 2)
        bound = verdict = ""
        if target.bound is not None:
            is_met = figure >= target.bound if target.is_floor else figure <= target.bound
            bound = f"{'at least' if target.is_floor else 'at most'} {target.bound:g} {target.unit}"
            verdict = "met" if is_met else "**missed**"
        print(f"| {target.label} | {figure + 0:.2f} {target.unit} | {bound} | {verdict} |")
