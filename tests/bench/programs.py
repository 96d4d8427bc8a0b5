"""Whole programs: start-up, sqlite3, pigz and memcached."""

import os
import socket
import statistics
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from harness import (Case, Plan, Target, Word, calls_in_uftrace, expect_count, lacking, ratio,
                     report_of, run, timed)
from peers import uftrace_record
from workers import Workers

STATEMENTS = 100_000
STARTS = 15
CHILDREN = 10


@dataclass
class Program:
    command: list[str]
    wrapper: str
    functions: str  # the wrapper's, for uftrace
    counted: str  # a function whose calls both tools must agree on


@cache
def input_of(workers: Workers, name: str) -> Path:
    if name == "pigz":
        return Path(run("gcc", "-print-prog-name=cc1").strip())
    inserts = (f"INSERT INTO t VALUES({i}, 'row {i * 31 % 9973}');\n" for i in range(STATEMENTS))
    path = workers.folder / "input.sql"
    path.write_text("CREATE TABLE t(k, v);\n" + "".join(inserts) + "SELECT * FROM t ORDER BY v;\n")
    return path


def plan_program(workers: Workers, program: Program) -> Plan:
    name = program.command[0]
    counts: list[int] = []

    def run_under(*tool: Word) -> float:
        return timed(*tool, *program.command, source=input_of(workers, name))

    def under_calltap(scratch: Path) -> float:
        cost = run_under("calltap", "record", "-o", scratch, "-m", "accum,stream", "-w",
                         program.wrapper, "--")
        counts.append(next(site["count"] for site in report_of(scratch)["sites"]
                           if site["name"] == program.counted))
        return cost

    def under_uftrace(scratch: Path) -> float:
        cost = run_under(*uftrace_record(scratch / "data", program.functions))
        expect_count("uftrace", calls_in_uftrace(scratch / "data", program.counted), counts[-1])
        return cost

    missing = lacking(f"{name}:{name}")
    cases = [
        plain := Case(f"{name}, untraced", lambda _: run_under(), "ms", missing),
        own := Case(f"{name} under calltap", under_calltap, "ms", missing),
        theirs := Case(f"{name} under uftrace", under_uftrace, "ms",
                       lacking(f"{name}:{name}", "uftrace:uftrace")),
    ]
    return cases, [Target(f"{name} under calltap, to untraced", [own, plain], ratio, None),
                   Target(f"{name} under uftrace, to untraced", [theirs, plain], ratio, None)]


def plan_start(_: Workers) -> Plan:
    def added_to(script: str, scratch: Path) -> float:
        command = ["sh", "-c", script]
        return statistics.median(timed("calltap", "record", "-o", scratch, "-w", "zlib", "--", *command) - timed(*command)
                                 for _ in range(STARTS))

    def added_to_child(scratch: Path) -> float:
        return (added_to("/bin/true; " * CHILDREN + "exit", scratch) - added_to("exit", scratch)) / CHILDREN

    cases = [
        Case("Start of a program, untraced", lambda _: timed("sh", "-c", "exit"), "ms"),
        own := Case("Start: added by `record -w zlib`", lambda scratch: added_to("exit", scratch), "ms"),
        child := Case("Start: added to each child", added_to_child, "ms"),
    ]
    return cases, [Target("Added to start-up by `record`", [own], float, 2, "ms"),
                   Target("Added to each child that it starts", [child], float, 1, "ms")]


@contextmanager
def memcached(scratch: Path, *launcher: str) -> Iterator[tuple[int, str]]:
    """The pid and the port of a server on the loopback address alone."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    command = [*launcher, "memcached", "-l", "127.0.0.1", "-p", port, "-t", "2", "-u", "root"]
    with subprocess.Popen(command, env={**os.environ, "CALLTAP_RUNTIME_DIR": str(scratch)}) as server:
        try:
            yield server.pid, port
        finally:
            server.kill()


def rate_of(workers: Workers, port: str) -> float:
    """Thousands of requests a second."""
    return int(run(workers.load, port, "1").split()[0]) / 1000


def plan_server(workers: Workers) -> Plan:
    def served(label: str, *launcher: str) -> Case:
        def measure(scratch: Path) -> float:
            with memcached(scratch, *launcher) as (_, port):
                return rate_of(workers, port)

        return Case(label, measure, "k/s", lacking("memcached:memcached"))

    cases = [
        plain := served("memcached requests, untraced"),
        idle := served("memcached requests under `run -w posix`, nothing enabled",
                       "calltap", "run", "-w", "posix", "--"),
    ]
    return cases, [Target("Idle memcached's rate, to untraced", [idle, plain], ratio, 0.97, is_floor=True)]


def plans(workers: Workers) -> list[Plan]:
    return [
        plan_start(workers),
        plan_program(workers, Program(["sqlite3", ":memory:"], "sqlite3", "^sqlite3_", "sqlite3_step")),
        plan_program(workers, Program(["pigz", "-p", "2"], "zlib", "^(deflate|crc32)", "deflate")),
        plan_server(workers),
    ]
