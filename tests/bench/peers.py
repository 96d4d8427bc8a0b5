"""The cost of one scope or call in UCX, uftrace and LTTng, after checking what they recorded."""

import os
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import Word, calls_in_uftrace, expect_count, run
from workers import Workers, run_loop

UCX_RING_CALLS = 4 * 2**20 // 24 // 2


def in_ucx(workers: Workers, mode: str, iterations: int, scratch: Path) -> float:
    profile = scratch / "ucx.prof"
    cost, made = run_loop(workers.ucx, "scope", str(iterations),
                          env={"UCX_PROFILE_MODE": mode, "UCX_PROFILE_FILE": str(profile)})
    text = run("ucx_read_profile", profile)
    if "accum" in mode:
        row = re.search(r"^ *scope +\S+ +\S+ +\S+ +(\d+)", text, re.M)
        expect_count("UCX", int(row[1]) if row else 0, made)
    else:
        expect_count("UCX", text.count("{"), UCX_RING_CALLS)
    return cost


def uftrace_record(folder: Path, functions: str) -> list[Word]:
    return ["uftrace", "record", "--force", "--no-event", "-F", functions, "-d", folder]


def in_uftrace(workers: Workers, iterations: int, scratch: Path) -> float:
    cost, made = run_loop(*uftrace_record(scratch / "data", "subject_plain"), workers.own,
                          "plain_call", str(iterations))
    expect_count("uftrace", calls_in_uftrace(scratch / "data", "subject_plain"), made)
    return cost


@contextmanager
def lttng_daemon(env: dict[str, str]) -> Iterator[None]:
    """A session daemon of our own, unless root's is running."""
    def answers() -> bool:
        return subprocess.run(["lttng", "--no-sessiond", "list"], env={**os.environ, **env},
                              capture_output=True, check=False).returncode == 0

    if answers():
        yield
        return
    with subprocess.Popen(["lttng-sessiond", "--no-kernel", "--quiet"],
                          env={**os.environ, **env}) as daemon:
        try:
            while daemon.poll() is None and not answers():
                time.sleep(0.05)
            yield
        finally:
            daemon.terminate()


def in_lttng(workers: Workers, iterations: int, scratch: Path) -> float:
    env = {"LTTNG_HOME": str(scratch)}
    session = f"calltap-bench-{os.getpid()}"

    def lttng(*words: Word) -> None:
        run("lttng", "--no-sessiond", *words, env=env)

    with lttng_daemon(env):
        lttng("create", session, "--output", scratch / "trace")
        try:
            lttng("enable-channel", "-u", "--subbuf-size", "4M", "--num-subbuf", "8", "large")
            lttng("enable-event", "-u", "-c", "large", "bench:*")
            lttng("start")
            cost, made = run_loop(workers.lttng, "call", str(iterations), env=env)
        finally:
            lttng("destroy", session)
    counts = run("babeltrace2", scratch / "trace", "-c", "sink.utils.counter", "-p", "step=+0")
    expect_count("LTTng", int(re.findall(r"(\d+) Event message", counts)[0]), 2 * made)
    return cost
