"""Running the loops of several workers in turns.

A machine's speed changes from one second to the next. So the cases of a group are started together,
each from a thread of its own. Once all their workers are ready, those run one short batch after
another, on one core, and each batch is compared with its neighbours.
"""

import os
import statistics
import subprocess
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

BATCHES = 9
PACED_PARTS = 5
CPU = str(max(os.sched_getaffinity(0)))


@dataclass
class Member:
    is_pinned: bool
    worker: "subprocess.Popen[str] | None" = None
    batches: list[float] = field(default_factory=list)

    def run_batch(self) -> None:
        assert self.worker and self.worker.stdin and self.worker.stdout
        self.worker.stdin.write("\n")
        self.worker.stdin.flush()
        self.batches.append(float(self.worker.stdout.readline()))


class Place(threading.local):
    """The calling thread's in a group."""

    member: Member | None = None
    barrier: threading.Barrier | None = None


place = Place()


def run_paced(command: Sequence[str | Path], env: dict[str, str]) -> tuple[float, int]:
    """The last word of the command is the number of iterations in a whole batch."""
    assert place.member and place.barrier
    env = {**os.environ, **env, "BENCH_PACED": "1", **({"BENCH_CPU": CPU} if place.member.is_pinned else {})}
    with subprocess.Popen(command, env=env, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as worker:
        assert worker.stdin and worker.stdout
        place.member.worker = worker
        while worker.stdout.readline() not in ("ready\n", ""):
            pass
        try:
            place.barrier.wait()
        finally:
            worker.communicate()
    if worker.returncode != 0:
        raise subprocess.CalledProcessError(worker.returncode, command)
    return statistics.median(place.member.batches), int(str(command[-1])) // PACED_PARTS * len(place.member.batches)


def run_in_turns(jobs: Sequence[tuple[Callable[[], float], bool]]) -> list[list[float]]:
    """Each job calls run_paced() once, and says whether to pin it. Return the batches of each."""
    members = [Member(is_pinned) for _, is_pinned in jobs]

    def take_turns() -> None:
        for _ in range(BATCHES * PACED_PARTS):
            for member in members:
                member.run_batch()

    barrier = threading.Barrier(len(jobs), take_turns)

    def work(job: Callable[[], float], member: Member) -> None:
        place.member, place.barrier = member, barrier
        try:
            job()
        except threading.BrokenBarrierError:
            pass
        except BaseException:
            barrier.abort()
            raise

    with ThreadPoolExecutor(len(jobs)) as pool:
        list(pool.map(work, [job for job, _ in jobs], members))
    return [member.batches for member in members]
