"""Building the workers against an installed calltap, and running cases in interleaved rounds."""

import json
import os
import shlex
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

SOURCES = Path(__file__).resolve().parent


def run(*command: str | Path, env: dict[str, str] | None = None) -> str:
    """The standard output of a command that must succeed."""
    merged = {**os.environ, **(env or {})}
    return subprocess.run(command, env=merged, check=True, text=True, stdout=subprocess.PIPE).stdout


def has_package(name: str) -> bool:
    return subprocess.run(["pkg-config", "--exists", name], check=False).returncode == 0


def build(output: Path, source: str, package: str, *flags: str) -> Path:
    package_flags = shlex.split(run("pkg-config", "--cflags", "--libs", package))
    run(os.environ.get("CC", "cc"), "-O2", "-g", "-D_GNU_SOURCE", "-pthread", f"-I{SOURCES}",
        SOURCES / source, "-o", output, *flags, *package_flags)
    return output


def expect_count(tool: str, recorded: int, made: int) -> None:
    if recorded != made:
        raise SystemExit(f"bench: {tool} recorded {recorded} of {made} events")


def recorded_by_calltap(folder: Path, has_totals: bool) -> int:
    """The calls in a trace of one site, with those that its ring has overwritten."""
    report = json.loads(run("calltap", "report", "--format", "json", folder))
    site = report["sites"][0]
    events_per_call = 2 if site["kind"] in ("scope", "function") else 1
    overwritten = 0 if has_totals else -(-report["overwritten_events"] // events_per_call)
    return int(site["count"] + overwritten)


@dataclass
class Case:
    """One row of the table. `measure` gets a scratch folder, and is None for a missing peer."""

    label: str
    measure: Callable[[Path], float] | None
    unit: str = "ns"
    missing: str = ""
    samples: list[float] = field(default_factory=list)

    @property
    def median(self) -> float:
        return statistics.median(self.samples)


@dataclass
class Target:
    """A bound on `figure`, which takes one sample of each of `cases` from the same round."""

    label: str
    cases: Sequence[Case]
    figure: Callable[..., float]
    bound: float
    unit: str = "x"
    is_floor: bool = False


def ratio(measured: float, peer: float) -> float:
    return measured / peer


def excess(measured: float, peer: float) -> float:
    return measured - peer


def measure_all(cases: Sequence[Case], rounds: int) -> None:
    """Interleave the cases, so that a slow minute of the machine falls on all of them."""
    for _ in range(rounds):
        for case in cases:
            if case.measure is not None:
                with tempfile.TemporaryDirectory() as scratch:
                    case.samples.append(case.measure(Path(scratch)))


def print_cases(cases: Sequence[Case]) -> None:
    print("| Work | Median | Range |\n|---|---:|---:|")
    for case in cases:
        if case.samples:
            print(f"| {case.label} | {case.median:.2f} {case.unit} "
                  f"| {min(case.samples):.2f} to {max(case.samples):.2f} |")
        else:
            print(f"| {case.label} | skipped: install {case.missing} | |")


def print_targets(targets: Sequence[Target]) -> None:
    print("\n| Target | Bound | Measured | |\n|---|---:|---:|---|")
    for target in targets:
        bound = f"{'at least' if target.is_floor else 'at most'} {target.bound:g} {target.unit}"
        figures = [target.figure(*row) for row in zip(*(case.samples for case in target.cases))]
        if not figures:
            print(f"| {target.label} | {bound} | | skipped |")
            continue
        figure = statistics.median(figures)
        is_met = figure >= target.bound if target.is_floor else figure <= target.bound
        print(f"| {target.label} | {bound} | {figure:.{3 if 1 < target.bound < 1.1 else 2}f} {target.unit} "
              f"| {'met' if is_met else '**missed**'} |")
