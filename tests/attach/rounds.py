#!/usr/bin/env python3
"""Attach many times over, and check that nothing fails, stays behind or grows."""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from servers import KINDS, Server
from state import mappings_of, state_of

SKIPPED = 77
MOST_GROWTH_KIB = 512
MOST_NEW_MAPPINGS = 24
FRESH_WINDOWS = [["-w", "malloc"], ["--probe", "pushes,libz:compressBound"], ["-w", "imports", "-w", "zlib", "--sample", "1000"]]


def require(condition: object, message: str) -> None:
    if not condition:
        sys.exit(f"failed: {message}")


def record_command(pid: int, trace: Path, options: list[str]) -> list[str]:
    shutil.rmtree(trace, ignore_errors=True)
    return ["calltap", "record", "--pid", str(pid), "-o", str(trace), *options]


def count_calls(trace: Path) -> int:
    report = json.loads(subprocess.check_output(["calltap", "report", "--format", "json", trace]))
    require(all(process["complete"] for process in report["processes"]), "a trace is incomplete")
    return sum(site["count"] for site in report["sites"])


def record_window(pid: int, trace: Path, options: list[str]) -> int:
    done = subprocess.run(record_command(pid, trace, ["--for", "30ms", *options]), capture_output=True, text=True, check=False)
    require(done.returncode == 0 and "is not probed" not in done.stderr, f"{options}: {done.stderr}")
    return count_calls(trace)


def states_of(server: Server) -> list[list[str]]:
    return [state_of(pid, has_clients=True) for pid in server.pids()]


def await_states(server: Server, expected: list[list[str]]) -> None:
    deadline = time.monotonic() + 20
    found = None
    while found != expected and time.monotonic() < deadline and server.process.poll() is None:
        try:
            found = states_of(server)
        except (OSError, StopIteration):  # a thread of calltap's has just ended
            continue
    require(not server.failure, server.failure)
    require(found == expected, f"it was {expected}, and is {found}")


def size_of(server: Server) -> tuple[int, int]:
    """Anonymous KiB and mappings, of the largest process."""
    def anonymous(pid: int) -> int:
        return int(Path(f"/proc/{pid}/status").read_text().split("RssAnon:")[1].split()[0])
    return max(map(anonymous, server.pids())), max(len(mappings_of(Path(f"/proc/{pid}"))) for pid in server.pids())


def run_windows(server: Server, trace: Path, rounds: int) -> str:
    turns = server.kind.windows
    before = states_of(server)
    warm = (0, 0)
    calls = [0] * len(turns)
    for number in range(rounds):
        if number == min(rounds // 2, 10 * len(turns)):
            warm = size_of(server)
        calls[number % len(turns)] += record_window(server.process.pid, trace, turns[number % len(turns)] + server.kind.options)
    await_states(server, before)
    size = size_of(server)
    require(all(calls), f"some windows saw nothing: {calls}")
    require(size[0] - warm[0] <= MOST_GROWTH_KIB and size[1] - warm[1] <= MOST_NEW_MAPPINGS, f"grown from {warm} to {size}")
    return f"{rounds} windows with {sum(calls):,} calls; from {warm[0]} to {size[0]} KiB, and from {warm[1]} to {size[1]} mappings"


def run_kills(server: Server, trace: Path, rounds: int) -> str:
    """The moments are spread over what a whole window takes, from its start to its end."""
    moments = random.Random(1)
    turns = [["--for", "10ms", *options, *server.kind.options] for options in server.kind.windows]
    before = states_of(server)
    spans: list[float] = []
    killed = 0
    while killed < rounds:
        turn = moments.randrange(len(turns)) if len(spans) == len(turns) else len(spans)
        start = time.monotonic()
        with subprocess.Popen(record_command(server.process.pid, trace, turns[turn]), stderr=subprocess.DEVNULL) as command:
            if turn < len(spans):
                time.sleep(moments.uniform(0, spans[turn]))
                command.kill()
        if turn == len(spans):
            spans.append(time.monotonic() - start)
        killed += command.returncode < 0
        if killed % 5 == 0:
            await_states(server, before)
    await_states(server, before)
    require(record_window(server.process.pid, trace, server.kind.windows[0] + server.kind.options) > 0, "no calls after the kills")
    return f"{rounds} commands killed"


def prove_server(name: str, folder: Path, rounds: int) -> None:
    program = KINDS[name].command(folder / "socket")[0]
    if not os.path.exists(program):
        print(f"needs {program}")
        sys.exit(SKIPPED)
    with Server(KINDS[name], folder) as server:
        results = [run_windows(server, folder / "trace", rounds), run_kills(server, folder / "trace", rounds)]
    require(not server.failure, server.failure)
    print(f"{name}: {'; '.join(results)}; {server.answered:,} requests, none failed")


def prove_fresh(command: list[str], folder: Path, rounds: int) -> None:
    for number in range(rounds):
        for name in "pid", "stop":
            (folder / name).unlink(missing_ok=True)
        with subprocess.Popen(command, cwd=folder, env={**os.environ, "MALLOC_ARENA_MAX": "1"}) as program:
            try:
                while not (folder / "pid").exists() and program.poll() is None:
                    time.sleep(0.002)
                record_window(program.pid, folder / "trace", FRESH_WINDOWS[number % len(FRESH_WINDOWS)])
                (folder / "stop").touch()
                require(program.wait(30) == 0, f"round {number}: the program ended with {program.returncode}")
            finally:
                program.kill()
    print(f"{' '.join(command[1:])}: {rounds} fresh attaches")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rounds", type=int)
    parser.add_argument("subject", nargs="+", help=f"{', '.join(KINDS)}, or a scenario of attached.c with its program")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.subject[0] in KINDS:
            prove_server(arguments.subject[0], Path(folder), arguments.rounds)
        else:
            prove_fresh(arguments.subject, Path(folder), arguments.rounds)


if __name__ == "__main__":
    main()
