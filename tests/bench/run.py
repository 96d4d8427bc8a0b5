#!/usr/bin/env python3
"""The benchmark: calltap beside its floors and peers, as Markdown. Run it with `make bench`."""

import argparse
import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness import (Case, Target, build, excess, expect_count, has_package, measure_all,
                     print_cases, print_targets, ratio, recorded_by_calltap, run)

CHEAP_ITERATIONS = 5_000_000
TIMED_ITERATIONS = 500_000
UCX_RING_CALLS = 4 * 2**20 // 24 // 2


def run_loop(*command: str | Path, env: dict[str, str] | None = None) -> tuple[float, int]:
    """The nanoseconds for one iteration, and how many there were."""
    nanoseconds, iterations = run(*command, env=env).split()
    return float(nanoseconds), int(iterations)


class Workers:
    def __init__(self, folder: Path) -> None:
        shared = ("-shared", "-fPIC")
        bare = build(folder / "libbare.so", "bare.c", "calltap", *shared)
        subject = build(folder / "libsubject.so", "subject.c", "calltap", *shared, str(bare))
        self.own = build(folder / "worker", "worker.c", "calltap", str(subject), str(bare))
        self.load = build(folder / "load", "load.c", "calltap")
        self.steady = build(folder / "steady", "steady.c", "calltap")
        has_ucx = has_package("ucx") and shutil.which("ucx_read_profile") is not None
        self.ucx = build(folder / "ucx_worker", "ucx_worker.c", "ucx") if has_ucx else None

    def loop(self, label: str, name: str, iterations: int = CHEAP_ITERATIONS) -> Case:
        return Case(label, lambda _: run_loop(self.own, name, str(iterations))[0])

    def served(self, label: str, launcher: list[str]) -> Case:
        def measure(scratch: Path) -> float:
            return memcached_rate(self.load, scratch, launcher)

        return Case(label, measure if shutil.which("memcached") else None, "k/s", "memcached")

    def interrupted(self, label: str, sampler: Callable[[Path, Path], tuple[str, int]] | None,
                    missing: str = "") -> tuple[Case, Case]:
        """The time of steady work, and the samples that were really taken of it."""
        rates = Case(f"{label}: samples taken", None, "/s", missing)

        def measure(scratch: Path) -> float:
            assert sampler is not None
            output, samples = sampler(self.steady, scratch)
            percent, seconds = map(float, output.split())
            rates.samples.append(samples / seconds)
            return percent

        return Case(label, measure if sampler else None, "%", missing), rates

    def toggle(self, sites: int) -> Case:
        return Case(f"Enable and disable on {sites:,} sites",
                    lambda _: run_loop(self.own, f"toggle_{sites}", "1")[0] / 1e6, "ms")

    def profiled(self, label: str, name: str, mode: str) -> Case:
        def measure(scratch: Path) -> float:
            cost, made = run_loop("calltap", "record", "-o", scratch, "-m", mode, "--",
                                  self.own, name, str(TIMED_ITERATIONS))
            expect_count("calltap", recorded_by_calltap(scratch, "accum" in mode), made)
            return cost

        return Case(label, measure)

    def in_ucx(self, label: str, mode: str) -> Case:
        def measure(scratch: Path) -> float:
            profile = scratch / "ucx.prof"
            cost, made = run_loop(str(self.ucx), "scope", str(TIMED_ITERATIONS),
                                  env={"UCX_PROFILE_MODE": mode, "UCX_PROFILE_FILE": str(profile)})
            text = run("ucx_read_profile", profile)
            if "accum" in mode:
                row = re.search(r"^ *scope +\S+ +\S+ +\S+ +(\d+)", text, re.M)
                expect_count("UCX", int(row[1]) if row else 0, made)
            else:
                expect_count("UCX", text.count("{"), UCX_RING_CALLS)
            return cost

        return Case(label, measure if self.ucx else None, missing="libucx-dev and ucx-utils")


def memcached_rate(load: Path, scratch: Path, launcher: list[str]) -> float:
    """Thousands of requests a second, from a server on the loopback address alone."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    command = [*launcher, "memcached", "-l", "127.0.0.1", "-p", port, "-t", "2", "-u", "root"]
    with subprocess.Popen(command, env={**os.environ, "CALLTAP_RUNTIME_DIR": str(scratch)}) as server:
        try:
            return int(run(load, port, "1").split()[0]) / 1000
        finally:
            server.kill()


def unsampled(program: Path, _: Path) -> tuple[str, int]:
    return run(program), 0


def sampled_by_calltap(rate: int, program: Path, scratch: Path) -> tuple[str, int]:
    output = run("calltap", "record", "-o", scratch, "--sample", str(rate), "--", program)
    report = json.loads(run("calltap", "report", "--format", "json", scratch))
    return output, report["sampling"]["samples"]


def sampled_by_gperftools(program: Path, scratch: Path) -> tuple[str, int]:
    output = run("sh", "-c", 'LD_PRELOAD=libprofiler.so.0 "$0" 2>&1', program,
                 env={"CPUPROFILE": str(scratch / "profile"), "CPUPROFILE_FREQUENCY": "1000"})
    figures, samples = re.split(r"PROFILE: \D*(\d+).*", re.sub(r"(PROFILE.*\n)(.*\n)", r"\2\1", output))[:2]
    return figures, int(samples)


def sampled_by_perf(program: Path, scratch: Path) -> tuple[str, int]:
    data = scratch / "perf.data"
    output = run("perf", "record", "-q", "-N", "-e", "cpu-clock:u", "-F", "1000", "--call-graph", "dwarf",
                 "-o", data, program)
    return output, len(run("perf", "script", "-F", "tid", "-G", "-i", data).split())


def plan(workers: Workers) -> tuple[list[Case], list[Target]]:
    quiet, _ = workers.interrupted("Steady work, not sampled", unsampled)
    sampled = workers.interrupted("Steady work, `--sample 1000`", partial(sampled_by_calltap, 1000))
    ticked = workers.interrupted("Steady work, `--sample 250`", partial(sampled_by_calltap, 250))
    cases = [
        empty := workers.loop("Empty loop", "empty_loop"),
        idle_scope := workers.loop("Loop with a scope, nobody listening", "scope"),
        plain := workers.loop("Plain call into a shared library", "plain_call"),
        idle_call := workers.loop("API call, nobody listening", "api_call"),
        bare := workers.loop("Call through a layer that only calls two empty callbacks",
                             "bare_call"),
        traced_call := workers.loop("API call, one empty tracer", "api_call_empty_tracer"),
        workers.loop("Scope, one empty tracer", "scope_empty_tracer"),
        clock := workers.loop("Two clock reads", "two_clock_reads", TIMED_ITERATIONS),
        accum := workers.profiled("Scope, profiler in `accum` mode", "scope", "accum"),
        ucx_accum := workers.in_ucx("Scope, UCX in `accum` mode", "accum"),
        log := workers.profiled("Scope, profiler in `log` mode", "scope", "log"),
        ucx_log := workers.in_ucx("Scope, UCX in `log` mode", "log"),
        both := workers.profiled("Scope, profiler in `accum,log` mode", "scope", "accum,log"),
        ucx_both := workers.in_ucx("Scope, UCX in `accum,log` mode", "accum,log"),
        workers.profiled("Scope, profiler in `stream` mode", "scope", "stream"),
        statement := workers.profiled("`CALLTAP_LOG` with four integers", "log_statement", "log"),
        workers.profiled("Scope, profiler in `tree` mode", "scope", "tree"),
        quiet, *sampled, *ticked,
        *workers.interrupted("Steady work, gperftools at 1000 Hz",
                             sampled_by_gperftools if has_package("libprofiler") else None,
                             "libgoogle-perftools-dev"),
        *workers.interrupted("Steady work, `perf record --call-graph dwarf` at 1000 Hz",
                             sampled_by_perf if shutil.which("perf") else None, "linux-perf"),
        few := workers.toggle(10_000),
        many := workers.toggle(100_000),
        untraced := workers.served("memcached requests, untraced", []),
        idle := workers.served("memcached requests under `run -w posix`, nothing enabled",
                               ["calltap", "run", "-w", "posix", "--"]),
    ]
    targets = [
        Target("Added by an idle scope", [idle_scope, empty], excess, 0.5, "ns"),
        Target("Added by an idle API function", [idle_call, plain], excess, 0.5, "ns"),
        Target("One empty tracer, to a plain call", [traced_call, plain], ratio, 4),
        Target("That layer's floor, to a plain call", [bare, plain], ratio, 4),
        Target("`accum`, to UCX's", [accum, ucx_accum], ratio, 1.25),
        Target("`log`, to UCX's", [log, ucx_log], ratio, 1),
        Target("`accum,log`, to UCX's", [both, ucx_both], ratio, 1.35),
        Target("`CALLTAP_LOG`, to one clock read", [statement, clock],
               lambda measured, two_reads: ratio(measured, two_reads / 2), 1.25),
        Target("Sampling at 1000 Hz, to none", [sampled[0], quiet], ratio, 1.02),
        Target("Sampling at gperftools' real rate, to none", [ticked[0], quiet], ratio, 1.02),
        Target("Enable (with disable) on 10,000 sites", [few], float, 10, "ms"),
        Target("Ten times the sites", [many, few], ratio, 11),
        Target("Idle memcached, to untraced", [idle, untraced], ratio, 0.97, is_floor=True),
    ]
    return cases, targets


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--only", default="", help="a regular expression for the rows to measure")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        cases, targets = plan(Workers(Path(folder)))
        cases = [case for case in cases if re.search(arguments.only, case.label)]
        measure_all(cases, arguments.rounds)
    print_cases(cases)
    print_targets(targets)


if __name__ == "__main__":
    main()
